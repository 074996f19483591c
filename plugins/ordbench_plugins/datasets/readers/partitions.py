"""A folder of ORCA partitions: train_x.0, test_x.0, train_x.1, and so on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.readers.svmlight import stack_matrices
from ordbench_plugins.datasets.tables.spelling import counted, listed
from ordbench_plugins.datasets.tables.table import Cells, Table

_PARTITION = re.compile(r"(train|test)_(.+)[.-](\d+)(\.(arff|libsvm))?(\.(gz|bz2|xz|zip))?")
# ORCA's own collection keeps each form in a folder named for the program that reads it.
_FOLDERS = (".", "matlab", "weka", "libsvm")


def read_partitions(folder: Path, read: Callable[[Path], Iterable[Table]]) -> Table:
    """Stacks the files. They cannot share rows, as each split is often scaled on its own."""
    paths = _find_files(folder)
    tables, parts, cells = [], [], 0
    for part, path in enumerate(paths):
        for table in read(path):
            tables.append(table)
            parts.append(np.full(len(table.rows), part))
            cells += len(table.rows) * len(table.columns)
            limits.check_cells(str(folder), cells)
    first = tables[0]
    for table in tables:
        if list(table.columns) != list(first.columns):
            raise InputError(
                f"{table.source} has other columns than {first.source} "
                f"({len(table.columns)} against {len(first.columns)})"
            )
    return replace(
        first,
        source=str(folder),
        columns={name: _stack([table.columns[name] for table in tables]) for name in first.columns},
        rows=np.concatenate([table.rows for table in tables]),
        matrix=None if first.matrix is None else stack_matrices([t.matrix for t in tables]),
        files=[path.absolute() for path in paths],
        parts=np.concatenate(parts),
    ).noting(
        f"{counted(len(paths) // 2, 'published split')}, stacked; "
        f"the first has {len(first.rows)} training and {len(tables[1].rows)} test rows"
    )


def _stack(parts: list[Cells]) -> Cells:
    kind = parts[0].type if len({cells.type for cells in parts}) == 1 else pa.string()
    return pa.chunked_array([chunk for cells in parts for chunk in cells.cast(kind).chunks], kind)


def _find_files(folder: Path) -> list[Path]:
    """The training and the test file of each split, in turn."""
    for inner in _FOLDERS:
        paths = (folder / inner).glob("*")
        if matches := {p: match for p in paths if (match := _PARTITION.fullmatch(p.name))}:
            break
    names = sorted({match[2] for match in matches.values()})
    if not names:
        raise InputError(
            f"{folder} is a folder with no partitions such as train_x.0 and test_x.0; "
            "to read one file, name it in dataset.path"
        )
    if len(names) > 1:
        raise InputError(f"{folder} mixes the partitions of {listed(names)}; give each a folder")
    found = {(int(match[3]), match[1]): path for path, match in matches.items()}
    numbers = sorted({number for number, _ in found})
    wanted = [(number, side) for number in numbers for side in ("train", "test")]
    for number, side in wanted:
        if (number, side) not in found:
            raise InputError(f"{folder} lacks {side}_{names[0]}.{number}")
    return [found[key] for key in wanted]
