"""AdaptiveSVOR, OrdinalBoost and AutoOrdinal."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from ordbench.checks import checks_for
from ordbench_plugins.numerics import held_out, partition
from ordbench_plugins.numerics.copies import whole_counts
from ordbench_plugins.numerics.metric import likelihood
from ordbench_plugins.solvers import (
    OCVM,
    SVOR,
    AdaptiveSVOR,
    AutoOrdinal,
    OrdinalBoost,
    self_tuning_specs,
)
from ordbench_plugins.solvers.self_tuning import boosted_candidates, kernel_candidates

ALL = [AdaptiveSVOR(probability=True), OrdinalBoost(), AutoOrdinal()]
everyone = pytest.mark.parametrize("model", ALL, ids=lambda model: type(model).__name__)
tables = pytest.mark.parametrize("model", ALL[1:], ids=lambda model: type(model).__name__)


@pytest.fixture
def hurried(monkeypatch):
    """The same code with far less search, for tests that are not about accuracy."""
    monkeypatch.setattr(likelihood, "_STEPS", 6)
    monkeypatch.setattr(held_out, "_ENOUGH_ROWS", 20)
    monkeypatch.setattr(kernel_candidates, "_GAMMAS", (0.5,))
    monkeypatch.setattr(kernel_candidates, "_COSTS", (2.0,))
    monkeypatch.setattr(kernel_candidates, "_LINEAR_COSTS", (10.0,))
    monkeypatch.setattr(boosted_candidates, "_MOST_ROUNDS", (60, 60))


def ranked(latent, n_classes):
    return latent.argsort().argsort() * n_classes // len(latent)


def easy(n, noise=0.3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 500, 3))
    y = ranked(X[:, 0] + 0.5 * X[:, 1] + noise * rng.normal(size=len(X)), 4)
    return X[:n], y[:n], X[n:], y[n:]


def hidden_in_noise(n):
    """Two features matter, one through its logarithm, and six do not."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 1000, 8))
    y = ranked(np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=len(X)), 6)
    X[:, 1] = np.exp(3 * X[:, 1])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X[:n], y[:n], X[n:], y[n:]


def mae(model, X, y):
    return np.abs(model.predict(X) - y).mean()


@pytest.mark.extras  # it needs no extra, but takes some 500 fits
@parametrize_with_checks(
    [AdaptiveSVOR(), *ALL[1:]],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "text needs its order"},
)
def test_scikit_learn_checks(estimator, check, hurried):
    # That check wants the most probable class, and `predict` gives the median, as tested below.
    if "check_classifiers_train" in repr(check):
        estimator = clone(estimator).set_params(probability=False)
    check(estimator)


@pytest.mark.extras  # likewise
@pytest.mark.parametrize(
    "spec", [*self_tuning_specs.ordbench_solvers()], ids=lambda spec: spec.name
)
def test_ordbench_checks(spec, hurried):
    for check in checks_for(spec):
        check()


@everyone
def test_text_labels_probabilities_and_pickles(model, hurried):
    X, y, X_test, y_test = easy(150)
    order = np.array(["low", "mid", "high", "top", "never seen"])
    model = clone(model).set_params(classes=order).fit(X, order[y])
    model = pickle.loads(saved := pickle.dumps(model))
    probabilities = model.predict_proba(X_test)
    assert log_loss(order[y_test], probabilities, labels=model.classes_) < 0.95
    below = probabilities[:, np.searchsorted(model.classes_, order)].cumsum(axis=1)
    assert list(model.predict(X_test)) == list(order[(below < 0.5).sum(axis=1)])
    assert (np.diff(model.thresholds_) >= 0).all()
    assert b"numerics" not in saved
    assert b"self_tuning" not in saved


@everyone
def test_weights_are_repeats_and_the_order_of_rows_is_nothing(model, hurried):
    X, y, X_test, _ = easy(60)
    counts = np.arange(60) % 4
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(60), counts))
    weighted, repeated = clone(model).fit(X, y, counts), clone(model).fit(X[rows], y[rows])
    assert weighted.predict_projection(X_test) == pytest.approx(repeated.predict_projection(X_test))


