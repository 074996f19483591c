"""Gradient boosting on the all-threshold logistic loss, with LightGBM's trees.

sum_i weight_i sum_k log(1 + exp(-t_ik (f(x_i) - b_k)))
"""

from typing import Any

import numpy as np
from scipy import sparse

from ordbench_plugins.numerics.compiled import compiled
from ordbench_plugins.numerics.held_out import Fold, Sample
from ordbench_plugins.numerics.stacking import Judge

_CHECK_EVERY = 5
_FEWEST_IDLE_CHECKS = 3
_IDLE_SHARE = 0.1  # of the rounds so far, over which the held-out loss must have fallen
_LEAST_GAIN = 3e-4
_FARTHEST = 300.0  # well short of where exp overflows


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
        self._judge = Judge(sample.ranks[fold.held], sample.weight[fold.held], sample.n_classes)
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
        return self._judge.loss(self.held_margins())

    def _objective(self, f: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        self._f = f
        _derive(np.exp(-f), self.thresholds, self._sample.ranks, self._weight, self._derivatives)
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
    against: np.ndarray, b: np.ndarray, ranks: np.ndarray, weight: np.ndarray, by_f: np.ndarray
) -> None:
    """Given exp(-f), write the first and second derivatives by f into `by_f`, and move b.

    The move is half of Newton's step, since the next tree will answer the same residuals.
    """
    by_f[:] = 0
    firsts, seconds = by_f[0], by_f[1]
    for k in range(len(b)):  # the rows are the inner loop, so that it vectorises
        odds, pull, bend = np.exp(b[k]), 0.0, 1.0
        for i in range(len(ranks)):
            above = 1 / (1 + odds * against[i])
            first = weight[i] * (above - (1.0 if ranks[i] > k else 0.0))
            second = weight[i] * above * (1 - above)
            firsts[i] += first
            seconds[i] += second
            pull += first
            bend += second
        b[k] = min(max(b[k] + pull / bend / 2, b[k - 1] if k else -_FARTHEST), _FARTHEST)
