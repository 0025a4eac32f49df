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

