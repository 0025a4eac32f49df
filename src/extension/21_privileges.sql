-- The privileges on a managed model's objects.  The rules at the head of the file on those
-- objects hold here too.

CREATE OR REPLACE FUNCTION recsys._grantee(role oid) RETURNS text
LANGUAGE sql STABLE
RETURN CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END;
COMMENT ON FUNCTION recsys._grantee IS 'internal: a role as GRANT spells it, where 0 is PUBLIC';

-- Undoes the default privileges of a new object, or of a list of objects that have the same.
-- Without any, only a function is open to others.
CREATE OR REPLACE FUNCTION recsys._make_private(kind text, object text, acl aclitem[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF acl IS NULL AND kind <> 'FUNCTION' THEN
        RETURN;
    END IF;
    EXECUTE format('REVOKE ALL ON %s %s FROM %s', kind, object, concat_ws(', ', 'PUBLIC',
        (SELECT string_agg(DISTINCT grantee::regrole::text, ', ')
         FROM aclexplode(acl) WHERE grantee NOT IN (0, grantor))));
END $$;
COMMENT ON FUNCTION recsys._make_private(text, text, aclitem[]) IS
'internal: leaves an object to its owner alone';

CREATE OR REPLACE FUNCTION recsys._make_private(relation regclass) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN (SELECT recsys._make_private('TABLE', relation::text, relacl)
        FROM pg_class WHERE oid = relation);
COMMENT ON FUNCTION recsys._make_private(regclass) IS
'internal: leaves a table or view to its owner alone';

-- What a role needs in order to be served.  Reading the column id is the permission check.
CREATE OR REPLACE FUNCTION recsys._usage_privileges(model_table regclass) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('SELECT (version, part, id, served, has_catalogue, facts) ON %s', model_table)
    UNION ALL
    SELECT format('SELECT ON %s', view)
    FROM (SELECT recsys._input_views(model_table)
          UNION SELECT recsys._view(model_table, 'recsys_versions')
          EXCEPT SELECT recsys._view(model_table, 'recsys_source')) views(view)
    WHERE view IS NOT NULL
    UNION ALL
    SELECT format('EXECUTE ON FUNCTION %s', wrapper) FROM recsys._wrappers(model_table) wrapper;
END;
COMMENT ON FUNCTION recsys._usage_privileges IS 'internal: the privileges that usage stands for';

-- The template takes a privilege and a grantee.
CREATE OR REPLACE FUNCTION recsys._change_usage(model_table regclass, template text, role oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grantee text := recsys._grantee(role);
    privilege text;
BEGIN
    FOREACH privilege IN ARRAY ARRAY(SELECT recsys._usage_privileges(model_table)) LOOP
        EXECUTE format(template, privilege, grantee);
    END LOOP;
    IF (recsys._head(model_table) -> 'made_schema')::boolean THEN
        EXECUTE format(template, 'USAGE ON SCHEMA ' || recsys._schema(model_table), grantee);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._change_usage IS 'internal: grants or revokes the usage of a model';

CREATE OR REPLACE FUNCTION recsys._grant_to_users(model_table regclass, privilege text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    users text;
BEGIN
    SELECT string_agg(recsys._grantee(grantee), ', ') INTO users
    FROM pg_attribute, aclexplode(attacl)
    WHERE attrelid = model_table AND attname = 'id' AND privilege_type = 'SELECT';
    IF users IS NOT NULL THEN
        EXECUTE format('GRANT %s TO %s', privilege, users);
    END IF;
END $$;
COMMENT ON FUNCTION recsys._grant_to_users IS
'internal: gives a privilege on a new object to the roles that have usage of the model';

-- The owner stays as it is where the caller may not give functions to the other.
CREATE OR REPLACE FUNCTION recsys._hand_over(functions regprocedure[], owner oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    function regprocedure;
BEGIN
    PERFORM recsys._make_private('FUNCTION', array_to_string(functions, ', '), proacl)
    FROM pg_proc WHERE oid = functions[1];
    IF pg_get_userbyid(owner) <> current_user AND pg_has_role(owner, 'MEMBER') THEN
        FOREACH function IN ARRAY functions LOOP
            EXECUTE format('ALTER FUNCTION %s OWNER TO %s', function, owner::regrole);
        END LOOP;
    END IF;
END $$;
COMMENT ON FUNCTION recsys._hand_over IS 'internal: leaves new functions to one role alone';

-- A role that was refused any of the old functions gets none of the new.
CREATE OR REPLACE FUNCTION recsys._copy_privileges(old regprocedure[], new regprocedure[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    PERFORM recsys._hand_over(new, mode() WITHIN GROUP (ORDER BY proowner))
    FROM pg_proc WHERE oid = ANY (old);
    FOR statement IN
        SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s%s', array_to_string(new, ', '),
                      recsys._grantee(grantee),
                      CASE WHEN bool_and(is_grantable) THEN ' WITH GRANT OPTION' END)
        FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
        WHERE oid = ANY (old)
        GROUP BY grantee HAVING count(DISTINCT oid) = cardinality(old)
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
COMMENT ON FUNCTION recsys._copy_privileges IS
'internal: gives new functions the owner and the grants that old ones share';

