"""The parameters that give an estimator several kernels, and admissible functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ordbench import InputError
from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.lp.sample import Sample
from ordbench_plugins.numerics.lp.widths import gamma_ladder
from ordbench_plugins.solvers.base import COUNT, NOT_NEGATIVE, POSITIVE, KernelEstimator

Gammas = Sequence[float] | float | None
Admissible = Callable[[np.ndarray], Any] | Sequence[Callable[[np.ndarray], Any]] | None

MULTIKERNEL_CONSTRAINTS: dict[str, list[Any]] = {
    "gammas": ["array-like", POSITIVE, None],
    "n_kernels": [COUNT],
}
STAGED_CONSTRAINTS: dict[str, list[Any]] = {
    **MULTIKERNEL_CONSTRAINTS,
    "admissible": [callable, list, tuple, None],
    "theta_penalty": [NOT_NEGATIVE],
}

# For each kernel that has a width, the distance that gamma multiplies.
_METRICS = {"rbf": "sqeuclidean", "matern": "sqeuclidean", "laplacian": "cityblock"}


class MultiKernel(KernelEstimator):
    gammas: Gammas
    n_kernels: int

    @property
    def _has_width(self) -> bool:
        return str(self.kernel) in _METRICS

    def _kernels(self, sample: Sample, weight: np.ndarray) -> list[Kernel]:
        """The kernels, widest first."""
        gammas: Any = self.gammas
        if np.ndim(gammas):
            gammas = np.asarray(gammas)
            numbers = gammas.ndim == 1 and gammas.size and gammas.dtype.kind in "iuf"
            if not (numbers and np.all(np.isfinite(gammas) & (gammas > 0))):
                raise InputError(f"gammas must be positive numbers, not {self.gammas!r}.")
            gammas = np.sort(gammas)
        elif self._has_width:
            widest, narrowest = sample.natural_gammas(_METRICS[self.kernel])
            gammas = gamma_ladder(widest, gammas or narrowest, self.n_kernels)
        else:
            gammas = [gammas or "robust"]
        kernels = [self._make_kernel(gamma, sample.X, weight) for gamma in gammas]
        self.gammas_ = np.array([kernel.gamma for kernel in kernels])
        return kernels


class Semiparametric:
    admissible: Admissible

    def _admissible_values(self, X: np.ndarray) -> np.ndarray:
        functions = [self.admissible] if callable(self.admissible) else self.admissible or []
        columns = [np.empty((len(X), 0))]
        for function in functions:
            if not callable(function):
                raise InputError(f"admissible must hold functions of X, not {function!r}.")
            name = getattr(function, "__name__", repr(function))
            values = np.asarray(function(X), dtype=np.float64)
            if values.ndim not in (1, 2) or len(values) != len(X):
                raise InputError(
                    f"The admissible function {name} must give a value or a row of values for "
                    f"each of the {len(X)} rows, but gave shape {values.shape}."
                )
            if not np.isfinite(values).all():
                raise InputError(f"The admissible function {name} gave NaN or infinity.")
            columns.append(values)
        return np.column_stack(columns)
