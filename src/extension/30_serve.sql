/*
 * The entry points behind the functions that train puts in a model's schema.
 *
 * Those functions are stored in users' databases, so these signatures never
 * change.  The operation names both a function and its list of arguments: a
 * release that adds an argument adds an operation.  All are one C function,
 * which trusts nothing about its arguments and runs with the caller's rights.
 * They differ in what they return.
 */

CREATE OR REPLACE FUNCTION recsys._serve(model regclass, operation text, VARIADIC arguments "any")
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10;

COMMENT ON FUNCTION recsys._serve IS 'internal: computes a list for a model''s functions';

CREATE OR REPLACE FUNCTION recsys._serve_score(model regclass, operation text, VARIADIC arguments "any")
RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10;

COMMENT ON FUNCTION recsys._serve_score IS 'internal: computes one score for a model''s functions';

/*
 * A function streams only from a select list, where no column definitions can
 * be given.  So these take NULLs of the id types, from which their columns
 * get theirs.
 */
CREATE OR REPLACE FUNCTION recsys._serve_lists(model regclass, operation text, user_type anyelement,
    item_type anycompatible, VARIADIC arguments "any")
RETURNS TABLE (user_id anyelement, rank bigint, item_id anycompatible, score float8, basis text)
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_lists IS 'internal: streams the rows of a model''s recommend_all';

CREATE OR REPLACE FUNCTION recsys._serve_factors(model regclass, operation text, id_type anyelement,
    VARIADIC arguments "any")
RETURNS TABLE (id anyelement, factors real[])
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_factors IS
    'internal: streams the rows of a model''s item_factors and user_factors';

CREATE OR REPLACE FUNCTION recsys._serve_pairs(model regclass, operation text, item_type anyelement,
    VARIADIC arguments "any")
RETURNS TABLE (item_id anyelement, other_id anyelement, score float8, support bigint,
    confidence float8, lift float8)
AS 'MODULE_PATHNAME', 'recsys_serve' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000;

COMMENT ON FUNCTION recsys._serve_pairs IS 'internal: streams the rows of a model''s similarities';
