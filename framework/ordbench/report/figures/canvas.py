"""What all figures share: style, panels, legend and saving."""

from __future__ import annotations

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from ordbench.report.document import Image
from ordbench.report.formatting import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers serve in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<>ph*"
PAGE_WIDTH = 7.2  # inches: both columns of a journal page
MOST_PANELS = 12
MOST_TICKS = 6
LETTER_INCHES = 0.065
MOST_SOLVERS = len(MARKERS)
COST_AXES = {
    "train_seconds": "tuning and fitting time (s)",
    "train_cpu_seconds": "processor time of tuning and fitting (s)",
    "fit_seconds": "final fit alone (s)",
    "model_size": "model size",
}

_STYLE: dict[Any, Any] = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.constrained_layout.hspace": 0.06,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.labelsize": 8.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "legend.frameon": False,
    "figure.dpi": 200,
    "savefig.dpi": "figure",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure

    def drawn(self) -> Image:
        # Laid out once. With a layout engine, each save would first draw the figure for nothing.
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)
            self.figure.set_layout_engine(None)
        png, pdf = io.BytesIO(), io.BytesIO()
        self.figure.savefig(png, format="png")
        self.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Image(
            self.name, self.caption, self.figure.get_figwidth(), png.getvalue(), pdf.getvalue()
        )


@contextmanager
def paper_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Such a letter is drawn as a box, and the tables beside the figure show it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def short(name: str, width: int = 36) -> str:
    """Cut a long name in the middle, since variants differ at the end."""
    name = printable(name)
    return name if len(name) <= width else f"{name[: width // 3]}…{name[-(2 * width // 3) :]}"


def solver_styles(solvers: list[str]) -> dict[str, dict[str, Any]]:
    return {
        solver: {"color": colour, "marker": marker}
        for solver, colour, marker in zip(solvers, cycle(COLOURS), MARKERS)
    }


def panels(
    titles: list[str], columns: int | None = None, height: float = 2.1
) -> tuple[Figure, list[Axes]]:
    count = len(titles)
    columns = columns or (
        count if count <= 3 else 2 if count == 4 else 3 if count in (5, 6, 9) else 4
    )
    rows = math.ceil(count / columns)
    width = PAGE_WIDTH if columns > 1 else 4.6
    extra = 0.6 if rows > 1 else 0.9
    figure = Figure(figsize=(width, rows * height + extra), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[index]) for index in range(count)]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(textwrap.fill(short(title, 60), round(12 * width / columns)))
        panel.locator_params(nbins=5)
    return figure, axes


def log_scale(panel: Axes, which: str) -> None:
    """Call after plotting. Ticks are plain numbers, and as many as have room for their labels."""
    panel.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(panel, f"{which}axis")
    low, high = sorted(getattr(panel, f"get_{which}lim")())
    inches = panel.bbox.width / panel.figure.dpi
    for ticks in _log_ticks(low, high):
        labels = [f"{tick:g}" for tick in ticks]
        gap = np.diff(np.log(ticks)).min(initial=np.inf) / math.log(high / low) * inches
        roomy = which == "y" or gap > LETTER_INCHES * (max(map(len, labels), default=0) + 1)
        if roomy and len(ticks) <= MOST_TICKS:
            break
    axis.set_minor_locator(NullLocator())
    axis.set_ticks(ticks, labels)


def _log_ticks(low: float, high: float) -> Iterator[np.ndarray]:
    """Sets of round numbers within the range, each sparser than the last."""
    decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices: list[Iterable[float]]
    if high / low < 5:
        choices = [MaxNLocator(n, steps=[1, 2, 5, 10]).tick_values(low, high) for n in (4, 2)]
    else:
        choices = [np.outer(decades, steps).ravel() for steps in ([1, 2, 5], [1, 3], [1])]
    for choice in choices:
        yield (ticks := np.array([tick for tick in choice if low <= tick <= high]))
    yield from (ticks[::stride] for stride in range(2, len(ticks) + 1))


def legend_above(figure: Figure, handles: Mapping[str, Artist]) -> None:
    labels = [short(name) for name in handles]
    fitting = max(1, int(figure.get_figwidth() / (0.5 + LETTER_INCHES * max(map(len, labels)))))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / fitting))
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=columns)


def solver_handles(styles: Mapping[str, dict[str, Any]], line: Any = "") -> dict[str, Artist]:
    return {solver: Line2D([], [], linestyle=line, **style) for solver, style in styles.items()}
