\echo Use "CREATE EXTENSION recsys" to load this file. \quit

-- Every function runs with its caller's rights, so the schema is open to all.
-- Names that begin with an underscore are internal.
CREATE SCHEMA recsys;
GRANT USAGE ON SCHEMA recsys TO PUBLIC;
COMMENT ON SCHEMA recsys IS 'recommendations inside SQL';

-- Some defaults hold a NULL in an array.
SET LOCAL array_nulls = on;

-- pg_dump would repeat the control file's comment, which only a superuser could restore.
COMMENT ON EXTENSION recsys IS NULL;
