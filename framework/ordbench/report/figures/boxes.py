"""The spread of a metric over splits."""

from __future__ import annotations

from matplotlib.colors import to_rgba

from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection


def box_plots(selection: Selection) -> canvas.Plot | None:
    metric = selection.metric
    values = selection.study.values(metric)
    runs = selection.means(metric)
    values = values[values["run_id"].isin(runs["run_id"])]
    if not values["run_id"].duplicated().any():
        return None
    datasets = list(runs["dataset"].unique())
    shown = datasets[: canvas.MOST_PANELS]
    styles = selection.styles_of(values["solver"])
    figure, axes = canvas.panels(shown, height=0.6 + 0.2 * len(styles))
    for panel, dataset in zip(axes, shown, strict=True):
        by_solver = dict(list(values[values["dataset"] == dataset].groupby("solver")["value"]))
        for position, (solver, style) in enumerate(styles.items()):
            if solver in by_solver:
                line = {"color": style["color"], "linewidth": 0.8}
                panel.boxplot(
                    by_solver[solver].to_numpy(),
                    positions=[position],
                    orientation="horizontal",
                    widths=0.6,
                    patch_artist=True,
                    manage_ticks=False,
                    showcaps=False,
                    boxprops={"fc": to_rgba(style["color"], 0.3), "ec": style["color"], "lw": 0.8},
                    whiskerprops=line,
                    medianprops=line | {"linewidth": 1.5},
                    flierprops={"markersize": 2.5, "markeredgecolor": style["color"]},
                )
        panel.set_ylim(len(styles) - 0.4, -0.6)
        panel.locator_params(axis="x", nbins=3)
        named = list(styles) if panel.get_subplotspec().is_first_col() else []  # type: ignore[union-attr]
        panel.set_yticks(range(len(named)), [canvas.short(name) for name in named])
    figure.supxlabel(selection.measure.axis)
    caption = (
        f"The spread of {selection.measure.phrase} over splits: median, quartiles, and whiskers to"
        " 1.5 times their range."
    ) + selection.left_out(styles, f"with no {metric}")
    return canvas.Plot("box_plots", caption + selection.caveats(len(datasets)), figure)
