"""From a config's node to the plugin that it names, with its keys."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from ordbench.config.keys import Config, keys_of, loader_keys, source_keys
from ordbench.errors import InputError, one_line
from ordbench.protocol.estimators import default_params
from ordbench.protocol.splits import from_class
from ordbench.registry import Origin, Registry
from ordbench.space import Axis, Choice, LinearRange, LogRange, SearchSpace
from ordbench.specs import Dataset, DatasetSpec, SolverSpec, SplitterSpec, TunerSpec

S = TypeVar("S")

# As a parameter's value, this leaves it to the search, as if it were not set.
TUNED = "tuned"


@dataclass(frozen=True, eq=False)
class Option(Generic[S]):
    """A plugin as chosen. `values` are the keys that the user set, and `defaults` all its keys."""

    label: str
    spec: S
    origin: Origin | None
    values: Config
    defaults: Config = field(default_factory=dict)
    changes: Config = field(default_factory=dict)  # what the config set of the spec itself
    fault: str | None = None  # why it cannot be built
    idle: frozenset[str] = frozenset()  # keys that were set for other runs of the sweep


def choose_solver(given: Mapping[str, Any], registry: Registry) -> Option[SolverSpec]:
    node = dict(given)
    name, label, target = (node.pop(key, None) for key in ("name", "label", "_target_"))
    if target is None and name not in registry.solvers and "." in str(name):
        target, name = name, None
    if isinstance(target, SolverSpec):
        spec, origin = target, None
    elif target is not None:
        spec, origin = SolverSpec(name or _class_name(target), target), None
    else:
        spec = registry.solvers[str(name)]
        origin = registry.solvers.origins[spec.name]
    changes = {}
    if node.get("columns") in ("numbers", "named", "raw"):
        changes["columns"] = node.pop("columns")
    if (space := node.pop("search_space", None)) is not None:
        spec = replace(spec, search_space=_search_space(space))
        changes["search_space"] = space
    spec = replace(spec, columns=changes.get("columns", spec.columns))
    params = {k: _build(v) for k, v in node.items() if not (isinstance(v, str) and v == TUNED)}
    option = Option(str(label or spec.name), spec, origin, params, {}, changes, spec.unavailable)
    try:
        return option if option.fault else replace(option, defaults=_defaults(spec, params))
    except InputError as error:
        return replace(option, fault=str(error).removeprefix(f"{spec.name}: "))
    except (Exception, SystemExit) as error:
        return replace(option, fault=f"it cannot be built: {one_line(error)}")


def choose_data(given: Mapping[str, Any], registry: Registry) -> Option[DatasetSpec]:
    node = dict(given)
    name, label, target = (node.pop(key, None) for key in ("name", "label", "_target_"))
    if isinstance(target, Dataset):
        spec = DatasetSpec(label or "data", lambda **_: target)
        # Its keys have been applied already, and only tell it from other uses of the same rows.
        return Option(spec.name, spec, None, node, dict.fromkeys(node), {"label": label})
    spec = registry.datasets[str(name)]
    defaults = loader_keys(spec)
    if inspect.getfullargspec(spec.load).varkw:
        defaults = dict.fromkeys(node) | defaults
    if "path" in source_keys(spec) and node.get("path"):
        label = label or Path(str(node["path"])).expanduser().absolute().name.partition(".")[0]
    elif spec.source and (which := node.get(spec.source[0])) is not None:
        label = label or (which if isinstance(which, str) else f"{spec.name} {which}")
    return Option(
        str(label or spec.name), spec, registry.datasets.origins[spec.name], node, defaults
    )


def choose_splitter(given: Mapping[str, Any], registry: Registry) -> Option[SplitterSpec]:
    node = {key: value for key, value in given.items() if value is not None}
    name, target = node.pop("kind", None), node.pop("_target_", None)
    if target is None and (name in registry.splitters or "." not in str(name)):
        spec = registry.splitters[str(name)]
        return Option(
            spec.name, spec, registry.splitters.origins[spec.name], node, keys_of(spec.split, 2)
        )
    try:
        cls = target if isinstance(target, type) else pkgutil.resolve_name(target or name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import the splitter {target or name}: {error}") from error
    spec = from_class(cls)
    # scikit-learn defines its classes in private modules, which may be renamed.
    return Option(
        f"{cls.__module__.partition('._')[0]}.{cls.__name__}", spec, None, node, keys_of(cls)
    )


def choose_tuner(given: Mapping[str, Any], registry: Registry) -> Option[TunerSpec]:
    node = {key: value for key, value in given.items() if value is not None}
    spec = registry.tuners[str(node.pop("method", None))]
    if spec.unavailable:
        raise InputError(f"tuning={spec.name} is unavailable: {spec.unavailable}")
    defaults = keys_of(spec.search, 3) if spec.search else {}
    return Option(spec.name, spec, registry.tuners.origins[spec.name], node, defaults)


CHOOSE = {
    "solver": choose_solver,
    "dataset": choose_data,
    "protocol": choose_splitter,
    "tuning": choose_tuner,
}


def _defaults(spec: SolverSpec, params: Mapping[str, Any]) -> dict[str, Any]:
    """A meta-estimator cannot be built, nor its inner parameters known, without its parts."""
    parts = {k: v for k, v in params.items() if hasattr(v, "get_params") or k == "steps"}
    return default_params(replace(spec, params={**spec.params, **parts}))


def _class_name(target: Any) -> str:
    if isinstance(target, str):
        return target.replace(":", ".").rpartition(".")[2]
    return str(getattr(target, "__name__", type(target).__name__))


def _build(value: Any) -> Any:
    """A mapping with `_target_` stands for an instance of that class."""
    if type(value) is list:
        return [_build(item) for item in value]
    if not isinstance(value, dict) or "_target_" not in value:
        return value
    arguments = {key: _build(item) for key, item in value.items() if key != "_target_"}
    try:
        return pkgutil.resolve_name(value["_target_"])(**arguments)
    except Exception as error:
        raise InputError(f"Cannot build {value['_target_']}: {one_line(error)}") from error


def _search_space(given: Any) -> SearchSpace:
    def dimension(value: Any) -> Axis:
        if isinstance(value := _build(value), Axis):
            return value
        keys: Config = {"values": list(value)} if isinstance(value, list | tuple) else {**value}
        if "values" in keys:
            return Choice(**keys | {"values": _build(keys["values"])})
        return (LogRange if keys.pop("log", keys.get("low", 1) > 0) else LinearRange)(**keys)

    try:
        return {name: dimension(value) for name, value in given.items()}
    except (TypeError, AttributeError) as error:
        raise InputError(
            "search_space gives each parameter a list of values, or a range such as "
            f"{{low: 0.1, high: 100}}. {given!r} does not."
        ) from error
