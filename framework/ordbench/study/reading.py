"""An experiment's runs as they stand now, for all that only reads a store."""

from __future__ import annotations

from ordbench.errors import InputError
from ordbench.identity.basis import with_edits
from ordbench.records import RunRecord
from ordbench.store.store import Store


def read_experiment(store: Store, name: str | None = None) -> list[RunRecord]:
    """With no name, the experiment that has the latest run. There is at least one record."""
    with store.explained():
        name = name or store.latest_experiment()
        runs = store.runs(name) if name else []
    if not runs:
        what = f"The experiment {name!r} in {store.location}" if name else store.location
        raise InputError(f"{what} has no ordbench runs.")
    return list(with_edits(runs, store.location.folder))
