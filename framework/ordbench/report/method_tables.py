"""The tables of the methods section."""

from __future__ import annotations

import statistics
from collections import Counter
from pathlib import PurePath
from typing import Any

from ordbench.records import RunRecord
from ordbench.report.comparison import Cell, grouped
from ordbench.report.formatting import ABSENT, listed, span
from ordbench.report.table import Entry, Table, table_of_words

UNRECORDED = "not recorded"
# They say more about a fit, and change nothing in it.
WATCHING = ("trace", "verbose")
# The words on splitting and preprocessing say what came of these.
SAID_ALREADY = ("protocol.kind", "protocol.grouped", "protocol.standardize")


def datasets(cells: list[Cell]) -> Table:
    rows = []
    for label, run in _one_run_each(cells, "dataset").items():
        data, counts = run.data, [count for count in run.data.counts if count]
        classes, imbalance = [ABSENT if data.task == "regression" else UNRECORDED] * 2
        if counts:
            classes, imbalance = str(len(data.classes)), f"{max(counts) / min(counts):.1f}"
        file = run.key.path and f"the file {PurePath(run.key.path).name}"
        source = Entry(
            data.credit or file or data.description or UNRECORDED, citation=data.citation
        )
        numbers = [f"{data.rows:,}", f"{data.features:,}", classes, imbalance]
        rows.append([Entry(label), source, Entry(data.target or UNRECORDED), *map(Entry, numbers)])
    header = ["Data set", "Source", "Target", "Rows", "Features", "Classes", "Imbalance"]
    notes = ["Imbalance is the rows of the largest class over those of the smallest."]
    return Table("Data sets", header, rows, [], notes, 3, "data-sets")


def splits(cells: list[Cell]) -> Table:
    shared, rows = {cell.dataset: cell.shared for cell in cells}, []
    for label, run in _one_run_each(cells, "dataset").items():
        keys = {k: v for k, v in run.key.part("protocol.", "seed").items() if k not in SAID_ALREADY}
        used = [split for split in run.splits.values() if split.index < shared[label]]
        sizes = [
            span(getattr(s, side) for s in used) if used else ABSENT
            for side in ("n_train", "n_test")
        ]
        how = run.data.splitting or UNRECORDED
        texts = [label, how, _settings(keys, "protocol."), str(shared[label]), *sizes]
        rows.append([Entry(text) for text in texts])
    header = ["Data set", "Rows were split", "Settings", "Splits", "Training rows", "Test rows"]
    return Table("Splits", header, rows, [], [], 3, "splits")


def notes(cells: list[Cell]) -> Table | None:
    runs = _one_run_each(cells, "dataset").items()
    rows = [[label, "; ".join(run.data.notes)] for label, run in runs if run.data.notes]
    header = ["Data set", "Notes"]
    return table_of_words("Preparation of the data", "preparation", header, rows) if rows else None


def solvers(cells: list[Cell]) -> Table:
    rows = []
    for label, run in _one_run_each(cells, "solver").items():
        method = run.method
        fixed = {k: v for k, v in method.params.items() if v is not None and k not in WATCHING}
        if "solver.random_state" not in run.key.params:  # Each split sets its own.
            fixed.pop("random_state", None)
        what = f"{method.name}: " * (method.name not in label) + (method.description or UNRECORDED)
        if not method.description and run.data.splitting:
            what = run.key.params.get("solver._target_", method.name)
        settings = _settings(fixed or run.key.part("solver."), "solver.") or ABSENT
        rows.append([Entry(label), Entry(what, citation=method.citation), Entry(settings)])
    return Table("Solvers", ["Solver", "Method", "Fixed parameters"], rows, [], [], 3, "solvers")


def spaces(cells: list[Cell]) -> Table | None:
    """A solver's space can differ between data sets, as between tasks."""
    rows = []
    for label, runs in grouped(cells, lambda cell: cell.solver).items():
        tuned = [cell for cell in runs if cell.run.method.space]
        axes = [(n, _axis(a, c), c.dataset) for c in tuned for n, a in c.run.method.space.items()]
        for (name, text), own in grouped(axes, lambda axis: axis[:2]).items():
            where = f" (on {listed(dataset for *_, dataset in own)})" * (len(own) < len(tuned))
            rows.append([label, name, text + where])
    header = ["Solver", "Parameter", "Searched"]
    return table_of_words("Search spaces", "search-spaces", header, rows) if rows else None


def chosen(cells: list[Cell]) -> Table | None:
    rows = []
    for cell in cells:
        used = [split for split in cell.run.finished if split.index < cell.shared]
        names = dict.fromkeys(name for split in used for name in split.chosen)
        values = [f"{n} {_typical([s.chosen[n] for s in used if n in s.chosen])}" for n in names]
        edges = listed(f"{name} in {n} of {len(used)}" for name, n in on_edges(cell).items())
        if values:
            flag = edges or (ABSENT if cell.run.data.splitting else UNRECORDED)
            texts = map(Entry, (cell.dataset, cell.solver, "; ".join(values)))
            rows.append([*texts, Entry(flag, flawed=bool(edges))])
    notes = [
        "The median over splits, with the range. A value on an edge was the least or the greatest"
        " that the search tried, so a better one may lie beyond it."
    ]
    header = ["Data set", "Solver", "Chosen", "Splits on an edge"]
    return Table("Chosen values", header, rows, [], notes, 4, "chosen-values") if rows else None


def on_edges(cell: Cell) -> Counter[str]:
    """For each parameter, the number of splits in which it was chosen on an edge."""
    return Counter(name for s in cell.run.finished if s.index < cell.shared for name in s.edges)


def _one_run_each(cells: list[Cell], kind: str) -> dict[str, RunRecord]:
    """For each label, the run that recorded most."""
    return {
        label: max(
            (cell.run for cell in own),
            key=lambda run: (bool(run.data.splitting), len(run.finished), run.asked),
        )
        for label, own in grouped(cells, lambda cell: getattr(cell, kind)).items()
    }


def _value(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _settings(values: dict[str, Any], prefix: str) -> str:
    return ", ".join(f"{key.removeprefix(prefix)}={_value(own)}" for key, own in values.items())


def _axis(axis: dict[str, Any], cell: Cell) -> str:
    if "values" in axis:
        text = (
            ", ".join(map(_value, axis["values"]))
            if isinstance(axis["values"], list)
            else axis["values"]
        )
    else:
        ends = [axis["low"], axis["high"]]
        text = "whole numbers from " * axis["integer"] + " to ".join(map(_value, ends))
        text += " on a log scale" * (axis["kind"] == "LogRange")
        if axis["limits"] and axis["limits"] != ends:
            text += f" (widened at most to {' and '.join(map(_value, axis['limits']))})"
        text += ", divided by the number of features" * axis["per_feature"]
    for name, values in axis.get("unless", {}).items():
        if name in cell.run.method.space:
            text += f", unless {name} is {' or '.join(map(_value, values))}"
    return str(text)


def _typical(values: list[Any]) -> str:
    values = [float(f"{value:.3g}") if isinstance(value, float) else value for value in values]
    if all(value == values[0] for value in values):
        return f"= {_value(values[0])}"
    if all(type(value) in (int, float) for value in values):
        low, middle, high = map(_value, (min(values), statistics.median_low(values), max(values)))
        return f"= {middle} ({low} to {high})"
    return "= " + ", ".join(
        f"{text} ({n})" for text, n in Counter(map(_value, values)).most_common()
    )
