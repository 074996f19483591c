"""What the solvers cost in time and size, in sentences."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ordbench.report.analysis import Analysis
from ordbench.report.comparison import COMPLETE, Cell, grouped
from ordbench.report.formatting import counted, listed, number
from ordbench.report.study import Study


def cost_findings(lead: Analysis, cells: Iterable[Cell]) -> list[str]:
    """The cheapest on the ranked data sets, and what the solver in question takes beside it."""
    if lead.ranking is None:
        return []
    study, datasets = lead.study, lead.ranking.losses.index
    solver = lead.against or lead.ranking.mean_ranks.index[0]
    pair = solver, lead.strongest_rival(solver)
    processor = study.time == "train_cpu_seconds"
    findings = []
    if study.disturbed:
        findings.append(
            f"The wall times of {counted(len(study.disturbed), 'run')} were disturbed, as on a busy"
            f" machine, so {'processor time is' if processor else 'times are not'} compared."
        )
    if unlike := unlike_machines(cells):
        findings = unlike
    elif processor or not study.disturbed:
        least = "takes the least processor time" if processor else "is the fastest"
        times = _means(study, study.time, datasets)
        findings += _cheapest(times, *pair, f"{least} to tune and fit", "time")
    sizes = _means(study, "model_size", datasets).clip(lower=1)
    return findings + _cheapest(sizes, *pair, "has the smallest models", "size")


def unlike_machines(cells: Iterable[Cell]) -> list[str]:
    """A sentence, if some data set's complete runs were not all made on one kind of machine."""
    rows = grouped((cell for cell in cells if cell.status in COMPLETE), lambda cell: cell.dataset)
    mixed = [name for name, row in rows.items() if len({cell.run.machine for cell in row}) > 1]
    text = f"Times cannot be compared on {listed(mixed, 4)}, where solvers ran on unlike machines."
    return [text] if mixed else []


def _means(study: Study, cost: str, datasets: pd.Index) -> pd.DataFrame:
    """Of the solvers that have a complete run on each of these data sets."""
    runs = study.runs[study.runs["status"].isin(COMPLETE) & study.runs["dataset"].isin(datasets)]
    counts = runs["solver"].value_counts()
    solvers = [name for name in study.solvers if counts.get(name) == len(datasets)]
    return study.means(cost).loc[datasets, solvers] if cost in study.metrics else pd.DataFrame()


def _cheapest(
    means: pd.DataFrame, solver: str, rival: str | None, least: str, quantity: str
) -> list[str]:
    # The geometric mean, so that the largest data set does not decide alone.
    typical = np.exp(np.log(means.loc[:, (means > 0).all()]).mean())
    if len(typical) < 2:
        return []
    cheapest = list(typical.index[np.isclose(typical, typical.min(), atol=0)])
    if len(cheapest) == len(typical):
        return []
    text = f"{cheapest[0]} {least}"
    if len(cheapest) > 1:
        text += f", level with {listed(cheapest[1:])}"
    if solver in typical and solver not in cheapest:
        text += f"; {solver} takes {_times(typical[solver] / typical.min())} the {quantity}"
        if rival in typical and rival not in cheapest:
            text += f", and {_times(typical[solver] / typical[rival])} that of {rival}"
    if without := list(means.columns.drop(typical.index)):
        text += (
            f". That is among {len(typical)} of {means.shape[1]} solvers, as the {quantity} of"
            f" {listed(without)} is not known"
        )
    return [text + "."]


def _times(ratio: float) -> str:
    return f"{number(ratio, 1 if ratio >= 1.1 else 2)} times"