@everyone
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_no_wild_cell_or_weight_decides(model, class_weight, hurried):
    X, y, X_test, y_test = easy(200)
    model = clone(model).set_params(class_weight=class_weight)
    clean = mae(model.fit(X, y), X_test, y_test)
    X[0, 0], weight = 1e9, np.where(np.arange(200) == 1, 1e9, 1.0)
    assert mae(model.fit(X, y, weight), X_test, y_test) < clean + 0.07
    assert mae(model.fit(X, y, 1 / weight), X_test, y_test) < clean + 0.07


@pytest.mark.parametrize(
    ("weight", "counts"),
    [
        ([1, 1, 2, 1, 0.7, 0.7, 0.7, 2.1], [1, 1, 2, 1, 1, 1, 1, 3]),  # copies and class weights
        ([1, 1, 2, 1, 1, 2, 4, 6], [1, 1, 2, 1, 1, 2, 4, 6]),
        ([0.1, 1, 1, 1, 1, 1, 1, 1], None),
        ([1e-9, 1e-9, 1, 1, 1, 1, 1, 1, 1, 1], None),
    ],
)
def test_a_stray_small_weight_is_not_the_unit_of_the_others(weight, counts):
    found = whole_counts(np.repeat([0, 1], len(weight) // 2), np.array(weight, dtype=float))
    assert (found if found is None else found.tolist()) == counts


@everyone
def test_balanced_weights_reach_rare_classes_on_new_rows(model, hurried, monkeypatch):
    monkeypatch.setattr(held_out, "_ENOUGH_ROWS", 400)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3400, 3))
    y = np.digitize(X[:, 0] + 0.7 * rng.normal(size=3400), [-2, 2])
    model = clone(model).set_params(class_weight="balanced").fit(X[:400], y[:400])
    errors = np.abs(model.predict(X[400:]) - y[400:])
    assert np.mean([errors[y[400:] == rank].mean() for rank in range(3)]) < 0.29  # 0.5 without


@everyone
@pytest.mark.parametrize("kind", ["groups", "times"])
def test_held_out_rows_do_not_reward_knowing_the_subject_or_the_day(model, kind, hurried):
    """Labels are random for each block of near rows, so only a leak can look like knowledge."""
    rng = np.random.default_rng(0)
    block = np.repeat(np.arange(40), 6)
    X = rng.normal(size=(40, 3))[block] + 0.01 * rng.normal(size=(240, 3))
    y, new = rng.permutation(np.arange(40) % 2)[block], rng.normal(size=(200, 3))
    ids = pd.Series(block).astype(str) if kind == "groups" else block.astype("datetime64[D]")
    leaky, honest = clone(model).fit(X, y), clone(model).fit(X, y, **{kind: ids})
    sure = [each.predict_proba(new).max(axis=1).mean() for each in (leaky, honest)]
    assert sure[1] < sure[0] - 0.03
    assert {"groups": "other groups", "times": "later times"}[kind] in honest.summary_


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"groups": [1, 2]}, "groups has shape"),
        ({"times": [np.nan] * 30}, "times has a missing value"),
        ({"times": ["3 May"] * 30}, "to_datetime"),
    ],
)
def test_bad_groups_and_times_are_named(extra, cause):
    with pytest.raises(ValueError, match=cause):
        OrdinalBoost().fit(*easy(30)[:2], **extra)


@everyone
def test_nothing_to_hold_out_or_nothing_to_learn(model, hurried):
    X, y, X_test, y_test = easy(60)
    model = clone(model).fit(X, y, groups=np.zeros(60))
    assert mae(model, X_test, y_test) < 0.6
    assert "none could be spared" in model.summary_
    assert set(model.fit(0 * X, np.repeat([0, 1, 2], [10, 40, 10])).predict(X_test)) == {1}


def test_adaptive_svor_finds_the_features_and_their_warp_and_beats_any_single_width():
    X, y, X_test, y_test = hidden_in_noise(250)
    model = AdaptiveSVOR().fit(X, y)
    learned = [name != "plain rbf" for name in model.kernels_]
    scales = model.feature_scales_[learned].mean(axis=0)
    assert scales[:2].min() > 3 * scales[2:].max()
    assert model.feature_warps_[learned, 1].min() > 0.7
    fit = SVOR().fit_path(X, y)
    rivals = [fit(gamma=gamma, C=C) for gamma in (0.01, 0.1, 1) for C in (1, 10, 100)]
    assert mae(model, X_test, y_test) < min(mae(each, X_test, y_test) for each in rivals) / 2


