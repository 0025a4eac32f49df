-- The metrics of one list.  Each expected value is worked out beside its query.

CREATE FUNCTION metrics(recommended anycompatiblearray, relevant anycompatiblearray, k bigint)
RETURNS TABLE ("precision" numeric, recall numeric, ndcg numeric, ap numeric, rr numeric)
LANGUAGE sql AS $$
    SELECT recsys.precision_at($1, $2, k)::numeric(5, 4), recsys.recall_at($1, $2, k)::numeric(5, 4),
           recsys.ndcg_at($1, $2, k)::numeric(5, 4),
           recsys.average_precision_at($1, $2, k)::numeric(5, 4),
           recsys.reciprocal_rank($1, $2, k)::numeric(5, 4) $$;

-- One relevant item, found third in a list of 10: 1/10, 1, 1/log2(4), 1/3, 1/3.
SELECT * FROM metrics(ARRAY[1, 2, 3, 4, 5, 6, 7, 8, 9, 10], ARRAY[3], 10);

-- Hits at ranks 2 and 4 of 5, of three relevant items: 2/5, 2/3,
-- (0.6309 + 0.4307) / (1 + 0.6309 + 0.5), (1/2 + 2/4) / 3, 1/2.
SELECT * FROM metrics(ARRAY['a', 'b', 'c', 'd', 'e'], ARRAY['d', 'z', 'b'], 5);

-- A full list is perfect even when more items are relevant than fit: only recall is 2/4.
SELECT * FROM metrics(ARRAY[1, 2, 3], ARRAY[1, 2, 3, 4], 2);

-- Precision divides by k, however short the list.
SELECT * FROM metrics(ARRAY[1], ARRAY[1], 4);

-- A hit beyond k does not count.
SELECT * FROM metrics(ARRAY[1, 2, 3], ARRAY[3], 2);

-- A repeated id counts once on either side, and a NULL takes a rank: one hit, at rank 2.
SELECT * FROM metrics(ARRAY[NULL, 7, 7], ARRAY[7, NULL, 7], 3);

-- A user without a list scores 0; with nothing relevant, or no k, the metrics are undefined.
SELECT * FROM metrics(NULL::int[], ARRAY[1], 10)
UNION ALL SELECT * FROM metrics('{}'::int[], ARRAY[1], 10)
UNION ALL SELECT * FROM metrics(ARRAY[1], '{}'::int[], 10)
UNION ALL SELECT * FROM metrics(ARRAY[1], NULL::int[], 10)
UNION ALL SELECT * FROM metrics(ARRAY[1], ARRAY[1], NULL);

-- One user with a perfect list and one with none: the mean recall is 0.5.
SELECT avg(recsys.recall_at(list, relevant))
FROM (VALUES (ARRAY[1, 2], ARRAY[1, 2]), (NULL, ARRAY[3])) users (list, relevant);

-- Ids are equal as their type says, and the two arrays may differ in type.
SELECT recsys.recall_at(ARRAY[1205640308657491975, 2], ARRAY[2::smallint]) AS integers,
       recsys.recall_at(ARRAY[1.0], ARRAY[1.000]) AS numerics,
       recsys.recall_at(ARRAY['a'::varchar], ARRAY['a'::text]) AS strings,
       recsys.recall_at(ARRAY[md5('a')::uuid], ARRAY[md5('a')::uuid]) AS uuids;

-- The work does not grow with k.
SELECT recsys.ndcg_at(ARRAY[1], ARRAY[1], 9223372036854775807);

SELECT recsys.ndcg_at(ARRAY[1], ARRAY[1], 0);
SELECT recsys.ndcg_at(ARRAY[point(0, 0)], ARRAY[point(0, 0)]);
