"""Opens a store, and reads its runs as records."""

from __future__ import annotations

import json
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from ordbench.errors import InputError, one_line, unknown
from ordbench.records import RunRecord
from ordbench.store import embedded, quiet_client, schema, set_defaults, tables
from ordbench.store.location import LOGIN_REMEDY, Location, without_login
from ordbench.store.moved import beside
from ordbench.store.schema import StoredRun

if TYPE_CHECKING:
    from mlflow import MlflowClient

DRIVERS = {"psycopg2": "psycopg2-binary", "psycopg": "'psycopg[binary]'", "MySQLdb": "mysqlclient"}


class StoreError(InputError):
    """The store cannot be reached or written."""


class Store:
    """Call its methods within `explained`. MLflow is imported only when `client` is needed."""

    def __init__(self, location: Location, *, create: bool = False) -> None:
        set_defaults()
        self.location = location
        self.stored: dict[str, StoredRun] = {}  # by id, as last read or written
        self._experiments: dict[str, str] = {}
        with self.explained():
            if (file := location.file) is None:
                self.client.search_experiments(max_results=1)
                return
            if not (file.exists() and file.stat().st_size):
                if not create:
                    raise InputError(
                        f"There is no store at {location}. `ordbench run` creates one."
                    )
                embedded.create(location, file)
            if upgraded := embedded.require_current(location, file):
                print(upgraded, file=sys.stderr)
            embedded.follow_move(file)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn whatever goes wrong with the store into one line."""
        try:
            yield
        except Exception as error:
            library = type(error).__module__.partition(".")[0] in ("mlflow", "sqlalchemy")
            if not (library or isinstance(error, sqlite3.Error | OSError | ModuleNotFoundError)):
                raise
            cause: BaseException = error
            while deeper := cause.__cause__ or (
                not cause.__suppress_context__ and cause.__context__
            ):
                cause = deeper
            why = without_login(one_line(cause))[:300]
            if "error code 401" in why:
                why = f"it answers 401, for a wrong password or none. {LOGIN_REMEDY}"
            if isinstance(error, ModuleNotFoundError):
                why = f"it needs a driver: pip install {DRIVERS.get(str(error.name), error.name)}"
            raise StoreError(f"Cannot use the store at {self.location}: {why}") from error

    @cached_property
    def client(self) -> MlflowClient:
        return quiet_client(self.location.uri)

    def experiments(self) -> list[tuple[str, str, str]]:
        """The name, id and lifecycle stage of each."""
        if self.location.file:
            return embedded.experiments(self.location.file)
        from mlflow.entities import ViewType

        found = _pages(self.client.search_experiments, ViewType.ALL)
        return [(e.name, e.experiment_id, e.lifecycle_stage) for e in found]

    def experiment_id(self, name: str, *, create: bool = False) -> str:
        if name not in self._experiments:
            found = {own: rest for own, *rest in self.experiments()}
            if name not in found and not create:
                raise unknown("experiment", name, found)
            number, stage = found.get(name) or (self._create(name), "active")
            if stage == "deleted":
                raise InputError(
                    f"The experiment '{name}' is deleted, and MLflow keeps its name. Choose "
                    "another with tracking.experiment=NAME, or bring it back with "
                    f"`mlflow experiments restore --experiment-id {number}`."
                )
            self._experiments[name] = number
        return self._experiments[name]

    def latest_experiment(self) -> str | None:
        """The name of the one that has the latest run of ordbench's."""
        return next((run.experiment for run in self.runs(limit=1)), None)

    def _create(self, name: str) -> str:
        with embedded.creation_lock(self.location):
            if found := [number for own, number, _ in self.experiments() if own == name]:
                return found[0]
            if self.location.file is None:
                return self.client.create_experiment(name)
            with tables.editing(self.location.file) as rows:
                return rows.create_experiment(name)

    def runs(
        self,
        experiment: str | None = None,
        tag: str = schema.FORMAT_TAG,
        value: str | None = None,
        *,
        status: str | None = None,
        limit: int = 0,
    ) -> list[RunRecord]:
        """Those of one experiment or of all that have a tag, latest first. None is deleted."""
        if experiment is None:
            names = {
                number: name for name, number, stage in self.experiments() if stage == "active"
            }
        else:
            names = {self.experiment_id(experiment): experiment}
        if file := self.location.file:
            found = embedded.runs(file, experiment and next(iter(names)), tag, value, status, limit)
        else:
            query = f"tags.`{tag}` " + ("!= ''" if value is None else f"= '{value}'")
            query += f" AND attributes.status = '{status}'" if status else ""
            search, arguments = self.client.search_runs, ([*names], query)
            page = search(*arguments, max_results=limit) if limit else _pages(search, *arguments)
            found = [(run.info.experiment_id, as_stored(run)) for run in page]
        self.stored |= {run.id: run for _, run in found}
        records = [schema.to_record(run, names[number]) for number, run in found if number in names]
        return [record for record in records if record]

    def local_folder(self, run_id: str) -> Path | None:
        """The folder of a run's artifacts, if they are files of this machine."""
        uri = beside(self.stored[run_id].artifact_uri, self.location.folder)
        local = self.location.file and uri.startswith("file:")
        return Path(unquote(urlsplit(uri).path)) if local else None

    def fetch(self, run_id: str, artifact: str, target: Path) -> bool:
        """Copy one of a run's files, if it can still be found."""
        with suppress(StoreError), self.explained(), tempfile.TemporaryDirectory() as scratch:
            folder = self.local_folder(run_id)
            source = (
                folder / artifact
                if folder
                else self.client.download_artifacts(run_id, artifact, scratch)
            )
            return bool(shutil.copyfile(source, target))
        return False

    def sketch(self, run_id: str) -> dict[str, Any] | None:
        with tempfile.TemporaryDirectory() as scratch, suppress(ValueError):
            if self.fetch(run_id, schema.SKETCH, file := Path(scratch, "sketch")):
                return dict(json.loads(file.read_bytes()))
        return None


def as_stored(run: Any) -> StoredRun:
    info, data = run.info, run.data
    return StoredRun(
        info.run_id, info.start_time, info.status, info.artifact_uri, data.params, data.tags
    )


def _pages(search: Any, *arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        yield from (page := search(*arguments, page_token=token))
        if not (token := page.token):
            return
