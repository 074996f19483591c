"""A study folder with `lab_plugin` in it, and ways to run commands there and see what they left."""

import contextlib
import functools
import importlib
import io
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from mlflow.artifacts import download_artifacts

from ordbench import cli
from ordbench.records import SplitResult
from ordbench.store import schema
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.workers import nursery

PLUGIN = Path(__file__).with_name("lab_plugin.py")


def open_client(uri=None, create=False):
    return Store(locate(uri), create=create).client


@functools.cache
def empty_store():
    with tempfile.TemporaryDirectory() as folder:
        Store(locate(folder), create=True)
        return Path(folder, "mlflow.db").read_bytes()


@functools.cache
def warm_nursery():
    """One for all the commands of a test process, which spares each of them its imports."""
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir("/"):
        patch.setattr(nursery, "PRELOADED", [*nursery.PRELOADED, "ordbench.modelling.jobs", *WARM])
        shared = NURSERY(1)
    shared.close = lambda: None
    return shared


NURSERY = nursery.Nursery
WARM = ["sklearn.linear_model", "sklearn.svm", "sklearn.ensemble", "sklearn.dummy", "numba"]


class Forked:
    """`ordbench ...` in a process of its own that has this one's imports, much as Popen gives."""

    def __init__(self, words, folder):
        reading, writing = os.pipe()
        self.returncode, _ = None, warm_nursery()
        with warnings.catch_warnings(action="ignore"):
            self.pid = os.fork()
        if self.pid == 0:
            status = 1
            try:
                os.setpgid(0, 0)
                sys.stdout = sys.stderr = os.fdopen(writing, "w", buffering=1)
                forget_modules(folder)
                status = cli.main(words)
            except SystemExit as stop:
                status = stop.code
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, self.pid)
        os.close(writing)
        self.stdout = os.fdopen(reading)

    def communicate(self, timeout=None):
        text = self.stdout.read()
        self.wait()
        return text, None

    def kill(self):
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.uri = None
        self.started = []

    def call(self, arguments):
        """Run `ordbench ...` in this process, with its plugin files as a new one would see them."""
        forget_modules(self.folder)
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = cli.main(shlex.split(arguments) if isinstance(arguments, str) else arguments)
        return SimpleNamespace(status=status, text=output.getvalue())

    def run(self, arguments, status=0, workers=1):
        done = self.call(f"run {arguments} execution.workers={workers}")
        assert done.status == status, done.text
        return done.text

    def shell(self, script):
        """Run a page's lines of `ordbench` and `export` in this process. Returns their output."""
        output = []
        for line in script.replace("\\\n", "").splitlines():
            program, *words = shlex.split(line, comments=True) or [None]
            if program == "export":
                os.environ.update([words[0].split("=", 1)])
            elif program:
                done = self.call(words)
                assert (program, done.status) == ("ordbench", 0), done.text
                output.append(done.text)
        return "".join(output)

    def fork(self, arguments):
        """Start `ordbench run ...` as `start` does, but without the seconds of imports."""
        self.started.append(Forked(["run", *shlex.split(arguments)], self.folder))
        return self.started[-1]

    def start(self, arguments, **options):
        """Start `ordbench run ...` as a process of its own, as a shell would."""
        process = subprocess.Popen(
            [sys.executable, "-m", "ordbench", "run", *shlex.split(arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
            **options,
        )
        self.started.append(process)
        return process

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    @property
    def client(self):
        return open_client(self.uri)

    def runs(self, experiment="ordbench"):
        """Oldest first."""
        found = self.client.get_experiment_by_name(experiment)
        return self.client.search_runs([found.experiment_id])[::-1] if found else []

    def steps(self, run, key="split/mae"):
        return sorted(m.step for m in self.client.get_metric_history(run.info.run_id, key))

    def artifact(self, run, path):
        uri = f"{run.info.artifact_uri}/{path}"
        return Path(download_artifacts(uri, tracking_uri=locate(self.uri).uri))

    def fits(self):
        """The (seed, process, threads) of each finished fit."""
        log = self.folder / "fits.log"
        return [line.split() for line in log.read_text().splitlines()] if log.exists() else []

    def processes(self):
        """Live processes, other than this one, that work in the folder."""
        return [
            process
            for process in psutil.process_iter(["cwd", "status"])
            if process.info["cwd"] == str(self.folder)
            and process.pid != os.getpid()
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]


def splits(run):
    stored = [text for key, text in run.data.tags.items() if key.startswith(schema.SPLIT_TAG)]
    return sorted(map(SplitResult.from_json, stored), key=lambda split: split.index)


def forget_modules(folder):
    for name, module in list(sys.modules.items()):
        if (getattr(module, "__dict__", {}).get("__file__") or "").startswith(str(folder)):
            del sys.modules[name]
    importlib.invalidate_caches()


@pytest.fixture
def warm(monkeypatch):
    monkeypatch.setattr(nursery, "Nursery", lambda threads: warm_nursery())


@pytest.fixture
def lab(tmp_path, monkeypatch, warm):
    folder = tmp_path / "étude, (1)"
    folder.mkdir()
    shutil.copy(PLUGIN, folder)
    (folder / "mlflow.db").write_bytes(empty_store())
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("ORDBENCH_PLUGINS", PLUGIN.name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    lab = Lab(folder)
    yield lab
    for process in lab.started:
        process.kill()
        process.wait()
        process.stdout.close()
    forget_modules(tmp_path)
