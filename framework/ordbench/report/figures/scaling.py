"""Time, error and iterations against the number of training rows."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection, fill_of

MOST_SERIES = 4


def fitted_exponent(sizes: np.ndarray, seconds: np.ndarray) -> float:
    """The p of time = c n^p, by least squares on logarithms."""
    return float(np.polyfit(np.log(sizes), np.log(seconds), 1)[0])


def time_and_error(selection: Selection) -> canvas.Plot | None:
    study = selection.study
    # Tuning works on a bounded sample, which hides how the fit itself grows.
    tuned = (study.values("tune_seconds")["value"] > 0).any()
    quantities = {
        time: canvas.COST_AXES[time] for time in [study.time, *["fit_seconds"] * int(tuned)]
    }
    quantities |= {selection.metric: selection.measure.axis}
    caption = (
        f"Time and {selection.measure.phrase} against training rows. Beside each curve is the"
        " exponent p of a least-squares fit of time = c n^p to all its points."
    ) + selection.doubts_about(study.time)
    return _against_size(selection, "scaling", quantities, caption)


def iterations(selection: Selection) -> canvas.Plot | None:
    caption = "Iterations against training rows. Each solver counts its own kind of step."
    return _against_size(selection, "iterations", {"n_iter": "iterations"}, caption)


def _against_size(
    selection: Selection, name: str, quantities: dict[str, str], caption: str
) -> canvas.Plot | None:
    runs = selection.means(*quantities)
    runs = runs.assign(n=runs["dataset"].map(selection.study.sizes)).sort_values("n", kind="stable")
    runs = runs[runs.groupby(["series", "solver"])["n"].transform("nunique") > 1]
    if runs.empty:
        return None
    every_series = list(runs["series"].unique())
    cases = [(series, metric) for series in every_series[:MOST_SERIES] for metric in quantities]
    figure, axes = canvas.panels(
        [series for series, _ in cases], max(len(quantities), min(2, len(cases))), height=2.4
    )
    for panel, (series, metric) in zip(axes, cases, strict=True):
        own = runs[runs["series"] == series]
        for solver, curve in own.groupby("solver"):
            style = selection.styles[solver]
            panel.plot(curve["n"], curve[metric], color=style["color"])
            for status, points in curve.groupby("status"):
                panel.plot(points["n"], points[metric], ls="", fillstyle=fill_of(status), **style)
        panel.set(xlabel="training rows, n", ylabel=quantities[metric])
        canvas.log_scale(panel, "x")
        if own[metric].min() > 0:
            canvas.log_scale(panel, "y")
            if metric.endswith("_seconds"):
                _label_exponents(panel, own, metric, selection)
    canvas.legend_above(figure, canvas.solver_handles(selection.styles_of(runs["solver"]), "-"))
    if len(every_series) > MOST_SERIES:
        caption += f" Only the first {MOST_SERIES} of {len(every_series)} data sets are drawn."
    caption += selection.left_out(runs["solver"], "with such results at under two sizes")
    return canvas.Plot(name, caption + selection.caveats(statuses=runs["status"]), figure)


def _label_exponents(panel: Axes, runs: pd.DataFrame, time: str, selection: Selection) -> None:
    """At the right edge, level with each curve's end, moved down where labels would collide."""
    low, high = np.log(panel.get_ylim())
    curves = dict(list(runs.groupby("solver")))
    ends = {solver: curve[time].iloc[-1] for solver, curve in curves.items()}
    level = np.inf
    for solver in sorted(ends, key=ends.__getitem__, reverse=True):
        level = min(level - 0.055, (np.log(ends[solver]) - low) / (high - low))
        exponent = fitted_exponent(*curves[solver][["n", time]].to_numpy(float).T)
        colour = selection.styles[solver]["color"]
        panel.text(
            1,
            level,
            f"p = {exponent:.2f}",
            transform=panel.transAxes,
            color=colour,
            va="center",
            size=7,
        )
