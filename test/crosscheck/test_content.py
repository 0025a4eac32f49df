"""TF-IDF, Rocchio profiles and latent semantic analysis, against scikit-learn."""

import json

import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize

N_ITEMS = 120
N_TOPICS = 4
HISTORY = [3, 8, 21, 40, 77]


def make_titles():
    """Each title mixes the words of one topic with common ones, repeats among them."""
    random = np.random.default_rng(11)
    return [
        " ".join(
            [f"T{item % N_TOPICS}w{word}" for word in random.zipf(1.5, 12) % 30]
            + [f"common{word}" for word in random.integers(0, 40, 3)]
        )
        for item in range(N_ITEMS)
    ]


def tf_idf(titles):
    return TfidfVectorizer(sublinear_tf=True).fit_transform(titles).toarray()


def train(connection, titles, features=None, **options):
    connection.execute("CREATE TABLE items (item_id int, title text, features float8[])")
    connection.cursor().executemany(
        "INSERT INTO items VALUES (%s, %s, %s)",
        [
            (item, title, None if features is None else features[item].tolist())
            for item, title in enumerate(titles)
        ],
    )
    connection.execute("CREATE TABLE views (user_id int, item_id int)")
    connection.execute("INSERT INTO views SELECT 1, unnest(%s::int[])", [HISTORY])
    connection.execute(
        "SELECT recsys.train('views', algorithm => 'content', items => 'items', options => %s)",
        [json.dumps(options)],
    )


def assert_vectors(connection, vectors, tolerance=1e-5):
    """Every cosine between items, and each with the user's profile, is that of the vectors."""
    cosines = np.eye(N_ITEMS)
    for item, other, score in connection.execute(
        "SELECT i.item_id, s.item_id, s.score FROM items i, similar_items(i.item_id, 1000) s"
    ):
        cosines[item, other] = score
    np.testing.assert_allclose(cosines, vectors @ vectors.T, atol=tolerance)

    scores = connection.execute("SELECT predict(1, item_id) FROM items ORDER BY item_id")
    profile = normalize([vectors[HISTORY].sum(axis=0)])[0]
    np.testing.assert_allclose([score for (score,) in scores], vectors @ profile, atol=tolerance)


def test_vectors_are_sublinear_smoothed_tf_idf(connection):
    titles = make_titles()
    train(connection, titles)
    assert_vectors(connection, tf_idf(titles))


def test_features_are_standardised_and_weigh_as_much_as_text(connection):
    titles = make_titles()
    features = np.random.default_rng(5).normal([0, 50, 2000], [1, 20, 10], (N_ITEMS, 3))
    train(connection, titles, features)
    scaled = StandardScaler().fit_transform(features) / np.sqrt(3)
    assert_vectors(connection, normalize(np.hstack([tf_idf(titles), scaled])))


def test_dimensions_project_on_the_leading_singular_vectors(connection):
    titles = make_titles()
    train(connection, titles, dimensions=N_TOPICS)
    latent = TruncatedSVD(N_TOPICS, algorithm="arpack").fit_transform(tf_idf(titles))
    assert_vectors(connection, normalize(latent), tolerance=5e-3)


def test_stems_are_those_of_to_tsvector(connection):
    words = ["run", "running", "runs", "shoes", "shoe", "the", "of", "baked", "baking", "ovens"]
    random = np.random.default_rng(3)
    titles = [" ".join([*random.choice(words, 5), "kettles"]) for _ in range(N_ITEMS)]
    train(connection, titles)
    stems = connection.execute(
        """SELECT (SELECT string_agg(repeat(lexeme || ' ', cardinality(positions)), '')
                   FROM unnest(to_tsvector('english', title)))
           FROM items ORDER BY item_id"""
    )
    assert_vectors(connection, tf_idf([text for (text,) in stems]))


@pytest.mark.parametrize("name", ["movies", "retail"])
def test_cold_items_rank_twice_as_well_as_chance(data_connection, name):
    """A tenth of the items lose all their rows, and each user's ten best of them are judged."""
    relevant = "rating >= 4" if name == "movies" else "weight > 0"
    feedback = "rating" if name == "movies" else "weight"
    data_connection.execute(
        f"""CREATE TABLE {name}_cold AS
            SELECT item_id FROM data.{name}_items WHERE md5(item_id::text) < '1999a';
            CREATE TABLE {name}_warm AS
            SELECT user_id, item_id, {feedback} FROM data.{name}
            WHERE NOT held_out AND item_id NOT IN (TABLE {name}_cold);
            CREATE INDEX ON {name}_warm (user_id);
            SELECT recsys.train('{name}_warm', '{name}', 'content', 'data.{name}_items')"""
    )
    precision, chance = data_connection.execute(
        f"""WITH wanted AS (
                SELECT user_id, array_agg(DISTINCT item_id) AS items FROM data.{name}
                WHERE {relevant} AND item_id IN (TABLE {name}_cold)
                  AND user_id IN (SELECT user_id FROM {name}_warm)
                GROUP BY user_id)
            SELECT avg((SELECT count(*) FILTER (WHERE item_id = ANY (items)) / 10.0
                        FROM {name}.recommend(user_id, 10, among => ARRAY(TABLE {name}_cold)))),
                   avg(cardinality(items)) / (SELECT count(*) FROM {name}_cold)
            FROM wanted"""
    ).fetchone()
    print(f"{name}: precision at 10 is {precision:.4f}, and chance {chance:.4f}")
    assert precision >= 2 * chance
