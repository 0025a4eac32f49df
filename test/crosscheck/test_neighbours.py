"""The textbook kNN predictions against scikit-surprise."""

import itertools
import json

import numpy as np
import pytest
import surprise

PEERS = {"none": surprise.KNNBasic, "mean": surprise.KNNWithMeans}
SETTINGS = list(itertools.product(["item_knn", "user_knn"], PEERS, ["cosine", "pearson"]))

# Similarities that differ by less than this may order either way in single precision.
ROUNDING = 1e-5


def fit_peer(ratings, algorithm, centering, similarity, nearest, min_support):
    values = [rating for _, _, rating in ratings]
    reader = surprise.Reader(rating_scale=(min(values), max(values)))
    trainset = surprise.Dataset(reader).construct_trainset([(*row, None) for row in ratings])
    options = {"name": similarity, "user_based": algorithm == "user_knn"}
    options["min_support"] = min_support
    return PEERS[centering](k=nearest, sim_options=options, verbose=False).fit(trainset)


def is_clear_cut(peer, user, item):
    """Whether the set of neighbours is the same whichever way ties and rounding fall."""
    own, other = peer.switch(peer.trainset.to_inner_uid(user), peer.trainset.to_inner_iid(item))
    similarities = np.sort([peer.sim[own, voter] for voter, _ in peer.yr[other]])[::-1]
    positive = similarities[similarities > 0]
    if len(positive) > peer.k:
        return positive[peer.k - 1] - positive[peer.k] > ROUNDING
    return len(positive) == 0 or positive[-1] > ROUNDING


def predict(connection, ratings, pairs, options):
    users, items, values = map(list, zip(*ratings, strict=True))
    rows = connection.execute(
        """
        SELECT recsys.predict(
            (SELECT recsys.fit(u, i, r, %s::jsonb)
             FROM unnest(%s::int[], %s::int[], %s::float8[]) t (u, i, r)), u, i)
        FROM unnest(%s::int[], %s::int[]) WITH ORDINALITY p (u, i, n) ORDER BY n
        """,
        [json.dumps(options), users, items, values, *map(list, zip(*pairs, strict=True))],
    )
    return [prediction for (prediction,) in rows]


def compare(connection, ratings, pairs, setting, nearest, min_support):
    algorithm, centering, similarity = setting
    peer = fit_peer(ratings, *setting, nearest, min_support)
    clear = [pair for pair in pairs if is_clear_cut(peer, *pair)]
    options = {
        "feedback": "rating",
        "algorithm": algorithm,
        "centering": centering,
        "similarity": similarity,
        "shrinkage": 0,
        "min_support": min_support,
        "neighbors": 1000000,
        "nearest": nearest,
    }
    assert len(clear) > len(pairs) / 2
    expected = [peer.predict(*pair).est for pair in clear]
    assert predict(connection, ratings, clear, options) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("setting", SETTINGS, ids="-".join)
@pytest.mark.parametrize(("nearest", "min_support"), [(5, 4), (1000, 1), (40, 14)])
def test_generated_ratings_are_predicted_as_surprise_does(
    connection, setting, nearest, min_support
):
    random = np.random.default_rng(3)
    tastes = random.normal(size=(90, 2)) @ random.normal(size=(2, 70))
    stars = np.clip(np.round(6 + 1.5 * tastes + random.normal(size=tastes.shape)) / 2, 0.5, 5)
    rated = random.random(tastes.shape) < 0.35
    ratings = [(user, item, stars[user, item]) for user, item in np.argwhere(rated).tolist()]
    compare(connection, ratings, np.argwhere(~rated).tolist()[::7], setting, nearest, min_support)


@pytest.mark.parametrize("setting", SETTINGS, ids="-".join)
def test_movies_are_predicted_as_surprise_does(data_connection, setting):
    # Surprise holds several dense matrices of items by items, so rare movies are left out.
    rows = data_connection.execute(
        """
        SELECT user_id, item_id, rating::float8, held_out
        FROM (SELECT *, count(*) FILTER (WHERE NOT held_out) OVER (PARTITION BY item_id) AS raters
              FROM data.movies) m
        WHERE raters >= 5 ORDER BY 1, 2
        """
    ).fetchall()
    ratings = [row[:3] for row in rows if not row[3]]
    users = {user for user, _, _ in ratings}
    pairs = [row[:2] for row in rows if row[3] and row[0] in users]
    compare(data_connection, ratings, pairs[::5], setting, nearest=40, min_support=5)
