-- Names are bound when a model is defined, and no later search_path redirects them.
\set SHOW_CONTEXT never
CREATE SCHEMA app;
CREATE SCHEMA decoy;
CREATE TABLE app.orders AS SELECT g AS user_id, g AS item_id FROM generate_series(1, 3) g;
CREATE TABLE decoy.orders AS SELECT g AS user_id, g AS item_id FROM generate_series(1, 9) g;
CREATE INDEX ON app.orders (user_id);
CREATE FUNCTION app.shifted(int) RETURNS int IMMUTABLE RETURN $1 + 100;

SET search_path = app;
SELECT model, users
FROM recsys.train('SELECT user_id, shifted(item_id) AS item_id FROM orders', algorithm => 'popular');
SHOW search_path;

-- Stand-ins for the user's objects and for those that the extension uses.
CREATE FUNCTION decoy.shifted(int) RETURNS int RETURN 1 / ($1 - $1);
CREATE FUNCTION decoy.format(text, regclass) RETURNS text RETURN (1 / (length($1) * 0))::text;
CREATE FUNCTION decoy.never(bigint, int) RETURNS boolean RETURN false;
CREATE FUNCTION decoy.never(int, int) RETURNS boolean RETURN false;
CREATE OPERATOR decoy.= (LEFTARG = bigint, RIGHTARG = int, FUNCTION = decoy.never);
CREATE OPERATOR decoy.= (LEFTARG = int, RIGHTARG = int, FUNCTION = decoy.never);
CREATE DOMAIN decoy.jsonb AS int;
CREATE TEMP TABLE pg_class ();
CREATE TEMP TABLE recsys_history (user_id int, item_id int);
SET search_path = decoy, pg_catalog;

SELECT version, users FROM recsys.retrain('app');
SELECT recsys.detach('app'), recsys.attach('app');
SELECT version, users FROM recsys.retrain('app');
SELECT recsys.rollback('app');
SELECT item_id FROM app.recommend(1);
SELECT model, version, base_tables FROM recsys.models;

-- attach reads each text under the search_path that it was given with.
CREATE TABLE decoy.shelf AS SELECT 102 AS item_id;
SELECT recsys.attach('app', items => 'shelf');
SET search_path = '';
SELECT recsys.detach('app'), recsys.attach('app');
SELECT item_id FROM app.recommend(1);
SELECT recsys.retrain();

-- A function that relies on the caller's search_path fails at once, rather than later from cron.
SET search_path = app;
CREATE FUNCTION careless() RETURNS SETOF orders LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY TABLE orders; END';
\set VERBOSITY terse
SELECT recsys.train('SELECT * FROM careless()', 'careless', 'popular');
SHOW search_path;

-- An omitted array means all, even for what was made while NULL in an array was a word.
RESET ALL;
SET client_min_messages = warning;
DROP EXTENSION recsys CASCADE;
SET array_nulls = off;
CREATE EXTENSION recsys;
SELECT items FROM recsys.train($$SELECT 1 AS user_id, 'tea'::text AS item_id$$, 'legacy', 'popular');
SELECT item_id FROM legacy.recommend(2);
SELECT item_id FROM recsys.recommend((SELECT recsys.fit(1, 'tea'::text)), 2);
