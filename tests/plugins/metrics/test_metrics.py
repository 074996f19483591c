from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.stats import gmean, rankdata
from sklearn import metrics as sk

from ordbench import Predictions
from ordbench_plugins.metrics import ordbench_metrics

METRICS = {spec.name: spec for spec in ordbench_metrics()}
Q = 5
COSTS = np.tril(np.full((Q, Q), 10), -1) + np.triu(np.ones((Q, Q)), 1)


def score(name, truth, predicted=None, **extra):
    truth = np.asarray(truth)
    predicted = truth if predicted is None else np.asarray(predicted)
    extra = {key: np.asarray(value) for key, value in extra.items()}
    return METRICS[name].score(Predictions(truth, predicted, Q, **extra))


def class_errors(t, p):
    return [np.abs(t - p)[t == rank].mean() for rank in set(t)]


def recalls(t, p):
    return sk.recall_score(t, p, labels=np.unique(t), average=None)


def tau_b(t, p):
    signs = np.sign([(t[i] - t[j], p[i] - p[j]) for i, j in combinations(range(len(t)), 2)])
    return signs.prod(axis=1).sum() / np.sqrt(np.abs(signs).sum(axis=0).prod())


STATEMENTS = {
    "mae": sk.mean_absolute_error,
    "mze": sk.zero_one_loss,
    "amae": lambda t, p: np.mean(class_errors(t, p)),
    "mmae": lambda t, p: max(class_errors(t, p)),
    "qwk": lambda t, p: sk.cohen_kappa_score(t, p, labels=range(Q), weights="quadratic"),
    "off_by_one": lambda t, p: np.mean([b in (a - 1, a, a + 1) for a, b in zip(t, p, strict=True)]),
    "spearman": lambda t, p: np.corrcoef(rankdata(t), rankdata(p))[0, 1],
    "kendall": tau_b,
    "min_sensitivity": lambda t, p: min(recalls(t, p)),
    "gmean_sensitivity": lambda t, p: gmean(recalls(t, p)),
    "rmse": sk.root_mean_squared_error,
    "r2": sk.r2_score,
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_agrees_with_an_independent_statement(name):
    rng = np.random.default_rng(0)
    for present in ([0, 1, 2, 3, 4], [0, 1, 4], [2, 3]):
        truth = rng.choice(present, 40)
        predicted = np.where(rng.random(40) < 0.6, truth, rng.integers(Q, size=40))
        expected = pytest.approx(STATEMENTS[name](truth, predicted))
        assert score(name, truth, predicted) == expected
        assert score(name, truth.astype(np.uint8), predicted.astype(np.uint8)) == expected


@pytest.mark.parametrize(
    ("name", "truth", "predicted", "expected"),
    [
        ("mae", [0, 4], [4, 0], 4),
        ("amae", [0, 4], [4, 0], 4),
        ("amae", [0, 1, 2, 3, 3], [0, 1, 2, 3, 4], 0.125),
        ("qwk", [0, 1, 4, 4, 0], [1, 0, 4, 1, 0], 0.626),
    ],
)
def test_classes_absent_from_a_sample_keep_their_place(name, truth, predicted, expected):
    assert score(name, truth, predicted) == pytest.approx(expected, abs=5e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "truth", "predicted"),
    [
        ("spearman", [0, 1, 2], [1, 1, 1]),
        ("kendall", [0, 1, 2], [1, 1, 1]),
        ("kendall", [2], [1]),
        ("qwk", [1, 1], [1, 1]),
        ("r2", [0.1, 0.1, 0.1], [0, 1, 2]),
    ],
)
def test_undefined_values_are_nan(name, truth, predicted):
    assert np.isnan(score(name, truth, predicted))


