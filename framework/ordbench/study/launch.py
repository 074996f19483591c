"""Hands a study's runs to one of Hydra's launchers, such as Slurm's or joblib's."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from unittest.mock import patch

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig
from rich.console import Console

from ordbench.config.composer import Sweep
from ordbench.config.hydra_loader import HydraLoader
from ordbench.config.keys import GROUPS, Config
from ordbench.errors import InputError, one_line
from ordbench.records import RunRecord
from ordbench.registry import discover
from ordbench.store import writer
from ordbench.store.location import SERVER_REMEDY
from ordbench.store.store import Store
from ordbench.study.delivery import settle
from ordbench.study.display import Display
from ordbench.study.plan import Plan
from ordbench.study.resume import History, why_replaced
from ordbench.study.study import Study
from ordbench.workers.nursery import Nursery

ON_THIS_MACHINE = ("JoblibLauncher", "LocalLauncher")


@dataclass(frozen=True)
class Remote:
    """The function that a launcher calls for each job. It returns an error's text, if any."""

    configs: Sequence[Config]
    cores: int | None

    def __call__(self, _: DictConfig) -> str | None:
        # Where jobs share our terminal they keep quiet. Elsewhere they print to their own log.
        display = Display(Console(quiet=self.cores is not None))
        try:
            with closing(Nursery(1)) as nursery:
                config = self.configs[HydraConfig.get().job.num]
                Study([config], discover(), display).compute(nursery, self.cores)
        except InputError as error:
            display.say(f"error: {error}")
            return str(error)
        return None


def job_memory(sweep: Sweep) -> float | None:
    """The bytes that a split may take on a cluster. Unless they are asked for, its node decides."""
    if sweep.launcher in (None, *ON_THIS_MACHINE):
        return None
    gigabytes = sweep.master.hydra.launcher.get("mem_gb")
    return 0.9 * gigabytes * 2**30 if gigabytes else math.inf


def launch(study: Study, sweep: Sweep, hydra: HydraLoader) -> list[RunRecord]:
    """Launch the runs that have work left, wait for them, and read all runs from the store."""
    here, display = sweep.launcher in ON_THIS_MACHINE, study.display
    if study.location.file and not here:
        raise InputError(SERVER_REMEDY)
    store = Store(study.location, create=True)
    history = History(store)

    def is_stored(plan: Plan) -> bool:
        relatives = history.relatives(plan)
        record = None if plan.settings.general.fresh else history.resumed(plan, relatives)
        if record is None or history.left(plan, record):
            return False
        writer.write(store, record)
        others = [run for run in relatives if run.id != record.id]
        writer.mark_replaced(store, [record, *others], why_replaced(plan, others))
        return True

    with store.explained():
        settle(store, display)
        plans = [plan for plan in study.plans if not is_stored(plan)]
    display.stored = len(study.plans) - len(plans)
    if plans:
        remote = Remote([_standalone(study, plan) for plan in plans], 1 if here else None)
        display.say(f"Launching {len(plans)} jobs. Their logs: {sweep.master.hydra.sweep.dir}")
        try:
            # Jobs inherit the environment, while their configs are written to a shared folder.
            with patch.dict(os.environ, MLFLOW_TRACKING_URI=study.location.uri):
                errors = hydra.launch(sweep.master, remote, len(plans))
        except Exception as error:
            errors = [f"The launcher failed with {one_line(error)[:1000]}"]
        for text in filter(None, errors):
            display.say_once(str(text), "red")
    records = []
    with store.explained():
        settle(store, display)
        for plan in study.plans:
            # The job's own record, since its node may have other versions than this machine.
            asked = plan.record
            own = [run for run in history.relatives(plan) if run.key.digest == asked.key.digest]
            if touched := [run for run in own if run.asked >= asked.asked]:
                latest = max(touched, key=lambda run: run.asked)
                records.append(replace(latest.first(asked.planned), created=asked.created))
            else:
                display.say(f"{asked.name}: its job stored nothing.", "red")
    return records


def _standalone(study: Study, plan: Plan) -> Config:
    """The run's config without the keys that only other runs of the sweep have."""
    config = dict(study.configs[plan.settings])
    config["tracking"] = {**config["tracking"], "uri": str(study.location)}
    for group in GROUPS:
        option = getattr(plan.settings, group)
        config[group] = {
            key: value for key, value in config[group].items() if key not in option.idle
        }
        config[group] |= option.values if group == "tuning" else {}
    return config
