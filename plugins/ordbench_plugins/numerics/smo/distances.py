"""Squared distances in feature space within a working set, copied from the kernel on first use.

They are all that SMO needs of the kernel and, unlike its values, keep their digits in float32.
"""

from functools import cached_property

import numpy as np

from ordbench_plugins.numerics.blocks import each_part
from ordbench_plugins.numerics.gram import Gram
from ordbench_plugins.numerics.smo.loops import Block, Variables, fill_rows

_NO_SINGLE, _NO_DOUBLE = np.empty((0, 0), np.float32), np.empty((0, 0))
_NO_PLACES = np.empty(0, np.int64)
_FEW_ROWS = 1024  # whose kernel stays in the processor's cache, so that copying ahead gains nothing
_COPY_COST = 5  # of one distance, next to its part in a step


class Distances:
    """In multiples of `unit`, the size of the kernel's values."""

    def __init__(self, gram: Gram, unit: float) -> None:
        self.gram, self.unit = gram, unit
        self._memory = np.empty(0, np.float32)

    def among(
        self, working: Variables, free: np.ndarray, likely_steps: int
    ) -> tuple[Block, np.ndarray]:
        """A block that lasts until the next call, and each variable's place in it.

        With few thresholds there are no places: the block is in the variables' own order.
        """
        rows, places, n = working.row, _NO_PLACES, len(self.gram.diagonal)
        if len(working.starts) > 3:
            present = np.zeros(n, dtype=bool)
            present[rows] = True
            rows = np.flatnonzero(present)
            if self.gram.is_whole and likely_steps * (n - len(rows)) <= _COPY_COST * len(rows) ** 2:
                return self._whole, working.row
            places = np.searchsorted(rows, working.row)
            free = np.bincount(places, free, len(rows)) > 0
        if len(self._memory) < len(rows) ** 2:
            self._memory = np.empty(4 * len(rows) ** 2, np.float32)
        block, needed = self._block(rows, self._memory), np.flatnonzero(free)
        if n > _FEW_ROWS:
            table = block.single if len(block.single) else block.double
            each_part(lambda part: fill_rows(block, table, needed[part]), len(needed), len(rows))
        return block, places

    @cached_property
    def _whole(self) -> Block:
        n = len(self.gram.diagonal)
        return self._block(np.arange(n), np.empty(n * n, np.float32))

    def _block(self, rows: np.ndarray, memory: np.ndarray) -> Block:
        table, slots, columns = self.gram.lookup(rows)
        return Block(
            memory[: len(rows) ** 2].reshape(len(rows), -1),
            np.zeros(len(rows), dtype=bool),
            table if table.dtype == np.float32 else _NO_SINGLE,
            table if table.dtype == np.float64 else _NO_DOUBLE,
            slots,
            columns,
            self.gram.diagonal[rows],
            self.unit,
        )
