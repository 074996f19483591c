from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ordbench import Choice, Dataset, InputError, LogRange, SolverSpec
from ordbench.protocol.tuning import MIN_SAMPLE_ROWS, tuned_space
from ordbench.protocol.validation import Validation
from support.trials import METRICS, evaluate, make_trial, ordinal_data

SPACE = {"gamma": LogRange(0.01, 10), "C": LogRange(0.1, 100)}
ZEROS = Dataset(np.arange(40.0)[:, None], np.zeros(40))


class Bowl(RegressorMixin, BaseEstimator):
    """On targets of zero, its error is the distance in decades from the best (gamma, C)."""

    def __init__(self, gamma=1.0, C=1.0, kernel="rbf", best=(1, 1), noise=0, most=np.inf):
        self.gamma, self.C, self.kernel = gamma, C, kernel
        self.best, self.noise, self.most = best, noise, most

    def fit(self, X, y):
        if self.most < self.C:
            raise FloatingPointError("C is too large")
        luck = np.random.default_rng(abs(hash((self.gamma, self.C, X[1, 0], X[9, 0]))))
        self.error_ = 1 + distance(self.get_params(), self.best) ** 2 + (self.kernel != "rbf")
        self.error_ += self.noise * luck.normal()
        return self

    def predict(self, X):
        return np.full(len(X), self.error_)


def distance(params, best):
    return np.hypot(*np.log10([params["gamma"] / best[0], params["C"] / best[1]]))


def tuned(estimator, space=SPACE, **kwargs):
    return evaluate(estimator, ZEROS, space, **kwargs).result


def searched(*args, **kwargs):
    trial = make_trial(*args, **kwargs)
    return tuned_space(trial.recipe, trial.dataset)


@pytest.mark.parametrize("best", [(0.05, 30), (3, 0.3), (0.3, 3)])
def test_auto_finds_the_optimum_in_a_tenth_of_the_papers_fits(best):
    record = tuned(Bowl(best=best))
    assert distance(record.chosen, best) < 0.3
    assert record.measures["tune_fits"] <= 60


def test_auto_sees_through_noise():
    bests = [(0.05, 30), (3, 0.3), (0.3, 3), (1, 20), (0.1, 1)]
    misses = [distance(tuned(Bowl(best=best, noise=0.25)).chosen, best) for best in bests]
    assert np.mean(misses) < 0.35


def test_auto_widens_past_an_edge_but_not_past_a_limit():
    best = (1e-4, 1e4)
    assert distance(tuned(Bowl(best=best)).chosen, best) < 0.4
    limited = {**SPACE, "C": LogRange(0.1, 100, limits=(0.1, 700))}
    assert 500 < tuned(Bowl(best=best), limited).chosen["C"] <= 700


def test_auto_settles_a_tie_on_the_cheap_side_of_the_middle():
    record = evaluate(DummyClassifier, space={"constant": LogRange(10, 1000, integer=True)}).result
    assert 10 <= record.chosen["constant"] < 100


def test_auto_handles_choices_and_integers_beside_ranges():
    space = {**SPACE, "C": LogRange(1, 100, integer=True), "kernel": Choice(["a", "rbf", "b"])}
    record = tuned(Bowl(best=(0.1, 30)), space)
    assert record.chosen["kernel"] == "rbf"
    assert isinstance(record.chosen["C"], int)
    assert distance(record.chosen, (0.1, 30)) < 0.4
    assert record.measures["tune_fits"] <= 60


def test_auto_repeats_itself():
    assert tuned(Bowl(noise=1)).chosen == tuned(Bowl(noise=1)).chosen


def test_paper_searches_the_papers_two_grids():
    # log10 beta = 1.4 and log10 C = -2.6, which only the fine grid holds.
    best = (1 / (2 * 10**1.4), 10**-2.6)
    record = tuned(Bowl(best=best), method="paper")
    assert distance(record.chosen, best) < 1e-3
    assert record.measures["tune_fits"] == (7 * 7 + 9 * 9 - 1) * 5  # The grids share a point.


def test_paper_uses_a_solvers_own_range_for_other_parameters():
    record = evaluate(Ridge, space={"alpha": LogRange(1, 1e6)}, method="paper").result
    assert record.measures["tune_fits"] == (7 + 9 - 1) * 5
    assert record.chosen["alpha"] < 20


