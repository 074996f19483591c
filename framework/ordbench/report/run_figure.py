"""The one figure that each run holds."""

from typing import Any

from ordbench.report.templating import fill


def run_figure(sketch: dict[str, Any]) -> dict[str, str]:
    """Its file's name and text."""
    if sketch["kind"] == "confusion":
        # A template, because matplotlib would cost more than all the rest of a small run.
        return {"confusion.svg": fill("confusion.svg", **sketch)}
    from ordbench.report.figures.fits import fit_svg

    return {"fit.svg": fit_svg(sketch)}
