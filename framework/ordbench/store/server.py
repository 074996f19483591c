"""A light MLflow server for one person, on loopback."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ordbench.errors import InputError
from ordbench.store.schema import ARTIFACTS

HOST = "127.0.0.1"
USUAL_PORT = 5000
APP = "ordbench"  # the entry point of store/app.py
LIGHT = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its workers take gigabytes
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",  # else it fetches a price list of language models
}


@contextmanager
def serving(uri: str, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Yield the address once the server listens, and stop the server afterwards."""
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--app-name", APP]
    command += ["--host", HOST, "--port", str(port)]
    command += ["--artifacts-destination", str(Path(ARTIFACTS).resolve())]
    # In the environment, since others can read a command line and a URI may hold a password.
    environment = LIGHT | dict(os.environ) | {"MLFLOW_BACKEND_STORE_URI": uri}
    # The server imports from the folder that it runs in, and a study's may hold anyone's code.
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as empty:
        server = subprocess.Popen(command, cwd=empty, env=environment, stdout=log, stderr=log)
        try:
            while not _listens(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise InputError(f"MLflow's server did not start:\n{log.read()[-2000:]}")
                time.sleep(0.1)
            yield f"http://{HOST}:{port}", server
        finally:
            server.terminate()
            server.wait()


def free_port(asked: int | None) -> int:
    """The port asked for. With none, the usual one or else any that is free."""
    try:
        with socket.create_server((HOST, USUAL_PORT if asked is None else asked)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        if asked is None:
            return free_port(0)
        raise InputError(f"Cannot listen on port {asked}: {error}") from error


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
