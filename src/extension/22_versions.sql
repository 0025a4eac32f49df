-- The versions of a managed model: when one may be trained, and how it is published.
-- The rules at the head of the file on its objects hold here too.

-- A model holds every tenant's items, so only the policies of a catalogue can
-- keep them apart; and stored history is served without any policy.
CREATE OR REPLACE FUNCTION recsys._check_row_security(
    source regclass, history regclass, has_catalogue boolean, stores_history_unasked boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables oid[];
    secured regclass;
BEGIN
    IF has_catalogue AND NOT stores_history_unasked
       OR NOT EXISTS (SELECT FROM pg_class WHERE relrowsecurity) THEN
        RETURN;
    END IF;
    tables := recsys._base_tables(source, history);

    -- What a function with a quoted body reads shows only in the locks that it leaves.
    IF EXISTS (SELECT FROM recsys._reached(ARRAY[source, history])
               JOIN pg_proc ON catalog = 'pg_proc'::regclass AND pg_proc.oid = object
               JOIN pg_language ON pg_language.oid = prolang
               WHERE prosqlbody IS NULL AND lanname NOT IN ('c', 'internal')) THEN
        tables := tables || ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid());
    END IF;
    secured := (SELECT min(oid) FROM pg_class WHERE oid = ANY (tables) AND relrowsecurity);

    IF secured IS NOT NULL AND NOT has_catalogue THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has row-level security, so the model needs "items"',
                             secured),
            DETAIL = 'Without a catalogue, any caller could be shown any item.',
            HINT = 'Give items => a table or query whose policies decide who sees which item.';
    END IF;
    IF secured IS NOT NULL AND stores_history_unasked THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has row-level security, which stored history would bypass',
                             secured),
            DETAIL = 'This algorithm keeps every user''s history in the model.',
            HINT = 'Choose another algorithm, or accept that with {"history": "stored"}.';
    END IF;
END $$;
COMMENT ON FUNCTION recsys._check_row_security IS
'internal: refuses a model that would show what policies hide';

CREATE OR REPLACE FUNCTION recsys._next_version(model_table regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    number bigint;
BEGIN
    EXECUTE format('SELECT max(version) + 1 FROM %s', model_table) INTO number;
    RETURN number;
END $$;
COMMENT ON FUNCTION recsys._next_version IS 'internal: the number of a model''s next version';

-- Readers keep the head row of their snapshot, and with it their version.
CREATE OR REPLACE FUNCTION recsys._switch_version(model_table regclass, version bigint, pinned boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($sql$
        UPDATE %1$s head
        SET served = v.version, id = v.id,
            facts = head.facts || jsonb_build_object('pinned', $2)
        FROM %1$s v
        WHERE head.version = 0 AND v.version = $1 AND v.part = 0
        $sql$, model_table) USING version, pinned;
END $$;
COMMENT ON FUNCTION recsys._switch_version IS 'internal: makes a model serve one of its versions';

-- The version's chunks are already in the table.  The last three versions stay.
CREATE OR REPLACE FUNCTION recsys._publish(model_table regclass, version bigint, facts jsonb)
RETURNS recsys.training LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    facts := facts || jsonb_build_object('version', version, 'trained_at', clock_timestamp());
    EXECUTE format('INSERT INTO %s (version, part, id, facts) VALUES ($1, 0, $2, $3)', model_table)
    USING version, gen_random_uuid(), facts;
    EXECUTE format('DELETE FROM %s WHERE version BETWEEN 1 AND $1 - 3', model_table) USING version;
    PERFORM recsys._switch_version(model_table, version, false),
            recsys._record(model_table, jsonb_build_object('feedback', facts -> 'feedback'));
    RETURN jsonb_populate_record(NULL::recsys.training, facts || jsonb_build_object(
        'model', (SELECT nspname FROM pg_namespace WHERE oid = recsys._schema(model_table))));
END $$;
COMMENT ON FUNCTION recsys._publish IS 'internal: serves a new version and drops the oldest';

CREATE OR REPLACE FUNCTION recsys._rollback(model_table regclass, wanted bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts jsonb := recsys._facts(model_table);
    kept bigint[];
    feedbacks text[];
    feedback text;
BEGIN
    EXECUTE format($sql$
        SELECT array_agg(version ORDER BY version), array_agg(facts ->> 'feedback' ORDER BY version)
        FROM %s WHERE version > 0 AND part = 0
        $sql$, model_table) INTO kept, feedbacks;
    feedback := feedbacks[array_position(kept, coalesce(wanted, (facts -> 'version')::bigint - 1))];

    IF feedback IS NULL THEN
        RAISE undefined_object USING
            MESSAGE = CASE WHEN wanted IS NULL
                THEN format('the model has no version before %s', facts ->> 'version')
                ELSE format('the model has no version %s', wanted) END,
            DETAIL = format('The versions kept are: %s.', array_to_string(kept, ', ')),
            HINT = 'The view recsys_versions in the model''s schema describes them.';
    END IF;
    wanted := coalesce(wanted, (facts -> 'version')::bigint - 1);
    IF feedback <> facts ->> 'feedback' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('version %s cannot be served from the model''s present source',
                             wanted),
            DETAIL = format('Its feedback is "%s", and the source''s is "%s".',
                            feedback, facts ->> 'feedback'),
            HINT = 'Train on the earlier source again, with replace => true.';
    END IF;
    PERFORM recsys._switch_version(model_table, wanted, true);
    RETURN wanted;
END $$;
COMMENT ON FUNCTION recsys._rollback IS 'internal: serves and pins an earlier version';

