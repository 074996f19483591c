"""Row blocks small enough to stay in the processor's cache, spread over threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

BLOCK_ENTRIES = 2**16
_FEWEST_ROWS = 32  # matrix products lose their speed on fewer
_ENTRIES_WORTH_A_THREAD = 2**21
_withheld = ContextVar("withheld", default=0)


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
    """Take BLAS's threads for `share_blocks`.

    numpy and scipy each bring a BLAS whose idle threads spin, so code that alternates between the
    two can run many times slower with threads than without.
    """
    token = _withheld.set(threads := thread_count())
    try:
        with _pools("blas").limit(limits=1) if threads > 1 else nullcontext():
            yield
    finally:
        _withheld.reset(token)


def row_blocks(n_rows: int, width: int, entries: int = BLOCK_ENTRIES) -> list[slice]:
    step = max(_FEWEST_ROWS, entries // max(width, 1))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def share_blocks(
    work: Callable[[list[slice]], T], n_rows: int, width: int, entries: int = BLOCK_ENTRIES
) -> list[T]:
    """Give each thread a share of the row blocks, and return what `work` made of each share."""
    blocks = row_blocks(n_rows, width, entries)
    worth = min(n_rows * width // _ENTRIES_WORTH_A_THREAD, len(blocks))
    threads = min(thread_count(), worth) if worth > 1 else 1
    if threads == 1:
        return [work(blocks)]
    with serial_blas(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, [blocks[first::threads] for first in range(threads)]))


def each_block(
    work: Callable[[slice], object], n_rows: int, width: int, entries: int = BLOCK_ENTRIES
) -> None:
    def run(blocks: list[slice]) -> None:
        for block in blocks:
            work(block)

    share_blocks(run, n_rows, width, entries)
