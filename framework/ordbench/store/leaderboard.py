"""Shows a standing in MLflow's UI.

The solvers are the runs of a second experiment, so that a search of the user's own finds one run
for each of theirs. A data set's ranking is a saved view of those.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ordbench.records import COSTS, RunRecord, digest
from ordbench.store import schema, views, writer
from ordbench.store.pens import Marks, Pen, mark, pen_for
from ordbench.store.store import Store
from ordbench.store.views import COST, MAIN, VIEW_TAG, View

STANDING_TAG = "mlflow.ordbench.standing"  # of an experiment: the id of the one with its standing
METRIC_TAG = "mlflow.ordbench.metric"  # of an experiment: the one that `ordbench ui` was given
SOLVER_TAG = "mlflow.ordbench.solver"  # of a row of the standing
PLACE_TAG = "place"  # sorts runs by data set, and then by rank
DATASET_TAG = "data_set"
NOTE_TAG = "note"
UNRANKED = f"{MAIN}-unranked"
NAVIGATION = "[Standing of the solvers]"
MOST_SCORE_COLUMNS = 20
LONGEST_DESCRIPTION = 19_000
LONGEST_NAME = 240


@dataclass(frozen=True)
class Entry:
    """A run in its data set's ranking. `note` says why it has no rank, or what to know of it."""

    run: RunRecord
    name: str | None
    dataset: str | None = None  # None unless it is the run that counts for its cell
    rank: float | None = None
    score: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Solver:
    """A row of the standing. `scores` are by data set, and `measures` are means over those."""

    label: str
    name: str
    measures: dict[str, float]
    scores: dict[str, float]
    note: str


@dataclass(frozen=True)
class Standing:
    """`summary`, `caveats` and the values of `datasets`, which are their labels, are Markdown."""

    metric: str | None
    entries: list[Entry]
    solvers: list[Solver] = field(default_factory=list)
    datasets: dict[str, str] = field(default_factory=dict)
    summary: str = "No run has a score to rank."
    caveats: str = ""


def _own_tags(store: Store, experiment: str) -> dict[str, str]:
    with pen_for(store) as pen:
        return pen.experiment_tags(store.experiment_id(experiment))


def chosen_metric(store: Store, experiment: str) -> str | None:
    return _own_tags(store, experiment).get(METRIC_TAG)


def has_standing(store: Store, experiment: str) -> bool:
    return STANDING_TAG in _own_tags(store, experiment)


def route(store: Store, experiment: str) -> str:
    """To the standing, or with no score at all to the runs and their causes."""
    own, tags = store.experiment_id(experiment), _own_tags(store, experiment)
    if VIEW_TAG + MAIN not in tags:  # The store could not be written.
        return views.route(own).partition("&")[0]
    scored = any(key.startswith(f"{VIEW_TAG}{MAIN}-set-") for key in tags)
    if scored and STANDING_TAG in tags:
        return views.route(tags[STANDING_TAG])
    return views.route(own, UNRANKED if VIEW_TAG + UNRANKED in tags else MAIN)


def show(store: Store, experiment: str, standing: Standing, asked: str | None) -> None:
    """Write what has changed. The entries' runs must have been read through this `store`."""
    own, experiments = store.experiment_id(experiment), store.experiments()
    with pen_for(store) as pen:
        tags = pen.experiment_tags(own)
        board = tags.get(STANDING_TAG, "")
        if (board, "active") in [(number, stage) for _, number, stage in experiments]:
            rows = pen.runs(board, SOLVER_TAG)
        else:
            taken, rows = {name for name, *_ in experiments}, []
            board = pen.create_experiment(next(n for n in _names(experiment) if n not in taken))
        columns = _score_columns(standing)
        _show_solvers(pen, board, rows, standing, columns)
        for entry in standing.entries:
            run = store.stored[entry.run.id]
            mark(pen, run, _marks(entry, standing.metric, run.tags[schema.FORMAT_TAG] == "1"))
        saved = _views(standing)
        links = _links(own, saved, standing.datasets)
        wanted: dict[str, str | None] = {STANDING_TAG: board, METRIC_TAG: asked}
        if tags.get(writer.NOTE_TAG, NAVIGATION).startswith(NAVIGATION):  # else it is the user's
            wanted[writer.NOTE_TAG] = f"{NAVIGATION}({views.route(board)}) · {links}"
        _tag_experiment(pen, own, saved, wanted, standing.entries)
        description = f"{standing.summary} {links}\n\n{standing.caveats[:900]}"
        overall = {MAIN: _overall_view(standing, columns)}
        _tag_experiment(pen, board, overall, {writer.NOTE_TAG: description}, standing.solvers)


def _names(experiment: str) -> Iterator[str]:
    yield f"{experiment[:LONGEST_NAME]} (standing)"
    yield from (f"{experiment[:LONGEST_NAME]} (standing {n})" for n in itertools.count(2))


def _score_columns(standing: Standing) -> dict[str, str]:
    """A metric's key for each data set. MLflow takes few signs in one."""
    labels = [*dict.fromkeys(label for solver in standing.solvers for label in solver.scores)]
    columns: dict[str, str] = {}
    for label in labels if len(labels) <= MOST_SCORE_COLUMNS else ():
        words = " ".join(re.findall(r"[\w-]+(?:\.\w+)*", label))[:100] or "_"
        key = f"{standing.metric}/{words}"
        columns[label] = f"{key} {len(columns) + 1}" if key in columns.values() else key
    return columns


