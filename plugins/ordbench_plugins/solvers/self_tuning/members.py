"""The models that a self-tuning estimator adds up, as plain data, and their margins f - b_k."""

from collections.abc import Callable
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from ordbench_plugins.numerics.blocks import thread_count
from ordbench_plugins.numerics.boosting import with_matrix_interface
from ordbench_plugins.numerics.metric.space import Space, embed
from ordbench_plugins.numerics.partition import Tree, route
from ordbench_plugins.numerics.rows import Rows


class Part(TypedDict):
    """An `SVOR` or `OCVM` in a space. Where all rows had one rank, there are only thresholds."""

    space: Space | None
    model: Any
    thresholds: np.ndarray


class Member(TypedDict):
    """Either LightGBM's boosters, or parts with the tree that sends each row to one."""

    name: str
    thresholds: np.ndarray
    shortfall: NotRequired[str]  # why the fit did not converge
    boosters: NotRequired[list[Any]]
    parts: NotRequired[list[Part]]
    tree: NotRequired[Tree]
    tree_space: NotRequired[Space | None]


class Candidate(NamedTuple):
    """A model's margins on the held-out rows, and the means to fit it to all rows."""

    name: str
    margins: np.ndarray
    finish: Callable[[], Member]


def placed(space: Space | None, X: Rows) -> Rows:
    return X if space is None else embed(space, X)


def part_margins(part: Part, X: Rows) -> np.ndarray:
    if part["model"] is None or not X.shape[0]:
        return np.zeros((X.shape[0], 1)) - part["thresholds"]
    return part["model"].predict_projection(placed(part["space"], X))[:, None] - part["thresholds"]


def margins(member: Member, X: Rows) -> np.ndarray:
    if "boosters" in member:
        options = {"raw_score": True, "num_threads": thread_count()}
        projections = [
            booster.predict(with_matrix_interface(X), **options) for booster in member["boosters"]
        ]
        return np.mean(projections, axis=0)[:, None] - member["thresholds"]
    if "tree" not in member:
        return part_margins(member["parts"][0], X)
    result = np.empty((X.shape[0], len(member["thresholds"])))
    for index, rows in route(member["tree"], placed(member["tree_space"], X)).items():
        result[rows] = part_margins(member["parts"][index], X[rows])
    return result


def inner_models(members: list[Member]) -> list[Any]:
    parts = [part for member in members for part in member.get("parts", ())]
    return [part["model"] for part in parts if part["model"] is not None]


def size(member: Member) -> int:
    """Its trees, or its kernel functions."""
    trees = sum(booster.num_trees() for booster in member.get("boosters", ()))
    return trees + sum(model.model_size_ for model in inner_models([member]))
