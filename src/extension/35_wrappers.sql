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
CREATE OR REPLACE FUNCTION recsys._wrapper_statements(model_table regclass, user_type regtype,
    item_type regtype)
RETURNS TABLE (name text, statements text)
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
     'the best n items for an anonymous basket, whose order does not matter'),

    ('recommend_next',
     $$item_ids %2$s[], n bigint DEFAULT '10', user_id %1$s DEFAULT NULL,
       event_types text[] DEFAULT NULL, among %2$s[] DEFAULT '[0:0]={NULL}',
       exclude %2$s[] DEFAULT NULL, include_seen boolean DEFAULT false,
       diversity float8 DEFAULT '0', skip bigint DEFAULT '0', options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, item_id %2$s, score float8, basis text)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'recommend_next', $1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
           AS r (rank bigint, item_id %2$s, score float8, basis text)$$,
     'the best n items after a visit to these, oldest first, which may follow a user''s history'),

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

    ('trending',
     $$n bigint DEFAULT '10', among %2$s[] DEFAULT '[0:0]={NULL}', exclude %2$s[] DEFAULT NULL,
       options jsonb DEFAULT NULL$$,
     $$TABLE (rank bigint, item_id %2$s, score float8)$$,
     $$SELECT * FROM recsys._serve(%3$s, 'trending', $1, $2, $3, $4)
           AS r (rank bigint, item_id %2$s, score float8)$$,
     'up to n items that were rising, by more than chance, when the model was trained'),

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
SELECT name,
    'CREATE FUNCTION ' || qualified || declared ||
    format(' RETURNS ' || result ||
           ' LANGUAGE sql STABLE PARALLEL RESTRICTED BEGIN ATOMIC ' || body || '; END; ',
           user_type, item_type, format('%L::regclass', model_table)) ||
    format('COMMENT ON FUNCTION %s%s IS %L', qualified,
           regexp_replace(declared, ' DEFAULT [^,)]+', '', 'g'), description)
FROM wrapper,
    pg_class,
    format('%s.%I', relnamespace::regnamespace, name) AS qualified,
    format('(' || parameters || ')', user_type, item_type) AS declared
WHERE pg_class.oid = model_table
$function$;

COMMENT ON FUNCTION recsys._wrapper_statements IS
    'internal: the statements that create a model''s functions';

-- Those that exist stay as they are, and so do the views that use them.  The update of the
-- extension calls this as a superuser, so it reads catalogs only.
CREATE OR REPLACE FUNCTION recsys._create_wrappers(model_table regclass, user_type regtype,
    item_type regtype)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    schema regnamespace := recsys._schema(model_table);
    old regprocedure[] := ARRAY(SELECT recsys._wrappers(model_table));
    old_names text[] := ARRAY(SELECT proname::text FROM pg_proc WHERE oid = ANY (old));
    new regprocedure[];
    missing record;
BEGIN
    IF EXISTS (SELECT FROM pg_proc WHERE oid = ANY (old) AND proname = 'predict'
               AND (proargtypes[0], proargtypes[1]) <> (user_type, item_type)) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('the functions in schema %s take other types of id', schema),
            HINT = 'Cast the ids in a query, or drop the model with recsys.drop_model.';
    END IF;

    FOR missing IN
        SELECT * FROM recsys._wrapper_statements(model_table, user_type, item_type)
        WHERE name <> ALL (old_names)
    LOOP
        IF old <> '{}' AND EXISTS (SELECT FROM pg_proc WHERE proname = missing.name::name
                                   AND pronamespace = schema) THEN
            RAISE WARNING 'schema % has another function %, so the model goes without its own',
                schema, missing.name
            USING HINT = 'Rename that function, and then run recsys.attach.';
        ELSE
            EXECUTE missing.statements;
        END IF;
    END LOOP;

    new := ARRAY(SELECT wrapper FROM recsys._wrappers(model_table) wrapper
                 WHERE wrapper <> ALL (old));
    IF old = '{}' THEN
        PERFORM recsys._hand_over(new, relowner) FROM pg_class WHERE oid = model_table;
        PERFORM recsys._grant_to_users(model_table,
                                       'EXECUTE ON FUNCTION ' || array_to_string(new, ', '));
    ELSIF new <> '{}' THEN
        PERFORM recsys._copy_privileges(old, new);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._create_wrappers IS
    'internal: makes those of a model''s functions that are missing';
