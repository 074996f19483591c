"""The parts that a run's results depend on, each with its version, and the files behind them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from ordbench.identity.sources import ALWAYS_USED, Sources, library_versions
from ordbench.identity.statements import Module, Root
from ordbench.identity.values import Describer
from ordbench.records import RunRecord, Watched, digest
from ordbench.registry import Origin
from ordbench.specs import MetricSpec

PROTOCOL: list[Root] = [(f"ordbench.protocol.{name}", None) for name in ("fitting", "scoring")]


@dataclass(frozen=True)
class Part:
    """Runs agree on a part of one name, or else the earlier of them is stale."""

    name: str
    versions: dict[str, str]
    watched: list[Watched] = field(default_factory=list)


class Parts:
    """Works out parts for one command, reading each source file once."""

    def __init__(self, folder: Path | None) -> None:
        self.sources, self._folder = Sources(), folder
        self._traced = cache(self._trace)
        versions = self.sources.trace(PROTOCOL, ["ordbench"]).versions
        own = {item: version for item, version in versions.items() if item.startswith("module")}
        self.protocol = Part("protocol", {"ordbench's protocol": digest(own)})
        self.libraries = {k: v for name in ALWAYS_USED for k, v in library_versions(name).items()}

    def of(self, name: str, values: dict[str, Any], origin: Origin | None, spec: str = "") -> Part:
        """The part that consists of these values, by what users call them, and of their code."""
        describe = Describer()
        versions = {item: digest(describe(value)) for item, value in values.items()}
        code, watched = self._traced(name, frozenset(describe.roots), origin, spec)
        return Part(name, versions | code | describe.interactive, watched)

    def of_metric(self, metric: MetricSpec, origin: Origin | None) -> Part:
        meaning = [metric.score, metric.greater_is_better, metric.needs, metric.weighted]
        part = self.of(f"metric {metric.name}", {"": meaning}, origin, metric.name)
        return replace(part, versions={f"the metric {metric.name}": digest(part.versions)[:8]})

    def of_files(self, name: str, files: Iterable[Path]) -> list[Watched]:
        return [Watched(name, place(file, self._folder), _hash(file)) for file in map(Path, files)]

    def _trace(
        self, name: str, roots: frozenset[Root], origin: Origin | None, spec: str
    ) -> tuple[dict[str, str], list[Watched]]:
        plugin = [origin.module] if origin else []
        trace = self.sources.trace([*roots, *((module, "") for module in plugin)], plugin)
        made: list[Root] = [(module, f"spec {spec}") for module in plugin if spec]
        watched = [
            Watched(
                name, place(Path(module.path), self._folder), module.version(names), sorted(names)
            )
            for module, names in self.sources.trace([*roots, *made], plugin).reached.items()
            if not module.name.startswith("ordbench_plugins.")  # an upgrade edits no user's file
        ]
        return trace.versions, watched


def place(path: Path, folder: Path | None) -> str:
    """Relative to the store's folder where it is inside, so that a study can move."""
    path = path.expanduser().resolve()
    return str(path.relative_to(folder) if folder and path.is_relative_to(folder) else path)


def with_edits(runs: Iterable[RunRecord], folder: Path | None) -> Iterator[RunRecord]:
    """The runs, knowing which of their files have changed. One that is gone says nothing."""

    @cache
    def changed(path: str, version: str, names: tuple[str, ...] | None) -> bool:
        if not (file := Path(folder or "", path)).is_file():
            return False
        return version != (_hash(file) if names is None else Module("", str(file)).version(names))

    for run in runs:
        edited = {
            file.part: Path(file.path).name
            for file in run.watched
            if changed(file.path, file.version, None if file.names is None else tuple(file.names))
        }
        yield replace(run, edited=edited) if edited else run


def _hash(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()[:16]
