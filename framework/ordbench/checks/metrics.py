"""What the harness relies on in a metric."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from ordbench.checks.check import Check, expect
from ordbench.specs import MetricSpec, Need, Predictions, Task

N_CLASSES = 5
TRUTH = np.arange(60) % N_CLASSES
NOISY = np.clip(TRUTH + np.random.default_rng(0).integers(-2, 3, len(TRUTH)), 0, N_CLASSES - 1)
ALL_ROWS = np.arange(len(TRUTH))


@dataclass(frozen=True)
class Subject:
    spec: MetricSpec
    task: Task

    def predictions(self, y_pred: np.ndarray, rows: np.ndarray = ALL_ROWS) -> Predictions:
        """Only what the metric says that it needs, so that an undeclared need fails."""
        if self.task is Task.REGRESSION:
            given = Predictions(TRUTH[rows] + 1.0, y_pred[rows] + 1.0)
        else:
            given = Predictions(TRUTH[rows], y_pred[rows], N_CLASSES)
        extras = {
            Need.SCORES: y_pred + ALL_ROWS / 1000,
            Need.PROBABILITIES: 0.9 * np.eye(N_CLASSES)[y_pred] + 0.1 / N_CLASSES,
            Need.GROUPS: ALL_ROWS // 10,
        }
        extras = {need: values[rows] for need, values in extras.items()}
        extras[Need.COSTS] = abs(np.arange(N_CLASSES) - np.arange(N_CLASSES)[:, None]) ** 2.0
        return replace(given, **{str(need): extras[need] for need in self.spec.needs})

    def score(self, y_pred: np.ndarray, rows: np.ndarray = ALL_ROWS) -> float:
        value = self.spec.score(self.predictions(y_pred, rows))
        expect(isinstance(value, Real), f"it returned {value!r}: return a number, or NaN")
        return value


def metric_checks(spec: MetricSpec) -> list[Check]:
    functions = [
        prefers_right_answers,
        ignores_the_order_of_rows,
        leaves_its_input_unchanged,
        scores_degenerate_predictions,
        *[counts_a_weight_as_repeated_rows] * (spec.weighted and Need.GROUPS not in spec.needs),
    ]
    return [
        Check(f"{spec.name} ({task} metric)", function, Subject(spec, Task(task)))
        for task in spec.tasks
        for function in functions
    ]


def prefers_right_answers(subject: Subject) -> None:
    right, wrong = subject.score(TRUTH), subject.score(N_CLASSES - 1 - NOISY)
    greater = subject.spec.greater_is_better
    expect(
        right > wrong if greater else right < wrong,
        f"right answers score {right:g} and wrong ones {wrong:g}, with greater_is_better={greater}",
    )


def ignores_the_order_of_rows(subject: Subject) -> None:
    shuffled = np.random.default_rng(0).permutation(ALL_ROWS)
    same = np.isclose(subject.score(NOISY), subject.score(NOISY, shuffled), equal_nan=True)
    expect(same, "the same rows in another order score differently")


def leaves_its_input_unchanged(subject: Subject) -> None:
    given = subject.predictions(NOISY)
    subject.spec.score(given)
    for name, original in vars(subject.predictions(NOISY)).items():
        expect(np.array_equal(getattr(given, name), original), f"it changed {name}")


def counts_a_weight_as_repeated_rows(subject: Subject) -> None:
    counts = ALL_ROWS % 4
    weighted = subject.spec.score(replace(subject.predictions(NOISY), weights=counts * 1.0))
    repeated = subject.score(NOISY, ALL_ROWS.repeat(counts))
    expect(
        np.isclose(weighted, repeated, equal_nan=True), f"it gives {weighted:g} for {repeated:g}"
    )


def scores_degenerate_predictions(subject: Subject) -> None:
    """A constant, a class missing from the truth, and one row: NaN is fine, an exception is not."""
    subject.score(np.zeros_like(TRUTH))
    subject.score(NOISY, np.flatnonzero(TRUTH != 2))
    subject.score(NOISY, ALL_ROWS[:1])
