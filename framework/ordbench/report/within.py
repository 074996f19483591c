"""Within each data set: the best solver, and those that are not significantly worse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ordbench.report.significance import (
    ALPHA,
    cautious,
    corrected_t_test,
    differences_of,
    holm,
    without_noise,
)
from ordbench.report.study import Study


class Row(NamedTuple):
    """The comparable cells of a data set. `places` are their positions in `Study.cells`."""

    dataset: str
    solvers: list[str]
    places: np.ndarray
    losses: np.ndarray  # solvers by splits
    test_to_train: float


def rows_of(study: Study, metric: str) -> Iterator[Row]:
    """Those with two cells or more."""
    cells, values = study.cells(metric), study.values(metric)
    numbers = values.groupby(["dataset", "solver"], sort=False).ngroup().to_numpy()
    splits = values["split"].to_numpy(int)
    losses = np.full((len(cells), splits.max() + 1), np.nan)
    losses[numbers, splits] = study.sign(metric) * values["value"].to_numpy(float)
    ratios = (values["n_test"] / values["n_train"]).groupby(numbers).mean().to_numpy(float)
    comparable, solvers = cells["comparable"].to_numpy(), cells.index.get_level_values("solver")
    for dataset, members in cells.groupby("dataset", sort=False).indices.items():
        if len(places := members[comparable[members]]) > 1:
            own = losses[places][:, ~np.isnan(losses[places]).any(axis=0)]
            yield Row(dataset, list(solvers[places]), places, own, ratios[places].mean())


def against_one(losses: np.ndarray, own: int, test_to_train: float) -> np.ndarray:
    """Each other solver's p against this one, with Holm's correction over them."""
    differences = differences_of(np.delete(losses, own, axis=0), losses[own])
    return holm(corrected_t_test(differences, cautious(test_to_train))[1])


def against_best(losses: np.ndarray, test_to_train: float) -> tuple[np.ndarray, ...]:
    """Which solvers are best, and two p-values of the others against the best, both by Holm.

    The first is the published test's, and the second decides. As the best is picked from k solvers
    after the fact, it shares the level among k one-sided families, where the first has two.
    """
    means = without_noise(losses.mean(axis=1))
    worse, (published, p) = means > means.min(), np.full((2, len(means)), np.nan)
    differences = differences_of(losses[worse], losses[means.argmin()])
    published[worse] = holm(corrected_t_test(differences, test_to_train)[1])
    p[worse] = holm(corrected_t_test(differences, cautious(test_to_train))[1])
    return ~worse, published, np.minimum(p * len(means) / 2, 1)


def level_with(cells: pd.DataFrame, rows: Iterable[Row], solver: str) -> pd.DataFrame:
    """The cells, marked by whether they cannot be told apart from this solver, or be tested."""
    contender, untested = np.zeros((2, len(cells)), dtype=bool)
    for row in rows:
        if solver in row.solvers and row.losses.shape[1] > 1:
            p = against_one(row.losses, own := row.solvers.index(solver), row.test_to_train)
            rivals = np.delete(row.places, own)
            contender[rivals], untested[rivals] = p >= ALPHA, np.isnan(p)
    return cells.assign(contender=contender, untested=untested)


def compare_within(cells: pd.DataFrame, rows: Iterable[Row]) -> pd.DataFrame:
    """The cells, with what `against_best` finds. A `contender` is not significantly worse."""
    best, untested = np.zeros((2, len(cells)), dtype=bool)
    p_holm, p = np.full((2, len(cells)), np.nan)
    for row in rows:
        at = row.places
        best[at], p_holm[at], p[at] = against_best(row.losses, row.test_to_train)
        untested[at] = ~best[at] & np.isnan(p[at]) & (row.losses.shape[1] > 1)
    return cells.assign(best=best, p_holm=p_holm, p=p, contender=p >= ALPHA, untested=untested)
