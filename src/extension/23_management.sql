-- Sharing, detaching and dropping a managed model.  The rules at the head of
-- the file on a model's objects hold here too.

CREATE OR REPLACE FUNCTION recsys._grant_usage(model_table regclass, role oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name name := CASE role WHEN 0 THEN 'public' ELSE pg_get_userbyid(role) END;
    grantee text := recsys._grantee(role);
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
    FROM unnest(ARRAY[history, recsys._view(model_table, 'recsys_items'),
                      recsys._view(model_table, 'recsys_users')]) view,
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

CREATE OR REPLACE FUNCTION recsys._revoke_usage(model_table regclass, role oid) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN (SELECT recsys._change_usage(model_table, 'REVOKE %s FROM %s', role)
        FROM pg_class WHERE oid = model_table AND relowner <> role);
COMMENT ON FUNCTION recsys._revoke_usage IS 'internal: undoes _grant_usage, except for the owner';

CREATE OR REPLACE FUNCTION recsys._detach(model_table regclass) RETURNS void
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

CREATE OR REPLACE FUNCTION recsys._drop_model(model_table regclass) RETURNS void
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

CREATE OR REPLACE FUNCTION recsys._sweep_cache() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_sweep_cache';
COMMENT ON FUNCTION recsys._sweep_cache IS 'internal: removes the cache files of dropped models';

-- It is not in C, so that an unrelated DROP neither loads the library nor needs it.  No DROP
-- fails because the library is missing, is older than this script, or is closed to the role.
CREATE OR REPLACE FUNCTION recsys._after_drop() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped record;
BEGIN
    FOR dropped IN
        SELECT * FROM pg_event_trigger_dropped_objects()
        WHERE object_type = 'table' AND object_name = 'recsys_model'
           OR object_type = 'view' AND NOT original
              AND object_name IN ('recsys_source', 'recsys_history', 'recsys_items',
                                  'recsys_users')
    LOOP
        IF dropped.object_type = 'table' THEN
            BEGIN
                PERFORM recsys._sweep_cache();
            EXCEPTION WHEN undefined_file OR undefined_function OR insufficient_privilege THEN
                NULL;
            END;
        ELSIF EXISTS (SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
                      WHERE relname = 'recsys_model' AND nspname = dropped.schema_name) THEN
            RAISE WARNING 'model "%" has lost its view %', dropped.schema_name, dropped.object_name
            USING HINT = format('It needs the view back: SELECT recsys.attach(%L)',
                                dropped.schema_name);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION recsys._after_drop IS 'internal: follows up a DROP that reached a model';

CREATE EVENT TRIGGER recsys_after_drop ON sql_drop EXECUTE FUNCTION recsys._after_drop();
COMMENT ON EVENT TRIGGER recsys_after_drop IS
'recsys: removes the cache files of a dropped model, and warns of one that has lost a view';

-- The library removes the cache files as the extension goes, if it has been loaded.  Where it
-- has been uninstalled, the extension must still be dropped.
CREATE OR REPLACE FUNCTION recsys._before_drop_extension() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM recsys._sweep_cache();
EXCEPTION WHEN undefined_file OR undefined_function OR insufficient_privilege THEN
    RETURN;
END $$;
COMMENT ON FUNCTION recsys._before_drop_extension IS 'internal: loads the library';

CREATE EVENT TRIGGER recsys_before_drop_extension ON ddl_command_start
WHEN TAG IN ('DROP EXTENSION') EXECUTE FUNCTION recsys._before_drop_extension();
COMMENT ON EVENT TRIGGER recsys_before_drop_extension IS
'recsys: sees to it that the cache files go with the extension';

