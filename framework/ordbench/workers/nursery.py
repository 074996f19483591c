"""A fresh interpreter that does the slow imports once, and forks workers that start at once.

Each worker's parent is a small guard, which leads their process group. It reports the worker's
end, and kills the group when the command's end of its pipe closes, as it does even after kill -9.
"""

from __future__ import annotations

import faulthandler
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from importlib.machinery import SourceFileLoader
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from ordbench.errors import one_line
from ordbench.registry import Registry, add_files

THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
# No plugin, so that each worker imports those as the command planned them.
PRELOADED = [
    "ordbench.protocol.sketch",
    "pyarrow.parquet",
    "pyarrow.dataset",
    "cloudpickle",
    "filelock",
    "psutil",
]


class Nursery:
    """Start it early, so that it imports while the caller does."""

    def __init__(self, threads: int) -> None:
        self.threads, self._lock = threads, threading.Lock()
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Pum", __name__, str(theirs.fileno()), *PRELOADED],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
                env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
            )

    def fork(self) -> tuple[Connection, Connection]:
        """Connections to a new worker, and to its guard."""
        (ours, workers), (ours_too, guards) = Pipe(), Pipe()
        with self._lock, workers, guards:
            socket.send_fds(self._socket, [b"f"], [workers.fileno(), guards.fileno()])
        return ours, ours_too

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


def _serve_forks(requests: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()
    gc.enable()
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        connection: Connection = Connection(descriptors[0])
        guards: Connection = Connection(descriptors[1])
        with connection, guards:
            if os.fork() == 0:
                requests.close()
                try:
                    _guard(connection, guards)
                finally:
                    os.killpg(os.getpid(), signal.SIGKILL)


def _guard(connection: Connection, command: Connection) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if (worker := os.fork()) == 0:
        command.close()
        try:
            _work(connection)
        finally:
            os._exit(1)
    connection.close()
    command.send((os.getpid(), worker))

    def report() -> None:
        with suppress(OSError):
            command.send(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))

    threading.Thread(target=report, daemon=True).start()
    command.poll(None)


def _work(connection: Connection) -> None:
    sys.path[:], folder, environment, sources = connection.recv()
    os.chdir(folder)
    environment |= {name: os.environ[name] for name in THREAD_VARIABLES}
    os.environ.clear()
    os.environ.update(environment)
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    _import_from(sources)
    add_files(Registry(), sources)  # makes their classes importable
    shared = None
    while True:
        function, new_shared, log = connection.recv()
        try:
            # The descriptors, so that what native code prints is caught too.
            with log.open("ab") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
            if new_shared is not None:
                shared, new_shared = pickle.loads(new_shared), None
            pickle.loads(function)(shared, lambda running: connection.send(("clock", running)))
            reply = ("returned", "")
        except BaseException as error:
            reply = ("raised", one_line(error))
            traceback.print_exc()
        connection.send(reply)


def _import_from(sources: dict[str, bytes]) -> None:
    """An edit during a study must not reach results that are stored under the earlier code."""
    get_code = SourceFileLoader.get_code

    def planned_code(loader: SourceFileLoader, name: str) -> object:
        if loader.path not in sources:
            return get_code(loader, name)
        return loader.source_to_code(sources[loader.path], loader.path)

    SourceFileLoader.get_code = planned_code  # type: ignore[assignment]


if __name__ == "__main__":
    gc.disable()
    for module in sys.argv[2:]:
        import_module(module)
    _serve_forks(socket.socket(fileno=int(sys.argv[1])))
