-- Every algorithm with every kind of feedback that it learns from, and a way to run checks on each.
SET client_min_messages = warning;

CREATE TABLE feedbacks (feedback text, feedback_column text);
INSERT INTO feedbacks VALUES ('events', 'weight'), ('ratings', 'rating'), ('likes', 'liked');

CREATE TABLE trainings AS
SELECT algorithm, feedback, feedback_column, algorithm LIKE 'content%' AS needs_catalog
FROM unnest('{auto, popular, als, bayesian_mf, gradient_descent, pure_svd, item_knn, user_knn,
              ease, content, content_regression}'::text[]) AS algorithm, feedbacks
WHERE CASE algorithm
    WHEN 'gradient_descent' THEN feedback = 'ratings'
    WHEN 'bayesian_mf' THEN feedback <> 'events'
    WHEN 'content_regression' THEN feedback <> 'events'
    ELSE true END;

/*
 * Runs some statements and then a query for one boolean, and undoes both.
 * Returns NULL if that is true, and otherwise what went wrong.
 */
CREATE FUNCTION fault(setup text, claim text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    holds boolean;
BEGIN
    IF setup IS NOT NULL THEN
        EXECUTE setup;
    END IF;
    EXECUTE claim INTO STRICT holds;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN
        RETURN CASE WHEN holds THEN NULL ELSE coalesce(holds::text, 'null') END;
    WHEN OTHERS THEN
        RETURN SQLERRM;
END $$;

-- A number from 0 to 1 that is the same on every server.
CREATE FUNCTION noise(a bigint, b bigint) RETURNS float8 IMMUTABLE
RETURN ('x' || left(md5(a || ' ' || b), 7))::bit(28)::int / 2.0 ^ 28;

CREATE FUNCTION near(a float8, b float8, tolerance float8 DEFAULT 1e-6) RETURNS boolean IMMUTABLE
RETURN coalesce(abs(a - b) <= tolerance * (1 + abs(a)), false);
