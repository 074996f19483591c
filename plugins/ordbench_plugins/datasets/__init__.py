"""The built-in data sets. Loaders import pandas and scikit-learn only when they are called."""

from collections.abc import Iterator
from typing import Any

from ordbench import DatasetSpec, hookimpl
from ordbench_plugins.datasets import nonflat, offline, own, public, tocuco
from ordbench_plugins.datasets.own import load_file

__all__ = ["Reading", "load_file"]


def __getattr__(name: str) -> Any:
    if name != "Reading":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ordbench_plugins.datasets.reading import Reading

    return Reading


@hookimpl
def ordbench_datasets() -> Iterator[DatasetSpec]:
    yield from public.specs()
    yield from tocuco.specs()
    yield from offline.specs()
    yield from nonflat.specs()
    yield from own.specs()
