\echo Use "CREATE EXTENSION recsys" to load this file. \quit

-- Frameworks that replay a list of schemas make this one first.  Whoever could create objects
-- in it could divert the extension's calls, so it is made anew.
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_namespace JOIN pg_roles ON pg_roles.oid = nspowner
               WHERE nspname = 'recsys' AND NOT rolsuper) THEN
        RAISE duplicate_schema USING
            MESSAGE = 'schema "recsys" already exists, and no superuser owns it',
            HINT = 'Drop or rename it: the extension creates its own.';
    ELSIF to_regnamespace('recsys') IS NOT NULL THEN
        DROP SCHEMA recsys;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE duplicate_schema USING
        MESSAGE = 'schema "recsys" already exists, and is not empty',
        HINT = 'Rename it, or move its objects: the extension creates its own.';
END $$;

-- Every function runs with its caller's rights, so the schema is open to all.
-- Names that begin with an underscore are internal.
CREATE SCHEMA recsys;
GRANT USAGE ON SCHEMA recsys TO PUBLIC;
COMMENT ON SCHEMA recsys IS 'recommendations inside SQL';

-- Some defaults hold a NULL in an array.
SET LOCAL array_nulls = on;

-- pg_dump would repeat the control file's comment, which only a superuser could restore.
COMMENT ON EXTENSION recsys IS NULL;

CREATE TYPE recsys.training AS (
    model text,
    version bigint,
    algorithm text,
    feedback text,
    users bigint,
    items bigint,
    interactions bigint,
    skipped bigint,
    duration interval,
    size bigint,
    settings jsonb,
    metrics jsonb
);
COMMENT ON TYPE recsys.training IS
'what train and retrain return: interactions counts pairs, skipped counts rows, size is in bytes';
