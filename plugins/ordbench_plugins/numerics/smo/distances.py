"""Squared distances in feature space within a working set, copied from the kernel on first use.

They are all that SMO needs of the kernel and, unlike its values, keep their digits in float32.
"""

import numpy as np

from ordbench_plugins.numerics.blocks import each_part
from ordbench_plugins.numerics.gram import Gram
from ordbench_plugins.numerics.smo.loops import Block, fill_rows

_NO_SINGLE, _NO_DOUBLE = np.empty((0, 0), np.float32), np.empty((0, 0))


class Distances:
    """In multiples of `unit`, the size of the kernel's values. Blocks share their memory."""

    def __init__(self, gram: Gram, unit: float) -> None:
        self.gram, self.unit = gram, unit
        self._memory = np.empty(0, np.float32)

    def among(self, rows: np.ndarray, likely: np.ndarray) -> Block:
        """Rows may repeat. Those at the places `likely` are made at once, on all threads."""
        size = len(rows)
        if len(self._memory) < size**2:
            self._memory = np.empty(4 * size**2, np.float32)
        table, slots, columns = self.gram.lookup(rows)
        block = Block(
            self._memory[: size**2].reshape(size, size),
            np.zeros(size, dtype=bool),
            *((table, _NO_DOUBLE) if table.dtype == np.float32 else (_NO_SINGLE, table)),
            slots,
            columns.astype(np.uint32),
            columns.argsort(kind="stable").astype(np.uint32),
            self.gram.diagonal[rows],
            self.unit,
        )
        each_part(lambda part: fill_rows(block, likely[part]), len(likely), size)
        return block
