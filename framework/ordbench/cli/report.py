"""`ordbench report`: tables, tests, figures and a methods section from stored runs."""

from __future__ import annotations

import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ordbench.cli import load_plugins
from ordbench.cli.store_options import Once, store_parser
from ordbench.errors import InputError

if TYPE_CHECKING:
    from ordbench.records import RunRecord
    from ordbench.report.choice import Choice


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    # Nearly all that a report makes lives to its end, so looking for garbage only takes time.
    gc.disable()
    try:
        _report(options)
    finally:
        gc.enable()
    return 0


def _report(options: Namespace) -> None:
    from rich.console import Console

    from ordbench.cli.pooling import Pool
    from ordbench.report import markdown
    from ordbench.report.content import Report
    from ordbench.report.folder import replacing
    from ordbench.report.output import PAGE, write_report
    from ordbench.report.terminal import print_report
    from ordbench.store.reporting import log_report
    from ordbench.store.store import StoreError

    choice = _choice(options)
    pool = Pool(options.uri or [], options.experiment or [])
    report = Report(pool.records, choice, _descriptions(pool.records))
    folder = (options.out or Path("report")).expanduser()
    with replacing(folder) as draft:
        write_report(report, pool, draft)
    print_report(report.findings, report.leading, Console(), report.refresh)
    print(f"Report: {folder / PAGE}", flush=True)
    experiments = {run.experiment for run in pool.records}
    # A pooled report belongs to no one experiment, and other people's stores stay as they are.
    if len(experiments) == len(pool.stores) == 1:
        [store], [experiment] = pool.stores, experiments
        try:
            with store.explained():
                log_report(store, experiment, folder / PAGE, markdown.bullets(report.findings))
        except StoreError as error:
            print(f"warning: the page was not logged to MLflow. {error}", file=sys.stderr)


def _parser() -> ArgumentParser:
    parser = store_parser("report", pooled=True)
    add = parser.add_argument
    add("--out", action=Once, type=Path, metavar="DIR", help="default: report")
    add("--against", action=Once, metavar="SOLVER", help="test this solver against each rival")
    add("--solvers", action="append", metavar="A,B", help="the columns, in order (default: all)")
    add("--datasets", action="append", metavar="C,D", help="the rows, in order (default: all)")
    add(
        "--label",
        action="append",
        metavar="NAME=TEXT",
        help="print a solver, data set or metric as TEXT; repeat it for each",
    )
    add(
        "--margin",
        action=Once,
        type=float,
        metavar="PERCENT",
        help="scores this close are practically equal (default: 1)",
    )
    add("--no-published", action="store_true", help="leave out the columns of published figures")
    return parser


def _choice(options: Namespace) -> Choice:
    from ordbench.report.choice import Choice, split_outside_brackets
    from ordbench.report.effects import DEFAULT_MARGIN

    labels = {}
    for given in options.label or ():
        name = split_outside_brackets(given, "=")[0]
        if not (text := given[len(name) + 1 :].strip()) or name.strip() in labels:
            raise InputError(f"--label takes NAME=TEXT, once for each name, not {given!r}.")
        labels[name.strip()] = text
    if options.margin is not None and not 0 < options.margin < 100:
        raise InputError(f"--margin takes a percentage between 0 and 100, not {options.margin:g}.")
    solvers, datasets = (
        [name.strip() for given in lists or () for name in split_outside_brackets(given, ",")]
        for lists in (options.solvers, options.datasets)
    )
    margin = options.margin / 100 if options.margin else DEFAULT_MARGIN
    return Choice(
        options.metric, options.against, solvers, datasets, labels, margin, not options.no_published
    )


def _descriptions(records: list[RunRecord]) -> dict[str, str]:
    """Runs of format 1 did not record them. Only for those are the plugins loaded."""
    if all(facts.version for run in records for facts in run.metrics.values()):
        return {}
    return {name: spec.description for name, spec in load_plugins().metrics.items()}
