"""The cores and memory that this process may use, and the memory that it has used."""

from __future__ import annotations

import ctypes
import gc
import os
import platform
import re
import resource
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from joblib import cpu_count

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_cores() -> int:
    return min(cpu_count(), int(os.environ.get("SLURM_CPUS_ON_NODE", sys.maxsize)))


@cache
def usable_memory() -> float:
    """Nine tenths of the bytes that the machine, the container or the Slurm job has."""
    limits = [psutil.virtual_memory().total]
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    per_cpu = int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * usable_cores()
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or per_cpu:
        limits.append(megabytes * 2**20)
    return 0.9 * min(limits)


@cache
def description() -> str:
    """The hardware and system, without the machine's name."""
    processor = platform.machine()
    with suppress(OSError):
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        processor = named[1] if named else processor
    gigabytes = psutil.virtual_memory().total / 2**30
    return f"{processor}, {usable_cores()} cores, {gigabytes:.0f} GB, {platform.system()}"


def release_memory() -> int:
    """Give back what has been freed, and return the bytes that are still resident."""
    gc.collect()
    with suppress(AttributeError):  # Only glibc has this.
        ctypes.CDLL(None).malloc_trim(0)
    return int(psutil.Process().memory_info().rss)


def reset_peak_memory() -> None:
    """Only Linux can do this. Elsewhere the peak is that of the worker's life so far."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(peak[1]) * 1024
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def workers_and_lanes(
    workers: int | None, threads: int, splits: int, cores: int | None = None
) -> tuple[int, int]:
    """How many splits run at once, and over how many idle cores each may spread its folds."""
    size = workers or max(1, (cores or usable_cores()) // threads)
    # Forking is safe only where no library has started threads.
    return size, max(1, size // splits) if threads == 1 else 1
