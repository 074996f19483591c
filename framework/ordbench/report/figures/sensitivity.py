"""The leading metric against each parameter that was swept."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from ordbench.report.comparison import Cell
from ordbench.report.figures import canvas
from ordbench.report.figures.selection import Selection, fill_of
from ordbench.report.labels import distinct_labels

MOST_PARAMETERS = 6
LOG_FROM_RATIO = 20


def sensitivity_curves(selection: Selection) -> Iterator[canvas.Plot | str]:
    scores = selection.study.cells(selection.metric)
    scores = scores[scores["comparable"]]
    cells = [cell for cell in selection.report.cells if (cell.dataset, cell.solver) in scores.index]
    values: dict[str, set[str]] = defaultdict(set)
    for cell in cells:
        for key, value in cell.run.key.part("solver.", "dataset.", "protocol.", "tuning.").items():
            values[key].add(value)
    curves = {key: _points(cells, key, selection) for key in values if len(values[key]) > 1}
    swept = [key for key, points in curves.items() if not points.empty]
    for key in swept[:MOST_PARAMETERS]:
        yield _plot(key, curves[key].join(scores, on=["dataset", "solver"]), selection)
    if rest := swept[MOST_PARAMETERS:]:
        yield f"No curve is drawn for the sweeps of {', '.join(rest)}."


def _points(cells: list[Cell], key: str, selection: Selection) -> pd.DataFrame:
    """The cells that have another which differs from them in this key alone."""
    of_solver = key.startswith(("solver.", "tuning."))
    kind, prefixes = (
        ("solver", ("solver.", "tuning", "execution"))
        if of_solver
        else ("dataset", ("dataset.", "protocol", "seed"))
    )
    groups: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    things = {}
    for cell in cells:
        params = cell.run.key.params
        if key not in params or not (key.startswith("solver.") or _is_setting(key, cell)):
            continue
        rest = {
            name: value
            for name, value in params.items()
            if name.startswith(prefixes) and name != key
        }
        identity = repr([params[kind], sorted(rest.items())])
        things[identity] = selection.report.choice.labels.get(params[kind], params[kind]), rest
        groups[identity, cell.dataset if of_solver else cell.solver].append(cell)
    groups = {g: own for g, own in groups.items() if len({c.run.key.params[key] for c in own}) > 1}
    labels = distinct_labels({identity: things[identity] for identity, _ in groups})
    rows = [
        (
            *((other, labels[own]) if of_solver else (labels[own], other)),
            c.run.key.params[key],
            c.dataset,
            c.solver,
        )
        for (own, other), members in groups.items()
        for c in members
    ]
    return pd.DataFrame(rows, columns=["panel", "curve", "text", "dataset", "solver"])


def _is_setting(key: str, cell: Cell) -> bool:
    """A number that is no seed, no name and no size, which the scaling figure has."""
    value = cell.run.key.params[key]
    size = key == "protocol.train_size" or value == str(cell.run.data.rows)
    return not (size or key.endswith(("seed", ".id")) or math.isnan(pd.to_numeric(value, "coerce")))


def _plot(key: str, points: pd.DataFrame, selection: Selection) -> canvas.Plot:
    x = pd.to_numeric(points["text"], errors="coerce")
    words = list(points["text"].unique()) if x.isna().any() else []
    points = points.assign(x=points["text"].map(words.index) if words else x)
    titles, curves = (list(points[column].unique()) for column in ("panel", "curve"))
    styles = canvas.solver_styles(curves)
    if all(curve in selection.styles for curve in curves):
        styles = selection.styles_of(curves)
    figure, axes = canvas.panels(titles[: canvas.MOST_PANELS])
    for panel, title in zip(axes, titles, strict=False):
        own = points[(points["panel"] == title) & points["curve"].isin(styles)].sort_values("x")
        for name, curve in own.groupby("curve"):
            style, line = styles[name], "" if words else "-"
            panel.errorbar(
                curve["x"],
                curve["mean"],
                curve["std"],
                ls=line,
                elinewidth=0.6,
                color=style["color"],
            )
            for status, same in curve.groupby("status"):
                panel.plot(same["x"], same["mean"], ls="", fillstyle=fill_of(status), **style)
        if words:
            panel.set_xticks(range(len(words)), [canvas.short(word, 14) for word in words])
            panel.margins(x=0.2)
        elif 0 < LOG_FROM_RATIO * x.min() <= x.max():
            canvas.log_scale(panel, "x")
        elif (x == x.round()).all():
            panel.locator_params(axis="x", integer=True)
    figure.supxlabel(canvas.short(key))
    figure.supylabel(selection.measure.axis)
    canvas.legend_above(figure, canvas.solver_handles(styles, "" if words else "-"))
    caption = (
        f"Sensitivity of {selection.measure.phrase} to {key}: the mean and standard deviation over"
        " splits. These are test scores, so the best of them flatters its value."
    )
    if len(curves) > len(styles):
        caption += f" Only the first {len(styles)} of {len(curves)} curves are drawn."
    caption += selection.caveats(len(titles), points["status"])
    name = re.sub(r"\W", "_", key.removeprefix("solver."), flags=re.ASCII)
    return canvas.Plot(f"sensitivity_{name}", caption, figure)
