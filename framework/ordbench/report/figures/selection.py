"""The part of a study that the figures draw, since a figure holds less than a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from ordbench.records import Status
from ordbench.report.comparison import COMPLETE
from ordbench.report.content import Report
from ordbench.report.costs import unlike_machines
from ordbench.report.figures.canvas import MOST_PANELS, MOST_SOLVERS, solver_styles
from ordbench.report.formatting import listed


class Selection:
    """The complete runs of the best-ranked solvers. Each solver keeps one look in all figures."""

    def __init__(self, report: Report) -> None:
        assert report.lead
        self.report, self.lead, self.study = report, report.lead, report.study
        self.metric, self.measure = self.lead.metric, self.lead.measure
        runs = self.study.runs[self.study.runs["status"].isin(COMPLETE)]
        places = {name: place for place, name in enumerate(self.study.datasets)}
        runs = runs.sort_values("dataset", key=lambda names: names.map(places), kind="stable")
        ranked = [] if self.lead.ranking is None else list(self.lead.ranking.mean_ranks.index)
        candidates = list(
            dict.fromkeys(filter(None, [self.lead.against, *ranked, *runs["solver"]]))
        )
        chosen = set(candidates[:MOST_SOLVERS])
        self._crowded = len(candidates) > len(chosen)
        self.styles = solver_styles([name for name in self.study.solvers if name in chosen])
        self.runs = runs[runs["solver"].isin(chosen)]
        self.records = {cell.run.id: cell.run for cell in report.cells}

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

    def left_out(self, drawn: Iterable[str], why: str) -> str:
        """For a caption: the solvers that are not among those drawn."""
        missing = dict.fromkeys(self.runs.loc[~self.runs["solver"].isin(set(drawn)), "solver"])
        text = f" Left out, {why}: {listed(missing, MOST_SOLVERS)}." if missing else ""
        return text + f" Only the {MOST_SOLVERS} best-ranked solvers are drawn." * self._crowded

    def doubts_about(self, cost: str) -> str:
        """For the caption of a figure that draws this cost."""
        if cost != self.study.time:
            return ""
        instead = ", so processor time is drawn" if cost == "train_cpu_seconds" else ""
        doubts = [f"Some wall times were disturbed{instead}."] * bool(self.study.disturbed)
        return " ".join(["", *doubts, *unlike_machines(self.report.cells)])

    def caveats(self, panels: int = 0, statuses: Iterable[str] = ()) -> str:
        """What a caption must add, given the panels wanted and the statuses of the markers."""
        text = " Hollow markers did not converge." if Status.UNCONVERGED in set(statuses) else ""
        if panels > MOST_PANELS:
            text += f" Only the first {MOST_PANELS} of {panels:,} panels are drawn."
        flawed = self.study.runs["status"], self.study.values(self.metric)["status"]
        if not all(statuses.isin(COMPLETE).all() for statuses in flawed):
            text += " Failed, stale and incomplete runs are left out."
        return text


def fill_of(status: str) -> Literal["none", "full"]:
    """Markers of unconverged runs are hollow."""
    return "none" if status == Status.UNCONVERGED else "full"
