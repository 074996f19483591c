"""Writes rows of MLflow's SQLite store directly, for thousands of runs in one transaction."""

from __future__ import annotations

import math
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordbench.records import digest
from ordbench.store import embedded, schema
from ordbench.store.schema import StoredRun

if TYPE_CHECKING:
    from ordbench.store.marks import Marks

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

    def create_run(self, experiment_id: str, tags: dict[str, str]) -> StoredRun:
        run = StoredRun(uuid.uuid4().hex, self._now, "FINISHED", "", {}, tags)
        self.add_run(experiment_id, run, self._now)
        return run

    def add_run(self, experiment_id: str, run: StoredRun, end_time: int) -> str:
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

    def add_dataset(self, experiment_id: str, run_id: str, fields: Mapping[str, str]) -> None:
        """`fields` are those of MLflow's Dataset."""
        number = digest([experiment_id, fields["name"], fields["digest"]])
        own = {k if k in ("name", "digest") else f"dataset_{k}": v for k, v in fields.items()}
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

    def add_metrics(self, run_id: str, points: Iterable[Point]) -> None:
        """Of keys that the run does not have, each key's in the order of their steps."""
        rows = [
            (key, 0 if math.isnan(value) else value, self._now, step, math.isnan(value), run_id)
            for key, value, step in points
        ]
        if not rows:
            return
        columns = "key, value, timestamp, step, is_nan, run_uuid"
        into = f"({columns}) VALUES (?, ?, ?, ?, ?, ?)"
        self._database.executemany(f"INSERT INTO metrics {into}", rows)
        own = "FROM latest_metrics WHERE run_uuid = ?"
        known = self._database.execute(f"SELECT {columns} {own} ORDER BY rowid", [run_id])
        latest = {row[0]: row for row in [*known, *rows]}.values()
        self._database.execute(f"DELETE {own}", [run_id])
        ordered = sorted(latest, key=lambda row: ORDER.get(row[0].partition("/")[0], USUAL_ORDER))
        self._database.executemany(f"INSERT INTO latest_metrics {into}", ordered)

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