def _show_solvers(
    pen: Pen,
    board: str,
    rows: Sequence[schema.StoredRun],
    standing: Standing,
    columns: dict[str, str],
) -> None:
    by_solver, kept = {row.tags[SOLVER_TAG]: row for row in rows}, set()
    for place, solver in enumerate(standing.solvers):
        key = digest(solver.label)
        row = by_solver.get(key) or pen.create_run(board, {SOLVER_TAG: key})
        kept.add(row.id)
        scores = {columns[label]: v for label, v in solver.scores.items() if label in columns}
        tags = {PLACE_TAG: f"{place + 1:04}", NOTE_TAG: solver.note[: schema.LONGEST_TAG] or None}
        metrics = {key: _rounded(value) for key, value in (solver.measures | scores).items()}
        mark(pen, row, Marks(solver.name[:LONGEST_NAME], tags, metrics))
    for row in rows:
        if row.id not in kept:
            pen.delete_run(row.id)


def _marks(entry: Entry, metric: str | None, of_format_1: bool) -> Marks:
    metrics: dict[str, float | None] = {}
    tags = {NOTE_TAG: entry.note[: schema.LONGEST_TAG]} if entry.note else {}
    if entry.dataset is not None:
        tags[DATASET_TAG] = _quotable(entry.dataset)
    if entry.rank is not None and entry.score is not None:
        tags[PLACE_TAG] = f"{tags[DATASET_TAG]} {entry.rank:06.1f}"
        metrics = {writer.compared(str(metric)): _rounded(entry.score), "rank": entry.rank}
    if of_format_1:  # It had no total cost, and had means over the splits so far.
        whole = len(entry.run.finished) == entry.run.planned
        for key, value in writer.means(entry.run).items():
            if key.startswith("test/") or key == COST:
                metrics[key] = value if whole and math.isfinite(value) else None
    return Marks(entry.name and entry.name[:LONGEST_NAME], tags, metrics)


def _rounded(value: float) -> float:
    """The UI shows every digit, and cuts off those that do not fit, with their exponent."""
    return float(f"{value:.5g}")


def _quotable(label: str) -> str:
    """A filter has no way to escape a quote or a backslash."""
    return label.replace("'", "\N{PRIME}").replace("\\", "\N{SET MINUS}")[:1000]


def _view_key(dataset: str) -> str:
    return f"{MAIN}-set-{digest(dataset)[:8]}"


def _views(standing: Standing) -> dict[str, View]:
    metric = str(standing.metric)
    score, current = writer.compared(metric), f"tags.{schema.SUPERSEDED_TAG} IS NULL"
    columns = [*map(views.metric, ("rank", score, COST, "model_size")), views.tag(NOTE_TAG)]
    saved = {MAIN: View("All runs", columns, views.tag(PLACE_TAG), current, ("rank",))}
    if any(entry.note and entry.rank is None for entry in standing.entries):
        saved[UNRANKED] = View(
            "Not ranked",
            [views.tag(schema.STATUS_TAG), views.tag(NOTE_TAG)],
            views.tag(DATASET_TAG),
            f"tags.{NOTE_TAG} != '' AND tags.{PLACE_TAG} IS NULL AND {current}",
        )
    charted = (score,) if metric in COSTS else (score, f"test/{metric}")
    for label in standing.datasets:
        search = f"tags.{DATASET_TAG} = '{_quotable(label)}' AND {current}"
        saved[_view_key(label)] = View(label, columns, views.tag(PLACE_TAG), search, charted)
    return saved


def _overall_view(standing: Standing, columns: dict[str, str]) -> View:
    measures = [*dict.fromkeys(key for solver in standing.solvers for key in solver.measures)]
    shown = [
        *map(views.metric, measures),
        views.tag(NOTE_TAG),
        *map(views.metric, columns.values()),
    ]
    if len(columns) == 1:
        shown.insert(0, shown.pop())
    error = [*columns.values()] if len(columns) == 1 else ["mean_rank"]
    return View("Standing", shown, views.tag(PLACE_TAG), "", tuple(error))


def _links(experiment_id: str, saved: dict[str, View], datasets: dict[str, str]) -> str:
    names = {key: view.name for key, view in saved.items()}
    names |= {_view_key(label): text for label, text in datasets.items()}
    links = [f"[{name}]({views.route(experiment_id, key)})" for key, name in names.items()]
    lengths = itertools.accumulate(len(text) + 3 for text in links)
    count = sum(length < LONGEST_DESCRIPTION - 1000 for length in lengths)
    more = [f"{len(links) - count} more under Views in All runs"] * (count < len(links))
    return " · ".join(links[:count] + more)


def _tag_experiment(
    pen: Pen,
    experiment_id: str,
    saved: dict[str, View],
    others: Mapping[str, str | None],
    rows: Sequence[Entry | Solver],
) -> None:
    tags = pen.experiment_tags(experiment_id)
    wanted: dict[str, str | None] = {key: None for key in tags if key.startswith(VIEW_TAG + MAIN)}
    longest = max((len(row.name or "") for row in rows), default=0)
    wanted |= {VIEW_TAG + key: saved[key].as_tag(n, longest) for n, key in enumerate(saved)}
    wanted = {**others, **wanted}
    pen.tag_experiment(experiment_id, {k: v for k, v in wanted.items() if tags.get(k) != v})
