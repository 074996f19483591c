"""One way to write runs and their marks, to a SQLite file or through MLflow's client."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from ordbench.store import schema, tables
from ordbench.store.schema import StoredRun
from ordbench.store.store import Store, as_stored
from ordbench.store.tables import Point

if TYPE_CHECKING:
    from mlflow import MlflowClient

MARKS_TAG = "mlflow.ordbench.marks"  # as last written, so that only a change is written again


@dataclass(frozen=True)
class Marks:
    """None withdraws a tag or a metric, and leaves the name as it is."""

    name: str | None = None
    tags: Mapping[str, str | None] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)


class Pen(Protocol):
    """Writes to a store. A SQLite file's needs no import of MLflow."""

    def experiment_tags(self, experiment_id: str) -> dict[str, str]: ...

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str | None]) -> None: ...

    def create_experiment(self, name: str) -> str: ...

    def runs(self, experiment_id: str, tag: str) -> list[StoredRun]: ...

    def create_run(
        self, experiment_id: str, tags: dict[str, str], status: str = "FINISHED"
    ) -> StoredRun: ...

    def describe(
        self, experiment_id: str, run_id: str, params: Mapping[str, str], dataset: Mapping[str, str]
    ) -> None:
        """`dataset` holds the fields of MLflow's Dataset."""

    def add_metrics(self, run_id: str, points: Sequence[Point], when: float) -> None: ...

    def set_status(self, run_id: str, status: str) -> None: ...

    def delete_run(self, run_id: str) -> None: ...

    def change(self, run: StoredRun, marks: Marks) -> None: ...


@contextmanager
def pen_for(store: Store) -> Iterator[Pen]:
    if store.location.file:
        with tables.editing(store.location.file) as pen:
            yield pen
    else:
        yield _ServerPen(store.client)


def mark(pen: Pen, run: StoredRun, marks: Marks) -> None:
    """Give the run these marks in place of its earlier ones."""
    name, keys, before = json.loads(run.tags.get(MARKS_TAG, "[null, [], {}]"))
    tags = dict.fromkeys(keys) | dict(marks.tags)
    tags[MARKS_TAG] = json.dumps([marks.name or name, [*marks.tags], marks.metrics])
    tags = {key: value for key, value in tags.items() if run.tags.get(key) != value}
    metrics = {
        key: value
        for key, value in (dict.fromkeys(before) | dict(marks.metrics)).items()
        if key not in before or before[key] != value
    }
    if tags:
        pen.change(run, Marks(marks.name if marks.name != name else None, tags, metrics))


class _ServerPen:
    def __init__(self, client: MlflowClient) -> None:
        self._client = client

    def experiment_tags(self, experiment_id: str) -> dict[str, str]:
        return dict(self._client.get_experiment(experiment_id).tags)

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str | None]) -> None:
        for key, value in tags.items():
            if value is None:
                self._client.delete_experiment_tag(experiment_id, key)
            else:
                self._client.set_experiment_tag(experiment_id, key, value)

    def create_experiment(self, name: str) -> str:
        return self._client.create_experiment(name)

    def runs(self, experiment_id: str, tag: str) -> list[StoredRun]:
        found = self._client.search_runs([experiment_id], f"tags.`{tag}` != ''", max_results=50_000)
        return [as_stored(run) for run in found]

    def create_run(
        self, experiment_id: str, tags: dict[str, str], status: str = "FINISHED"
    ) -> StoredRun:
        run = as_stored(self._client.create_run(experiment_id, tags=tags))
        if status != run.status:
            self.set_status(run.id, status)
        return run

    def describe(
        self, experiment_id: str, run_id: str, params: Mapping[str, str], dataset: Mapping[str, str]
    ) -> None:
        from mlflow.entities import Dataset, DatasetInput, Param

        self._client.log_inputs(run_id, [DatasetInput(Dataset(**dataset))])
        self._client.log_batch(run_id, params=[Param(*pair) for pair in params.items()])

    def add_metrics(self, run_id: str, points: Sequence[Point], when: float) -> None:
        from mlflow.entities import Metric

        metrics = [Metric(key, value, int(when * 1000), step) for key, value, step in points]
        self._client.log_batch(run_id, metrics)

    def set_status(self, run_id: str, status: str) -> None:
        client = self._client
        (client.update_run if status == "RUNNING" else client.set_terminated)(run_id, status)

    def delete_run(self, run_id: str) -> None:
        self._client.delete_run(run_id)

    def change(self, run: StoredRun, marks: Marks) -> None:
        from mlflow.entities import Metric, RunTag

        for key in [key for key, value in marks.tags.items() if value is None]:
            self._client.delete_tag(run.id, key)
        tags = {**marks.tags, tables.NAME_TAG: marks.name}
        # A server cannot delete a value. NaN hides it, from a step that is no earlier than its own.
        old_step = sum(key.startswith(schema.SPLIT_TAG) for key in run.tags)
        step = old_step if run.tags.get(schema.FORMAT_TAG) == "1" else 0
        now = int(time.time() * 1000)
        self._client.log_batch(
            run.id,
            [
                Metric(key, math.nan if value is None else value, now, step * ("test/" in key))
                for key, value in marks.metrics.items()
            ],
            tags=[RunTag(key, value) for key, value in tags.items() if value is not None],
        )
