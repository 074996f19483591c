"""Writes a report's files into a folder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ordbench.report import latex, markdown, page
from ordbench.report.content import Report
from ordbench.report.document import Document, Image
from ordbench.report.figures.gallery import RunDetails, draw_figures
from ordbench.report.spreadsheet import write_csv
from ordbench.report.table import Table

PAGE = "report.html"


def write_report(report: Report, details: RunDetails, folder: Path) -> None:
    """Fill an empty folder."""
    frames = {
        "results": report.study.results,
        "summary": report.summary() if report.analyses else None,
        "pairs": report.lead and report.lead.pairs,
        "published": None
        if report.references.empty
        else report.references.drop(columns="citation"),
    }
    for name, frame in frames.items():
        if frame is not None:
            write_csv(frame, folder / f"{name}.csv")
    for name, contents in _files(report.document(draw_figures(report, details))):
        (path := folder / name).parent.mkdir(exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)


def _files(document: Document) -> Iterator[tuple[str, str | bytes]]:
    cited = document.bibliography
    yield PAGE, page.render(document)
    yield "report.md", markdown.document(document)
    yield "report.tex", latex.document(document)
    yield f"{latex.BIBLIOGRAPHY}.bib", latex.bibtex(cited)
    for section in document.sections:
        if section.name:
            yield f"{section.name}.tex", latex.section(section, cited)
    for table in document.every(Table):
        yield f"tables/table_{table.name}.md", markdown.render(table)
        yield f"tables/table_{table.name}.tex", latex.render(table, cited)
    for image in document.every(Image):
        yield image.path("png"), image.png
        yield image.path("pdf"), image.pdf
