"""The training rows' kernel matrix, as much of it as a memory budget allows."""

import math

import numpy as np
from numpy.typing import DTypeLike

from ordbench_plugins.numerics.blocks import each_part, row_blocks
from ordbench_plugins.numerics.kernel_loops import add_rows, dot_rows, mirror
from ordbench_plugins.numerics.kernels import Columns, Kernel
from ordbench_plugins.numerics.rows import Rows, entries_per_row, multiply_into

Lookup = tuple[np.ndarray, np.ndarray, np.ndarray]
_SMALL = 2048  # rows, of which one product beats many smaller ones
_FEWEST_IN_FOCUS = 256
_CHEAP_FEATURES = 40  # with so few, computing a value again costs little more than keeping it
_CHEAP_ROOM = 2**26  # entries. With cheap values, a narrow focus beats the use of more memory
_COPIED_FEATURES = 2**22  # at a time
_PANEL = 512
_LANE = 64  # threads part the columns at its multiples, so that no cut changes a sum's rounding


class Gram:
    """K over the given rows of X, which are then numbered from zero. This one keeps nothing."""

    def __init__(self, kernel: Kernel, X: Rows, rows: np.ndarray) -> None:
        self.kernel, self._X, self._rows = kernel, X, rows
        self.diagonal = kernel.checked_diagonal(X, rows)
        self.dtype: np.dtype = np.dtype(np.float64)
        self.is_whole = False  # whether all of it was computed at the start, and stays

    def block(self, rows: np.ndarray) -> np.ndarray:
        """K[rows][:, rows], computed afresh in float64."""
        return self._columns(rows)(self._points(rows))

    def lookup(self, rows: np.ndarray) -> Lookup:
        """(table, i, j) such that K[rows[a], rows[b]] is table[i[a], j[b]]."""
        distinct, place = np.unique(rows, return_inverse=True)
        return self.block(distinct), place, place

    def add(self, rows: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> None:
        """Add K[:, rows] @ coefficients to `total`."""
        raise NotImplementedError

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """K @ coefficients, at a cost in proportion to the non-zero coefficients."""
        rows, total = np.flatnonzero(coefficients), np.zeros(len(coefficients))
        self.add(rows, coefficients[rows], total)
        return total

    def has(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows cost nothing more to work on."""
        return np.ones(len(rows), dtype=bool)

    def fresh_times(self, coefficients: np.ndarray, at: np.ndarray) -> np.ndarray:
        """(K @ coefficients)[at], from kernel values that are not kept."""
        rows, result = np.flatnonzero(coefficients), np.empty(len(at))
        columns = self._columns(rows)
        for part in row_blocks(len(at), entries_per_row(self._X), _COPIED_FEATURES):
            result[part] = columns.apply(self._points(at[part]), coefficients[rows], self.dtype)
        return result

    def exact_times(self, coefficients: np.ndarray, at: np.ndarray) -> np.ndarray:
        """As `fresh_times` in float64, but a value that symmetry gives is not computed again."""
        total, others = np.zeros(len(coefficients)), coefficients != 0
        ordered = at[np.argsort(others[at], kind="stable")]  # rows that `others` lacks come first
        for start in range(0, len(at), _PANEL):
            panel, rows = ordered[start : start + _PANEL], np.flatnonzero(others)
            across, down = self._both_ways(rows, panel, coefficients)
            others[panel] = False
            total[rows] += across * others[rows]
            total[panel] += down
        return total[at]

    def _both_ways(
        self, rows: np.ndarray, panel: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """K[rows][:, panel] times the panel's coefficients, and its transpose times the rows'."""
        columns, across, down = self._columns(panel), np.empty(len(rows)), {}

        def multiply(block: slice) -> None:
            values = np.empty((block.stop - block.start, len(panel)))
            columns.fill(self._points(rows[block]), values)
            across[block] = values @ coefficients[panel]
            down[block.start] = coefficients[rows[block]] @ values

        columns.each_block(multiply, len(rows))
        return across, np.sum([down[start] for start in sorted(down)], axis=0)

    def _columns(self, rows: np.ndarray) -> Columns:
        return self.kernel.columns(self._X, self._rows[rows])

    def _points(self, rows: np.ndarray) -> Rows:
        return self._X[self._rows[rows]]


class LinearGram(Gram):
    """Works on the feature vectors, so that no n x n matrix exists."""

    def __init__(self, kernel: Kernel, X: Rows, rows: np.ndarray) -> None:
        super().__init__(kernel, X, rows)
        self.features = kernel.features(X[rows])

    def block(self, rows: np.ndarray) -> np.ndarray:
        chosen, products = self.features[rows], np.empty((len(rows), len(rows)))
        multiply_into(chosen, chosen.T.copy(), products)
        return products

    def add(self, rows: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> None:
        total += self.features @ (coefficients @ self.features[rows])


class CachedGram(Gram):
    """Computes rows on first use and, when the budget is spent, drops the least recently used.

    A row is kept only at the columns in `focus`, so a narrower focus leaves room for more rows.
    `add` serves that part of its total, and `add_beyond` the rest.
    """

    def __init__(
        self, kernel: Kernel, X: Rows, rows: np.ndarray, megabytes: float, dtype: DTypeLike
    ) -> None:
        super().__init__(kernel, X, rows)
        n, self.dtype = len(rows), np.dtype(dtype)
        entries = max(int(megabytes * 2**20) // self.dtype.itemsize, _FEWEST_IN_FOCUS**2, n)
        self._memory = np.empty(min(entries, n * n), dtype)
        self._cheap = kernel.name == "rbf" and X.shape[1] <= _CHEAP_FEATURES
        self._room = min(self._memory.size, _CHEAP_ROOM) if self._cheap else self._memory.size
        self._clock = 1
        self.clear()
        if n <= min(_SMALL, self.capacity):
            self._load(self.focus)
            self.is_whole = True

    @property
    def square(self) -> int:
        """The widest focus that holds all its own rows."""
        return math.isqrt(self._room)

    def has(self, rows: np.ndarray) -> np.ndarray:
        return self._slot_of_row[rows] >= 0

    def lookup(self, rows: np.ndarray) -> Lookup:
        if len(rows) > self.capacity and self.capacity < len(self.focus):
            return super().lookup(rows)
        return self._table, self._slots(rows), self._column_of_row[rows]

    def add(self, rows: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> None:
        if len(rows) > self.capacity:  # use the cached rows before others push them out
            order = np.argsort(self._slot_of_row[rows] < 0, kind="stable")
            rows, coefficients = rows[order], coefficients[order]
        sums = np.zeros(len(self.focus))
        for start in range(0, len(rows), self.capacity):
            part = slice(start, start + self.capacity)
            self._add_slots(self._slots(rows[part]), coefficients[part], sums)
        total[self.focus] += sums

    def add_beyond(self, coefficients: np.ndarray, total: np.ndarray) -> None:
        beyond = np.flatnonzero(self._column_of_row < 0)
        total[beyond] += self.fresh_times(coefficients, beyond)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        if len(self.focus) == len(coefficients):
            return super().times(coefficients)
        return self.fresh_times(coefficients, np.arange(len(coefficients)))

    def make_room(self, n_rows: int) -> None:
        """Let the next focus be so wide, as far as the budget allows."""
        self._room = min(max(self._room, n_rows**2), self._memory.size)

    def refocus(self, chosen: np.ndarray, wanted: np.ndarray) -> None:
        """Focus on a mask of rows, and keep the cached rows among `wanted`, unless they are cheap.

        A focus that keeps rows cannot be wider than the last.
        """
        if self._cheap:
            self._lay_out(np.flatnonzero(chosen), wanted[:0])
            return
        staying = np.flatnonzero(chosen[self.focus])
        joining = np.flatnonzero(chosen & (self._column_of_row < 0))
        slots = self._slot_of_row[wanted[chosen[wanted]]]
        slots = np.unique(slots[slots >= 0])
        old_table, kept = self._table, self._row_in_slot[slots]
        self._lay_out(np.concatenate([self.focus[staying], joining]), kept)
        # This can be done in place, since no row moves to a later address.
        for block in row_blocks(len(kept), len(staying)):
            self._table[block, : len(staying)] = old_table[slots[block]].take(staying, axis=1)
        if len(joining) and len(kept):
            columns, new_part = self._columns(joining), self._table[:, len(staying) :]
            columns.each_block(
                lambda block: columns.store(self._points(kept[block]), new_part[block]), len(kept)
            )

    @property
    def can_widen(self) -> bool:
        """Whether the cache is unused, and its values are dear enough for `widen` to pay."""
        dear = isinstance(self._X, np.ndarray) and self._X.shape[1] > _CHEAP_FEATURES
        unused = not self._last_use.any() and len(self.focus) == len(self._rows)
        return (
            dear and unused and self.kernel.is_euclidean and self.capacity >= 2 * _FEWEST_IN_FOCUS
        )

    def widen(self, first: int, end: int, coefficients: np.ndarray) -> np.ndarray:
        """Go from a focus on the rows before `first` to one on those before `end`.

        Only the new rows are computed, and only as far as the diagonal: symmetry gives the rest.
        Returns (K @ coefficients)[first:end], for coefficients of the rows before `first`.
        """
        self.focus, products = np.arange(end), np.empty(end - first)
        sources = self._slots(self.focus[first:])
        rows = np.flatnonzero(self._slot_of_row[:first] >= 0)
        table, slots = self._table, self._slot_of_row[rows]
        each_part(
            lambda part: mirror(table, slots[part], rows[part], sources, first),
            len(rows),
            len(sources),
        )
        each_part(
            lambda part: dot_rows(table, sources[part], coefficients[:first], products[part]),
            len(sources),
            first / 4,
        )
        return products

    def clear(self) -> None:
        """Drop every row, and focus on all columns."""
        self._lay_out(np.arange(len(self._rows)), np.empty(0, np.int64))

    def _lay_out(self, focus: np.ndarray, kept: np.ndarray) -> None:
        self.focus, self._in_focus = focus, self._columns(focus)
        self.capacity = min(len(focus), self._room // len(focus))
        self._table = self._memory[: self.capacity * len(focus)].reshape(self.capacity, -1)
        self._column_of_row, self._slot_of_row = np.full((2, len(self._rows)), -1)
        self._column_of_row[focus] = np.arange(len(focus))
        self._slot_of_row[kept] = np.arange(len(kept))
        self._row_in_slot = np.full(self.capacity, -1)
        self._last_use = np.zeros(self.capacity, dtype=np.int64)  # zero offers a slot for use
        self._row_in_slot[: len(kept)], self._last_use[: len(kept)] = kept, 1

    def _slots(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slot_of_row[rows]
        if self.is_whole:
            return slots
        self._clock += 1
        self._last_use[slots[slots >= 0]] = self._clock
        if slots.min(initial=0) < 0:
            self._load(np.unique(rows[slots < 0]))
        return self._slot_of_row[rows]

    def _load(self, rows: np.ndarray) -> None:
        slots = np.flatnonzero(self._last_use == 0)[: len(rows)]
        if len(slots) < len(rows):
            slots = np.sort(np.argsort(self._last_use, kind="stable")[: len(rows)])
        dropped = self._row_in_slot[slots]
        self._slot_of_row[dropped[dropped >= 0]] = -1
        self._slot_of_row[rows], self._row_in_slot[slots] = slots, rows
        self._last_use[slots] = self._clock
        table = self._table[:, : len(self.focus)]

        def compute(block: slice) -> None:
            points, own = self._points(rows[block]), slots[block]
            if own[-1] - own[0] < len(own):
                self._in_focus.store(points, table[own[0] : own[-1] + 1])
            else:
                values = np.empty((len(own), len(self.focus)), self.dtype)
                table[own] = self._in_focus.store(points, values)

        self._in_focus.each_block(compute, len(rows))
        self._table[slots, self._column_of_row[rows]] = self.diagonal[rows]

    def _add_slots(self, slots: np.ndarray, factors: np.ndarray, sums: np.ndarray) -> None:
        def add(lanes: slice) -> None:
            first = lanes.start * _LANE
            add_rows(self._table, slots, factors, first, sums[first : lanes.stop * _LANE])

        each_part(add, math.ceil(len(sums) / _LANE), len(slots) * _LANE / 4)
