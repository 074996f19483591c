"""Reads the target column: a continuous value, or classes in an order that is never guessed."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ordbench import InputError, Task
from ordbench_plugins.datasets.options import YAML_TRUTHS
from ordbench_plugins.datasets.tables.dates import holds_dates
from ordbench_plugins.datasets.tables.labels import find_labels
from ordbench_plugins.datasets.tables.missing import advice_on_codes, likely_codes
from ordbench_plugins.datasets.tables.numbers import find_numbers
from ordbench_plugins.datasets.tables.spelling import (
    bare_number,
    fold,
    is_number,
    is_word,
    listed,
    tidy,
)
from ordbench_plugins.datasets.tables.table import Table, distinct, is_text, sample_of

MOST_INFERRED_CLASSES = 20
MOST_CLASSES = 200

_NUMBERED = re.compile(r"[(\[]?([-+]?\d+(?:\.\d+)?)(?![.,]?\d)(\W.*|[^\W\d]{2}.*|)")
# 2 weeks is less than 1 year.
_UNIT = re.compile(
    r"\d ?\+? ?(sec|min|hour|hr|day|week|month|year|yr|million|thousand|(?:[kmc]?[gml]|k)\b)"
    r"|(?:a|per|/) ?(day|week|month|year)"
)


class Target(NamedTuple):
    """`y` holds ranks into `classes`, or else the values. It is NaN where the cell is missing."""

    y: np.ndarray
    classes: list[Any] | None
    notes: list[str]


def read_target(table: Table, name: str, order: Sequence[Any], task: str | None) -> Target:
    if name in table.ordered and not order and task != Task.REGRESSION:
        order = table.categories[name]
    if order:
        return _in_order(table, name, order)
    if holds_dates(table.columns[name]):
        raise InputError(
            f"{table.source}: the target {name!r} holds dates; name another with dataset.target"
        )
    if task != Task.REGRESSION and (numbered := _by_leading_number(table, name)):
        target = _in_order(table, name, numbered)
        note = "the classes are ordered by their leading numbers; dataset.order overrides that"
        return target._replace(notes=[note, *target.notes])
    declared_text = any(is_word(str(label)) for label in table.categories.get(name, ()))
    if not declared_text and (found := find_numbers(table, name)):
        return _from_numbers(table, name, found[1], task)
    rule = find_labels(table, name)[0]
    labels = rule.read(table, name)
    if task == Task.REGRESSION:
        table.refuse(name, labels.codes >= 0, "is text, but regression and binning need numbers")
    declared = table.categories.get(name)
    if not declared or _is_merely_alphabetical(declared):
        raise _order_needed(table, name, list(labels.categories), bool(declared))
    target = _in_order(table, name, declared)
    note = "the class order is the one that the file declares; check it, dataset.order overrides it"
    return target._replace(notes=[note, *target.notes])


def _by_leading_number(table: Table, name: str) -> list[str] | None:
    """The labels in order, if they are such as `1 - Poor`, `2 - Fair`, or `0-9`, `10-19`."""
    cells = table.columns[name]
    words = list(filter(is_word, sample_of(cells))) if is_text(cells) else []
    if not words or not all(_NUMBERED.fullmatch(tidy(word)) for word in words):
        return None
    if len(distinct(cells)[0]) > MOST_CLASSES:
        return None
    labels = find_labels(table, name)[0].labels
    by_number = {
        float(match[1]): label for label in labels if (match := _NUMBERED.fullmatch(label))
    }
    units = {frozenset(_UNIT.findall(label.lower())) for label in labels if is_word(label)}
    if not len(labels) == len(by_number) <= MOST_INFERRED_CLASSES or len(units) > 1:
        return None
    levels = np.array(sorted(by_number))
    # The ends of ranges may grow as they like.
    if not any(re.search(r"\d\D+\d", label) for label in labels):
        far = [by_number[level] for level in _off_the_scale(levels)]
        _refuse_far_classes(table, name, listed(far), "dataset.missing")
    return [by_number[level] for level in levels]


def _off_the_scale(levels: np.ndarray) -> list[float]:
    """The usual codes for no answer, -1 below a scale from 1, or an end far from an even scale."""
    if codes := likely_codes(levels):
        return list(codes)
    steps = np.diff(levels)
    if len(levels) > 3 and levels[0] < 0 < levels[1] and steps[0] > steps[1:].max():
        return [float(levels[0])]
    for end, rest in ((levels[-1], levels[:-1]), (levels[0], levels[1:])):
        even = len(rest) >= 3 and np.ptp(rest) < 2 * len(rest) * np.diff(rest).min()
        if even and np.abs(rest - end).min() > 3 * np.ptp(rest):
            return [float(end)]
    return []


def _refuse_far_classes(table: Table, name: str, far: str, advice: str) -> None:
    if far:
        raise InputError(
            f"{table.source}: the target {name!r} holds {far}, far off the scale of its other "
            f"classes. If that means no answer, set {advice}; "
            "if it is a class, list all classes in dataset.order"
        )


def _is_merely_alphabetical(labels: Sequence[str]) -> bool:
    """Converters sort labels. That is an order for y1, y2, y3, but not for high, low, medium."""
    if len(labels) < 3 or list(labels) not in (sorted(labels), sorted(labels, key=fold)):
        return False
    stems = {label.rstrip("0123456789") for label in labels}
    numbered = len(stems) == 1 and len(set(map(len, labels))) == 1
    lettered = len({label[:-1] for label in labels}) == 1
    return not (numbered or lettered)


def _order_needed(table: Table, name: str, labels: list[str], declared: bool) -> InputError:
    start = f"{table.source}: the target {name!r} holds"
    if len(labels) > MOST_INFERRED_CLASSES:
        return InputError(
            f"{start} {len(labels)} different texts, such as {listed(labels[:3])}. Name another "
            "column with dataset.target, or list the classes, lowest first, in dataset.order"
        )
    override = shlex.quote(f"dataset.order=[{','.join(map(_for_hydra, labels))}]")
    unordered = "declared only alphabetically" if declared else "in no known order"
    return InputError(
        f"{start} text labels, {unordered}. "
        f"Rearrange them, lowest first, in {override}, "
        "or name another column with dataset.target"
    )


def _for_hydra(label: str) -> str:
    plain = label.isascii() and label.isalpha() and label.lower() != "inf"
    return label if plain else '"' + label.replace('"', '\\"') + '"'


def _from_numbers(table: Table, name: str, values: np.ndarray, task: str | None) -> Target:
    remarks = []
    if codes := likely_codes(values):
        remarks.append(
            f"the target holds {listed(codes)}, far from its other values; "
            f"if that means no answer, set {advice_on_codes(name, codes)}"
        )
    if task == Task.REGRESSION:
        return Target(values, None, remarks)
    levels = np.unique(values[~np.isnan(values)])
    about = f"the target has {len(levels)} distinct values"
    if task is None and not _looks_like_a_scale(levels, len(values)):
        if np.isin(values, codes).sum() > 1:
            raise InputError(
                f"{table.source}: {remarks[0]}; if it is a value, set dataset.task=regression"
            )
        note = (
            f"{about}, so the task is regression; dataset.bins or dataset.task=ordinal changes it"
        )
        return Target(values, None, [note, *remarks])
    if len(levels) > MOST_CLASSES:
        raise InputError(
            f"{table.source}: {about} in {name!r}, and the limit is {MOST_CLASSES} classes; "
            "cut it with dataset.bins"
        )
    far = _off_the_scale(levels) if len(levels) else []
    shown = ", ".join(f"{level:.15g}" for level in far)
    _refuse_far_classes(table, name, shown, advice_on_codes(name, far))
    classes: list[Any] = levels.tolist()
    notes = [] if task else [f"{about}, taken as classes; dataset.task=regression changes that"]
    if all(level.is_integer() for level in classes):
        classes = [int(level) for level in classes]
    if len(set(np.diff(levels).round(9))) > 1:
        notes.append(
            "the classes are unevenly spaced but count as one rank apart; "
            "dataset.order can list the full scale"
        )
    return Target(np.where(np.isnan(values), np.nan, levels.searchsorted(values)), classes, notes)


def _looks_like_a_scale(levels: np.ndarray, n_rows: int) -> bool:
    """Few values, in whole or half points, that either repeat or lie close together."""
    if not 0 < len(levels) <= MOST_INFERRED_CLASSES or (levels % 0.5).any():
        return False
    return n_rows >= 3 * len(levels) or bool(np.ptp(levels) <= 10)


def _as_written(label: Any, written: Sequence[str]) -> tuple[Any, str]:
    """A class and its spelling. YAML turns a bare no or yes into False or True."""
    if isinstance(label, bool):
        by_fold = {fold(text): text for text in written}
        for word in YAML_TRUTHS[label]:
            if word in by_fold:
                return label if word in ("true", "false", "0", "1") else by_fold[word], word
    return label, tidy(str(label))


def _in_order(table: Table, name: str, order: Sequence[Any]) -> Target:
    spelled = [tidy(str(label)) for label in order]
    exact = len({fold(label) for label in spelled}) < len(spelled)
    rule, merged = find_labels(table, name, exact=exact, known=spelled)
    labels = rule.read(table, name)
    order, spelled = map(list, zip(*(_as_written(c, rule.labels) for c in order), strict=True))

    def key(label: str) -> float | str:
        if is_number(label):
            mark = "," if "," in label and table.decimal != "." else "."
            with suppress(ValueError):
                return float(re.sub(rf"[^-+\deE{mark}]", "", bare_number(label)).replace(",", "."))
        return {"true": 1.0, "false": 0.0}.get(fold(label), label if exact else fold(label))

    if len(set(map(key, spelled))) < len(spelled):
        raise InputError(f"dataset.order lists a class twice: {listed(spelled)}")
    rank_of = {key(label): rank for rank, label in enumerate(spelled)}
    ranks = []
    for code, label in enumerate(labels.categories):
        ranks.append(rank_of.get(key(label), np.nan))
        if np.isnan(ranks[-1]):
            problem = f"is not among the classes {listed(spelled)}; see dataset.order"
            table.refuse(name, labels.codes == code, problem + " and dataset.missing")
    notes = [f"in {name!r}, {listed(spellings)} are one class" for spellings in merged]
    if unused := [label for rank, label in enumerate(order) if rank not in ranks]:
        notes.append(f"no row has the class {listed(unused)}, which still counts as a rank")
    y = np.array([*ranks, np.nan])[labels.codes]
    return Target(y, list(order), notes)
