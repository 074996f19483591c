"""Loads the data and draws the splits of every run, and sets aside the runs that cannot be."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ordbench.config.command import path_of
from ordbench.config.keys import REQUIRED, source_keys
from ordbench.config.settings import Settings
from ordbench.errors import InputError, one_line
from ordbench.identity.basis import Parts, place
from ordbench.identity.values import Describer, digest_arrays, digest_dataset
from ordbench.protocol.datasets import require_valid_dataset
from ordbench.protocol.estimators import skip_reason
from ordbench.protocol.recipe import Recipe, Tuning, require_terms
from ordbench.protocol.scoring import metrics_for
from ordbench.protocol.splits import Split, Splitting, looks_ahead
from ordbench.protocol.tuning import inner_folds, tuned_space
from ordbench.records import DataFacts, RunRecord, Watched, digest
from ordbench.registry import Registry
from ordbench.specs import Dataset, SolverSpec
from ordbench.store.location import Location
from ordbench.study import facts
from ordbench.study.recorder import Recorder

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Plan:
    """A run that is ready to compute. `partitions` are the digests of its splits."""

    settings: Settings
    recipe: Recipe
    dataset: Dataset
    splits: list[Split]
    partitions: list[str]
    record: RunRecord
    expected_memory: float


@dataclass(unsafe_hash=True)
class Skip(Exception):
    """A pair that cannot work, or with `fault` one that could but for this machine or a bug."""

    title: str
    reason: str
    fault: bool = True

    def __str__(self) -> str:
        named = self.reason.startswith((self.title, f"dataset={self.title}"))
        return self.reason if named else f"{self.title}: {self.reason}"


class Planner:
    """`memory` is the bytes that a split may take where it will run, unless a key says."""

    def __init__(
        self,
        registry: Registry,
        location: Location,
        say: Callable[[str, DataFacts], None],
        memory: float,
    ) -> None:
        self._registry, self._location, self._say, self._memory = registry, location, say, memory
        self.parts = Parts(location.folder)
        self._recorder = Recorder(self.parts, registry, location)
        self._known: dict[str, Any] = {}

    def plan(self, runs: Sequence[Settings]) -> tuple[list[Plan], list[Skip]]:
        """Those that ask for the same run are planned once, with the most splits asked for."""
        plans: dict[tuple[str, str], Plan] = {}
        skips: dict[Skip, None] = {}
        for settings in runs:
            try:
                plan = self._plan(settings)
            except Skip as skip:
                skips[skip] = None
                continue
            same = plans.setdefault(key := (plan.record.experiment, plan.record.key.digest), plan)
            if same.record.basis != plan.record.basis:
                raise InputError(f"Two different runs are both {settings.title}: give them labels.")
            plans[key] = max(same, plan, key=lambda own: len(own.splits))
        return list(plans.values()), list(skips)

    def _once(self, key: Any, title: str, compute: Callable[[], T]) -> T:
        """What many runs share, or else the Skip that says why it cannot be had."""
        if (name := digest(Describer()(key))) not in self._known:
            try:
                self._known[name] = compute()
            except InputError as error:
                self._known[name] = Skip(title, str(error))
            except (Exception, SystemExit) as error:
                self._known[name] = Skip(title, f"its {key[0]} failed with {one_line(error)}")
        if isinstance(found := self._known[name], Skip):
            raise found
        return found

    def _plan(self, settings: Settings) -> Plan:
        solver, data, general = settings.solver, settings.dataset, settings.general
        if solver.fault:
            raise Skip(solver.label, solver.fault, fault=not solver.spec.unavailable)
        source = [data.label, data.spec.name if data.origin else id(data.spec.load()), data.values]
        dataset, known, watched = self._once(
            ["loader", *source], data.label, lambda: self._load(settings)
        )
        keys = {
            k: v
            for k, v in (settings.protocol.defaults | settings.protocol.values).items()
            if v is not REQUIRED
        }
        splitting = Splitting(settings.protocol.spec, keys, general.grouped)
        drawn = ["protocol", *source, settings.protocol.label, keys, general.grouped, general.seed]
        splits, partitions, by_time, known = self._once(
            drawn, data.label, lambda: self._draw(settings, splitting, dataset, known)
        )
        n_train = max(len(split.train) for split in splits)
        try:
            if reason := skip_reason(solver.spec, solver.values, dataset, n_train):
                raise Skip(settings.title, reason, fault=False)
            metrics = metrics_for(list(self._registry.metrics.values()), dataset, general.metric)
            tuning = Tuning(
                settings.tuning.spec, settings.tuning.values, general.folds, general.rows
            )
            recipe = Recipe(
                solver.spec, solver.values, metrics, splitting, tuning, general.standardize, by_time
            )
            space = tuned_space(recipe, dataset)
            require_terms(recipe, dataset, space)
        except InputError as error:
            raise Skip(settings.title, str(error)) from error
        if space and (by_time or dataset.groups is not None):
            folding = [
                *drawn,
                settings.tuning.label,
                general.folds,
                general.rows,
                solver.spec.max_tune_size,
            ]
            self._once(
                folding,
                data.label,
                lambda: [len(inner_folds(recipe, dataset, s.train, s.seed)) for s in splits],
            )
        needed = solver.spec.memory(n_train, dataset.X.shape[1]) if solver.spec.memory else 0
        if needed >= (limit := general.memory * 1e9 if general.memory else self._memory):
            raise Skip(settings.title, self._too_large(solver.spec, dataset, n_train, limit))
        record = self._recorder.record(settings, recipe, dataset, space, known)
        record = replace(
            record, planned=len(splits), wanted=len(splits), watched=[*watched, *record.watched]
        )
        return Plan(settings, recipe, dataset, splits, partitions, record, needed)

    def _load(self, settings: Settings) -> tuple[Dataset, DataFacts, list[Watched]]:
        data, path = settings.dataset, path_of(settings)
        for name, default in data.defaults.items():
            if default is REQUIRED and name not in data.values:
                raise InputError(f"it needs dataset.{name}")
        # Before it is read, so that an edit in between shows as one.
        watched = self.parts.of_files(
            "data", [path.expanduser()] if path and path.expanduser().is_file() else []
        )
        dataset = data.spec.load(**data.values | ({"path": str(path.expanduser())} if path else {}))
        require_valid_dataset(dataset)
        if path or (data.origin and data.origin.file):
            others = {Path(file).resolve() for file in dataset.files} - {
                path and path.expanduser().resolve()
            }
            watched += self.parts.of_files("data", sorted(others))
        contents, features = digest_dataset(dataset)
        source: list[Any] = [features]
        if data.origin:
            watched += self.parts.of(
                "data", {"": data.spec.load}, data.origin, data.spec.name
            ).watched
            given = (
                data.defaults
                | data.values
                | ({"path": place(path, self._location.folder)} if path else {})
            )
            source = [data.spec.name, *(given.get(key) for key in source_keys(data.spec))]
        source_digest = digest(Describer()(source))
        return (
            dataset,
            facts.data_facts(dataset, contents, features, source_digest, data.spec.description),
            watched,
        )

    def _draw(
        self, settings: Settings, splitting: Splitting, dataset: Dataset, known: DataFacts
    ) -> tuple[list[Split], list[str], bool, DataFacts]:
        self._say(settings.dataset.label, known)
        splits = splitting.splits(dataset, settings.general.seed)
        partitions = [
            digest_arrays(s.train.astype(np.int64), s.test.astype(np.int64), s.seed) for s in splits
        ]
        by_time = all(looks_ahead(dataset, split.train, split.test) for split in splits)
        words = facts.splitting_in_words(settings, dataset, splits[0], by_time)
        if not facts.is_usual(dataset, splits[0]):  # Published scores are for the usual protocol.
            known = replace(known, references=[])
        self._say(
            settings.dataset.label,
            known := replace(known, partition=partitions[0], splitting=words),
        )
        return splits, partitions, by_time, known

    def _too_large(self, spec: SolverSpec, dataset: Dataset, n_train: int, limit: float) -> str:
        features, memory = dataset.X.shape[1], spec.memory
        assert memory
        sizes = [d * 10**power for power in range(1, 10) for d in (1, 2, 5)]
        fitting = [size for size in sizes if size < n_train and memory(size, features) <= limit]

        def fits(other: SolverSpec) -> bool:
            small = other.memory is not None and other.memory(n_train, features) <= limit
            return small and not skip_reason(other, {}, dataset, n_train)

        others = [name for name, other in self._registry.solvers.items() if fits(other)][:3]
        remedies = [f"set protocol.train_size={size}" for size in fitting[-1:]]
        remedies += [f"use a solver that fits, such as {', '.join(others)}"] if others else []
        remedies += [f"use {spec.instead}"] if spec.instead and not others else []
        need = f"need about {(gigabytes := memory(n_train, features) / 1e9):,.3g} GB of memory"
        why = f"{need}, and the limit is {limit / 1e9:.3g} GB"
        if gigabytes == np.inf:
            why = f"of {features:,} features are more than it takes"
        return (
            f"{n_train:,} training rows {why}: {', or '.join(remedies) or 'raise protocol.memory'}"
        )
