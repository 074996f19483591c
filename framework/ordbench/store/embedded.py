"""MLflow's SQLite store as a file. With tables.py, this is why MLflow is held below 4.

Reading its tables directly is faster than the client, needs no import of MLflow, and never
migrates a store, as opening a client does.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from ordbench.cache import cached
from ordbench.errors import InputError
from ordbench.store import quiet_client
from ordbench.store.location import Location, locate
from ordbench.store.schema import ARTIFACTS, FOLDER_TAG, FORMAT_TAG, StoredRun


@contextmanager
def opened(file: Path) -> Iterator[sqlite3.Connection]:
    with (
        closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", timeout=60, uri=True)) as database,
        database,
    ):
        yield database


def creation_lock(location: Location) -> FileLock:
    location.state.mkdir(parents=True, exist_ok=True)
    return FileLock(location.state / "create.lock")


def experiments(file: Path) -> list[tuple[str, str, str]]:
    """The name, id and lifecycle stage of each."""
    with opened(file) as database:
        rows = database.execute("SELECT name, experiment_id, lifecycle_stage FROM experiments")
        return [(name, str(number), stage) for name, number, stage in rows]


def deleted_runs(file: Path) -> set[tuple[str]]:
    with opened(file) as database:
        return set(database.execute("SELECT run_uuid FROM runs WHERE lifecycle_stage = 'deleted'"))


def runs(
    file: Path,
    experiment_id: str | None,
    tag: str,
    value: str | None,
    status: str | None,
    limit: int,
) -> list[tuple[str, StoredRun]]:
    """The runs that have a tag, latest first, each after its experiment's id."""
    conditions = {"key": tag, "value": value, "experiment_id": experiment_id, "status": status}
    given = {column: wanted for column, wanted in conditions.items() if wanted is not None}
    chosen = (
        "FROM tags JOIN runs USING (run_uuid) WHERE lifecycle_stage = 'active' AND "
        f"{' AND '.join(f'{column} = :{column}' for column in given)} "
        f"ORDER BY start_time DESC, run_uuid LIMIT {limit or -1}"
    )
    entries: dict[str, dict[str, Any]] = defaultdict(lambda: {"params": {}, "tags": {}})
    with opened(file) as database:
        database.execute("BEGIN")  # one state of the store, even while a sweep writes to it
        columns = "experiment_id, run_uuid, start_time, status, artifact_uri"
        found = database.execute(f"SELECT {columns} {chosen}", given).fetchall()
        for _, run_id, *_ in found:
            for table in ("params", "tags"):
                query = f"SELECT key, value FROM {table} WHERE run_uuid = ?"
                entries[run_id][table] = dict(database.execute(query, [run_id]))
    return [(str(number), StoredRun(*info, **entries[info[0]])) for number, *info in found]


def create(location: Location, file: Path) -> None:
    """Under another name at first, since a half-built store never opens again."""
    with creation_lock(location), _drafting(location, file) as draft:
        if not file.exists() or not file.stat().st_size:
            draft.write_bytes(_empty_store())
            with opened(draft) as database:
                default = (file.parent / ARTIFACTS / "0").as_uri()
                database.execute("UPDATE experiments SET artifact_location = ?", [default])


def require_current(location: Location, file: Path) -> str | None:
    """Upgrade a store of ours that another MLflow made, and return what to tell the user."""
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.deserialize(_empty_store())
        wanted = _revision(empty)
    with opened(file) as database:
        if (found := _revision(database)) == wanted:
            return None
        tagged = "SELECT run_uuid FROM tags WHERE key LIKE 'mlflow.ordbench.%'"
        count = f"SELECT count(*) FROM runs WHERE run_uuid NOT IN ({tagged})"
        ours = (
            found
            and not database.execute(count).fetchone()[0]
            and runs(file, None, FORMAT_TAG, None, None, 1)
        )
    if not ours:
        raise InputError(
            f"{file} is not ordbench's alone, and not of MLflow {version('mlflow')}. It is left as "
            "it is: name another store, or upgrade a copy with `mlflow db upgrade`."
        )
    kept = file.with_name(f"{file.name}.{found}.bak")
    with creation_lock(location), _drafting(location, file) as draft, opened(file) as database:
        if _revision(database) == wanted:
            return None
        with closing(sqlite3.connect(draft)) as copy:
            database.backup(copy)
        shutil.copyfile(draft, kept)
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", locate(draft).uri]
        if subprocess.run(command, capture_output=True).returncode:
            kept.unlink()
            raise InputError(
                f"MLflow {version('mlflow')} cannot upgrade {file}, which may be of a later one. "
                "It is left as it is."
            )
    return f"Upgraded {file} for MLflow {version('mlflow')}. The old file is kept as {kept.name}."


def follow_move(file: Path) -> None:
    """Point the artifacts' paths here, if the folder was moved or copied."""
    with opened(file) as database:
        tagged = "FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"
        query = f"SELECT artifact_location, value {tagged}"
        for old, folder in database.execute(query, [FOLDER_TAG]).fetchall():
            new = file.parent / ARTIFACTS / Path(folder).name
            if old == new.as_uri() or not os.access(file, os.W_OK):
                continue
            new.mkdir(parents=True, exist_ok=True)
            move_artifacts(database, old, new.as_uri())


def move_artifacts(database: sqlite3.Connection, old: str, new: str) -> None:
    """Change the start of every URI that has it."""
    for table, column in [
        ("experiments", "artifact_location"),
        ("runs", "artifact_uri"),
        ("logged_models", "artifact_location"),
    ]:
        database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, new])


def _revision(database: sqlite3.Connection) -> str | None:
    if not database.execute(
        "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
    ).fetchone():
        return None
    return str((database.execute("SELECT version_num FROM alembic_version").fetchone() or [""])[0])


@contextmanager
def _drafting(location: Location, file: Path) -> Iterator[Path]:
    """A path that takes the file's place if it has been written, and nothing has raised."""
    for leftover in location.state.glob("new.db*"):
        leftover.unlink()
    yield (draft := location.state / "new.db")
    if draft.exists():
        with draft.open("r+b") as built:
            os.fsync(built.fileno())
        draft.replace(file)


def _empty_store() -> bytes:
    """MLflow takes seconds to migrate a new store, so one is kept for each of its versions."""
    return cached(f"mlflow-{version('mlflow')}.db", _migrated)


def _migrated() -> bytes:
    from sqlalchemy import Engine, event

    def unsynced(connection: Any, _: Any) -> None:
        if isinstance(connection, sqlite3.Connection):
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")

    with tempfile.TemporaryDirectory() as folder:
        event.listen(Engine, "connect", unsynced)
        try:
            quiet_client(locate(folder).uri)
        finally:
            event.remove(Engine, "connect", unsynced)
        return Path(folder, "mlflow.db").read_bytes()
