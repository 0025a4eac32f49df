-- The life of a managed model.  Wherever model is omitted or NULL, it is the current schema.

CREATE OR REPLACE FUNCTION recsys.train(
    source text,
    model text DEFAULT NULL,
    algorithm text DEFAULT 'auto',
    items text DEFAULT NULL,
    history text DEFAULT NULL,
    options jsonb DEFAULT '{}',
    replace boolean DEFAULT false,
    force boolean DEFAULT false,
    users text DEFAULT NULL)
RETURNS recsys.training LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_train';
COMMENT ON FUNCTION recsys.train IS
'trains on a table, view or query with user_id, item_id and optionally rating, liked or weight, '
'and puts recommend, predict and the other serving functions in the model''s schema';

CREATE OR REPLACE FUNCTION recsys.retrain(
    model text DEFAULT NULL,
    retune boolean DEFAULT false,
    force boolean DEFAULT false,
    options jsonb DEFAULT '{}')
RETURNS recsys.training LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_retrain';
COMMENT ON FUNCTION recsys.retrain IS
'trains a new version on today''s data with the same settings but for options, or with retune '
'chooses them again; unless forced, fails if the model is pinned, the data collapsed or the '
'result is clearly worse';

CREATE OR REPLACE FUNCTION recsys.rollback(model text DEFAULT NULL, version bigint DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_rollback';
COMMENT ON FUNCTION recsys.rollback IS
'serves the previous or a named version from its own inputs, and pins it until a training is '
'forced; returns the version';

CREATE OR REPLACE FUNCTION recsys.warm(model text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_warm';
COMMENT ON FUNCTION recsys.warm IS
'checks the cache file of a model and builds it if need be, for after a restart and on standbys';

CREATE OR REPLACE FUNCTION recsys.health(model text DEFAULT NULL)
RETURNS TABLE (check_name text, status text, detail text)
LANGUAGE c ROWS 11 AS 'MODULE_PATHNAME', 'recsys_health';
COMMENT ON FUNCTION recsys.health IS
'checks the version, feed, metrics, catalogue and indexes of a model, quickly enough for '
'monitoring; each status is ok, warning or problem';

CREATE OR REPLACE FUNCTION recsys._pages(internal) RETURNS tsm_handler
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'recsys_pages';
COMMENT ON FUNCTION recsys._pages IS 'internal: the method by which health samples a large table';

CREATE OR REPLACE FUNCTION recsys._count_row() RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_count_row';
COMMENT ON FUNCTION recsys._count_row IS 'internal: fails once health has read too many rows';

CREATE OR REPLACE FUNCTION recsys.grant_usage(model text, role text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_grant_usage';
COMMENT ON FUNCTION recsys.grant_usage IS
'lets a role, or public, call the serving functions of a model, but not read its bytes';

CREATE OR REPLACE FUNCTION recsys.revoke_usage(model text, role text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_revoke_usage';
COMMENT ON FUNCTION recsys.revoke_usage IS 'takes back what grant_usage gave';

CREATE OR REPLACE FUNCTION recsys.detach(model text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_detach';
COMMENT ON FUNCTION recsys.detach IS
'drops the views of a model, so that its tables can be altered; versions and grants stay';

CREATE OR REPLACE FUNCTION recsys.attach(
    model text DEFAULT NULL,
    source text DEFAULT NULL,
    items text DEFAULT NULL,
    history text DEFAULT NULL,
    users text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_attach';
COMMENT ON FUNCTION recsys.attach IS
'makes the views of a model again, each from the text given here or else the one given before, '
'and any of its functions that is missing';

CREATE OR REPLACE FUNCTION recsys.drop_model(model text DEFAULT NULL, if_exists boolean DEFAULT false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'recsys_drop_model';
COMMENT ON FUNCTION recsys.drop_model IS
'removes what train made and nothing else; fails if another object depends on it';

CREATE OR REPLACE FUNCTION recsys._sound_facts(model_table oid) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts jsonb;
BEGIN
    facts := recsys._facts(model_table);
    PERFORM jsonb_populate_record(NULL::recsys.models, facts);
    RETURN facts;
EXCEPTION WHEN data_exception OR data_corrupted OR index_corrupted OR internal_error THEN
    RAISE WARNING 'model % is damaged: %', recsys._schema(model_table), SQLERRM
    USING HINT = 'Train it again with replace => true, or drop it.';
    RETURN NULL;
END $$;
COMMENT ON FUNCTION recsys._sound_facts IS
'internal: the facts of a model, or NULL if the view models could not show them';

CREATE OR REPLACE VIEW recsys.models AS
SELECT nspname::text COLLATE "default" AS model, pg_get_userbyid(relowner) AS owner, f.version,
       f.algorithm, f.feedback, f.users, f.items, f.interactions, f.size, f.trained_at, f.duration,
       f.pinned,
       f.attached AND inputs.source IS NOT NULL AND inputs.history IS NOT NULL
           AND (inputs.items IS NOT NULL OR f.inputs -> 'items' IS NULL)
           AND (inputs.users IS NOT NULL OR f.inputs -> 'users' IS NULL) AS attached,
       recsys._base_tables(inputs.source, inputs.history, inputs.items, inputs.users)
           AS base_tables,
       f.settings, f.metrics
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace,
jsonb_to_record(recsys._sound_facts(pg_class.oid)) AS f(
    version bigint, algorithm text, feedback text, users bigint, items bigint, interactions bigint,
    size bigint, trained_at timestamptz, duration interval, pinned boolean, attached boolean,
    settings jsonb, metrics jsonb, inputs jsonb),
LATERAL (SELECT recsys._view(pg_class.oid, 'recsys_source'),
                recsys._view(pg_class.oid, 'recsys_history'),
                recsys._view(pg_class.oid, 'recsys_items'),
                recsys._view(pg_class.oid, 'recsys_users')) AS inputs(source, history, items, users)
WHERE relname = 'recsys_model' AND relpersistence <> 't' AND f.version IS NOT NULL;
COMMENT ON VIEW recsys.models IS
'every model that the caller may use, with the version that it serves and the tables that it reads';

