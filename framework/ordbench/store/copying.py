"""Reads what a run holds beside its record, and builds a store that names no machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ordbench.records import RunRecord
from ordbench.store import embedded, schema, tables, writer
from ordbench.store.location import locate
from ordbench.store.moved import beside
from ordbench.store.reporting import read_trace
from ordbench.store.store import Store
from ordbench.store.tables import Point, Tables

# A store points its artifacts at its own folder when it is first opened.
NOWHERE = "file:///archive"


def artifacts(store: Store, run_id: str, names: Sequence[str], scratch: Path) -> Path:
    """A folder with those of these files and folders that the run has."""
    if folder := store.local_folder(run_id):
        return folder
    for file in store.client.list_artifacts(run_id):
        if file.path in names:
            store.client.download_artifacts(run_id, file.path, str(scratch))
    return scratch


def saved_models(store: Store, experiment: str) -> dict[str, str]:
    """The URI of each, by its run's id."""
    found: dict[str, str] = {}
    token = None
    while True:
        page = store.client.search_logged_models(
            [store.experiment_id(experiment)], page_token=token
        )
        found |= {str(m.source_run_id): m.artifact_location for m in page if m.status == "READY"}
        if not (token := page.token):
            return found


def model_folder(store: Store, uri: str, scratch: Path) -> Path:
    if store.location.file and uri.startswith("file:"):
        return Path(unquote(urlsplit(beside(uri, store.location.folder)).path))
    from mlflow.artifacts import download_artifacts

    return Path(download_artifacts(uri, dst_path=str(scratch), tracking_uri=store.location.uri))


def trace(store: Store, record: RunRecord) -> list[Point]:
    if not any(split.traced for split in record.finished):
        return []
    steps = read_trace(store, record.id, ("seconds", "objective", "gap")).stack().dropna()
    return [(f"trace/{name}", value, step) for (step, name), value in steps.items()]


class Copy:
    """One experiment of a new store."""

    def __init__(self, rows: Tables, experiment: str) -> None:
        self._rows, self._id = rows, rows.create_experiment(experiment)
        self._folder = Path(rows.experiment_tags(self._id)[schema.FOLDER_TAG])

    def folder(self, run_id: str) -> Path:
        """Of a run's artifacts, from the store's own."""
        return self._folder / run_id / "artifacts"

    def add(
        self, record: RunRecord, tags: dict[str, str], points: list[Point], has_model: bool
    ) -> None:
        uri = writer.add_whole(self._rows, self._id, record, tags, points)
        if has_model:
            name = writer.model_name(record)
            self._rows.add_model(self._id, record.id, name, f"{uri}/{writer.MODEL}")


@contextmanager
def new_store(file: Path, experiment: str) -> Iterator[Copy]:
    embedded.create(locate(file), file)
    with tables.editing(file) as rows:
        yield Copy(rows, experiment)
    with embedded.opened(file) as database:
        embedded.move_artifacts(database, file.parent.as_uri(), NOWHERE)
        database.commit()
        database.execute("VACUUM")  # Free pages keep the paths that they held.
