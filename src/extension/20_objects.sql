-- The objects of a managed model: how they are made and recognised.
--
-- These functions run with their caller's rights, so whoever calls one directly
-- can do only what the same statements would let them do.  The C entry points
-- call them as the model's owner, holding the model's lock.
--
-- The facts in the head row of a model's table are:
--
--   inputs               for source, history, items and users: the text and its search_path
--   reads                by view: the relations that it named when it was made
--   attached, pinned     the states that detach and rollback bring about
--   made_schema          whether the schema goes with the model
--   feedback             what the views hold
--   user_kind, item_kind how the ids compare
--
-- A version's own facts have inputs only while they differ from the head's.
--
-- The library also runs in databases that have not been updated.  So C calls only functions
-- that every release's script has, with the same arguments.

CREATE OR REPLACE FUNCTION recsys._facts(model_table oid) RETURNS jsonb
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_model_facts';
COMMENT ON FUNCTION recsys._facts IS
'internal: what is recorded of a model and its served version; NULL if the caller may not use it';

CREATE OR REPLACE FUNCTION recsys._schema(model_table regclass) RETURNS regnamespace
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT relnamespace FROM pg_class WHERE oid = model_table);
COMMENT ON FUNCTION recsys._schema IS 'internal: the schema of a model';

CREATE OR REPLACE FUNCTION recsys._record(model_table regclass, facts jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('UPDATE %s SET facts = facts || $1 WHERE version = 0', model_table) USING facts;
END $$;
COMMENT ON FUNCTION recsys._record IS 'internal: changes facts in the head row of a model';

CREATE OR REPLACE FUNCTION recsys._head(model_table regclass) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    head jsonb;
BEGIN
    -- Under REPEATABLE READ, the lock fails now if the model changed after the snapshot.
    EXECUTE format('SELECT facts FROM %s WHERE version = 0 FOR UPDATE', model_table) INTO head;
    RETURN head;
END $$;
COMMENT ON FUNCTION recsys._head IS 'internal: locks the head row of a model and returns its facts';

-- A wrapper's body names both the model's table and an entry point.  The lookups are not
-- joins, which would take longer to plan than a small model takes to train.
CREATE OR REPLACE FUNCTION recsys._wrappers(model_table regclass) RETURNS SETOF regprocedure
LANGUAGE sql STABLE ROWS 13 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT oid FROM pg_proc wrapper
    WHERE oid = ANY (ARRAY(
            SELECT objid FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = model_table
              AND classid = 'pg_proc'::regclass))
      AND pronamespace = (SELECT recsys._schema(model_table))
      AND ARRAY(
            SELECT refobjid FROM pg_depend
            WHERE classid = 'pg_proc'::regclass AND objid = wrapper.oid
              AND refclassid = 'pg_proc'::regclass)
          && ARRAY(
            SELECT oid FROM pg_proc
            WHERE proname ~ '^_serve' AND pronamespace = to_regnamespace('recsys'));
END;
COMMENT ON FUNCTION recsys._wrappers IS 'internal: the serving functions of a model';

CREATE OR REPLACE FUNCTION recsys._view(model_table regclass, view_name text) RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT oid FROM pg_class
        WHERE relnamespace = recsys._schema(model_table) AND relname = view_name::name
          AND relkind = 'v' AND 'security_invoker=true' = ANY (reloptions));
COMMENT ON FUNCTION recsys._view IS 'internal: a view of a model, or NULL';

-- The head says which views are the model's; if it is lost, their names do.
-- Serving locks the history, the items and then the users, and the names sort in that order.
CREATE OR REPLACE FUNCTION recsys._input_views(model_table regclass) RETURNS SETOF regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT view
    FROM recsys._head(model_table) head,
         unnest('{recsys_history, recsys_items, recsys_source, recsys_users}'::text[]) name,
         recsys._view(model_table, name) view
    WHERE view IS NOT NULL AND (head -> 'reads' ? name OR head IS NULL)
    ORDER BY name;
