import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.utils.validation import validate_data

from ordbench import (
    Choice,
    Dataset,
    DatasetSpec,
    InputError,
    LogRange,
    MetricSpec,
    SolverSpec,
    SplitterSpec,
    TunerSpec,
)
from ordbench.checks import checks_for
from support.trials import METRICS, ordinal_data


def failures(spec, **params):
    failed = set()
    for check in checks_for(spec, params):
        try:
            check()
        except Exception:
            failed.add(check.function.__name__)
    return failed


class Sound(ClassifierMixin, BaseEstimator):
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        X, y = validate_data(self, X, y)
        self.classes_, ranks = np.unique(y, return_inverse=True)
        self.model_ = Ridge(self.alpha).fit(X, ranks)
        return self

    def positions(self, X):
        return np.clip(np.rint(self.model_.predict(X)), 0, len(self.classes_) - 1).astype(int)

    def predict(self, X):
        return self.classes_[self.positions(X)]


class Unseeded(Sound):
    def fit(self, X, y):
        return super().fit(X + np.random.default_rng().normal(0, 0.2, X.shape), y)


class Scribbler(Sound):
    def fit(self, X, y):
        X -= X.mean(axis=0)
        return super().fit(X, y)


class Unclipped(Sound):
    def predict(self, X):
        far = np.abs(X).max(axis=1) > 100
        return super().predict(X) + 50 * far


class GivesPositions(Sound):
    def predict(self, X):
        return self.positions(X)


class HoldsALambda(Sound):
    def fit(self, X, y):
        self.link_ = lambda x: x
        return super().fit(X, y)


class Remembers(Sound):
    def fit(self, X, y):
        return self if hasattr(self, "model_") else super().fit(X, y)


class ReadsTheTestSet(Sound):
    def predict(self, X):
        return super().predict(X - X.mean(axis=0))


class EditsItsParameter(Sound):
    def fit(self, X, y):
        self.alpha *= 1.0001
        return super().fit(X, y)


class NeedsThreeClasses(Sound):
    def fit(self, X, y):
        if len(set(y)) == 2:
            raise IndexError
        return super().fit(X, y)


class Disordered(Sound):
    thresholds_ = (1, 0)


class Improbable(Sound):
    def predict_proba(self, X):
        return np.ones((len(X), len(self.classes_)))


class SwallowsNaN(Sound):
    def fit(self, X, y):
        return super().fit(np.where(np.isnan(X), 0, X), y)


class IgnoresWeights(Sound):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y)


class StalePath(Sound):
    def fit_path(self, X, y):
        return lambda **params: self.set_params(**params).fit(X, y)


SPACE = {"alpha": LogRange(0.1, 1000)}


def test_a_sound_solver_passes():
    assert failures(SolverSpec("x", Sound, SPACE)) == set()


def test_poor_defaults_pass_if_tuning_mends_them():
    spec = SolverSpec("x", Sound(alpha=1e6), SPACE)
    assert "learns_an_easy_problem" not in failures(spec)
    assert "learns_an_easy_problem" in failures(spec, alpha=1e6)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        (DummyClassifier, "learns_an_easy_problem"),
        (Unseeded, "is_deterministic_under_a_seed"),
        (Scribbler, "leaves_its_input_unchanged"),
        (Unclipped, "predicts_valid_values_far_from_the_data"),
        (GivesPositions, "fits_with_classes_missing"),
        (HoldsALambda, "survives_pickling"),
        (Remembers, "forgets_an_earlier_fit"),
        (ReadsTheTestSet, "predicts_each_row_on_its_own"),
        (EditsItsParameter, "can_be_cloned"),
        (NeedsThreeClasses, "fits_two_classes"),
        (Disordered, "fits_a_class_of_one_row"),
        (Improbable, "gives_valid_probabilities"),
        (SwallowsNaN, "refuses_broken_input"),
        (IgnoresWeights, "ignores_rows_of_weight_zero"),
        (StalePath, "has_a_path_that_agrees_with_fit"),
    ],
)
def test_each_fault_of_a_solver_fails_its_check(estimator, check):
    assert check in failures(SolverSpec("x", estimator, SPACE if estimator is StalePath else {}))


