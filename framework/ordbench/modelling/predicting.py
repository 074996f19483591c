"""Streams a file of new rows through a model, into a CSV file."""

from __future__ import annotations

import csv
import io
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv
from scipy import sparse

from ordbench.modelling.outputs import output_file
from ordbench.protocol.experience import Novelty
from ordbench.protocol.pipeline import PREDICTION, FittedPipeline, both_outputs
from ordbench.protocol.preprocessing import Preprocessor
from ordbench.registry import discover
from ordbench.report.formatting import counted
from ordbench.specs import Reading

# Encoding can make rows a hundred times as wide as they were read, and a solver's kernel more so.
MOST_CELLS = 4_000_000
MOST_ROWS = 20_000
FORMULA = r"^[=+\-@\t\r]"
NUMBER = r"^[+-]?\d*[.,]?\d+([eE][+-]?\d+)?$"

Batch = tuple[pd.DataFrame, Any]  # the ids, and the features


@dataclass(frozen=True)
class Written:
    n_rows: int
    remarks: list[str]


def predict_file(
    pipeline: FittedPipeline, source: Path, out: Path, keys: Mapping[str, Any]
) -> Written:
    """`keys` say how the file is written, as for `Reading.batches`."""
    known = pipeline.preprocessor
    reading = pipeline.reading or _reading_for(known)
    novelty = pipeline.experience and Novelty(pipeline.experience, pipeline.dates)
    width = (
        len(known.mean_) + sum(map(len, known.categories_.values())) + len(pipeline.classes or ())
    )
    size = int(np.clip(MOST_CELLS // max(width, 1), 1, MOST_ROWS))
    n_rows = n_marked = 0
    with (
        output_file(out) as (draft, check_interrupt),
        draft.open("wb") as file,
        warnings.catch_warnings(record=True) as caught,
        ThreadPoolExecutor(1) as reader,
    ):
        warnings.simplefilter("always", UserWarning)
        for ids, X in _read_ahead(reading.batches(source, **keys), reader):
            if pipeline.reading is None and isinstance(X, pd.DataFrame):
                X = X.set_axis(known.features, axis=1)
            if novelty:
                novelty.count(X)
            for start in range(0, X.shape[0], size):
                part = slice(start, start + size)
                table, marked = _as_text(_table(pipeline, ids[part], X[part]))
                if not n_rows:
                    file.write(_header(table.column_names))
                write_csv(table, file, WriteOptions(include_header=False))
                n_rows, n_marked = n_rows + len(table), n_marked + marked
                check_interrupt()
    remarks = list(dict.fromkeys(str(warning.message) for warning in caught))
    remarks += novelty.remarks() if novelty else [_NO_EXPERIENCE]
    if n_marked:
        remarks.append(
            f"an apostrophe is put before {counted(n_marked, 'cell')} that a spreadsheet would "
            "take for a formula"
        )
    return Written(n_rows, remarks)


_NO_EXPERIENCE = (
    "this model does not hold its training ranges, so unusual cells are not counted: save it anew"
)


def _reading_for(known: Preprocessor) -> Reading:
    """For a model whose rows came from no table: that of a small table with its columns."""
    load = next(spec.load for spec in discover().datasets.values() if spec.reads_tables)
    y, shape = [0.5, 1.5], (2, known.n_features_in_)
    if known.columns_ is None:
        X = sparse.csr_array(shape) if known.sparse_ else np.zeros(shape)
        return load(path=X, y=y).reading  # type: ignore[return-value]
    labelled = [*known.categories_, *known.orders_, *known.text]
    columns = {str(name): ["a", "b"] if name in labelled else [0, 1] for name in known.columns_}
    target = "_" * (1 + max(map(len, columns)))
    texts = [str(name) for name in known.text]
    kept = [name for name in columns if name not in texts]
    table = pd.DataFrame(columns | {target: y})
    return load(path=table, target=target, keep=kept, text=texts, group=False).reading  # type: ignore[return-value]


def _read_ahead(batches: Iterator[Batch], reader: Executor) -> Iterator[Batch]:
    """The next one is read while this one is predicted, as Arrow frees the interpreter's lock."""
    coming = reader.submit(next, batches, None)
    while batch := coming.result():
        coming = reader.submit(next, batches, None)
        yield batch


def _table(pipeline: FittedPipeline, ids: pd.DataFrame, X: Any) -> pa.Table:
    predicted, chances = both_outputs(pipeline, pipeline.preprocessor.transform(X))
    if labels := pipeline.classes:
        is_whole = pipeline.ordered_classes_.dtype.kind in "iu"
        predicted = pa.array(labels if is_whole else list(map(str, labels))).take(predicted)
    columns = {PREDICTION: predicted} | chances
    named = {f"{n}_id" if n in columns else n: pa.array(cells) for n, cells in ids.items()}
    return pa.table(named | columns)


def _as_text(table: pa.Table) -> tuple[pa.Table, int]:
    """With an apostrophe before text that would be a formula, and the number of such cells."""
    columns, count = [], 0
    for cells in table.columns:
        if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
            cells, marked = _marked(cells)
            count += marked
        columns.append(cells)
    return pa.table(columns, table.column_names), count


def _marked(cells: Any) -> tuple[Any, int]:
    if not pc.any(risky := pc.match_substring_regex(cells, FORMULA)).as_py():
        return cells, 0
    risky = pc.and_not(risky, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells), pc.sum(risky).as_py()


def _header(names: list[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(_marked(pa.array(names))[0].to_pylist())
    return line.getvalue().encode()
