"""A second reader of stored models, which follows docs/format.md and shares no code with recsys."""

import json
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

MASK = 2**64 - 1
ALGORITHMS = [
    "auto",
    "popular",
    "als",
    "bayesian_mf",
    "gradient_descent",
    "pure_svd",
    "item_knn",
    "user_knn",
    "ease",
    "content",
    "content_regression",
]


def pad(count, step=16):
    return -(-count // step) * step


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def checksum(data):
    sums = np.frombuffer(data, "<u4", offset=32).astype(np.uint64)
    result = 0
    for _ in range(4):
        sums = sums.cumsum()
        result = mix(result + int(sums[-1]) & MASK)
    return result


class Reader:
    """Reads a whole model, and asserts that each section ends where its header says."""

    def __init__(self, data):
        self.data, self.position, self.kinds = data, 0, []
        header = self.scalars("8sIIQQ32x")
        assert header == (b"\x89RECSYS\n", 1, 0, len(data), checksum(data))
        while self.position < len(data):
            tag, flags, length = self.scalars("4sIQ")
            end = self.position + length
            getattr(self, f"read_{tag.decode().lower()}")()
            assert (flags, pad(self.position)) == (1, end), tag
            self.position = end

    def scalars(self, layout):
        values = struct.unpack_from(f"<{layout}", self.data, self.position)
        self.position += struct.calcsize(f"<{layout}")
        return values

    def count(self):
        return self.scalars("I")[0]

    def array(self, dtype, count):
        start = pad(self.position, 64)
        values = np.frombuffer(self.data, f"<{dtype}", int(count), start)
        self.position = start + values.nbytes
        return values

    def optional(self, dtype, count):
        return self.array(dtype, count) if self.count() else None

    def rows(self, count, width):
        return self.array("f4", count * pad(width)).reshape(count, -1)[:, :width].astype(float)

    def strings(self, count):
        starts = self.array("u8", count + 1)
        joined = self.array("u1", starts[-1]).tobytes()
        return [joined[starts[i] : starts[i + 1]] for i in range(count)]

    def ids(self):
        kind, count = self.scalars("II")
        keys = self.array("i8", count).tolist() if kind == 0 else self.strings(count)
        assert keys == sorted(set(keys))
        if kind >= 4:
            self.strings(count)
        return keys

    def matrix(self, rows, columns):
        starts = self.array("u8", rows + 1).astype(int)
        indexes = self.array("u4", starts[-1])
        dense = np.zeros((rows, columns))
        dense[np.repeat(range(rows), np.diff(starts)), indexes] = self.array("f4", starts[-1])
        return dense, starts[-1]

    def read_summ(self):
        self.feedback, self.algorithm, _, self.users, self.pairs = self.scalars("IIIIq")
        self.settings = json.loads(self.array("u1", self.count()).tobytes())

    def read_item(self):
        self.items = self.ids()
        self.n = len(self.items)
        self.item_users = self.array("u4", self.n)
        self.array("f4", self.n)

    def read_wght(self):
        self.scalars("7fq")

    def read_base(self):
        self.low, self.high, *_ = self.scalars("5f")
        self.array("f4", self.n)

    def read_kind(self):
        self.kinds = self.ids()
        self.targets, _ = self.scalars("II")
        self.scalars(f"{len(self.kinds)}f")

    def read_hist(self):
        events = self.array("u8", len(self.ids()) + 1)[-1]
        self.array("u4", events)
        self.optional("f4", events)
        self.optional("i8", events)
        if self.kinds:
            self.event_kinds = self.array("u1", events)

    def read_rank(self):
        self.ranker = self.estimator()

    def read_pred(self):
        self.predictor = self.estimator()

    def read_cont(self):
        self.count()
        self.array("u1", self.count())
        self.terms = self.ids()
        self.array("f4", len(self.terms))
        features = self.count()
        self.array("f4", features)
        self.array("f4", features)
        width = len(self.terms) + features
        if dimensions := self.count():
            self.rows(width, dimensions)
            self.matrix(self.n, width)
        self.matrix(self.n, dimensions or width)

    def read_embd(self):
        size, cells = self.scalars("II")
        width = pad(size, 64)
        self.embedding_mean = self.array("f4", width)[:size]
        self.embeddings = self.codes(self.n, width)[:, :size]
        self.codes(cells, width)
        self.array("u4", self.n)

    def codes(self, count, width):
        return self.array("i1", count * width).reshape(count, -1) * self.array("f4", count)[:, None]

    def read_anlg(self):
        self.novelty, _, self.likeness_weight, self.likeness_exponent = self.scalars("4f")
        self.novelties = self.array("f4", self.n)
        self.analogues, _ = self.matrix(self.n, self.n)

    def read_evid(self):
        self.scalars("IIIf")

    def read_shrt(self):
        self.short_prior_weight, self.half_length, *_ = self.scalars("4fIf")

    def read_disl(self):
        self.below, self.span, self.most, _, _ = self.scalars("4fI")

    def read_sgnl(self):
        assert self.scalars("II") == (1, 4)
        self.order, entries = self.matrix(self.n, self.n)
        (self.order_share,) = self.scalars("f")
        self.array("u1", entries * 4)
        self.rows(self.n, 64)
        assert self.count() == 0

    def read_rerk(self):
        self.scalars("f")
        self.traits = self.array("f4", self.n * 8).reshape(-1, 8)
        inputs = self.count()
        self.features = self.array("u4", inputs)
        self.scales, self.means, self.gains = (self.array("f4", inputs) for _ in range(3))
        units = self.count()
        self.layer = self.rows(inputs, units)
        self.outputs = self.array("f4", units)

    def read_conv(self):
        self.scalars("ffI" * len(self.kinds))
        if self.count():
            self.array("f4", self.n * 4)
            self.matrix(self.n, self.n)
            self.matrix(self.n, self.n)

    def read_attr(self):
        self.attribute_values, self.quantities = self.ids(), self.ids()
        self.knots = self.array("f4", self.array("u4", len(self.quantities) + 1)[-1])

    def read_affn(self):
        self.affinities, _ = self.matrix(len(self.attribute_values) + len(self.knots) + 1, self.n)

    def read_rise(self):
        self.rises = self.array("f4", self.n)

    def estimator(self):
        part = SimpleNamespace(prior=self.array("f4", self.n), prior_weight=self.scalars("f")[0])
        self.optional("f4", self.n)
        self.scalars("3fI2f")
        if fold_in := self.count():
            self.factors(part, fold_in)
        if form := self.count():
            part.weights, entries = self.matrix(self.n, self.n)
            self.optional("u4", entries)
            self.scalars(("IIf" if form in (2, 4) else "") + ("III4f" if form >= 3 else ""))
        return part

    def factors(self, part, fold_in):
        rank = self.count()
        part.vectors = self.rows(self.n, rank)
        if fold_in == 2:
            (part.alpha,) = self.scalars("f")
            (part.diagonal,) = self.rows(1, rank)
        elif fold_in == 3 and self.count():
            part.counts = self.scalars("II")
            part.precision = self.rows(rank + 1, rank + 1)
            (part.base,) = self.rows(1, rank + 1)
            (part.per_log_count,) = self.rows(1, rank + 1)
            part.item_pulls = self.rows(self.n, rank + 1)
            part.variances = self.rows(self.n, rank)
            part.item_weights = self.array("f4", self.n)
        elif fold_in == 3:
            self.scalars("2f")


@pytest.fixture
def database(connection):
    connection.execute(
        """CREATE TABLE ratings AS
           SELECT u AS user_id, i AS item_id, 1 + (u * i + i / 4) % 5 AS rating,
                  date '2020-01-01' + u + i AS occurred_at
           FROM generate_series(1, 40) u, generate_series(0, 19) i WHERE (u * 7 + i * i) % 11 < 5;
           CREATE VIEW events AS SELECT user_id, item_id FROM ratings;
           CREATE VIEW items AS
           SELECT i AS item_id, (ARRAY['red tea', 'green tea', 'cup'])[1 + i % 3] AS title,
                  ARRAY[i, i % 2]::real[] AS features
           FROM generate_series(0, 19) i"""
    )
    return connection


def trained(database, source, algorithm, items=None, options=None, users=None):
    database.execute(
        "SELECT recsys.train(%s, NULL, %s, %s, options => %s, users => %s)",
        [source, algorithm, items, json.dumps(options or {}), users],
    )
    chunks = database.execute("SELECT bytes FROM recsys_model WHERE part > 0 ORDER BY part")
    return Reader(b"".join(chunk for (chunk,) in chunks))


def history_and_predictions(database):
    """User 1's items and ratings, and predict for each item.  An item's id is its position."""
    rows = database.execute("SELECT item_id, rating FROM ratings WHERE user_id = 1").fetchall()
    scores = database.execute("SELECT predict(1, i) FROM generate_series(0, 19) i ORDER BY i")
    return *np.array(rows).T, [score for (score,) in scores]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("options", [{}, {"history": "stored", "dimensions": 2}])
def test_every_section_is_as_long_as_its_fields(database, algorithm, options):
    model = trained(database, "ratings", algorithm, "items", options)
    assert (model.feedback, ALGORITHMS[model.algorithm]) == (1, algorithm)
    assert (model.users, model.items) == (40, list(range(20)))
    assert model.terms == [b"cup", b"green", b"red", b"tea"]


def test_numeric_keys_are_a_class_an_exponent_and_digits(database):
    model = trained(database, "SELECT 1 user_id, unnest(ARRAY[-1.2, 0, 0.050]) item_id", "popular")
    assert model.items == [b"\x02\x7f\xff\xff\xfe\xce\xcd\xff", b"\x03", b"\x04\x7f\xff\xff\xff5"]


@pytest.mark.parametrize("algorithm", ["als", "pure_svd", "ease"])
def test_a_ranker_scores_as_described(database, algorithm):
    ranker = trained(database, "events", algorithm).ranker
    items, _, scores = history_and_predictions(database)
    if algorithm == "ease":
        personal = ranker.weights[items].sum(axis=0)
    else:
        own = ranker.vectors[items]
        user = own.sum(axis=0)
        if algorithm == "als":
            system = np.diag(ranker.diagonal) + ranker.alpha * own.T @ own
            user = np.linalg.solve(system, (1 + ranker.alpha) * user)
        personal = ranker.vectors @ user
    assert scores == pytest.approx(personal + ranker.prior_weight * ranker.prior, abs=1e-3)


def test_dislikes_and_a_short_history_score_as_described(database):
    model = trained(database, "ratings", "pure_svd", options={"short_popularity_weight": 2})
    ranker = model.ranker
    items, ratings = [0, 1, 2, 3, 4], np.array([5.0, 5, 1, 1, 2])
    dislikes = np.clip((model.below - ratings) / model.span, 0, 1) ** 2
    assert dislikes.sum() > model.most
    strengths = (ratings == 5) - dislikes * model.most / dislikes.sum()
    weight = model.short_prior_weight * model.half_length / (model.half_length + 1)
    expected = ranker.vectors @ (strengths @ ranker.vectors[items])
    expected += (ranker.prior_weight + weight) * ranker.prior
    scores = database.execute(
        "SELECT score FROM recommend_for_items(%s, 20, %s) ORDER BY item_id",
        [items, ratings.tolist()],
    )
    assert weight > 0
    assert [score for (score,) in scores] == pytest.approx(expected[5:], abs=1e-5)


def test_order_scores_as_described(database):
    source = "SELECT user_id, item_id, occurred_at FROM ratings"
    model = trained(database, source, "ease", options={"horizon": "next", "popularity_weight": 0})
    visit, ages = [4, 9, 2], np.array([2, 1, 0])
    expected = (1 / np.sqrt(ages + 1)) @ model.ranker.weights[visit]
    expected += model.order_share * (1 / (ages + 1)) @ model.order[visit]
    scores = database.execute(
        "SELECT score FROM recommend_next(%s, 20, include_seen => true) ORDER BY item_id", [visit]
    )
    assert model.order_share > 0
    assert [score for (score,) in scores] == pytest.approx(expected, abs=1e-4)


def test_a_new_item_scores_as_described(database):
    """Item 20 has no users.  Its analogues are those of scikit-learn's kernel ridge regression."""
    items = """SELECT i AS item_id, ARRAY[2 + sin(i), cos(i), sin(5 * i), cos(7 * i)] AS embedding
               FROM generate_series(0, 20) i"""
    model = trained(database, "events", "ease", items, {"popularity_weight": 0})
    given = normalize([row[1] for row in database.execute(items)])
    mean = given.mean(axis=0)
    assert model.embedding_mean == pytest.approx(mean * (1 - 1 / (21 * mean @ mean)), abs=1e-6)
    assert model.embeddings == pytest.approx(normalize(given - model.embedding_mean), abs=0.01)

    vectors = model.embeddings
    near = np.flatnonzero((vectors @ vectors[20] > 0) & (model.item_users > 1))
    ridge = KernelRidge(alpha=0.5, kernel="poly", degree=2, gamma=1, coef0=0)
    weights = ridge.fit(vectors[near], np.eye(21)[near]).predict(vectors[[20]])[0]
    assert model.analogues[20] == pytest.approx(weights, abs=0.005)

    own = [item for item in near if weights[item] > 0.01][:2]
    (score,) = database.execute(
        "SELECT score FROM recommend_for_items(%s, among => '{20}')", [np.array(own).tolist()]
    ).fetchone()
    weight = model.likeness_weight * 2**model.likeness_exponent
    assert model.novelty * model.novelties[20] == 1
    assert score == pytest.approx(weight * model.analogues[20, own].sum(), rel=1e-4)


def test_kinds_of_event_are_stored_as_described(database):
    source = """SELECT user_id, item_id, occurred_at,
                       CASE WHEN rating > 3 THEN 'buy' ELSE 'view' END AS event_type FROM ratings"""
    options = {"target": "buy", "history": "stored", "rerank": True}
    model = trained(database, source, "auto", options=options)
    assert (model.kinds, model.targets) == ([b"buy", b"view"], 1)
    assert set(model.event_kinds) == {0, 0x81}


def test_attributes_score_as_described(database):
    database.execute(
        """CREATE TABLE people AS
           SELECT u AS user_id, u % 2 = 0 AS even, u % 3 AS age FROM generate_series(1, 300) u;
           CREATE TABLE likes AS SELECT user_id, i AS item_id FROM people, generate_series(0, 19) i
           WHERE (user_id + i) % 2 = 0 AND (user_id * i) % 7 < 4;
           INSERT INTO people VALUES (999, true, NULL)"""
    )
    model = trained(database, "likes", "popular", users="people")
    assert (model.attribute_values, model.quantities) == (
        [b"even = false", b"even = true"],
        [b"age"],
    )
    scores = database.execute("SELECT predict(999, i) FROM generate_series(0, 19) i ORDER BY i")
    expected = model.ranker.prior + model.affinities[1] + model.affinities[-1]
    assert model.affinities[1].any()
    assert [score for (score,) in scores] == pytest.approx(expected, abs=1e-5)


def test_rises_are_stored_as_described(database):
    """A steady 2,000 rows a day for 200 days, so the period is the default of 14."""
    database.execute(
        """SELECT setseed(0);
           CREATE TABLE sales AS
           SELECT random_user AS user_id, floor(300 * random() ^ power)::int AS item_id,
                  timestamp '2020-01-01' + k * interval '43.2 s' AS occurred_at
           FROM (SELECT k, floor(500 * random())::int AS random_user,
                        CASE WHEN k > 380000 THEN 1.2 ELSE 2 END AS power
                 FROM generate_series(1, 400000) k) draws"""
    )
    counts = database.execute(
        """SELECT count(*) FILTER (WHERE period = 0), count(*)
           FROM (SELECT DISTINCT item_id, user_id, floor(extract(epoch FROM
                     max(occurred_at) OVER () - occurred_at) / (14 * 86400)) AS period FROM sales) s
           WHERE period <= 4 GROUP BY item_id ORDER BY item_id"""
    )
    recent, total = np.array(counts.fetchall()).T
    steady = max(recent.sum() / total.sum(), 1 / 5)
    rises = binom.logpmf(recent, total, recent / total) - binom.logpmf(recent, total, steady)
    rises *= (recent / total > steady) & (rises > np.log(300))

    database.execute("SET recsys.threads = 4")
    model = trained(database, "sales", "popular")
    assert 0 < np.count_nonzero(rises) < 300
    assert model.rises == pytest.approx(rises, rel=1e-6)
    listed = dict(database.execute("SELECT item_id, score FROM trending(300)").fetchall())
    assert listed == {item: model.rises[item] for item in np.flatnonzero(rises)}


def test_a_second_stage_scores_as_described(database):
    """Without a ranker, a basket of one item has no features but counts and traits."""
    database.execute(
        """CREATE TABLE pairs AS SELECT u AS user_id, i AS item_id
           FROM generate_series(1, 200) u, generate_series(0, 19) i
           WHERE (u * u + u * i) % 23 > i"""
    )
    options = {"ease_weight": 0, "knn_weight": 0, "als_weight": 0, "rerank": True}
    model = trained(database, "pairs", "auto", options=options)
    users = model.item_users / model.item_users.mean()
    features = np.zeros((model.n, 128))
    features[:, 1:6] = 1, 1, 1, users[0], users[0]
    features[:, 9], features[:, 10], features[:, 12:20] = users, model.ranker.prior, model.traits
    x = features[:, model.features]
    inputs = (np.sign(x) * np.log2(1 + abs(x) * model.scales) - model.means) * model.gains
    units = np.clip(inputs, -16, 16) @ model.layer
    units = np.where(np.arange(units.shape[1]) % 16 == 0, units, np.maximum(units, 0))
    scores = database.execute("SELECT score FROM recommend_for_items('{0}', 20) ORDER BY item_id")
    expected = np.exp(units @ model.outputs)[1:]
    assert [score for (score,) in scores] == pytest.approx(expected, rel=1e-2)


def test_a_learned_prior_predicts_as_described(database):
    model = trained(database, "ratings", "bayesian_mf")
    part = model.predictor
    items, ratings, scores = history_and_predictions(database)
    extended = np.column_stack([part.vectors, np.ones(model.n)])
    weighted = extended[items].T * part.item_weights[items]
    variances = np.append(part.item_weights[items] @ part.variances[items], 0)
    pull = (
        part.base
        + np.log1p(np.clip(len(items), *part.counts)) * part.per_log_count
        + part.item_pulls[items].sum(axis=0) / np.sqrt(len(items))
    )
    user = np.linalg.solve(
        part.precision + weighted @ extended[items] + np.diag(variances),
        pull + weighted @ (ratings - part.prior[items]),
    )
    expected = np.clip(part.prior + extended @ user, model.low, model.high)
    assert scores == pytest.approx(expected, abs=1e-3)
