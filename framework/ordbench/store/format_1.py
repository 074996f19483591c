"""Runs and models of format 1, as today's."""

from __future__ import annotations

import json
import pickle
import re
from dataclasses import replace
from typing import IO, Any

from ordbench.records import (
    DataFacts,
    MethodFacts,
    MetricFacts,
    RunKey,
    RunRecord,
    SplitResult,
    digest,
)
from ordbench.store.schema import SUPERSEDED_TAG, StoredRun

# What comes before a superseded run's time, so that it ranks behind every current one.
LONG_AGO = 1e9


def to_record(run: StoredRun, splits: list[SplitResult]) -> RunRecord | None:
    if not run.params:  # Its first batch was never written.
        return None
    params = {
        key: value
        for key, value in run.params.items()
        if key not in ("solver.trace", "solver.verbose")
    }
    header = json.loads(run.tags["mlflow.ordbench.header"])
    identity = dict(header["identity"])
    identity.pop("the tuning metric", None)  # It differs by task.
    basis = {
        part: {item: identity.pop(item, "")}
        for part, item in (("protocol", "ordbench's protocol"), ("data", "the data"))
    }
    names = [
        params.get("dataset.name", params["dataset"]),
        *map(params.get, ("dataset.path", "dataset.id")),
    ]
    command = re.search(r"`{3,}\n(.*)\n`{3,}", run.tags.get("mlflow.note.content", ""), re.DOTALL)
    versions = [entry.rpartition(" ") for entry in run.tags.get("versions", "").split(", ")]
    # Arrays were all called "data", and new contents replaced the old.
    in_memory = (
        {"dataset.contents": header["data"][:8]}
        if params["dataset"] == "data" and not names[1]
        else {}
    )
    return RunRecord(
        experiment="",
        key=RunKey(params | in_memory, "dataset.path" if names[1] else None),
        name=run.tags.get("mlflow.runName", ""),
        basis=basis | {"settings": identity},
        data=DataFacts(
            header["task"],
            header["data"],
            header["partition"],
            digest([*names, *in_memory.values()]),
            header["rows"],
            header["features"],
        ),
        metrics={
            name: MetricFacts(greater) for name, greater in header["greater_is_better"].items()
        },
        planned=header["splits"],
        method=MethodFacts(params.get("solver.name", params["solver"])),
        command=command[1] if command else None,
        versions={name: number for name, _, number in versions if name},
        created=run.start_time / 1000,
        asked=run.start_time / 1000 - LONG_AGO * (SUPERSEDED_TAG in run.tags),
    ).with_splits(replace(_split(s), traced=s.index == 0) for s in splits)


def _split(split: SplitResult) -> SplitResult:
    parts = [
        split.measures[name] for name in ("tune_seconds", "fit_seconds") if name in split.measures
    ]
    total = {"train_seconds": sum(parts)} if parts else {}
    return replace(split, measures=total | split.measures, scorers={})


def load_pipeline(file: IO[bytes]) -> Any:
    from ordbench.protocol.pipeline import FittedPipeline

    class Fields:
        """Stands in for the pipeline, its preprocessor and its targets."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            ours = module.startswith("ordbench.protocol.")
            return Fields if ours else super().find_class(module, name)

    old = Unpickler(file).load()
    preprocessor = {"sparse_": False, "vectorizers_": {}} | vars(old.preprocessor)
    parts = {"preprocessor": preprocessor, "targets": vars(old.targets), "reading": None}
    pipeline = FittedPipeline.__new__(FittedPipeline)
    pipeline.__setstate__(parts | {"estimator": old.estimator, "classes": old.classes})
    pipeline.sorts_classes = False
    return pipeline