def test_the_units_of_features_and_weights_do_not_matter(hurried):
    X, y, X_test, _ = easy(80)
    plain = AdaptiveSVOR().fit(X, y).predict_projection(X_test)
    weighted = AdaptiveSVOR().fit(X, y, np.full(80, 1000.0))
    assert weighted.predict_projection(X_test) == pytest.approx(plain)
    units = np.array([1e-6, 1, 1e6])
    rescaled = AdaptiveSVOR().fit(X * units, y).predict_projection(X_test * units)
    assert rescaled == pytest.approx(plain, abs=0.05)


def test_large_data_goes_local_with_no_cliff(hurried, monkeypatch):
    X, y, X_test, y_test = easy(500)
    whole = mae(AdaptiveSVOR().fit(X, y), X_test, y_test)
    monkeypatch.setattr(partition, "_MOST_UNCUT_ROWS", 200)
    monkeypatch.setattr(partition, "_PART_ROWS", (60, 140))
    monkeypatch.setattr(kernel_candidates, "_MOST_SMO_ROWS", 200)
    monkeypatch.setattr(kernel_candidates, "_MOST_EXACT_ROWS", 300)
    local = AdaptiveSVOR().fit(X, y)
    assert " parts" in local.summary_
    assert all(isinstance(model, OCVM) for model in local.estimators_)
    assert mae(local, X_test, y_test) == pytest.approx(whole, abs=0.03)
    rare = X[:, 0] > 1.5  # leaves most parts with one class
    assert AdaptiveSVOR().fit(X, rare).score(X_test, X_test[:, 0] > 1.5) > 0.98
    assert local.predict_projection(X_test[:1]) == pytest.approx(
        local.predict_projection(X_test)[0]
    )


def test_repeated_records_are_recalled_only_where_copies_agree(hurried, monkeypatch):
    monkeypatch.setattr(held_out, "_ENOUGH_ROWS", 100)
    X, y, *_ = easy(100, noise=3)
    twice = np.vstack([X, X[:50]])
    agreeing = AdaptiveSVOR().fit(twice, np.append(y, y[:50]))
    assert mae(agreeing, X[50:], y[50:]) == 0
    assert "repeated record" in agreeing.summary_
    assert mae(AdaptiveSVOR().fit(twice, np.append(y, y[50:])), X[50:], y[50:]) > 0.5


@everyone
def test_a_table_of_few_patterns_is_learned_as_rows_or_as_counts(model, hurried):
    X, y = np.repeat([[0.0], [1.0], [2.0]], 3, axis=0), np.tile([0, 1, 2], 3)
    counts = np.array([90, 8, 2, 3, 7, 90, 10, 80, 10])
    model = clone(model).fit(X, y, counts)
    assert list(model.predict(X[::3])) == [0, 2, 1]
    rows = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert rows.predict_proba(X) == pytest.approx(model.predict_proba(X))


def untidy(n):
    rng = np.random.default_rng(n)
    city, size, dose = rng.integers(0, 6, n), rng.integers(0, 3, n), rng.normal(size=n)
    lost = rng.random(n) < 0.2
    table = {
        "city: name": np.array(["a", "b", "c", "d", "e", None])[city],
        "size": pd.Categorical.from_codes(size, ["S", "M", "L"], ordered=True),
        "dose": pd.array(np.where(lost, None, dose), "Float64"),
        "empty": np.nan,
    }
    return pd.DataFrame(table), np.digitize(
        2 * (city % 2) + size + np.where(lost, 3, dose), [1.5, 3.5]
    )


@tables
def test_categories_and_missing_cells(model, hurried):
    (X, y), (X_test, y_test) = untidy(400), untidy(200)
    model = clone(model).fit(X, y)
    assert mae(model, X_test, y_test) < 0.15
    recoded = X_test.astype({"size": str, "city: name": pd.CategoricalDtype(list("edcba"))})
    assert np.array_equal(model.predict(recoded), model.predict(X_test))
    unknown, missing = (X_test.assign(**{"city: name": value}) for value in ("new", None))
    assert np.array_equal(model.predict(unknown), model.predict(missing))
    with pytest.raises(ValueError, match="dose"):
        model.predict(X_test.assign(dose="high"))
    with pytest.raises(ValueError, match="size"):
        model.predict(X_test.drop(columns="size"))
    with pytest.raises(ValueError, match="'day' holds times"):
        model.fit(X.assign(day=pd.Timestamp(0)), y)
    with pytest.raises(ValueError, match="'dose' holds numbers, but also text such as 'n/a'"):
        model.fit(X.assign(dose=X.dose.astype(object).fillna("n/a")), y)


