/*
 * Serving from a model that is a value, as fit and item_similarity return.
 *
 * An id may be passed in its own type or as text, and comes back as text.
 * anycompatible takes a quoted literal or an untyped parameter as text.  The
 * array '[0:0]={NULL}' stands for an omitted argument.
 */

CREATE OR REPLACE FUNCTION recsys.recommend(model bytea, user_id anycompatible, n bigint DEFAULT 10,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    include_seen boolean DEFAULT false, diversity float8 DEFAULT 0, skip bigint DEFAULT 0,
    options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_recommend' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.recommend IS 'the best n items for a user of a model from fit';

CREATE OR REPLACE FUNCTION recsys.predict(model bytea, user_id anycompatible, item_id anyelement)
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_predict' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION recsys.predict(bytea, anycompatible, anyelement) IS
    'a user''s expected rating of an item, their chance of liking it, or its score';

-- anyelement, which lets the two ids differ in type, takes no quoted literal.
CREATE OR REPLACE FUNCTION recsys.predict(model bytea, user_id anycompatible, item_id text)
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_predict' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION recsys.predict(bytea, anycompatible, text) IS
    'a user''s expected rating of an item, their chance of liking it, or its score';

CREATE OR REPLACE FUNCTION recsys.recommend_for_items(model bytea, item_ids anycompatiblearray,
    n bigint DEFAULT 10, item_values float8[] DEFAULT NULL,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    diversity float8 DEFAULT 0, skip bigint DEFAULT 0, options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_recommend_for_items' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.recommend_for_items IS
    'the best n items for an anonymous basket, by a model from fit or item_similarity';

CREATE OR REPLACE FUNCTION recsys.recommend_next(model bytea, item_ids anycompatiblearray,
    n bigint DEFAULT 10, user_id "any" DEFAULT NULL::text, event_types text[] DEFAULT NULL,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    include_seen boolean DEFAULT false, diversity float8 DEFAULT 0, skip bigint DEFAULT 0,
    options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_recommend_next' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION recsys.recommend_next IS
    'the best n items after a visit to these, oldest first, by a model from fit or item_similarity';

CREATE OR REPLACE FUNCTION recsys.similar_items(model bytea, item_id anycompatible, n bigint DEFAULT 10,
    among "any" DEFAULT '[0:0]={NULL}'::text[], exclude "any" DEFAULT NULL::text[],
    options jsonb DEFAULT NULL)
RETURNS TABLE (rank bigint, item_id text, score float8, support bigint)
AS 'MODULE_PATHNAME', 'recsys_similar_items' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION recsys.similar_items IS
    'the n items most like one, by a model from fit or item_similarity';

CREATE OR REPLACE FUNCTION recsys.similarities(model bytea, options jsonb DEFAULT NULL)
RETURNS TABLE (item_id text, other_id text, score float8, support bigint, confidence float8,
    lift float8)
AS 'MODULE_PATHNAME', 'recsys_similarities' LANGUAGE c STABLE PARALLEL SAFE ROWS 10000;

COMMENT ON FUNCTION recsys.similarities IS
    'each item''s neighbors in a model, with support, and for events confidence and lift';

CREATE OR REPLACE FUNCTION recsys.describe(model bytea)
RETURNS TABLE (algorithm text, feedback text, users bigint, items bigint, interactions bigint,
    size bigint, settings jsonb)
AS 'MODULE_PATHNAME', 'recsys_describe' LANGUAGE c STABLE PARALLEL SAFE ROWS 1;

COMMENT ON FUNCTION recsys.describe IS 'how a model from fit or item_similarity was trained';
