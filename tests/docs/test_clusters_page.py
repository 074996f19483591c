import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from ordbench.store.location import SERVER_REMEDY
from support.docs import block, run_shell
from support.lab import empty_store, splits, until

PAGE = "docs/clusters.md"
ADDRESS = "127.0.0.2"  # on loopback, but MLflow trusts it no more than a node's name

needs_slurm = pytest.mark.skipif(
    not os.environ.get("ORDBENCH_TEST_SLURM"), reason="needs the Slurm that .ci/slurm starts"
)


@pytest.fixture
def address(lab, monkeypatch):
    if sys.platform != "linux":
        pytest.skip(f"only Linux has {ADDRESS}")
    with socket.create_server((ADDRESS, 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("ADDRESS", ADDRESS)
    monkeypatch.setenv("PORT", str(port))
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    monkeypatch.setenv("MLFLOW_MODEL_CATALOG_URI", "")
    monkeypatch.setenv("no_proxy", ADDRESS)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (lab.folder / "server.db").write_bytes(empty_store())
    lab.uri = f"http://{ADDRESS}:{port}"
    return ADDRESS, port


@contextlib.contextmanager
def server(address):
    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    process = subprocess.Popen(
        ["bash", "-c", block(PAGE, "bash", "mlflow server")], process_group=0
    )
    try:
        until(listening)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_the_advice_of_an_error_is_the_pages():
    command = block(PAGE, "bash", "mlflow server").replace("$PORT", "5000").replace("$", "")
    assert f"`{shlex.join(shlex.split(command.replace(chr(92), '')))}`" in SERVER_REMEDY


@pytest.mark.extras
def test_the_server_answers_its_nodes_and_its_own_page(lab, address):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    with server(address):
        command = block(PAGE, "bash", "hydra/launcher=joblib").strip()
        assert "Launching 2 jobs" in run_shell(f"{command} tracking.uri={lab.uri}", lab.folder)
        link = lab.call(f"ui --uri {lab.uri}").text
        found = requests.post(
            f"{lab.uri}/ajax-api/2.0/mlflow/runs/search",
            json={"experiment_ids": re.findall(r"experiments/(\d+)", link)},
            headers={"Origin": lab.uri},
        )
    assert {run["info"]["run_name"] for run in found.json()["runs"]} == {"1. ridge", "2. median"}


@needs_slurm
def test_a_study_outlives_its_server_and_ends_on_slurm(lab, address):
    slow = "solver=line solvers.line.seconds=0.3 dataset=toy protocol.repeats=12"
    slow += f" tracking.uri={lab.uri}"
    with server(address):
        process = lab.start(slow, env=os.environ | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"})
        until(lambda: len(lab.fits()) >= 3)
    text = process.communicate(timeout=120)[0]
    assert (process.returncode, "Finished splits are kept" in text) == (2, True), text

    with server(address):
        command = block(PAGE, "bash", "submitit_slurm")
        text = run_shell(command, lab.folder)
        assert "that an earlier command finished" in text
        assert "Launching 2 jobs" in text
        assert text.partition("Test results")[2].count("±") == 2

        sweep = f"-m {slow} protocol.repeats=14 solver=line,exits hydra/launcher=submitit_slurm"
        process = lab.start(sweep)
        text = process.communicate(timeout=300)[0]
        assert (process.returncode, "exited with status 3" in text) == (1, True), text

        runs = {run.data.params["solver"]: run for run in lab.runs()}
        assert len(runs) == len(lab.runs()) == 4
        assert lab.steps(runs["line"]) == list(range(14))
        assert len(lab.fits()) <= 14 + 2
        assert lab.artifact(runs["svr"], "predictions/split_1.parquet").exists()
        on_slurm = splits(runs["svr"])

    jobs = subprocess.check_output(["squeue", "--noheader", "--states=all", "--array"], text=True)
    assert len(jobs.splitlines()) == 4
    lab.uri = None
    lab.run("solver=svr dataset=diabetes protocol.repeats=2")
    assert [row.chosen for row in splits(lab.runs()[0])] == [row.chosen for row in on_slurm]
    assert [row.metrics for row in splits(lab.runs()[0])] == [row.metrics for row in on_slurm]
