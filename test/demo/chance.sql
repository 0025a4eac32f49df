-- A number in [0, 1) that depends on its arguments alone.
CREATE OR REPLACE FUNCTION pg_temp.chance(purpose text, first anyelement, second anycompatible DEFAULT 0)
RETURNS float8 LANGUAGE sql STABLE AS $$
    SELECT ('x' || left(md5(concat_ws('/', purpose, first, second)), 7))::bit(28)::integer / 2 ^ 28
$$;
