
-- The rest is the user's, not the extension's: a dump must hold these privileges and functions.
CREATE FUNCTION recsys._outside_extension(statement text) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'recsys_outside_extension';

SELECT recsys._outside_extension($statement$
DO $$
DECLARE
    model_table regclass;
    types regtype[] := '[0:5]={bigint, uuid, text, text, text, numeric}';
    facts jsonb;
BEGIN
    PERFORM recsys._copy_privileges(ARRAY[to_regproc('recsys._former_' || name)::regprocedure],
                                    ARRAY[to_regproc('recsys.' || name)::regprocedure])
    FROM unnest('{train, retrain, attach, compare}'::text[]) name;

    PERFORM recsys._copy_privileges(ARRAY['recsys.recommend_for_items'::regproc::regprocedure],
                                    ARRAY['recsys.recommend_next'::regproc::regprocedure]);

    -- Old functions call the new ones, so default privileges must not keep anybody from those.
    PERFORM recsys._copy_privileges(ARRAY['recsys._facts'::regproc::regprocedure],
                                    array_agg(to_regproc('recsys.' || name)::regprocedure))
    FROM unnest('{warm, _after_drop, _before_drop_extension, _copy_privileges, _grant_to_users,
                  _grantee, _hand_over, _sound_facts, _sweep_cache, _wrapper_statements,
                  health, _pages, _count_row}'::text[]) name;

    FOR model_table IN
        SELECT oid FROM pg_class WHERE relname = 'recsys_model' AND relpersistence <> 't'
    LOOP
        BEGIN
            facts := recsys._facts(model_table);
            CONTINUE WHEN facts IS NULL;
            PERFORM recsys._create_wrappers(model_table, types[(facts ->> 'user_kind')::integer],
                                            types[(facts ->> 'item_kind')::integer]);
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING 'the functions of model % were not updated: %',
                recsys._schema(model_table), SQLERRM
            USING HINT = 'Repair the model, and then run recsys.attach.';
        END;
    END LOOP;
END $$
$statement$);

DROP FUNCTION recsys._outside_extension, recsys._former_train, recsys._former_retrain,
    recsys._former_attach, recsys._former_compare;
