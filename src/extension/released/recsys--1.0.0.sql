\echo Use "CREATE EXTENSION recsys" to load this file. \quit

-- Every function runs with its caller's rights, so the schema is open to all.
-- Names that begin with an underscore are internal.
CREATE SCHEMA recsys;
GRANT USAGE ON SCHEMA recsys TO PUBLIC;
COMMENT ON SCHEMA recsys IS 'recommendations inside SQL';

-- Some defaults hold a NULL in an array.
SET LOCAL array_nulls = on;

-- pg_dump would repeat the control file's comment, which only a superuser could restore.
COMMENT ON EXTENSION recsys IS NULL;
-- The objects of a managed model: how they are made, recognised and shared.
--
-- These functions run with their caller's rights, so whoever calls one directly
-- can do only what the same statements would let them do.  The C entry points
-- call them as the model's owner, holding the model's lock.
--
-- The facts in the head row of a model's table are:
--
--   inputs               for source, history and items: the text given and its search_path
--   reads                by view: the relations that it named when it was made
--   attached, pinned     the states that detach and rollback bring about
--   made_schema          whether the schema goes with the model
--   feedback             what the views hold
--   user_kind, item_kind how the ids compare

CREATE FUNCTION recsys._facts(model_table oid) RETURNS jsonb
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_model_facts';
COMMENT ON FUNCTION recsys._facts IS
'internal: what is recorded of a model and its served version; NULL if the caller may not use it';

CREATE FUNCTION recsys._schema(model_table regclass) RETURNS regnamespace
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT relnamespace FROM pg_class WHERE oid = model_table);
COMMENT ON FUNCTION recsys._schema IS 'internal: the schema of a model';

CREATE FUNCTION recsys._record(model_table regclass, facts jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('UPDATE %s SET facts = facts || $1 WHERE version = 0', model_table) USING facts;
END $$;
COMMENT ON FUNCTION recsys._record IS 'internal: changes facts in the head row of a model';

CREATE FUNCTION recsys._head(model_table regclass) RETURNS jsonb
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
CREATE FUNCTION recsys._wrappers(model_table regclass) RETURNS SETOF regprocedure
LANGUAGE sql STABLE ROWS 11 SET search_path = pg_catalog, pg_temp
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

CREATE FUNCTION recsys._view(model_table regclass, view_name text) RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT oid FROM pg_class
        WHERE relnamespace = recsys._schema(model_table) AND relname = view_name::name
          AND relkind = 'v' AND 'security_invoker=true' = ANY (reloptions));
COMMENT ON FUNCTION recsys._view IS 'internal: a view of a model, or NULL';

-- The head says which views are the model's; if it is lost, their names do.
-- Serving locks the history before the items, and the names sort in that order.
CREATE FUNCTION recsys._input_views(model_table regclass) RETURNS SETOF regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT view
    FROM recsys._head(model_table) head,
         unnest('{recsys_history, recsys_items, recsys_source}'::text[]) name,
         recsys._view(model_table, name) view
    WHERE view IS NOT NULL AND (head -> 'reads' ? name OR head IS NULL)
    ORDER BY name;
END;
COMMENT ON FUNCTION recsys._input_views IS 'internal: the views through which a model reads';

CREATE FUNCTION recsys._uses(catalog regclass, object oid, OUT used_catalog oid, OUT used oid)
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

CREATE FUNCTION recsys._reached(views regclass[], OUT catalog oid, OUT object oid)
RETURNS SETOF record LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE reached(catalog, object) AS (
        SELECT 'pg_class'::regclass::oid, unnest(views)::oid
        UNION
        SELECT used_catalog, used FROM reached, recsys._uses(catalog, object))
    SELECT catalog, object FROM reached;
END;
COMMENT ON FUNCTION recsys._reached IS 'internal: the objects under some views, at any depth';

CREATE FUNCTION recsys._base_tables(VARIADIC views regclass[]) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN ARRAY(
    SELECT oid::regclass FROM recsys._reached(views) JOIN pg_class ON oid = object
    WHERE catalog = 'pg_class'::regclass AND relkind IN ('r', 'p', 'f', 'm')
    ORDER BY relname, oid);
COMMENT ON FUNCTION recsys._base_tables IS 'internal: the tables under some views';

