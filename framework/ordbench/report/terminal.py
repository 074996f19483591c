"""Tables in the terminal. Importing this loads neither scipy nor matplotlib."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from ordbench.records import Status
from ordbench.report import caveats, formatting
from ordbench.report.commands import as_sweeps
from ordbench.report.study import Study
from ordbench.report.table import Entry, Table

SUMMARY_SCORES = 2
SUMMARY_COSTS = {"train_seconds": "tune+fit s", "fit_seconds": "fit s", "model_size": "size"}
COLUMN_GAP = 2
MOST_CELLS = 1000  # a larger table is for the files


def print_report(
    findings: list[str], tables: list[Table], console: Console, refresh: Sequence[str] = ()
) -> None:
    """The conclusion comes last, where the eye is when the command ends."""
    for table in tables:
        if len(table.rows) * len(table.header) <= MOST_CELLS:
            _print_table(table, console)
    for index, finding in enumerate(findings):
        console.print(_text(Entry(finding, best=index == 0)), soft_wrap=True)
    _print_refresh(refresh, console)
    console.print()


def _print_refresh(commands: Sequence[str], console: Console) -> None:
    for line in [caveats.TO_REFRESH, *(f"  {own}" for own in commands)] if commands else ():
        console.print(_text(Entry(line)), soft_wrap=True)


def _print_table(table: Table, console: Console) -> None:
    """Print in as many parts as the terminal's width needs, so that no number is cut."""
    console.print(Text(formatting.printable(table.title), style="bold"))
    for place, part in enumerate(table.parts(_widths(table), console.width + COLUMN_GAP)):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for index, name in enumerate(part.header):
            words = index < table.text_columns
            grid.add_column(
                _text(Entry(name)), justify="left" if words else "right", overflow="fold"
            )
        for row in part.rows + part.footer:
            grid.add_row(*map(_text, row))
        if place:
            console.print()
        console.print(grid)
    for note in table.notes:
        console.print(Text(formatting.printable(note), style="dim"))
    console.print()


def print_summary(results: pd.DataFrame, console: Console, refresh: Sequence[str] = ()) -> None:
    """A line for each run, best first within a data set, and then the cause of each flaw."""
    for task, rows in results.groupby("task", sort=False):
        table = _summary(Study(rows), f"Test results ({task})" if task else "Not run")
        fits = sum(_widths(table)) - COLUMN_GAP <= console.width
        _print_table(table if fits else _stacked(table), console)
    study = Study(results)
    for line in caveats.unshared_splits(study):
        console.print(_text(Entry(line)), soft_wrap=True)
    for line in _causes(caveats.flawed_runs(study)):
        console.print(_text(Entry(line, flawed=True)), soft_wrap=True)
    _print_refresh(as_sweeps(refresh), console)


def _causes(runs: pd.DataFrame) -> Iterator[str]:
    """Every failure, but only one line for a solver that does not converge on many data sets."""
    loose = runs.loc[runs["status"] == Status.UNCONVERGED, "solver"]
    counts = loose.value_counts()
    shown = runs.drop(loose.index[loose.duplicated()])
    for run in shown.itertuples():
        others = counts[run.solver] - 1 if run.status == Status.UNCONVERGED else 0
        more = f" (and {others} more)" if others else ""
        yield f"{run.solver} on {run.dataset}{more}: {run.status}: {run.detail}"


def _summary(study: Study, title: str) -> Table:
    scores = study.scores[:SUMMARY_SCORES]
    costs = [name for name in SUMMARY_COSTS if name in study.metrics]
    cells = {
        metric: {cell.Index: cell for cell in study.cells(metric).itertuples()}
        for metric in scores + costs
    }
    lead = cells[scores[0]] if scores else {}
    sign = study.sign(scores[0]) if scores else 0
    losses = {key: sign * cell.mean for key, cell in lead.items() if cell.comparable}
    rows = []
    for dataset, runs in study.runs.groupby("dataset", sort=False):
        statuses = {(dataset, run.solver): run.status for run in runs.itertuples()}
        keys = sorted(statuses, key=lambda key: losses.get(key, float("inf")))
        for key in keys:
            flawed = statuses[key] != Status.FINISHED
            best = len(keys) > 1 and key in losses and losses[key] == losses[keys[0]]
            row = [Entry(key[0] if key == keys[0] else ""), Entry(key[1], best)]
            for metric, by_run in cells.items():
                if key not in by_run:
                    status = statuses[key] if by_run is lead else Status.FINISHED
                    row.append(Entry(formatting.empty_cell_text(status), flawed=flawed))
                elif by_run is lead:
                    row.append(Entry(formatting.cell_text(lead[key]), best, flawed=flawed))
                else:
                    row.append(Entry(_brief(metric, by_run[key])))
            rows.append(row if cells else [*row, Entry(statuses[key], flawed=True)])
    header = [*scores, *(SUMMARY_COSTS[name] for name in costs)] or ["status"]
    notes = formatting.legend([entry.text for row in rows for entry in row[2:]])
    return Table(title, ["data set", "solver", *header], rows, notes=notes, text_columns=2)


def _brief(metric: str, cell: Any) -> str:
    if metric not in SUMMARY_COSTS:
        stale = formatting.MARKS[Status.STALE][0] * (cell.status == Status.STALE)
        return formatting.number(cell.mean) + stale
    text = f"{cell.mean:.0f}" if metric == "model_size" else f"{cell.mean:.3f}"
    return text + formatting.DISTURBED[0] * bool(cell.disturbed)


def _stacked(table: Table) -> Table:
    """Each data set on a line of its own above its solvers, which saves a column."""
    rows = []
    for dataset, solver, *numbers in table.rows:
        if dataset.text:
            rows.append([dataset, *[Entry("")] * len(numbers)])
        rows.append([solver._replace(text=f"  {solver.text}"), *numbers])
    return replace(table, header=["", *table.header[2:]], rows=rows, text_columns=1)


def _widths(table: Table) -> list[int]:
    columns = zip(table.header, table.texts(), strict=True)
    return [max(map(cell_len, [name, *texts])) + COLUMN_GAP for name, texts in columns]


def _text(entry: Entry) -> Text:
    style = Style(
        bold=bool(entry.best) or None,
        underline=bool(entry.contender) or None,
        italic=entry.published or None,
        color="red" if entry.flawed else None,
    )
    return Text(formatting.printable(entry.text), style=style)