def test_grid_chooses_as_scikit_learn_does_on_the_same_folds():
    grid = {"C": [0.01, 1, 100], "gamma": [0.01, 0.3, 9]}
    trial = make_trial(SVC, protocol={"train_size": 100}, method="grid", grid=grid)
    reference = GridSearchCV(
        make_pipeline(StandardScaler(), SVC()),
        {f"svc__{name}": values for name, values in grid.items()},
        scoring="neg_mean_absolute_error",
        cv=trial.folds,
    ).fit(trial.dataset.X, trial.dataset.y)
    record = evaluate(SVC, protocol={"train_size": 100}, method="grid", grid=grid).result
    assert {
        f"svc__{name}": value for name, value in record.chosen.items()
    } == reference.best_params_


def test_a_grid_without_values_spans_the_search_space_per_feature():
    space = {"gamma": LogRange(0.03, 300, per_feature=True)}
    record = evaluate(
        Bowl(best=(1e-9, 1)), Dataset(np.ones((40, 3)), ZEROS.y), space, method="grid"
    ).result
    assert (record.chosen, record.measures["tune_fits"]) == ({"gamma": 0.01}, 25)


def test_what_the_user_sets_is_held_fixed():
    done = evaluate(Bowl, ZEROS, SPACE, {"C": 77})
    record, pipeline = done.result, done.pipeline
    assert list(record.chosen) == ["gamma"]
    assert pipeline.estimator.C == 77
    assert tuned(Bowl, params={"C": 1, "gamma": 1}).measures["tune_fits"] == 0
    assert tuned(Bowl, method="none").measures["tune_fits"] == 0


def test_a_parameter_without_effect_is_not_searched():
    space = {**SPACE, "gamma": LogRange(0.01, 10, unless={"kernel": ["linear"]})}
    assert list(searched(SVC, space=space, params={"kernel": "linear"})) == ["C"]
    assert list(searched(SVC, space=space)) == ["gamma", "C"]


def test_a_grid_point_that_raises_is_dropped_and_counted():
    done = evaluate(
        Bowl(best=(1, 100), most=50), ZEROS, SPACE, method="grid", grid={"C": [1, 10, 100]}
    )
    assert (done.result.chosen, done.result.measures["tune_failures"]) == ({"C": 10}, 1)
    assert done.fit.dropped == ["{'C': 100}: FloatingPointError: C is too large"]


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_a_search_goes_round_a_region_that_raises(method):
    record = tuned(Bowl(best=(1, 100), most=5), method=method)
    assert 1 < record.chosen["C"] <= 5
    assert record.measures["tune_failures"]


@pytest.mark.parametrize("method", ["auto", "grid", "paper"])
def test_the_cause_is_given_when_every_point_raises(method):
    with pytest.raises(RuntimeError, match="C is too large"):
        tuned(Bowl(most=0), method=method)


def test_the_tuning_metric_and_its_direction_decide():
    y = np.repeat([0, 2, 4], [45, 25, 30])
    data = Dataset(np.zeros((100, 1)), y, range(5))
    guess, space = DummyClassifier(strategy="constant"), {"constant": Choice([4, 2, 0])}
    for metric, best in [(None, 2), ("mze", 0), ("off_by_one", 0)]:
        assert evaluate(guess, data, space, metric=metric).result.chosen == {"constant": best}
    with pytest.raises(InputError, match="spearman is undefined"):
        evaluate(guess, data, {"constant": Choice([4, 2])}, metric="spearman")


