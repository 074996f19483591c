"""Writes records. Every step can be repeated, so a kill at any point is mended by a retry."""

from __future__ import annotations

import json
import math
import re
import shutil
import socket
import statistics
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ordbench.records import COSTS, RunRecord, Status, is_replaced
from ordbench.store import schema
from ordbench.store.pens import Marks, Pen, pen_for
from ordbench.store.schema import StoredRun
from ordbench.store.store import Store
from ordbench.store.tables import NAME_TAG, Point, Tables

MODEL = "model"
NOTE_TAG = "mlflow.note.content"
NO_SCORE = "**Not finished, so it has no score.** Each split/ value is of one split alone.\n\n"
MOST_TRACE_POINTS = 200
MLFLOW_STATUS = {
    Status.FINISHED: "FINISHED",
    Status.RUNNING: "RUNNING",
    Status.INTERRUPTED: "KILLED",
}


def start(store: Store, record: RunRecord) -> RunRecord:
    """Create the record's run, and return the record with its id."""
    experiment = store.experiment_id(record.experiment, create=True)
    tags = _tags(record := replace(record, running=True)) | {NAME_TAG: record.name}
    with pen_for(store) as pen:
        run = pen.create_run(experiment, tags, "RUNNING")
    store.stored[run.id] = run
    return replace(record, id=run.id)


def write(store: Store, record: RunRecord, trace: Sequence[Sequence[float | None]] = ()) -> None:
    """Bring the run up to the record. Nothing is sent that the store already has."""
    run, experiment = store.stored[record.id], store.experiment_id(record.experiment)
    before = schema.to_record(run, record.experiment)
    assert before
    wanted = {schema.CAUSE_TAG: None} | _tags(record)
    tags = {key: value for key, value in wanted.items() if run.tags.get(key) != value}
    points = [*_trace(trace), *_steps(record, before)]
    scored = not record.running and tags.keys() - {schema.ASKED_TAG} and (before.running or points)
    with pen_for(store) as pen:
        if not run.params:
            pen.describe(experiment, run.id, _params(record), _dataset(record))
        if not run.params and record.metrics and not store.location.file:
            # Compare opens on the metric that a server got first, which must not be one split's.
            pen.add_metrics(run.id, [(compared(next(iter(record.metrics))), math.nan, 0)], 1)
        # With the time of the run, a value that is delivered twice is stored once.
        pen.add_metrics(run.id, points, record.asked)
        _change(store, pen, run, tags, _scores(record) if scored else {})
        if (status := _status(record)) != run.status:
            pen.set_status(run.id, status)
    store.stored[run.id] = replace(store.stored[run.id], status=status, params=record.key.params)


def _change(
    store: Store,
    pen: Pen,
    run: StoredRun,
    tags: Mapping[str, str | None],
    metrics: Mapping[str, float | None],
) -> None:
    pen.change(run, Marks(None, tags, metrics))
    kept = {key: value for key, value in {**run.tags, **tags}.items() if value is not None}
    store.stored[run.id] = replace(run, tags=kept)


def add_whole(
    tables: Tables,
    experiment_id: str,
    record: RunRecord,
    tags: Mapping[str, str] | None = None,
    trace: Sequence[Point] = (),
) -> str:
    """Put a run that has ended in a SQLite store, under its id. Returns its artifacts' URI."""
    start = int(record.created * 1000)
    own = {**_tags(record), NAME_TAG: record.name, **(tags or {})}
    seconds = sum(split.measures.get("train_seconds", 0) for split in record.finished)
    run = StoredRun(record.id, start, _status(record), "", {}, own)
    uri = tables.add_run(experiment_id, run, start + int(seconds * 1000))
    tables.describe(experiment_id, run.id, _params(record), _dataset(record))
    points = [(key, value, 0) for key, value in _scores(record).items() if value is not None]
    tables.add_metrics(run.id, [*points, *_steps(record, None), *trace])
    return uri


def mark_replaced(store: Store, runs: Sequence[RunRecord], why: str) -> None:
    """Tag the runs that others among them replace, for the UI's filter and users' own."""
    with pen_for(store) as pen:
        for record in runs:
            run, replaced = store.stored[record.id], is_replaced(record, runs)
            if replaced != (schema.SUPERSEDED_TAG in run.tags):
                _change(store, pen, run, {schema.SUPERSEDED_TAG: why if replaced else None}, {})


def mark_interrupted(store: Store, run_id: str) -> None:
    cause = "Its process ended before the run did"
    tags = {schema.STATUS_TAG: Status.INTERRUPTED.value, schema.CAUSE_TAG: cause}
    with pen_for(store) as pen:
        _change(store, pen, store.stored[run_id], tags, {})
        pen.set_status(run_id, "KILLED")


