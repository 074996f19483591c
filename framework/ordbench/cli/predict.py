"""`ordbench predict`: a saved model's predictions for a file of new rows."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from ordbench.cli import COMMANDS
from ordbench.errors import InputError

EXAMPLES = """\
examples:
  ordbench predict model new.csv --out predictions.csv
  ordbench predict model new.xlsx --out predictions.csv dataset.sheet=March
  ordbench predict runs:/RUN_ID/model new.parquet --out predictions.csv

The output has a row for each input row, in order: the ids, `prediction`, and `p_<label>` for each
class. A model is a pickle: use only those that you trust.
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ordbench predict",
        description=COMMANDS["predict"],
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("model", metavar="FOLDER", help="from `ordbench fit`, or a study's runs:/RUN_ID/model")
    add("file", metavar="FILE", type=Path, help="in any format that dataset=file reads")
    add(
        "keys",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="how the file is written: dataset.header, .separator, .sheet, .encoding, .decimal "
        "or .dates",
    )
    add("--out", required=True, type=Path, metavar="FILE.csv", help="where to write")
    add("--uri", help="the store of a runs:/ model (default: MLFLOW_TRACKING_URI, ./mlflow.db)")
    return parser


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    out, keys = args.out.expanduser(), dict(map(_key_and_value, args.keys))
    if out.suffix.lower() != ".csv":
        raise InputError(
            f"The predictions are written as CSV, so --out ends in .csv, unlike {out}."
        )

    from ordbench.modelling.predicting import predict_file
    from ordbench.report.formatting import counted, printable
    from ordbench.store.models import load_pipeline

    written = predict_file(load_pipeline(args.model, args.uri), args.file, out, keys)
    for remark in written.remarks:
        print(f"warning: {printable(remark)}", file=sys.stderr)
    print(f"Wrote {counted(written.n_rows, 'row')} to {out}")
    return 0


def _key_and_value(argument: str) -> tuple[str, Any]:
    key, equals, text = argument.partition("=")
    if not (equals and key.startswith("dataset.")):
        raise InputError(
            f"Cannot read '{argument}'. Give one file, and keys such as dataset.sheet=2."
        )
    text = text[1:-1] if (quoted := len(text) > 1 and text[0] == text[-1] == "'") else text
    words = {"true": True, "false": False, "null": None}
    value = int(text) if text.isdecimal() else words.get(text.lower(), text)
    return key.removeprefix("dataset."), text if quoted else value
