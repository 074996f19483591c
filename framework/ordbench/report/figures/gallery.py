"""Which figures a report has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import pandas as pd

from ordbench.report.content import Report
from ordbench.report.document import Block
from ordbench.report.figures import scaling
from ordbench.report.figures.boxes import box_plots
from ordbench.report.figures.canvas import Plot, paper_style
from ordbench.report.figures.convergence import convergence
from ordbench.report.figures.critical_difference import critical_difference
from ordbench.report.figures.fits import Sketch, curve_fits
from ordbench.report.figures.selection import Selection
from ordbench.report.figures.sensitivity import sensitivity_curves
from ordbench.report.figures.tradeoffs import tradeoff


class RunDetails(Protocol):
    """What the records do not hold. It is read only for the runs that are drawn."""

    def trace(self, run_id: str) -> pd.DataFrame: ...

    def sketch(self, run_id: str) -> Sketch | None: ...


def draw_figures(report: Report, details: RunDetails) -> list[Block]:
    """Images, and a sentence in place of each that cannot be drawn."""
    if report.lead is None:
        return []
    with paper_style():
        plots = filter(None, _plots(Selection(report), details))
        return [plot.drawn() if isinstance(plot, Plot) else plot for plot in plots]


def _plots(selection: Selection, details: RunDetails) -> Iterator[Plot | str | None]:
    yield critical_difference(selection.lead)
    yield from sensitivity_curves(selection)
    yield scaling.time_and_error(selection)
    yield scaling.iterations(selection)
    yield tradeoff(selection, selection.study.time, "train_seconds")
    yield tradeoff(selection, "model_size", "model_size")
    yield box_plots(selection)
    yield convergence(selection, details.trace)
    yield from curve_fits(selection, details.sketch)
