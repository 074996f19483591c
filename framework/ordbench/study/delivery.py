"""Moves splits from outboxes into the store, and closes what dead processes left open."""

from __future__ import annotations

import json
import socket
from dataclasses import replace
from pathlib import Path

from ordbench.errors import InputError
from ordbench.records import RunRecord
from ordbench.report.run_figure import run_figure
from ordbench.store import schema, writer
from ordbench.store.location import SERVER_REMEDY
from ordbench.store.store import Store
from ordbench.study.display import Display
from ordbench.study.outbox import Outbox


def deliver(store: Store, record: RunRecord, outbox: Outbox) -> tuple[RunRecord, int]:
    """Store the sealed parcels, and discard them. Returns the new record and their number."""
    opened = {parcel: contents for parcel in outbox.sealed() if (contents := parcel.unseal())}
    files: dict[str, Path | str] = {}
    for parcel in opened:
        for suffix, folder in (("txt", "logs"), ("parquet", "predictions")):
            if parcel[suffix].exists() and parcel[suffix].stat().st_size:
                files[f"{folder}/{parcel[suffix].name}"] = parcel[suffix]
        if parcel["sketch"].exists():
            files[schema.SKETCH] = parcel["sketch"]
            files |= run_figure(json.loads(parcel["sketch"].read_bytes()))
        if parcel["model"].exists():
            writer.log_model(store, record, parcel["model"])
    writer.log_files(store, record.id, files)
    record = record.with_splits(result for result, _ in opened.values())
    writer.write(store, record, [step for _, trace in opened.values() for step in trace])
    for parcel in opened:
        parcel.discard()
    return record, len(opened)


def recover(store: Store, outbox: Outbox, display: Display) -> None:
    """Store what a dead process left in an outbox that this one has claimed."""
    if not outbox.folder.exists():
        return
    sent, waiting, delivered = outbox.addressee(), len(outbox.sealed()), 0
    runs = store.runs(None, schema.KEY_TAG, sent.key.pathless) if sent else []
    for run in [run for run in runs if sent and run.id == sent.id]:
        record, delivered = deliver(store, replace(run, running=False), outbox)
        others = [
            other for other in runs if other is not run and other.experiment == run.experiment
        ]
        writer.mark_replaced(store, [record, *others], "it was computed again")
    outbox.clear()
    display.recovered(delivered, waiting - delivered)


def settle(store: Store, display: Display) -> None:
    """Close the runs of dead processes, keeping their splits."""
    location = store.location
    for outbox in Outbox.all(location):
        if outbox.claim():
            try:
                recover(store, outbox, display)
            finally:
                outbox.release()
    for run in store.runs(status="RUNNING"):
        host = store.stored[run.id].tags[schema.HOST_TAG]
        here, outbox = host == socket.gethostname(), Outbox.of(location, run)
        if not here and location.file is None:
            continue  # Only its own machine can tell whether it is alive.
        if outbox.claim():
            try:
                if run.id in [still.id for still in store.runs(status="RUNNING")]:
                    writer.mark_interrupted(store, run.id)
            finally:
                outbox.release()
        elif not here:
            raise InputError(f"{location} is in use on {host}. {SERVER_REMEDY}")
