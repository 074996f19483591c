"""A whole study, from configs to results. The command line and `run_study` both call this."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from ordbench.config.keys import Config
from ordbench.config.settings import settings_for
from ordbench.errors import InputError
from ordbench.identity.basis import with_edits
from ordbench.identity.sources import is_installed
from ordbench.records import RunRecord, Status
from ordbench.registry import Registry
from ordbench.report.comparison import Comparison, compare
from ordbench.report.terminal import print_summary
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.display import Display
from ordbench.study.plan import Planner, Skip
from ordbench.study.runner import Runner, rehearse_all
from ordbench.study.standing import kept_current
from ordbench.workers.machine import usable_memory, workers_and_lanes
from ordbench.workers.nursery import Nursery
from ordbench.workers.pool import Pool


@dataclass(frozen=True)
class Outcome:
    """`ok` is false when a split did not finish, or a pair that could work was refused."""

    comparison: Comparison
    ok: bool


class Study:
    """Checks the configs and loads the data. Nothing is stored until it runs."""

    def __init__(
        self,
        configs: Sequence[Config],
        registry: Registry,
        display: Display,
        memory: float | None = None,
    ) -> None:
        self.display = display
        runs, notes = settings_for(configs, registry)
        self.configs = dict(zip(runs, configs, strict=True))
        locations = {locate(settings.general.uri) for settings in runs}
        if len(locations) > 1:
            raise InputError(
                "One command writes to one store. If the path holds a comma, quote it: "
                """"tracking.uri='a,b/mlflow.db'"."""
            )
        if len({settings.general.workers for settings in runs}) > 1:
            raise InputError("One command has one number of workers.")
        self.location = locations.pop()
        self._planner = Planner(registry, self.location, display.dataset, memory or usable_memory())
        self.plans, self.skips = self._planner.plan(runs)
        if not self.plans:
            first = {skip.reason: skip for skip in reversed(self.skips)}
            raise InputError("\n".join(map(str, reversed(first.values()))))
        for note in notes:
            display.say(note)
        self._say_skips(self.skips)

    def run(self, compute: Callable[[Study], list[RunRecord]]) -> Outcome:
        """Compute, here or through a launcher, and print the table."""
        experiments = [plan.record.experiment for plan in self.plans]
        with kept_current(self.location, experiments, self.display.say):
            records = compute(self)
        comparison = compare(with_edits(records, self.location.folder))
        self.display.say("")
        if records:
            print_summary(comparison.results, self.display.console)
        self._say_skips([skip for skip in self.skips if skip.fault])
        if stored := self.display.stored:
            self.display.say(f"{stored} of {len(self.plans)} runs were already stored.")
        finished = sum(record.verdict[0] == Status.FINISHED for record in records)
        faults = self.display.stops + sum(skip.fault for skip in self.skips)
        return Outcome(comparison, finished == len(self.plans) and not faults)

    def compute(self, nursery: Nursery, cores: int | None = None) -> list[RunRecord]:
        threads = max(plan.settings.general.threads for plan in self.plans)
        workers = self.plans[0].settings.general.workers
        splits = sum(len(plan.splits) for plan in self.plans)
        size, lanes = workers_and_lanes(workers, threads, splits, cores)
        modules = self._planner.parts.sources.modules.items()
        sources = {path: module.source for path, module in modules if not is_installed(path)}
        records = [plan.record for plan in self.plans]
        with self.display.progress(records), closing(Pool(nursery, size, sources)) as pool:
            if self.location.file and not self.location.file.exists():
                rehearse_all(pool, self.plans)
            store = Store(self.location, create=True)
            return Runner(store, pool, self.display, lanes).run(self.plans)

    def _say_skips(self, skips: Sequence[Skip]) -> None:
        for skip in skips:
            verb, style = ("Refused", "red") if skip.fault else ("Skipped", "yellow")
            self.display.say(f"{verb} {skip}", style)
