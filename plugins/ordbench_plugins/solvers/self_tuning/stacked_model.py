"""A threshold model that is a weighted sum of others, which held-out rows chose."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from ordbench_plugins.numerics import link
from ordbench_plugins.numerics.blocks import row_blocks, serial_blas
from ordbench_plugins.numerics.copies import (
    is_table_of_patterns,
    shuffled_distinct,
    split_copies,
    whole_counts,
)
from ordbench_plugins.numerics.held_out import Sample, make_folds
from ordbench_plugins.numerics.repeats import Repeats, find_repeats, recall
from ordbench_plugins.numerics.rows import Rows, entries_per_row, row_hashes
from ordbench_plugins.numerics.stacking import Judge, project
from ordbench_plugins.numerics.typical import tamed_weights
from ordbench_plugins.solvers.base import CLASS_CONSTRAINTS, checked_codes, checked_weights
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.labels import weigh_classes
from ordbench_plugins.solvers.self_tuning import members
from ordbench_plugins.solvers.self_tuning.members import Candidate, Member
from ordbench_plugins.solvers.threshold_model import ThresholdModel

ENTRIES = """
times : array-like of shape (n_samples,) or None
    Numbers or dates. Held-out rows are then later than those that are trained on.
probability : bool
    Whether to offer `predict_proba`. Its link is fitted on the held-out rows, at no further cost.
weights_ : dict
    Each model that was weighed, and its share in the sum. Those at zero were dropped.
summary_ : str
    What was chosen, in a sentence.
