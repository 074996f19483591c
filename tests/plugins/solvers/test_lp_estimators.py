"""What must hold for every estimator of the LP family."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ordbench import InputError
from ordbench_plugins.solvers import LPSVR, MSLPSVC, MSLPSVR, MultiKernelLPSVR
from support.docs import blocks
from support.lp import curve

pytestmark = pytest.mark.filterwarnings("ignore:.*LPSV[RC]:UserWarning")
REGRESSORS = [LPSVR, MultiKernelLPSVR, MSLPSVR]
X, target = curve(0, d=2, noise=0.3)
y = np.digitize(target, [-0.4, 0.6])


@pytest.fixture(params=[*REGRESSORS, MSLPSVC])
def model(request):
    return request.param()


def outputs(model, *data, at=X):
    fitted = clone(model).fit(*data)
    assert fitted.converged_
    return fitted.decision_function(at) if is_classifier(model) else fitted.predict(at)


@parametrize_with_checks([LPSVR(), MultiKernelLPSVR(), MSLPSVR(n_kernels=2), MSLPSVC(n_kernels=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_tuned_pipeline_survives_pickling(model):
    pipeline = make_pipeline(StandardScaler(), model)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__C": [1e-3, 1]}, cv=2).fit(X, y)
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_weights_drop_and_repeat_rows(model):
    weight = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = outputs(model, X.repeat(weight, axis=0), y.repeat(weight))
    assert outputs(model, X, y, weight) == pytest.approx(repeated, abs=1e-8)
    assert weight[model.fit(X, y, weight).support_].all()


def test_an_offset_changes_nothing(model):
    exact = np.round(X * 1024) / 1024
    shifted = outputs(model, exact + 1e9, target > 0, at=exact + 1e9)
    assert shifted == pytest.approx(outputs(model, exact, target > 0, at=exact), abs=1e-5)


def test_conflicting_duplicates_and_a_constant_column(model):
    twice = np.column_stack([np.vstack([X, X]), np.ones(2 * len(X))])
    assert np.isfinite(outputs(model, twice, np.r_[y, 2 - y], at=twice)).all()
    assert np.ptp(outputs(model, np.ones_like(X), y), axis=0).max() == 0


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("spread", [0.0, 0.09])
def test_targets_inside_the_tube_give_a_constant(estimator, spread):
    model = estimator().fit(X, 3 + spread * (y - 1))
    assert (model.model_size_, model.objective_, model.converged_) == (0, 0, True)
    assert model.predict(5 * X) == pytest.approx(3)


@pytest.mark.parametrize(
    ("rows", "parameters"),
    [
        (np.array([[0.0, 99999], [1, 99999]]), {"kernel": "poly"}),
        (1000 * np.random.default_rng(0).normal(size=(40, 3)), {"kernel": "linear", "C": 1000}),
    ],
)
def test_badly_scaled_input_converges_or_says_why_not(model, rows, parameters):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.set_params(**parameters).fit(rows, np.arange(len(rows)) % 2)
    assert (ConvergenceWarning in [w.category for w in caught]) != model.converged_
    assert model.converged_ or "Standardise" in model.summary_
    assert np.isfinite(model.predict(rows)).all()


@pytest.mark.parametrize(
    ("shape", "kernel"), [((10_001, 6), "rbf"), ((10_001, 1), "laplacian"), ((100_001, 1), "rbf")]
)
def test_too_many_rows_are_refused(model, shape, kernel):
    with pytest.raises(InputError, match=r"at most 10,000 training rows, or 100,000.*Use ocvm"):
        model.set_params(kernel=kernel).fit(np.zeros(shape), np.arange(shape[0]) % 2)


def test_a_path_gives_what_fit_gives(model):
    width, weight = "gamma" if isinstance(model, LPSVR) else "gammas", 1 + np.arange(len(y)) % 3
    path = model.fit_path(X, y, weight)
    for params in [{"C": 0.3}, {width: 2.0}, {width: 2.0, "C": 0.3, "kernel": "laplacian"}, {}]:
        shared, alone = path(**params), clone(model).set_params(**params).fit(X, y, weight)
        assert shared.get_params() == alone.get_params()
        assert shared.objective_ == pytest.approx(alone.objective_, rel=1e-6)
        assert shared.predict(X) == pytest.approx(alone.predict(X), abs=1e-6)
    assert not hasattr(model, "support_")


def test_only_a_linear_model_has_coef(model):
    assert not hasattr(clone(model).fit(X, y), "coef_")
    fitted = model.set_params(kernel="linear").fit(X, X @ [2, -1] > 0.5)
    assert fitted.coef_.shape == ((1, 2) if is_classifier(model) else (2,))
    linear = (X @ fitted.coef_.T + fitted.intercept_).ravel()
    assert linear == pytest.approx(outputs(model, X, X @ [2, -1] > 0.5))


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize(
    ("rows", "targets", "C", "message"),
    [
        (X, 0.21 * target / np.ptp(target), 1, r"tube is too wide.*epsilon=0.1.*span 0.21"),
        (X, np.r_[1e6, target[1:] / 100], 0.3, "tube is too wide"),
        (pd.DataFrame(X * [1, 1e4], columns=["carat", "price"]), target, 1, "'price'.*swamps"),
        (X, target, 1e-4, "for every row. At C=0.0001"),
    ],
)
def test_a_useless_fit_names_its_cause(estimator, rows, targets, C, message):
    with pytest.warns(UserWarning, match=message):
        estimator(C=C).fit(rows, targets)
    with warnings.catch_warnings(action="error"):
        estimator(C=C).fit_path(rows, targets)()


@pytest.mark.parametrize("labels", [[5, 6, 7], [-1, 0, 1], [1, 5, 10], [0.5, 1, 1.5], list("bca")])
def test_labels_are_only_names(labels):
    labels, far = np.array(labels), np.vstack([X, 50 * X])
    expected = labels[MSLPSVC().fit(X, y).predict(far)]
    assert np.array_equal(MSLPSVC().fit(X, labels[y]).predict(far), expected)


def test_a_declared_order_is_kept_and_an_absent_class_never_predicted():
    order = ["low", "medium", "unseen", "high"]
    text = np.array(["low", "medium", "high"])[y]
    declared = MSLPSVC(classes=order).fit(X, text)
    categorical = MSLPSVC().fit(X, pd.Series(pd.Categorical(text, order, ordered=True)))
    assert list(declared.ordered_classes_) == list(categorical.ordered_classes_) == order
    assert list(declared.classes_) == sorted(order)
    assert set(declared.predict(np.vstack([X, 50 * X]))) == set(text)
    assert declared.score(X, text) > 0.8


def test_two_classes_in_a_declared_order_are_scored_as_scikit_learn_assumes():
    text = np.where(target > 0, "high", "low")
    assert get_scorer("roc_auc")(MSLPSVC(classes=["low", "high"]).fit(X, text), X, text) > 0.9


def test_a_class_of_one_row_fits_and_one_class_does_not():
    assert MSLPSVC(C=10).fit(X, np.r_[3, y[1:]]).predict(X[:1]) == 3
    with pytest.raises(ValueError, match="only one class"):
        MSLPSVC().fit(X, 0 * y)


def test_class_weights_multiply_the_rows_weights():
    weighted = outputs(MSLPSVC(class_weight={0: 3}), X, y)
    assert weighted == pytest.approx(outputs(MSLPSVC(), X, y, np.where(y == 0, 3, 1)))


def test_the_manual_s_examples(capsys):
    for example in blocks("docs/sparse-solvers.md", "python"):
        exec(example, {})
    assert capsys.readouterr().out == "".join(blocks("docs/sparse-solvers.md", "text"))
