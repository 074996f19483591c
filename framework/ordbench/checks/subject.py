"""A solver under test on one task, with the small problems that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordbench.checks.check import expect
from ordbench.protocol import scoring
from ordbench.protocol.estimators import estimator_for_split
from ordbench.protocol.fitting import fit
from ordbench.protocol.recipe import Recipe, Tuning
from ordbench.protocol.splits import Splitting
from ordbench.protocol.targets import Targets
from ordbench.registry import discover
from ordbench.specs import Dataset, MetricSpec, Predictions, SolverSpec, Task

N_ROWS = 160
N_FEATURES = 3


@dataclass(frozen=True)
class Subject:
    spec: SolverSpec
    params: Mapping[str, Any]
    task: Task

    def problem(
        self, noise: float = 0.0, ranks: Sequence[int] = (0, 1, 2, 3), seed: int = 0
    ) -> Dataset:
        """Standardised rows whose target rises with two of their features, in ranks of one size."""
        rng = np.random.default_rng(seed)
        X = rng.uniform(-np.sqrt(3), np.sqrt(3), size=(N_ROWS, N_FEATURES))
        y = 0.96 * X[:, 0] + 0.28 * X[:, 1] + noise * rng.normal(size=N_ROWS)
        if self.task is Task.REGRESSION:
            return Dataset(X, y)
        scale = np.array([rank for rank in ranks if rank < (self.spec.max_classes or np.inf)])
        bins = y.argsort().argsort() * len(scale) // N_ROWS
        return Dataset(X, scale[bins], classes=range(scale.max() + 1))

    def probes(self) -> np.ndarray:
        return np.random.default_rng(1).normal(size=(500, N_FEATURES))

    def estimator(self, problem: Dataset, **params: Any) -> Any:
        return estimator_for_split(self.spec, {**self.params, **params}, problem, seed=0)

    def fit(self, problem: Dataset, **params: Any) -> Any:
        model = self.estimator(problem, **params)
        model.fit(problem.X.copy(), problem.y.copy())
        return model


def held_out(
    spec: SolverSpec, params: Mapping[str, Any], problem: Dataset, tuning: Tuning
) -> Predictions:
    """The predictions of one split, as a study makes them."""
    metric = MetricSpec("error", lambda p: relative_error(p.y_true, p.y_pred), tasks=tuple(Task))
    recipe = Recipe(spec, params, [metric], Splitting(discover().splitters["auto"]), tuning)
    split = recipe.splitting.splits(problem, seed=0)[0]
    pipeline = fit(recipe, problem, split.train, split.seed).pipeline
    return scoring.gather(
        problem, split.test, scoring.predict(pipeline, [], problem, split.test)[0]
    )


def targets_of(problem: Dataset) -> Targets:
    return Targets(None if problem.classes is None else len(problem.classes))


def predict(model: Any, problem: Dataset, X: np.ndarray) -> np.ndarray:
    """As the harness reads it, which raises on anything but finite values or known ranks."""
    return targets_of(problem).predict(model, X.copy())


def outputs(model: Any, problem: Dataset, X: np.ndarray) -> np.ndarray:
    """Predictions beside scores, which show a difference too small to change a rank."""
    scores = targets_of(problem).scores(model, X.copy())
    expect(scores.shape == (len(X),), f"got {len(scores)} scores for {len(X)} rows")
    return np.column_stack([predict(model, problem, X), scores])


def expect_same(first: np.ndarray, second: np.ndarray, otherwise: str) -> None:
    expect(np.allclose(first, second, rtol=1e-4, atol=1e-4), otherwise)


def relative_error(y_true: Any, y_pred: Any) -> float:
    """The mean absolute error, as a share of the best constant's."""
    y_true = np.asarray(y_true)
    return float(np.abs(y_true - y_pred).mean() / np.abs(y_true - np.median(y_true)).mean())
