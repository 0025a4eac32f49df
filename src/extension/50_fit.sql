/*
 * The aggregates that train a model as a value.
 *
 * Ids, values and times come in many types, so they are "any", and the C code
 * tells the arguments after the ids apart.  Where the last one may be options,
 * a second form takes text: an untyped literal or parameter resolves to that.
 *
 * SSPACE steers the planner from hashing, under which every group's rows would
 * be in memory at once.
 */

CREATE OR REPLACE FUNCTION recsys._fit_step(internal, "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any") IS
    'internal: adds a row to fit';

CREATE OR REPLACE FUNCTION recsys._fit_step(internal, "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE OR REPLACE FUNCTION recsys._fit_step(internal, "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE OR REPLACE FUNCTION recsys._fit_step(internal, "any", "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_fit_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_step(internal, "any", "any", "any", "any", "any") IS
    'internal: adds a row to fit';

CREATE OR REPLACE FUNCTION recsys._item_similarity_step(internal, "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE OR REPLACE FUNCTION recsys._item_similarity_step(internal, "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE OR REPLACE FUNCTION recsys._item_similarity_step(internal, "any", "any", "any", "any") RETURNS internal
AS 'MODULE_PATHNAME', 'recsys_item_similarity_step' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._item_similarity_step(internal, "any", "any", "any", "any") IS
    'internal: adds a row to item_similarity';

CREATE OR REPLACE FUNCTION recsys._fit_final(internal) RETURNS bytea
AS 'MODULE_PATHNAME', 'recsys_fit_final' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION recsys._fit_final(internal) IS
    'internal: trains the model of fit or item_similarity';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any") IS
    'trains a model on events, and returns it as a value';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any", options text) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", text) IS
    'trains a model on events, with options, and returns it as a value';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any") IS
    'trains a model on likes, or on events with a time or jsonb options';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", options text) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", text) IS
    'trains a model on ratings, likes or weighted events, with options';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", occurred_at "any") (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", "any") IS
    'trains a model on values with a time or jsonb options';

CREATE OR REPLACE AGGREGATE recsys.fit(user_id "any", item_id "any", value "any", occurred_at "any", options jsonb) (
    SFUNC = recsys._fit_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.fit("any", "any", "any", "any", jsonb) IS
    'trains a model on values with a time, with options';

CREATE OR REPLACE AGGREGATE recsys.item_similarity(user_id "any", item_id "any") (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any") IS
    'finds the items that go together, as a model that holds no users';

CREATE OR REPLACE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", options text) (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", text) IS
    'finds the items that go together, with options';

CREATE OR REPLACE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", value "any") (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", "any") IS
    'finds similar items from likes, or from events with jsonb options';

CREATE OR REPLACE AGGREGATE recsys.item_similarity(user_id "any", item_id "any", value "any", options jsonb) (
    SFUNC = recsys._item_similarity_step, STYPE = internal, SSPACE = 67108864,
    FINALFUNC = recsys._fit_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE recsys.item_similarity("any", "any", "any", jsonb) IS
    'finds similar items from ratings, likes or weighted events, with options';
