"""What the user asks of a report: its columns, rows and labels, and what it tests."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ordbench.errors import InputError, unknown
from ordbench.records import COSTS, DIAGNOSTICS, RunRecord
from ordbench.report.comparison import Cell, Comparison, compare
from ordbench.report.effects import DEFAULT_MARGIN
from ordbench.report.formatting import listed


@dataclass(frozen=True)
class Choice:
    """A name is a label as the full report shows it, a plugin's name, or a label for print."""

    metric: str | None = None
    against: str | None = None
    solvers: Sequence[str] = ()
    datasets: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    margin: float = DEFAULT_MARGIN
    published: bool = True

    def arguments(self) -> list[str]:
        """Those of `ordbench report` that make this choice."""
        options = [
            ("--metric", self.metric),
            ("--against", self.against),
            ("--solvers", ",".join(self.solvers)),
            ("--datasets", ",".join(self.datasets)),
            *(("--label", f"{name}={label}") for name, label in self.labels.items()),
            ("--margin", f"{100 * self.margin:g}" * (self.margin != DEFAULT_MARGIN)),
        ]
        given = [f"{option} {shlex.quote(value)}" for option, value in options if value]
        return given + ["--no-published"] * (not self.published)


@dataclass(frozen=True)
class Chosen:
    """The cells that a choice keeps, under their labels for print, and the order of those."""

    comparison: Comparison
    solvers: list[str]
    datasets: list[str]
    against: str | None


def choose(records: Sequence[RunRecord], choice: Choice) -> Chosen:
    whole = compare(records)
    columns, rows = (_Names(kind, whole.cells, choice.labels) for kind in ("solver", "dataset"))
    metrics = {*COSTS, *DIAGNOSTICS, *(name for run in records for name in run.metrics)}
    for name in choice.labels.keys() - (known := {*columns.known, *rows.known, *metrics}):
        raise unknown("name for --label", name, known)
    solvers, datasets = columns.chosen(choice.solvers), rows.chosen(choice.datasets)
    if choice.solvers or choice.datasets:
        whole = compare(records, lambda cell: cell.solver in solvers and cell.dataset in datasets)
    if not whole.cells:
        raise InputError("None of these solvers was run on any of these data sets.")
    against = None
    if choice.against:
        named = columns.chosen([choice.against])
        found = [label for label in named if any(cell.solver == label for cell in whole.cells)]
        if not found:
            raise InputError(f"--against {choice.against} is left out by --solvers or --datasets.")
        if len(found) > 1:
            raise InputError(f"--against takes one solver. Choose from: {listed(found, 20)}.")
        against = solvers[found[0]]
    cells = [
        replace(cell, solver=solvers[cell.solver], dataset=datasets[cell.dataset])
        for cell in whole.cells
    ]
    return Chosen(Comparison(cells), [*solvers.values()], [*datasets.values()], against)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Labels such as "svor (C=1, gamma=2)" stay whole."""
    pieces, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == separator and depth <= 0:
            pieces.append("")
        else:
            pieces[-1] += letter
    return pieces


class _Names:
    """The ways to name the columns, or the rows."""

    def __init__(self, kind: str, cells: list[Cell], labels: Mapping[str, str]) -> None:
        self._what = kind.replace("dataset", "data set")
        plugins = {getattr(cell, kind): cell.run.key.params[kind] for cell in cells}
        self._printed = {
            label: labels.get(label) or labels.get(plugin, plugin) + label.removeprefix(plugin)
            for label, plugin in plugins.items()
        }
        self.known: dict[str, list[str]] = {}
        for label, plugin in plugins.items():
            self.known.setdefault(plugin, []).append(label)
        self.known |= {label: [label] for label in plugins}

    def chosen(self, names: Iterable[str]) -> dict[str, str]:
        """Each label that these names stand for, or all for none, and what it is printed as."""
        known = {printed: [label] for label, printed in self._printed.items()} | self.known
        for name in names:
            if name not in known:
                raise unknown(self._what, name, known)
        labels = [label for name in names for label in known[name]] or self._printed
        chosen = {label: self._printed[label] for label in labels}
        printed = list(chosen.values())
        if len(set(printed)) < len(printed):
            twice = max(printed, key=printed.count)
            raise InputError(f"--label gives two {self._what}s the same label, {twice!r}.")
        return chosen
