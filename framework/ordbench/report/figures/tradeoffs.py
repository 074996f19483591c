"""Error against a cost, with the solvers that nothing beats on both."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection, fill_of

FRONT: dict[str, Any] = {"color": "0.6", "linestyle": "--", "linewidth": 0.8}


def pareto_front(costs: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Indices of the points that no other point dominates, cheapest first."""
    order = np.lexsort((losses, costs))
    best_so_far = np.minimum.accumulate(losses[order])
    return order[np.r_[True, best_so_far[1:] < best_so_far[:-1]]]


def tradeoff(selection: Selection, cost: str, name: str) -> canvas.Plot | None:
    metric, measure = selection.metric, selection.report.measure(cost)
    runs = selection.means(metric, cost)
    if metric == cost or not runs["dataset"].duplicated().any():
        return None
    datasets = list(runs["dataset"].unique())
    shown = datasets[: canvas.MOST_PANELS]
    figure, axes = canvas.panels(shown)
    for panel, dataset in zip(axes, shown, strict=True):
        own = runs[runs["dataset"] == dataset]
        x, y = own[cost].to_numpy(), own[metric].to_numpy()
        front = pareto_front(x, selection.study.sign(metric) * y)
        panel.step(np.r_[x[front], x.max()], np.r_[y[front], y[front[-1]]], where="post", **FRONT)
        for at_x, at_y, solver, status in zip(x, y, own["solver"], own["status"], strict=True):
            panel.plot(at_x, at_y, ms=5.5, fillstyle=fill_of(status), **selection.styles[solver])
        panel.margins(0.1)
        if x.min() > 0:
            canvas.log_scale(panel, "x")
    figure.supxlabel(canvas.COST_AXES[cost])
    figure.supylabel(selection.measure.axis)
    handles = canvas.solver_handles(selection.styles_of(runs["solver"]))
    canvas.legend_above(figure, handles | {"Pareto front": Line2D([], [], **FRONT)})
    caption = (
        f"{selection.measure.title} against {canvas.COST_AXES[cost]}, with the Pareto front."
        f"{'' if cost.endswith('_seconds') else ' ' + measure.meaning}"
        f"{selection.doubts_about(cost)}"
    ) + selection.left_out(runs["solver"], f"with no {cost}")
    caption += selection.caveats(len(datasets), runs["status"])
    return canvas.Plot(f"error_vs_{name}", caption, figure)