def log_files(store: Store, run_id: str, files: Mapping[str, Path | str]) -> None:
    """Store files, folders or texts under the given paths."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = store.local_folder(run_id)
        for name, source in files.items():
            (target := Path(folder or scratch, name)).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(source, str):
                target.write_text(source, encoding="utf-8")
            elif source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True)
            else:
                shutil.copyfile(source, target)
        if files and not folder:
            store.client.log_artifacts(run_id, scratch)


def log_model(store: Store, record: RunRecord, pickle_file: Path) -> None:
    """As the run's artifact, for "runs:/ID/model", and by the run's name, for the Models page."""
    from mlflow.entities import LoggedModelOutput

    from ordbench.store.models import save_model

    client, name = store.client, model_name(record)
    with tempfile.TemporaryDirectory() as scratch:
        save_model(pickle_file, folder := Path(scratch, MODEL))
        log_files(store, record.id, {MODEL: folder})
        experiment = store.experiment_id(record.experiment)
        logged = _logged_model(store, record) or client.create_logged_model(
            experiment, name, record.id
        )
        client.log_model_artifacts(logged.model_id, str(folder))
    client.log_outputs(record.id, [LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, "READY")


def model_name(record: RunRecord) -> str:
    return re.sub(r"""[/:.%"']""", "_", record.name)


def has_model(store: Store, record: RunRecord) -> bool:
    logged = _logged_model(store, record)
    with tempfile.TemporaryDirectory() as scratch:
        kept = store.fetch(record.id, f"{MODEL}/MLmodel", Path(scratch, "MLmodel"))
    return kept and logged is not None and logged.status == "READY"


def _logged_model(store: Store, record: RunRecord) -> Any:
    experiment = store.experiment_id(record.experiment)
    found = store.client.search_logged_models([experiment], f"source_run_id = '{record.id}'")
    return next(iter(found), None)


def _status(record: RunRecord) -> str:
    return MLFLOW_STATUS.get(record.verdict[0], "FAILED")


def _params(record: RunRecord) -> dict[str, str]:
    return {_key(key): value for key, value in record.key.params.items()}


def _tags(record: RunRecord) -> dict[str, str]:
    status, cause = record.verdict
    tags = schema.to_tags(record) | {
        schema.STATUS_TAG: status.value,
        "versions": ", ".join(f"{name} {number}" for name, number in record.versions.items()),
        "mlflow.source.name": "ordbench run" if record.command else "ordbench.run_study",
        "mlflow.source.type": "LOCAL",
    }
    tags |= {schema.CAUSE_TAG: cause} if cause else {}
    tags |= {schema.HOST_TAG: socket.gethostname()} if record.running else {}
    if command := record.command:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
        warning = NO_SCORE * (len(record.finished) < record.planned)
        tags[NOTE_TAG] = f"{warning}To repeat this run:\n\n{fence}\n{command}\n{fence}"
    for name in dict.fromkeys(name for split in record.finished for name in split.chosen):
        values = [split.chosen.get(name, "-") for split in record.finished]
        text = ", ".join(f"{v:.4g}" if isinstance(v, float) else str(v) for v in values)
        tags[_key(f"chosen.{name}")] = text[: schema.LONGEST_TAG]
    if known := [split.converged for split in record.finished if split.converged is not None]:
        tags["converged"] = "yes" if all(known) else f"{sum(known)} of {len(known)} splits"
    return tags


def _steps(record: RunRecord, before: RunRecord | None) -> Iterator[Point]:
    for split in record.finished:
        stored = before and before.splits.get(split.index)
        known = stored.metrics | stored.measures if stored else {}
        for name, value in (split.metrics | split.measures).items():
            if (name in split.metrics or name in COSTS) and str(known.get(name)) != str(value):
                yield f"split/{name}", value, split.index


def _trace(trace: Sequence[Sequence[float | None]]) -> Iterator[Point]:
    stride = max(1, math.ceil(len(trace) / MOST_TRACE_POINTS))
    for step, point in enumerate(trace):
        if step % stride == 0 or step == len(trace) - 1:
            for name, value in zip(("seconds", "objective", "gap"), point, strict=False):
                if value is not None:
                    yield f"trace/{name}", value, step


def compared(metric: str) -> str:
    """The key of a run's mean over the splits that it shares with its rivals."""
    return _key(f"compared/{metric}")


def _dataset(record: RunRecord) -> dict[str, str]:
    """The fields of MLflow's Dataset."""
    params, data = record.key.params, record.data
    return {
        "name": params["dataset"][:500],
        "digest": data.contents[:8],
        "source_type": "code",
        "source": json.dumps({"tags": {"dataset": params.get("dataset.name", params["dataset"])}}),
        "profile": json.dumps({"num_rows": data.rows, "num_features": data.features}),
    }


def _scores(record: RunRecord) -> Mapping[str, float | None]:
    """Only of all the planned splits. None withdraws one."""
    if len(record.finished) == record.planned:
        return means(record)
    return dict.fromkeys(means(record)) if record.settled else {}


def means(record: RunRecord) -> dict[str, float]:
    """Over the finished splits."""
    splits, values = record.finished, {}
    for name in dict.fromkeys(
        name for split in splits for name in [*split.metrics, *split.metric_errors]
    ):
        scores = [split.metrics.get(name, math.nan) for split in splits]
        mean = values[f"test/{name}"] = statistics.fmean(scores)
        spread = len(scores) > 1 and math.isfinite(mean)
        values[f"test/{name}_std"] = statistics.stdev(scores) if spread else math.nan
    for name in COSTS:
        if measured := [split.measures[name] for split in splits if name in split.measures]:
            values[name] = max(measured) if name == "peak_memory_mb" else statistics.fmean(measured)
    return values


def _key(name: str) -> str:
    """One key that MLflow refuses would lose the whole batch."""
    return re.sub(r"[^\w.\- /]", "_", name)[:250]
