"""Fits one model in workers, under a study's limits, and saves it with its page."""

from __future__ import annotations

import pickle
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ordbench.config.keys import Config
from ordbench.modelling.jobs import Fitted, HeldOut, Job, tune_and_fit
from ordbench.modelling.outputs import model_folder, require_free_folder
from ordbench.modelling.planning import memory_needed, plan_final
from ordbench.protocol.datasets import one_copy
from ordbench.protocol.splits import Split
from ordbench.registry import Registry
from ordbench.study.display import Display
from ordbench.study.plan import Plan
from ordbench.study.resume import memory_limit
from ordbench.workers.interrupts import deferred_interrupts
from ordbench.workers.machine import workers_and_lanes
from ordbench.workers.nursery import Nursery
from ordbench.workers.pool import Call, Pool

PAGE = "model.html"
TICK_SECONDS = 0.1
LOG_LETTERS = 3000


class FitError(RuntimeError):
    """A fit raised, or was stopped at a limit. A note holds the end of what it printed."""


def fit_final(
    configs: Sequence[Config],
    registry: Registry,
    display: Display,
    nursery: Nursery | None,
    out: Path | None,
) -> tuple[Plan, Fitted]:
    """With `out`, the model is also scored on held-out rows, and saved there with its page.

    With no `nursery`, and so no `out`, it is fitted in this process, under no limits.
    """
    if out:
        require_free_folder(out)
    plan, notes = plan_final(configs, registry, display, holds_out=bool(out))
    rows = one_copy(plan.dataset)
    for note in notes:
        display.say(note)
    display.say(f"Fitting {plan.settings.solver.label} on all {len(rows):,} rows.")
    whole = Split(0, plan.splits[0].seed, rows, np.zeros(0, np.intp))
    with tempfile.TemporaryDirectory() as scratch:
        model = out and Path(scratch, "model")
        if nursery:
            splits = [whole, *(plan.splits if out else ())]
            fitted, *held_out = _compute(plan, splits, nursery, display, Path(scratch), model)
        else:
            with threadpool_limits(plan.settings.general.threads):
                fitted = tune_and_fit(plan.recipe, plan.dataset, rows, whole.seed)
        for remark in fitted.remarks:
            display.say(f"warning: {remark}", "yellow")
        if out and model:
            _publish(plan, fitted, held_out, model, out, display)
    return plan, fitted


def _compute(
    plan: Plan,
    splits: list[Split],
    nursery: Nursery,
    display: Display,
    scratch: Path,
    model: Path | None,
) -> list[Any]:
    general = plan.settings.general
    size, lanes = workers_and_lanes(general.workers, general.threads, len(splits))
    lanes = min(lanes, general.folds)
    limits = general.threads, general.timeout, memory_limit(plan), memory_needed(plan)
    live = display.console.is_terminal and not display.console.quiet
    with (
        deferred_interrupts() as check_interrupt,
        closing(Pool(nursery, size)) as pool,
        display.console.status("tuning and fitting") if live else nullcontext(),
    ):
        jobs = [
            Job(plan.recipe, split, general.threads, lanes, scratch / f"{number}.pkl", model)
            for number, split in enumerate(splits)
        ]
        pending = {
            pool.submit(Call(job, plan.dataset, job.answer.with_suffix(".txt"), *limits)): job
            for job in jobs
        }
        if model:
            import_module("ordbench.modelling.page")  # while there is nothing else to do
        while pending:
            check_interrupt()
            for future in wait(pending, TICK_SECONDS, FIRST_COMPLETED).done:
                job = pending.pop(future)
                if stop := future.result():
                    raise _failure(plan, job, stop.cause)
        return [pickle.loads(job.answer.read_bytes()) for job in jobs]


def _failure(plan: Plan, job: Job, cause: str) -> FitError:
    rows = f"held-out split {job.split.index}" if len(job.split.test) else "all rows"
    error = FitError(f"{plan.settings.title}, {rows}: {cause}")
    log = job.answer.with_suffix(".txt")
    error.add_note(log.read_text(errors="replace")[-LOG_LETTERS:] if log.exists() else "")
    return error


def _publish(
    plan: Plan, fitted: Fitted, held_out: list[HeldOut], model: Path, out: Path, display: Display
) -> None:
    from ordbench.modelling.page import describe
    from ordbench.report.page import render

    document = describe(plan, fitted, held_out)
    with model_folder(out) as draft:
        shutil.copytree(model, draft)
        (draft / PAGE).write_text(render(document), encoding="utf-8")
    for finding in document.findings:
        if finding not in fitted.remarks:
            display.say(finding)
    display.say(f"Saved in {out}. Its page is {out / PAGE}")
