-- The metrics of one list.  Each is NULL if nothing is relevant, and 0 for a list
-- that is NULL or empty, so that a user without a list counts in an average.

CREATE OR REPLACE FUNCTION recsys.precision_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_precision_at';
COMMENT ON FUNCTION recsys.precision_at IS
'the relevant items among the first k recommended, over k';

CREATE OR REPLACE FUNCTION recsys.recall_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_recall_at';
COMMENT ON FUNCTION recsys.recall_at IS
'the relevant items among the first k recommended, over all that are relevant';

CREATE OR REPLACE FUNCTION recsys.ndcg_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_ndcg_at';
COMMENT ON FUNCTION recsys.ndcg_at IS
'the sum of 1 / log2(rank + 1) over relevant items in the first k, over the best possible';

CREATE OR REPLACE FUNCTION recsys.average_precision_at(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_average_precision_at';
COMMENT ON FUNCTION recsys.average_precision_at IS
'the sum of the precision at each relevant item in the first k, over min(k, relevant items)';

CREATE OR REPLACE FUNCTION recsys.reciprocal_rank(
    recommended anycompatiblearray, relevant anycompatiblearray, k bigint DEFAULT 10)
RETURNS float8 LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'recsys_reciprocal_rank';
COMMENT ON FUNCTION recsys.reciprocal_rank IS
'1 / the rank of the first relevant item, or 0 if none is in the first k';