"""
STACKED_CONSTRAINTS: dict[str, list[Any]] = {
    **CLASS_CONSTRAINTS,
    "probability": ["boolean"],
    "random_state": ["random_state"],
}

_UNEVEN_RATIO = 1.5
_MOST_REPEATS = 4
_ROWS_TO_CARRY_A_COST = 500
_BLOCK_ENTRIES = 2**22


class StackedModel(ThresholdModel):
    """Subclasses implement `_candidates`."""

    kernel = "learned"
    random_state: Any
    _parameter_constraints: ClassVar = STACKED_CONSTRAINTS
    _remembers_repeats: ClassVar[bool] = True
    _members: list[Member]
    _repeats: Repeats | None

    @documented(ENTRIES)
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Choose the model on held-out rows, and fit it to all rows.

        Parameters
        ----------
        {X, y, sample_weight, groups, times}

        Returns
        -------
        self
            The fitted estimator.
        """
        for stale in ("thresholds_", "link_"):
            self.__dict__.pop(stale, None)
        X, ranks, weight = self._ranked_input(X, y, sample_weight)
        given = checked_weights(sample_weight, len(ranks)) * (weight > 0)
        groups = checked_codes(groups, "groups", len(ranks))
        times = checked_codes(times, "times", len(ranks))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with serial_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._fit_sample(*self._sample(X, ranks, given, groups, times, rng), rng)
        short = [f"{m['name']}: {m['shortfall']}" for m in self._members if "shortfall" in m]
        self.converged_ = not short
        if short:
            self.summary_ += f"; {short[0]}"
            warnings.warn(f"{type(self).__name__}: {self.summary_}", ConvergenceWarning, 2)
        return self

    @documented(ENTRIES)
    def fit_path(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Callable[..., Self]:
        """Prepare a search. Unlike those of `SVOR`, its fits have nothing to share.

        Parameters
        ----------
        {X, y, sample_weight, groups, times}

        Returns
        -------
        callable
            ``fit(**params)`` gives a fitted copy with those parameters.
        """
        data = X, y, sample_weight, groups, times
        return lambda **params: clone(self).set_params(**params).fit(*data)

    def _candidates(
        self, sample: Sample, rng: np.random.Generator
    ) -> list[tuple[float, Candidate]]:
        """Each with the share that it gets where held-out rows say nothing."""
        raise NotImplementedError

    def _describe(self, sample: Sample) -> None:
        """Set `summary_`, and what else the subclass reports."""
        raise NotImplementedError

    def _member_margins(self, X: Rows) -> list[np.ndarray]:
        return [members.margins(member, X) for member in self._members]

    def _folds(self, ranks: np.ndarray, units: np.ndarray, times: Any, grouped: bool) -> list[Any]:
        return make_folds(ranks, units, times, grouped=grouped)

    def _sample(
        self,
        X: Rows,
        ranks: np.ndarray,
        weight: np.ndarray,
        groups: np.ndarray | None,
        times: np.ndarray | None,
        rng: np.random.Generator,
    ) -> tuple[Sample, np.ndarray, np.ndarray]:
        """The rows, and for each the cost of its class and the copies that it stands for."""
        rows, weight = shuffled_distinct(X, ranks, weight, [groups, times], rng)
        record = np.unique(row_hashes(X)[rows], return_inverse=True)[1]
        units, counts = (
            record if groups is None else groups[rows],
            whole_counts(ranks[rows], weight),
        )
        if groups is None and times is None and is_table_of_patterns(record, weight, X.shape[1]):
            source, weight = split_copies(weight, rng)
            rows, record, units, counts = (
                rows[source],
                record[source],
                np.arange(len(source)),
                weight,
            )
        X, ranks = X[rows], ranks[rows]
        # Equal rows are tamed together, so that the balance of their labels stays.
        totals = np.bincount(record, weight)
        taming = (tamed_weights(totals) / totals)[record]
        plain = np.ones(len(rows)) if counts is None else counts * taming
        weight = weigh_classes(weight * taming, ranks, self.ordered_classes_, self.class_weight)
        costs = np.bincount(ranks, weight)[ranks] / np.bincount(ranks, plain)[ranks]
        # Weights count as repeats, but their unit must not decide how closely a model fits.
        weight *= np.clip(plain.mean(), 1, _MOST_REPEATS) / weight.mean()
        folds = self._folds(
            ranks, units, None if times is None else times[rows], groups is not None
        )
        sample = Sample(
            X, ranks, weight, len(self.classes_), folds, groups is not None, times is not None
        )
        # Copies within one group say nothing about other groups.
        return sample, costs, np.ones(len(rows)) if counts is None or groups is not None else counts

    def _fit_sample(
        self, sample: Sample, costs: np.ndarray, counts: np.ndarray, rng: np.random.Generator
    ) -> None:
        held, ranks, weight = sample.held, sample.ranks, sample.weight
        uneven = bool(len(held)) and costs.max() > _UNEVEN_RATIO * costs.min()
        if uneven:
            # A flexible model answers a heavy class of few rows by memorising them. So the models
            # see the classes on more equal terms, and the thresholds are shifted afterwards.
            rarest = np.bincount(ranks)[ranks].min()
            eased = weight / costs ** (_ROWS_TO_CARRY_A_COST / (_ROWS_TO_CARRY_A_COST + rarest))
            sample = replace(sample, weight=eased * weight.mean() / eased.mean())
        shares, candidates = zip(*self._candidates(sample, rng), strict=True)
        margins = np.array([candidate.margins for candidate in candidates])
        judge = Judge(ranks[held], sample.weight[held], sample.n_classes)
        scales = np.array([judge.calibrate(own)[0] for own in margins])
        weights, self._shift = Judge(ranks[held], weight[held], sample.n_classes).stack(
            scales[:, None, None] * margins, np.array(shares) / sum(shares), shifted=uneven
        )
        self.weights_ = {
            c.name: float(w) for c, w in zip(candidates, weights / weights.sum(), strict=True)
        }
        kept = np.flatnonzero(weights)
        self._members, self._factors = (
            [candidates[i].finish() for i in kept],
            (weights * scales)[kept],
        )
        thresholds = np.sort(self._factors @ [m["thresholds"] for m in self._members] - self._shift)
        stacked = np.tensordot(self._factors, margins[kept], 1) + self._shift
        self._repeats = None
        if self._remembers_repeats:
            self._repeats = find_repeats(sample.X, ranks, counts, held, (stacked > 0).sum(axis=1))
        if self.probability:
            position = link.positions(project(stacked, thresholds), thresholds)
            self.link_ = link.fit_link(position, ranks[held], weight[held])
        self.model_size_ = sum(map(members.size, self._members))
        self._describe(sample)
        self.thresholds_ = thresholds

    def _project(self, X: Rows) -> np.ndarray:
        projection = np.empty(X.shape[0])
        for block in row_blocks(
            X.shape[0], entries_per_row(X) + len(self.classes_), _BLOCK_ENTRIES
        ):
            stacked = np.tensordot(self._factors, self._member_margins(X[block]), 1) + self._shift
            projection[block] = project(stacked, self.thresholds_)
        if self._repeats is None:
            return projection
        return recall(self._repeats, X, projection, self.thresholds_)

    def _choice(self, sample: Sample) -> str:
        """The members' shares, and the rows that decided them."""
        names = []
        for member in sorted(self._members, key=lambda member: -self.weights_[member["name"]]):
            parts = f" in {len(member['parts'])} parts" if member.get("tree") else ""
            names.append(f"{self.weights_[member['name']]:.0%} {member['name']}{parts}")
        recalled = "" if self._repeats is None else "; a repeated record gets its known label"
        return f"{', '.join(names)}, weighed on {sample.held_out_rows}{recalled}"
