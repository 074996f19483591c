"""`ordbench list`: what can be run, with its parameters and where it comes from."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ordbench.cli import COMMANDS, load_plugins
from ordbench.config.keys import REQUIRED, keys_of, loader_keys
from ordbench.errors import unknown
from ordbench.space import LinearRange

if TYPE_CHECKING:
    from ordbench.registry import Registry

# A name, its origin, and the lines that describe it.
Entry = tuple[str, str, list[str]]


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="ordbench list", description=COMMANDS["list"])
    parser.add_argument("names", nargs="*", help=f"{', '.join(SECTIONS)}, or the name of one")
    wanted = parser.parse_args(argv).names
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    registry, console = load_plugins(), Console()
    whole = [section for section in SECTIONS if not wanted or section in wanted]
    found = {
        section: list(entries(registry))
        for section, entries in (SECTIONS | {"solvers": partial(_solvers, wanted=wanted)}).items()
        if section in whole or set(wanted) - set(whole)
    }
    known = [*SECTIONS, *(name for entries in found.values() for name, _, _ in entries)]
    for name in set(wanted) - set(known):
        raise unknown("name", name, known)
    for section, entries in found.items():
        shown = [entry for entry in entries if section in whole or entry[0] in wanted]
        for origin in dict.fromkeys(origin for _, origin, _ in shown):
            console.print(Text(f"{section.capitalize()} from {origin}", "bold"), soft_wrap=True)
            table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
            table.add_column(style="cyan", no_wrap=True)
            table.add_column(overflow="fold")
            for name, _, (first, *rest) in (entry for entry in shown if entry[1] == origin):
                lines = [Text(first), *(Text(line, "dim") for line in rest if line)]
                table.add_row(name, Text("\n").join(lines))
            console.print(table, "")
    if not wanted:
        console.print("`ordbench list NAME` shows all of a solver's parameters.")
    return 0


def _solvers(registry: Registry, wanted: Sequence[str] = ()) -> Iterator[Entry]:
    """Only those asked for are built, since that imports their libraries."""
    for name, spec in registry.solvers.items():
        tuned = [
            f"{key} {axis.low:g}..{axis.high:g}{'/features' * axis.per_feature}"
            if isinstance(axis, LinearRange)
            else f"{key} {'|'.join(map(_short, getattr(axis, 'values', ['?'])))}"
            for key, axis in spec.search_space.items()
        ]
        fault, tasks, fixed = spec.unavailable, spec.tasks or (), {}
        if {"solvers", name} & set(wanted) and not fault:
            from ordbench.config.options import choose_solver
            from ordbench.protocol.estimators import solver_tasks

            option = choose_solver({"name": name}, registry)
            fault, tasks = option.fault, () if option.fault else solver_tasks(spec)
            fixed = {
                k: v
                for k, v in option.defaults.items()
                if k not in spec.search_space and "__" not in k
            }
        remark = f"unavailable: {fault}" if fault else ", ".join(tasks)
        first = f"{spec.description} [{remark}]" if remark else spec.description
        lines = [first.strip(), f"tuned: {', '.join(tuned)}" if tuned else "", _keys(fixed)]
        yield name, registry.solvers.origins[name].name, lines


def _datasets(registry: Registry) -> Iterator[Entry]:
    for name, spec in registry.datasets.items():
        yield (
            name,
            registry.datasets.origins[name].name,
            [spec.description, _keys(loader_keys(spec))],
        )


def _metrics(registry: Registry) -> Iterator[Entry]:
    for name, spec in registry.metrics.items():
        facts = [*spec.tasks, f"{'higher' if spec.greater_is_better else 'lower'} is better"]
        facts += [f"needs {need}" for need in spec.needs]
        line = f"{spec.description} [{', '.join(facts)}]".strip()
        yield name, registry.metrics.origins[name].name, [line]


def _splitters(registry: Registry) -> Iterator[Entry]:
    for name, spec in registry.splitters.items():
        lines = [spec.description, _keys(keys_of(spec.split, 2))]
        yield name, registry.splitters.origins[name].name, lines


def _tuners(registry: Registry) -> Iterator[Entry]:
    for name, spec in registry.tuners.items():
        first = (
            f"{spec.description} [unavailable: {spec.unavailable}]"
            if spec.unavailable
            else spec.description
        )
        lines = [first, _keys(keys_of(spec.search, 3)) if spec.search else ""]
        yield name, registry.tuners.origins[name].name, lines


def _experiments(_: Registry) -> Iterator[Entry]:
    """An experiment file's second line is a comment that says what it is."""
    for file in sorted(files("ordbench_conf").joinpath("experiment").iterdir(), key=str):
        if file.name.endswith(".yaml"):
            purpose = file.read_text(encoding="utf-8").splitlines()[1].lstrip("# ")
            yield file.name.removesuffix(".yaml"), "ordbench", [purpose]


def _keys(defaults: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={_short(value)}" for key, value in defaults.items())


def _short(value: Any) -> str:
    if value is REQUIRED or isinstance(value, str):
        return value if isinstance(value, str) else "???"
    return json.dumps(
        value, separators=(",", ":"), default=lambda other: type(other).__name__
    ).strip('"')


SECTIONS: dict[str, Callable[[Registry], Iterator[Entry]]] = {
    "solvers": _solvers,
    "datasets": _datasets,
    "metrics": _metrics,
    "splitters": _splitters,
    "tuners": _tuners,
    "experiments": _experiments,
}
