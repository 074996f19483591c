"""What must hold for every ordinal kernel machine."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ordbench_plugins.baselines import FrankHall
from ordbench_plugins.solvers import OCVM, SVOR, SphereSVOR
from support.ordinal import ordinal_problem

MODELS = {
    "svor_imc": SVOR(),
    "svor_exc": SVOR("explicit"),
    "sphere_imc": SphereSVOR(C=3),
    "sphere_exc": SphereSVOR("explicit", C=3),
    "ocvm": OCVM(),
    "ocvm_coreset": OCVM(algorithm="coreset", eps=1e-8),
}
X, y = ordinal_problem(0, n=60)
FAR = np.vstack([X, 50 * X, -50 * X])
TEXT_LABELS = {"check_classifiers_classes": "text labels have no order until it is declared"}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def projection(model, *data, at=X, **weights):
    return clone(model).fit(*data, **weights).predict_projection(at)


@parametrize_with_checks(
    [SVOR(), SphereSVOR("explicit"), OCVM(), FrankHall()],
    expected_failed_checks=lambda _: TEXT_LABELS,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [[5, 6, 7, 8], [-1, 0, 1, 2], [1, 2, 5, 10], [0.5, 1, 1.5, 2]])
def test_numeric_labels_are_only_names_for_ranks(model, labels):
    labels = np.array(labels)
    expected = labels[clone(model).fit(X, y).predict(FAR)]
    assert np.array_equal(model.fit(X, labels[y]).predict(FAR), expected)
    assert model.score(X, labels[y]) == np.mean(expected[: len(X)] == labels[y])


def test_text_labels_need_their_order(model):
    order = ["low", "medium", "high", "extreme"]
    text = np.array(order)[y]
    expected = np.array(order)[clone(model).fit(X, y).predict(X)]
    categorical = pd.Series(pd.Categorical(text, order, ordered=True))
    assert list(clone(model).fit(X, categorical).predict(X)) == list(expected)
    assert list(clone(model).set_params(classes=order).fit(X, text).predict(X)) == list(expected)
    for unordered in (text, list(text), pd.Series(text), pd.Categorical(text)):
        with pytest.raises(ValueError, match="classes="):
            model.fit(X, unordered)
    with pytest.raises(ValueError, match="extreme"):
        model.set_params(classes=order[:3]).fit(X, text)


@pytest.mark.parametrize(
    ("order", "scoring"),
    [
        (["low", "high"], "roc_auc"),
        (["low", "high"], "neg_log_loss"),
        ([1, 0], "roc_auc"),
        (["low", "mid", "high"], "roc_auc_ovr"),
        (["low", "mid", "high"], "neg_log_loss"),
    ],
)
@pytest.mark.parametrize("model", [SVOR(probability=True), FrankHall(random_state=0)])
def test_scikit_learns_scorers_give_labels_the_scores_of_their_ranks(model, order, scoring):
    ranks, folds = y * len(order) // 4, [(np.arange(40), np.arange(40, 60))]
    expected = cross_val_score(model, X, ranks, scoring=scoring, cv=folds)
    named = clone(model).set_params(classes=order)
    scores = cross_val_score(named, X, np.array(order)[ranks], scoring=scoring, cv=folds)
    assert scores == pytest.approx(expected)


def test_cross_val_predict_is_told_the_form_that_works():
    order = ["low", "mid", "high", "extreme"]
    text, model = np.array(order)[y], SVOR(probability=True)
    with pytest.raises(ValueError, match=r"cross_val_predict .*Categorical\(y, classes\).codes"):
        cross_val_predict(clone(model).set_params(classes=order), X, text, method="predict_proba")
    codes = pd.Categorical(text, order).codes
    assert np.mean(cross_val_predict(model, X, codes, method="predict_proba").argmax(1) == y) > 0.5


def test_a_model_of_the_first_release_keeps_its_order_of_columns():
    order = ["low", "mid", "high", "extreme"]
    on_ranks = SVOR(probability=True).fit(X, y)
    state = {**vars(on_ranks), "classes_": np.array(order), "_columns": on_ranks._columns()}
    for newer in ("ordered_classes_", "_expansion", "gamma_"):
        del state[newer]
    old = SVOR.__new__(SVOR)
    old.__setstate__(state)
    old = pickle.loads(pickle.dumps(old))
    assert list(old.predict(X)) == list(np.array(order)[on_ranks.predict(X)])
    assert np.array_equal(old.predict_proba(X), on_ranks.predict_proba(X))


def test_two_classes(model):
    assert model.fit(X, y > 1).score(X, y > 1) > 0.8


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((X, 0 * y), "one class"),
        ((np.where(X > 2, np.nan, X), y), "NaN"),
        ((np.where(X > 2, np.inf, X), y), "infinity"),
        ((X, np.where(y == 1, np.nan, y)), "NaN"),
        ((X[:0], y[:0]), "0 sample"),
        ((X, X[:, 0]), "continuous"),
        ((X, y, -np.ones(60)), "Negative"),
    ],
)
def test_bad_input_names_its_cause(model, data, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(*data)


def test_the_wrong_width_is_refused(model):
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.fit(X, y).predict(X[:, :2])


def test_empty_and_single_row_classes_keep_thresholds_ordered(model):
    spread = np.array([2, 3, 6, 7])[y]
    spread[np.flatnonzero(y == 1)[0]] = 4
    model.set_params(classes=range(10)).fit(X, spread)
    assert len(model.thresholds_) == 9
    assert np.all(np.diff(model.thresholds_) >= -1e-9)
    assert np.abs(model.predict(X) - spread).mean() < 1.2


def test_thresholds_are_ordered_on_noise(model):
    for seed in range(30):
        model.fit(
            np.random.default_rng(seed).normal(size=(21, 2)), np.repeat([0, 1, 2], [10, 1, 10])
        )
        assert model.thresholds_[0] <= model.thresholds_[1]


@pytest.mark.parametrize("name", [name for name in MODELS if name != "ocvm_coreset"])
@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (([[0, 99999], [1, 99999]], [0, 1]), {"kernel": "poly"}),
        ((1000 * X[:40], y[::-1][:40]), {"kernel": "linear", "C": 1000}),
    ],
)
def test_badly_scaled_input_converges_or_says_why(name, data, settings):
    model = clone(MODELS[name]).set_params(**settings)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(*data)
    caught = [warning for warning in caught if "It predicts" not in str(warning.message)]
    assert [warning.category for warning in caught] == [ConvergenceWarning] * (not model.converged_)
    assert model.gap_ <= 1e-3 if model.converged_ else "Standardise" in str(caught[0].message)
    assert getattr(model, "n_iter_", 0) < 1000


def test_a_large_offset_changes_nothing(model):
    coarse, offset = np.round(X * 64) / 64, np.array([1e9, 0, -1e9])
    shifted = clone(model).fit(coarse + offset, y).predict_projection(coarse + offset)
    assert shifted == pytest.approx(projection(model, coarse, y, at=coarse), abs=0.02)


def test_conflicting_duplicates_and_constant_columns(model):
    doubled = np.column_stack([np.vstack([X, X]), np.ones(120)])
    model.fit(doubled, np.concatenate([y, np.minimum(y + 1, 3)]))
    assert model.converged_
    assert np.abs(model.predict(doubled[:60]) - y).mean() < 0.8
    assert len(set(model.fit(np.ones((60, 2)), y).predict(np.ones((5, 2))))) == 1


def test_weights_equal_dropping_and_repeating_rows(model):
    counts = np.random.default_rng(0).integers(0, 4, len(y)) * (y != 2)
    repeated = projection(model, X.repeat(counts, axis=0), y.repeat(counts))
    assert projection(model, X, y, sample_weight=counts) == pytest.approx(repeated, abs=1e-7)


def test_class_weights_are_row_weights(model):
    skewed = np.minimum(y, 2)
    weighted = projection(model, X, skewed, sample_weight=np.array([4, 4, 2])[skewed] / 3)
    for class_weight in ("balanced", {0: 4 / 3, 1: 4 / 3, 2: 2 / 3}):
        model.set_params(class_weight=class_weight)
        assert projection(model, X, skewed) == pytest.approx(weighted, abs=1e-6)


def test_precomputed_and_callable_kernels_equal_the_named_one(model):
    def kernel(A, B):
        return rbf_kernel(A, B, gamma=0.4)

    model.set_params(gamma=0.4, tol=1e-5)
    expected = pytest.approx(projection(model, X, y, at=X + 0.1), abs=2e-3)
    assert projection(model.set_params(kernel=kernel), X, y, at=X + 0.1) == expected
    model.set_params(kernel="precomputed")
    assert projection(model, kernel(X, X), y, at=kernel(X + 0.1, X)) == expected


def test_a_path_gives_the_models_of_separate_fits(model):
    fit = model.set_params(tol=1e-5).fit_path(X, y)
    grid = [{"gamma": gamma, "C": C} for gamma in (0.1, 1, 0.1) for C in (0.3, 20, 2)]
    for params, found in [(params, fit(**params)) for params in grid]:
        alone = clone(model).set_params(**params).fit(X, y)
        assert found.get_params() == alone.get_params()
        assert found.objective_ == pytest.approx(alone.objective_, rel=3e-5)


def test_pipeline_grid_search_and_pickling(model):
    pipeline = make_pipeline(StandardScaler(), model)
    key = f"{pipeline.steps[-1][0]}__gamma"
    search = GridSearchCV(pipeline, {key: [0.3, 300]}, cv=3, scoring="neg_mean_absolute_error")
    assert search.fit(X, y).best_params_ == {key: 0.3}
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(FAR), search.predict(FAR))


def test_the_trace_ends_at_the_result(model):
    seconds, objectives, gaps = np.array(model.set_params(trace=True).fit(X, y).trace_).T
    assert np.all(np.diff(seconds) >= 0)
    assert (objectives[-1], gaps[-1]) == pytest.approx((model.objective_, model.gap_))
    assert gaps[0] > gaps[-1]


def test_probabilities_have_the_prediction_as_their_median(model):
    assert not hasattr(model, "predict_proba")
    plain = clone(model).set_params(classes=range(6)).fit(X, y + (y > 1))
    model.set_params(probability=True, classes=range(6)).fit(X, y + (y > 1))
    probabilities = model.predict_proba(FAR)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal((probabilities.cumsum(axis=1) < 0.5).sum(axis=1), model.predict(FAR))
    assert np.array_equal(model.predict(FAR), plain.predict(FAR))


def test_probabilities_approach_the_true_ones_even_when_the_fit_is_tight():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 2))
    latent, cuts = 2 * features[:, 0], np.array([-2.0, 0.0, 0.5, 3.0])
    ranks = np.searchsorted(cuts, latent + rng.logistic(size=3000))
    truth = np.diff(1 / (1 + np.exp(latent[:, None] - cuts)), prepend=0, append=1)[1000:]
    model = SVOR(gamma=0.1, probability=True).fit(features[:1000], ranks[:1000])
    assert np.abs(model.predict_proba(features[1000:]) - truth).mean() < 0.025
    # A link fitted on training projections would be far too sure of this model.
    model.set_params(gamma=100, C=100).fit(features[:300], ranks[:300])
    chosen = model.predict_proba(features[1000:])[np.arange(2000), ranks[1000:]]
    assert -np.log(chosen).mean() < np.log(5)


@pytest.mark.parametrize("model", [SVOR, OCVM])
def test_probabilities_are_calibrated_on_other_groups(model):
    """The class says nothing but who the person is, so the truth for a new one is a third each."""
    rng, people = np.random.default_rng(0), np.repeat(np.arange(120), 4)
    X = rng.normal(size=(120, 4))[people] + 0.01 * rng.normal(size=(480, 4))
    y, new = people % 3, people >= 60
    losses = [
        log_loss(y[new], fitted.predict_proba(X[new]))
        for groups in (people[~new], None)
        for fitted in [model(C=100, gamma=1, probability=True).fit(X[~new], y[~new], groups=groups)]
    ]
    assert losses[0] < 1.1 * np.log(3) < losses[1]
