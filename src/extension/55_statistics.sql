/*
 * Plain aggregates.  Each skips a row in which either argument is NULL, and is
 * NULL where its formula is undefined.
 */

CREATE OR REPLACE FUNCTION recsys._products_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_products_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._products_step(bytea, float8, float8) IS
    'internal: adds a row to cosine';

CREATE OR REPLACE FUNCTION recsys._moments_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_moments_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._moments_step(bytea, float8, float8) IS
    'internal: adds a row to pearson';

CREATE OR REPLACE FUNCTION recsys._members_step(bytea, boolean, boolean) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_members_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._members_step(bytea, boolean, boolean) IS
    'internal: adds a row of booleans to jaccard';

CREATE OR REPLACE FUNCTION recsys._nonzero_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_nonzero_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._nonzero_step(bytea, float8, float8) IS
    'internal: adds a row of numbers to jaccard';

CREATE OR REPLACE FUNCTION recsys._errors_step(bytea, float8, float8) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_errors_step' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._errors_step(bytea, float8, float8) IS
    'internal: adds a row to rmse or mae';

CREATE OR REPLACE FUNCTION recsys._sums_combine(bytea, bytea) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_sums_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._sums_combine(bytea, bytea) IS
    'internal: merges two states of cosine, jaccard, rmse or mae';

CREATE OR REPLACE FUNCTION recsys._moments_combine(bytea, bytea) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_moments_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._moments_combine(bytea, bytea) IS
    'internal: merges two states of pearson';

CREATE OR REPLACE FUNCTION recsys._cosine_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_cosine_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._cosine_final(bytea) IS
    'internal: the result of cosine or pearson';

CREATE OR REPLACE FUNCTION recsys._jaccard_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_jaccard_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._jaccard_final(bytea) IS
    'internal: the result of jaccard';

CREATE OR REPLACE FUNCTION recsys._rmse_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_rmse_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._rmse_final(bytea) IS
    'internal: the result of rmse';

CREATE OR REPLACE FUNCTION recsys._mae_final(bytea) RETURNS float8
AS 'MODULE_PATHNAME', 'recsys_mae_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION recsys._mae_final(bytea) IS
    'internal: the result of mae';

CREATE OR REPLACE AGGREGATE recsys.cosine(x float8, y float8) (
    SFUNC = recsys._products_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._cosine_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.cosine(float8, float8) IS
    'the cosine of the angle between two columns';

CREATE OR REPLACE AGGREGATE recsys.pearson(x float8, y float8) (
    SFUNC = recsys._moments_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._moments_combine, FINALFUNC = recsys._cosine_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.pearson(float8, float8) IS
    'Pearson''s correlation of two columns';

CREATE OR REPLACE AGGREGATE recsys.jaccard(a boolean, b boolean) (
    SFUNC = recsys._members_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._jaccard_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.jaccard(boolean, boolean) IS
    'the rows where both are true, over those where either is';

CREATE OR REPLACE AGGREGATE recsys.jaccard(a float8, b float8) (
    SFUNC = recsys._nonzero_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._jaccard_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.jaccard(float8, float8) IS
    'the rows where neither is 0, over those where one or both are not 0';

CREATE OR REPLACE AGGREGATE recsys.rmse(actual float8, predicted float8) (
    SFUNC = recsys._errors_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._rmse_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.rmse(float8, float8) IS
    'the root of the mean squared error';

CREATE OR REPLACE AGGREGATE recsys.mae(actual float8, predicted float8) (
    SFUNC = recsys._errors_step, STYPE = bytea, SSPACE = 128, INITCOND = '',
    COMBINEFUNC = recsys._sums_combine, FINALFUNC = recsys._mae_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE recsys.mae(float8, float8) IS
    'the mean absolute error';
