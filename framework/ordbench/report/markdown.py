"""Documents and tables as Markdown."""

from __future__ import annotations

import re

from ordbench.report.citations import Bibliography
from ordbench.report.document import Block, Bullets, Commands, Document, Image
from ordbench.report.formatting import printable
from ordbench.report.table import Entry, Table

# An underscore inside a word is not markup. The last two cases stop a name becoming a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_NUMBERS = re.compile(r"\d+\.\d+ ± [\d.]+")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")


def escape(text: str) -> str:
    if _NUMBERS.fullmatch(text):  # most cells of a large report
        return text
    return _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def render(table: Table, cited: Bibliography | None = None) -> str:
    """Without a bibliography, nothing is cited."""
    rules = [":--" if index < table.text_columns else "--:" for index in range(len(table.header))]
    rows = [
        [escape(name) for name in table.header],
        rules,
        *([_entry(entry, cited) for entry in row] for row in table.rows + table.footer),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    blocks = [f"### {escape(table.title)}", grid, escape(" ".join(table.notes))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(sentences: list[str]) -> str:
    return "".join(f"- {escape(sentence)}\n" for sentence in sentences)


def document(whole: Document) -> str:
    cited = whole.bibliography
    parts = [f"# {escape(whole.title)}\n", bullets(whole.findings)]
    for section in whole.sections:
        parts += [f"## {escape(section.title)}\n", *(_block(own, cited) for own in section.blocks)]
    if works := [f"{n}. {escape(work.words)}\n" for n, work in enumerate(cited.works, start=1)]:
        parts += ["## References\n", "".join(works)]
    return "\n".join(parts)


def _block(block: Block, cited: Bibliography) -> str:
    match block:
        case Table():
            return render(block, cited)
        case Bullets():
            return bullets(block.sentences)
        case Commands():
            fence = "`" * max(
                [3, *(len(run) + 1 for run in re.findall("`+", "".join(block.lines)))]
            )
            return "\n".join([f"{fence}sh", *block.lines, fence, ""])
        case Image():
            return f"![{block.name}]({block.path('png')})\n\n{escape(block.caption)}\n"
        case str():
            return escape(block) + "\n"
    return escape("".join(entry.text + cited.marks(entry.citation) for entry in block)) + "\n"


def _entry(entry: Entry, cited: Bibliography | None) -> str:
    text = escape(entry.text + (cited.marks(entry.citation) if cited else ""))
    if entry.best:
        return f"**{text}**"
    if entry.published:
        return f"*{text}*"
    return f"<ins>{text}</ins>" if entry.contender else text
