"""Which runs may be compared with which. Every table, test and leaderboard starts here."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from ordbench.records import COSTS, DIAGNOSTICS, RunRecord, Status, digest, standing, what_changed
from ordbench.report.labels import distinct_labels

T = TypeVar("T")
K = TypeVar("K")

# An unconverged model still made every prediction, so its scores can be compared.
COMPLETE = (Status.FINISHED, Status.UNCONVERGED)
COLUMNS = [
    *("solver", "dataset", "split", "metric", "value", "status", "detail", "task", "better"),
    *("n_train", "n_test", "series", "source", "run_id", "shared", "comparable", "ranked"),
]


@dataclass(frozen=True)
class Cell:
    """A run in a table of data sets (rows) by solvers (columns).

    `series` names the row apart from its size, and `source` apart from all that was made of the
    data. The row's complete runs all have its first `shared` splits. Of the rows of one source,
    only the `ranked` one counts across data sets.
    """

    run: RunRecord
    status: Status
    detail: str
    stale_metrics: dict[str, str]
    solver: str = ""
    dataset: str = ""
    series: str = ""
    source: str = ""
    shared: int = 0
    ranked: bool = False


@dataclass(frozen=True)
class Comparison:
    """The cells, in the order in which they were first asked for."""

    cells: list[Cell]

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each run, split and metric. Tests and ranks take the `comparable` ones."""
        table = pd.DataFrame([row for cell in self.cells for row in _rows(cell)], columns=COLUMNS)
        counts = dict.fromkeys(("split", "n_train", "n_test"), "Int64")
        return table.astype(counts | {"value": float} | dict.fromkeys(COLUMNS[-3:], bool))

    @property
    def refresh(self) -> list[str]:
        """The commands that bring the stale cells up to date."""
        stale = [
            cell.run for cell in self.cells if cell.status == Status.STALE or cell.stale_metrics
        ]
        return [run.command or f"# repeat the run_study call for {run.name}" for run in stale]


def compare(records: Iterable[RunRecord], keep: Callable[[Cell], bool] | None = None) -> Comparison:
    """`keep` chooses among the labelled cells, before their shared splits and ranks are settled."""
    runs = sorted(records, key=lambda run: run.created)
    judge = _Judge(runs)
    by_key = grouped(runs, lambda run: run.key.digest)
    cells = [judge.cell(standing(same)) for same in by_key.values()]
    # The same work can be asked for in two ways, such as by two paths to one file.
    twins = grouped(cells, lambda cell: (_row(cell.run), _column(cell.run)))
    cells = [
        max(same, key=lambda cell: (cell.status in COMPLETE, cell.run.settled > 0, cell.run.asked))
        for same in twins.values()
    ]
    kept = grouped(filter(keep, labelled := list(_labelled(cells))), lambda cell: cell.dataset)
    rows = [list(_without_trials(row)) for row in kept.values()]
    by_run = {id(cell.run): cell for row in rows for cell in row}
    cells = [by_run[id(cell.run)] for cell in labelled if id(cell.run) in by_run]
    shared, best = {}, dict[str, tuple[tuple[int, int], str]]()
    for row in rows:
        complete = [cell.run for cell in row if cell.status in COMPLETE]
        shared[row[0].dataset] = min(
            [run.settled for run in complete] or [max(c.run.planned for c in row)]
        )
        merit = (len(complete), complete[0].finished[0].n_train if complete else 0)
        if merit > best.setdefault(row[0].source, (merit, row[0].dataset))[0]:
            best[row[0].source] = (merit, row[0].dataset)
    return Comparison(
        [
            replace(cell, shared=shared[cell.dataset], ranked=best[cell.source][1] == cell.dataset)
            for cell in cells
        ]
    )


def _without_trials(row: list[Cell]) -> Iterator[Cell]:
    """A quick try, with under half the usual splits, must not cut the others down to its own."""
    usual = statistics.median_low([c.run.settled for c in row if c.status in COMPLETE] or [0])
    for cell in row:
        detail = f"{cell.run.settled} of {usual} splits"
        short = cell.status in COMPLETE and 2 * cell.run.settled < usual
        yield replace(cell, status=Status.INCOMPLETE, detail=detail) if short else cell


