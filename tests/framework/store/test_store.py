import resource
import socket
import sqlite3
import sys
from contextlib import closing

import pytest

from ordbench import InputError
from ordbench.store import schema
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.outbox import Outbox, Parcel
from support.lab import open_client, splits, until

LINE = "solver=line dataset=toy protocol.repeats=3"


def test_locations(lab, monkeypatch):
    assert locate().file == locate(locate().uri).file == lab.folder / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    assert locate().file == lab.folder / "other.db"
    assert str(locate("http://me:secret@127.0.0.1:1/")) == "http://127.0.0.1:1"
    assert (
        str(locate("postgresql://me:se/cr#et@127.0.0.1/x?password=y")) == "postgresql://127.0.0.1/x"
    )
    for uri in ("postgresql://me:secret@db/runs", "postgresql://db/runs?password=secret"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)  # as a launcher's job has it
        assert (str(locate(uri)), locate("postgresql://db/runs").uri) == (
            "postgresql://db/runs",
            uri,
        )
    with pytest.raises(InputError, match="file store"):
        locate("file:./mlruns")


def test_an_unreachable_server_gives_one_line(lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        uri = f"http://127.0.0.1:{ours.getsockname()[1]}"
        text = lab.run(f"{LINE} tracking.uri={uri}", status=2)
    assert text.splitlines()[-1].startswith(f"error: Cannot use the store at {uri}")
    assert "refused" in text


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_store_that_cannot_grow_loses_no_finished_split(lab):
    lab.run("solver=median dataset=toy protocol.repeats=1")
    assert len(lab.runs()) == 1
    process = lab.fork(f"{LINE} solver.seconds=0.3 execution.workers=1")
    until(lambda: len(lab.runs()) == 2)
    # To the command, this is a full disk: files that are large already can take no more.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
    text = process.communicate(timeout=120)[0]
    assert (process.returncode, "Traceback" in text) == (2, False), text
    assert "Cannot use the store" in text
    assert "Finished splits are kept" in text

    lab.run(f"{LINE} solver.seconds=0.3")
    assert len(lab.fits()) <= 3 + 1
    assert lab.steps(lab.runs()[1]) == [0, 1, 2]


def test_splits_that_are_delivered_twice_are_stored_once(lab, monkeypatch):
    def fail(parcel, *suffixes):
        if parcel["seal"].exists():
            raise OSError("connection lost")

    with monkeypatch.context() as patch:
        patch.setattr(Parcel, "discard", fail)
        assert "connection lost" in lab.run(LINE, status=2)
    assert "that an earlier command finished" in lab.run(LINE)
    [run] = lab.runs()
    assert (run.info.status, len(splits(run)), len(lab.fits())) == ("FINISHED", 3, 3)
    assert (lab.steps(run), lab.steps(run, "trace/gap")) == ([0, 1, 2], [0, 1])


def test_running_runs_are_settled_only_when_their_process_is_gone(lab):
    lab.run(LINE)
    [done] = lab.runs()
    [record] = Store(locate()).runs()
    run_id = lab.client.create_run(done.info.experiment_id, tags=done.data.tags).info.run_id
    foreign = lab.client.create_run(done.info.experiment_id).info.run_id
    owner = Outbox.of(locate(), record)
    other = "solver=median dataset=toy protocol.repeats=1"
    assert owner.claim()
    lab.run(other)
    assert lab.client.get_run(run_id).info.status == "RUNNING"

    lab.client.set_tag(run_id, schema.HOST_TAG, "node7")
    assert "in use on node7" in lab.run(other, status=2)

    owner.release()
    lab.run(other)
    assert lab.client.get_run(run_id).info.status == "KILLED"
    assert lab.client.get_run(foreign).info.status == "RUNNING"


def test_a_deleted_experiment_and_a_file_that_is_no_store(lab):
    lab.client.delete_experiment(lab.client.create_experiment("ordbench"))
    assert "mlflow experiments restore" in lab.run(LINE, status=2)
    lab.write("notes.txt", "my notes, which are long enough to be no empty database")
    assert "not a database" in lab.run(f"{LINE} tracking.uri=notes.txt", status=2)
    assert (lab.folder / "notes.txt").read_text().startswith("my notes")


def test_a_store_that_is_deleted_under_a_notebook_is_made_again(lab):
    lab.client.create_experiment("before")
    (lab.folder / "mlflow.db").unlink()
    open_client(create=True).create_experiment("after")
    with closing(sqlite3.connect("mlflow.db")) as database:
        names = {name for (name,) in database.execute("SELECT name FROM experiments")}
    assert names == {"Default", "after"}


def test_a_uri_is_read_as_mlflow_reads_it_or_refused(lab):
    assert locate("sqlite:///m.db?timeout=30").file == lab.folder / "m.db"
    assert locate("arn:aws:sagemaker:eu:1:mlflow-tracking-server/x").file is None
    for uri, advice in [("localhost:5000", "http://localhost:5000"), ("sqlite://", "a file")]:
        with pytest.raises(InputError, match=advice):
            locate(uri)


def test_a_missing_driver_is_named(lab, monkeypatch):
    for driver in ("psycopg2", "psycopg"):
        monkeypatch.setitem(sys.modules, driver, None)
    with socket.socket() as ours, pytest.raises(InputError, match=r"install .?psycopg") as caught:
        ours.bind(("127.0.0.1", 0))
        Store(locate(f"postgresql://me:secret@127.0.0.1:{ours.getsockname()[1]}/runs"))
    assert "secret" not in str(caught.value)


def edit(*statements):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        for statement in statements:
            database.execute(statement)


def test_someone_elses_older_store_is_left_as_it_is(lab):
    lab.client.create_run("0")
    edit("UPDATE alembic_version SET version_num = 'older'")
    before = (lab.folder / "mlflow.db").read_bytes()
    for command in ("report", "ui", f"run {LINE}"):
        done = lab.call(command)
        assert (done.status, "left as it is" in done.text) == (2, True)
    assert (lab.folder / "mlflow.db").read_bytes() == before


@pytest.mark.extras
def test_our_older_store_is_upgraded_on_a_copy(lab):
    from alembic import command, config
    from mlflow.store import db_migrations

    lab.run(LINE)
    steps = config.Config()
    steps.set_main_option("script_location", db_migrations.__path__[0])
    steps.set_main_option("sqlalchemy.url", "sqlite:///mlflow.db")
    command.downgrade(steps, "-1")
    text = lab.run(LINE)
    assert "Upgraded" in text and "already stored" in text
    [kept] = lab.folder.glob("mlflow.db.*.bak")
    with closing(sqlite3.connect(kept)) as old:
        assert old.execute("SELECT version_num FROM alembic_version").fetchone()[0] in kept.name


def test_an_experiment_is_found_behind_a_thousand_newer_ones(lab):
    lab.run("solver=median dataset=toy protocol.repeats=1")
    columns = "name, lifecycle_stage, creation_time"
    edit(
        *(
            f"INSERT INTO experiments ({columns}) VALUES ('e{k}', 'active', 9e12)"
            for k in range(1001)
        )
    )
    store = Store(locate())
    assert (store.latest_experiment(), len(store.runs("ordbench"))) == ("ordbench", 1)


def test_a_later_format_is_refused():
    later = schema.StoredRun(
        "run", 0, "FINISHED", "", {}, {schema.FORMAT_TAG: str(schema.FORMAT + 1)}
    )
    with pytest.raises(InputError, match="newer ordbench"):
        schema.to_record(later, "")
    assert schema.to_record(schema.StoredRun("foreign", 0, "FINISHED", "", {}, {}), "") is None
