"""The factor and regression models against numpy and scikit-learn."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Ridge

USERS = 40
ITEMS = 30


def planted(seed, density):
    """Ratings of rank 3 with noise, as a matrix with NaN for what is unrated."""
    random = np.random.default_rng(seed)
    ratings = 3 + random.normal(size=(USERS, 3)) @ random.normal(size=(3, ITEMS)) / 2
    ratings += random.normal(size=ratings.shape) / 4
    return np.where(random.random(ratings.shape) < density, ratings, np.nan)


def train(connection, matrix, algorithm, options, column="rating", items=None):
    users, rated = np.nonzero(~np.isnan(matrix))
    connection.execute(f"CREATE TABLE source (user_id int, item_id int, {column} float8)")
    connection.execute(
        "INSERT INTO source SELECT * FROM unnest(%s::int[], %s::int[], %s::float8[])",
        (users.tolist(), rated.tolist(), matrix[users, rated].tolist()),
    )
    connection.execute(
        "SELECT recsys.train('source', algorithm => %s, items => %s, options => %s)",
        (algorithm, items, json.dumps(options)),
    )


def predictions(connection):
    rows = connection.execute(
        "SELECT predict(u, i) FROM generate_series(0, %s::int) u, generate_series(0, %s::int) i"
        " ORDER BY u, i",
        (USERS - 1, ITEMS - 1),
    )
    return np.array(rows.fetchall()).reshape(USERS, ITEMS)


def assert_predicts(connection, expected, ratings, tolerance):
    clamped = np.clip(expected, np.nanmin(ratings), np.nanmax(ratings))
    np.testing.assert_allclose(predictions(connection), clamped, atol=tolerance)


def test_gradient_descent_on_a_full_matrix_shrinks_the_singular_values(connection):
    ratings = planted(1, density=1)
    means = ratings.mean(axis=0)
    left, values, right = np.linalg.svd(ratings - means, full_matrices=False)
    train(connection, ratings, "gradient_descent", {"factors": 6, "regularization": 4})
    assert_predicts(connection, means + left * np.maximum(values - 4, 0) @ right, ratings, 0.01)


def test_gradient_descent_reports_a_cost_that_falls_to_the_known_minimum(connection):
    ratings = planted(1, density=1)
    values = np.linalg.svd(ratings - ratings.mean(axis=0), compute_uv=False)
    minimum = np.where(values > 4, 4 * values - 8, values**2 / 2).sum()
    messages = []
    connection.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    connection.execute("SET client_min_messages = debug1")
    train(connection, ratings, "gradient_descent", {"factors": 6, "regularization": 4})

    costs = [float(message.split()[-1]) for message in messages if ": cost " in message]
    assert len(costs) > 5
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] == pytest.approx(minimum, rel=1e-4)


def solve_side(ratings, partners, penalties):
    """Each row's ridge regression on its partners, whose last column is their bias."""
    design = np.column_stack([partners[:, :-1], np.ones(len(partners))])
    solutions = []
    for row in ratings:
        rated = ~np.isnan(row)
        normal = design[rated].T @ design[rated] + np.diag(penalties)
        solutions.append(np.linalg.solve(normal, design[rated].T @ (row - partners[:, -1])[rated]))
    return np.array(solutions)


def test_als_reaches_the_minimum_of_its_stated_cost(connection):
    ratings = planted(2, density=0.5)
    mean, deviation = np.nanmean(ratings), np.nanstd(ratings)
    standard = (ratings - mean) / deviation
    penalties = [3] * 8 + [4]
    items = np.random.default_rng(0).normal(size=(ITEMS, 9))
    for _ in range(200):
        users = solve_side(standard, items, penalties)
        items = solve_side(standard.T, users, penalties)
    expected = users[:, :-1] @ items[:, :-1].T + users[:, -1:] + items[:, -1]

    train(connection, ratings, "als", {"factors": 8, "regularization": 3, "iterations": 200})
    assert_predicts(connection, mean + deviation * expected, ratings, 0.002)


@pytest.mark.parametrize("n_features", [3, 16, 50])
def test_content_regression_is_a_ridge_regression_for_each_user(connection, n_features):
    ratings = planted(3, density=0.5)
    random = np.random.default_rng(4)
    features = 100 + random.normal(size=(ITEMS, n_features)) * random.uniform(0.5, 5, n_features)
    connection.execute("CREATE TABLE items (item_id int, features real[])")
    for item, row in enumerate(features):
        connection.execute("INSERT INTO items VALUES (%s, %s)", (item, row.tolist()))
    expected = [
        Ridge(alpha=7).fit(features[~np.isnan(row)], row[~np.isnan(row)]).predict(features)
        for row in ratings
    ]
    train(connection, ratings, "content_regression", {"regularization": 7}, items="items")
    assert_predicts(connection, np.array(expected), ratings, 0.002)


def test_pure_svd_projects_onto_the_leading_singular_vectors(connection):
    events = planted(5, density=1) > 3.2
    right = np.linalg.svd(events.astype(float))[2][:4]
    options = {"factors": 4, "popularity_weight": 0}
    train(connection, np.where(events, 1, np.nan), "pure_svd", options, column="weight")
    np.testing.assert_allclose(predictions(connection), events @ right.T @ right, atol=0.002)
