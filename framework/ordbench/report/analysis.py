"""All that is computed for one metric, before it is put into words, tables or figures."""

from __future__ import annotations

from functools import cached_property

import pandas as pd

from ordbench.report import pairs
from ordbench.report.across import rank_solvers, ranked_losses
from ordbench.report.measures import Measure
from ordbench.report.published import Published
from ordbench.report.study import Study
from ordbench.report.within import compare_within, level_with, rows_of


class Analysis:
    """`against` is the solver that was named beforehand, and `margin` the share that is a draw."""

    def __init__(
        self,
        study: Study,
        measure: Measure,
        references: pd.DataFrame,
        against: str | None,
        margin: float,
    ) -> None:
        self.study, self.measure, self.metric = study, measure, measure.name
        self.against, self.margin = against if study.sign(self.metric) else None, margin
        rows = rows_of(study, self.metric) if study.sign(self.metric) else ()
        self.rows = {row.dataset: row for row in rows}
        self.cells = compare_within(study.cells(self.metric), self.rows.values())
        self.ranking = rank_solvers(study, self.metric)
        self.published = Published(references, study, measure)

    @cached_property
    def marked(self) -> pd.DataFrame:
        """The cells, of which a `contender` is level with `against`, or else with the best."""
        if self.against is None:
            return self.cells
        return level_with(self.cells, self.rows.values(), self.against)

    @cached_property
    def all_pairs(self) -> pd.DataFrame:
        """Across the ranked data sets, the leader's pairs first."""
        assert self.ranking
        return pairs.of_ranking(self.ranking, self.margin)

    @cached_property
    def rivals_across(self) -> pd.DataFrame | None:
        """`against` and each rival with which it shares two data sets or more."""
        if self.against is None:
            return None
        losses = ranked_losses(self.study, self.metric)
        found = pairs.across_datasets(losses, self.against, self.margin)
        return None if found.empty else found

    @cached_property
    def rivals_within(self) -> dict[str, pd.DataFrame]:
        """By data set, `against` and each rival."""
        return {
            dataset: pairs.on_dataset(row, self.against, self.margin)
            for dataset, row in self.rows.items()
            if self.against in row.solvers
        }

    @cached_property
    def only_dataset(self) -> str | None:
        """Where `against` is tested, if it cannot be across data sets."""
        if self.rivals_across is not None or not self.rivals_within:
            return None
        runs = self.study.runs
        ranked = set(runs.loc[runs["ranked"], "dataset"])
        return max(self.rivals_within, key=lambda dataset: dataset in ranked)

    def strongest_rival(self, solver: str) -> str | None:
        """The other solver with the best mean rank."""
        ranked = self.ranking.mean_ranks.index if self.ranking else ()
        return next((name for name in ranked if name != solver), None)

    @property
    def pairs(self) -> pd.DataFrame | None:
        """Those that the conclusion rests on."""
        if self.against is None:
            return self.all_pairs if self.ranking and self.ranking.testable else None
        return self.rivals_within[self.only_dataset] if self.only_dataset else self.rivals_across
