"""Decides what is left to do of a plan, given what the store holds."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from ordbench.records import RunRecord, SplitResult, Status, same_work, standing, what_changed
from ordbench.store import schema, writer
from ordbench.store.store import Store
from ordbench.study.plan import Plan
from ordbench.workers.machine import usable_memory

ADD = "adding {}"
RETRY = "retrying {} that did not finish"
RESCORE = "rescoring {}, as the metrics changed"
REFIT = "refitting {}, as the metrics changed and the predictions are gone or damaged"
SAVE = "refitting {} to save the model"
TRACE = "refitting {} to trace it"


class History:
    """The runs that a store holds for each plan."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Format 1 had other keys, so its runs cannot be looked up by today's.
        self._earliest = cache(lambda experiment: store.runs(experiment, schema.FORMAT_TAG, "1"))

    def relatives(self, plan: Plan) -> list[RunRecord]:
        """Those of its key, and those that differ only in their file's path."""
        asked = plan.record
        self._store.experiment_id(asked.experiment, create=True)
        earlier = [
            run for run in self._earliest(asked.experiment) if run.key.digest == asked.key.digest
        ]
        return self._store.runs(asked.experiment, schema.KEY_TAG, asked.key.pathless) + earlier

    def resumed(self, plan: Plan, relatives: list[RunRecord]) -> RunRecord | None:
        """The plan's record with the splits of a stored run of the same work, if there is one."""
        asked, folder = plan.record, self._store.location.folder or ""
        same = [
            run
            for run in relatives
            if same_work(run, asked, plan.partitions)
            and (run.key.path == asked.key.path or not Path(folder, str(run.key.path)).exists())
        ]
        if not same:
            return None
        stored = standing(same)
        others = {
            name: facts for name, facts in stored.metrics.items() if name not in asked.metrics
        }
        watched = [file for file in stored.watched if file.part.removeprefix("metric ") in others]
        record = replace(
            asked,
            id=stored.id,
            created=stored.created,
            settled=stored.settled,
            machine=stored.machine,
            metrics=asked.metrics | others,
            watched=asked.watched + watched,
        ).with_splits(stored.splits.values())
        return (
            record if record.planned == asked.planned else replace(record, command=stored.command)
        )

    def left(self, plan: Plan, record: RunRecord) -> dict[int, str]:
        """The splits to work on, each with the reason. One that met a limit waits for a higher."""
        general, scorers = plan.settings.general, scorers_of(plan).items()
        limits = {Status.TIMEOUT: general.timeout or math.inf, Status.MEMORY: memory_limit(plan)}

        def need(split: SplitResult | None) -> str | None:
            if split is None:
                return ADD
            if split.status != Status.FINISHED:
                return None if split.limit and limits[split.status] <= split.limit else RETRY
            if (
                split.index == 0
                and general.save_model
                and not writer.has_model(self._store, record)
            ):
                return SAVE
            if split.index == 0 and plan.recipe.params.get("trace") and not split.traced:
                return TRACE
            return None if scorers <= split.scorers.items() else RESCORE

        needs = {index: need(record.splits.get(index)) for index in range(len(plan.splits))}
        return {index: why for index, why in needs.items() if why}

    def why_new(self, plan: Plan, relatives: list[RunRecord], began: float) -> str:
        asked = plan.record
        if same_key := [run for run in relatives if run.key.digest == asked.key.digest]:
            return f"recomputing, as {why_replaced(plan, same_key)}"
        alike = self._store.runs(asked.experiment, schema.PAIR_TAG, schema.pair_of(asked), limit=1)
        if not alike or alike[0].asked >= began:
            return ""
        old, new = alike[0].key.params, asked.key.params
        keys = [key for key in sorted(old.keys() | new.keys()) if old.get(key) != new.get(key)]
        changes = [f"{key} {old.get(key, 'unset')} -> {new.get(key, 'unset')}" for key in keys]
        return f"a new run, as the settings changed: {', '.join(changes)[:200]}"


def why_replaced(plan: Plan, others: list[RunRecord]) -> str:
    if plan.settings.general.fresh or not others:
        return "fresh=true was given"
    old, new = max(others, key=lambda run: run.asked), plan.record
    return what_changed(old, new, dict.fromkeys([*new.basis, *old.basis]))


def in_words(left: dict[int, str]) -> str:
    counts = Counter(left.values()).items()
    return "; ".join(why.format(f"{n} split{'s' * (n > 1)}") for why, n in counts)


def scorers_of(plan: Plan) -> dict[str, str]:
    return {name: facts.version for name, facts in plan.record.metrics.items()}


def memory_limit(plan: Plan) -> float:
    gigabytes = plan.settings.general.memory
    return gigabytes * 1e9 if gigabytes else usable_memory()