def test_direction_prefers_the_better_prediction():
    truth = np.arange(20) % Q

    def told(labels):
        sure = np.eye(Q)[labels] * 0.5 + 0.1
        return Predictions(truth, labels, Q, labels * 1.0, sure, np.arange(20) // 10, costs=COSTS)

    for spec in METRICS.values():
        right, wrong = spec.score(told(truth)), spec.score(told(Q - 1 - truth))
        assert right > wrong if spec.greater_is_better else right < wrong, spec.name


def test_ranking_metrics_agree_with_scikit_learn_query_by_query():
    rng = np.random.default_rng(1)
    truth = rng.choice(3, 150, p=[0.7, 0.2, 0.1])
    groups = rng.choice(list("abcdefghij"), 150)
    truth[groups == "c"] = 0
    scores = (truth + rng.normal(size=150)).round()
    judged = [groups == name for name in set(groups) if truth[groups == name].any()]
    for k in (1, 3, 5, 10):
        expected = np.mean([sk.ndcg_score([2 ** truth[q] - 1], [scores[q]], k=k) for q in judged])
        assert score(f"ndcg_{k}", truth, scores=scores, groups=groups) == pytest.approx(expected)
    expected = np.mean([sk.average_precision_score(truth[q] > 0, scores[q]) for q in judged])
    assert score("map", truth, scores=scores, groups=groups) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["ndcg_1", "map"])
def test_row_order_earns_nothing_and_no_relevant_row_is_undefined(name):
    tied = {"scores": [1, 1, 1], "groups": [7, 7, 7]}
    assert len({score(name, truth, **tied) for truth in permutations([0, 1, 2])}) == 1
    assert np.isnan(score(name, [0, 0, 0], **tied))


def test_probability_scores():
    rng = np.random.default_rng(2)
    truth, forecast = rng.integers(Q - 1, size=30), rng.dirichlet(np.ones(Q), 30)
    briers = [np.mean((forecast[:, k:].sum(axis=1) - (truth >= k)) ** 2) for k in range(1, Q)]
    assert score("rps", truth, probabilities=forecast) == pytest.approx(sum(briers))
    expected = sk.log_loss(truth, forecast, labels=range(Q))
    assert score("log_loss", truth, probabilities=forecast) == pytest.approx(expected)


def test_a_sure_and_wrong_forecast():
    assert score("rps", [0], probabilities=np.eye(Q)[[3]]) == 3
    assert score("log_loss", [0], probabilities=np.eye(Q)[[3]]) == pytest.approx(34.54, abs=0.01)


def test_cost_is_indexed_by_the_truth_first():
    assert score("cost", [4, 0, 2, 1], [0, 4, 2, 0], costs=COSTS) == (10 + 1 + 0 + 10) / 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", METRICS)
def test_whole_weights_equal_repeated_rows(name):
    rng = np.random.default_rng(3)
    truth = rng.integers(Q, size=60)
    rows = {
        "truth": truth,
        "predicted": np.clip(truth + rng.integers(-2, 3, 60), 0, Q - 1),
        "scores": (truth + 2 * rng.normal(size=60)).round(),
        "probabilities": rng.dirichlet(np.ones(Q), 60),
        "groups": rng.integers(5, size=60),
    }
    counts = rng.integers(4, size=60) * (truth != 2) * (rows["groups"] != 1)
    repeated = {key: values.repeat(counts, axis=0) for key, values in rows.items()}
    plain, weighted = (score(name, **rows, costs=COSTS, **w) for w in ({}, {"weights": counts}))
    assert METRICS[name].weighted
    assert weighted == pytest.approx(score(name, **repeated, costs=COSTS))
    assert weighted != pytest.approx(plain)
    assert score(name, **rows, costs=COSTS, weights=np.full(60, 1e-3)) == pytest.approx(plain)
    assert np.isnan(score(name, **rows, costs=COSTS, weights=np.zeros(60)))


@pytest.mark.parametrize("name", ["spearman", "kendall", "qwk", "r2"])
def test_rows_without_weight_do_not_make_a_constant_vary(name):
    assert np.isnan(score(name, [3, 3, 3, 0], [3, 3, 3, 1], weights=[0.1, 0.7, 0.3, 0]))
