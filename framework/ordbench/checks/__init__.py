"""Conformance checks for plugins, as `ordbench check` runs them. From pytest:

@pytest.mark.parametrize("check", checks_for("mine"), ids=str)
def test_conforms(check):
    check()
"""

from collections.abc import Mapping
from typing import Any

from ordbench.checks.check import Check, CheckFailed
from ordbench.checks.datasets import dataset_checks
from ordbench.checks.metrics import metric_checks
from ordbench.checks.solvers import solver_checks
from ordbench.checks.splitters import splitter_checks
from ordbench.checks.tuners import tuner_checks
from ordbench.errors import InputError, unknown
from ordbench.registry import discover
from ordbench.specs import DatasetSpec, MetricSpec, SolverSpec, Spec, SplitterSpec, TunerSpec

__all__ = ["Check", "CheckFailed", "checks_for"]


def checks_for(plugin: str | Spec, params: Mapping[str, Any] | None = None) -> list[Check]:
    """List the conformance checks for a plugin.

    Parameters
    ----------
    plugin : str or spec
        A spec, or a name that stands for all that is registered under it.
    params : dict, optional
        A solver's parameters, or the keys of any other plugin.

    Returns
    -------
    list of Check
        Each raises, when called, if the plugin does not conform.

    Examples
    --------
    >>> for check in checks_for("mae"):
    ...     check()
    """
    if isinstance(plugin, SolverSpec):
        return solver_checks(plugin, params or {})
    if isinstance(plugin, DatasetSpec):
        return dataset_checks(plugin, params or {})
    if isinstance(plugin, SplitterSpec):
        return splitter_checks(plugin, params or {})
    if isinstance(plugin, TunerSpec):
        return tuner_checks(plugin, params or {})
    if isinstance(plugin, MetricSpec):
        if params:
            raise InputError(f"The metric {plugin.name} takes no parameters.")
        return metric_checks(plugin)
    if not isinstance(plugin, str):
        raise InputError(f"checks_for takes a name or a spec, such as SolverSpec('mine', {plugin})")
    registry = discover()
    catalogs = registry.catalogs.values()
    specs = [catalog[plugin] for catalog in catalogs if plugin in catalog]
    if not specs:
        error = unknown("plugin", plugin, [name for catalog in catalogs for name in catalog])
        raise InputError(" ".join([str(error), *registry.problems]))
    return [check for spec in specs for check in checks_for(spec, params)]
