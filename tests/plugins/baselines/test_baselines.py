import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ordbench.checks import checks_for
from ordbench.protocol.estimators import make_estimator
from ordbench_plugins import baselines
from ordbench_plugins.baselines.frank_hall import FrankHall
from support.trials import evaluate, ordinal_data

SPECS = {spec.name: spec for spec in baselines.ordbench_solvers()}
CONSTANTS = ("majority", "median")
# Fewer rounds keep the checks quick.
QUICK = {
    "catboost": {"iterations": 30},
    "hist_gradient_boosting": {"max_iter": 25},
    "lightgbm": {"n_estimators": 60},
    "skordinal_nnop": {"max_iter": 40},
    "skordinal_nnpom": {"max_iter": 40},
}


def available(name):
    if SPECS[name].unavailable:
        pytest.skip(SPECS[name].unavailable)
    return SPECS[name]


def cases(names):
    extra = ("skordinal", "catboost")
    return [pytest.param(n, marks=[pytest.mark.extras] * n.startswith(extra)) for n in names]


@pytest.mark.parametrize("name", cases(name for name in SPECS if name not in CONSTANTS))
def test_conforms(name):
    assert available(name).search_space or name == "catboost"
    assert SPECS[name].citation.startswith("@")
    for check in checks_for(SPECS[name], QUICK.get(name)):
        check()


def test_the_constants():
    data = ordinal_data(y=np.repeat([0, 2, 3], [50, 30, 40]))
    assert [set(evaluate(SPECS[name], data).given.y_pred) for name in CONSTANTS] == [{0}, {2}]


@pytest.mark.extras
def test_every_classifier_in_skordinal_has_an_adapter():
    classifiers = pytest.importorskip("skordinal.classifiers")
    adapted = {type(make_estimator(s)).__name__ for name, s in SPECS.items() if "skordinal" in name}
    assert adapted == set(classifiers.__all__)


@pytest.mark.parametrize("name", cases(["svc", "frank_hall", "lightgbm", "skordinal_logistic_at"]))
def test_balanced_class_weights_help_the_rare_class(name):
    data = ordinal_data(1200, n_classes=10, noise=1.5)
    data = replace(data, y=(data.y == 9).astype(int), classes=range(2))
    plain, balanced = (
        evaluate(
            available(name),
            data,
            params={**QUICK.get(name, {}), "class_weight": weight},
            method="none",
        ).result.metrics["amae"]
        for weight in (None, "balanced")
    )
    assert balanced < plain - 0.03


@pytest.mark.parametrize("name", cases(["lightgbm", "catboost"]))
def test_boosted_rivals_see_categories_and_missing_cells_under_any_name(name):
    rng = np.random.default_rng(0)
    city, lost = rng.integers(0, 30, 1500), rng.random(1500) < 0.3
    X = pd.DataFrame({'city "a,b"': pd.Categorical(city), "x[1]": np.where(lost, np.nan, 1.0)})
    y = city % 2 + 2.0 * lost
    assert available(name).columns == "raw"
    model = make_estimator(SPECS[name], {**QUICK[name], "learning_rate": 0.3})
    model.fit(X, y, sample_weight=np.ones(1500))
    reordered = X.astype({'city "a,b"': pd.CategoricalDtype(range(40, -1, -1))})
    assert np.abs(model.predict(reordered) - y).max() < 0.3
    words = sparse.csr_array(np.eye(2)[city % 2])
    assert np.abs(model.fit(words, city % 2).predict(words) - city % 2).max() < 0.3


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(baselines, "find_spec", lambda package: None)
    reasons = {spec.name: spec.unavailable for spec in baselines.ordbench_solvers()}
    assert "pip install '.[catboost]'" in reasons["catboost"]
    assert "pip install '.[skordinal]'" in reasons["skordinal_redsvm"]
    assert reasons["ridge"] is None


def test_listing_imports_no_numerical_library():
    code = (
        "import sys, ordbench_plugins.baselines as b; b.ordbench_solvers();"
        "print({'numpy', 'sklearn', 'lightgbm', 'skordinal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_frank_hall_takes_differences_of_binary_models():
    data = ordinal_data(n_classes=3, noise=1)
    first, second = (
        LogisticRegression(C=1).fit(data.X, data.y > k).predict_proba(data.X)[:, 1] for k in (0, 1)
    )
    labels = np.array(["low", "mid", "high"])
    model = FrankHall(C=1, kernel="linear", classes=[*labels, "top"]).fit(data.X, labels[data.y])
    expected = np.column_stack([1 - first, first - second, second, 0 * first])
    np.testing.assert_allclose(model.predict_proba(data.X), expected[:, [2, 0, 1, 3]], atol=1e-6)
    assert model.predict(data.X).tolist() == labels[expected.argmax(axis=1)].tolist()


def test_frank_hall_gives_labels_and_probabilities_in_one_pass():
    X, order = np.random.default_rng(0).normal(size=(90, 2)), ["low", "mid", "high"]
    model = FrankHall(classes=order).fit(X, np.take(order, np.digitize(X[:, 0], [-0.5, 0.5])))
    labels, chances = model.predict_with_proba(X)
    assert np.array_equal(labels, model.predict(X))
    assert np.array_equal(chances, model.predict_proba(X))
