"""A run's key, a run's record and a split's result, and the rules of sameness between runs.

The table in docs/architecture.md states the rules. Importing this module loads no library.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")

# What the harness measures of every split, beside the scores that plugins define.
COSTS = (
    *("train_seconds", "fit_seconds", "tune_seconds", "predict_seconds"),
    *("train_cpu_seconds", "model_size", "peak_memory_mb"),
)
DIAGNOSTICS = ("n_iter", "gap")


class Status(StrEnum):
    """How a split ended, how a run stands, or how it stands beside other runs."""

    FINISHED = "finished"
    FAILED = "failed"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    UNCONVERGED = "unconverged"
    INCOMPLETE = "incomplete"
    STALE = "stale"


def digest(value: Any) -> str:
    """Of a value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def known(kind: type[T], values: dict[str, Any]) -> T:
    """An instance from those values that it has fields for: a later release may store more."""
    return kind(**{own.name: values[own.name] for own in fields(kind) if own.name in values})  # type: ignore[arg-type]


@dataclass(frozen=True)
class SplitResult:
    """An undefined metric is NaN, and one that does not apply is absent."""

    index: int
    status: Status
    partition: str  # digest of its rows and its seed
    n_train: int
    n_test: int
    metrics: dict[str, float] = field(default_factory=dict)
    # COSTS, DIAGNOSTICS, objective, tune_fits and tune_failures, where they are known
    measures: dict[str, float] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)  # by tuning
    edges: list[str] = field(default_factory=list)  # chosen at an end of all the values tried
    converged: bool | None = None
    message: str = ""  # the cause of a failure, or the solver's summary
    warnings: list[str] = field(default_factory=list)  # of the final fit
    traced: bool = False  # whether the store has the steps of its fit
    limit: float | None = None  # the seconds or bytes at which it was stopped
    metric_errors: dict[str, str] = field(default_factory=dict)
    scorers: dict[str, str] = field(default_factory=dict)  # the version of each metric tried

    def as_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> SplitResult:
        values = json.loads(text)
        return known(cls, values | {"status": Status(values["status"])})


@dataclass(frozen=True)
class RunKey:
    """What was asked for, as config keys. `path_key` is the one of them that names a file."""

    params: dict[str, str]
    path_key: str | None = None

    def part(self, *prefixes: str) -> dict[str, str]:
        """The params under these prefixes, but for the path."""
        own = {key: value for key, value in self.params.items() if key != self.path_key}
        return {key: value for key, value in own.items() if key.startswith(prefixes)}

    @property
    def path(self) -> str | None:
        return self.params.get(self.path_key or "")

    @property
    def column(self) -> dict[str, str]:
        return self.part("solver", "tuning", "execution")

    @cached_property
    def pathless(self) -> str:
        return digest(self.part(""))

    @cached_property
    def digest(self) -> str:
        return digest([self.pathless, self.path])


@dataclass(frozen=True)
class DataFacts:
    task: str
    contents: str  # digest
    partition: str  # of split 0: equal across solvers, however many splits there are
    source: str  # digest of what was read, whatever was then made of it
    rows: int
    features: int
    features_digest: str = ""
    target: str = ""
    classes: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    description: str = ""
    notes: list[str] = field(default_factory=list)
    splitting: str = ""  # in words
    preprocessing: str = ""  # in words
    credit: str = ""
    citation: str = ""
    references: list[dict[str, Any]] = field(default_factory=list)  # the fields of Reference


@dataclass(frozen=True)
class MethodFacts:
    """`space` holds what was searched: each axis's fields, and its class as `kind`."""

    name: str = ""
    description: str = ""
    citation: str = ""
    params: dict[str, Any] = field(default_factory=dict)  # all that were not searched
    space: dict[str, dict[str, Any]] = field(default_factory=dict)
    tuner: str = ""  # its description
    tuner_citation: str = ""


@dataclass(frozen=True)
class MetricFacts:
    greater_is_better: bool
    description: str = ""
    version: str = ""


@dataclass(frozen=True)
class Watched:
    """A file of the user's that a part stands on: data, or the given names of a module."""

    part: str
    path: str  # relative to the store's folder, if it is inside that
    version: str
    names: list[str] | None = None