class _Judge:
    """The current version of a part is that of the latest run whose files have not changed."""

    def __init__(self, runs: list[RunRecord]) -> None:
        self._latest: dict[Hashable, RunRecord] = {}
        self._metrics: dict[str, str] = {}
        for run in sorted(runs, key=lambda run: run.asked):
            self._latest |= {run.scope(part): run for part in run.basis if part not in run.edited}
            for name, facts in run.metrics.items():
                if facts.version and f"metric {name}" not in run.edited:
                    self._metrics[name] = facts.version

    def cell(self, run: RunRecord) -> Cell:
        status, detail = run.verdict
        if run.settled:  # Splits that were added later, and did not finish, take nothing from it.
            loose = [split for split in run.finished if split.converged is False]
            status = Status.UNCONVERGED if loose else Status.FINISHED
            detail = (
                f"{len(loose)} of {run.settled} splits. {loose[0].message}".strip()
                if loose
                else detail
            )
        elif status in (Status.RUNNING, Status.INTERRUPTED):
            status, detail = Status.INCOMPLETE, f"{len(run.finished)} of {run.planned} splits"
        elif status == Status.MEMORY:
            status = Status.FAILED
        if run.finished and (why := self._staleness(run)):
            status, detail = Status.STALE, why
        stale = {
            name: f"the metric {name} changed"
            for split in run.finished
            for name, version in split.scorers.items()
            if f"metric {name}" in run.edited or self._metrics.get(name, version) != version
        }
        return Cell(run, status, detail, stale)

    def _staleness(self, run: RunRecord) -> str | None:
        for part, versions in run.basis.items():
            if part in run.edited:
                return f"{run.edited[part]} changed"
            if (latest := self._latest[run.scope(part)]).basis[part] != versions:
                return what_changed(run, latest, [part])
            if part.startswith("metric ") and self._metrics[part[7:]] not in versions.values():
                return f"the {part} changed"
        return None


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """In the order of their first items."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _column(run: RunRecord) -> Hashable:
    return frozenset(run.key.column.items())


def _row(run: RunRecord) -> Hashable:
    return (
        run.key.params["dataset"],
        run.data.contents,
        run.data.partition,
        frozenset(_sizeless(run, "protocol", "seed").items()),
    )


def _sizeless(run: RunRecord, *prefixes: str) -> dict[str, str]:
    """Without the keys that set the number of rows, along which learning curves run."""
    params = run.key.part(*prefixes).items()
    rows = str(run.data.rows)
    return {
        k: v
        for k, v in params
        if k != "protocol.train_size" and not (k.startswith("dataset.") and v == rows)
    }


def _sources(runs: list[RunRecord]) -> dict[str, str]:
    """Equal features or contents are one source too. Unlike curves may share their one input."""
    linked: dict[str, set[str]] = {}
    for data in dict.fromkeys(
        (d.source, d.features_digest * (d.features > 1), d.contents) for d in (r.data for r in runs)
    ):
        names = set(filter(None, data))
        whole = names.union(*(linked.get(name, ()) for name in names))
        linked |= dict.fromkeys(whole, whole)
    return {name: min(whole) for name, whole in linked.items()}


def _labelled(cells: list[Cell]) -> Iterator[Cell]:
    """Unlike things get unlike labels, from the fewest settings that tell them apart."""
    kinds: dict[str, dict[Hashable, tuple[str, dict[str, str]]]] = defaultdict(dict)
    identities, sources = [], _sources([cell.run for cell in cells])
    for cell in cells:
        run, name = cell.run, cell.run.key.params["dataset"]
        settings = {
            k: v
            for k, v in run.key.params.items()
            if k.startswith(("dataset.", "protocol", "seed"))
        }
        source = sources[run.data.source]
        sizeless = _sizeless(run, "dataset.", "protocol", "seed")
        own = {
            "solver": (_column(run), (run.key.params["solver"], run.key.column)),
            "dataset": (
                _row(run),
                (
                    name,
                    settings | {"data": run.data.contents[:6], "splits": run.data.partition[:6]},
                ),
            ),
            "series": (digest([name, source, sizeless]), (name, sizeless | {"data": source[:6]})),
            "source": (
                source,
                (run.key.params["dataset"], run.key.part("dataset.") | {"data": source[:6]}),
            ),
        }
        for kind, (identity, thing) in own.items():
            kinds[kind].setdefault(identity, thing)
        identities.append({kind: identity for kind, (identity, _) in own.items()})
    labels = {kind: distinct_labels(things) for kind, things in kinds.items()}
    for cell, own_identities in zip(cells, identities, strict=True):
        yield replace(cell, **{kind: labels[kind][one] for kind, one in own_identities.items()})  # type: ignore[arg-type]


def _rows(cell: Cell) -> Iterator[tuple[Any, ...]]:
    """With the fields of COLUMNS. A run with no finished split has one row, with no value."""
    run = cell.run
    labels, origin = (cell.solver, cell.dataset), (cell.series, cell.source, run.id)
    if not run.finished:
        verdict, blank = (cell.status.value, cell.detail, run.data.task), (None,) * 3
        yield *labels, *blank, *verdict, *blank, *origin, True, False, cell.ranked
    verdicts = {name: _verdict(cell, name) for name in [*run.metrics, *COSTS, *DIAGNOSTICS]}
    measured = [(split, split.metrics | split.measures) for split in run.finished]
    counted = [values for split, values in measured if split.index < cell.shared]
    whole = {
        name: verdict[0] in COMPLETE
        and all(math.isfinite(values.get(name, math.nan)) for values in counted)
        for name, verdict in verdicts.items()
    }
    for split, values in measured:
        shared = split.index < cell.shared or cell.status not in COMPLETE
        place, rest = (*labels, split.index), (split.n_train, split.n_test, *origin, shared)
        for name, said in verdicts.items():
            if name in values or name in split.metric_errors:
                comparable = shared and whole[name]
                yield *place, name, values.get(name), *said, *rest, comparable, cell.ranked


def _verdict(cell: Cell, metric: str) -> tuple[str, str, str, str]:
    """The status, detail, task and better direction of one metric's rows."""
    status, detail, run = cell.status, cell.detail, cell.run
    if metric in cell.stale_metrics and status in COMPLETE:
        status, detail = Status.STALE, cell.stale_metrics[metric]
    higher = metric in run.metrics and run.metrics[metric].greater_is_better
    better = "" if metric in DIAGNOSTICS else "higher" if higher else "lower"
    return status.value, detail, run.data.task, better
