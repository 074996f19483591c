"""The command line's study, for scripts and notebooks."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ordbench.config.keys import GROUPS, keys_of, loader_keys
from ordbench.errors import InputError, unknown
from ordbench.specs import Dataset

if TYPE_CHECKING:
    import pandas as pd

    from ordbench.registry import Registry


def run_study(
    solvers: Any,
    data: Any,
    y: Any = None,
    *,
    target: str | None = None,
    order: Any = None,
    dataset: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Run every solver on every data set.

    Runs are stored and resumed as on the command line. One that fails raises nothing: it shows
    in the `status` and `detail` columns.

    Parameters
    ----------
    solvers : str, estimator, SolverSpec or dict, or several of these
        A name, an estimator, a spec, or config keys such as `{"name": "ocvm", "s": 3}`.
        Several go in a list, or in a dict by label.
    data : DataFrame, array, sparse matrix, Path, str, Dataset or dict, or several of these
        A table, a file, a name, or config keys. Several go in a list, or in a dict by
        label.
    y : array-like of shape (n_rows,), optional
        The targets, where `data` holds the features alone.
    target : str, optional
        The column to predict.
    order : sequence, optional
        The classes, lowest first.
    dataset : dict, optional
        Any other `dataset.*` keys.
    quiet : bool, default=False
        Whether to print nothing.
    **settings : dict
        The remaining config keys: `seed=1`, `tuning="none"`, `protocol={"repeats": 3}`.
        `protocol` may also be a scikit-learn splitter.

    Returns
    -------
    DataFrame
        A row for each run, split and metric, as in a report's results.csv.

    Examples
    --------
    >>> results = run_study("ridge", "diabetes", protocol={"repeats": 2}, tuning="none", quiet=True)
    >>> results[results.metric == "mae"].split.tolist()
    [0, 1]
    """
    from ordbench.workers.nursery import Nursery

    with closing(Nursery(1)) as nursery:
        from rich.console import Console

        from ordbench.study.display import Display
        from ordbench.study.study import Study

        registry, options = discover_and_warn(stacklevel=3), dataset_keys(target, order, dataset)
        configs = configs_for(solvers, data, y, options, settings, registry)
        study = Study(configs, registry, Display(Console(quiet=quiet)))
        for skip in study.skips if quiet else ():
            warnings.warn(f"Left out {skip}", stacklevel=2)
        return study.run(lambda _: study.compute(nursery)).comparison.results


def discover_and_warn(stacklevel: int) -> Registry:
    from ordbench.registry import discover

    registry = discover()
    for problem in registry.problems:
        warnings.warn(problem, stacklevel=stacklevel)
    return registry


def dataset_keys(target: str | None, order: Any, more: Mapping[str, Any] | None) -> dict[str, Any]:
    given = {k: v for k, v in {"target": target, "order": order}.items() if v is not None}
    return given | dict(more or {})


def configs_for(
    solvers: Any,
    data: Any,
    y: Any,
    options: dict[str, Any],
    settings: dict[str, Any],
    registry: Registry,
) -> list[dict[str, Any]]:
    """A config for each pair, as the command line would compose it."""
    base = dict(settings)
    for group in ("protocol", "tuning"):
        name_key, given = GROUPS[group][1], base.get(group, {})
        if hasattr(given, "split") and not isinstance(given, str):
            given = _splitter_node(given)
        base[group] = {name_key: "auto"} | (
            {**given} if isinstance(given, Mapping) else {name_key: given}
        )
    sources = _labelled(data) if y is None else [(None, data)]
    datasets = [_data_node(*source, y, options, registry) for source in sources]
    configs = [
        base | {"solver": _solver_node(*solver), "dataset": node}
        for solver in _labelled(solvers)
        for node in datasets
    ]
    if not configs:
        raise InputError("run_study needs at least one solver and one data set.")
    return configs


def _labelled(given: Any) -> list[tuple[str | None, Any]]:
    if isinstance(given, Mapping) and not {"name", "_target_"} & given.keys():
        return [(str(label), item) for label, item in given.items()]
    return [(None, item) for item in (given if isinstance(given, list | tuple) else [given])]


def _solver_node(label: str | None, solver: Any) -> dict[str, Any]:
    if not isinstance(solver, Mapping):
        solver = {"name" if isinstance(solver, str) else "_target_": solver}
    return {"label": label, **solver}


def _splitter_node(splitter: Any) -> dict[str, Any]:
    cls = splitter if isinstance(splitter, type) else type(splitter)
    known = {} if cls is splitter else getattr(splitter, "cvargs", {}) | vars(splitter)
    return {"_target_": cls} | {key: known[key] for key in keys_of(cls) if key in known}


def _data_node(
    label: str | None, data: Any, y: Any, options: dict[str, Any], registry: Registry
) -> dict[str, Any]:
    reader = next(spec for spec in registry.datasets.values() if spec.reads_tables)
    if isinstance(data, str):
        data = {"name": data}
    elif isinstance(data, os.PathLike):
        data = {"name": reader.name, "path": data}
    if isinstance(data, Mapping):
        if y is not None:
            raise InputError("y goes with an array or a DataFrame, not with a named data set.")
        return {"label": label, **options, **data}
    if not isinstance(data, Dataset):
        for key in options.keys() - loader_keys(reader).keys():
            raise unknown(
                "key", f"dataset.{key}", [f"dataset.{own}" for own in loader_keys(reader)]
            )
        data = reader.load(path=data, y=y, **options)
        return {"label": label, "_target_": data, **options, "target": data.target}
    if options or y is not None:
        raise InputError(f"A Dataset is complete, and takes no {', '.join(options) or 'y'}.")
    return {"label": label, "_target_": data, "target": data.target}
