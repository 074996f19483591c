"""Keeps the standing in MLflow's UI current. It ranks what the report ranks, in the same way."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import pandas as pd
from filelock import FileLock

from ordbench.errors import InputError
from ordbench.identity.basis import with_edits
from ordbench.records import RunRecord, Status, is_replaced
from ordbench.report import markdown
from ordbench.report.across import Ranking, rank_solvers
from ordbench.report.comparison import COMPLETE, Cell, compare
from ordbench.report.study import Study
from ordbench.store import embedded, leaderboard
from ordbench.store.leaderboard import Entry, Solver, Standing
from ordbench.store.location import Location
from ordbench.store.store import Store
from ordbench.store.views import COST

MOST_NAMED = 3
STALE, SUPERSEDED = " (stale)", " (superseded)"


@contextmanager
def kept_current(
    location: Location, experiments: Iterable[str], say: Callable[[str], None]
) -> Iterator[None]:
    """Refresh after the block, or after Ctrl-C in it."""
    try:
        yield
    except KeyboardInterrupt:
        refresh(location, experiments, lambda _: None)
        raise
    refresh(location, experiments, say)


def refresh(location: Location, experiments: Iterable[str], say: Callable[[str], None]) -> None:
    """Publish each by the metric last chosen for it. Runs are worth more than their standing, so a
    failure is only said."""
    for name in dict.fromkeys(experiments):
        try:
            with (store := Store(location)).explained():
                publish(store, name, leaderboard.chosen_metric(store, name), strict=False)
        except InputError as error:
            say(f"The standing in MLflow's UI was not updated. {error}")


def follow(store: Store, alive: Callable[[], bool], say: Callable[[str], None]) -> None:
    """Refresh all of a file's experiments now, and whenever the UI deletes or restores a run."""
    file, seen = store.location.file, None
    while file and alive():
        with suppress(InputError), store.explained():
            if seen != (deleted := embedded.deleted_runs(file)):
                active = [name for name, _, stage in store.experiments() if stage == "active"]
                refresh(store.location, active, say)
                seen = deleted
        time.sleep(0.5)


def publish(store: Store, experiment: str, metric: str | None, *, strict: bool = True) -> None:
    """Unless `strict`, a metric that the runs lack gives way to their own first."""
    with store.explained():
        store.location.state.mkdir(parents=True, exist_ok=True)
        # Read under the lock, or else the slower of two commands would write the older standing.
        with FileLock(store.location.state / "standing.lock"):
            runs = list(with_edits(store.runs(experiment), store.location.folder))
            if runs or leaderboard.has_standing(store, experiment):
                standing = standing_of(runs, metric, strict) if runs else Standing(None, [])
                leaderboard.show(store, experiment, standing, metric)


def standing_of(runs: Sequence[RunRecord], asked: str | None, strict: bool = True) -> Standing:
    comparison = compare(runs)
    study = Study(comparison.results)
    metric = study.headline(asked if strict or asked in study.metrics else None)
    scores = _means(study, metric)
    ranks = Ranking(study.sign(metric) * scores).ranks if metric and scores.size else scores
    by_row, rank_by_row = scores.to_dict("index"), ranks.to_dict("index")
    entries = {}
    for cell in comparison.cells:
        score = by_row.get(cell.dataset, {}).get(cell.solver)
        ranked = pd.notna(score)
        stale = cell.status == Status.STALE or metric in cell.stale_metrics
        entries[cell.run.id] = Entry(
            cell.run,
            _name(cell) + STALE * stale,
            cell.dataset,
            rank_by_row[cell.dataset][cell.solver] if ranked else None,
            score if ranked else None,
            _note(cell, metric, ranked),
        )
    cells = list(entries.values())
    counting = {entry.run.key.digest: entry.run for entry in cells}
    others = [_passed_over(run, counting) for run in runs if run.id not in entries]
    if not metric or not scores.size:
        return Standing(metric, cells + others)
    ranking = rank_solvers(study, metric)
    counted = scores if ranking is None else scores.loc[ranking.losses.index]
    return Standing(
        metric,
        cells + others,
        _solvers(study, counted, ranking, comparison.cells, entries),
        {label: markdown.escape(label) for label in scores.index},
        _summary(metric, ranking),
        _caveats(study, counted, ranking),
    )


