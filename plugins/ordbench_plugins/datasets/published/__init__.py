"""Other people's published scores, and the citations of the data.

ocvm.csv holds Tables 3 and 4 of Gu, Wang and Li, "Ordinal-Class Core Vector Machine". tocuco.csv is
computed from `final_metrics_report.xlsx` in the AYRNA group's repository ayrna/tocuco. Its `mze` is
one minus their accuracy. Their RPS is left out, as they take it after a softmax of the
probabilities.
"""

import csv
from importlib.resources import files

from ordbench import Reference


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _rows(study: str) -> list[dict[str, str]]:
    return list(csv.DictReader(_text(f"{study}.csv").splitlines()))


def datasets_of(study: str) -> list[str]:
    return list(dict.fromkeys(row["dataset"] for row in _rows(study)))


def references(study: str, dataset: str, credit: str, cited: str) -> list[Reference]:
    """Each method's scores on one data set. A metric's column has another for its deviation."""
    return [
        Reference(
            row["method"],
            metric,
            float(row[metric]),
            float(row[f"{metric}_sd"]),
            int(row["splits"]),
            credit,
            cited,
        )
        for row in _rows(study)
        if row["dataset"] == dataset
        for metric in row
        if f"{metric}_sd" in row
    ]


def citation(key: str) -> str:
    [entry] = (entry for entry in _text("citations.bib").split("\n\n") if f"{{{key},\n" in entry)
    return entry.strip()
