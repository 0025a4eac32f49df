\echo Use "ALTER EXTENSION recsys UPDATE" to load this file. \quit

-- The update from 1.0.0 runs the same definitions as an installation, each of which replaces
-- the old one in place.  This part clears away what cannot be replaced so.

SET LOCAL array_nulls = on;

DROP FUNCTION recsys._check_retrain, recsys._wrapper_statements;

-- These have new arguments or columns.  They stay until their privileges have been copied.
ALTER FUNCTION recsys.train RENAME TO _former_train;
ALTER FUNCTION recsys.retrain RENAME TO _former_retrain;
ALTER FUNCTION recsys.attach RENAME TO _former_attach;
ALTER FUNCTION recsys.compare RENAME TO _former_compare;

