"""evaluate and the metrics of one list, against numpy and scikit-learn."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

K = 7


def list_metrics(recommended, relevant, k):
    hits = np.array([item in relevant for item in recommended[:k]], dtype=float)
    ranks = np.arange(1, len(hits) + 1)
    best = min(k, len(relevant))
    return {
        "ndcg": (hits / np.log2(ranks + 1)).sum() / (1 / np.log2(np.arange(best) + 2)).sum(),
        "precision": hits.sum() / k,
        "recall": hits.sum() / len(relevant),
        "map": (hits * hits.cumsum() / ranks).sum() / best,
        "hit_rate": hits.max(initial=0),
        "arhr": (hits / ranks).sum(),
        "mrr": (hits / ranks).max(initial=0),
    }


def evaluate(connection, test, model, k, options):
    rows = connection.execute(
        "SELECT * FROM recsys.evaluate(%s, %s, %s, %s)", (test, model, k, options)
    )
    return {metric: (value, error) for metric, value, error in rows}


def test_list_functions_agree_with_numpy_and_scikit_learn(connection):
    random = np.random.default_rng(1)
    for _ in range(100):
        ranking = random.permutation(30).tolist()
        relevant = random.choice(30, random.integers(1, 12), replace=False).tolist()
        k = int(random.integers(1, 20))
        found = connection.execute(
            """SELECT recsys.ndcg_at(r, t, k), recsys.precision_at(r, t, k),
                      recsys.recall_at(r, t, k), recsys.average_precision_at(r, t, k),
                      recsys.reciprocal_rank(r, t, k)
               FROM (VALUES (%s::int[], %s::int[], %s)) given (r, t, k)""",
            (ranking, relevant, k),
        ).fetchone()
        expected = list_metrics(ranking, relevant, k)
        names = ["ndcg", "precision", "recall", "map", "mrr"]
        assert found == pytest.approx([expected[name] for name in names])
        gains = [[item in relevant for item in ranking]]
        assert found[0] == pytest.approx(ndcg_score(gains, [np.arange(30, 0, -1)], k=k))


@pytest.fixture
def ratings(connection):
    """Ratings in the tables training and test.  Some users and items are only in the test."""
    random = np.random.default_rng(2)
    affinity = random.normal(size=(150, 3)) @ random.normal(size=(3, 80))
    sides = {"training": [], "test": []}
    for user, item in np.argwhere(affinity + random.normal(size=affinity.shape) > 0.8).tolist():
        held_out = random.random() < 0.25 or user < 5 or item < 3
        sides["test" if held_out else "training"].append((user, item, int(random.integers(1, 6))))
    for table, rows in sides.items():
        connection.execute(f"CREATE TABLE {table} (user_id int, item_id int, rating int)")
        connection.cursor().executemany(f"INSERT INTO {table} VALUES (%s, %s, %s)", rows)
    return sides


@pytest.mark.parametrize("algorithm", ["auto", "als", "ease", "user_knn"])
def test_evaluate_agrees_with_the_served_lists_and_predictions(connection, ratings, algorithm):
    connection.execute("SELECT recsys.train('training', 'm', %s)", (algorithm,))
    connection.execute("SELECT recsys.train('training', 'p', 'popular')")
    found = evaluate(connection, "test", "m", K, '{"relevant": 4}')

    audience, relevant, values = defaultdict(set), defaultdict(set), defaultdict(list)
    for user, item, _ in ratings["training"]:
        audience[item].add(user)
    known = set().union(*audience.values())
    for user, item, rating in ratings["test"]:
        if rating >= 4 and user in known:
            relevant[user].add(item)

    def served(model, user):
        query = f"SELECT item_id FROM {model}.recommend(%s, %s) ORDER BY rank"
        return [item for (item,) in connection.execute(query, (user, K))]

    def cosine(a, b):
        return len(audience[a] & audience[b]) / np.sqrt(len(audience[a]) * len(audience[b]))

    listed = set()
    for user, wanted in relevant.items():
        items = served("m", user)
        listed.update(items)
        bits = [np.log2((len(known) + 1) / (len(audience[item]) + 1)) for item in items]
        figures = list_metrics(items, wanted, K) | {
            "serendipity": len(wanted & set(items) - set(served("p", user))) / K,
            "novelty": np.mean(bits),
            "diversity": 1 - np.mean([cosine(a, b) for a, b in combinations(items, 2)]),
        }
        for name, figure in figures.items():
            values[name].append(figure)

    query = "SELECT m.predict(user_id, item_id) - rating FROM test"
    errors = np.array([error for (error,) in connection.execute(query)])
    values["mae"] = np.abs(errors)
    for name, sample in values.items():
        error = np.std(sample, ddof=1) / np.sqrt(len(sample))
        assert found[name] == pytest.approx((np.mean(sample), error), abs=1e-5), name

    cold = [row for row in ratings["test"] if row[0] not in known or row[1] not in audience]
    assert found["rmse"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["coverage"][0] == pytest.approx(len(listed) / len(audience))
    assert found["users"][0] == len(relevant)
    assert found["cold_users"][0] == len({row[0] for row in ratings["test"]} - known)
    assert (found["rows"][0], found["cold_rows"][0]) == (len(errors), len(cold))


@pytest.mark.parametrize(
    ("name", "columns", "relevant", "expected"),
    [
        ("movies", "user_id, item_id", "rating >= 4", 0.156),
        ("lastfm", "user_id, item_id, weight", "true", 0.082),
        ("retail", "user_id, item_id, weight", "true", 0.0324),
    ],
)
def test_popularity_scores_what_plain_counting_does(
    data_connection, name, columns, relevant, expected
):
    timed = ", occurred_at" if name == "retail" else ""
    rows = f"SELECT {columns}{timed} FROM data.{name} WHERE"
    data_connection.execute(
        """SELECT recsys.train(%s, %s, 'popular', options => '{"popularity_half_life": 0}')""",
        (f"{rows} NOT held_out", f"popular_{name}"),
    )
    found = evaluate(
        data_connection, f"{rows} held_out AND {relevant}", f"popular_{name}", 10, "{}"
    )
    assert found["ndcg"][0] == pytest.approx(expected, abs=0.0005)
