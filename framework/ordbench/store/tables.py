"""Writes rows of MLflow's SQLite store directly: in one transaction, and without its import."""

from __future__ import annotations

import math
import sqlite3
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordbench.records import digest
from ordbench.store import embedded, schema
from ordbench.store.schema import StoredRun

if TYPE_CHECKING:
    from ordbench.store.pens import Marks

NAME_TAG = "mlflow.runName"
READY = 2  # of a logged model
# The UI lists a run's metrics as they were inserted, and Compare opens on the first.
ORDER = {"compared": 0, "test": 1, "split": 3, "trace": 4}
USUAL_ORDER = 2

# A metric's key, value and step.
Point = tuple[str, float, int]


@contextmanager
def editing(file: Path) -> Iterator[Tables]:
    with embedded.opened(file) as database:
        yield Tables(database, file)


class Tables:
    """Nothing is locked before the first write. Read runs before that."""

    def __init__(self, database: sqlite3.Connection, file: Path) -> None:
        self._database, self._file, self._now = database, file, int(time.time() * 1000)

    def experiment_tags(self, experiment_id: str) -> dict[str, str]:
        query = "SELECT key, value FROM experiment_tags WHERE experiment_id = ?"
        return dict(self._database.execute(query, [experiment_id]))

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str | None]) -> None:
        self._tag("experiment_tags", "experiment_id", experiment_id, tags)

    def create_experiment(self, name: str) -> str:
        folder = f"{schema.ARTIFACTS}/{digest(name)[:8]}"
        number = self._insert(
            "experiments",
            name=name,
            artifact_location=(self._file.parent / folder).as_uri(),
            lifecycle_stage="active",
            creation_time=self._now,
            last_update_time=self._now,
        )
        self.tag_experiment(number, {schema.FOLDER_TAG: folder})
        return number

    def runs(self, experiment_id: str, tag: str) -> list[StoredRun]:
        return [run for _, run in embedded.runs(self._file, experiment_id, tag, None, None, 0)]

    def create_run(
        self, experiment_id: str, tags: dict[str, str], status: str = "FINISHED"
    ) -> StoredRun:
        run = StoredRun(uuid.uuid4().hex, self._now, status, "", {}, tags)
        return replace(run, artifact_uri=self.add_run(experiment_id, run, self._end(status)))

    def set_status(self, run_id: str, status: str) -> None:
        query = "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?"
        self._database.execute(query, [status, self._end(status), run_id])

    def _end(self, status: str) -> int | None:
        return None if status == "RUNNING" else self._now

    def add_run(self, experiment_id: str, run: StoredRun, end_time: int | None) -> str:
        """Returns the URI of its artifacts."""
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
        [root] = self._database.execute(query, [experiment_id]).fetchone()
        self._insert(
            "runs",
            **dict.fromkeys(("source_name", "entry_point_name", "source_version", "user_id"), ""),
            run_uuid=run.id,
            name=run.tags.get(NAME_TAG, ""),
            source_type="UNKNOWN",
            status=run.status,
            start_time=run.start_time,
            end_time=end_time,
            lifecycle_stage="active",
            artifact_uri=(uri := f"{root}/{run.id}/artifacts"),
            experiment_id=experiment_id,
        )
        self._tag("params", "run_uuid", run.id, run.params)
        self._tag("tags", "run_uuid", run.id, run.tags)
        return uri

    def add_model(self, experiment_id: str, run_id: str, name: str, uri: str) -> None:
        self._insert(
            "logged_models",
            model_id=f"m-{run_id}",
            experiment_id=experiment_id,
            name=name,
            artifact_location=uri,
            creation_timestamp_ms=self._now,
            last_updated_timestamp_ms=self._now,
            status=READY,
            lifecycle_stage="active",
            source_run_id=run_id,
        )
        self._link("RUN_OUTPUT", run_id, "MODEL_OUTPUT", f"m-{run_id}")

    def describe(
        self, experiment_id: str, run_id: str, params: Mapping[str, str], dataset: Mapping[str, str]
    ) -> None:
        self._tag("params", "run_uuid", run_id, params)
        key = [experiment_id, dataset["name"], dataset["digest"]]
        query = "SELECT dataset_uuid FROM datasets WHERE (experiment_id, name, digest) = (?, ?, ?)"
        [number] = self._database.execute(query, key).fetchone() or [digest(key)]
        own = {k if k in ("name", "digest") else f"dataset_{k}": v for k, v in dataset.items()}
        self._insert("datasets", dataset_uuid=number, experiment_id=experiment_id, **own)
        self._link("DATASET", number, "RUN", run_id)

    def delete_run(self, run_id: str) -> None:
        for table in ("tags", "params", "metrics", "latest_metrics", "runs"):
            self._database.execute(f"DELETE FROM {table} WHERE run_uuid = ?", [run_id])

    def change(self, run: StoredRun, marks: Marks) -> None:
        self._tag("tags", "run_uuid", run.id, marks.tags)
        if marks.name:
            self._tag("tags", "run_uuid", run.id, {NAME_TAG: marks.name})
            query = "UPDATE runs SET name = ? WHERE run_uuid = ?"
            self._database.execute(query, [marks.name, run.id])
        for table in ("metrics", "latest_metrics"):
            query = f"DELETE FROM {table} WHERE run_uuid = ? AND key = ?"
            self._database.executemany(query, [(run.id, key) for key in marks.metrics])
        self.add_metrics(run.id, [(k, v, 0) for k, v in marks.metrics.items() if v is not None])

    def add_metrics(self, run_id: str, points: Sequence[Point], when: float = 0) -> None:
        """Each takes the place of an earlier value at its step."""
        if not points:
            return
        now, largest = int(when * 1000) or self._now, sys.float_info.max
        rows = [
            (run_id, key, step, 0, True, now)
            if math.isnan(value)
            else (run_id, key, step, min(max(float(value), -largest), largest), False, now)
            for key, value, step in points
        ]
        columns = "run_uuid, key, step, value, is_nan, timestamp"
        into, own = f"({columns}) VALUES (?, ?, ?, ?, ?, ?)", "WHERE run_uuid = ?"
        query = f"DELETE FROM metrics {own} AND key = ? AND step = ?"
        self._database.executemany(query, [row[:3] for row in rows])
        self._database.executemany(f"INSERT INTO metrics {into}", rows)
        query = f"SELECT {columns} FROM latest_metrics {own} ORDER BY rowid"
        latest: dict[str, Any] = {}
        for row in [*self._database.execute(query, [run_id]), *rows]:
            if row[2] >= latest.setdefault(row[1], row)[2]:
                latest[row[1]] = row
        self._database.execute(f"DELETE FROM latest_metrics {own}", [run_id])
        keys = sorted(latest, key=lambda key: ORDER.get(key.partition("/")[0], USUAL_ORDER))
        self._database.executemany(f"INSERT INTO latest_metrics {into}", [latest[k] for k in keys])

    def _link(self, source_type: str, source: str, destination_type: str, destination: str) -> None:
        self._insert(
            "inputs",
            input_uuid=uuid.uuid4().hex,
            source_type=source_type,
            source_id=source,
            destination_type=destination_type,
            destination_id=destination,
        )

    def _tag(self, table: str, column: str, owner: str, tags: Mapping[str, str | None]) -> None:
        for key, value in tags.items():
            if value is None:
                query = f"DELETE FROM {table} WHERE {column} = ? AND key = ?"
                self._database.execute(query, [owner, key])
            else:
                self._insert(table, key=key, value=value, **{column: owner})

    def _insert(self, table: str, /, **values: Any) -> str:
        # REPLACE deletes the row in its way, which for an experiment or a run is someone's work.
        verb = "INSERT" if table in ("experiments", "runs") else "REPLACE"
        query = f"{verb} INTO {table} ({', '.join(values)}) VALUES (:{', :'.join(values)})"
        return str(self._database.execute(query, values).lastrowid)
