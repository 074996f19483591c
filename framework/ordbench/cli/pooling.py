"""The runs of several stores and experiments, as one study."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordbench.errors import InputError, unknown
from ordbench.records import RunRecord
from ordbench.store.location import locate
from ordbench.store.reporting import read_trace
from ordbench.store.store import Store
from ordbench.study.reading import read_experiment

if TYPE_CHECKING:
    import pandas as pd


class Pool:
    """Each store gives those of the named experiments that it has, or else its latest."""

    def __init__(self, uris: Sequence[str], experiments: Sequence[str]) -> None:
        locations = dict.fromkeys(map(locate, uris)) or [locate()]
        self.stores = [Store(location) for location in locations]
        found = [
            (store, run)
            for store, names in zip(self.stores, self._names(experiments), strict=True)
            for name in names
            for run in read_experiment(store, name)
        ]
        # A copy of a store may have gone on to add splits to a run.
        found.sort(key=lambda own: (len(own[1].finished), own[1].asked))
        self._store_of = {run.id: store for store, run in found}
        by_id = {run.id: self._placed(run, store) for store, run in found}
        self.records = sorted(by_id.values(), key=lambda run: run.created)

    def trace(self, run_id: str) -> pd.DataFrame:
        return read_trace(self._store_of[run_id], run_id)

    def sketch(self, run_id: str) -> dict[str, Any] | None:
        stores = (store for store in self.stores if run_id in store.stored)
        return next(filter(None, (store.sketch(run_id) for store in stores)), None)

    def _names(self, wanted: Sequence[str]) -> Sequence[Sequence[str | None]]:
        if not wanted:
            return [[None]] * len(self.stores)
        held = []
        for store in self.stores:
            with store.explained():
                held.append({name for name, *_ in store.experiments()})
        for name in set(wanted) - (every := set().union(*held)):
            raise unknown("experiment", name, every)
        for store, names in zip(self.stores, held, strict=True):
            if names.isdisjoint(wanted):
                raise InputError(
                    f"{store.location} has none of these experiments. Name one of its own too: "
                    f"{', '.join(sorted(names))}."
                )
        return [[name for name in dict.fromkeys(wanted) if name in names] for names in held]

    def _placed(self, run: RunRecord, store: Store) -> RunRecord:
        """A path is relative to its store, so data.csv in two studies is two files."""
        folders = {own.location.folder for own in self.stores if own.location.folder}
        if len(folders) < 2 or not (run.key.path and run.key.path_key and store.location.folder):
            return run
        path = Path(store.location.folder.relative_to(os.path.commonpath(folders)), run.key.path)
        params = run.key.params | {run.key.path_key: str(path)}
        return replace(run, key=replace(run.key, params=params))
