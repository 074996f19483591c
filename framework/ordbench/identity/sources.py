"""Finds the code that a result depends on: own code by its statements, libraries by version.

Imports are read from the source, so the answer does not depend on what has been imported so far.
"""

from __future__ import annotations

import hashlib
import importlib.util
import pkgutil
import site
import sysconfig
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from packaging.requirements import Requirement

from ordbench.identity.statements import Module, Root, Statement, version_of

ALWAYS_USED = ("numpy", "pandas", "scikit-learn", "scipy")
# Looking for a package's distribution reads the list of files of every one that is installed.
DISTRIBUTIONS = {"sklearn": "scikit-learn", "arff": "liac-arff", "yaml": "pyyaml"}


@dataclass
class Trace:
    """`versions` is by module or library. `reached` has each own module, and its names in use."""

    versions: dict[str, str] = field(default_factory=dict)
    reached: dict[Module, set[str]] = field(default_factory=lambda: defaultdict(set))


class Sources:
    """Remembers files as first read, so one instance serves one command."""

    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}  # by path
        self._find, self._own, self._library = (
            cache(_find),
            cache(self._module),
            cache(self._versions),
        )

    def trace(self, roots: Iterable[Root], packages: Iterable[str] = ()) -> Trace:
        """The statements that the roots reach, and those that act when their module is imported.

        A module is own, and is followed, if it is in one of `packages` or is not installed.
        """
        tops, trace = frozenset(package.partition(".")[0] for package in packages), Trace()
        counted: dict[Module, set[Statement]] = defaultdict(set)
        seen, waiting = set[Root](), list(roots)
        while waiting:
            name, wanted = root = waiting.pop()
            if root in seen:
                continue
            seen.add(root)
            if not (module := self._own(name, tops)):
                trace.versions |= self._library(name) if wanted != "" else {}
                continue
            if wanted == "":
                found = module.effects(lambda other: bool(self._own(other, tops)))
                waiting += [(other, "") for other in (name.rpartition(".")[0], *module.imported)]
            else:
                found = module.binding(wanted)
                waiting += [(name, ""), *self._beyond(module, wanted, found)]
            for statement in found:
                counted[module].add(statement)
                trace.reached[module].update(statement.binds)
                waiting += [(other, inner) for other, inner in statement.needs]
        for module, statements in counted.items():
            trace.versions[f"module {module.name}"] = version_of(statements)
        return trace

    def _beyond(self, module: Module, wanted: str | None, found: list[Statement]) -> list[Root]:
        """A name that a package does not bind is a module of it, or is handed out lazily."""
        if found or not wanted or not module.path.endswith("__init__.py"):
            return []
        if self._find(f"{module.name}.{wanted}") or not module.binding("__getattr__"):
            return [(f"{module.name}.{wanted}", None)]
        inner = pkgutil.iter_modules([str(Path(module.path).parent)], f"{module.name}.")
        return [(other.name, wanted) for other in inner]

    def _module(self, name: str, tops: frozenset[str]) -> Module | None:
        top, spec = name.partition(".")[0], name and self._find(name)
        if not spec or not spec.has_location or not spec.origin or _is_standard(spec.origin):
            return None
        if top not in tops and (top == "ordbench" or is_installed(spec.origin)):
            return None
        if spec.origin not in self.modules:
            self.modules[spec.origin] = Module(name, spec.origin, spec.parent or "")
        return self.modules[spec.origin]

    def _versions(self, name: str) -> dict[str, str]:
        top = name.partition(".")[0]
        spec = self._find(top) if top != "ordbench" else None
        places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
        return library_versions(top) if any(map(is_installed, places)) else {}


def _find(name: str) -> ModuleSpec | None:
    """Locate a module without importing it or its parents."""
    parent, _, _ = name.rpartition(".")
    if not parent:
        with suppress(ValueError):
            return importlib.util.find_spec(name)
        return None
    package = _find(parent)
    if not package or not package.submodule_search_locations:
        return None
    with suppress(KeyError):  # a namespace package whose parent has not been imported
        return PathFinder.find_spec(name, list(package.submodule_search_locations))
    return None


@cache
def is_installed(path: str) -> bool:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return path.startswith(tuple(folders)) or "site-packages" in Path(path).parts


@cache
def _is_standard(path: str) -> bool:
    return path.startswith(sysconfig.get_path("stdlib")) and not is_installed(path)


_distributions = cache(metadata.packages_distributions)


@cache
def library_versions(package: str) -> dict[str, str]:
    """The version of an installed package and of what it requires, as cvxpy does its solvers."""
    name = DISTRIBUTIONS.get(package, package)
    try:
        found = [metadata.distribution(name)]
    except metadata.PackageNotFoundError:
        found = [metadata.distribution(owner) for owner in _distributions().get(package, ())]
    versions = {}
    for distribution in found:
        versions[f"library {distribution.name.lower()}"] = _version(distribution)
        if name in ALWAYS_USED:
            continue
        for requirement in map(Requirement, distribution.requires or ()):
            if requirement.marker is None:
                with suppress(metadata.PackageNotFoundError):
                    required = metadata.distribution(requirement.name)
                    versions[f"library {required.name.lower()}"] = required.version
    return versions


def _version(distribution: metadata.Distribution) -> str:
    """A package installed from a folder or from git may change while its version does not."""
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    sources = sorted(f.hash.value for f in distribution.files or () if f.hash and f.suffix == ".py")
    return f"{distribution.version}+{hashlib.sha256(' '.join(sources).encode()).hexdigest()[:8]}"
