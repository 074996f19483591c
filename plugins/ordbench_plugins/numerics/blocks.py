"""Row blocks small enough to stay in the processor's cache, spread over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

S = TypeVar("S")
T = TypeVar("T")

BLOCK_ENTRIES = 2**16
_FEWEST_ROWS = 32  # matrix products lose their speed on fewer
_ENTRIES_WORTH_A_THREAD = 2**17
_withheld = ContextVar("withheld", default=0)
_helpers: ContextVar[ThreadPoolExecutor] = ContextVar("helpers")


@cache
def _pools(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


def thread_count() -> int:
    """As many threads as BLAS may use outside `serial_blas`, so that one limit governs both.

    threadpoolctl cannot see macOS's BLAS. Its limits then show in OpenMP's pool, and without that
    the environment decides.
    """
    return (
        _withheld.get()
        or _pool_threads("blas")
        or _variable("VECLIB_MAXIMUM_THREADS")
        or _pool_threads("openmp")
        or _variable("OMP_NUM_THREADS")
        or cpu_count()
    )


def _pool_threads(user_api: str) -> int:
    return min((library.num_threads for library in _pools(user_api).lib_controllers), default=0)


def _variable(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdigit() else 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Take BLAS's threads for the blocks, and keep them ready.

    numpy and scipy each bring a BLAS whose idle threads spin, so code that alternates between the
    two can run many times slower with threads than without.
    """
    if _withheld.get():
        yield
        return
    with ExitStack() as stack:
        stack.callback(_withheld.reset, _withheld.set(threads := thread_count()))
        if threads > 1:
            stack.enter_context(_pools("blas").limit(limits=1))
            helpers = stack.enter_context(ThreadPoolExecutor(threads - 1))  # they start on demand
            stack.callback(_helpers.reset, _helpers.set(helpers))
        yield


def row_blocks(n_rows: int, width: int, entries: int = BLOCK_ENTRIES) -> list[slice]:
    step = max(_FEWEST_ROWS, entries // max(width, 1))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def share_blocks(
    work: Callable[[list[slice]], T], n_rows: int, width: int, entries: int = BLOCK_ENTRIES
) -> list[T]:
    """Give each thread a share of the row blocks, and return what `work` made of each share."""
    blocks = row_blocks(n_rows, width, entries)
    threads = _threads_for(n_rows * width / 16, len(blocks))  # each share has its own buffers
    return _together(work, [blocks[first::threads] for first in range(threads)])


def each_block(
    work: Callable[[slice], object],
    n_rows: int,
    width: int,
    entries: int = BLOCK_ENTRIES,
    effort: float = 1.0,
) -> None:
    """Threads take the blocks in turn. An entry is as much `effort` as a cheap kernel's value."""
    count = len(row_blocks(n_rows, width, entries))
    if n_rows * width * effort >= 2 * _ENTRIES_WORTH_A_THREAD:
        count += count % 2  # whatever the threads, since a block's shape can change its rounding
    threads = _threads_for(n_rows * width * effort, count)
    waiting = iter(_even_parts(n_rows, min(count, n_rows)))

    def run(_: None) -> None:
        try:
            for block in waiting:
                work(block)
        finally:
            deque(waiting, maxlen=0)  # after Ctrl-C or an error, the other threads stop too

    _together(run, [None] * threads)


def each_part(work: Callable[[slice], object], length: int, effort: float) -> None:
    """Cut a range into one part for each thread, for work whose result no cut can change."""
    _together(work, _even_parts(length, _threads_for(length * effort, length)))


def _even_parts(length: int, count: int) -> list[slice]:
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def _threads_for(entries: float, most: int) -> int:
    worth = min(int(entries // _ENTRIES_WORTH_A_THREAD), most)
    return min(thread_count(), worth) if worth > 1 else 1


def _together(work: Callable[[S], T], shares: list[S]) -> list[T]:
    """The calling thread takes the first share."""
    if len(shares) == 1:
        return [work(shares[0])]
    with serial_blas():
        others = [_helpers.get().submit(work, share) for share in shares[1:]]
        token = _withheld.set(1)  # the helpers are taken
        try:
            return [work(shares[0]), *(other.result() for other in others)]
        finally:
            _withheld.reset(token)
