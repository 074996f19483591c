"""Weka's ARFF, and KEEL's dialect of it."""

import re

import arff
import numpy as np

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.tables.table import Heading, Table, text_cells

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_PLAIN_TYPE = re.compile(r"numeric|real|integer|date", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"])*+(?=%)""")
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")


def is_arff(text: bytes) -> bool:
    return bool(re.match(rb"(\s|%[^\r\n]*+)*+@(relation|attribute)", text, re.IGNORECASE))


def read_arff(source: str, text: bytes) -> Table:
    lines = [line.decode().strip() for line in text.splitlines()]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{source} has no @data line")
    header = [_standard(line) for line in lines[:start]]
    width = sum(line.startswith("@attribute") for line in header)
    body = [_row(line, width) for line in lines[start:]]
    rows = np.array([n for n, line in enumerate(body, start + 1) if line and line[0] != "%"])
    limits.check_shape(source, len(rows), width)
    try:
        parsed = arff.load(iter(header + body))
    except arff.ArffException as error:
        # Its text is a template, which a % in the quoted data line would break.
        problem = str(error.message).replace("%d", str(error.line), 1)
        raise InputError(f"{source}: {problem[:200]}") from error

    except ValueError as error:
        raise InputError(f"{source} has a malformed header or escape sequence: {error}") from error

    attributes, data = dict(parsed["attributes"]), parsed["data"]
    outputs = [
        line.split(None, 1)[-1] for line in lines[:start] if line.lower().startswith("@output")
    ]
    return Table(
        source,
        {name: text_cells([row[i] for row in data]) for i, name in enumerate(attributes)},
        rows,
        Heading(list(attributes)),
        categories={name: kind for name, kind in attributes.items() if isinstance(kind, list)},
        target=next((name for name in outputs if name in attributes), None),
        decimal=".",
    )


def _standard(line: str) -> str:
    """A header line as strict ARFF. Numbers stay text, so that an error can name its cell."""
    if line.lower().startswith("@relation"):
        return "@relation data"
    if line.lower().startswith(("@input", "@output")):
        return ""
    if line.lower().startswith("@data"):
        return "@data"
    if attribute := _ATTRIBUTE.match(line):
        name, kind = attribute.groups()
        if _PLAIN_TYPE.match(kind):
            kind = "string"
        elif nominal := re.fullmatch(r"{(.*)}\s*(%.*)?", kind):
            kind = f"{{{_quoted(nominal[1])}}}"
        return f"@attribute {name} {kind}"
    return line


def _row(line: str, width: int) -> str:
    """A data line as strict ARFF. Weka also takes a comment at its end, and spaces for commas."""
    if "%" in line[1:] and (before := _BEFORE_COMMENT.match(line)):
        line = before[0].rstrip()
    line = line.removesuffix(",").replace("<null>", "?")
    if line[:1] not in "%{" and (" " in line or "\t" in line):
        values = _VALUE.findall(line)
        if len(values) == width and re.sub(_QUOTED, "", line).count(",") in (0, width - 1):
            return ",".join(values)
    return _quoted(line)


def _quoted(values: str) -> str:
    """KEEL leaves values with spaces unquoted."""
    if " " not in values or re.search(r"""^[%{]|['"]""", values):
        return values
    return ",".join(f"'{v}'" if " " in v else v for v in map(str.strip, values.split(",")))
