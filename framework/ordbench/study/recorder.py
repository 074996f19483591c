"""A run's record before any split: its key, and the parts that its results will stand on."""

from __future__ import annotations

import platform
import time
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ordbench.config.command import WATCHING, asked_for, command_for, key_for, path_of
from ordbench.config.settings import Settings
from ordbench.identity.basis import Part, Parts
from ordbench.identity.values import Describer
from ordbench.protocol.estimators import columns_for, make_estimator
from ordbench.protocol.recipe import Recipe
from ordbench.records import DataFacts, MetricFacts, RunRecord, digest
from ordbench.registry import Registry
from ordbench.space import SearchSpace
from ordbench.specs import Dataset
from ordbench.store.location import DEFAULT_FILE, Location
from ordbench.study import facts
from ordbench.workers import machine


class Recorder:
    def __init__(self, parts: Parts, registry: Registry, location: Location) -> None:
        self._all, self._registry, self._location = parts, registry, location
        metrics, self._version = registry.metrics, version("ordbench")
        self._scorer = cache(lambda name: parts.of_metric(metrics[name], metrics.origins[name]))

    def record(
        self,
        settings: Settings,
        recipe: Recipe,
        dataset: Dataset,
        space: SearchSpace,
        known: DataFacts,
    ) -> RunRecord:
        values = asked_for(settings, self._location.folder)
        if settings.dataset.origin is None and not settings.dataset.changes["label"]:
            values["dataset.contents"] = known.contents[:8]  # Nothing else tells two arrays apart.
        origins = self._registry.metrics.origins
        scorers = {metric.name: self._scorer(metric.name) for metric in recipe.metrics}
        names = digest([str(name) for name in getattr(dataset.X, "columns", ())])
        parts = [
            Part("data", {"the data": known.contents, "the columns' names": names}),
            *self._parts(settings, space),
            *([scorers[recipe.metrics[0].name]] if space else []),
        ]
        items = [item for part in parts for item in part.versions.items()]
        libraries = {
            item.removeprefix("library "): v
            for item, v in sorted(items)
            if item.startswith("library ")
        }
        options = (settings.solver, settings.dataset, settings.protocol, settings.tuning)
        plugins = [
            o.file
            for o in [*(own.origin for own in options), *map(origins.get, scorers)]
            if o and o.file
        ]
        at_home = self._location.file == Path.cwd() / DEFAULT_FILE
        columns = columns_for(recipe.solver, recipe.params, dataset)
        watched = [file for part in [*parts, *scorers.values()] for file in part.watched]
        return RunRecord(
            experiment=settings.general.experiment,
            key=key_for(values, has_path=path_of(settings) is not None),
            name=settings.title,
            basis={part.name: part.versions for part in parts},
            data=replace(
                known,
                preprocessing=facts.preprocessing_in_words(dataset, recipe.standardize, columns),
            ),
            metrics={
                m.name: MetricFacts(
                    m.greater_is_better, m.description, *scorers[m.name].versions.values()
                )
                for m in recipe.metrics
            },
            planned=0,
            method=facts.method_facts(settings, space),
            watched=list({(file.part, file.path): file for file in watched}.values()),
            command=command_for(settings, plugins, None if at_home else str(self._location)),
            versions={
                "ordbench": self._version,
                "python": platform.python_version(),
                **libraries,
            },
            machine=machine.description(),
            created=(now := time.time()),
            asked=now,
        )

    def _parts(self, settings: Settings, space: SearchSpace) -> list[Part]:
        solver, splitter, tuner, of = (
            settings.solver,
            settings.protocol,
            settings.tuning,
            self._all.of,
        )
        spec = solver.spec
        estimator = make_estimator(
            spec, {k: v for k, v in solver.values.items() if k not in WATCHING}
        )
        kind = type(estimator)
        own = [kind, spec.estimator, spec.params, spec.carry_over] if solver.origin else [kind]
        name = spec.name if solver.origin else Describer()(kind)
        code = of(f"solver {name}", {"the solver's defaults": own}, solver.origin, name)
        search = {"the search space": [space, spec.max_tune_size, spec.carry_over]} if space else {}
        chosen = of(
            "settings",
            {"the solver's defaults": [estimator, spec.columns], **search},
            solver.origin,
        )
        functions = [splitter.spec.split, splitter.spec.folds]
        parts = [
            self._all.protocol,
            replace(code, versions=code.versions | self._all.libraries),
            replace(chosen, versions=dict(chosen.versions.items() - code.versions.items())),
            of(
                f"splitter {splitter.label}",
                {"the splitter": functions},
                splitter.origin,
                splitter.label,
            ),
        ]
        if space:
            functions = [tuner.spec.search, tuner.spec.space, tuner.spec.samples]  # type: ignore[list-item]
            parts.append(
                of(f"tuner {tuner.label}", {"the tuner": functions}, tuner.origin, tuner.label)
            )
        return parts
