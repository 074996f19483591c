"""Groups, times, weights, labels, names, text and sparse rows reach solvers as users mean them."""

from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from ordbench import Choice, Dataset, InputError, LinearRange, LogRange, MetricSpec, SolverSpec
from ordbench.protocol.estimators import skip_reason
from ordbench.protocol.recipe import require_terms
from support.trials import METRICS, checked, evaluate, make_trial, ordinal_data, splitting_of

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"city": RNG.choice(list("abc"), 120), "dose": RNG.normal(size=120)})
WORDS = np.array(["awful", "fine", "superb"])
REVIEWS = Dataset(
    pd.DataFrame(
        {"review": [f"{WORDS[row % 3]} w{row}x" for row in range(120)], "age": TABLE.dose}
    ),
    np.arange(120) % 3,
    [1, 2, 3],
    text=["review"],
)


def spy(seen):
    class Spy(DummyRegressor):
        def fit(self, X, y, sample_weight=None, groups=None, times=None):
            seen.append({"X": X, "weights": sample_weight, "groups": groups, "times": times})
            return super().fit(np.zeros(len(y)), y)

        def __sklearn_tags__(self):
            return Ridge().__sklearn_tags__()

    return Spy


@pytest.mark.parametrize("kind", ["auto", "time", "sklearn.model_selection.TimeSeriesSplit"])
def test_time_is_respected_in_splits_and_folds(kind):
    times = RNG.permutation(np.arange(120) // 7).astype("datetime64[D]")
    data = ordinal_data(times=times, groups=np.arange(120) % 10)
    trial = make_trial(Ridge, data, protocol={"kind": kind})
    splits = trial.recipe.splitting.splits(data, 0)
    assert len(splits) == 5 and len(trial.folds) > 1
    for train, test in [*((split.train, split.test) for split in splits), *trial.folds]:
        assert times[train].max() < times[test].min()
    tested = np.concatenate([split.test for split in splits])
    assert len(set(tested)) == len(tested)


def test_a_scikit_learn_splitter_is_held_to_the_groups():
    data = ordinal_data(groups=np.arange(120) % 10)
    trial = make_trial(
        Ridge, data, protocol={"kind": "sklearn.model_selection.GroupKFold", "n_splits": 2}
    )
    assert len(trial.folds) == 5
    for fit, held_out in trial.folds:
        assert set(data.groups[fit]).isdisjoint(data.groups[held_out])
    with pytest.raises(InputError, match="group on both sides"):
        make_trial(Ridge, data, protocol={"kind": "sklearn.model_selection.KFold"})


def test_one_huge_group_leaves_a_usable_split():
    data = ordinal_data(groups=np.maximum(np.arange(120) - 89, 0) // 3)
    for split in splitting_of(checked({"repeats": 20})).splits(data, 0):
        assert len(set(data.groups[split.train])) >= 5


def test_too_many_splits_are_refused_at_once():
    for protocol in ({"repeats": 10**9}, {"kind": "kfold", "repeats": 10**9}):
        with pytest.raises(InputError, match="at most 10,000 splits"):
            make_trial(Ridge, protocol=protocol)


def test_counts_give_what_repeated_rows_give():
    counts = RNG.integers(1, 5, 120)
    rows = np.arange(120).repeat(counts)
    X = ordinal_data().X
    y = X[:, 0] ** 3 + X[:, 1]
    halves = [(np.arange(90), np.arange(90, 120))]
    unaware = MetricSpec(
        "median", lambda p: np.median(abs(p.y_true - p.y_pred)), tasks=["regression"]
    )
    weighted, repeated = (
        evaluate(Ridge(alpha=30), data, metrics=[*METRICS, unaware]).result.metrics
        for data in (
            Dataset(X, y, weights=counts, splits=halves),
            Dataset(
                X[rows], y[rows], splits=[(np.flatnonzero(rows < 90), np.flatnonzero(rows >= 90))]
            ),
        )
    )
    assert weighted == pytest.approx(repeated) and "median" in weighted


def test_weights_decide_tuning():
    y = np.tile([0, 0, 2], 40)
    data = Dataset(np.zeros((120, 1)), y, range(3), weights=1.0 + 9 * y)
    guess, space = DummyClassifier(strategy="constant"), {"constant": Choice([0, 2])}
    assert evaluate(guess, data, space).result.chosen == {"constant": 2}
    assert evaluate(guess, replace(data, weights=None), space).result.chosen == {"constant": 0}


@pytest.mark.parametrize(
    ("estimator", "data", "reason"),
    [
        (KNeighborsRegressor, ordinal_data(weights=np.ones(120)), "no sample_weight"),
        (HistGradientBoostingRegressor, REVIEWS, "no sparse features"),
        (lightgbm.LGBMRanker, ordinal_data(), "dataset.group"),
    ],
)
def test_a_solver_that_cannot_is_skipped_with_the_reason(estimator, data, reason):
    assert reason in skip_reason(SolverSpec("x", estimator), {}, data)


@pytest.mark.parametrize(
    ("classes", "label"), [([1, 2, 3, 4], 1), (list("wxyz"), "W"), (list("1234"), 1)]
)
def test_class_weights_are_by_label(classes, label):
    done = evaluate(SVC, ordinal_data(classes=classes), params={"class_weight": {label: 20}})
    assert done.pipeline.estimator.class_weight == {0: 20, 1: 1, 2: 1, 3: 1}


@pytest.mark.parametrize("given", [{"dose": 1}, [0, 1]])
def test_monotonic_constraints_are_by_column(given):
    data = Dataset(TABLE, np.sin(3 * TABLE.dose.to_numpy()) + TABLE.dose.to_numpy())
    model = HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=3)
    pipeline = evaluate(model, data, params={"monotonic_cst": given}).pipeline
    rising = pipeline.predict(pd.DataFrame({"city": "a", "dose": np.linspace(-2, 2, 50)}))
    assert np.diff(rising).min() >= 0 < np.ptp(rising)


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        (SVC, {"class_weight": {0: 2}}, "names the class '0', and the classes are 1, 2, 3, 4"),
        (HistGradientBoostingRegressor, {"monotonic_cst": {"dos": 1}}, "Did you mean 'dose'"),
        (HistGradientBoostingRegressor, {"monotonic_cst": {"city": 1}}, "have no order"),
        (HistGradientBoostingRegressor, {"monotonic_cst": [1]}, "for the 2 features city, dose"),
    ],
)
def test_wrong_labels_and_names_are_refused_before_any_fit(estimator, params, message):
    trial = make_trial(estimator, ordinal_data(X=TABLE, classes=[1, 2, 3, 4]), params=params)
    with pytest.raises(InputError, match=message):
        require_terms(trial.recipe, trial.dataset, {})


