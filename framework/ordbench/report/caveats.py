"""What a comparison leaves out, and why. Importing this loads neither scipy nor matplotlib."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from ordbench.records import Status
from ordbench.report.comparison import COMPLETE, Cell, grouped
from ordbench.report.formatting import counted, listed
from ordbench.report.study import Study

if TYPE_CHECKING:
    from ordbench.report.across import Ranking

FLAWS = {
    Status.FAILED: "failed",
    Status.TIMEOUT: "timed out",
    Status.INCOMPLETE: "lacked some splits",
    Status.STALE: "went stale",
    Status.UNCONVERGED: "did not converge",
}
PLURALS = {"was": "were", "has": "have"}
MOST_REASONS = 6
TO_REFRESH = "To refresh the stale cells:"


def flawed_runs(study: Study) -> pd.DataFrame:
    """A row for each run and flaw. A run may be stale in one metric alone."""
    results = study.results
    flawed = results.loc[results["status"] != Status.FINISHED]
    return flawed.drop_duplicates(["run_id", "status", "detail"])


def flaws(study: Study) -> list[str]:
    counts = flawed_runs(study).groupby("status")["run_id"].nunique()
    parts = [f"{counts[status]:,} {word}" for status, word in FLAWS.items() if status in counts]
    return [f"Of {counted(len(study.runs), 'run')}, {listed(parts)}."] if parts else []


def tuned_for_others(cells: Iterable[Cell], metric: str) -> list[str]:
    """A study may mix ranking, ordinal and regression data, each with a metric of its own."""
    tuned = (cell for cell in cells if cell.run.method.space)
    return [
        f"On {listed(dict.fromkeys(cell.dataset for cell in own), 4)}, some solvers were tuned for"
        f" {name}, not {metric}: see --metric {name}."
        for name, own in grouped(tuned, lambda cell: next(iter(cell.run.metrics))).items()
        if name != metric
    ]


def unshared_splits(study: Study) -> list[str]:
    extra = study.results.loc[~study.results["shared"]].drop_duplicates(["run_id", "split"])
    if extra.empty:
        return []
    counts = extra.groupby(["solver", "dataset"], sort=False).size()
    runs = [f"{count} of {solver} on {dataset}" for (solver, dataset), count in counts.items()]
    return [f"Solvers are compared on the splits that they share. Splits left out: {listed(runs)}."]


def not_ranked(study: Study, metric: str, ranking: Ranking | None) -> list[str]:
    """A sentence for each solver and data set that is in no mean rank."""
    gaps, runs = _Gaps(study, metric), study.runs
    counted_as = runs[runs["ranked"]].drop_duplicates("source").set_index("source")["dataset"]
    repeats = runs[~runs["ranked"]].drop_duplicates("dataset")
    if ranking is None:
        solvers, datasets, reasons = [], list(counted_as), []
    else:
        solvers, datasets = list(ranking.losses.columns), list(ranking.losses.index)
        dropped = (name for name in counted_as if name not in datasets)
        by_reason = grouped(dropped, lambda name: gaps.on_dataset(name, solvers))
        reasons = [f"{listed(names)}, where {why}" for why, names in by_reason.items()]
    unranked = (name for name in study.solvers if name not in solvers)
    reasons[:0] = [
        f"{listed(names)}, which {_plural(why) if len(names) > 1 else why}"
        for why, names in grouped(unranked, lambda name: gaps.of_solver(name, datasets)).items()
        if why
    ]
    if ranking is not None:
        reasons += [
            f"{listed(same['dataset'])}, since the same data count once, as {counted_as[source]}"
            for source, same in repeats.groupby("source", sort=False)
        ]
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS - 1 :] = [
            f"{len(reasons) - MOST_REASONS + 1} more, as the table shows"
        ]
    return [f"Not ranked: {reason}." for reason in reasons]


class _Gaps:
    """Why a cell is not comparable, in words that follow the solver's name."""

    def __init__(self, study: Study, metric: str) -> None:
        self._why: dict[tuple[str, str], str] = {
            (run.dataset, run.solver): f"gave no {metric}"
            if run.status in COMPLETE
            else FLAWS[run.status]
            for run in study.runs.itertuples()
        }
        for cell in study.cells(metric).itertuples():
            if cell.comparable:
                self._why[cell.Index] = ""
            elif cell.status in COMPLETE:
                self._why[cell.Index] = f"has no {metric} for some splits"
            else:
                self._why[cell.Index] = FLAWS[cell.status]

    def of_solver(self, solver: str, datasets: list[str]) -> str:
        groups = self._grouped({dataset: (dataset, solver) for dataset in datasets})
        return ", and ".join(f"{why} on {listed(names, 4)}" for why, names in groups.items())

    def on_dataset(self, dataset: str, solvers: list[str]) -> str:
        groups = self._grouped({solver: (dataset, solver) for solver in solvers})
        return ", and ".join(
            f"{listed(names, 4)} {_plural(why) if len(names) > 1 else why}"
            for why, names in groups.items()
        )

    def _grouped(self, cells: dict[str, tuple[str, str]]) -> dict[str, list[str]]:
        groups = grouped(cells, lambda name: self._why.get(cells[name], "was not run"))
        return {why: names for why, names in groups.items() if why}


def _plural(why: str) -> str:
    return re.sub(r"(?:^|(?<=, and ))(was|has)(?= no)", lambda verb: PLURALS[verb[0]], why)
