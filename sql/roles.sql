-- Who may train, be served, and read a model; and whose rights training has.
\set SHOW_CONTEXT never
CREATE ROLE regress_recsys_owner;
CREATE ROLE regress_recsys_app;
CREATE ROLE regress_recsys_other;
SELECT format('GRANT CREATE ON DATABASE %I TO regress_recsys_owner', current_database()) AS grant \gset
:grant;
GRANT CREATE ON SCHEMA public TO regress_recsys_owner;
CREATE TABLE secrets AS SELECT 1 AS user_id, 1 AS item_id;

SET ROLE regress_recsys_owner;
CREATE TABLE orders (user_id int, item_id int);
CREATE INDEX ON orders (user_id);
INSERT INTO orders VALUES (1, 10), (1, 20), (2, 10);

-- A source is read with the trainer's rights.
SELECT recsys.train('secrets', 'shop', 'popular');

-- All is the owner's alone, whatever the default privileges.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, regress_recsys_other;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO regress_recsys_other;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO regress_recsys_other;
SELECT version FROM recsys.train('orders', 'shop', 'popular');
CREATE FUNCTION reach(role name, OUT schema boolean, OUT relations name[], OUT functions text)
LANGUAGE sql AS $$
    SELECT has_schema_privilege(role, 'shop', 'USAGE, CREATE'),
           ARRAY(SELECT relname FROM pg_class
                 WHERE relnamespace = 'shop'::regnamespace AND relkind IN ('r', 'v')
                   AND has_any_column_privilege(role, oid, 'SELECT, INSERT, UPDATE') ORDER BY 1),
           CASE WHEN bool_and(may) THEN 'all' WHEN bool_or(may) THEN 'some' ELSE 'none' END
    FROM pg_proc, has_function_privilege(role, oid, 'EXECUTE') may
    WHERE pronamespace = 'shop'::regnamespace
$$;
SELECT * FROM reach('regress_recsys_other');

-- grant_usage shares the model, and says what else the role needs.
SELECT recsys.grant_usage('shop', 'regress_recsys_app');
SELECT * FROM reach('regress_recsys_app');
SET ROLE regress_recsys_app;
SELECT item_id FROM shop.recommend(2);
SET ROLE regress_recsys_owner;
GRANT SELECT ON orders TO regress_recsys_app;
SET ROLE regress_recsys_app;
SELECT item_id FROM shop.recommend(2);
SELECT model, owner, version FROM recsys.models;
SELECT version, serving FROM shop.recsys_versions;

-- The role may neither read the bytes nor manage the model, by any function.
\set VERBOSITY terse
SELECT bytes FROM shop.recsys_model;
SELECT recsys.retrain('shop');
SELECT recsys.train('orders', 'shop', replace => true);
SELECT recsys.rollback('shop', 1);
SELECT recsys.grant_usage('shop', 'public');
SELECT recsys.revoke_usage('shop', 'regress_recsys_app');
SELECT recsys.detach('shop');
SELECT recsys.attach('shop');
SELECT recsys.drop_model('shop');
SELECT recsys._drop_model('shop.recsys_model');
SELECT recsys._switch_version('shop.recsys_model', 1, true);
\set VERBOSITY default
SELECT count(*) AS security_definers
FROM pg_proc WHERE pronamespace IN ('recsys'::regnamespace, 'shop'::regnamespace) AND prosecdef;

-- Others do not see the model at all.
SET ROLE regress_recsys_other;
SELECT count(*) AS models FROM recsys.models;

-- Grants outlast replace, detach and attach, and default privileges still add none.
SET ROLE regress_recsys_owner;
SELECT version FROM recsys.train('SELECT * FROM orders WHERE item_id > 0', 'shop', 'popular',
                                 items => 'SELECT item_id FROM orders', replace => true);
SELECT recsys.detach('shop'), recsys.attach('shop');
SELECT * FROM reach('regress_recsys_app') UNION ALL SELECT * FROM reach('regress_recsys_other');

-- revoke_usage takes effect at once, though the session has the model loaded.
SET ROLE regress_recsys_app;
PREPARE list AS SELECT item_id FROM shop.recommend(2);
EXECUTE list;
SET ROLE regress_recsys_owner;
SELECT recsys.revoke_usage('shop', 'regress_recsys_app');
SELECT * FROM reach('regress_recsys_app');
GRANT USAGE ON SCHEMA shop TO regress_recsys_app;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA shop TO regress_recsys_app;
SET ROLE regress_recsys_app;
EXECUTE list;

-- Usage can be given to all.  The owner cannot lose it.
SET ROLE regress_recsys_owner;
GRANT SELECT ON orders TO PUBLIC;
SELECT recsys.grant_usage('shop', 'public'), recsys.revoke_usage('shop', 'regress_recsys_owner');
SELECT * FROM reach('regress_recsys_other');
SELECT recsys.revoke_usage('shop', 'PUBLIC');
SELECT * FROM reach('regress_recsys_other');
SELECT item_id FROM shop.recommend(2);
SELECT recsys.grant_usage('shop', 'regress_recsys_nobody');
SELECT recsys.grant_usage('shop', NULL);

-- When a superuser retrains, the source's functions run as the owner, and cannot become more.
CREATE FUNCTION whoami() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('regress.climb', true) = 'on' THEN
        RESET ROLE;
    END IF;
    RETURN current_user;
END $$;
SELECT version FROM recsys.train('SELECT 1 AS user_id, whoami() AS item_id', 'spy', 'popular',
                                 options => '{"history": "stored"}');
RESET ROLE;
SELECT version FROM recsys.retrain('spy');
SELECT item_id AS trained_as, current_user = session_user AS restored FROM spy.recommend(2);
SET regress.climb = on;
SELECT version FROM recsys.retrain('spy');
SELECT current_user = session_user AS restored;

-- What a superuser remakes still belongs to the owner, and has only the owner's rights.
SELECT recsys.detach('shop'), recsys.attach('shop');
SELECT DISTINCT relowner::regrole FROM pg_class WHERE relnamespace = 'shop'::regnamespace;
SELECT recsys.train('secrets', 'shop', 'popular', replace => true);

SET client_min_messages = warning;
DEALLOCATE list;
DROP OWNED BY regress_recsys_owner CASCADE;
DROP ROLE regress_recsys_owner, regress_recsys_app, regress_recsys_other;
