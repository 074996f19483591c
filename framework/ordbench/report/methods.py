"""The methods section: how the study was done, from what its runs recorded."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator

from ordbench.records import RunRecord
from ordbench.report import method_tables
from ordbench.report.analysis import Analysis
from ordbench.report.choice import Choice
from ordbench.report.citations import statistics_cited
from ordbench.report.commands import as_sweeps
from ordbench.report.comparison import Cell, grouped
from ordbench.report.document import Block, Commands, Section
from ordbench.report.formatting import counted, listed, span
from ordbench.report.significance import ALPHA
from ordbench.report.table import Entry

GENERAL_TUNING_KEYS = ("tuning.metric", "tuning.folds", "tuning.rows")


def methods_section(cells: list[Cell], lead: Analysis | None, choice: Choice) -> Section:
    blocks: list[Block | None] = [
        _unrecorded(cells),
        " ".join([_overview(cells), splitting(cells), _preprocessing(cells)]).strip(),
        list(_tuning(cells, choice)),
        list(_statistics(lead)) if lead else None,
        list(_references(lead)) if lead else None,
        _environment(cells),
        method_tables.datasets(cells),
        method_tables.splits(cells),
        method_tables.notes(cells),
        method_tables.solvers(cells),
        method_tables.spaces(cells),
        method_tables.chosen(cells),
        *_repeating(cells, choice),
    ]
    return Section("Methods", [block for block in blocks if block], name="methods")


def splitting(cells: list[Cell]) -> str:
    ways = _groups(cells, lambda run: run.data.splitting)
    return " ".join(
        f"Rows were split {way}{_scope(own, cells, 'dataset')}." for way, own in ways.items()
    )


def _groups(cells: Iterable[Cell], fact: Callable[[RunRecord], str]) -> dict[str, list[Cell]]:
    groups = grouped(cells, lambda cell: fact(cell.run))
    return {text: own for text, own in groups.items() if text}


def _scope(own: list[Cell], cells: list[Cell], *kinds: str) -> str:
    """Names the solvers or data sets for which something holds, unless it does for all."""
    parts = []
    for kind in kinds or ("solver", "dataset"):
        names = dict.fromkeys(getattr(cell, kind) for cell in own)
        if len(names) < len({getattr(cell, kind) for cell in cells}):
            parts.append(f"{'for' if kind == 'solver' else 'on'} {listed(names, 8)}")
    return f" ({' '.join(parts)})" if parts else ""


def _unrecorded(cells: list[Cell]) -> str:
    old = sum(not cell.run.data.splitting for cell in cells)
    return bool(old) * (
        f"{counted(old, 'run')} came from an earlier release, which did not record the classes,"
        " sources, kind of split, preprocessing, search spaces, citations or machine."
    )


def _overview(cells: list[Cell]) -> str:
    solvers, datasets = ({getattr(cell, kind) for cell in cells} for kind in ("solver", "dataset"))
    splits = span(cell.shared for cell in cells)
    return (
        f"The study has {counted(len(solvers), 'solver')} and {counted(len(datasets), 'data set')},"
        f" with {splits} split{'s' * (splits != '1')}{' each' * (len(datasets) > 1)}."
        f"{' All solvers saw the same splits.' * (len(solvers) > 1)}"
    )


def _preprocessing(cells: list[Cell]) -> str:
    ways = _groups(cells, lambda run: run.data.preprocessing)
    steps = "; ".join(f"{way}{_scope(own, cells)}" for way, own in ways.items())
    return steps and f"Preprocessing was fitted on training rows only, in every fold: {steps}."


def _tuning(cells: list[Cell], choice: Choice) -> Iterator[Entry]:
    for text, own in _groups(cells, lambda run: _how_tuned(run, choice)).items():
        names = listed(solvers := dict.fromkeys(cell.solver for cell in own), 12)
        where = _scope(own, [cell for cell in cells if cell.solver in solvers], "dataset")
        yield Entry(f" For {names}{where}, {text}", citation=own[0].run.method.tuner_citation)
        yield Entry(".")


def _how_tuned(run: RunRecord, choice: Choice) -> str:
    if not (run.method.space or any(split.chosen for split in run.finished)):
        return "ordbench tuned no parameter" if run.finished else ""
    params = run.key.params
    keys = {k: v for k, v in run.key.part("tuning.").items() if k not in GENERAL_TUNING_KEYS}
    options = [f"{key}={value}" for key, value in {"tuning": params["tuning"], **keys}.items()]
    metric = next(iter(run.metrics))
    text = f"parameters were tuned anew in each split, for {choice.labels.get(metric, metric)}"
    if folds := params.get("tuning.folds"):
        text += f", on {folds} inner folds of the training rows"
    if rows := params.get("tuning.rows"):
        text += f" (at most {rows} of them)"
    return f"{text}. Search: {run.method.tuner or 'not recorded'} ({', '.join(options)})"


def _statistics(lead: Analysis) -> Iterator[Entry]:
    def cited(text: str, *keys: str) -> Entry:
        return Entry(text, citation=statistics_cited(*keys))

    yield Entry(f"The leading measure is {lead.measure.phrase}, taken on each split's test rows.")
    if lead.ranking is None:
        return
    if lead.cells["p"].notna().any():
        other = lead.against or "the best"
        yield Entry(f" Within a data set, each solver is compared with {other} by the")
        yield cited(" corrected resampled t-test", "nadeau2003inference")
        yield Entry(
            ", made more cautious by taking r + min(r, 1/2) for its ratio r of test to"
            " training rows"
        )
        yield cited(", with Holm's correction", "holm1979simple")
        yield Entry("." if lead.against else " and an allowance for picking the best afterwards.")
    if len(lead.ranking.losses) > 1:
        yield cited(" Across data sets, solvers are ranked by their means", "demsar2006statistical")
        if lead.ranking.friedman and not lead.against:
            yield cited(", and Friedman's test asks whether any differ", "friedman1937use")
        yield cited(". Pairs are compared by the signed-rank test", "wilcoxon1945individual")
        yield cited(", with Holm's correction", "holm1979simple")
        yield Entry(f" over the rivals of {lead.against}" if lead.against else " over all pairs")
        yield cited(", and a lead is Hodges and Lehmann's estimate", "hodges1963estimates")
        yield Entry(".")
    yield Entry(f" All tests are two-sided, at level {ALPHA}.")
    yield Entry(" Ratios of time and size are geometric means over data sets.")
    yield cited(
        f" The chance that two scores lie within {100 * lead.margin:g}% of each other is that of"
        " the Bayesian correlated t-test within a data set, and of the Bayesian signed-rank test"
        " across them",
        "benavoli2017time",
    )
    yield Entry(".")


def _references(lead: Analysis) -> Iterator[Entry]:
    for (credit, citation), own in lead.published.scores.groupby(
        ["credit", "citation"], sort=False
    ):
        counts = own["splits"].dropna()
        over = f", over {span(counts)} splits," if len(counts) else ""
        yield Entry(
            f" The figures of {listed(own['method'].unique(), 12)}{over} are as published by"
            f" {credit or 'their authors'}",
            citation=citation,
        )
        yield Entry(". They may rest on other splits, so they are in no test.")


def _environment(cells: list[Cell]) -> str:
    versions: dict[str, dict[str, None]] = {}
    for cell in cells:
        for name, number in cell.run.versions.items():
            versions.setdefault(name, {})[number] = None
    software = ", ".join(f"{name} {' and '.join(own)}" for name, own in versions.items())
    machines = _groups(cells, lambda run: run.machine)
    places = "; ".join(f"{machine}{_scope(own, cells)}" for machine, own in machines.items())
    threads = span(int(cell.run.key.params.get("execution.threads", 1)) for cell in cells)
    return (
        f"Software: {software or 'not recorded'}. Machine: {places or 'not recorded'}."
        f" Threads for each fit: {threads}."
    )


def _repeating(cells: list[Cell], choice: Choice) -> Iterator[Block]:
    if commands := as_sweeps(cell.run.command for cell in cells if cell.run.command):
        experiments = dict.fromkeys(cell.run.experiment for cell in cells)
        options = [f"--experiment {shlex.quote(name)}" for name in experiments]
        yield "These commands, run in the study's folder, repeat it:"
        yield Commands([*commands, " ".join(["ordbench report", *options, *choice.arguments()])])
    if calls := [f"{cell.solver} on {cell.dataset}" for cell in cells if not cell.run.command]:
        yield f"Made from Python objects by run_study, so with no command: {listed(calls)}."