-- Undoes the default privileges of a new object, or of a list of objects that have the same.
-- Without any, only a function is open to others.
CREATE FUNCTION recsys._make_private(kind text, object text, acl aclitem[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF acl IS NULL AND kind <> 'FUNCTION' THEN
        RETURN;
    END IF;
    EXECUTE format('REVOKE ALL ON %s %s FROM %s', kind, object, concat_ws(', ', 'PUBLIC',
        (SELECT string_agg(DISTINCT grantee::regrole::text, ', ')
         FROM aclexplode(acl) WHERE grantee NOT IN (0, grantor))));
END $$;
COMMENT ON FUNCTION recsys._make_private(text, text, aclitem[]) IS
'internal: leaves an object to its owner alone';

CREATE FUNCTION recsys._make_private(relation regclass) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN (SELECT recsys._make_private('TABLE', relation::text, relacl)
        FROM pg_class WHERE oid = relation);
COMMENT ON FUNCTION recsys._make_private(regclass) IS
'internal: leaves a table or view to its owner alone';

-- What a role needs in order to be served.  Reading the column id is the permission check.
CREATE FUNCTION recsys._usage_privileges(model_table regclass) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('SELECT (version, part, id, served, has_catalogue, facts) ON %s', model_table)
    UNION ALL
    SELECT format('SELECT ON %s', view)
    FROM (SELECT recsys._input_views(model_table)
          UNION SELECT recsys._view(model_table, 'recsys_versions')
          EXCEPT SELECT recsys._view(model_table, 'recsys_source')) views(view)
    WHERE view IS NOT NULL
    UNION ALL
    SELECT format('EXECUTE ON FUNCTION %s', wrapper) FROM recsys._wrappers(model_table) wrapper;
END;
COMMENT ON FUNCTION recsys._usage_privileges IS 'internal: the privileges that usage stands for';

-- The template takes a privilege and a grantee.  Role 0 is PUBLIC.
CREATE FUNCTION recsys._change_usage(model_table regclass, template text, role oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grantee text := CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END;
    privilege text;
BEGIN
    FOREACH privilege IN ARRAY ARRAY(SELECT recsys._usage_privileges(model_table)) LOOP
        EXECUTE format(template, privilege, grantee);
    END LOOP;
    IF (recsys._head(model_table) -> 'made_schema')::boolean THEN
        EXECUTE format(template, 'USAGE ON SCHEMA ' || recsys._schema(model_table), grantee);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._change_usage IS 'internal: grants or revokes the usage of a model';

CREATE FUNCTION recsys._create_model(schema_name text, facts jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    made_schema boolean := to_regnamespace(quote_ident(schema_name)) IS NULL;
    model_table regclass;
BEGIN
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
COMMENT ON FUNCTION recsys._create_model IS 'internal: makes the table of a model, still empty';

-- Their defaults hold a NULL in an array.
CREATE FUNCTION recsys._create_wrappers(model_table regclass, user_type regtype, item_type regtype)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    statement text;
    wrappers regprocedure[];
BEGIN
    -- They are missing from a new model, and after DROP EXTENSION ... CASCADE.
    IF EXISTS (SELECT FROM recsys._wrappers(model_table)) THEN
        RETURN;
    END IF;
    FOR statement IN SELECT recsys._wrapper_statements(model_table, user_type, item_type) LOOP
        EXECUTE statement;
    END LOOP;
    wrappers := ARRAY(SELECT recsys._wrappers(model_table));
    PERFORM recsys._make_private('FUNCTION', array_to_string(wrappers, ', '), proacl)
    FROM pg_proc WHERE oid = wrappers[1];
END $$;
COMMENT ON FUNCTION recsys._create_wrappers IS 'internal: makes the serving functions of a model';

-- A view is first made under another name, which blocks nobody, and takes its
-- place only when training is over.
CREATE FUNCTION recsys._stage_view(model_table regclass, input text, query text, path text)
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
        ELSE 'the catalogue of the model' END);
    PERFORM recsys._make_private(staged::regclass);
    RETURN staged::regclass;
END $$;
COMMENT ON FUNCTION recsys._stage_view IS 'internal: makes the next view of one input of a model';

-- Replacing a view waits for its readers, so one that has not changed stays.
CREATE FUNCTION recsys._install_views(model_table regclass, inputs jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old_views regclass[] := ARRAY(SELECT recsys._input_views(model_table));
    reads jsonb := '{}';
    name text;
    old regclass;
    staged regclass;
BEGIN
    FOREACH name IN ARRAY '{recsys_history, recsys_items, recsys_source}'::text[] LOOP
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
    END LOOP;

    PERFORM recsys._record(model_table,
                           jsonb_build_object('inputs', inputs, 'reads', reads, 'attached', true));
    EXECUTE format('UPDATE %s SET has_catalogue = $1 WHERE version = 0', model_table)
    USING inputs ? 'items';
    PERFORM recsys._change_usage(model_table, 'GRANT %s TO %s', grantee)
    FROM pg_attribute, aclexplode(attacl)
    WHERE attrelid = model_table AND attname = 'id' AND privilege_type = 'SELECT';
END $$;
COMMENT ON FUNCTION recsys._install_views IS 'internal: puts the staged views of a model in place';

-- The versions of a managed model: when one may be trained, and how it is published.
-- The rules at the head of the previous file hold here too.

CREATE TYPE recsys.training AS (
    model text,
    version bigint,
    algorithm text,
    feedback text,
    users bigint,
    items bigint,
    interactions bigint,
    skipped bigint,
    duration interval,
    size bigint,
    settings jsonb,
    metrics jsonb
);
COMMENT ON TYPE recsys.training IS
'what train and retrain return: interactions counts pairs, skipped counts rows, size is in bytes';

-- A model holds every tenant's items, so only the policies of a catalogue can
-- keep them apart; and stored history is served without any policy.
CREATE FUNCTION recsys._check_row_security(
    source regclass, history regclass, has_catalogue boolean, stores_history_unasked boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables oid[];
    secured regclass;
BEGIN
    IF has_catalogue AND NOT stores_history_unasked
       OR NOT EXISTS (SELECT FROM pg_class WHERE relrowsecurity) THEN
        RETURN;
    END IF;
    tables := recsys._base_tables(source, history);

    -- What a function with a quoted body reads shows only in the locks that it leaves.
    IF EXISTS (SELECT FROM recsys._reached(ARRAY[source, history])
               JOIN pg_proc ON catalog = 'pg_proc'::regclass AND pg_proc.oid = object
               JOIN pg_language ON pg_language.oid = prolang
               WHERE prosqlbody IS NULL AND lanname NOT IN ('c', 'internal')) THEN
        tables := tables || ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid());
    END IF;
    secured := (SELECT min(oid) FROM pg_class WHERE oid = ANY (tables) AND relrowsecurity);

    IF secured IS NOT NULL AND NOT has_catalogue THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has row-level security, so the model needs "items"',
                             secured),
            DETAIL = 'Without a catalogue, any caller could be shown any item.',
            HINT = 'Give items => a table or query whose policies decide who sees which item.';
    END IF;
    IF secured IS NOT NULL AND stores_history_unasked THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has row-level security, which stored history would bypass',
                             secured),
            DETAIL = 'This algorithm keeps every user''s history in the model.',
            HINT = 'Choose another algorithm, or accept that with {"history": "stored"}.';
    END IF;
END $$;
COMMENT ON FUNCTION recsys._check_row_security IS
'internal: refuses a model that would show what policies hide';

CREATE FUNCTION recsys._check_retrain(model_table regclass, force boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts jsonb := recsys._facts(model_table);
    model text := (SELECT nspname FROM pg_namespace WHERE oid = recsys._schema(model_table));
    replaced regclass;
BEGIN
    IF (facts -> 'pinned')::boolean AND NOT force THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('model "%s" is pinned to version %s', model, facts ->> 'version'),
            DETAIL = 'It has been rolled back.',
            HINT = format('To move on, run: SELECT recsys.retrain(%L, force => true)', model);
    END IF;

    -- A view follows a table that is renamed, even if another takes its name.
    SELECT pg_class.oid INTO replaced
    FROM jsonb_each(facts -> 'reads') reads(view, names)
    CROSS JOIN jsonb_array_elements(names) recorded
    JOIN pg_namespace ON nspname = recorded ->> 0
    JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = recorded ->> 1
    WHERE pg_class.oid NOT IN (
        SELECT used FROM recsys._uses('pg_class', recsys._view(model_table, view)));
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('model "%s" does not read the table that is now named %s',
                             model, replaced),
            DETAIL = 'It still reads the one that had that name before.',
            HINT = format('To follow the name, run: SELECT recsys.attach(%L)', model);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._check_retrain IS
'internal: refuses to retrain a model that is pinned, or whose table was replaced';

CREATE FUNCTION recsys._next_version(model_table regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    number bigint;
BEGIN
    EXECUTE format('SELECT max(version) + 1 FROM %s', model_table) INTO number;
    RETURN number;
END $$;
COMMENT ON FUNCTION recsys._next_version IS 'internal: the number of a model''s next version';

-- Readers keep the head row of their snapshot, and with it their version.
CREATE FUNCTION recsys._switch_version(model_table regclass, version bigint, pinned boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($sql$
        UPDATE %1$s head
        SET served = v.version, id = v.id,
            facts = head.facts || jsonb_build_object('pinned', $2)
        FROM %1$s v
        WHERE head.version = 0 AND v.version = $1 AND v.part = 0
        $sql$, model_table) USING version, pinned;
END $$;
COMMENT ON FUNCTION recsys._switch_version IS 'internal: makes a model serve one of its versions';

-- The version's chunks are already in the table.  The last three versions stay.
CREATE FUNCTION recsys._publish(model_table regclass, version bigint, facts jsonb)
RETURNS recsys.training LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    facts := facts || jsonb_build_object('version', version, 'trained_at', clock_timestamp());
    EXECUTE format('INSERT INTO %s (version, part, id, facts) VALUES ($1, 0, $2, $3)', model_table)
    USING version, gen_random_uuid(), facts;
    EXECUTE format('DELETE FROM %s WHERE version BETWEEN 1 AND $1 - 3', model_table) USING version;
    PERFORM recsys._switch_version(model_table, version, false),
            recsys._record(model_table, jsonb_build_object('feedback', facts -> 'feedback'));
    RETURN jsonb_populate_record(NULL::recsys.training, facts || jsonb_build_object(
        'model', (SELECT nspname FROM pg_namespace WHERE oid = recsys._schema(model_table))));
END $$;
COMMENT ON FUNCTION recsys._publish IS 'internal: serves a new version and drops the oldest';

CREATE FUNCTION recsys._rollback(model_table regclass, wanted bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts jsonb := recsys._facts(model_table);
    kept bigint[];
    feedbacks text[];
    feedback text;
BEGIN
    EXECUTE format($sql$
        SELECT array_agg(version ORDER BY version), array_agg(facts ->> 'feedback' ORDER BY version)
        FROM %s WHERE version > 0 AND part = 0
        $sql$, model_table) INTO kept, feedbacks;
    feedback := feedbacks[array_position(kept, coalesce(wanted, (facts -> 'version')::bigint - 1))];

    IF feedback IS NULL THEN
        RAISE undefined_object USING
            MESSAGE = CASE WHEN wanted IS NULL
                THEN format('the model has no version before %s', facts ->> 'version')
                ELSE format('the model has no version %s', wanted) END,
            DETAIL = format('The versions kept are: %s.', array_to_string(kept, ', ')),
            HINT = 'The view recsys_versions in the model''s schema describes them.';
    END IF;
    wanted := coalesce(wanted, (facts -> 'version')::bigint - 1);
    IF feedback <> facts ->> 'feedback' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('version %s cannot be served from the model''s present source',
                             wanted),
            DETAIL = format('Its feedback is "%s", and the source''s is "%s".',
                            feedback, facts ->> 'feedback'),
            HINT = 'Train on the earlier source again, with replace => true.';
    END IF;
    PERFORM recsys._switch_version(model_table, wanted, true);
    RETURN wanted;
END $$;
COMMENT ON FUNCTION recsys._rollback IS 'internal: serves and pins an earlier version';

-- Sharing, detaching and dropping a managed model.  The rules at the head of
-- the file on a model's objects hold here too.

CREATE FUNCTION recsys._grant_usage(model_table regclass, role oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name name := CASE role WHEN 0 THEN 'public' ELSE pg_get_userbyid(role) END;
    grantee text := CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END;
    history regclass := recsys._view(model_table, 'recsys_history');
    unreadable text;
BEGIN
    PERFORM recsys._change_usage(model_table, 'GRANT %s TO %s', role);
    IF NOT has_schema_privilege(name, recsys._schema(model_table), 'USAGE') THEN
        EXECUTE format('GRANT USAGE ON SCHEMA %s TO %s', recsys._schema(model_table), grantee);
    END IF;

    -- The user's own tables are not the model's to share.
    IF recsys._facts(model_table) #>> '{settings, history}' = 'stored' THEN
        history := NULL;
    END IF;
    SELECT string_agg(DISTINCT used::regclass::text, ', ') INTO unreadable
    FROM unnest(ARRAY[history, recsys._view(model_table, 'recsys_items')]) view,
         recsys._uses('pg_class', view)
    WHERE used_catalog = 'pg_class'::regclass
      AND NOT has_any_column_privilege(name, used, 'SELECT');
    IF unreadable IS NOT NULL THEN
        RAISE NOTICE 'the model reads tables with its caller''s rights, and % may not read %',
            grantee, unreadable
        USING HINT = format('GRANT SELECT ON %s TO %s', unreadable, grantee);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._grant_usage IS 'internal: lets a role be served by a model';

CREATE FUNCTION recsys._revoke_usage(model_table regclass, role oid) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN (SELECT recsys._change_usage(model_table, 'REVOKE %s FROM %s', role)
        FROM pg_class WHERE oid = model_table AND relowner <> role);
COMMENT ON FUNCTION recsys._revoke_usage IS 'internal: undoes _grant_usage, except for the owner';

CREATE FUNCTION recsys._detach(model_table regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    views text := array_to_string(ARRAY(SELECT recsys._input_views(model_table)), ', ');
BEGIN
    IF views <> '' THEN
        EXECUTE format('DROP VIEW %s', views);
    END IF;
    PERFORM recsys._record(model_table, '{"attached": false, "reads": {}}');
END $$;
COMMENT ON FUNCTION recsys._detach IS 'internal: drops the views through which a model reads';

CREATE FUNCTION recsys._drop_model(model_table regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema regnamespace := recsys._schema(model_table);
    made_schema boolean := recsys._head(model_table) -> 'made_schema';
    versions regclass := recsys._view(model_table, 'recsys_versions');
    wrappers text := array_to_string(ARRAY(SELECT recsys._wrappers(model_table)), ', ');
BEGIN
    -- The table is locked first, as it is by whoever is being served.
    EXECUTE format('LOCK TABLE %s', model_table);
    IF wrappers <> '' THEN
        EXECUTE format('DROP FUNCTION %s', wrappers);
    END IF;
    PERFORM recsys._detach(model_table);
    IF versions IS NOT NULL THEN
        EXECUTE format('DROP VIEW %s', versions);
    END IF;
    EXECUTE format('DROP TABLE %s', model_table);

    IF made_schema THEN
        BEGIN
            EXECUTE format('DROP SCHEMA %s', schema);
        EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
            RAISE NOTICE 'schema % stays, since it is no longer the model''s alone', schema;
        END;
    END IF;
END $$;
COMMENT ON FUNCTION recsys._drop_model IS 'internal: drops all that train made';

-- The life of a managed model.  Wherever model is omitted or NULL, it is the current schema.

CREATE FUNCTION recsys.train(
    source text,
    model text DEFAULT NULL,
    algorithm text DEFAULT 'auto',
    items text DEFAULT NULL,
    history text DEFAULT NULL,
    options jsonb DEFAULT '{}',
    replace boolean DEFAULT false)
RETURNS recsys.training LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_train';
COMMENT ON FUNCTION recsys.train IS
'trains on a table, view or query with user_id, item_id and optionally rating, liked or weight, '
'and puts recommend, predict and the other serving functions in the model''s schema';

CREATE FUNCTION recsys.retrain(
    model text DEFAULT NULL, retune boolean DEFAULT false, force boolean DEFAULT false)
RETURNS recsys.training LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_retrain';
COMMENT ON FUNCTION recsys.retrain IS
'trains a new version on today''s data with the same settings, or with retune chooses them again; '
'unless forced, fails if the model is pinned, the data collapsed or the result is clearly worse';

CREATE FUNCTION recsys.rollback(model text DEFAULT NULL, version bigint DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_rollback';
COMMENT ON FUNCTION recsys.rollback IS
'serves the previous or a named version, and pins it until retrain is forced; returns the version';

CREATE FUNCTION recsys.grant_usage(model text, role text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_grant_usage';
COMMENT ON FUNCTION recsys.grant_usage IS
'lets a role, or public, call the serving functions of a model, but not read its bytes';

CREATE FUNCTION recsys.revoke_usage(model text, role text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_revoke_usage';
COMMENT ON FUNCTION recsys.revoke_usage IS 'takes back what grant_usage gave';

CREATE FUNCTION recsys.detach(model text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_detach';
COMMENT ON FUNCTION recsys.detach IS
'drops the views of a model, so that its tables can be altered; versions and grants stay';

CREATE FUNCTION recsys.attach(
    model text DEFAULT NULL,
    source text DEFAULT NULL,
    items text DEFAULT NULL,
    history text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_attach';
COMMENT ON FUNCTION recsys.attach IS
'makes the views of a model again, each from the text given here or else the one given before';

CREATE FUNCTION recsys.drop_model(model text DEFAULT NULL, if_exists boolean DEFAULT false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_drop_model';
COMMENT ON FUNCTION recsys.drop_model IS
'removes what train made and nothing else; fails if another object depends on it';

CREATE VIEW recsys.models AS
SELECT nspname::text COLLATE "default" AS model, pg_get_userbyid(relowner) AS owner, f.version,
       f.algorithm, f.feedback, f.users, f.items, f.interactions, f.size, f.trained_at, f.duration,
       f.pinned, f.attached AND inputs.source IS NOT NULL AS attached,
       recsys._base_tables(inputs.source, inputs.history, inputs.items) AS base_tables,
       f.settings, f.metrics
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace,
jsonb_to_record(recsys._facts(pg_class.oid)) AS f(
    version bigint, algorithm text, feedback text, users bigint, items bigint, interactions bigint,
    size bigint, trained_at timestamptz, duration interval, pinned boolean, attached boolean,
    settings jsonb, metrics jsonb),
LATERAL (SELECT recsys._view(pg_class.oid, 'recsys_source'),
                recsys._view(pg_class.oid, 'recsys_history'),
                recsys._view(pg_class.oid, 'recsys_items')) AS inputs(source, history, items)
WHERE relname = 'recsys_model' AND relpersistence <> 't' AND f.version IS NOT NULL;
GRANT SELECT ON recsys.models TO PUBLIC;
COMMENT ON VIEW recsys.models IS
'every model that the caller may use, with the version that it serves and the tables that it reads';

/*
 * The entry points behind the functions that train puts in a model's schema.
 *
 * Those functions are stored in users' databases, so these signatures never
 * change.  The operation names both a function and its list of arguments: a
 * release that adds an argument adds an operation.  All are one C function,
 * which trusts nothing about its arguments and runs with the caller's rights.
 * They differ in what they return.
 */

CREATE FUNCTION recsys._serve(model regclass, operation text, VARIADIC arguments "any")
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10;

COMMENT ON FUNCTION recsys._serve IS 'internal: computes a list for a model''s functions';

CREATE FUNCTION recsys._serve_score(model regclass, operation text, VARIADIC arguments "any")
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10;

COMMENT ON FUNCTION recsys._serve_score IS 'internal: computes one score for a model''s functions';

/*
 * A function streams only from a select list, where no column definitions can
 * be given.  So these take NULLs of the id types, from which their columns
 * get theirs.
 */
CREATE FUNCTION recsys._serve_lists(model regclass, operation text, user_type anyelement,
    item_type anycompatible, VARIADIC arguments "any")
RETURNS TABLE (user_id anyelement, rank bigint, item_id anycompatible, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_lists IS 'internal: streams the rows of a model''s recommend_all';

CREATE FUNCTION recsys._serve_factors(model regclass, operation text, id_type anyelement,
    VARIADIC arguments "any")
RETURNS TABLE (id anyelement, factors real[])
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_factors IS
    'internal: streams the rows of a model''s item_factors and user_factors';

CREATE FUNCTION recsys._serve_pairs(model regclass, operation text, item_type anyelement,
    VARIADIC arguments "any")
RETURNS TABLE (item_id anyelement, other_id anyelement, score float8, support bigint,
    confidence float8, lift float8)
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_pairs IS 'internal: streams the rows of a model''s similarities';
/*
 * The functions that train puts in a model's schema, typed with its ids.
 *
 * The planner inlines each into the calling query, which it would not do if
 * the function were STRICT or had a SET clause.  A BEGIN ATOMIC body is parsed
 * once, so no search_path redirects it, and it follows a renamed schema.
 *
 * In the templates %1$s is the type of a user's id, %2$s that of an item's,
 * and %3$s the model's table.  The array '[0:0]={NULL}' stands for an omitted
 * argument, which means all, where NULL means none.
 */
CREATE FUNCTION recsys._wrapper_statements(model_table regclass, user_type regtype,
    item_type regtype)
RETURNS SETOF text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $function$
WITH wrapper (name, parameters, result, body, description) AS (VALUES
    ('recommend',
     $$user_id %1$s, n bigint DEFAULT '10', among %2$s[] DEFAULT '[0:0]={NULL}',
       exclude %2$s[] DEFAULT NULL, include_seen boolean DEFAULT false,
       diversity float8 DEFAULT '0', skip bigint DEFAULT '0', options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, item_id %2$s, score float8, basis text)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'recommend', $1, $2, $3, $4, $5, $6, $7, $8)
           AS r (rank bigint, item_id %2$s, score float8, basis text)$$,
     'the best n items for a user, from their history at this moment'),

    ('predict',
     $$user_id %1$s, item_id %2$s$$,
     $$float8$$,
     $$SELECT recsys._serve_score(%3$s, 'predict', $1, $2)$$,
     'a user''s expected rating of an item, their chance of liking it, or its score'),

    ('recommend_for_items',
     $$item_ids %2$s[], n bigint DEFAULT '10', item_values float8[] DEFAULT NULL,
       among %2$s[] DEFAULT '[0:0]={NULL}', exclude %2$s[] DEFAULT NULL,
       diversity float8 DEFAULT '0', skip bigint DEFAULT '0', options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, item_id %2$s, score float8, basis text)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'recommend_for_items', $1, $2, $3, $4, $5, $6, $7, $8)
           AS r (rank bigint, item_id %2$s, score float8, basis text)$$,
     'the best n items for an anonymous basket or visit'),

    ('recommend_all',
     $$n bigint DEFAULT '10', user_ids %1$s[] DEFAULT '[0:0]={NULL}',
       among %2$s[] DEFAULT '[0:0]={NULL}', exclude %2$s[] DEFAULT NULL,
       include_seen boolean DEFAULT false, options jsonb DEFAULT NULL$$,
     $$TABLE (user_id %1$s, rank bigint, item_id %2$s, score float8, basis text)$$,
     $$SELECT (r).* FROM (SELECT recsys._serve_lists(%3$s, 'recommend_all', NULL::%1$s,
           NULL::%2$s, $1, $2, $3, $4, $5, $6)) s (r)$$,
     'the best n items for every user, or for those listed'),

    ('similar_items',
     $$item_id %2$s, n bigint DEFAULT '10', among %2$s[] DEFAULT '[0:0]={NULL}',
       exclude %2$s[] DEFAULT NULL, options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, item_id %2$s, score float8, support bigint)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'similar_items', $1, $2, $3, $4, $5)
           AS r (rank bigint, item_id %2$s, score float8, support bigint)$$,
     'the n items most like one, with the users that they have in common where known'),

    ('similar_users',
     $$user_id %1$s, n bigint DEFAULT '10', options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, user_id %1$s, score float8)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'similar_users', $1, $2, $3)
           AS r (rank bigint, user_id %1$s, score float8)$$,
     'the n users whose histories are most like a user''s; reads the whole history'),

    ('audience',
     $$item_id %2$s, n bigint DEFAULT '100', options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, user_id %1$s, score float8)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'audience', $1, $2, $3)
           AS r (rank bigint, user_id %1$s, score float8)$$,
     'the n users who lack an item and score it highest; reads the whole history'),

    ('explain_score',
     $$user_id %1$s, item_id %2$s, options jsonb DEFAULT NULL$$,
     $$TABLE (kind text, because %2$s, term text, contribution float8)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'explain_score', $1, $2, $3)
           AS r (kind text, because %2$s, term text, contribution float8)$$,
     'the reasons that add up to the score of an item in a user''s list'),

    ('item_factors',
     $$options jsonb DEFAULT NULL$$,
     $$TABLE (item_id %2$s, factors real[])$$,
     $$SELECT (r).* FROM (SELECT recsys._serve_factors(%3$s, 'item_factors', NULL::%2$s, $1)) s (r)$$,
     'each item''s vector in a factor model'),

    ('user_factors',
     $$options jsonb DEFAULT NULL$$,
     $$TABLE (user_id %1$s, factors real[])$$,
     $$SELECT (r).* FROM (SELECT recsys._serve_factors(%3$s, 'user_factors', NULL::%1$s, $1)) s (r)$$,
     'each user''s vector in a factor model, from their history at this moment'),

    ('similarities',
     $$options jsonb DEFAULT NULL$$,
     $$TABLE (item_id %2$s, other_id %2$s, score float8, support bigint, confidence float8,
       lift float8)$$,
     $$SELECT (r).* FROM (SELECT recsys._serve_pairs(%3$s, 'similarities', NULL::%2$s, $1)) s (r)$$,
     'each item''s neighbors, with support, and for events confidence and lift')
)
SELECT statement
FROM wrapper,
    pg_class,
    format('%s.%I', relnamespace::regnamespace, name) AS qualified,
    format('(' || parameters || ')', user_type, item_type) AS declared,
    unnest(ARRAY[
        'CREATE FUNCTION ' || qualified || declared ||
            format(' RETURNS ' || result ||
                   ' LANGUAGE sql STABLE PARALLEL RESTRICTED BEGIN ATOMIC ' || body || '; END',
                   user_type, item_type, format('%L::regclass', model_table)),
        format('COMMENT ON FUNCTION %s%s IS %L', qualified,
               regexp_replace(declared, ' DEFAULT [^,)]+', '', 'g'), description)
    ]) AS statement
WHERE pg_class.oid = model_table
$function$;

COMMENT ON FUNCTION recsys._wrapper_statements IS
    'internal: the statements that create a model''s functions';
/*
 * Serving from a model that is a value, as fit and item_similarity return.
 *
 * An id may be passed in its own type or as text, and comes back as text.
 * anycompatible takes a quoted literal or an untyped parameter as text.  The
 * array '[0:0]={NULL}' stands for an omitted argument.
 */

CREATE FUNCTION recsys.recommend(model bytea, user_id anycompatible, n bigint DEFAULT 10,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    include_seen boolean DEFAULT false, diversity float8 DEFAULT 0, skip bigint DEFAULT 0,
    options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_recommend' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.recommend IS 'the best n items for a user of a model from fit';

CREATE FUNCTION recsys.predict(model bytea, user_id anycompatible, item_id anyelement)
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_predict' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION recsys.predict(bytea, anycompatible, anyelement) IS
    'a user''s expected rating of an item, their chance of liking it, or its score';

-- anyelement, which lets the two ids differ in type, takes no quoted literal.
CREATE FUNCTION recsys.predict(model bytea, user_id anycompatible, item_id text)
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_predict' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION recsys.predict(bytea, anycompatible, text) IS
    'a user''s expected rating of an item, their chance of liking it, or its score';

CREATE FUNCTION recsys.recommend_for_items(model bytea, item_ids anycompatiblearray,
    n bigint DEFAULT 10, item_values float8[] DEFAULT NULL,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    diversity float8 DEFAULT 0, skip bigint DEFAULT 0, options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_recommend_for_items' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.recommend_for_items IS
    'the best n items for an anonymous basket or visit, by a model from fit or item_similarity';

CREATE FUNCTION recsys.similar_items(model bytea, item_id anycompatible, n bigint DEFAULT 10,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, support bigint)
AS 'MODULE_PATHNAME', 'recsys_similar_items' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.similar_items IS
    'the n items most like one, by a model from fit or item_similarity';

CREATE FUNCTION recsys.similarities(model bytea, options jsonb DEFAULT NULL)
RETURNS TABLE (item_id text, other_id text, score float8, support bigint, confidence float8,
    lift float8)
AS 'MODULE_PATHNAME', 'recsys_similarities' LANGUAGE c STABLE PARALLEL SAFE ROWS 10000;

COMMENT ON FUNCTION recsys.similarities IS
    'each item''s neighbors in a model, with support, and for events confidence and lift';

CREATE FUNCTION recsys.describe(model bytea)
RETURNS TABLE (algorithm text, feedback text, users bigint, items bigint, interactions bigint,
    size bigint, settings jsonb)
AS 'MODULE_PATHNAME', 'recsys_describe' LANGUAGE c STABLE PARALLEL SAFE ROWS 1;

COMMENT ON FUNCTION recsys.describe IS 'how a model from fit or item_similarity was trained';
/*
 * The aggregates that train a model as a value.
 *
 * Ids, values and times come in many types, so they are "any", and the C code
 * tells the arguments after the ids apart.  Where the last one may be options,
 * a second form takes text: an untyped literal or parameter resolves to that.
 *
 * SSPACE steers the planner from hashing, under which every group's rows would
 * be in memory at once.
 */

CREATE FUNCTION recsys._fit_step(internal, "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any") IS
    'internal: adds a row to fit';

CREATE FUNCTION recsys._fit_step(internal, "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE FUNCTION recsys._fit_step(internal, "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE FUNCTION recsys._fit_step(internal, "any", "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE FUNCTION recsys._item_similarity_step(internal, "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE FUNCTION recsys._item_similarity_step(internal, "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE FUNCTION recsys._item_similarity_step(internal, "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any", "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE FUNCTION recsys._fit_final(internal) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_fit_final' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_final(internal) IS
    'internal: trains the model of fit or item_similarity';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any") IS
    'trains a model on events, and returns it as a value';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any", options text) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", text) IS
    'trains a model on events, with options, and returns it as a value';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any") IS
    'trains a model on likes, or on events with a time or jsonb options';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", options text) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", text) IS
    'trains a model on ratings, likes or weighted events, with options';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", occurred_at "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", "any") IS
    'trains a model on values with a time or jsonb options';

CREATE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", occurred_at "any", options jsonb) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", "any", jsonb) IS
    'trains a model on values with a time, with options';

CREATE AGGREGATE recsys.item_similarity(user_id "any", item_id "any") (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any") IS
    'finds the items that go together, as a model that holds no users';

CREATE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", options text) (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", text) IS
    'finds the items that go together, with options';

CREATE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", value "any") (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", "any") IS
    'finds similar items from likes, or from events with jsonb options';

CREATE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", value "any", options jsonb) (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", "any", jsonb) IS
    'finds similar items from ratings, likes or weighted events, with options';
/*
 * Plain aggregates.  Each skips a row in which either argument is NULL, and is
 * NULL where its formula is undefined.
 */

CREATE FUNCTION recsys._products_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_products_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._products_step(bytea, float8, float8) IS
    'internal: adds a row to cosine';

CREATE FUNCTION recsys._moments_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_moments_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._moments_step(bytea, float8, float8) IS
    'internal: adds a row to pearson';

CREATE FUNCTION recsys._members_step(bytea, boolean, boolean) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_members_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._members_step(bytea, boolean, boolean) IS
    'internal: adds a row of booleans to jaccard';

CREATE FUNCTION recsys._nonzero_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_nonzero_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._nonzero_step(bytea, float8, float8) IS
    'internal: adds a row of numbers to jaccard';

CREATE FUNCTION recsys._errors_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_errors_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._errors_step(bytea, float8, float8) IS
    'internal: adds a row to rmse or mae';

CREATE FUNCTION recsys._sums_combine(bytea, bytea) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_sums_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._sums_combine(bytea, bytea) IS
    'internal: merges two states of cosine, jaccard, rmse or mae';

CREATE FUNCTION recsys._moments_combine(bytea, bytea) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_moments_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._moments_combine(bytea, bytea) IS
    'internal: merges two states of pearson';

CREATE FUNCTION recsys._cosine_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_cosine_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._cosine_final(bytea) IS
    'internal: the result of cosine or pearson';

CREATE FUNCTION recsys._jaccard_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_jaccard_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._jaccard_final(bytea) IS
    'internal: the result of jaccard';

CREATE FUNCTION recsys._rmse_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_rmse_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._rmse_final(bytea) IS
    'internal: the result of rmse';

CREATE FUNCTION recsys._mae_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_mae_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._mae_final(bytea) IS
    'internal: the result of mae';

CREATE AGGREGATE recsys.cosine(x float8, y float8) (
    SFUNC = recsys._products_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._cosine_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.cosine(float8, float8) IS
    'the cosine of the angle between two columns';

CREATE AGGREGATE recsys.pearson(x float8, y float8) (
    SFUNC = recsys._moments_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._moments_combine, FINALFUNC = recsys._cosine_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.pearson(float8, float8) IS
    'Pearson''s correlation of two columns';

CREATE AGGREGATE recsys.jaccard(a boolean, b boolean) (
    SFUNC = recsys._members_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._jaccard_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.jaccard(boolean, boolean) IS
    'the rows where both are true, over those where either is';

CREATE AGGREGATE recsys.jaccard(a float8, b float8) (
    SFUNC = recsys._nonzero_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._jaccard_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.jaccard(float8, float8) IS
    'the rows where neither is 0, over those where one or both are not 0';

CREATE AGGREGATE recsys.rmse(actual float8, predicted float8) (
    SFUNC = recsys._errors_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._rmse_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.rmse(float8, float8) IS
    'the root of the mean squared error';

CREATE AGGREGATE recsys.mae(actual float8, predicted float8) (
    SFUNC = recsys._errors_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._mae_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.mae(float8, float8) IS
    'the mean absolute error';
-- The metrics of one list.  Each is NULL if nothing is relevant, and 0 for a list
-- that is NULL or empty, so that a user without a list counts in an average.

CREATE FUNCTION recsys.precision_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_precision_at';
COMMENT ON FUNCTION recsys.precision_at IS
'the relevant items among the first k recommended, over k';

CREATE FUNCTION recsys.recall_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_recall_at';
COMMENT ON FUNCTION recsys.recall_at IS
'the relevant items among the first k recommended, over all that are relevant';

CREATE FUNCTION recsys.ndcg_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_ndcg_at';
COMMENT ON FUNCTION recsys.ndcg_at IS
'the sum of 1 / log2(rank + 1) over relevant items in the first k, over the best possible';

CREATE FUNCTION recsys.average_precision_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_average_precision_at';
COMMENT ON FUNCTION recsys.average_precision_at IS
'the sum of the precision at each relevant item in the first k, over min(k, relevant items)';

CREATE FUNCTION recsys.reciprocal_rank(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_reciprocal_rank';
COMMENT ON FUNCTION recsys.reciprocal_rank IS
'1 / the rank of the first relevant item, or 0 if none is in the first k';
-- Measuring models on held-out rows.  Both functions only read, with the caller's rights.

CREATE FUNCTION recsys.evaluate(
    test text,
    model text DEFAULT NULL,
    k bigint DEFAULT 10,
    options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8, stderr float8)
LANGUAGE c ROWS 17 AS 'MODULE_PATHNAME', 'recsys_evaluate';
COMMENT ON FUNCTION recsys.evaluate IS
'measures a model''s lists of k, and its predictions, on test rows that it was not trained on';

CREATE FUNCTION recsys.compare(
    source text,
    algorithms text[] DEFAULT NULL,
    items text DEFAULT NULL,
    split text DEFAULT NULL,
    k bigint DEFAULT 10,
    options jsonb DEFAULT '{}')
RETURNS TABLE (algorithm text, ndcg numeric, stderr numeric, recall numeric, coverage numeric,
               rmse numeric, seconds numeric, size text, bar text)
LANGUAGE c ROWS 6 AS 'MODULE_PATHNAME', 'recsys_compare';
COMMENT ON FUNCTION recsys.compare IS
'trains algorithms, such as ARRAY[''ease'', ''als {"factors": 32}''], on one part of the source and '
'ranks them on the rest, beside popular; split is random, time, leave_one_out or k_fold';
