"""How a record is stored in MLflow. Its tags alone hold all that a report or a resume needs.

Params hold what the user chose and nothing else, so that comparing two runs is quiet. Params,
metrics and the tags without a prefix are for people, and are never read back.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from ordbench.errors import InputError
from ordbench.records import RunRecord, SplitResult, digest

FORMAT = 2

# The UI hides tags that start with "mlflow.", which suits those meant for programs.
FORMAT_TAG = "mlflow.ordbench.format"
KEY_TAG = "mlflow.ordbench.key"  # equal for runs that may resume or replace each other
PAIR_TAG = "mlflow.ordbench.pair"  # equal for runs of one solver on one data set
RECORD_TAG = "mlflow.ordbench.record."  # followed by a number: a piece of a RunRecord's JSON
SPLIT_TAG = "mlflow.ordbench.split."  # followed by the split's index: a SplitResult's JSON
ASKED_TAG = "mlflow.ordbench.asked"
HOST_TAG = "mlflow.ordbench.host"
FOLDER_TAG = "mlflow.ordbench.folder"  # of an experiment whose artifacts lie beside the database
STATUS_TAG = "status"
CAUSE_TAG = "cause"  # one line, on runs that did not finish
SUPERSEDED_TAG = "superseded"  # why, on a run that a later one replaced

ARTIFACTS = "mlartifacts"
SKETCH = "sketch.json"  # split 0's fit, enough to draw it
LONGEST_TAG = 5000


@dataclass(frozen=True)
class StoredRun:
    """A run as MLflow holds it."""

    id: str
    start_time: int
    status: str
    artifact_uri: str
    params: dict[str, str]
    tags: dict[str, str]


def pair_of(record: RunRecord) -> str:
    return digest([record.key.params["solver"], record.key.params["dataset"]])


def to_tags(record: RunRecord) -> dict[str, str]:
    text = replace(record, id="").as_json()
    pieces = [text[start : start + LONGEST_TAG] for start in range(0, len(text), LONGEST_TAG)]
    return {
        FORMAT_TAG: str(FORMAT),
        KEY_TAG: record.key.pathless,
        PAIR_TAG: pair_of(record),
        ASKED_TAG: repr(record.asked),
        **{f"{RECORD_TAG}{number}": piece for number, piece in enumerate(pieces)},
        **{f"{SPLIT_TAG}{index}": split.as_json() for index, split in record.splits.items()},
    }


def to_record(run: StoredRun, experiment: str) -> RunRecord | None:
    """None for a run that ordbench did not write."""
    tags = run.tags
    if FORMAT_TAG not in tags:
        return None
    if int(tags[FORMAT_TAG]) > FORMAT:
        raise InputError("This store holds runs of a newer ordbench. Upgrade to read them.")
    splits = [
        SplitResult.from_json(text) for key, text in tags.items() if key.startswith(SPLIT_TAG)
    ]
    if tags[FORMAT_TAG] == "1":
        from ordbench.store import format_1

        record = format_1.to_record(run, splits)
    else:
        count = sum(key.startswith(RECORD_TAG) for key in tags)
        text = "".join(tags[f"{RECORD_TAG}{number}"] for number in range(count))
        record = replace(RunRecord.from_json(text), asked=float(tags[ASKED_TAG])).with_splits(
            splits
        )
    return record and replace(
        record, experiment=experiment, id=run.id, running=run.status == "RUNNING"
    )