@dataclass(frozen=True)
class RunRecord:
    """One solver on one data set under one protocol, over all its splits.

    `basis` has each part that the predictions depend on, such as "solver ocvm", with the
    versions of its modules and libraries. `metrics` starts with the one that leads.
    """

    experiment: str
    key: RunKey
    name: str
    basis: dict[str, dict[str, str]]
    data: DataFacts
    metrics: dict[str, MetricFacts]
    planned: int
    method: MethodFacts = field(default_factory=MethodFacts)
    watched: list[Watched] = field(default_factory=list)
    command: str | None = None  # None for a run of Python objects
    versions: dict[str, str] = field(default_factory=dict)
    machine: str = ""
    wanted: int = 0  # the splits last asked for, which may be fewer than were ever planned
    settled: int = 0  # the most splits with which it has been finished
    created: float = 0.0
    asked: float = 0.0  # when a command last asked for it
    splits: dict[int, SplitResult] = field(default_factory=dict)
    id: str = ""
    running: bool = False
    edited: dict[str, str] = field(default_factory=dict)  # by part, a watched file that has changed

    def as_json(self) -> str:
        """All but its splits, and what holds only for the moment."""
        left_out = ("splits", "running", "edited", "asked")
        return json.dumps(
            {k: v for k, v in asdict(replace(self, splits={})).items() if k not in left_out}
        )

    @classmethod
    def from_json(cls, text: str) -> RunRecord:
        values, _ = json.JSONDecoder().raw_decode(text)
        values["metrics"] = {k: known(MetricFacts, v) for k, v in values["metrics"].items()}
        values["watched"] = [known(Watched, file) for file in values["watched"]]
        kinds = {"key": RunKey, "data": DataFacts, "method": MethodFacts}
        return known(
            cls, values | {name: known(kind, values[name]) for name, kind in kinds.items()}
        )

    @cached_property
    def finished(self) -> list[SplitResult]:
        splits = (self.splits[index] for index in sorted(self.splits))
        return [split for split in splits if split.status == Status.FINISHED]

    @cached_property
    def verdict(self) -> tuple[Status, str]:
        """The status, and its cause in one line."""
        bad = [split for _, split in sorted(self.splits.items()) if split.status != Status.FINISHED]
        if self.running:
            return Status.RUNNING, ""
        if bad:
            return bad[0].status, f"{bad[0].message} ({len(bad)} of {self.planned} splits)"
        if len(self.splits) < self.planned:
            return Status.INTERRUPTED, f"Stopped after {len(self.splits)} of {self.planned} splits"
        return Status.FINISHED, ""

    def scope(self, part: str) -> tuple[str, str]:
        """Runs with one scope for a part should have one version of it."""
        within = {"data": [self.key.part("dataset"), self.key.path], "settings": self.key.column}
        return part, digest(within[part]) if part in within else ""

    def with_splits(self, splits: Iterable[SplitResult], planned: int = 0) -> RunRecord:
        merged = self.splits | {split.index: split for split in splits}
        planned = max(planned or self.planned, max(merged, default=0) + 1)
        run = replace(self, splits=merged, planned=planned)
        done = {split.index for split in run.finished}
        whole = [count for count in (self.wanted, planned) if done.issuperset(range(count))]
        return replace(run, settled=max([self.settled, *whole]))

    def first(self, count: int) -> RunRecord:
        """The run as if no more splits had been asked for."""
        splits = [split for split in self.splits.values() if split.index < count]
        return replace(self, splits={}, wanted=0, settled=0).with_splits(splits, count)


def same_work(stored: RunRecord, asked: RunRecord, partitions: list[str]) -> bool:
    """Whether a stored run's splits are those that the run asked for would compute."""
    splits = [split for split in stored.splits.values() if split.index < len(partitions)]
    return (
        stored.key.pathless == asked.key.pathless
        and stored.basis == asked.basis
        and stored.data.partition == asked.data.partition
        and all(split.partition == partitions[split.index] for split in splits)
    )


def standing(runs: Iterable[RunRecord]) -> RunRecord:
    """Of the runs of one key, the one that counts: only a finished run replaces a finished run."""
    return max(runs, key=lambda run: (run.settled > 0, not run.edited, run.asked, run.created))


def is_replaced(run: RunRecord, others: Iterable[RunRecord]) -> bool:
    later = [
        other for other in others if other.key.digest == run.key.digest and other.asked > run.asked
    ]
    return any(other.settled or not run.settled for other in later)


def what_changed(old: RunRecord, new: RunRecord, parts: Iterable[str]) -> str:
    """Name the differences between these parts of two runs' bases."""
    changes: dict[str, None] = {}
    for part in parts:
        before, after = old.basis.get(part, {}), new.basis.get(part, {})
        for item in sorted(before.keys() | after.keys()):
            if before.get(item) != after.get(item):
                numbered = item.startswith("library ") and item in before and item in after
                changes[f"{item} {before[item]} -> {after[item]}" if numbered else item] = None
    more = f" and {len(changes) - 4} more" if len(changes) > 4 else ""
    return f"{', '.join([*changes][:4]) or 'the splits'}{more} changed"
