"""The gap of each iterative solver against time."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd

from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection

SMALLEST_GAP = 1e-12  # below this is rounding, which would look like progress or its loss


def convergence(
    selection: Selection, read_trace: Callable[[str], pd.DataFrame]
) -> canvas.Plot | None:
    """`read_trace` gives a run's `seconds` and `gap`, with no rows if it recorded none."""
    runs = selection.means("gap")
    runs = runs.loc[[selection.records[run].finished[0].traced for run in runs["run_id"]]]
    datasets = list(runs["dataset"].unique())
    traces: dict[str, dict[str, pd.DataFrame]] = {}
    for run in runs[runs["dataset"].isin(datasets[: canvas.MOST_PANELS])].itertuples():
        trace = read_trace(run.run_id).dropna()
        if not (trace := trace[trace["seconds"] > 0]).empty:
            traces.setdefault(run.dataset, {})[run.solver] = trace
    if not traces:
        return None
    figure, axes = canvas.panels(list(traces))
    for panel, by_solver in zip(axes, traces.values(), strict=True):
        for solver, trace in by_solver.items():
            panel.plot(
                trace["seconds"],
                trace["gap"].clip(SMALLEST_GAP),
                markevery=[-1],
                **selection.styles[solver],
            )
        panel.update_datalim([(trace["seconds"].iloc[0], 1)])  # a gap means most beside 1
        canvas.log_scale(panel, "x")
        canvas.log_scale(panel, "y")
    figure.supxlabel("time (s)")
    figure.supylabel("relative gap")
    styles = selection.styles_of(solver for by_solver in traces.values() for solver in by_solver)
    canvas.legend_above(figure, canvas.solver_handles(styles, "-"))
    caption = (
        "Each solver's relative gap during the first split's final fit: how far its objective can"
        " be from the optimum of its own problem, as a share. The marker is where it stopped."
    )
    if any(
        (trace["gap"] < SMALLEST_GAP).any() for own in traces.values() for trace in own.values()
    ):
        caption += f" A gap under {SMALLEST_GAP:g}, as of 0, is convergence and is drawn there."
    caption += selection.left_out(styles, "with no trace of a gap")
    return canvas.Plot("convergence", caption + selection.caveats(len(datasets)), figure)
