"""The part of a study that the figures draw, since a figure holds less than a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from ordbench.records import Status
from ordbench.report.across import Ranking
from ordbench.report.comparison import COMPLETE
from ordbench.report.figures.canvas import MOST_PANELS, MOST_SOLVERS, solver_styles
from ordbench.report.study import Study


class Selection:
    """The complete runs of the best-ranked solvers. Each solver keeps one look in all figures."""

    def __init__(self, study: Study, metric: str, ranking: Ranking | None) -> None:
        self.study, self.metric = study, metric
        runs = study.runs[study.runs["status"].isin(COMPLETE)]
        ranked = [] if ranking is None else list(ranking.mean_ranks.index)
        candidates = list(dict.fromkeys([*ranked, *runs["solver"]]))
        chosen = set(candidates[:MOST_SOLVERS])
        self.solvers_left_out = len(candidates) - len(chosen)
        self.styles = solver_styles([name for name in study.solvers if name in chosen])
        self.runs = runs[runs["solver"].isin(chosen)]

    def means(self, *metrics: str) -> pd.DataFrame:
        """The runs that have every one of these metrics, with a column of means for each."""
        runs = self.runs
        for metric in dict.fromkeys(metrics):
            cells = self.study.cells(metric)
            means = cells.loc[cells["comparable"], "mean"].rename(metric)
            runs = runs.join(means, on=["dataset", "solver"], how="inner")
        return runs

    def styles_of(self, solvers: Iterable[str]) -> dict[str, dict[str, Any]]:
        present = set(solvers)
        return {name: style for name, style in self.styles.items() if name in present}

    def caveats(self, panels: int = 0, statuses: Iterable[str] = ()) -> str:
        """What a caption must add, given the panels wanted and the statuses of the markers."""
        text = " Hollow markers did not converge." if Status.UNCONVERGED in set(statuses) else ""
        if panels > MOST_PANELS:
            text += f" Only the first {MOST_PANELS} of {panels:,} panels are drawn."
        if self.solvers_left_out:
            text += f" Only the {MOST_SOLVERS} best-ranked solvers are drawn."
        if not self.study.runs["status"].isin(COMPLETE).all():
            text += " Failed and incomplete runs are left out."
        return text


def fill_of(status: str) -> Literal["none", "full"]:
    """Markers of unconverged runs are hollow."""
    return "none" if status == Status.UNCONVERGED else "full"
