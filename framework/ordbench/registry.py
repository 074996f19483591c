"""Finds plugins, through entry points and ORDBENCH_PLUGINS, and collects their specs."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Generic, TypeVar

import pluggy

from ordbench import hookspecs
from ordbench.errors import InputError, one_line, unknown
from ordbench.specs import DatasetSpec, MetricSpec, SolverSpec, SplitterSpec, TunerSpec

S = TypeVar("S")

# What Hydra takes as an option without quotes, and MLflow as part of a metric's key.
VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
# Plugin files as they were imported, since a notebook outlives its user's edits.
_sources: dict[Path, bytes] = {}


@dataclass(frozen=True)
class Origin:
    """Where a spec came from: a distribution or a file, and the module that holds the hook."""

    name: str
    module: str

    @property
    def file(self) -> str | None:
        return self.name if self.name.endswith(".py") else None


class Catalog(dict[str, S], Generic[S]):
    """Specs of one kind by name. A missing name raises InputError with the nearest match."""

    def __init__(self, kind: str, spec_type: type[S]) -> None:
        super().__init__()
        self.kind, self.spec_type = kind, spec_type
        self.origins: dict[str, Origin] = {}

    def __missing__(self, name: str) -> S:
        raise unknown(self.kind, name, self)


class Registry:
    """All specs, and one line in `problems` for each thing that a plugin got wrong."""

    def __init__(self) -> None:
        self.solvers = Catalog("solver", SolverSpec)
        self.datasets = Catalog("data set", DatasetSpec)
        self.metrics = Catalog("metric", MetricSpec)
        self.splitters = Catalog("protocol", SplitterSpec)
        self.tuners = Catalog("tuning", TunerSpec)
        self.catalogs: dict[str, Catalog[Any]] = dict(vars(self))
        self.problems: list[str] = []

    def add(self, name: str, load: Callable[[], Any], label: str) -> None:
        """Add the specs of the plugin that `load` returns. Its faults harm no other plugin."""
        manager = pluggy.PluginManager("ordbench")
        manager.add_hookspecs(hookspecs)
        try:
            plugin = load()
            manager.register(plugin)
        except (Exception, SystemExit) as error:
            self.problems.append(f"Plugin {label} could not be loaded: {one_line(error)}")
            return
        origin = Origin(name, getattr(plugin, "__module__", None) or plugin.__name__)
        hooks = {f"ordbench_{name}": catalog for name, catalog in self.catalogs.items()}
        implemented = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
        faults = [] if implemented else ["No function is marked @ordbench.hookimpl."]
        for hook in implemented:
            if hook not in hooks:
                faults.append(str(unknown("hook", hook, hooks)))
                continue
            catalog = hooks[hook]
            try:
                for returned in getattr(manager.hook, hook)():
                    for spec in [returned] if isinstance(returned, catalog.spec_type) else returned:
                        faults += _enter(catalog, spec, origin)
            except (Exception, SystemExit) as error:
                faults.append(f"{hook} failed with {one_line(error)}")
        self.problems += [f"Plugin {label}: {fault}" for fault in faults]


def _enter(catalog: Catalog[Any], spec: Any, origin: Origin) -> Iterator[str]:
    """Enter a spec in its catalog, or yield why it was left out."""
    if not isinstance(spec, catalog.spec_type):
        yield f"Expected a {catalog.spec_type.__name__}, got {spec!r}."
    elif not VALID_NAME.fullmatch(spec.name):
        yield f"The name '{spec.name}' must start with a letter and hold only letters, digits, _ -."
    elif spec.name in catalog:
        owner = catalog.origins[spec.name].name
        yield f"Its {catalog.kind} '{spec.name}' is left out, as {owner} already has that name."
    else:
        catalog[spec.name] = spec
        catalog.origins[spec.name] = origin


def discover() -> Registry:
    """Load every plugin: ordbench's own, other installed ones, then those in ORDBENCH_PLUGINS."""
    registry = Registry()
    points = [(p.dist.name if p.dist else p.module, p) for p in entry_points(group="ordbench")]
    for name, point in sorted(points, key=lambda item: (item[0] != "ordbench", item[0])):
        registry.add(name, point.load, f"{point.value} of {name}")
    add_files(registry, {})
    return registry


def add_files(registry: Registry, sources: Mapping[str, bytes]) -> None:
    """Add the plugins in ORDBENCH_PLUGINS. A text in `sources` stands in for its file."""
    listed = filter(None, os.environ.get("ORDBENCH_PLUGINS", "").split(os.pathsep))
    for path in dict.fromkeys(Path(entry).expanduser().resolve() for entry in listed):
        registry.add(str(path), partial(_import_file, path, sources.get(str(path))), str(path))


def _import_file(path: Path, source: bytes | None) -> Any:
    """Import a file as a module that can import its neighbours and whose classes pickle."""
    if path.suffix != ".py" or not (source or path.is_file()):
        raise InputError("ORDBENCH_PLUGINS lists .py files, and this is not one.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    name = path.stem.replace(".", "_")
    taken = importlib.util.find_spec(name)
    if taken and taken.origin != str(path):
        name += "_" + hashlib.sha256(os.fsencode(os.path.relpath(path))).hexdigest()[:8]
    source = source or path.read_bytes()
    is_loaded = getattr(sys.modules.get(name), "__file__", None) == str(path)
    if is_loaded and _sources.get(path, source) == source:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Cached bytecode would miss an edit that keeps the size and falls within the same second.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _sources[path] = source
    return module
