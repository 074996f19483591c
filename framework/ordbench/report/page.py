"""A document as one HTML file that needs no other."""

from __future__ import annotations

import base64
import hashlib
import re
from importlib.resources import files

from ordbench.report import latex
from ordbench.report.document import Document
from ordbench.report.table import Table
from ordbench.report.templating import fill

DEVIATION = " ± "
PAPER_LETTERS = 122  # those that fit a line of A4
LONGEST_ROW_NAME = 24  # a longer one wraps
LONGEST_HEADING = 14
COLUMN_GAP = 2


def render(document: Document) -> str:
    style, script = (
        files("ordbench.report").joinpath("templates", name).read_text(encoding="utf-8")
        for name in ("report.css", "report.js")
    )
    cited = document.bibliography
    return fill(
        "report.html",
        document=document,
        cited=cited,
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        kind=lambda block: type(block).__name__,
        base64=_base64,
        as_latex=lambda table: latex.render(table, cited).encode(),
        as_bibtex=lambda: latex.bibtex(cited).encode(),
        section_as_latex=lambda section: latex.section(section, cited).encode(),
        tight_on_paper=lambda table: sum(_widths(table, stacked=False)) > PAPER_LETTERS,
        pieces=_pieces,
        paper_parts=lambda table: table.parts(_widths(table, stacked=True), PAPER_LETTERS),
    )


def _base64(contents: bytes) -> str:
    return base64.b64encode(contents).decode()


def _pieces(name: str) -> list[str]:
    """A heading may wrap between these, as a long name has no spaces to wrap at."""
    return re.split(r"(?<=[ _])" if len(name) > LONGEST_HEADING else "(?<= )", name)


def _widths(table: Table, *, stacked: bool) -> list[int]:
    """In letters. If `stacked`, each deviation is under its mean."""
    widths = []
    for index, (name, texts) in enumerate(zip(table.header, table.texts(), strict=True)):
        lines = [line for text in texts for line in text.replace(DEVIATION, "\n± ").split("\n")]
        width = max(map(len, [*_pieces(name), *(lines if stacked else texts)]), default=0)
        widths.append(min(width, LONGEST_ROW_NAME) if index < table.text_columns else width)
    return [width + COLUMN_GAP for width in widths]
