-- Ids of every type come back as they went in, and are equal as their type says.
--
-- In each model every item has one user, so all are equally popular and an
-- unknown user's list is in the order of the ids.
\set SHOW_CONTEXT never
SET client_min_messages = warning;
CREATE EXTENSION citext;
CREATE DOMAIN code AS varchar(10) CHECK (VALUE <> '');
CREATE DOMAIN short_code AS code;
CREATE DOMAIN serial_number AS smallint;

CREATE FUNCTION round_trip(type text, VARIADIC ids text[], OUT served regtype, OUT listed text[])
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train(format('SELECT 1 AS user_id, unnest(%L::text[])::%s AS item_id', ids, type),
                         'm', 'popular');
    EXECUTE 'SELECT min(pg_typeof(item_id)), array_agg(item_id::text ORDER BY rank)
             FROM m.recommend(2, 100)' INTO served, listed;
    PERFORM recsys.drop_model('m');
END $$;

SELECT * FROM round_trip('bigint', '1205640308657491975', '-1', '0', '9223372036854775807',
                         '-9223372036854775808');
SELECT * FROM round_trip('int', '10', '-2147483648', '9');
SELECT * FROM round_trip('serial_number', '10', '-32768', '9');
SELECT * FROM round_trip('uuid', 'ffffffff-0000-0000-0000-000000000000',
                         '00000000-0000-0000-0000-0000000000ff');
SELECT * FROM round_trip('text', 'b', 'a ', 'a', 'A', '', 'é', 'x''y');
SELECT * FROM round_trip('short_code', 'b', 'a');
SELECT * FROM round_trip('char(4)', 'b', 'a ', 'a', ' a');
SELECT * FROM round_trip('citext', 'Bee', 'ant', 'Cat');
SELECT * FROM round_trip('numeric', '10', '9.5', '-1.2', '-1.23', '-10', '0', '0.001', '1.50',
                         '100', '-0.5', 'NaN', 'Infinity', '-Infinity');

-- Spellings of one id are one item.
SELECT cardinality(listed) FROM round_trip('citext', 'ant', 'ANT', 'Ant');
SELECT cardinality(listed) FROM round_trip('numeric', '1', '1.0', '1.000', '0', '0.00', '-2', '-2.0');

-- Numerics of every size keep their order and their identity.
CREATE TABLE numbers AS
SELECT DISTINCT 1 AS user_id, trim_scale(hashint4(g) % 2000 * 10.0 ^ (g % 25 - 12)) AS item_id
FROM generate_series(1, 3000) g;
SELECT version FROM recsys.train('numbers', 'numbers', 'popular');
SELECT ARRAY(SELECT item_id FROM numbers.recommend(2, 3000) ORDER BY rank)
     = ARRAY(SELECT item_id FROM numbers ORDER BY item_id) AS in_order;

-- A user is found under any spelling that the type calls equal.
CREATE TABLE spelt (name citext, padded char(6), number numeric, item_id int);
INSERT INTO spelt VALUES ('Ann', 'ann', 1.0, 1), ('ANN', 'ann  ', 1, 2), ('Bob', 'bob', 2, 3);
SELECT users FROM recsys.train('SELECT name AS user_id, item_id FROM spelt', 'names', 'popular');
SELECT item_id FROM names.recommend('aNN');
SELECT users FROM recsys.train('SELECT padded AS user_id, item_id FROM spelt', 'padded', 'popular');
SELECT item_id FROM padded.recommend('ann ');
SELECT users FROM recsys.train('SELECT number AS user_id, item_id FROM spelt', 'amounts', 'popular');
SELECT item_id FROM amounts.recommend(1.00);

-- A long id may be compressed or out of line, up to the limit.
CREATE TABLE long_ids AS SELECT 1 AS user_id, repeat('x', 8192) AS item_id;
SELECT version FROM recsys.train('long_ids', 'long', 'popular');
SELECT item_id = repeat('x', 8192) AS intact FROM long.recommend(2);
INSERT INTO long_ids VALUES (1, repeat('x', 8193));
SELECT version FROM recsys.retrain('long');

-- Other types are refused.
SELECT * FROM round_trip('float8', '1');
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM round_trip('int[]', '{1}');

-- So is a collation under which different spellings are equal, where the server has ICU.
DO $$
BEGIN
    BEGIN
        CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    EXCEPTION WHEN feature_not_supported THEN
        RETURN;
    END;
    PERFORM round_trip('text COLLATE public.loose', 'a');
    RAISE 'a nondeterministic collation was accepted';
EXCEPTION WHEN feature_not_supported THEN
    ASSERT SQLERRM = 'column "item_id" of source has the nondeterministic collation "loose"';
END $$;

-- A catalogue may hold another kind of string than the source, whose kind decides.
SET client_min_messages = warning;
CREATE FUNCTION mixed_list(source_type text, items_type text, OUT listed text[], OUT named text[])
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train(
        format($q$SELECT u AS user_id, i::%s AS item_id FROM (VALUES (1, 'a'), (2, 'b'), (2, 'c')) v (u, i)$q$, source_type),
        'mixed', 'popular',
        items => format($q$SELECT unnest('{a, b, C}'::%s[]) AS item_id$q$, items_type));
    EXECUTE $q$SELECT ARRAY(SELECT item_id FROM mixed.recommend(1)),
                      ARRAY(SELECT item_id FROM mixed.recommend(1, among => '{b}'))$q$ INTO listed, named;
    PERFORM recsys.drop_model('mixed');
END $$;
SELECT source_type, items_type, m.*
FROM (VALUES ('text', 'char(7)'), ('char(7)', 'text'), ('text', 'citext'), ('citext', 'varchar'))
         types (source_type, items_type),
     mixed_list(source_type, items_type) m;
