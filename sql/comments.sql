-- Every object of the extension, and every one that train makes, has a comment.
SET client_min_messages = warning;
SELECT version FROM recsys.train('SELECT 1 AS user_id, 2 AS item_id', 'shop', 'popular',
                                 items => 'SELECT 2 AS item_id');

CREATE VIEW objects AS
SELECT 'pg_proc' AS catalog, oid, pronamespace AS schema, proname AS name FROM pg_proc
UNION ALL
SELECT 'pg_class', oid, relnamespace, relname FROM pg_class WHERE relkind NOT IN ('i', 'c')
UNION ALL
SELECT 'pg_type', reltype, relnamespace, relname FROM pg_class WHERE relkind = 'c'
UNION ALL
SELECT 'pg_type', oid, typnamespace, typname FROM pg_type WHERE typrelid = 0 AND typelem = 0
UNION ALL
SELECT 'pg_namespace', oid, oid, nspname FROM pg_namespace WHERE nspname = 'recsys';

SELECT schema::regnamespace::text,
       array_agg(name) FILTER (WHERE comment IS NULL) AS without_comment,
       array_agg(name) FILTER (WHERE starts_with(name, '_') <> starts_with(comment, 'internal: '))
           AS wrongly_marked_internal
FROM objects, obj_description(oid, catalog::name) AS comment
WHERE schema IN ('recsys'::regnamespace, 'shop'::regnamespace)
GROUP BY 1 ORDER BY 1;
