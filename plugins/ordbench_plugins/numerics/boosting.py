"""Gradient boosting on the all-threshold logistic loss, with LightGBM's trees.

sum_i weight_i sum_k log(1 + exp(-t_ik (f(x_i) - b_k)))
"""

from typing import Any

import numpy as np
from scipy import sparse

from ordbench_plugins.numerics.compiled import compiled
from ordbench_plugins.numerics.held_out import Fold, Sample

_CHECK_EVERY = 5
_FEWEST_IDLE_CHECKS = 3
_IDLE_SHARE = 0.1  # of the rounds so far, over which the held-out loss must have fallen
_LEAST_GAIN = 3e-4
_FARTHEST = 300.0  # exp overflows at twice that


def load_lightgbm() -> Any:
    """Imported only here, since it needs an OpenMP library that not every machine has."""
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise ImportError(
            f"LightGBM cannot be loaded: {error}. Install it with `pip install lightgbm`; on macOS "
            "it also needs `brew install libomp`."
        ) from error
    return lightgbm


def with_matrix_interface(X: Any) -> Any:
    """Boosting libraries know scipy's sparse matrices, and not always its sparse arrays."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


class Run:
    """One sequence of trees and its thresholds.

    Held-out rows stay in LightGBM's data with a weight of zero. So their projections come at no
    cost, and they can join the training later.
    """

    def __init__(self, sample: Sample, fold: Fold, data: Any, params: dict[str, Any]) -> None:
        self.booster = load_lightgbm().Booster(params, data)
        self._varies = any(data.feature_num_bin(place) > 1 for place in range(data.num_feature()))
        self._sample, self._held = sample, fold.held
        self._weight = np.zeros(len(sample.ranks))
        self._weight[fold.train] = sample.weight[fold.train]
        below = (np.bincount(sample.ranks, self._weight, sample.n_classes) + 0.1).cumsum()
        self.thresholds = np.log(below[:-1] / (below[-1] - below[:-1]))
        self._f = np.zeros(len(sample.ranks))
        self._derivatives = np.empty((2, len(sample.ranks)), np.float32)

    def grow(self, rounds: int) -> None:
        for _ in range(rounds if self._varies else 0):  # LightGBM fails if all columns are constant
            self.booster.update(fobj=self._objective)

    def admit_all_rows(self) -> None:
        self._weight = self._sample.weight

    def held_margins(self) -> np.ndarray:
        """As they were before the last tree."""
        return self._f[self._held, None] - self.thresholds

    def held_loss(self) -> float:
        above = self._sample.ranks[self._held, None] > np.arange(len(self.thresholds))
        losses = np.logaddexp(0, np.where(above, -1, 1) * self.held_margins())
        return float(self._sample.weight[self._held] @ losses.sum(axis=1))

    def _objective(self, f: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        self._f = f
        step = _derive(f, self.thresholds, self._sample.ranks, self._weight, self._derivatives)
        # Half of Newton's step, since the next tree will answer the same residuals.
        self.thresholds = np.sort(self.thresholds + step / 2).clip(-_FARTHEST, _FARTHEST)
        return self._derivatives[0], self._derivatives[1]


def grow_while_it_pays(runs: list[Run], most_rounds: int) -> int:
    """Grow all runs in step until their held-out loss stops falling. Return the rounds."""
    losses: list[float] = []
    for done in range(0, most_rounds, _CHECK_EVERY):
        rounds = min(_CHECK_EVERY, most_rounds - done)
        for run in runs:
            run.grow(rounds)
        losses.append(sum(run.held_loss() for run in runs))
        idle = max(_FEWEST_IDLE_CHECKS, int(_IDLE_SHARE * len(losses)))
        # The second term ends the slow fall of the loss on data that is already separated.
        if len(losses) > idle and (
            min(losses[-idle:]) > min(losses[:-idle]) * (1 - _LEAST_GAIN) - _LEAST_GAIN * losses[0]
        ):
            return done + rounds
    return most_rounds


@compiled
def _derive(
    f: np.ndarray, b: np.ndarray, ranks: np.ndarray, weight: np.ndarray, by_f: np.ndarray
) -> np.ndarray:
    """Write the first and second derivatives by f into `by_f`, and return Newton's step for b."""
    odds, pull, bend = np.exp(b), np.zeros(len(b)), np.ones(len(b))
    for i in range(len(f)):
        first, second = 0.0, 0.0
        if weight[i] > 0:
            against = np.exp(-min(max(f[i], -_FARTHEST), _FARTHEST))
            for k in range(len(b)):
                above = 1 / (1 + odds[k] * against)
                miss, variance = above - (ranks[i] > k), above * (1 - above)
                first += miss
                second += variance
                pull[k] += weight[i] * miss
                bend[k] += weight[i] * variance
        by_f[0, i], by_f[1, i] = weight[i] * first, weight[i] * second
    return pull / bend