@pytest.mark.parametrize("metric", ["mae", "amae"])
def test_tuning_scores_on_the_full_scale(metric):
    class Contrary(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.where(X[:, 0] > 0, 0, 4)

    y = np.tile([0, 4], 20)
    trial = make_trial(Contrary, Dataset(y[:, None], y, range(5)), metric=metric)
    folds = trial.folds
    assert Validation(trial.recipe, trial.dataset, Contrary(), folds, {})([{}], [0, 1]) == [4]


@pytest.mark.parametrize("method", ["auto", "grid"])
def test_a_class_smaller_than_the_number_of_folds(method):
    data = ordinal_data(n_classes=2)
    data = replace(data, y=np.where(np.arange(120) < 3, 2, data.y), classes=range(3))
    record = evaluate(SVC, data, {"C": SPACE["C"]}, method=method, metric="amae").result
    assert not record.measures["tune_failures"]
    assert record.metrics["amae"] < 1


def test_a_fold_left_with_one_class_is_passed_over():
    y = np.isin(np.arange(120), [0, 119]).astype(int)
    data = ordinal_data(y=y, classes=range(2), splits=[(np.arange(90), np.arange(90, 120))])
    record = evaluate(SVC, data, method="grid", grid={"C": [1, 10]}).result
    assert (record.measures["tune_fits"], record.measures["tune_failures"]) == (2 * 4, 0)


@pytest.mark.parametrize("method", ["auto", "grid", "paper"])
def test_no_fit_sees_a_test_row_or_its_own_validation_rows(method):
    events = []

    class Spy(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            self.rows_ = set(X[:, 0].astype(int))
            return self

        def fit_transform(self, X, y):
            self.fit(X, y)
            return X

        def transform(self, X):
            events.append((self.rows_, set(X[:, 0].astype(int))))
            return X

    groups = np.arange(600) // 7
    data = ordinal_data(600, X=np.arange(600.0)[:, None], groups=groups, tune_size=100)
    arguments = make_pipeline(Spy(), Ridge()), data, {"ridge__alpha": LogRange(1, 10)}
    mae = [metric for metric in METRICS if metric.name == "mae"]
    evaluate(*arguments, protocol={"standardize": False}, metrics=mae, method=method)
    split = make_trial(*arguments).split
    _warm_up, *inner, final = events
    assert final == (set(split.train), set(split.test))
    assert len(inner) >= 5
    for fitted, validated in inner:
        assert fitted | validated <= set(split.train)
        assert set(groups[list(fitted)]).isdisjoint(groups[list(validated)])


def test_each_inner_fold_is_standardised_by_its_own_rows():
    moments = []

    class Spy(Ridge):
        def fit(self, X, y):
            moments.append((X.mean(), X.std(), y.mean(), y.std()))
            return super().fit(X, y)

    skewed = np.exp(np.arange(40.0) / 4)
    evaluate(Spy, Dataset(skewed[:, None], skewed), {"alpha": Choice([1, 2])})
    np.testing.assert_allclose(moments[-11:], [(0, 1, 0, 1)] * 11, atol=1e-9)


def test_a_path_is_made_once_a_fold_and_walked_in_ascending_order():
    paths = []

    class Walked(Bowl):
        def fit_path(self, X, y):
            steps = []
            paths.append(steps)

            def fit(gamma, C):
                steps.append((gamma, C))
                return Bowl(gamma, C).fit(X, y)

            return fit

    record = tuned(Walked, method="grid", grid={"C": [10, 1], "gamma": [2, 1]})
    assert paths == [[(1, 1), (1, 10), (2, 1), (2, 10)]] * 5
    assert record.chosen == {"gamma": 1, "C": 1}


@pytest.mark.parametrize(
    ("tuning", "tune_size", "fitted", "validated"),
    [
        ({"method": "paper"}, 50, 40, 10),
        ({"method": "grid"}, None, 1200, 300),
        ({"method": "grid", "rows": 100}, 50, 80, 20),
        ({}, 500, 400, 1100),
        ({}, 50, 0.8 * MIN_SAMPLE_ROWS, 1500 - 0.8 * MIN_SAMPLE_ROWS),
        ({}, None, 800, 700),
    ],
)
def test_rows_used_for_tuning(tuning, tune_size, fitted, validated):
    spec = SolverSpec("x", Ridge, max_tune_size=1000)
    trial = make_trial(spec, ordinal_data(2000, tune_size=tune_size), **tuning)
    for fit, held_out in trial.folds:
        assert (len(fit), len(held_out)) == (fitted, validated)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": SPACE, "metric": "maee"}, "Did you mean 'mae'"),
        ({"space": SPACE, "metric": "map"}, "tuning.metric"),
        ({"space": SPACE, "metric": "rps"}, "needs probabilities"),
        ({"space": {"c": SPACE["C"]}}, "Did you mean 'C'"),
        ({"space": {"C": LogRange(0, 1)}}, "0 < low < high"),
        ({"space": {"C": [1, 10]}}, "LogRange or a Choice"),
        ({"method": "grid", "grid": {"gama": [1]}}, "Did you mean 'gamma'"),
        ({"method": "grid", "grid": {"C": [1]}, "params": {"C": 2}}, "keep one"),
    ],
)
def test_a_search_that_cannot_run_is_refused_before_any_fit(arguments, message):
    with pytest.raises(InputError, match=message):
        searched(SVC, **arguments)
