"""Runs plans: keeps the workers fed, and moves finished splits into the store."""

from __future__ import annotations

import json
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ordbench.config.settings import full_config
from ordbench.errors import InputError
from ordbench.identity.values import Describer
from ordbench.protocol.diagnostics import LONGEST_MESSAGE
from ordbench.records import RunRecord, SplitResult, Status
from ordbench.specs import Dataset
from ordbench.store import writer
from ordbench.store.store import Store, StoreError
from ordbench.study import resume
from ordbench.study.delivery import deliver, recover, settle
from ordbench.study.display import Display
from ordbench.study.outbox import VOUCHED, Outbox, Parcel
from ordbench.study.plan import Plan
from ordbench.study.work import Clock, Work, rehearse
from ordbench.workers.interrupts import deferred_interrupts
from ordbench.workers.pool import Call, Pool, Stop

TICK_SECONDS = 0.1
# A long run's finished splits reach the store this often. Until then they wait in the outbox.
WRITE_SECONDS = 2.0


@dataclass(eq=False)
class _Claim:
    """What this process holds while it works on a plan."""

    plan: Plan
    outbox: Outbox
    record: RunRecord
    others: list[RunRecord]
    written: float


class Runner:
    def __init__(self, store: Store, pool: Pool, display: Display, lanes: int) -> None:
        self._store, self._pool, self._display, self._lanes = store, pool, display, lanes
        self._history = resume.History(store)
        self._calls: dict[Future[Stop | None], tuple[_Claim, Work]] = {}
        self._claims: list[_Claim] = []
        self._records: dict[Plan, RunRecord] = {}

    def run(self, plans: Sequence[Plan]) -> list[RunRecord]:
        """A run that another process is at work on is waited for."""
        waiting, self._began = deque(plans), plans[0].record.asked
        with deferred_interrupts() as check_interrupt:
            try:
                with self._store.explained():
                    settle(self._store, self._display)
                    while waiting or self._claims:
                        check_interrupt()
                        self._step(waiting)
            except StoreError as error:
                kept = "Finished splits are kept: repeat the command to go on from them."
                raise StoreError(f"{error}. {kept}") from error
            finally:
                self._pool.close()
                self._abandon()
        return [self._records[plan] for plan in plans]

    def _step(self, waiting: deque[Plan]) -> None:
        opened = len(self._calls) < 2 * self._pool.size and self._open_next(waiting)
        if not opened and not self._calls:
            self._display.waiting(len(waiting))
            time.sleep(TICK_SECONDS)
        done, _ = wait(self._calls, 0 if opened else TICK_SECONDS, FIRST_COMPLETED)
        for future in done:
            claim, work = self._calls.pop(future)
            if stop := future.result():
                _record_stop(work, stop)
                self._display.stopped(claim.record, work.split.index, stop.cause)
            self._display.advance(1)
        busy = {claim for claim, _ in self._calls.values()}
        for claim in list(self._claims):
            if claim not in busy:
                self._close(claim)
            elif time.monotonic() - claim.written > WRITE_SECONDS:
                claim.written = time.monotonic()
                claim.record, _ = deliver(self._store, claim.record, claim.outbox)
        self._display.working_on([claim.record for claim in self._claims])

    def _open_next(self, waiting: deque[Plan]) -> bool:
        for _ in range(len(waiting)):
            plan = waiting.popleft()
            outbox = Outbox.of(self._store.location, plan.record)
            if outbox.claim():
                try:
                    self._open(plan, outbox)
                except BaseException:
                    outbox.release()
                    raise
                return True
            waiting.append(plan)
        return False

    def _open(self, plan: Plan, outbox: Outbox) -> None:
        store, history, general = self._store, self._history, plan.settings.general
        recover(store, outbox, self._display)
        relatives = history.relatives(plan)
        stored = None if general.fresh else history.resumed(plan, relatives)
        why = "" if stored else history.why_new(plan, relatives, self._began)
        record = stored or writer.start(store, plan.record)
        left = history.left(plan, record)
        claim = _Claim(
            plan,
            outbox,
            record,
            [run for run in relatives if run.id != record.id],
            time.monotonic(),
        )
        self._claims.append(claim)
        if left:
            claim.record = record = replace(record, running=True)
            outbox.address(record)
            writer.write(store, record)
        for index in left:
            parcel, split = Parcel(outbox.folder, index), plan.splits[index]
            blank = SplitResult(
                index, Status.RUNNING, plan.partitions[index], len(split.train), len(split.test)
            )
            result = blank if left[index] in (resume.ADD, resume.RETRY) else record.splits[index]
            if left[index] == resume.RESCORE and not _fetch_predictions(store, record, parcel):
                left[index] = resume.REFIT
            saves = (
                general.save_model
                and index == 0
                and left[index] not in (resume.RESCORE, resume.TRACE)
            )
            work = Work(
                plan.recipe,
                split,
                result,
                parcel,
                resume.scorers_of(plan),
                saves,
                general.threads,
                min(self._lanes, general.folds),
            )
            self._calls[self._pool.submit(_call(work, plan, parcel["txt"]))] = (claim, work)
        if left:
            config = Describer()(full_config(plan.settings)) | json.loads(record.as_json())
            writer.log_files(
                store, record.id, {"config.json": json.dumps(config, indent=2, ensure_ascii=False)}
            )
        self._display.opened(plan.record, len(left), resume.in_words(left) if stored else why)

    def _close(self, claim: _Claim) -> None:
        self._claims.remove(claim)
        try:
            record, _ = deliver(self._store, replace(claim.record, running=False), claim.outbox)
            why = resume.why_replaced(claim.plan, claim.others)
            writer.mark_replaced(self._store, [record, *claim.others], why)
            claim.outbox.clear()
        finally:
            claim.outbox.release()
        self._records[claim.plan] = record = record.first(len(claim.plan.splits))
        self._display.closed(record, worked=claim.record.running)

    def _abandon(self) -> None:
        """Close what is open after an interruption. What cannot be stored stays in the outbox."""
        with suppress(InputError), self._store.explained():
            while self._claims:
                self._close(self._claims[0])
        for claim in self._claims:
            claim.outbox.release()


