"""The figures of a model's page."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from sklearn.calibration import calibration_curve

from ordbench.modelling.inspection import SHUFFLES, Reliance
from ordbench.protocol.experience import as_dates
from ordbench.protocol.pipeline import FittedPipeline
from ordbench.report.figures import canvas
from ordbench.specs import Predictions

MOST_BINS = 10
ROWS_IN_A_BIN = 25
MOST_POINTS = 2000
MOST_BARS = 15
MOST_TICKS = 8
LABEL_LETTERS = 14
BLUE = canvas.COLOURS[0]
DIAGONAL: dict[str, Any] = {"linestyle": "--", "color": "0.5", "linewidth": 0.8}


def calibration(given: Predictions, labels: list[str]) -> canvas.Plot:
    assert given.probabilities is not None
    rows = np.arange(len(given.y_true))
    bins = int(np.clip(len(rows) // ROWS_IN_A_BIN, 2, MOST_BINS))
    if given.weights is not None:  # The tool takes no weights, so rows are repeated to match them.
        totals = np.cumsum(given.weights, dtype=np.float64)
        rows = np.searchsorted(totals, np.linspace(0, totals[-1], 100_000, endpoint=False), "right")
    ranks = _spread(len(labels), canvas.MOST_PANELS)
    figure, axes = canvas.panels([labels[rank] for rank in ranks], height=1.8)
    for panel, rank in zip(axes, ranks, strict=True):
        chances = given.probabilities[rows, rank].clip(0, 1)
        seen, said = calibration_curve(
            given.y_true[rows] == rank, chances, pos_label=True, n_bins=bins, strategy="quantile"
        )
        panel.plot([0, 1], [0, 1], **DIAGONAL)
        panel.plot(said, seen, marker="o", color=BLUE)
    figure.supxlabel("predicted probability")
    figure.supylabel("share of rows in the class")
    caption = (
        f"Calibration: the held-out rows in up to {bins} bins of equal size, by their probability "
        "of each class. Points on the diagonal mean that it can be taken at face value."
    )
    if len(ranks) < len(labels):
        caption += f" {len(ranks)} of the {len(labels)} classes are shown."
    return canvas.Plot("calibration", caption, figure)


def against_truth(given: Predictions, target: str) -> canvas.Plot:
    rows = _spread(len(given.y_true), MOST_POINTS)
    figure, [panel] = canvas.panels([""], height=2.6)
    ends = [given.y_true.min(), given.y_true.max()]
    panel.plot(ends, ends, **DIAGONAL)
    panel.plot(given.y_true[rows], given.y_pred[rows], ".", color=BLUE, alpha=0.5)
    panel.set(xlabel=f"true {canvas.short(target)}", ylabel="predicted")
    caption = f"Predictions against the truth, for {len(rows):,} held-out rows."
    return canvas.Plot("predictions", caption, figure)


def importance(reliance: Reliance, metric: str) -> canvas.Plot:
    losses = reliance.losses.iloc[:MOST_BARS]
    figure, [panel] = canvas.panels([""], height=0.2 * len(losses))
    places = np.arange(len(losses))
    panel.barh(places, losses.mean(axis=1), xerr=losses.std(axis=1), color=BLUE)
    panel.axvline(0, color="0.25", linewidth=0.6)
    panel.set_yticks(places, [canvas.short(name, 28) for name in losses.index])
    panel.invert_yaxis()
    panel.set_xlabel(f"how much worse {metric} gets")
    caption = (
        f"Permutation importance: the mean and deviation over {SHUFFLES} shuffles of one column "
        f"among {reliance.n_rows:,} held-out rows. Columns that can stand in for each other both "
        "look less important."
    )
    if len(losses) < len(reliance.losses):
        caption += f" The leading {len(losses)} are shown."
    return canvas.Plot("importance", caption, figure)


def dependence(reliance: Reliance, pipeline: FittedPipeline, target: str) -> canvas.Plot:
    figure, axes = canvas.panels([curve.name for curve in reliance.curves], height=1.9)
    for panel, curve in zip(axes, reliance.curves, strict=True):
        if panel is not axes[0]:
            panel.sharey(axes[0])
        if curve.labelled:
            panel.plot(curve.means, "o", color=BLUE)
            names = _told_apart(curve.values)
            panel.set_xticks(range(len(names)), names, rotation=35, ha="right")
            panel.set_xlim(-0.5, len(names) - 0.5)
        elif curve.name in pipeline.dates:
            panel.plot(as_dates(curve.values), curve.means, marker=".", color=BLUE)
            panel.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=6))
            panel.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        else:
            panel.plot(curve.values, curve.means, marker=".", color=BLUE)
    if pipeline.classes:
        ranks = _spread(len(pipeline.classes), MOST_TICKS)
        axes[0].set_yticks(ranks, _told_apart([str(pipeline.classes[r]) for r in ranks]))
    figure.supylabel(f"mean predicted {canvas.short(target, 24)}")
    caption = (
        "Partial dependence on the leading columns: the mean prediction for held-out rows when all "
        "are given one value of the column. It shows what the model does, and not what causes what."
    )
    if pipeline.classes:
        caption += " Classes count by their place on the scale."
    return canvas.Plot("dependence", caption, figure)


def _told_apart(labels: list[str]) -> list[str]:
    """Short forms. Where those would be alike, they begin at the word in which they differ."""
    names = [canvas.short(label, LABEL_LETTERS) for label in labels]
    if len(set(names)) == len(names):
        return names
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
    start = labels[0][: len(list(shared))].rfind(" ") + 1
    return [
        "…" * bool(start)
        + label[start:][:LABEL_LETTERS]
        + "…" * (len(label) - start > LABEL_LETTERS)
        for label in labels
    ]


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
