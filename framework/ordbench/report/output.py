"""Writes a report's files into a folder."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from ordbench.report import latex, markdown
from ordbench.report.content import Report
from ordbench.report.figures import scaling
from ordbench.report.figures.boxes import box_plots
from ordbench.report.figures.canvas import Plot, paper_style
from ordbench.report.figures.convergence import convergence
from ordbench.report.figures.critical_difference import critical_difference
from ordbench.report.figures.fits import Sketch, curve_fits
from ordbench.report.figures.selection import Selection
from ordbench.report.figures.tradeoffs import COST_LABELS, tradeoff
from ordbench.report.spreadsheet import write_csv
from ordbench.report.templating import fill

PAGE = "report.html"
PIXELS_PER_INCH = 125


class RunDetails(Protocol):
    """What the long table does not hold. It is read only for the runs that are drawn."""

    def trace(self, run_id: str) -> pd.DataFrame: ...

    def sketch(self, run_id: str) -> Sketch | None: ...


def write_report(report: Report, details: RunDetails, folder: Path) -> None:
    """Fill an empty folder."""
    write_csv(report.study.results, folder / "results.csv")
    if report.cells:
        write_csv(report.summary(), folder / "summary.csv")
    if report.ranking and report.ranking.testable:
        write_csv(report.ranking.pairs, folder / "pairs.csv")
    texts = {}
    for suffix, writer in (("md", markdown), ("tex", latex)):
        tables = report.leading + report.others
        texts[f"report.{suffix}"] = writer.document(report.title, report.findings, tables)
        for metric, table in report.by_metric.items():
            texts[f"table_{metric}.{suffix}"] = writer.render(table)
    with paper_style():
        images = [_saved(plot, folder) for plot in _plots(report, details) if plot]
    texts[PAGE] = fill(
        PAGE,
        title=report.title,
        findings=report.findings,
        leading=report.leading,
        others=report.others,
        images=images,
    )
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _plots(report: Report, details: RunDetails) -> Iterator[Plot | None]:
    if report.metric is None:
        return
    selection = Selection(report.study, report.metric, report.ranking)
    yield critical_difference(report.ranking, report.metric)
    yield scaling.time_and_error(selection)
    yield scaling.iterations(selection)
    yield from (tradeoff(selection, cost) for cost in COST_LABELS)
    yield box_plots(selection)
    yield convergence(selection, details.trace)
    yield from curve_fits(selection, details.sketch)


def _saved(plot: Plot, folder: Path) -> dict[str, Any]:
    return {
        "name": plot.name,
        "caption": plot.caption,
        "width": round(plot.figure.get_figwidth() * PIXELS_PER_INCH),
        "data": base64.b64encode(plot.save(folder).read_bytes()).decode(),
    }