END;
COMMENT ON FUNCTION recsys._input_views IS 'internal: the views through which a model reads';

CREATE OR REPLACE FUNCTION recsys._uses(catalog regclass, object oid, OUT used_catalog oid, OUT used oid)
RETURNS SETOF record LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT refclassid, refobjid
    FROM pg_class view
    JOIN pg_rewrite rule ON rule.ev_class = view.oid AND rule.ev_type = '1'
    JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
    WHERE catalog = 'pg_class'::regclass AND view.oid = object AND view.relkind = 'v'
      AND refobjid <> object
    UNION
    SELECT refclassid, refobjid
    FROM pg_depend
    WHERE catalog = 'pg_proc'::regclass AND classid = catalog AND objid = object;
END;
COMMENT ON FUNCTION recsys._uses IS 'internal: the objects that a view or a function names';

CREATE OR REPLACE FUNCTION recsys._reached(views regclass[], OUT catalog oid, OUT object oid)
RETURNS SETOF record LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE reached(catalog, object) AS (
        SELECT 'pg_class'::regclass::oid, unnest(views)::oid
        UNION
        SELECT used_catalog, used FROM reached, recsys._uses(catalog, object))
    SELECT catalog, object FROM reached;
END;
COMMENT ON FUNCTION recsys._reached IS 'internal: the objects under some views, at any depth';

CREATE OR REPLACE FUNCTION recsys._base_tables(VARIADIC views regclass[]) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN ARRAY(
    SELECT oid::regclass FROM recsys._reached(views) JOIN pg_class ON oid = object
    WHERE catalog = 'pg_class'::regclass AND relkind IN ('r', 'p', 'f', 'm')
    ORDER BY relname, oid);
COMMENT ON FUNCTION recsys._base_tables IS 'internal: the tables under some views';