@pytest.mark.parametrize(
    "space",
    [
        {"alhpa": SPACE["alpha"]},
        {"alpha": LogRange(9, 1)},
        {"alpha": Choice([1, -1])},
        {"alpha": [1]},
    ],
)
def test_a_wrong_search_space_fails(space):
    assert failures(SolverSpec("x", Sound, space)) == {"has_a_valid_search_space"}


def leaky():
    data = ordinal_data()
    labels = np.array(list("abcd"))
    return Dataset(pd.DataFrame({"x": data.X[:, 0], "grade": labels[data.y]}), data.y, labels)


@pytest.mark.parametrize(
    ("load", "check"),
    [
        (lambda: ordinal_data(y=np.arange(120) % 4 + 1), "is_well_formed"),
        (lambda: (np.zeros((9, 1)), np.zeros(9)), "is_well_formed"),
        (lambda: ordinal_data(y=np.zeros(120)), "has_a_target_that_varies"),
        (lambda: ordinal_data(X=np.random.default_rng().random((120, 2))), "loads_the_same_twice"),
        (lambda: ordinal_data(train_size=500), "can_be_split"),
        (lambda: ordinal_data(X=np.ones((120, 2))), "has_usable_features"),
        (leaky, "keeps_its_target_out_of_the_features"),
    ],
)
def test_each_fault_of_a_data_set_fails_its_check(load, check):
    assert check in failures(DatasetSpec("x", load))


def error(p):
    return np.abs(p.y_true - p.y_pred).mean()


@pytest.mark.parametrize(
    ("score", "check"),
    [
        (lambda p: -error(p), "prefers_right_answers"),
        (lambda p: 0.0, "prefers_right_answers"),
        (lambda p: [error(p)], "prefers_right_answers"),
        (lambda p: p.scores.mean(), "prefers_right_answers"),
        (lambda p: error(p) + p.y_true[:7].sum(), "ignores_the_order_of_rows"),
        (lambda p: p.y_pred.sort() or error(p), "leaves_its_input_unchanged"),
        (lambda p: float(error(p)) / float(p.y_pred.std()), "scores_degenerate_predictions"),
    ],
)
def test_each_fault_of_a_metric_fails_its_check(score, check):
    assert check in failures(MetricSpec("x", score))


def test_the_built_in_metrics_and_offline_data_pass():
    for plugin in [*METRICS, "diabetes", "doppler"]:
        assert failures(plugin) == set()


def test_wrong_names_and_parameters_are_explained():
    with pytest.raises(InputError, match="Did you mean 'ridge'"):
        checks_for("rigde")
    with pytest.raises(InputError, match="colour"):
        checks_for(DatasetSpec("x", leaky), {"colour": 1})


@pytest.mark.parametrize("name", ["auto", "holdout", "kfold", "published", "time", "grid", "paper"])
def test_the_built_in_splitters_and_tuners_conform(name):
    checks = checks_for(name)
    assert len(checks) >= 3
    for check in checks:
        check()


def unseeded_halves(dataset, seed):
    tested = np.isin(dataset.groups, np.random.default_rng().permutation(40)[:20])
    yield np.flatnonzero(~tested), np.flatnonzero(tested)


def worst_point(space, evaluate, seed):
    candidates = [{"size": size} for size in space["size"].spread(9)]
    return candidates[np.argmax(evaluate(candidates))]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (SplitterSpec("x", unseeded_halves), "two calls differ"),
        (
            SplitterSpec("x", lambda *_: [(np.arange(9), np.arange(5, 20))]),
            "rows that it trains on",
        ),
        (SplitterSpec("x", lambda *_: [(np.arange(0, 99, 2), np.arange(1, 99, 2))]), "both sides"),
        (TunerSpec("x", worst_point), "are best"),
    ],
)
def test_a_faulty_splitter_or_tuner_fails(spec, message):
    with pytest.raises((AssertionError, ValueError), match=message):
        for check in checks_for(spec):
            check()
