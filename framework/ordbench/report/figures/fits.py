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
from ordbench.report.formatting import listed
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
) -> Iterator[canvas.Plot | str]:
    """A figure for each data set that has one feature, with a panel for each solver."""
    runs = selection.runs[selection.runs["task"] == Task.REGRESSION]
    runs = runs.loc[[selection.records[run].data.features == 1 for run in runs["run_id"]]]
    datasets = list(runs.groupby("dataset", sort=False))
    for number, (dataset, own) in enumerate(datasets[: canvas.MOST_PANELS], start=1):
        sketches = {run.solver: read_sketch(run.run_id) for run in own.itertuples()}
        if curves := {name: s for name, s in sketches.items() if s and s["kind"] == "curve"}:
            yield _side_by_side(f"fit_{number}", dataset, curves, selection)
        if lost := [name for name, sketch in sketches.items() if sketch is None]:
            yield (
                f"The curves of {listed(lost)} on {dataset} are not drawn: their artifacts cannot"
                " be found. Put those back beside the store."
            )
    if len(datasets) > canvas.MOST_PANELS:
        yield f"Curves are drawn for the first {canvas.MOST_PANELS} of {len(datasets)} data sets."


def _side_by_side(
    name: str, dataset: str, sketches: dict[str, Sketch], selection: Selection
) -> canvas.Plot:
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
    caption = f"The first split's fits to {dataset}."
    if most := max(len(sketch["stages"]) for sketch in sketches.values()):
        caption += " Hollow markers are support vectors: the training rows that a model keeps."
        caption += " Each stage or kernel of a model has its own marker." * (most > 1)
        if bare := [solver for solver, sketch in sketches.items() if not sketch["stages"]]:
            caption += f" None are recorded for {listed(bare)}."
    caption += selection.left_out(sketches, "with no curve here")
    return canvas.Plot(name, caption, figure)


def _draw_curve(panel: Axes, sketch: Sketch) -> dict[str, Artist]:
    handles: dict[str, Artist] = {}
    [handles["training rows"]] = panel.plot(*sketch["train"], ".", color="0.7", ms=3)
    if sketch["truth"]:
        [handles["truth"]] = panel.plot(*sketch["truth"], "--", color="0.25", linewidth=0.7)
    [handles["fit"]] = panel.plot(*sketch["curve"], color=canvas.COLOURS[0])
    looks = zip(sketch["stages"], cycle(canvas.COLOURS[1:]), cycle(canvas.MARKERS))
    for stage, (points, colour, marker) in enumerate(looks, start=1):
        label = "support vectors" if stage == 1 else f"those of stage {stage}"
        [handles[label]] = panel.plot(
            *points, linestyle="", marker=marker, color=colour, fillstyle="none", ms=4.5, mew=0.9
        )
    return handles


def _draw_scatter(panel: Axes, sketch: Sketch) -> None:
    ends = [min(sketch["y_true"]), max(sketch["y_true"])]
    panel.plot(ends, ends, "--", color="0.5", linewidth=0.8)
    panel.plot(sketch["y_true"], sketch["y_pred"], ".", color=canvas.COLOURS[0], alpha=0.6)
    target = canvas.short(sketch["target"])
    panel.set(title="First split's test rows", xlabel=f"true {target}", ylabel="predicted")
