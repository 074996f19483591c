"""What holds for every exported estimator: steady when disturbed, and plain when saved."""

import io
import pickle
import re
import sys
import warnings
from dataclasses import dataclass, field, replace
from functools import cache, reduce

import numpy as np
import pandas as pd
import pytest
from numpydoc.docscrape import ClassDoc
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

from support.public import ESTIMATORS, PUBLIC, RIVALS, case, made

ROWS, COLUMNS = 90, ["age", "dose", "weight"]
WORDS = np.array(["low", "mid", "high"])
# These scale their own features and are slow to fit, so they meet all disturbances at once.
SELF_TUNING = [name for name in ESTIMATORS if "kernel" not in made(name).get_params()]
CLASSIFIERS = [name for name in ESTIMATORS if is_classifier(made(name))]


@dataclass(frozen=True)
class Problem:
    X: np.ndarray
    target: np.ndarray
    X_test: np.ndarray
    target_test: np.ndarray
    weight: np.ndarray | None = None
    labels: np.ndarray = field(default_factory=lambda: np.arange(3))
    excuse: str | None = None  # what a warning must name if the error grows


def easy_problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS + 400, 3))
    target = X[:, 0] + 0.7 * np.tanh(2 * X[:, 1]) + 0.2 * rng.normal(size=len(X))
    return Problem(X[:ROWS], target[:ROWS], X[ROWS:], target[ROWS:])


def wild_cell(problem, rng):
    X, row = problem.X.copy(), rng.integers(ROWS)
    X[row, rng.integers(2)] = rng.choice([-1, 1]) * 10 ** rng.uniform(3, 12)
    return replace(problem, X=X, excuse=f"Row {row} ")


def wild_weight(problem, rng):
    weight, row = np.ones(ROWS), rng.integers(ROWS)
    weight[row] = 10 ** rng.uniform(4, 9)
    return replace(problem, weight=weight, excuse=f"Row {row} ")


def other_unit(problem, rng):
    column, unit = rng.integers(3), np.ones(3)
    unit[column] = 10 ** (rng.choice([-1, 1]) * rng.uniform(1.5, 6))
    X, X_test = problem.X * unit, problem.X_test * unit
    return replace(problem, X=X, X_test=X_test, excuse=repr(COLUMNS[column]))


def other_offset(problem, rng):
    column = rng.integers(2)
    offset = np.eye(3)[column] * 10 ** rng.uniform(3, 8)
    X, X_test = problem.X + offset, problem.X_test + offset
    return replace(problem, X=X, X_test=X_test, excuse=repr(COLUMNS[column]))


def other_spelling(problem, rng):
    return replace(problem, labels=[WORDS, np.array([10.5, 2, -1])][rng.integers(2)])


def sorted_rows(problem, rng):
    order = np.argsort(rng.choice([-1, 1]) * problem.target)
    return replace(problem, X=problem.X[order], target=problem.target[order])


DISTURBANCES = [sorted_rows, other_spelling, other_unit, other_offset, wild_cell, wild_weight]


def everything(problem, rng):
    disturbed = reduce(lambda so_far, disturb: disturb(so_far, rng), DISTURBANCES, problem)
    return replace(disturbed, excuse=None)


def ranks(target):
    return np.digitize(target, [-0.6, 0.6])


def fit(model, problem):
    """The model's mean absolute error on the test rows, and its warnings."""
    X, X_test = (pd.DataFrame(rows, columns=COLUMNS) for rows in (problem.X, problem.X_test))
    y, truth = problem.target, problem.target_test
    if is_classifier(model):
        y, truth = problem.labels[ranks(y)], ranks(truth)
        model.set_params(classes=list(problem.labels))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        predicted = model.fit(X, y, sample_weight=problem.weight).predict(X_test)
    if is_classifier(model):
        predicted = pd.Index(problem.labels).get_indexer(predicted)
    return np.abs(predicted - truth).mean(), " ".join(str(warning.message) for warning in caught)


def variant(name, **more):
    name, _, route = name.partition("-")
    wishes = {"linear": {"kernel": "linear"}, "basis": {"algorithm": "basis"}, "": {}}[route]
    return made(name, random_state=0, n_jobs=1, **wishes, **more)


@cache
def clean_fit(name, seed):
    model = variant(name, probability=seed == 0, trace=True)
    error, said = fit(model, replace(easy_problem(seed), labels=WORDS))
    assert error < 0.4 and not said
    return model, error


QUICK = ["SVOR", "SVOR-linear", "SphereSVOR", "OCVM", "OCVM-basis", "OCVM-linear"]
CASES = [
    case(name, disturb, range(3 if name in QUICK else 1))
    for name in dict.fromkeys([*ESTIMATORS, *QUICK])
    for disturb in ([everything] if name in SELF_TUNING else DISTURBANCES)
    if name not in RIVALS  # they must behave as their libraries do
]


@pytest.mark.parametrize(("name", "disturb", "seeds"), CASES)
def test_a_disturbed_fit_stays_near_its_clean_error_or_says_why_not(name, disturb, seeds):
    for seed in seeds:
        problem = disturb(easy_problem(seed), np.random.default_rng(seed))
        error, said = fit(variant(name), problem)
        near = error <= 1.3 * clean_fit(name, seed)[1] + 0.05
        assert near or (problem.excuse and problem.excuse in said), (seed, error, said)


@pytest.mark.parametrize("name", list(map(case, CLASSIFIERS)))
def test_columns_are_in_the_order_that_scikit_learn_assumes(name):
    model, problem = clean_fit(name, 0)[0], easy_problem(0)
    X, y = pd.DataFrame(problem.X_test, columns=COLUMNS), WORDS[ranks(problem.target_test)]
    assert (list(model.classes_), list(model.ordered_classes_)) == (sorted(WORDS), list(WORDS))
    if hasattr(model, "decision_function"):
        assert list(model.classes_[model.decision_function(X).argmax(axis=1)]) == list(
            model.predict(X)
        )
    if hasattr(model, "predict_proba"):
        assert get_scorer("roc_auc_ovr")(model, X, y) > 0.85
        assert get_scorer("neg_log_loss")(model, X, y) > -0.8


@pytest.mark.parametrize("name", [case(name) for name in ESTIMATORS if name not in RIVALS])
def test_every_fitted_attribute_is_documented(name):
    listed = {entry.name for entry in ClassDoc(ESTIMATORS[name])["Attributes"] if entry.type}
    fitted = {key for key in vars(clean_fit(name, 0)[0]) if re.fullmatch(r"[^_]\w*_", key)}
    assert fitted <= listed


def has_a_public_path(module, name):
    """Whether a package that is not private, at or above `module`, gives the same object."""
    subject, parts = getattr(sys.modules[module], name.split(".")[0]), module.split(".")
    if parts[0].startswith("ordbench"):
        return any(subject is exported for exported in PUBLIC.values())
    if parts[0] in ("numpy", "scipy", "pandas"):
        return True
    packages = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
    return not name.startswith("_") and any(
        "._" not in f".{package}" and getattr(sys.modules[package], name, None) is subject
        for package in packages
    )


@pytest.mark.parametrize("name", list(map(case, ESTIMATORS)))
def test_a_pickle_names_no_private_class_and_predicts_the_same(name):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module, name))
            return super().find_class(module, name)

    model, X = clean_fit(name, 0)[0], pd.DataFrame(easy_problem(0).X_test, columns=COLUMNS)
    loaded = Recorder(io.BytesIO(pickle.dumps(model))).load()
    assert named and not [path for path in named if not has_a_public_path(*path)]
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert vars(loaded).keys() == vars(model).keys()
