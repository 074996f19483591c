"""Spreads one worker's jobs over forks of it, so that a study of few splits uses idle cores."""

from __future__ import annotations

import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from time import perf_counter, process_time
from typing import Any

import cloudpickle

from ordbench.workers import machine

# A number, which decides its lane, and what the function is called with after that number.
Job = tuple[int, Any]


class Lanes:
    """Jobs of one number run in one process and in order, so results are those of one lane.

    `seconds`, `cpu_seconds` and `memory` are what this process would have spent on top, alone.
    """

    def __init__(self, count: int) -> None:
        self.count, self.seconds, self.cpu_seconds, self.memory = count, 0.0, 0.0, 0

    @contextmanager
    def __call__(
        self, function: Callable[[int, Any], Any], forget: Callable[[], None]
    ) -> Iterator[Callable[[Sequence[Job]], list[Any]]]:
        """Yield a function that does jobs. `forget` frees what `function` has kept."""
        with ExitStack() as stack:
            others = [
                stack.enter_context(self._lane(function, forget)) for _ in range(1, self.count)
            ]

            def run(jobs: Sequence[Job]) -> list[Any]:
                shares = [
                    [job for job in jobs if job[0] % self.count == k] for k in range(self.count)
                ]
                for lane, share in zip(others, shares[1:], strict=True):
                    lane.send_bytes(cloudpickle.dumps(share))
                results = [iter([function(*job) for job in shares[0]])]
                waiting = perf_counter()
                for done, seconds, cpu_seconds in map(_answer, others):
                    results.append(iter(done))
                    self.seconds += seconds
                    self.cpu_seconds += cpu_seconds
                self.seconds -= (perf_counter() - waiting) * bool(others)
                return [next(results[number % self.count]) for number, _ in jobs]

            yield run

    @contextmanager
    def _lane(
        self, function: Callable[..., Any], forget: Callable[[], None]
    ) -> Iterator[Connection]:
        ours, theirs = Pipe()
        if (child := os.fork()) == 0:
            try:
                _serve(theirs, function, forget)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        theirs.close()
        try:
            yield ours
            ours.send(None)
            self.memory += _answer(ours)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _answer(lane: Connection) -> Any:
    try:
        return lane.recv()
    except EOFError:
        raise RuntimeError("a process crashed while it was tuning") from None


def _serve(worker: Connection, function: Callable[..., Any], forget: Callable[[], None]) -> None:
    machine.reset_peak_memory()
    while (jobs := worker.recv()) is not None:
        start, cpu_start = perf_counter(), process_time()
        done = [function(*job) for job in jobs]
        worker.send((done, perf_counter() - start, process_time() - cpu_start))
    forget()
    worker.send(max(machine.peak_memory() - machine.release_memory(), 0))
