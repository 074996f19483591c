"""Within each data set: the best solver, and those that are not significantly worse."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ordbench.report.significance import (
    ALPHA,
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
    ratios = np.bincount(numbers, (values["n_test"] / values["n_train"]).to_numpy(float))
    ratios /= np.bincount(numbers)
    comparable, solvers = cells["comparable"].to_numpy(), cells.index.get_level_values("solver")
    for dataset, members in cells.groupby("dataset", sort=False).indices.items():
        if len(places := members[comparable[members]]) > 1:
            own = losses[places][:, ~np.isnan(losses[places]).any(axis=0)]
            yield Row(dataset, list(solvers[places]), places, own, ratios[places].mean())


def level_with(study: Study, metric: str, solver: str) -> pd.DataFrame:
    """For each cell, whether it cannot be told apart from this solver, or cannot be tested."""
    cells = study.cells(metric)
    marks = np.zeros((len(cells), 2), dtype=bool)
    for row in rows_of(study, metric):
        if solver in row.solvers and row.losses.shape[1] > 1:
            rivals = np.arange(len(row.solvers)) != (own := row.solvers.index(solver))
            differences = differences_of(row.losses[rivals], row.losses[own])
            p = holm(corrected_t_test(differences, row.test_to_train)[1])
            marks[row.places[rivals]] = np.c_[p >= ALPHA, np.isnan(p)]
    return pd.DataFrame(marks, cells.index, ["contender", "untested"])


def compare_within(study: Study, metric: str) -> pd.DataFrame:
    """The study's cells with `best`, two p-values against the best, and `contender`.

    `p_holm` is corrected over the row. The best is picked from k solvers after the fact, so `p`
    shares the level among k one-sided families, where `p_holm` has two.
    """
    cells = study.cells(metric)
    best = np.zeros(len(cells), dtype=bool)
    p_holm, families = np.full(len(cells), np.nan), np.ones(len(cells))
    untested = best.copy()
    for row in rows_of(study, metric) if study.sign(metric) else ():
        means = without_noise(row.losses.mean(axis=1))
        worse = means > means.min()
        best[row.places] = ~worse
        if row.losses.shape[1] > 1:
            differences = differences_of(row.losses[worse], row.losses[means.argmin()])
            p_holm[row.places[worse]] = holm(corrected_t_test(differences, row.test_to_train)[1])
            families[row.places] = len(row.places) / 2
            untested[row.places] = worse & np.isnan(p_holm[row.places])
    p = np.minimum(p_holm * families, 1)
    return cells.assign(best=best, p_holm=p_holm, p=p, contender=p >= ALPHA, untested=untested)
