"""Training data as the LPs see it, with all that fits to the same data can share."""

from functools import cached_property

import numpy as np

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.lp.dictionary import Group
from ordbench_plugins.numerics.lp.overshoot import probes
from ordbench_plugins.numerics.lp.widths import natural_gammas
from ordbench_plugins.numerics.pairs import distinct_rows, merge_duplicates
from ordbench_plugins.numerics.typical import is_wild


class Sample:
    """Rows with duplicates merged, in an order that depends on the values alone.

    `rows` index the distinct pairs of input and target, and `centres` the distinct inputs. Up to
    `kept_bytes` of the latest kernel matrices are kept.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, kept_bytes: float = 0
    ) -> None:
        self.X, self.centres = X, distinct_rows(X, weight)[0]
        self.rows, self.weight = merge_duplicates(X, y, weight)
        self.y = y[self.rows]
        self._room = kept_bytes // (8 * len(self.rows) * len(self.centres))
        self._groups: dict[Kernel, Group] = {}
        self._gammas: dict[str, tuple[float, float]] = {}

    def group(self, kernel: Kernel) -> Group:
        group = Group(kernel, self.X, self.rows, self.centres)
        if not self._room or callable(kernel.name):
            return group
        self._groups[kernel] = self._groups.pop(kernel, group).stored()
        if len(self._groups) > self._room:
            del self._groups[next(iter(self._groups))]
        return self._groups[kernel]

    def natural_gammas(self, metric: str) -> tuple[float, float]:
        if metric not in self._gammas:
            self._gammas[metric] = natural_gammas(self._typical_points, metric)
        return self._gammas[metric]

    @cached_property
    def probes(self) -> np.ndarray:
        return probes(self._typical_points)

    @cached_property
    def _typical_points(self) -> np.ndarray:
        points = self.X[self.centres].astype(np.float64)
        return points[~is_wild(points)]
