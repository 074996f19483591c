"""What the harness relies on in a solver."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ordbench.checks import small_cases
from ordbench.checks.check import Check, CheckFailed, expect
from ordbench.checks.subject import (
    N_FEATURES,
    Subject,
    expect_same,
    held_out,
    outputs,
    predict,
    relative_error,
    targets_of,
)
from ordbench.errors import one_line
from ordbench.protocol.estimators import make_estimator, require_parameters, solver_tasks
from ordbench.protocol.recipe import Tuning
from ordbench.registry import discover
from ordbench.space import SearchSpace, absolute, free_axes, require_valid
from ordbench.specs import SolverSpec, Task

# A path's fits may stop at another point within the solver's tolerance.
PATH_TOLERANCE = 0.1


def solver_checks(spec: SolverSpec, params: Mapping[str, Any]) -> list[Check]:
    estimator = make_estimator(spec, params)
    checks = []
    for task in solver_tasks(spec):
        functions: list[Callable[[Subject], None]] = [
            can_be_cloned,
            has_a_valid_search_space,
            learns_an_easy_problem,
            is_deterministic_under_a_seed,
            forgets_an_earlier_fit,
            leaves_its_input_unchanged,
            predicts_valid_values_far_from_the_data,
            predicts_each_row_on_its_own,
            survives_pickling,
            small_cases.fits_conflicting_duplicates_and_a_constant_column,
            small_cases.fits_or_refuses_one_target_value,
            small_cases.ends_on_badly_scaled_features,
            small_cases.refuses_broken_input,
        ]
        if task is Task.ORDINAL:
            functions += [small_cases.fits_two_classes]
            if (spec.max_classes or np.inf) >= small_cases.WIDEST_SCALE:
                functions += [small_cases.fits_with_classes_missing]
            if (spec.max_classes or np.inf) >= 3:
                functions += [small_cases.fits_a_class_of_one_row]
            if hasattr(estimator, "predict_proba"):
                functions += [gives_valid_probabilities]
        if has_fit_parameter(estimator, "sample_weight"):
            functions += [small_cases.ignores_rows_of_weight_zero]
        if hasattr(estimator, "fit_path"):
            functions += [has_a_path_that_agrees_with_fit]
        subject = Subject(spec, params, task)
        checks += [Check(f"{spec.name} ({task})", function, subject) for function in functions]
    return checks


def can_be_cloned(subject: Subject) -> None:
    problem = subject.problem()
    model = subject.estimator(problem)
    before = repr(clone(model).get_params())
    model.fit(problem.X, problem.y)
    expect(repr(model.get_params()) == before, "fit changed a constructor parameter")


def has_a_valid_search_space(subject: Subject) -> None:
    problem = subject.problem(noise=0.1)
    for params in _ends(_space(subject)):
        try:
            predict(subject.fit(problem, **params), problem, subject.probes())
        except Exception as error:
            raise CheckFailed(f"at {params} it raised {one_line(error)}") from error


def learns_an_easy_problem(subject: Subject) -> None:
    for tuner in map(discover().tuners.__getitem__, ("none", "auto")):
        given = held_out(subject.spec, subject.params, subject.problem(), Tuning(tuner))
        if (error := relative_error(given.y_true, given.y_pred)) < small_cases.LEARNED:
            return
    expect(len(set(given.y_pred)) > 1, "it predicts a constant")
    raise CheckFailed(f"its test error is {error:.0%} of a constant's, on noise-free linear data")


def is_deterministic_under_a_seed(subject: Subject) -> None:
    problem = subject.problem(noise=0.5)
    first, second = (outputs(subject.fit(problem), problem, subject.probes()) for _ in range(2))
    expect_same(first, second, "two fits differ: draw random numbers from a random_state parameter")


def forgets_an_earlier_fit(subject: Subject) -> None:
    problem = subject.problem(noise=0.5)
    model = subject.fit(replace(problem, X=-problem.X))
    model.fit(problem.X.copy(), problem.y.copy())
    expect_same(
        outputs(model, problem, subject.probes()),
        outputs(subject.fit(problem), problem, subject.probes()),
        "fitting again gives another model than fitting afresh",
    )


def leaves_its_input_unchanged(subject: Subject) -> None:
    problem, probes = subject.problem(noise=0.5), subject.probes()
    X, y = problem.X.copy(), problem.y.copy()
    model = subject.estimator(problem)
    model.fit(X, y)
    expect(np.array_equal(X, problem.X), "fit changed X")
    expect(np.array_equal(y, problem.y), "fit changed y")
    model.predict(probes)
    expect(np.array_equal(probes, subject.probes()), "predict changed X")


def predicts_valid_values_far_from_the_data(subject: Subject) -> None:
    problem = subject.problem(noise=0.1)
    model = subject.fit(problem)
    for distance in (1, 10, 1e4):
        predict(model, problem, distance * subject.probes())


def predicts_each_row_on_its_own(subject: Subject) -> None:
    problem, probes = subject.problem(noise=0.5), subject.probes()
    model = subject.fit(problem)
    together = outputs(model, problem, probes)
    for rows in (np.flatnonzero(probes[:, 0] > 0.5)[::-1], [7]):
        apart = outputs(model, problem, probes[rows])
        expect_same(together[rows], apart, "a row's prediction depends on the other test rows")


def survives_pickling(subject: Subject) -> None:
    problem = subject.problem(noise=0.5)
    model = subject.fit(problem)
    expect_same(
        outputs(pickle.loads(pickle.dumps(model)), problem, subject.probes()),
        outputs(model, problem, subject.probes()),
        "it predicts differently after pickling",
    )


def gives_valid_probabilities(subject: Subject) -> None:
    problem = subject.problem(noise=0.5)
    probabilities = targets_of(problem).probabilities(subject.fit(problem), subject.probes())
    assert probabilities is not None
    expect((probabilities >= 0).all(), "a probability is negative or NaN")
    expect_same(probabilities.sum(axis=1), np.ones(1), "the probabilities do not sum to 1")


def has_a_path_that_agrees_with_fit(subject: Subject) -> None:
    problem = subject.problem(noise=0.3)
    path = subject.estimator(problem).fit_path(problem.X.copy(), problem.y.copy())
    candidates = _ends(_space(subject))
    # All are fitted first, so that a path which returns one object again and again shows.
    for params, model in [(params, path(**params)) for params in candidates]:
        expected = predict(subject.fit(problem, **params), problem, subject.probes())
        difference = np.abs(predict(model, problem, subject.probes()) - expected).mean()
        expect(difference < PATH_TOLERANCE, f"at {params} the path's model is not fit's")


def _space(subject: Subject) -> SearchSpace:
    spec = subject.spec
    estimator = make_estimator(spec, subject.params)
    require_valid(spec.search_space)
    require_parameters(spec, estimator, spec.search_space)
    free = free_axes(spec.search_space, subject.params, estimator.get_params())
    return absolute(free, N_FEATURES)


def _ends(space: SearchSpace) -> list[dict[str, Any]]:
    """Both ends of each range and every value of each choice, one parameter at a time."""
    return [{name: value} for name, axis in space.items() for value in axis.spread(2)]