def _means(study: Study, metric: str | None) -> pd.DataFrame:
    """Of the comparable cells: data sets by solvers, in the report's order."""
    if metric not in study.metrics:
        return pd.DataFrame()
    cells = study.cells(metric)
    means = cells.loc[cells["comparable"], "mean"].unstack("solver")
    return means.reindex(index=study.datasets, columns=study.solvers).dropna(how="all")


def _name(cell: Cell) -> str:
    """The report's labels, once there are namesakes to tell apart."""
    params = cell.run.key.params
    alone = (cell.solver, cell.dataset) == (params["solver"], params["dataset"])
    return _title(cell.run) if alone else f"{cell.solver} on {cell.dataset}"


def _title(run: RunRecord) -> str:
    """Format 1 kept no name but the one that is shown."""
    return run.name.removesuffix(STALE).removesuffix(SUPERSEDED)


def _note(cell: Cell, metric: str | None, ranked: bool) -> str:
    if cell.status != Status.FINISHED:
        return f"{cell.status}: {cell.detail}"
    if not ranked:
        return cell.stale_metrics.get(str(metric), f"no {metric or 'score'} on every split")
    fewer = cell.shared < cell.run.planned
    return f"compared on {cell.shared} of its {cell.run.planned} splits" if fewer else ""


def _passed_over(run: RunRecord, counting: dict[str, RunRecord]) -> Entry:
    other = counting.get(run.key.digest)
    if other and is_replaced(run, [other]):
        return Entry(run, _title(run) + SUPERSEDED)
    status, cause = run.verdict
    why = "" if status in COMPLETE else f"{status}: {cause}. " if cause else f"{status}. "
    return Entry(run, None, note=f"{why}Another run of the same work counts")


def _solvers(
    study: Study,
    scores: pd.DataFrame,
    ranking: Ranking | None,
    cells: Sequence[Cell],
    entries: dict[str, Entry],
) -> list[Solver]:
    """Best first, and then those that have no mean rank."""
    mean_ranks = pd.Series(dtype=float) if ranking is None else ranking.mean_ranks
    places = mean_ranks.round(9).rank(method="min")
    costs = _means(study, COST).reindex(index=scores.index, columns=scores.columns)
    solvers = []
    for label in dict.fromkeys([*mean_ranks.index, *study.solvers]):
        own = scores[label].dropna()
        flaws = [
            f"{cell.dataset}: {entries[cell.run.id].note}"
            for cell in cells
            if cell.solver == label and entries[cell.run.id].note
        ]
        measures, name = {}, label
        if label in mean_ranks:
            measures["mean_rank"], name = float(mean_ranks[label]), f"{places[label]:.0f}. {label}"
        elif ranking is not None:
            name = f"{label} (not ranked)"
            flaws.insert(0, f"has {len(own)} of the {len(scores)} data sets")
        if len(own) == len(scores) and costs[label].notna().all():
            measures[COST] = float(costs[label].mean())
        solvers.append(Solver(label, name, measures, own.to_dict(), _some(flaws, "; ")))
    return solvers


def _summary(metric: str, ranking: Ranking | None) -> str:
    name = markdown.escape(metric)
    if ranking is None:
        return f"No two solvers can be compared in **{name}** yet."
    count = len(ranking.losses)
    return f"Mean rank in **{name}** over {count} data set{'s' * (count > 1)}."


def _caveats(study: Study, scores: pd.DataFrame, ranking: Ranking | None) -> str:
    sentences = [
        f"A lower rank is better. {COST} is tuning plus fitting, as a mean over the data sets.",
        "Ranks are no test: ordbench report says which differences are significant.",
    ]
    left_out = [label for label in study.datasets if label not in scores.index]
    if ranking is not None and left_out:
        why = "as results are missing or another row has the same source"
        sentences.append(f"Not in the mean rank, {why}: {_some(left_out, ', ')}.")
    return markdown.bullets(sentences)


def _some(items: list[str], separator: str) -> str:
    more = len(items) - MOST_NAMED
    return separator.join(items[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
