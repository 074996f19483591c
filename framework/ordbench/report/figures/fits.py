"""Regression fits: a curve with each stage's support vectors, or predictions against truth."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection
from ordbench.specs import Task

Sketch = dict[str, Any]


def fit_svg(sketch: Sketch) -> str:
    """One run's figure. The margins are fixed because automatic layout doubles the cost."""
    with canvas.paper_style():
        figure = Figure(figsize=(6, 3.6))
        panel = figure.add_axes((0.12, 0.12, 0.85, 0.76))
        panel.locator_params(nbins=4)
        if sketch["kind"] == "curve":
            handles = _draw_curve(panel, sketch)
            panel.set(xlabel=canvas.short(sketch["feature"]), ylabel=canvas.short(sketch["target"]))
            figure.legend(handles.values(), handles, loc="upper center", ncols=4)
        else:
            _draw_scatter(panel, sketch)
        svg = io.StringIO()
        figure.savefig(svg, format="svg")
        return svg.getvalue()


def curve_fits(
    selection: Selection, read_sketch: Callable[[str], Sketch | None]
) -> Iterator[canvas.Plot]:
    """A figure for each data set that has one feature, with a panel for each solver."""
    runs = selection.runs[selection.runs["task"] == Task.REGRESSION]
    drawn = 0
    for dataset, own in runs.groupby("dataset", sort=False):
        sketches = {}
        for run in own.itertuples():
            sketch = read_sketch(run.run_id)
            if sketch and sketch["kind"] != "curve":
                break
            if sketch:
                sketches[run.solver] = sketch
        if sketches:
            drawn += 1
            yield _side_by_side(f"fit_{drawn}", dataset, sketches)
        if drawn == canvas.MOST_PANELS:
            return


def _side_by_side(name: str, dataset: str, sketches: dict[str, Sketch]) -> canvas.Plot:
    figure, axes = canvas.panels(list(sketches), min(2, len(sketches)), height=1.8)
    handles: dict[str, Artist] = {}
    for panel, sketch in zip(axes, sketches.values(), strict=True):
        if panel is not axes[0]:
            panel.sharey(axes[0])
        handles |= _draw_curve(panel, sketch)
        if sketch["stages"]:
            counts = " + ".join(str(len(x)) for x, _ in sketch["stages"])
            panel.set_title(f"{panel.get_title()}: {counts} support vectors")
    figure.supxlabel(canvas.short(sketch["feature"]))
    figure.supylabel(canvas.short(sketch["target"]))
    canvas.legend_above(figure, handles)
    caption = f"The first split's fits to {dataset}. Each stage or kernel has its own marker."
    return canvas.Plot(name, caption, figure)


def _draw_curve(panel: Axes, sketch: Sketch) -> dict[str, Artist]:
    handles: dict[str, Artist] = {}
    [handles["training rows"]] = panel.plot(*sketch["train"], ".", color="0.7", ms=3)
    if sketch["truth"]:
        [handles["truth"]] = panel.plot(*sketch["truth"], "--", color="0.25", linewidth=0.7)
    [handles["fit"]] = panel.plot(*sketch["curve"], color=canvas.COLOURS[0])
    looks = zip(sketch["stages"], cycle(canvas.COLOURS[1:]), cycle(canvas.MARKERS))
    for stage, (points, colour, marker) in enumerate(looks, start=1):
        [handles[f"stage {stage}"]] = panel.plot(
            *points, linestyle="", marker=marker, color=colour, fillstyle="none", ms=4.5, mew=0.9
        )
    return handles


def _draw_scatter(panel: Axes, sketch: Sketch) -> None:
    ends = [min(sketch["y_true"]), max(sketch["y_true"])]
    panel.plot(ends, ends, "--", color="0.5", linewidth=0.8)
    panel.plot(sketch["y_true"], sketch["y_pred"], ".", color=canvas.COLOURS[0], alpha=0.6)
    target = canvas.short(sketch["target"])
    panel.set(title="First split's test rows", xlabel=f"true {target}", ylabel="predicted")