CREATE OR REPLACE FUNCTION recsys._create_model(schema_name text, facts jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    made_schema boolean := to_regnamespace(quote_ident(schema_name)) IS NULL;
    model_table regclass := to_regclass(format('%I.recsys_model', schema_name));
BEGIN
    -- A table that has lost its rows gets a new head, and keeps its views and grants.
    IF model_table IS NOT NULL THEN
        facts := facts || jsonb_build_object(
            'made_schema', coalesce(recsys._head(model_table) -> 'made_schema', 'false'),
            'pinned', false,
            'reads', (SELECT jsonb_object_agg(relname, '[]'::jsonb) FROM pg_class
                      WHERE oid IN (SELECT recsys._input_views(model_table))));
        EXECUTE format('DELETE FROM %s WHERE version = 0', model_table);
        EXECUTE format('INSERT INTO %s (version, part, facts) VALUES (0, 0, $1)', model_table)
        USING facts;
        RETURN model_table;
    END IF;

    IF made_schema THEN
        EXECUTE format('CREATE SCHEMA %I', schema_name);
        PERFORM recsys._make_private('SCHEMA', quote_ident(schema_name), nspacl)
        FROM pg_namespace WHERE nspname = schema_name::name;
    END IF;

    -- Built-in types only, no sequence and no foreign key: the table outlives
    -- the extension, and dumps and replicates like any other.
    EXECUTE format($ddl$
        CREATE TABLE %1$I.recsys_model (
            version bigint,
            part integer,
            id uuid,
            served bigint,
            has_catalogue boolean,
            facts jsonb,
            bytes bytea,
            PRIMARY KEY (version, part));
        ALTER TABLE %1$I.recsys_model ALTER bytes SET STORAGE EXTERNAL;
        COMMENT ON TABLE %1$I.recsys_model IS 'recsys: the versions of the model, in chunks';

        CREATE VIEW %1$I.recsys_versions WITH (security_invoker = true) AS
        SELECT v.version, v.version = head.served AS serving,
               v.version = head.served AND (head.facts -> 'pinned')::boolean AS pinned, f.*
        FROM %1$I.recsys_model v
        JOIN %1$I.recsys_model head ON head.version = 0,
        jsonb_to_record(v.facts) AS f(
            trained_at timestamptz, algorithm text, feedback text, users bigint, items bigint,
            interactions bigint, skipped bigint, duration interval, size bigint, settings jsonb,
            metrics jsonb)
        WHERE v.version > 0 AND v.part = 0
        ORDER BY v.version;
        COMMENT ON VIEW %1$I.recsys_versions IS 'recsys: the versions that the model keeps'
        $ddl$, schema_name);

    model_table := format('%I.recsys_model', schema_name);
    PERFORM recsys._make_private(model_table),
            recsys._make_private(recsys._view(model_table, 'recsys_versions'));
    EXECUTE format('INSERT INTO %s (version, part, facts) VALUES (0, 0, $1)', model_table)
    USING facts || jsonb_build_object('made_schema', made_schema, 'pinned', false);
    RETURN model_table;
END $$;
COMMENT ON FUNCTION recsys._create_model IS 'internal: makes the table of a model, with only a head';

-- A view is first made under another name, which blocks nobody, and takes its
-- place only when training is over.
CREATE OR REPLACE FUNCTION recsys._stage_view(model_table regclass, input text, query text, path text)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    staged text := format('%s.%I', recsys._schema(model_table), 'recsys_' || input || '_staged');
    statement text := format('CREATE VIEW %s WITH (security_invoker = true) AS %s', staged, query);
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;

    EXECUTE format('COMMENT ON VIEW %s IS %L', staged, 'recsys: ' || CASE input
        WHEN 'source' THEN 'the rows that the model is trained on'
        WHEN 'history' THEN 'what each user has done, read when the model serves'
        WHEN 'users' THEN 'the attributes of each user, read when the model serves'
        ELSE 'the catalogue of the model' END);
    PERFORM recsys._make_private(staged::regclass);
    RETURN staged::regclass;
END $$;
COMMENT ON FUNCTION recsys._stage_view IS 'internal: makes the next view of one input of a model';

-- Replacing a view waits for its readers, so one that has not changed stays.
CREATE OR REPLACE FUNCTION recsys._install_views(model_table regclass, inputs jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old_views regclass[] := ARRAY(SELECT recsys._input_views(model_table));
    reads jsonb := '{}';
    name text;
    old regclass;
    staged regclass;
BEGIN
    FOREACH name IN ARRAY '{recsys_history, recsys_items, recsys_source, recsys_users}'::text[] LOOP
        old := (SELECT view FROM unnest(old_views) view
                WHERE view = recsys._view(model_table, name));
        staged := recsys._view(model_table, name || '_staged');
        IF staged IS NOT NULL THEN
            reads := reads || jsonb_build_object(name, ARRAY(
                SELECT ARRAY[nspname, relname]
                FROM recsys._uses('pg_class', staged)
                JOIN pg_class ON used_catalog = 'pg_class'::regclass AND pg_class.oid = used
                JOIN pg_namespace ON pg_namespace.oid = relnamespace
                ORDER BY 1));
        END IF;

        IF pg_get_viewdef(old) = pg_get_viewdef(staged) THEN
            EXECUTE format('DROP VIEW %s', staged);
            CONTINUE;
        END IF;
        IF old IS NOT NULL THEN
            EXECUTE format('DROP VIEW %s', old);
        END IF;
        IF staged IS NOT NULL THEN
            EXECUTE format('ALTER VIEW %s RENAME TO %I', staged, name);
        END IF;
        IF staged IS NOT NULL AND name <> 'recsys_source' THEN
            PERFORM recsys._grant_to_users(model_table, format('SELECT ON %s', staged));
        END IF;
    END LOOP;

    PERFORM recsys._record(model_table,
                           jsonb_build_object('inputs', inputs, 'reads', reads, 'attached', true));
    EXECUTE format('UPDATE %s SET has_catalogue = $1 WHERE version = 0', model_table)
    USING inputs ? 'items';
END $$;
COMMENT ON FUNCTION recsys._install_views IS 'internal: puts the staged views of a model in place';