def rehearse_all(pool: Pool, plans: Sequence[Plan]) -> None:
    """Have the workers compile unlike solvers while a first store is made, which takes seconds."""
    by_solver = {str(plan.recipe.solver.estimator): plan for plan in plans}
    for plan in list(by_solver.values())[: 2 * pool.size]:
        pool.submit(_call(partial(rehearse, plan.recipe, plan.splits[0]), plan, Path(os.devnull)))


def _call(function: Callable[[Dataset, Clock], None], plan: Plan, log: Path) -> Call:
    general, memory = plan.settings.general, resume.memory_limit(plan)
    limits = general.timeout, memory, plan.expected_memory
    return Call(function, plan.dataset, log, general.threads, *limits)


def _fetch_predictions(store: Store, record: RunRecord, parcel: Parcel) -> bool:
    file = parcel["parquet"]
    # A Parquet file that has been cut short lacks its closing mark.
    return store.fetch(record.id, f"predictions/{file.name}", file) and file.read_bytes().endswith(
        b"PAR1"
    )


def _record_stop(work: Work, stop: Stop) -> None:
    """Record a split whose worker could not. A result that was already stored stands."""
    if work.parcel["seal"].exists() or work.result.status == Status.FINISHED:
        return
    work.parcel.discard(*VOUCHED)
    with work.parcel["txt"].open("a") as log:
        print(stop.cause, file=log)
    message = stop.cause[:LONGEST_MESSAGE]
    work.parcel.seal(replace(work.result, status=stop.status, message=message, limit=stop.limit))
