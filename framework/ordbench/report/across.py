"""Across data sets: mean ranks, Friedman's test, and Wilcoxon tests of every pair."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordbench.report import significance
from ordbench.report.study import Study


@dataclass(frozen=True)
class Ranking:
    """Solvers (columns) with a mean loss on every one of some data sets (rows)."""

    losses: pd.DataFrame

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self.losses.astype(np.float32).rank(axis=1)  # rounded, as in `without_noise`

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Best first."""
        return self.ranks.mean().sort_values(kind="stable")

    @property
    def testable(self) -> bool:
        """Whether even two solvers could be told apart on this many data sets."""
        return len(self.losses) >= significance.datasets_needed(1)

    @property
    def datasets_needed(self) -> int:
        return significance.datasets_needed(math.comb(self.losses.shape[1], 2))

    @cached_property
    def friedman(self) -> tuple[float, float] | None:
        if not self.testable or self.losses.shape[1] < 3:
            return None
        return significance.friedman_test(self.ranks.to_numpy())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair, the better mean rank first. They differ only if Friedman's test agrees."""
        names = self.mean_ranks.index
        first, second = np.triu_indices(len(names), k=1)
        losses, ranks = self.losses[names].to_numpy().T, self.ranks[names].to_numpy().T
        p = significance.wilcoxon_test(significance.differences_of(losses[first], losses[second]))[
            1
        ]
        adjusted = significance.holm(p)
        any_differ = self.friedman is None or self.friedman[1] < significance.ALPHA
        return pd.DataFrame(
            {
                "first": names[first],
                "second": names[second],
                "wins": (ranks[first] < ranks[second]).sum(axis=1),
                "ties": (ranks[first] == ranks[second]).sum(axis=1),
                "losses": (ranks[first] > ranks[second]).sum(axis=1),
                "p": p,
                "p_holm": adjusted,
                "significant": any_differ & (adjusted < significance.ALPHA),
            }
        )

    def cliques(self, count: int) -> list[tuple[int, int]]:
        """Among the first `count` ranks, the longest spans within which no two solvers differ."""
        names = self.mean_ranks.index[:count]
        if len(self.losses) < self.datasets_needed:
            return [(0, len(names) - 1)]
        differing = self.pairs[self.pairs["significant"]]
        apart = set(zip(differing["first"], differing["second"], strict=True))
        spans: list[tuple[int, int]] = []
        for start in range(len(names)):
            end = start
            while end + 1 < len(names) and not any(
                (member, names[end + 1]) in apart for member in names[start : end + 1]
            ):
                end += 1
            if end > start and (not spans or end > spans[-1][1]):
                spans.append((start, end))
        return spans


def ranked_losses(study: Study, metric: str) -> pd.DataFrame:
    """Mean losses, with one row for each source of data and NaN where nothing is comparable."""
    ranked = set(study.runs.loc[study.runs["ranked"], "dataset"])
    means = study.means(metric)
    return study.sign(metric) * means[means.index.isin(ranked)]


def rank_solvers(study: Study, metric: str) -> Ranking | None:
    """Rank on the largest block of comparable cells. None unless two solvers can be compared."""
    losses = ranked_losses(study, metric)
    losses = losses[losses.count(axis=1) > 1]
    if not study.sign(metric) or losses.empty:
        return None
    losses = _largest_block(losses)
    return None if losses.empty else Ranking(losses)


def _largest_block(losses: pd.DataFrame) -> pd.DataFrame:
    """Drop the solvers with most gaps while that keeps more cells than dropping data sets."""
    by_coverage = losses.count().sort_values(ascending=False, kind="stable").index
    whole_rows = losses[by_coverage].notna().cummin(axis=1).sum().to_numpy()
    kept_cells = whole_rows * np.arange(1, len(by_coverage) + 1)
    kept = max(range(2, len(by_coverage) + 1), key=lambda count: (kept_cells[count - 1], count))
    return losses.loc[:, losses.columns.isin(by_coverage[:kept])].dropna()
