"""Reusable worker processes that can be killed, and that never outlive their parent."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from ordbench.records import Status
from ordbench.workers.machine import usable_memory
from ordbench.workers.nursery import Nursery

POLL_SECONDS = 0.05
# A call with a time-out may take this much longer with its clock stopped.
SETUP_SECONDS = 300


@dataclass(frozen=True)
class Call:
    """`function(shared, clock)`, to be run in a worker that prints to `log`.

    `shared` is large, and is sent only when the worker's last call had another. The time-out
    counts the time from each `clock(True)` to the next `clock(False)`, which leaves set-up out.
    """

    function: Callable[[Any, Callable[[bool], None]], None]
    shared: Any
    log: Path
    threads: int
    timeout: float | None
    memory_limit: float
    expected_memory: float = 0


@dataclass(frozen=True)
class Stop:
    """Why a call did not return."""

    status: Status
    cause: str
    limit: float | None = None


class Worker:
    """One process, in a group of its own that is killed when this process ends in any way."""

    def __init__(self, nursery: Nursery, sources: Mapping[str, bytes]) -> None:
        self.threads = nursery.threads
        self.shared: Any = None
        self._connection, self._exit = nursery.fork()
        self._connection.send((sys.path, Path.cwd(), dict(os.environ), sources))
        self._group, self._pid = self._exit.recv()

    @property
    def alive(self) -> bool:
        return not self._exit.closed and not self._exit.poll()

    def run(self, call: Call, stopping: threading.Event, fair_share: float) -> Stop | None:
        shared = None if call.shared is self.shared else cloudpickle.dumps(call.shared)
        message = (cloudpickle.dumps(call.function), shared, call.log)
        self.shared = call.shared
        with suppress(EOFError, OSError):
            self._connection.send(message)
            left, running = call.timeout or math.inf, False
            since = time.monotonic()
            while not stopping.is_set():
                if self._connection.poll(POLL_SECONDS):
                    event, value = self._connection.recv()
                    if event == "returned":
                        return None
                    if event == "raised":
                        self.shared = None
                        return Stop(Status.FAILED, value)
                    left -= (time.monotonic() - since) * running
                    since, running = time.monotonic(), value
                elif not self.alive:
                    break
                elif time.monotonic() - since > left + (0 if running else SETUP_SECONDS):
                    self._dump_stack()
                    self.kill()
                    return Stop(Status.TIMEOUT, f"Timed out after {call.timeout:g} s", call.timeout)
                elif stop := self._check_memory(call.memory_limit, fair_share):
                    self.kill()
                    return stop
        code = -signal.SIGKILL.value
        with suppress(EOFError, OSError):
            code = self._exit.recv() if self._exit.poll(0 if stopping.is_set() else 1) else code
        self.kill()
        return Stop(Status.FAILED, _describe_exit(code))

    def _check_memory(self, limit: float, fair_share: float) -> Stop | None:
        used = 0
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            used = process.memory_info().rss
            # Finding children reads every process on the machine, so it is done now and then.
            if time.monotonic() % 1 < 2 * POLL_SECONDS:
                used += sum(child.memory_info().rss for child in process.children(recursive=True))
        if used > limit:
            return Stop(Status.MEMORY, f"Went over the memory limit of {limit / 1e9:.3g} GB", limit)
        if used > fair_share and psutil.virtual_memory().percent > 97:
            return Stop(Status.MEMORY, f"The machine ran out of memory at {used / 1e9:.3g} GB")
        return None

    def _dump_stack(self) -> None:
        os.kill(self._pid, signal.SIGUSR1)
        time.sleep(2 * POLL_SECONDS)

    def kill(self) -> None:
        if not self._exit.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)
            with suppress(EOFError, OSError):  # The other end closes when the worker is gone.
                while self._connection.poll(5):
                    self._connection.recv_bytes()
            self._exit.close()
            self._connection.close()


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"The worker process exited with status {code}"
    return f"The worker process was killed by signal {-code} ({signal.strsignal(-code)})"


class Pool:
    """Runs up to `size` calls at once, and fewer when they would not fit in memory together.

    Workers import the modules in `sources`, by path, from that text, whatever the files hold.
    """

    def __init__(
        self, nursery: Nursery, size: int, sources: Mapping[str, bytes] | None = None
    ) -> None:
        self.size, self._sources = size, sources or {}
        self._nurseries = {nursery.threads: nursery}
        self._threads = ThreadPoolExecutor(size)
        self._idle: list[Worker] = []
        self._stopping = threading.Event()
        self._room = threading.Condition()
        self._reserved: list[float] = []

    def submit(self, call: Call) -> Future[Stop | None]:
        return self._threads.submit(self._run, call)

    def _run(self, call: Call) -> Stop | None:
        with self._room:
            self._room.wait_for(
                lambda: (
                    not self._reserved
                    or sum(self._reserved) + call.expected_memory <= usable_memory()
                )
            )
            self._reserved.append(call.expected_memory)
            worker = self._idle.pop() if self._idle else None
            if call.threads not in self._nurseries:
                self._nurseries[call.threads] = Nursery(call.threads)
        try:
            if worker and not (worker.alive and worker.threads == call.threads):
                worker.kill()
                worker = None
            worker = worker or Worker(self._nurseries[call.threads], self._sources)
            return worker.run(call, self._stopping, usable_memory() / self.size)
        except (EOFError, ConnectionError):
            return Stop(Status.FAILED, "No worker process could be started")
        finally:
            with self._room:
                self._idle += [worker] if worker else []
                self._reserved.remove(call.expected_memory)
                self._room.notify_all()

    def close(self) -> None:
        """Kill all workers, busy or not."""
        self._stopping.set()
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().kill()
        for nursery in self._nurseries.values():
            nursery.close()
