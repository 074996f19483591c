"""The whole LP, and the certificate that any answer is held to."""

from collections.abc import Callable

import numpy as np

from ordbench_plugins.numerics.lp.dictionary import Dictionary
from ordbench_plugins.numerics.lp.free import FreeBasis
from ordbench_plugins.numerics.lp.interior import Restricted
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.progress import relative_gap

# Up to here, even a function for every row leaves room for the working matrices.
ROWS_ALWAYS_SOLVED = 10_000
_MOST_ENTRIES = 130_000_000


class TooManyFunctionsError(Exception):
    """The working set has outgrown the memory that a fit on many rows may take."""


def room_for(n_rows: int) -> int | None:
    """How many functions a working set on so many rows may hold, if there is a limit."""
    return _MOST_ENTRIES // n_rows if n_rows > ROWS_ALWAYS_SOLVED else None


def require_room(n_functions: int, n_rows: int) -> None:
    if (room := room_for(n_rows)) and n_functions > room:
        raise TooManyFunctionsError(room)


class Problem:
    """`free` holds orthonormal rows, and the loss bends between -1 and 1.

    `bound` is the best lower bound on the optimum that has been proved so far.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        basis: FreeBasis,
        loss: Loss,
        record: Callable[[float, float], None],
    ) -> None:
        self.dictionary, self.free, self.loss = dictionary, basis.atoms, loss
        self._table = basis.table
        self.bound = 0.0
        # An objective this small is the rounding error of the predictions.
        self.negligible = min(1e-11 * loss.cost.sum(), 1e-6 * dictionary.penalty.max())
        self._record = record

    def restricted(self, columns: np.ndarray, *, overwrite: bool = False) -> Restricted:
        """The LP on `columns`. With `overwrite`, it may take the memory of the last such LP."""
        n_free, n_rows = self.free.shape
        if overwrite and n_free + len(columns) <= len(self._table):
            atoms = self._table[: n_free + len(columns)]
        else:
            require_room(2 * n_free + len(columns), n_rows)
            atoms = np.empty((n_free + len(columns), n_rows))
            atoms[:n_free] = self.free
        self.dictionary.fill(columns, atoms[n_free:])
        return Restricted(atoms, self.dictionary.penalty[columns], self.loss)

    def price(self, u: np.ndarray) -> np.ndarray:
        """Price every column at the rows' dual `u`, and raise `bound` to what `u` proves.

        The dual asks that U'u = 0, that u lie in its box and that no price exceed 1. Scaling u
        down mends the prices and keeps the rest.
        """
        multipliers = self.loss.multipliers(u - self.free @ u @ self.free)
        u = self.loss.pull(multipliers)
        prices = self.dictionary.price(u)
        if np.linalg.norm(self.free @ u) <= 1e-9 * np.linalg.norm(u):
            value = float(np.sum(self.loss.margin * multipliers))
            self.bound = max(self.bound, value / prices.max(initial=1.0))
        return prices

    def gap(self, objective: float) -> float:
        return relative_gap(objective, self.bound) if objective > self.negligible else 0.0

    def report(self, objective: float) -> None:
        self._record(objective, self.gap(objective))
