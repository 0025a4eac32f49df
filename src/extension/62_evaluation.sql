-- Measuring models on held-out rows.  Both functions only read, with the caller's rights.

CREATE OR REPLACE FUNCTION recsys.evaluate(
    test text,
    model text DEFAULT NULL,
    k bigint DEFAULT 10,
    options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8, stderr float8)
LANGUAGE c ROWS 17 AS 'MODULE_PATHNAME', 'recsys_evaluate';
COMMENT ON FUNCTION recsys.evaluate IS
'measures a model''s lists of k, and its predictions, on test rows that it was not trained on';

CREATE OR REPLACE FUNCTION recsys.compare(
    source text,
    algorithms text[] DEFAULT NULL,
    items text DEFAULT NULL,
    split text DEFAULT NULL,
    k bigint DEFAULT 10,
    options jsonb DEFAULT '{}',
    users text DEFAULT NULL)
RETURNS TABLE (algorithm text, ndcg numeric, stderr numeric, recall numeric, coverage numeric,
               rmse numeric, seconds numeric, size text, bar text, split text, users bigint)
LANGUAGE c ROWS 6 AS 'MODULE_PATHNAME', 'recsys_compare';
COMMENT ON FUNCTION recsys.compare IS
'trains algorithms, such as ARRAY[''ease'', ''als {"factors": 32}''], on one part of the source and '
'ranks them on the rest, beside popular; split is random, time, leave_one_out or k_fold';
