"""What a fit on all rows makes of a study's keys, and the command for a study's winner."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ordbench.config.keys import Config, General
from ordbench.config.settings import Settings, settings_for
from ordbench.errors import InputError
from ordbench.protocol.datasets import one_copy
from ordbench.protocol.estimators import probability_switches
from ordbench.registry import Registry
from ordbench.report.comparison import Comparison
from ordbench.specs import Need
from ordbench.store.location import locate
from ordbench.study.display import Display
from ordbench.study.plan import Plan, Planner
from ordbench.study.resume import memory_limit

# The protocol's keys that shape only the held-out scores.
HELD_OUT_KEYS = ("repeats", "test_size", "folds")
# A study's keys that are about its store, or that were chosen for splits and not for all rows.
STUDY_KEYS = (
    "tracking.",
    *(f"protocol.{key}=" for key in ("repeats", "train_size", "test_size", "timeout", "memory")),
)
MOST_WINNERS = 4


def refuse_tracking(keys: Iterable[str]) -> None:
    for key in keys:
        if key.startswith("tracking"):
            raise InputError(f"{key} is for studies. A fit writes only its folder: leave it out.")


def plan_final(
    configs: Sequence[Config], registry: Registry, display: Display, holds_out: bool
) -> tuple[Plan, list[str]]:
    """The plan, whose splits are for the held-out scores, and notes on idle keys."""
    if len(configs) != 1:
        raise InputError(
            f"A model is one solver on one data set, and this asks for {len(configs)}: choose one, "
            "or compare them in a study first. A list is written key=[a,b]."
        )
    [settings], notes = settings_for(configs, registry)
    if settings.general.experiment != General().experiment or settings.general.uri:
        notes.append("The experiment's tracking keys do not apply to a fit.")
    given = settings.protocol.values
    if "train_size" in given:
        raise InputError("A fit takes all rows: leave out protocol.train_size, or set it to null.")
    for key in () if holds_out else sorted(given.keys() & HELD_OUT_KEYS):
        raise InputError(
            f"protocol.{key} is for the held-out scores of the model's page: give out=."
        )
    planner = Planner(registry, locate(Path.cwd()), display.dataset, math.inf)
    plans, skips = planner.plan([_for_planner(settings, registry)])
    if skips:
        raise InputError(str(skips[0]))
    plan = replace(plans[0], settings=settings)
    if reason := too_large(plan):
        raise InputError(f"{settings.title}: {reason}")
    return plan, notes


def _for_planner(settings: Settings, registry: Registry) -> Settings:
    """With one repeat unless more are asked for. `too_large` checks the limits, for all rows."""
    solver, protocol = settings.solver, settings.protocol
    if "repeats" in protocol.defaults:
        protocol = replace(protocol, values={"repeats": 1} | protocol.values)
    metric = registry.metrics.get(settings.general.metric or "")
    if metric and Need.PROBABILITIES in metric.needs and not solver.fault:
        switches = probability_switches(solver.spec, solver.values)
        solver = replace(solver, values=solver.values | switches)
    return replace(
        settings,
        solver=replace(solver, spec=replace(solver.spec, max_rows=None)),
        protocol=protocol,
        general=replace(settings.general, memory=None),
    )


def memory_needed(plan: Plan) -> float:
    estimate = plan.settings.solver.spec.memory
    return estimate(len(one_copy(plan.dataset)), plan.dataset.X.shape[1]) if estimate else 0


def too_large(plan: Plan) -> str | None:
    """Why the solver cannot take all rows, if it cannot."""
    spec, n_rows = plan.settings.solver.spec, len(one_copy(plan.dataset))
    remedy = f"use {spec.instead or 'another solver'}"
    if spec.max_rows and n_rows > spec.max_rows:
        return f"it takes at most {spec.max_rows:,} rows, and there are {n_rows:,}: {remedy}"
    if (needed := memory_needed(plan)) > (limit := memory_limit(plan)):
        return (
            f"all {n_rows:,} rows need about {needed / 1e9:,.3g} GB of memory, and the limit is "
            f"{limit / 1e9:.3g} GB: {remedy}, or raise protocol.memory"
        )
    return None


def winners(comparison: Comparison, plans: Sequence[Plan]) -> Iterator[str]:
    """Lines that say how to fit each data set's best solver on all rows."""
    by_key = {plan.record.key.digest: plan for plan in plans}
    cells = {cell.run.id: cell for cell in comparison.cells}
    results = comparison.results
    rows = list(results[results["comparable"] & results["ranked"]].groupby("dataset", sort=False))
    for _, row in rows[:MOST_WINNERS]:
        metric = next(iter(cells[row["run_id"].iloc[0]].run.metrics))
        scores = row[row["metric"] == metric]
        losses = scores["value"].where(scores["better"] == "lower", -scores["value"])
        for run_id in losses.groupby(scores["run_id"], sort=False).mean().sort_values().index:
            cell = cells[run_id]
            if not (plan := by_key.get(cell.run.key.digest)) or not plan.record.command:
                break
            if reason := too_large(plan):
                yield f"{cell.solver} cannot be fitted on all of {cell.dataset}: {reason}"
                continue
            name = "model" if len(rows) == 1 else re.sub(r"\W+", "_", f"model {cell.dataset}")
            which = "" if len(rows) == 1 else f" on {cell.dataset}"
            yield f"Fit the best{which}: {_fit_command(plan.record.command, name[:60])}"
            break
    if len(rows) > MOST_WINNERS:
        yield f"For the other {len(rows) - MOST_WINNERS}, give `ordbench fit` a run's keys."


def _fit_command(run_command: str, name: str) -> str:
    """Its folder is a new one, so that pasting it replaces no model in use."""
    names: Any = (name if number == 1 else f"{name}_{number}" for number in count(1))
    folder = next(own for own in names if not Path(own).exists())
    environment, _, keys = run_command.partition("ordbench run ")
    kept = [word for word in shlex.split(keys) if not word.startswith(STUDY_KEYS)]
    return environment + shlex.join(["ordbench", "fit", "--out", folder, *kept])
