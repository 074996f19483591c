"""The long table of results, and the summaries of it that every output starts from."""

from __future__ import annotations

from functools import cached_property

import pandas as pd

from ordbench.errors import InputError
from ordbench.records import COSTS, DIAGNOSTICS

# The columns that are constant within a run. `series` names the data set apart from its size,
# and `source` names it apart from any way of splitting it.
RUN_COLUMNS = ["solver", "dataset", "status", "detail", "task", "series", "source", "run_id"]


class Study:
    """Results with one run for each pair of `solver` and `dataset` labels."""

    def __init__(self, results: pd.DataFrame) -> None:
        self.results = results
        self.runs = results.drop_duplicates("run_id")[RUN_COLUMNS].reset_index(drop=True)
        self.solvers: list[str] = list(self.runs["solver"].unique())
        self.datasets: list[str] = list(self.runs["dataset"].unique())
        shared = results[results["shared"]].groupby("metric", sort=False)
        self._by_metric = {str(name): rows for name, rows in shared}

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
        return self._by_metric.get(metric, self.results.iloc[:0])

    def sign(self, metric: str) -> int:
        """The factor that turns the metric into a loss, or 0 where neither way is better."""
        return {"lower": 1, "higher": -1}.get(self.values(metric)["better"].iloc[0], 0)

    def cells(self, metric: str) -> pd.DataFrame:
        """Mean and deviation for each run. `comparable` cells have a value on every split."""
        return (
            self.values(metric)
            .groupby(["dataset", "solver"], sort=False)
            .agg(
                mean=("value", "mean"),
                std=("value", "std"),
                defined=("value", "count"),
                splits=("value", "size"),
                status=("status", "first"),
                comparable=("comparable", "all"),
            )
        )
