"""Finished splits on their way into the store, so that no kill or outage loses one.

A run has one folder, guarded by a lock that the system frees when its holder dies. In it each split
has a few files, and counts as finished once its seal is there and vouches for the others.
"""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ordbench.records import RunRecord, SplitResult, digest
from ordbench.store.location import Location

VOUCHED = ("parquet", "sketch", "model")
DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError)


@dataclass(frozen=True)
class Parcel:
    """One split's files, by suffix: those in VOUCHED, its log as "txt", and its "seal"."""

    folder: Path
    index: int

    def __getitem__(self, suffix: str) -> Path:
        return self.folder / f"split_{self.index}.{suffix}"

    def seal(self, result: SplitResult, trace: Any = ()) -> None:
        contents = {"result": result.as_json(), "trace": list(trace), "files": self._digests()}
        _write(self["seal"], json.dumps(contents))

    def unseal(self) -> tuple[SplitResult, list[list[float | None]]] | None:
        """None unless all is as it was sealed, which a power cut can undo."""
        try:
            contents = json.loads(self["seal"].read_bytes())
            whole = contents["files"] == self._digests()
            return (SplitResult.from_json(contents["result"]), contents["trace"]) if whole else None
        except DAMAGE:
            return None

    def discard(self, *suffixes: str) -> None:
        for suffix in suffixes or ("seal", "txt", *VOUCHED):
            self[suffix].unlink(missing_ok=True)

    def _digests(self) -> dict[str, str]:
        there = [suffix for suffix in VOUCHED if self[suffix].exists()]
        return {suffix: hashlib.sha256(self[suffix].read_bytes()).hexdigest() for suffix in there}


class Outbox:
    def __init__(self, location: Location, name: str) -> None:
        self.folder = location.state / "outbox" / name
        self._lock = FileLock(location.state / "locks" / name)

    @classmethod
    def of(cls, location: Location, record: RunRecord) -> Outbox:
        return cls(location, digest([record.experiment, record.key.pathless]))

    @classmethod
    def all(cls, location: Location) -> Iterator[Outbox]:
        return (cls(location, folder.name) for folder in location.state.glob("outbox/*"))

    def claim(self) -> bool:
        """Take the run, unless a live process has it."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release()

    def address(self, record: RunRecord) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        _write(self.folder / "manifest.json", record.as_json())

    def addressee(self) -> RunRecord | None:
        try:
            return RunRecord.from_json((self.folder / "manifest.json").read_text())
        except DAMAGE:
            return None

    def sealed(self) -> list[Parcel]:
        numbers = [file.stem.removeprefix("split_") for file in self.folder.glob("split_*.seal")]
        return [Parcel(self.folder, int(number)) for number in sorted(numbers) if number.isdigit()]

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _write(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)
