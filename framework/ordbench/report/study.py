"""The long table of results, and the summaries of it that every output starts from."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from ordbench.errors import InputError
from ordbench.records import COSTS, DIAGNOSTICS

# The columns that are constant within a run. `series` names the data set apart from its size,
# and `source` names it apart from any way of splitting it.
RUN_COLUMNS = [
    *("solver", "dataset", "status", "detail", "task", "series", "source", "run_id", "ranked")
]
WALL_TIMES = ("train_seconds", "fit_seconds", "tune_seconds", "predict_seconds")
# Training was disturbed if its mean wall time exceeds its processor time by both of these.
DISTURBED_FACTOR, DISTURBED_SECONDS = 1.25, 0.02


class Study:
    """Results with one run for each pair of `solver` and `dataset` labels.

    The solvers and data sets that are named come first, in that order.
    """

    def __init__(
        self, results: pd.DataFrame, solvers: Iterable[str] = (), datasets: Iterable[str] = ()
    ) -> None:
        self.results = results
        # A run's last row is of a cost, which has the run's status. A score may be stale alone.
        last = results.drop_duplicates("run_id", keep="last")
        self.runs = last[RUN_COLUMNS].reset_index(drop=True)
        self.solvers = _ordered(self.runs["solver"], solvers)
        self.datasets = _ordered(self.runs["dataset"], datasets)
        shared = results[results["shared"]].groupby("metric", sort=False)
        self._by_metric = {str(name): rows for name, rows in shared}
        self._cells: dict[str, pd.DataFrame] = {}

    @property
    def metrics(self) -> list[str]:
        return [*self.scores, *(name for name in COSTS + DIAGNOSTICS if name in self._by_metric)]

    @property
    def scores(self) -> list[str]:
        return [name for name in self._by_metric if name not in COSTS + DIAGNOSTICS]

    @cached_property
    def sizes(self) -> pd.Series:
        """The mean number of training rows of each data set."""
        return self.results["n_train"].astype(float).groupby(self.results["dataset"]).mean()

    @cached_property
    def disturbed(self) -> set[tuple[str, str]]:
        """The data set and solver of each run that spent much of its time waiting."""
        wall, cpu = (
            self.values(name).groupby(["dataset", "solver"])["value"].mean()
            for name in ("train_seconds", "train_cpu_seconds")
        )
        cpu = cpu.reindex(wall.index)
        return set(wall.index[(wall > DISTURBED_FACTOR * cpu) & (wall > cpu + DISTURBED_SECONDS)])

    @property
    def time(self) -> str:
        """The measure of tuning plus fitting that can be trusted."""
        counts = {len(self.values(name)) for name in ("train_seconds", "train_cpu_seconds")}
        return "train_cpu_seconds" if self.disturbed and len(counts) == 1 else "train_seconds"

    def headline(self, asked: str | None = None) -> str | None:
        """The metric asked for, else the one that most runs list first."""
        if asked is None:
            first = self.results[self.results["metric"].isin(self.scores)].drop_duplicates("run_id")
            return None if first.empty else str(first["metric"].value_counts().idxmax())
        if asked not in self.metrics or not self.sign(asked):
            ranked = ", ".join(name for name in self.metrics if self.sign(name))
            raise InputError(f"These runs cannot be ranked by {asked!r}. Choose from: {ranked}.")
        return asked

    def values(self, metric: str) -> pd.DataFrame:
        """The rows of one metric: one for each run and split."""
        return self._by_metric[metric] if metric in self._by_metric else self.results.iloc[:0]

    def sign(self, metric: str) -> int:
        """The factor that turns the metric into a loss, or 0 where neither way is better."""
        return {"lower": 1, "higher": -1}.get(self.values(metric)["better"].iloc[0], 0)

    def cells(self, metric: str) -> pd.DataFrame:
        """Mean and deviation for each run. `comparable` cells have a value on every split."""
        if metric not in self._cells:
            groups = self.values(metric).groupby(["dataset", "solver"], sort=False)
            values = groups["value"]
            cells = pd.DataFrame(
                {
                    "mean": values.mean(),
                    "std": values.std(),
                    "defined": values.count(),
                    "splits": values.size(),
                    "status": groups["status"].first(),
                    "comparable": groups["comparable"].all(),
                }
            )
            waited = self.disturbed if metric in WALL_TIMES else ()
            cells["disturbed"] = [key in waited for key in cells.index]
            self._cells[metric] = cells
        return self._cells[metric]

    def means(self, metric: str) -> pd.DataFrame:
        """Data sets by solvers, with NaN for all but the comparable cells."""
        cells = self.cells(metric)
        means = cells["mean"].where(cells["comparable"]).unstack("solver")
        return means.reindex(index=self.datasets, columns=self.solvers)


def _ordered(labels: pd.Series, first: Iterable[str]) -> list[str]:
    present = dict.fromkeys(labels)
    return [*dict.fromkeys(label for label in first if label in present) | present]
