"""The hooks that a plugin may implement, each marked `@ordbench.hookimpl`."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

from ordbench.specs import DatasetSpec, MetricSpec, SolverSpec, SplitterSpec, TunerSpec

hookspec = pluggy.HookspecMarker("ordbench")
hookimpl = pluggy.HookimplMarker("ordbench")


@hookspec
def ordbench_solvers() -> Iterable[SolverSpec]:
    """Return solvers. Each becomes an option of `solver=`."""
    raise NotImplementedError


@hookspec
def ordbench_datasets() -> Iterable[DatasetSpec]:
    """Return data sets. Each becomes an option of `dataset=`."""
    raise NotImplementedError


@hookspec
def ordbench_metrics() -> Iterable[MetricSpec]:
    """Return metrics. Each is computed on every run that has what it needs."""
    raise NotImplementedError


@hookspec
def ordbench_splitters() -> Iterable[SplitterSpec]:
    """Return ways to split rows. Each becomes an option of `protocol=`."""
    raise NotImplementedError


@hookspec
def ordbench_tuners() -> Iterable[TunerSpec]:
    """Return searches. Each becomes an option of `tuning=`."""
    raise NotImplementedError
