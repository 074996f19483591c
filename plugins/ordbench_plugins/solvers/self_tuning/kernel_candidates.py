"""Kernel models as candidates: in learned spaces, in parts of the rows, and plainly tuned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ordbench_plugins.numerics import partition
from ordbench_plugins.numerics.held_out import Sample
from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.metric.likelihood import learn_metric
from ordbench_plugins.numerics.metric.space import Space, describe, embed, plain_space, views
from ordbench_plugins.numerics.stacking import Judge
from ordbench_plugins.solvers.ocvm import OCVM
from ordbench_plugins.solvers.self_tuning.members import (
    Candidate,
    Member,
    Part,
    inner_models,
    part_margins,
    placed,
)
from ordbench_plugins.solvers.svor import SVOR

_SMOOTH = {"rbf": Kernel("rbf"), "matern 3/2": Kernel("matern", nu=1.5)}
_MATERN_HALF, _LAPLACIAN = Kernel("matern", nu=0.5), Kernel("laplacian")
_MOST_EXACT_ROWS = 6000
_MOST_SMO_ROWS = 4500
_MOST_BASIS_ROWS = 1024
_MOST_METRIC_ROWS = 20_000
_MOST_TUNING_ROWS = 1000
_SHARE_AS_GOOD_AS_ALL = 0.85  # of the rows, for learning a space
_SQUARED_LOSS_FACTOR = 0.3  # OCVM's C that acts like a C of 1 in SVOR
_TOL, _SEARCH_TOL = 0.03, 0.1
_GAMMAS = (0.03, 0.15, 0.75, 4.0)
_COSTS = (0.3, 2.0, 15.0, 100.0, 700.0, 5000.0)
_LINEAR_COSTS = (0.1, 1.0, 10.0, 100.0, 1000.0)


@dataclass(frozen=True)
class Recipe:
    """All that a kernel model needs but its rows. `C` is in `SVOR`'s terms."""

    kernel: Kernel
    space: Space | None
    C: float

    def path(self, sample: Sample, rows: np.ndarray, tol: float) -> Callable[[float], Part]:
        """A function from C to the model of these rows. Its fits start from each other."""
        ranks, classes = sample.ranks[rows], np.arange(sample.n_classes)
        if len(np.unique(ranks)) < 2:
            thresholds = 2.0 * (classes[1:] - (ranks[0] if len(ranks) else classes.mean())) - 1
            return lambda _: {"space": None, "model": None, "thresholds": thresholds}
        kernel = self.kernel
        shared: dict[str, Any] = {
            "kernel": kernel.name,
            "nu": kernel.nu,
            "gamma": kernel.gamma,
            "tol": tol,
        }
        model: SVOR | OCVM
        # Rough kernels leave most variables free, where Newton is far quicker than SMO.
        if kernel.name in ("rbf", "matern") and kernel.nu > 0.5 and len(rows) <= _MOST_SMO_ROWS:
            model, factor = SVOR(classes=classes, **shared), 1.0
        else:
            model, factor = OCVM(classes=classes, **shared), _SQUARED_LOSS_FACTOR
            if len(rows) > _MOST_EXACT_ROWS and not kernel.is_linear:
                model.set_params(algorithm="basis", max_basis=_MOST_BASIS_ROWS)
        fit = model.fit_path(placed(self.space, sample.X[rows]), ranks, sample.weight[rows])

        def part(C: float) -> Part:
            fitted = fit(C=factor * C)
            return {"space": self.space, "model": fitted, "thresholds": np.sort(fitted.thresholds_)}

        return part


class Plan(NamedTuple):
    """One part: its recipes for the trial and for the end, its rows, and those it predicts."""

    trial: Recipe
    final: Callable[[], Recipe]
    rows: np.ndarray
    own: np.ndarray


def kernel_candidates(
    sample: Sample, rng: np.random.Generator, *, matern_only: bool = False
) -> Iterator[Candidate]:
    """Smooth kernels see all rows at once. Rough ones go local, each on a tree of its own."""
    everyone = np.arange(len(sample.ranks))
    for name, kernel in _SMOOTH.items():
        if kernel.name == "matern" or not matern_only:
            yield _candidate(name, sample, [_learned(kernel, sample, everyone, everyone, rng)])

    # One tree gathers the rows that the kernel finds close, and the other those of like ranks.
    whole = _learned(_MATERN_HALF, sample, everyone, everyone, rng)
    tree, plans = _cut(_MATERN_HALF, sample, whole.trial.space, None, rng)
    yield _candidate("matern 1/2", sample, plans or [whole], tree, whole.trial.space)
    if not matern_only:
        space = _plain(sample, warp=0.5)
        tree, plans = _cut(_LAPLACIAN, sample, space, sample.ranks, rng)
        plans = plans or [_learned(_LAPLACIAN, sample, everyone, everyone, rng)]
        yield _candidate("laplacian", sample, plans, tree, space)

    # The likelihood takes rows to be independent, so with groups or times a check is always due.
    if sample.folds and (len(everyone) <= 2 * _MOST_TUNING_ROWS or sample.grouped or sample.timed):
        space = _plain(sample)
        recipes = [Recipe(Kernel("rbf", gamma), space, 1.0) for gamma in _GAMMAS]
        yield _candidate("plain rbf", sample, [_tuned(recipes, _COSTS, sample)])