def test_a_solver_gets_what_it_asks_for():
    seen, table = [], TABLE.assign(dose=TABLE.dose.where(TABLE.dose < 1) * 100)
    data = ordinal_data(X=table, groups=np.arange(120) // 4, weights=np.ones(120))
    for columns in ("named", "raw"):
        evaluate(SolverSpec("x", spy(seen), columns=columns), data)
    named, raw = seen[1]["X"], seen[-1]["X"]
    assert sorted(named) == ["city=a", "city=b", "city=c", "dose"]
    assert raw.city.dtype == "category" and raw.dose.isna().any() and raw.dose.min() < -100
    assert len(seen[-1]["groups"]) == len(seen[-1]["weights"]) == len(raw)
    evaluate(spy(seen), ordinal_data(times=np.arange(120)))
    assert seen[-1]["groups"] is None and (np.diff(seen[-1]["times"]) > 0).all()


def test_sparse_rows_stay_sparse_and_keep_their_zeros():
    seen, X = [], sparse.random_array((120, 5000), density=0.01, format="csr", random_state=0) * 50
    evaluate(spy(seen), ordinal_data(X=X))
    given = seen[-1]["X"]
    assert given.nnz == X[make_trial(Ridge).split.train].nnz and given.max() == 1


def test_words_are_learnt_from_training_rows_alone():
    done = evaluate(LogisticRegression, REVIEWS)
    assert done.result.metrics["mae"] == 0
    words = set(done.pipeline.preprocessor.vectorizers_["review"].vocabulary_) - set(WORDS)
    assert words == {f"w{row}x" for row in done.fit.rows}


@pytest.mark.parametrize("text", [["review"], []])
def test_a_users_pipeline_sees_text(text):
    own = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "review")), LogisticRegression()
    )
    assert evaluate(own, replace(REVIEWS, text=text)).result.metrics["mae"] == 0


def test_a_ranker_gets_its_queries_and_subjects_get_no_ndcg():
    data = ordinal_data(noise=0.1, groups=np.arange(120) % 12, metric="ndcg_10")
    ranker = lightgbm.LGBMRanker(n_estimators=20, min_child_samples=3, verbosity=-1, n_jobs=1)
    metrics = evaluate(ranker, data).result.metrics
    assert next(iter(metrics)) == "ndcg_10" and metrics["ndcg_10"] > 0.95 and metrics["mae"] < 0.7
    assert (
        "ndcg_10" not in evaluate(Ridge, replace(data, queries=False, metric=None)).result.metrics
    )


class Valley(DummyRegressor):
    """On targets of zero its error is least at shift -0.4 and, with the way "wide", width 10."""

    def __init__(self, shift=0.0, way="wide", width=1.0):
        self.shift, self.way, self.width = shift, way, width

    def fit(self, X, y):
        return self

    def predict(self, X):
        off = np.log10(self.width / 10) ** 2 + 1 if self.way == "wide" else 0
        return np.full(len(X), 1 + (self.shift + 0.4) ** 2 + off)


@pytest.mark.parametrize(
    "method", ["auto", "grid", pytest.param("optuna", marks=pytest.mark.extras)]
)
def test_a_linear_range_and_an_axis_that_depends_on_a_tuned_one(method):
    space = {"shift": LinearRange(-1, 1), "way": Choice(["wide", "flat"])}
    space["width"] = LogRange(1, 100, unless={"way": ["flat"]})
    done = evaluate(Valley, Dataset(np.zeros((40, 1)), np.zeros(40)), space, method=method)
    assert done.result.chosen == {"shift": pytest.approx(-0.4, abs=0.2), "way": "flat"}