def test_a_category_is_known_as_text_and_as_a_number():
    model = OrdinalBoost().fit(pd.DataFrame({"ward": list("12x") * 10}), [2, 0, 1] * 10)
    assert model.predict(pd.DataFrame({"ward": [1, 2]})).tolist() == [2, 0]


def test_boosting_learns_from_six_rows():
    model = OrdinalBoost().fit(np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1])
    assert model.predict([[0], [5]]).tolist() == [0, 1]


@tables
def test_sparse_rows(model, hurried):
    X, y, X_test, y_test = easy(200)
    X[0, 0] = X_test[0, 0] = np.nan
    assert mae(clone(model).fit(X[:50], y[:50]), sparse.csr_array(X_test), y_test) < 0.6
    model = clone(model).fit(sparse.csr_array(X), y)
    assert mae(model, sparse.coo_matrix(X_test), y_test) < 0.4
    assert np.array_equal(model.predict(X_test), model.predict(sparse.csr_array(X_test)))


def test_monotonic_constraints_by_name(hurried):
    X, y = untidy(300)
    line = X.iloc[[0] * 50].assign(dose=np.linspace(-2, 2, 50))
    for direction in (1, -1):
        model = OrdinalBoost(monotonic_cst={"dose": direction, "size": 1}).fit(X, y)
        assert (direction * np.diff(model.predict_projection(line)) >= 0).all()
    for wrong, cause in [({"does": 1}, "does"), ({"city: name": 1}, "no order"), ([1], "each of")]:
        with pytest.raises(ValueError, match=cause):
            OrdinalBoost(monotonic_cst=wrong).fit(X, y)
    numbered = OrdinalBoost(1, monotonic_cst={1: -1}).fit(X.set_axis([3, 2, 1, 0], axis=1), y)
    assert numbered.boosters_[0].params["monotone_constraints"] == [0, 0, -1, 0]


def test_boosting_stops_early_on_noise_and_not_when_told_not_to():
    X, y, *_ = easy(200, noise=1000)
    assert max(booster.num_trees() for booster in OrdinalBoost().fit(X, y).boosters_) < 60
    assert OrdinalBoost(70, early_stopping=False).fit(X, y).model_size_ == 70


def test_boosting_keeps_to_the_thread_limit(monkeypatch):
    monkeypatch.setattr(boosted_candidates, "_CELLS_WORTH_THREADS", 0)
    for limit in (1, 2):
        with threadpool_limits(limit):
            model = OrdinalBoost(1, early_stopping=False).fit(*easy(50)[:2])
        assert model.boosters_[0].params["num_threads"] == limit


def test_auto_ordinal_prefers_the_kind_of_model_that_fits(hurried, monkeypatch):
    monkeypatch.setattr(held_out, "_ENOUGH_ROWS", 300)
    X = np.random.default_rng(0).uniform(-1, 1, size=(300, 2))
    weights = AutoOrdinal().fit(X, ranked(np.hypot(*X.T), 5)).weights_
    assert weights["linear"] < 0.1 < weights["rbf"]


def test_without_lightgbm_only_boosting_is_lost(hurried, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    X, y, X_test, y_test = easy(100)
    with pytest.raises(ImportError, match="libomp"):
        OrdinalBoost().fit(X, y)
    with pytest.warns(UserWarning, match="without boosted trees"):
        model = AutoOrdinal().fit(X, y)
    assert mae(model, X_test, y_test) < 0.4
    assert "no trees" in model.summary_


def test_a_column_too_small_for_lightgbm_is_named():
    X = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.warns(UserWarning, match="column 1 for zero"):
        OrdinalBoost(n_estimators=5).fit(X * [1, 1e-40], X[:, 1] > 0)
