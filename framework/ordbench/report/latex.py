"""Documents and tables as LaTeX. They need booktabs, graphicx and the T1 font encoding."""

from __future__ import annotations

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache

from ordbench.report.citations import Bibliography
from ordbench.report.document import Block, Bullets, Commands, Document, Image, Section
from ordbench.report.formatting import ABSENT, printable
from ordbench.report.table import Entry, Table

BIBLIOGRAPHY = "references"
LINE_LETTERS, SHRUNK_LETTERS = 118, 180  # those that fit a line, and do at 70% of their size
COLUMN_GAP = 3
LETTER_EMS = 0.47
MOST_LINES = 46
MOST_WAITING = 10  # LaTeX can hold only so many floats that wait for a place
LONGEST_ENTRY = 900  # one row must fit a page

# A capital means that LaTeX has the capital letter too.
_GREEK = """alpha beta Gamma Delta epsilon zeta eta Theta iota kappa mu nu Xi Pi rho Sigma tau
Upsilon Phi chi Psi Omega"""
_COMMANDS = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    # Braces stop ligatures, and stop the \\ before a row from reading it as an argument.
    **{letter: f"{{{letter}}}" for letter in "[]*-`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "±": r"\textpm{}",
    "†": r"\textsuperscript{\dag}",
    "‡": r"\textsuperscript{\ddag}",
    "§": r"\textsuperscript{\S}",
    "¶": r"\textsuperscript{\P}",
    ABSENT: r"\textendash{}",
    **{
        unicodedata.lookup(name): rf"\ensuremath{{{sign}}}"
        for name, sign in {
            "MINUS SIGN": "-",
            "LESS-THAN OR EQUAL TO": r"\leq",
            "GREATER-THAN OR EQUAL TO": r"\geq",
            "INFINITY": r"\infty",
            "SCRIPT SMALL L": r"\ell",
            "GREEK SMALL LETTER LAMDA": r"\lambda",
            "GREEK CAPITAL LETTER LAMDA": r"\Lambda",
            **{f"GREEK SMALL LETTER {name}": rf"\{name}" for name in _GREEK.lower().split()},
            **{f"GREEK CAPITAL LETTER {n}": rf"\{n}" for n in _GREEK.split() if n.istitle()},
        }.items()
    },
}
_MINUS = re.compile(r"(?<!\S)\{-\}(?=\d)")
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
\sloppy
"""


def escape(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", printable(text))))


@cache
def _letter(letter: str) -> str:
    if letter in _COMMANDS:
        return _COMMANDS[letter]
    # pdfLaTeX stops at any letter that its fonts lack, which is all but Latin ones.
    accented = letter < "\u0180" and unicodedata.normalize("NFD", letter)[0].isascii()
    if letter <= "\xff" or accented or letter in "ŁłŒœĐđ\u2014\u2018\u2019“”…€":
        return letter
    return f"{{[}}U+{ord(letter):04X}{{]}}"


@lru_cache(maxsize=128)  # a table goes into the page, the document and a file of its own
def render(table: Table, cited: Bibliography | None = None) -> str:
    """One float, or several where the table would not fit a page."""
    floats: list[str] = []
    for part in table.parts(_widths(table), SHRUNK_LETTERS):
        widths = _wrapped(part)
        for rows in _pages(part, widths):
            page = replace(part, rows=rows, footer=part.footer * (rows[-1:] == part.rows[-1:]))
            if floats:
                page = replace(page, notes=["Continued."], name=f"{page.name}-{len(floats) + 1}")
            floats.append(_float(page, widths, cited))
    return "\n".join(floats)


def document(whole: Document) -> str:
    cited = whole.bibliography
    parts = [
        _PREAMBLE + rf"\section*{{{escape(whole.title)}}}",
        _block(Bullets(whole.findings), cited),
    ]
    waiting = 0
    for own in whole.sections:
        parts.append(section(own, cited))
        waiting += parts[-1].count("\\caption")
        if waiting > 1 or not own.metric:
            parts.append("\\clearpage")
            waiting = 0
    if cited.works:
        parts.append(f"\\bibliographystyle{{unsrt}}\n\\bibliography{{{BIBLIOGRAPHY}}}")
    return "\n".join([*parts, "\\end{document}\n"])


def section(own: Section, cited: Bibliography) -> str:
    """It can be put into a paper with \\input."""
    body = "\n".join(_block(block, cited) for block in own.blocks)
    pieces = re.split(r"(?m)^(?=\\begin\{(?:table|figure)\})", body)
    pages = ["".join(pieces[at : at + MOST_WAITING]) for at in range(0, len(pieces), MOST_WAITING)]
    return f"\\section*{{{escape(own.title)}}}\n" + "\\clearpage\n".join(pages)


def bibtex(cited: Bibliography) -> str:
    entries = [
        work.bibtex or f"@misc{{{work.key},\n  note = {{{escape(work.words)}}}\n}}"
        for work in cited.works
    ]
    return "\n\n".join(entries) + "\n"


def _block(block: Block, cited: Bibliography) -> str:
    match block:
        case Table():
            return render(block, cited)
        case Bullets():
            items = "".join(f"\\item {escape(sentence)}\n" for sentence in block.sentences)
            return f"\\begin{{itemize}}\n{items}\\end{{itemize}}\n"
        case Commands():
            lines = [_breakable(line).replace("'", r"\textquotesingle{}") for line in block.lines]
            body = "\\par\\smallskip\n".join(lines)
            return f"\\begin{{flushleft}}\\small\\ttfamily\n{body}\n\\end{{flushleft}}\n"
        case Image():
            path = block.path("pdf")
            picture = _at_most_a_line(rf"\includegraphics{{{path}}}")
            return (
                f"\\begin{{figure}}[htbp]\n\\centering\n\\IfFileExists{{{path}}}{{{picture}}}{{}}\n"
                f"\\caption{{{escape(block.caption)}}}\n\\label{{fig:{block.name}}}\n\\end{{figure}}\n"
            )
        case str():
            return escape(block) + "\n"
    return "".join(escape(entry.text) + _cite(entry, cited) for entry in block).strip() + "\n"


def _widths(table: Table) -> list[int]:
    """In letters. A header may take two lines or more."""
    return [
        max(*map(len, column), *map(len, name.split()), len(name) // 2, 1) + COLUMN_GAP
        for name, column in zip(table.header, table.texts(), strict=True)
    ]


def _wrapped(table: Table) -> list[int]:
    """The widths, with the widest columns of words cut down until the table fits a line."""
    widths, words = _widths(table), table.text_columns
    most = next(
        (
            most
            for most in range(LINE_LETTERS, 24, -1)
            if sum(min(width, most) for width in widths[:words]) + sum(widths[words:])
            <= LINE_LETTERS
        ),
        24,
    )
    return [min(width, most) for width in widths[:words]] + widths[words:]


def _pages(table: Table, widths: list[int]) -> Iterable[list[list[Entry]]]:
    """The rows, in pages of even height."""

    def height(row: list[Entry]) -> int:
        lengths = (min(len(entry.text), LONGEST_ENTRY) for entry in row)
        return max(
            1 if length < width else math.ceil(1.15 * length / (width - COLUMN_GAP))
            for length, width in zip(lengths, widths, strict=True)
        )

    heights = [height(row) for row in table.rows]
    even = sum(heights) / math.ceil((sum(heights) or 1) / MOST_LINES)
    pages: list[list[list[Entry]]] = [[]]
    lines = 0
    for row, own in zip(table.rows, heights, strict=True):
        if pages[-1] and (lines >= even or lines + own > MOST_LINES):
            pages.append([])
            lines = 0
        pages[-1].append(row)
        lines += own
    return pages


def _float(table: Table, widths: list[int], cited: Bibliography | None) -> str:
    alignment = ("l" * table.text_columns).ljust(len(table.header), "r")

    def line(row: list[Entry]) -> str:
        cells = [_entry(entry, width, cited) for entry, width in zip(row, widths, strict=True)]
        return " & ".join(cells) + r" \\"

    header = [_heading(*own) for own in zip(table.header, widths, alignment, strict=True)]
    grid = [
        "%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *map(line, table.rows),
        *([r"\midrule", *map(line, table.footer)] if table.footer else []),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{escape(' '.join([table.title + '.', *table.notes]))}}}",
        rf"\label{{tab:{table.name}}}",
        r"\smallskip\small\setlength{\tabcolsep}{4pt}",
        _at_most_a_line("\n".join(grid)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _at_most_a_line(box: str) -> str:
    return rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{box}}}"


def _heading(name: str, width: int, side: str) -> str:
    lines = textwrap.wrap(name, width - COLUMN_GAP, break_long_words=False, break_on_hyphens=False)
    if len(lines) < 2:
        return escape(name)
    stack = r"\\".join(map(escape, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"


def _entry(entry: Entry, width: int, cited: Bibliography | None) -> str:
    if len(entry.text) > width - COLUMN_GAP:
        text = _breakable(entry.text[:LONGEST_ENTRY]) + r"\dots{}" * (
            len(entry.text) > LONGEST_ENTRY
        )
        ems = (width - COLUMN_GAP) * LETTER_EMS
        return rf"\parbox[t]{{{ems:.1f}em}}{{\raggedright {text}{_cite(entry, cited)}\strut}}"
    text = escape(entry.text) + _cite(entry, cited)
    if "{-}" in text:
        text = _MINUS.sub("$-$", text)
    if entry.best:
        return rf"\textbf{{{text}}}"
    if entry.published:
        return rf"\textit{{{text}}}"
    return rf"\underline{{{text}}}" if entry.contender else text


def _breakable(text: str) -> str:
    """Paths and lists have no spaces at which to end a line."""
    pieces = re.split(r"(?<=[,/=])(?=\S{3})", text) if re.search(r"\S{24}", text) else [text]
    return r"\allowbreak{}".join(map(escape, pieces))


def _cite(entry: Entry, cited: Bibliography | None) -> str:
    return rf"~\cite{{{','.join(cited.keys(entry.citation))}}}" if cited and entry.citation else ""
