"""What a report reads beside the records, and the page that it leaves.

Importing MLflow takes as long as all the rest of a small report, so a SQLite file needs none of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ordbench.store import embedded, schema
from ordbench.store.pens import Marks, pen_for
from ordbench.store.store import Store
from ordbench.store.writer import NOTE_TAG, log_files

REPORT_TAG = "mlflow.ordbench.report"


def read_trace(
    store: Store, run_id: str, names: Sequence[str] = ("seconds", "gap")
) -> pd.DataFrame:
    """These values at each step of the first split's fit."""
    with store.explained():
        columns = {name: _history(store, run_id, f"trace/{name}") for name in names}
    return pd.DataFrame(columns, dtype=float).sort_index()


def log_report(store: Store, experiment: str, page: Path, conclusion: str) -> None:
    """Put the page in the experiment's one run named "report"."""
    number = store.experiment_id(experiment)
    with pen_for(store) as pen:
        earlier = pen.runs(number, REPORT_TAG)
        run = earlier[0] if earlier else pen.create_run(number, {REPORT_TAG: "true"})
        pen.change(run, Marks("report", {NOTE_TAG: conclusion[: schema.LONGEST_TAG]}))
    store.stored[run.id] = run
    log_files(store, run.id, {page.name: page})


def _history(store: Store, run_id: str, key: str) -> dict[int, float]:
    if store.location.file is None:
        return {point.step: point.value for point in store.client.get_metric_history(run_id, key)}
    query = "SELECT step, value FROM metrics WHERE run_uuid = ? AND key = ? AND NOT is_nan"
    with embedded.opened(store.location.file) as database:
        return dict(database.execute(query + " ORDER BY timestamp", [run_id, key]))
