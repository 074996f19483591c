"""OCVM's problem with f restricted to a basis, solved by streaming over the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.linalg.blas import get_blas_funcs
from scipy.linalg.lapack import dtrtri

from ordbench_plugins.numerics.blocks import share_blocks
from ordbench_plugins.numerics.kernels import Columns
from ordbench_plugins.numerics.ocvm.loss import Loss
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.numerics.rows import entries_per_row

_PASS_ENTRIES = 2**17
_HESSIAN_ENTRIES = 2**22
_HESSIAN_ROWS_PER_COLUMN = (4, 12)
_FREE_HESSIAN_WORK = 2e9  # a small basis can afford many more rows


@dataclass(frozen=True)
class Point:
    """`x` holds w in orthonormal coordinates, then b. `gradient` is half of P's."""

    x: np.ndarray
    f: np.ndarray
    objective: float
    gradient: np.ndarray


class Restricted:
    """`root` is the Cholesky factor of the basis's kernel matrix. `rows` of None means all."""

    def __init__(
        self,
        columns: Columns,
        root: np.ndarray,
        X: np.ndarray,
        rows: np.ndarray | None,
        loss: Loss,
        dtype: type[np.floating],
    ) -> None:
        self.columns, self.root, self.loss = columns, root, loss
        self._X, self._rows, self._dtype = X, rows, dtype
        self.hessian: tuple[np.ndarray, bool] | None = None
        self.steps = 0

    def coefficients(self, x: np.ndarray) -> np.ndarray:
        w = x[: len(self.columns)]
        return solve_triangular(self.root, w, lower=True, trans="T", check_finite=False)

    def minimise(
        self, x: np.ndarray, tol: float, most_steps: int, certify: bool, trace: Trace | None
    ) -> tuple[Point, float]:
        """Quasi-Newton steps from a sampled Hessian. Returns the last point and its gap.

        The gap is a duality gap if `certify`, and else the decrease that one more step promises.
        """
        point, size = self._evaluate(x), len(self.columns)
        history: list[tuple[np.ndarray, np.ndarray]] = []
        steps_per_hessian = max(size // 128, 1)  # a large one is dear
        while True:
            if self.hessian is None or len(history) >= steps_per_hessian:
                self.hessian, history = self._factorise_hessian(point), []
            direction = -self._inverse_hessian_times(point.gradient, history)
            promised = -point.gradient @ direction
            gap = min(
                (point.gradient @ point.gradient if certify else promised) / point.objective, 1
            )
            if trace is not None:
                trace.record(point.objective, gap)
            if gap <= tol or self.steps >= most_steps:
                return point, gap
            self.steps += 1
            trial = self._evaluate(point.x + direction)
            if not trial.objective <= point.objective - promised / 10:
                w, dw = point.x[:size], direction[:size]
                start, change = (point.f, point.x[size:]), (trial.f - point.f, direction[size:])
                step = self.loss.best_step(start, change, w @ dw, dw @ dw)
                trial = self._evaluate(point.x + step * direction)
            moved, bent = trial.x - point.x, trial.gradient - point.gradient
            if not moved @ bent > 0:
                return point, gap  # only rounding is left
            history.append((moved, bent))
            point = trial

    def _take(self, rows: np.ndarray | slice) -> np.ndarray:
        return self._X[rows if self._rows is None else self._rows[rows]]

    def _evaluate(self, x: np.ndarray) -> Point:
        """One pass: each kernel block gives f, and then its part of the gradient."""
        size, f = len(self.columns), np.empty(len(self.loss.ranks))
        coefficients, b = self.coefficients(x).astype(self._dtype), x[size:]

        def run(blocks: list[slice]) -> tuple[float, np.ndarray]:
            value, gradient = 0.0, np.zeros(len(x))
            buffer = np.empty((blocks[0].stop - blocks[0].start, size), self._dtype)
            for block in blocks:
                kernel = self.columns.fill(self._take(block), buffer[: block.stop - block.start])
                f[block] = kernel @ coefficients
                part, by_f, by_b = self.loss.on(block)(f[block], b)
                value += part
                gradient[:size] += by_f.astype(self._dtype) @ kernel
                gradient[size:] += by_b
            return value, gradient

        shares = share_blocks(run, len(f), max(size, entries_per_row(self._X)), _PASS_ENTRIES)
        gradient = np.sum([share[1] for share in shares], axis=0)
        gradient[:size] = solve_triangular(
            self.root, gradient[:size], lower=True, check_finite=False
        )
        return Point(x, f, x @ x + sum(share[0] for share in shares), x + gradient)

    def _factorise_hessian(self, point: Point) -> tuple[np.ndarray, bool]:
        size, b = len(self.columns), point.x[len(self.columns) :]
        rows, boost = self._hessian_rows(point)
        whiten = np.asfortranarray(dtrtri(self.root, lower=True)[0], self._dtype)
        multiply_triangular = get_blas_funcs("trmm", (whiten,))

        def run(blocks: list[slice]) -> np.ndarray:
            hessian = np.zeros((len(point.x), len(point.x)))
            for block in blocks:
                chosen = rows[block]
                terms = self.loss.on(chosen).curvature(point.f[chosen], b) * boost[block, None]
                scale = np.sqrt(terms.sum(axis=1))[:, None]
                kernel = self.columns.fill(
                    self._take(chosen), np.empty((len(chosen), size), self._dtype)
                )
                features = multiply_triangular(1, whiten, kernel.T, lower=True, overwrite_b=True).T
                features *= scale.astype(self._dtype)
                hessian[:size, :size] += features.T @ features
                hessian[size:, :size] -= (terms / scale).T.astype(self._dtype) @ features
                hessian[size:, size:] += np.diag(terms.sum(axis=0))
            return hessian

        shares = share_blocks(
            run, len(rows), len(point.x) + entries_per_row(self._X), _HESSIAN_ENTRIES
        )
        hessian = sum(shares, np.eye(len(point.x)))
        rounding = 100 * np.finfo(self._dtype).eps
        hessian.flat[:: len(hessian) + 1] *= 1 + rounding
        return cho_factor(hessian, lower=True, overwrite_a=True, check_finite=False)

    def _hessian_rows(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """Rows with a loss, and the inverse of the chance with which each was drawn."""
        size = len(self.columns)
        # A rougher Hessian needs more passes, which are cheap if the rows are few.
        per_column = np.clip(len(point.f) / 4 / size, *_HESSIAN_ROWS_PER_COLUMN)
        wanted = max(per_column * size, _FREE_HESSIAN_WORK / max(size, 100) ** 2)
        rows = np.flatnonzero(self.loss(point.f, point.x[size:])[1])
        if not point.f.any():  # at the start a row's pulls up and down can cancel
            rows = np.flatnonzero(self.loss.weight)
        drawn, boost = draw_by_class(self.loss.on(rows), wanted)
        rows = rows[drawn]
        # Few others may touch a basis row's own function, so a sample could miss it altogether.
        own = self.columns.rows[:0] if self.columns.kernel.is_linear else self.columns.rows
        if self._rows is not None:
            own = self._rows.searchsorted(own)
        own = own[~np.isin(own, rows)]
        own = own[self.loss.on(own).curvature(point.f[own], point.x[size:]).any(axis=1)]
        return np.concatenate([rows, own]), np.concatenate([boost, np.ones(len(own))])

    def _inverse_hessian_times(
        self, vector: np.ndarray, history: list[tuple[np.ndarray, np.ndarray]]
    ) -> np.ndarray:
        """The sampled inverse, corrected by BFGS for what the steps since have shown."""
        if not history:
            return cho_solve(self.hessian, vector, check_finite=False)
        moved, bent = history[-1]
        along = moved @ vector / (moved @ bent)
        result = self._inverse_hessian_times(vector - along * bent, history[:-1])
        return result + (along - bent @ result / (moved @ bent)) * moved


def draw_by_class(loss: Loss, wanted: float) -> tuple[np.ndarray, np.ndarray]:
    """About `wanted` rows, favouring rare classes and heavy rows, and 1 / each one's chance."""
    counted = loss.weight > 0
    counts = np.maximum(np.bincount(loss.ranks[counted], minlength=loss.n_thresholds + 1), 1)
    share = np.maximum(1 / counts.sum(), 0.2 / (len(counts) * counts))
    chance = np.multiply(
        loss.weight, 0.5 / (loss.weight.sum() or 1.0), out=np.empty(len(counted), np.float32)
    )
    np.maximum(chance, share.astype(np.float32)[loss.ranks], out=chance)
    chance *= wanted
    draws = np.random.default_rng(0).random(len(counted), dtype=np.float32)
    rows = np.flatnonzero(counted & (draws < chance))
    return rows, 1 / np.minimum(chance[rows], 1.0, dtype=np.float64)
