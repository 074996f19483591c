"""Mean ranks, with a bar over each group of solvers that the tests cannot tell apart."""

from __future__ import annotations

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ordbench.report.analysis import Analysis
from ordbench.report.figures import canvas
from ordbench.report.formatting import listed

MOST_RANKS = 30


def critical_difference(analysis: Analysis) -> canvas.Plot | None:
    ranking, measure = analysis.ranking, analysis.measure
    if ranking is None or len(ranking.losses) < 2:
        return None
    datasets, solvers = ranking.losses.shape
    ranks = ranking.mean_ranks.iloc[:MOST_RANKS]
    worst = solvers if solvers <= MOST_RANKS else int(ranks.max()) + 1
    cliques = ranking.cliques(len(ranks))
    on_left = (len(ranks) + 1) // 2
    first_line = 0.9 + 0.5 * len(cliques)
    depth = first_line + on_left - 0.4
    figure = Figure(figsize=(6.0, 0.6 + 0.2 * depth), layout="constrained")
    panel = figure.add_subplot()
    margin = 0.04 * (worst - 1)
    panel.set(xlim=(1, worst), ylim=(depth, 0), yticks=[])
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.spines["top"].set_visible(True)
    panel.xaxis.tick_top()
    panel.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    panel.set_title(f"Mean rank in {measure.short} over {datasets:,} data sets", pad=20)
    for index, (solver, rank) in enumerate(ranks.items()):
        left = index < on_left
        y = first_line + (index if left else len(ranks) - 1 - index)
        end = 1 - margin if left else worst + margin
        panel.plot([rank, rank, end], [0, y, y], color="0.35", linewidth=0.7, clip_on=False)
        label = (
            f"{canvas.short(solver)}  {rank:.2f} "
            if left
            else f" {rank:.2f}  {canvas.short(solver)}"
        )
        panel.text(end, y, label, ha="right" if left else "left", va="center")
    for index, (start, stop) in enumerate(cliques):
        span = [ranks.iloc[start] - margin / 4, ranks.iloc[stop] + margin / 4]
        y = 0.6 + 0.5 * index
        panel.plot(span, [y, y], color=canvas.COLOURS[0], linewidth=3, clip_on=False)
    caption = (
        f"Critical-difference diagram of {measure.phrase}. A bar joins solvers that Wilcoxon tests,"
        " with Holm's correction over all pairs, cannot tell apart."
    )
    if datasets < ranking.datasets_needed:
        caption += f" Those tests need {ranking.datasets_needed} data sets, so one bar joins all."
    if analysis.against:
        caption += f" The tests of {analysis.against} against its rivals are in their own table."
    if unranked := [name for name in analysis.study.solvers if name not in ranking.losses]:
        caption += f" Not ranked: {listed(unranked)}."
    if solvers > MOST_RANKS:
        caption += f" Only the best {MOST_RANKS} of {solvers:,} solvers are drawn."
    return canvas.Plot("critical_difference", caption, figure)
