"""What the solvers cost in time and size, in sentences."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ordbench.report.across import Ranking
from ordbench.report.comparison import COMPLETE
from ordbench.report.formatting import counted, listed, number
from ordbench.report.study import Study


def cost_findings(study: Study, ranking: Ranking, solver: str) -> list[str]:
    """The cheapest on the ranked data sets, and what `solver` takes beside it."""
    findings = []
    processor = study.time == "train_cpu_seconds"
    if study.disturbed:
        findings.append(
            f"The wall times of {counted(len(study.disturbed), 'run')} were disturbed, as on a busy"
            f" machine, so {'processor time is' if processor else 'times are not'} compared."
        )
    datasets = ranking.losses.index
    if processor or not study.disturbed:
        least = "takes the least processor time" if processor else "is the fastest"
        times = _means(study, study.time, datasets)
        findings += _cheapest(times, solver, f"{least} to tune and fit", "time")
    sizes = _means(study, "model_size", datasets).clip(lower=1)
    return findings + _cheapest(sizes, solver, "has the smallest models", "size")


def _means(study: Study, cost: str, datasets: pd.Index) -> pd.DataFrame:
    """Of the solvers that have a complete run on each of these data sets."""
    runs = study.runs[study.runs["status"].isin(COMPLETE) & study.runs["dataset"].isin(datasets)]
    counts = runs["solver"].value_counts()
    solvers = [name for name in study.solvers if counts.get(name) == len(datasets)]
    return study.means(cost).loc[datasets, solvers] if cost in study.metrics else pd.DataFrame()


def _cheapest(means: pd.DataFrame, solver: str, least: str, quantity: str) -> list[str]:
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
        text += (
            f"; {solver} takes {number(typical[solver] / typical.min(), 1)} times the {quantity}"
        )
    if without := list(means.columns.drop(typical.index)):
        text += (
            f". That is among {len(typical)} of {means.shape[1]} solvers, as the {quantity} of"
            f" {listed(without)} is not known"
        )
    return [text + "."]
