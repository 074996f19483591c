"""A model's page: its data, its solver, its held-out scores, and what it relies on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from ordbench.modelling import figures
from ordbench.modelling.inspection import Reliance
from ordbench.modelling.jobs import Fitted, HeldOut
from ordbench.protocol.diagnostics import plain, said_by
from ordbench.protocol.scoring import Outputs, gather, score
from ordbench.protocol.splits import Split
from ordbench.records import SplitResult
from ordbench.report.document import Block, Bullets, Document, Section
from ordbench.report.figures.canvas import paper_style
from ordbench.report.formatting import counted, listed, mean_and_deviation, number
from ordbench.report.table import Entry, Table, table_of_words
from ordbench.specs import Predictions
from ordbench.study.plan import Plan

# The constant to beat is chosen on this many training rows.
CONSTANT_ROWS = 10_000


def describe(plan: Plan, fitted: Fitted, held_out: Sequence[HeldOut]) -> Document:
    data, metric = plan.record.data, plan.recipe.metrics[0]
    lead = metric.name
    scores = pd.DataFrame([part.result.metrics for part in held_out])
    constant = pd.DataFrame([_constant(plan, split, fitted.result) for split in plan.splits])
    reliance = held_out[0].reliance
    headline = f"{plan.settings.solver.label} predicts '{data.target}'"
    if lead in scores:
        headline += f" with a held-out {lead} of {number(scores[lead].mean())}"
        if lead in constant and np.isfinite(plain_score := constant[lead].mean()):
            lead_over = (scores[lead].mean() - plain_score) * (
                1 if metric.greater_is_better else -1
            )
            verdict = "where a constant scores" if lead_over > 0 else "no better than a constant's"
            headline += f", {verdict} {number(plain_score)}"
    findings = [f"{headline}.", _how_held_out(plan), *_leading(reliance), *fitted.remarks]
    with paper_style():
        sections = [
            Section("Held-out scores", list(_scores(plan, held_out, scores, constant))),
            Section("What it relies on", list(_reliance(plan, fitted, reliance))),
            Section("Data", list(_data(plan, fitted))),
            Section("Solver", list(_solver(plan, fitted))),
        ]
    return Document(f"A model: {plan.settings.title}", findings, sections)


def _how_held_out(plan: Plan) -> str:
    first, count = plan.splits[0], len(plan.splits)
    return (
        f"The saved model is fitted on all {plan.record.data.rows:,} rows. The scores are those of "
        f"a model made likewise from {len(first.train):,} rows, on {len(first.test):,} others"
        + (f", and on {counted(count - 1, 'more such split')}." if count > 1 else ".")
    )


def _leading(reliance: Reliance | str | None) -> Iterator[str]:
    if isinstance(reliance, Reliance):
        means, deviations = reliance.losses.mean(axis=1), reliance.losses.std(axis=1)
        # The leaders, down to the first whose lead over nothing may be luck.
        if names := [repr(name) for name in means.index[(means > deviations).cummin()][:3]]:
            yield f"It relies most on {listed(names)}."


def _constant(plan: Plan, split: Split, blank: SplitResult) -> dict[str, float]:
    """The held-out scores of the one answer that does best on the training rows."""
    dataset, metrics = plan.dataset, plan.recipe.metrics
    rows = split.train[:: -(-len(split.train) // CONSTANT_ROWS)]
    y = np.asarray(dataset.y)[rows]
    weights = None if dataset.weights is None else np.asarray(dataset.weights)[rows]
    if dataset.classes is None:
        answers, shares = [np.average(y, weights=weights), np.median(y)], None
    else:
        counts = np.bincount(y.astype(np.intp), weights, len(dataset.classes))
        answers, shares = list(np.argsort(-counts, kind="stable")), counts / counts.sum()

    def scored(answer: Any, on: np.ndarray, count: int | None = None) -> dict[str, float]:
        outputs: Outputs = {"y_pred": np.full(len(on), answer), "scores": np.zeros(len(on))}
        if shares is not None:
            outputs["probabilities"] = np.tile(shares, (len(on), 1))
        return score(blank, metrics[:count], gather(dataset, on, outputs)).metrics

    def loss(answer: Any) -> float:
        value = scored(answer, rows, 1).get(metrics[0].name, np.nan)
        return -value if metrics[0].greater_is_better else value

    found = scored(min(answers, key=loss), split.test)
    # A constant's kappa is zero, and not 1e-16.
    return found if shares is None else {name: round(v, 12) + 0.0 for name, v in found.items()}


def _scores(
    plan: Plan, held_out: Sequence[HeldOut], scores: pd.DataFrame, constant: pd.DataFrame
) -> Iterator[Block]:
    data, given = plan.record.data, _pooled([part.given for part in held_out])
    yield f"The rows are split {data.splitting}."
    rows = [
        [
            Entry(metric.name),
            Entry(metric.description),
            Entry("higher" if metric.greater_is_better else "lower"),
            *(Entry(_cell(table, metric.name)) for table in (scores, constant)),
        ]
        for metric in plan.recipe.metrics
        if metric.name in scores
    ]
    notes = ["The constant is the one answer that does best on the training rows."]
    if given.probabilities is not None:
        notes.append("Its probabilities are the classes' shares there.")
    if len(held_out) > 1:
        notes.append("Means and deviations are over the splits, whose rows are pooled below.")
    notes += [f"{name}: {error}." for name, error in held_out[0].result.metric_errors.items()]
    header = ["metric", "meaning", "better", "model", "constant"]
    yield Table("Scores", header, rows, notes=notes, text_columns=3, name="scores")
    if not data.classes:
        yield figures.against_truth(given, data.target).drawn()
        return
    counts = confusion_matrix(
        given.y_true, given.y_pred, labels=range(len(data.classes)), sample_weight=given.weights
    )
    what = "The number" if given.weights is None else "The total weight"
    note = f"{what} of held-out rows with each true and predicted class."
    yield _by_class("Confusion matrix", "confusion", counts, data.classes, note)
    if given.probabilities is None:
        yield "The solver gives no probabilities, so there is no calibration to show."
    else:
        yield figures.calibration(given, data.classes).drawn()


def _cell(table: pd.DataFrame, name: str) -> str:
    values = table.get(name, pd.Series([np.nan]))
    return mean_and_deviation(values.mean(skipna=False), values.std())


def _pooled(parts: list[Predictions]) -> Predictions:
    names = ("y_true", "y_pred", "probabilities", "weights")
    columns = {name: [getattr(part, name) for part in parts] for name in names}
    joined: Any = {k: np.concatenate(own) for k, own in columns.items() if own[0] is not None}
    return Predictions(**joined)


def _by_class(title: str, name: str, matrix: Any, classes: list[str], note: str) -> Table:
    def text(value: float) -> str:
        return number(value) if value % 1 else f"{value:,.0f}"

    rows = [
        [Entry(label), *(Entry(text(value), best=k == rank) for k, value in enumerate(values))]
        for rank, (label, values) in enumerate(zip(classes, matrix, strict=True))
    ]
    return Table(title, ["true \\ predicted", *classes], rows, notes=[note], name=name)


def _reliance(plan: Plan, fitted: Fitted, reliance: Reliance | str | None) -> Iterator[Block]:
    data = plan.record.data
    if not isinstance(reliance, Reliance):
        yield f"This could not be measured, as predicting from shuffled rows raised {reliance}"
        return
    if len(reliance.losses) < data.features:
        yield (
            f"Of the {data.features:,} columns, only the {len(reliance.losses)} most correlated "
            "with the target on the training rows were tried. Others may matter too."
        )
    yield figures.importance(reliance, plan.recipe.metrics[0].name).drawn()
    if reliance.curves:
        yield figures.dependence(reliance, fitted.pipeline, data.target).drawn()


def _data(plan: Plan, fitted: Fitted) -> Iterator[Block]:
    data = plan.record.data
    names = [repr(str(name)) for name in fitted.pipeline.preprocessor.columns_ or ()]
    sentences = [
        f"{plan.settings.dataset.label}: {counted(data.rows, 'row')}, with the target "
        f"'{data.target}' and {counted(data.features, 'feature')}"
        + (f": {listed(names, 40)}." if names else ".")
    ]
    if data.classes:
        sizes = [f"{label} ({n:,})" for label, n in zip(data.classes, data.counts, strict=True)]
        sentences.append(f"Classes, with their rows: {' < '.join(sizes)}.")
    others = [*data.notes, f"preprocessing: {data.preprocessing}"]
    others += [f"credit: {data.credit}"] * bool(data.credit)
    yield Bullets([*sentences, *(f"{text[:1].upper()}{text[1:]}." for text in others)])
    if plan.dataset.costs is not None:
        by_cost = hasattr(fitted.pipeline, "predict_proba")
        note = "The model predicts the class of least expected cost." if by_cost else ""
        yield _by_class("Costs", "costs", plan.dataset.costs, data.classes, note)


def _solver(plan: Plan, fitted: Fitted) -> Iterator[Block]:
    method, settings = plan.record.method, plan.settings
    yield f"{method.name}: {method.description}." if method.description else method.name
    if method.space:
        yield f"Tuned for {plan.recipe.metrics[0].name}. {method.tuner}."
    if summary := said_by(fitted.pipeline, "summary_"):
        yield f"The fit on all rows: {summary}."
    origins = dict.fromkeys(settings.solver.values, "given") | {
        name: "tuned, at an end of the range" if name in fitted.result.edges else "tuned"
        for name in fitted.params
    }
    values = fitted.pipeline.estimator.get_params(deep=False) | fitted.params
    values |= settings.solver.values
    if rows := [[name, _value(values[name]), origin] for name, origin in origins.items()]:
        yield table_of_words("Parameters", "parameters", ["parameter", "value", "origin"], rows)
    # `classes` holds ranks, which users never see.
    others = [f"{k}={_value(v)}" for k, v in values.items() if k not in [*origins, "classes"]]
    if others:
        yield f"{'Other parameters' if origins else 'Parameters'}: {', '.join(others)}."
    versions = ", ".join(f"{name} {version}" for name, version in plan.record.versions.items())
    yield f"Made with seed {settings.general.seed} and {versions}."


def _value(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(plain(value))
