"""`ordbench report`: tables, tests and figures from stored runs."""

from __future__ import annotations

import sys
from pathlib import Path

from ordbench.cli.store_options import store_parser


def main(argv: list[str]) -> int:
    parser = store_parser("report")
    parser.add_argument("--out", type=Path, default="report", metavar="DIR", help="default: report")
    options = parser.parse_args(argv)

    from rich.console import Console

    from ordbench.report import markdown
    from ordbench.report.comparison import compare
    from ordbench.report.content import Report
    from ordbench.report.folder import replacing
    from ordbench.report.output import PAGE, write_report
    from ordbench.report.terminal import print_report
    from ordbench.store.location import locate
    from ordbench.store.store import Store, StoreError
    from ordbench.store.writer import log_report
    from ordbench.study.reading import read_experiment

    store = Store(locate(options.uri))
    runs = read_experiment(store, options.experiment)
    comparison, experiment = compare(runs), runs[0].experiment
    report = Report(comparison.results, experiment, options.metric)
    folder = options.out.expanduser()
    with replacing(folder) as draft:
        write_report(report, store, draft)
    print_report(report.findings, report.leading, Console())
    if comparison.refresh:
        print("To refresh the stale cells:", *comparison.refresh, sep="\n  ")
    print(f"Report: {folder / PAGE}")
    try:
        with store.explained():
            log_report(store, experiment, folder / PAGE, markdown.bullets(report.findings))
    except StoreError as error:
        print(f"warning: the page was not logged to MLflow. {error}", file=sys.stderr)
    return 0
