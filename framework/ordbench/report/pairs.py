"""Pairs of solvers: which is ahead, by how much, and how surely. Each is a row of a DataFrame."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ordbench.report import effects, significance
from ordbench.report.across import Ranking
from ordbench.report.within import Row, against_one

COLUMNS = ["first", "second", "wins", "ties", "losses", "p", "p_holm", "significant"]
MOST_SIZED = 200  # each pair's chances take thousands of draws


def of_ranking(ranking: Ranking, margin: float) -> pd.DataFrame:
    """Every pair, and the effects of the first few."""
    pairs, losses = ranking.pairs, ranking.losses
    sized = [
        effects.over_datasets(losses[first].to_numpy(), losses[second].to_numpy(), margin)
        for first, second in zip(pairs["first"][:MOST_SIZED], pairs["second"], strict=False)
    ]
    return pairs.join(pd.DataFrame(sized))


def across_datasets(losses: pd.DataFrame, solver: str, margin: float) -> pd.DataFrame:
    """One solver against each rival, on the data sets that both have, if they have two."""
    found = []
    for rival in losses.columns.drop(solver):
        own, other = losses[[solver, rival]].dropna().to_numpy().T
        if len(own) > 1:
            leads = significance.differences_of(other, own)
            p = float(significance.wilcoxon_test(leads)[1])
            found.append(_pair(solver, rival, leads, p, effects.over_datasets(own, other, margin)))
    return _corrected(found)


def on_dataset(row: Row, solver: str, margin: float) -> pd.DataFrame:
    """One solver against each rival, over the splits of one data set."""
    by_solver = dict(zip(row.solvers, row.losses, strict=True))
    own, found = by_solver.pop(solver), []
    for rival, other in by_solver.items():
        leads = significance.differences_of(other, own)
        p = float(significance.corrected_t_test(leads, row.test_to_train)[1])
        effect = effects.over_splits(own, other, row.test_to_train, margin)
        found.append(_pair(solver, rival, leads, p, effect))
    adjusted = against_one(row.losses, row.solvers.index(solver), row.test_to_train)
    return _corrected(found).assign(significant=adjusted < significance.ALPHA, p_adjusted=adjusted)


def _pair(
    first: str, second: str, leads: np.ndarray, p: float, effect: effects.Effect
) -> dict[str, Any]:
    counts = {"wins": (leads > 0).sum(), "ties": (leads == 0).sum(), "losses": (leads < 0).sum()}
    return {"first": first, "second": second, "p": p} | counts | effect._asdict()


def _corrected(found: list[dict[str, Any]]) -> pd.DataFrame:
    for pair, p in zip(found, significance.holm(np.array([f["p"] for f in found])), strict=True):
        pair |= {"p_holm": p, "significant": p < significance.ALPHA}
    return pd.DataFrame(found, columns=[*COLUMNS, *effects.Effect._fields])
