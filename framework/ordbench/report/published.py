"""Other people's published scores beside the runs. They have ranks of their own, and no tests."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from functools import cached_property

import pandas as pd

from ordbench.report.across import Ranking, ranked_losses
from ordbench.report.comparison import Cell
from ordbench.report.formatting import counted, number
from ordbench.report.measures import Measure
from ordbench.report.study import Study
from ordbench.specs import Reference

FIELDS = [own.name for own in fields(Reference)]


def references_of(cells: Iterable[Cell]) -> pd.DataFrame:
    """A row for each data set, method and metric."""
    by_dataset = {c.dataset: c.run.data.references for c in cells if c.run.data.references}
    rows = [row | {"dataset": dataset} for dataset, own in by_dataset.items() for row in own]
    table = pd.DataFrame(rows, columns=["dataset", *FIELDS]).astype({"mean": float, "std": float})
    return table.drop_duplicates(["dataset", "method", "metric"])


class Published:
    """The published scores in one metric. Each method is a column, with a label of its own."""

    def __init__(self, references: pd.DataFrame, study: Study, measure: Measure) -> None:
        scores = references[references["metric"] == measure.name]
        self.scores = scores.assign(column=[f"{name} (published)" for name in scores["method"]])
        self.columns: list[str] = list(self.scores["column"].unique())
        self._study, self._measure = study, measure

    @property
    def credit(self) -> str:
        return "; ".join(filter(None, self.scores["credit"].unique())) or "the data set's plugin"

    @cached_property
    def ranking(self) -> Ranking | None:
        """Of solvers and published methods together, on the most data sets with the same ones."""
        if self.scores.empty:
            return None
        own = ranked_losses(self._study, self._measure.name)
        means = self.scores.pivot(index="dataset", columns="column", values="mean")
        theirs = self._study.sign(self._measure.name) * means.reindex(own.index)[self.columns]
        theirs = theirs[own.notna().any(axis=1)].dropna(how="all")
        if theirs.empty:
            return None
        theirs = theirs.loc[:, list(theirs.notna().value_counts().idxmax())].dropna()
        own = own.loc[theirs.index]
        own = own.loc[own[own.count().idxmax()].notna()].dropna(axis=1)
        return Ranking(own.join(theirs))

    def findings(self, solver: str | None) -> list[str]:
        """Where this solver stands, or else the best-placed one."""
        if (ranking := self.ranking) is None:
            return []
        ranks, losses = ranking.mean_ranks, ranking.losses
        methods = [name for name in ranks.index if name in self.columns]
        if solver not in ranks:
            solver = next(name for name in ranks.index if name not in methods)
        alone = Ranking(losses[[solver, *methods]]).mean_ranks
        place = 1 + int((alone < alone[solver]).sum())
        means = self._study.sign(self._measure.name) * losses.mean()
        rival = losses[methods].mean().idxmin()
        ahead = int((losses[solver] < losses[methods].min(axis=1)).sum())
        where = losses.index[0] if len(losses) == 1 else counted(len(losses), "data set")
        record = f" It is ahead of them all on {ahead} of these data sets." * (len(losses) > 1)
        return [
            f"Beside {counted(len(methods), 'published method')}, {solver} is number {place} of"
            f" {len(alone)} by rank in {self._measure.phrase} on {where}.",
            f"Its mean {self._measure.short} there is {number(means[solver])}, against"
            f" {number(means[rival])} for the best of them, {rival.removesuffix(' (published)')}."
            f"{record * bool(ahead)} These figures are in no test. Source: {self.credit}.",
        ]