def linear_candidate(sample: Sample) -> Candidate:
    space = _plain(sample) if isinstance(sample.X, np.ndarray) else None
    recipe = Recipe(Kernel("linear"), space, 1.0)
    return _candidate("linear", sample, [_tuned([recipe], _LINEAR_COSTS, sample)])


def _plain(sample: Sample, warp: float = 0.0) -> Space:
    return plain_space(sample.X[:_MOST_METRIC_ROWS], sample.weight[:_MOST_METRIC_ROWS], warp)


def _cut(
    kernel: Kernel, sample: Sample, space: Any, target: np.ndarray | None, rng: np.random.Generator
) -> tuple[partition.Tree, list[Plan]]:
    """Both are empty where the rows are too few to cut."""
    points = embed(space, sample.X)
    tree, parts = partition.grow(points, target)
    own = partition.route(tree, points) if tree else {}
    return tree, [_learned(kernel, sample, parts[index], own[index], rng) for index in sorted(own)]


def _learned(
    kernel: Kernel, sample: Sample, rows: np.ndarray, own: np.ndarray, rng: np.random.Generator
) -> Plan:
    """Held-out rows flatter a space that has seen them, so it does without them where it can."""

    def learn(rows: np.ndarray) -> Recipe:
        rows = rows[:_MOST_METRIC_ROWS]
        X, weight = sample.X[rows], sample.weight[rows] / sample.weight[rows].mean()
        features, ranks = describe(X, weight), sample.ranks[rows]
        metric, signal, noise = learn_metric(
            kernel, views(features, X), ranks, weight, rng, hasty=len(own) < len(sample.ranks) / 4
        )
        # The C at which the hinge loss weighs errors about as that likelihood does.
        C = min(0.75 * signal / noise**1.5, 1e3)
        return Recipe(kernel, {"features": features, "metric": vars(metric)}, C)

    unseen = rows[np.isin(rows, sample.held, invert=True)]
    share = len(unseen) / len(rows)
    trial = learn(unseen if share > 0.5 else rows)
    again = 0.5 < share < _SHARE_AS_GOOD_AS_ALL
    return Plan(trial, lambda: learn(rows) if again else trial, rows, own)


def _tuned(recipes: list[Recipe], costs: tuple[float, ...], sample: Sample) -> Plan:
    """The best on held-out rows. For each recipe C rises until that stops paying."""
    small = sample.head(_MOST_TUNING_ROWS)
    judge = Judge(small.ranks[small.held], small.weight[small.held], small.n_classes)
    best, least = recipes[len(recipes) // 2], np.inf
    for recipe in recipes if small.folds else ():
        paths = [recipe.path(small, fold.train, _SEARCH_TOL) for fold in small.folds]
        before = np.inf
        for C in costs:
            folds = zip(paths, small.folds, strict=True)
            held = np.vstack([part_margins(fit(C), small.X[fold.held]) for fit, fold in folds])
            if (loss := judge.calibrate(held)[1]) < least:
                best, least = replace(recipe, C=C), loss
            if loss > 0.99 * before:
                break
            before = loss
    everyone = np.arange(len(sample.ranks))
    return Plan(best, lambda: best, everyone, everyone)


def _candidate(
    name: str,
    sample: Sample,
    plans: list[Plan],
    tree: partition.Tree | None = None,
    tree_space: Space | None = None,
) -> Candidate:
    margins = np.empty((len(sample.ranks), sample.n_classes - 1))
    for fold in sample.folds:
        training, holding = np.zeros((2, len(margins)), dtype=bool)
        training[fold.train] = holding[fold.held] = True
        for recipe, _, rows, own in plans:
            if len(held := own[holding[own]]):
                part = recipe.path(sample, rows[training[rows]], _SEARCH_TOL)(recipe.C)
                margins[held] = part_margins(part, sample.X[held])

    def finish() -> Member:
        recipes = [(plan.final(), plan.rows) for plan in plans]
        parts = [recipe.path(sample, rows, _TOL)(recipe.C) for recipe, rows in recipes]
        sizes = [len(plan.own) for plan in plans]
        thresholds = np.average([part["thresholds"] for part in parts], axis=0, weights=sizes)
        member: Member = {"name": name, "thresholds": thresholds, "parts": parts}
        if tree:
            member["tree"], member["tree_space"] = tree, tree_space
        for model in inner_models([member]):
            if not model.converged_:
                member["shortfall"] = model.summary_
        return member

    return Candidate(name, margins[sample.held], finish)
