"""Gradient boosting with a threshold loss."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ordbench_plugins.numerics.held_out import Fold, Sample
from ordbench_plugins.solvers.base import COUNT, NOT_NEGATIVE, POSITIVE, SHARE
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.self_tuning.boosted_candidates import boosted_candidate, tree_settings
from ordbench_plugins.solvers.self_tuning.columns import nominal
from ordbench_plugins.solvers.self_tuning.members import Candidate
from ordbench_plugins.solvers.self_tuning.stacked_model import (
    ENTRIES,
    STACKED_CONSTRAINTS,
    StackedModel,
)
from ordbench_plugins.solvers.self_tuning.tables import TakesTables

_TAKEN_FOR_ZERO = 1e-35


@documented(ENTRIES)
class OrdinalBoost(TakesTables, StackedModel):
    """Boosted trees for one projection, learned together with the thresholds that cut it.

    With t_ik = +1 if row i lies above threshold k and -1 otherwise, LightGBM's trees lower::

        sum_i weight_i sum_k log(1 + exp(-t_ik (f(x_i) - b_k)))

    X may be sparse, or a DataFrame with categories, text labels and missing cells.

    Parameters
    ----------
    n_estimators : int or None, default=None
        The most trees in a sequence. None is 500 to 2,000 by the number of rows, and 100 without
        early stopping.
    early_stopping : bool, default=True
        Whether held-out rows end the boosting. They then join it for the last fifth of the trees.
        Small data gets one sequence for each of up to five folds, and the model is their mean.
    learning_rate : float or None, default=None
        The share of each tree that is added. None is 0.05 to 0.12, by the number of rows.
    num_leaves : int or None, default=None
        The most leaves in a tree. None is 6 to 255, by the number of rows.
    min_child_samples : int or None, default=None
        The fewest rows in a leaf. None is 1 to 20, by the number of rows.
    colsample_bynode : float, default=1.0
        The share of the features that a cut may use.
    subsample : float or None, default=None
        The share of the rows that a tree is grown on. None is 0.8, and 1 from 20,000 rows.
    reg_lambda : float, default=1.0
        The penalty on a leaf's squared value.
    extra_trees : bool, default=False
        Whether to try one random cut for each feature, which gives a smoother projection.
    monotonic_cst : dict, array-like of shape (n_features,) or None, default=None
        1 where the prediction must never fall as a feature rises, -1 where it must never rise,
        and 0 where it is free. A dict gives these by column name or position.
    {classes, class_weight, probability, random_state}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_}
    boosters_ : list of lightgbm.Booster
        The sequences of trees. The projection is proportional to the mean of their raw scores.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the loss that the trees' cuts removed.
    model_size_ : int
        The number of trees in all sequences.
    n_iter_ : int
        The same.
    converged_ : bool
        Always True, since boosting has no tolerance to miss.
    {summary_, n_features_in_, feature_names_in_}

    See Also
    --------
    AutoOrdinal : Weighs boosted trees together with kernel and linear models.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from ordbench_plugins.solvers import OrdinalBoost
    >>> X = pd.DataFrame({"dose": np.arange(45.0), "site": ["north", "south", None] * 15})
    >>> y = np.repeat(["none", "some", "full"], 15)
    >>> model = OrdinalBoost(classes=["none", "some", "full"], monotonic_cst={"dose": 1}).fit(X, y)
    >>> model.predict(pd.DataFrame({"dose": [3, 22, 41], "site": "north"})).tolist()
    ['none', 'some', 'full']
    """

    _remembers_repeats: ClassVar[bool] = False  # that could break a monotonic constraint
    _parameter_constraints: ClassVar = {
        **STACKED_CONSTRAINTS,
        "n_estimators": [COUNT, None],
        "early_stopping": ["boolean"],
        "learning_rate": [POSITIVE, None],
        "num_leaves": [COUNT, None],
        "min_child_samples": [COUNT, None],
        "colsample_bynode": [SHARE],
        "subsample": [SHARE, None],
        "reg_lambda": [NOT_NEGATIVE],
        "extra_trees": ["boolean"],
        "monotonic_cst": [Mapping, "array-like", None],
    }

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        early_stopping: bool = True,
        learning_rate: float | None = None,
        num_leaves: int | None = None,
        min_child_samples: int | None = None,
        colsample_bynode: float = 1.0,
        subsample: float | None = None,
        reg_lambda: float = 1.0,
        extra_trees: bool = False,
        monotonic_cst: Any = None,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.early_stopping = early_stopping
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_child_samples = min_child_samples
        self.colsample_bynode = colsample_bynode
        self.subsample = subsample
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.monotonic_cst = monotonic_cst
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.random_state = random_state

    def _folds(self, ranks: np.ndarray, units: np.ndarray, times: Any, grouped: bool) -> list[Fold]:
        return super()._folds(ranks, units, times, grouped) if self.early_stopping else []

    def _candidates(
        self, sample: Sample, rng: np.random.Generator
    ) -> list[tuple[float, Candidate]]:
        if self.num_leaves == 1:
            raise ValueError("num_leaves must be at least 2.")
        settings = {**tree_settings(len(sample.ranks)), "extra_trees": False}
        settings |= {name: vars(self)[name] for name in settings if vars(self)[name] is not None}
        if self.monotonic_cst is not None:
            settings["monotone_constraints"] = self._directions()
        unordered, most = nominal(self._levels), self.n_estimators
        return [
            (1.0, boosted_candidate("trees", sample, unordered, settings, rng, most_rounds=most))
        ]

    def _directions(self) -> list[int]:
        given, count = self.monotonic_cst, self.n_features_in_
        names = self._names or list(range(count))
        if isinstance(given, Mapping):
            # Where columns are named by numbers, a number is a name and not a position.
            places = {key: at for keys in (range(count), names) for at, key in enumerate(keys)}
            if unknown := [key for key in given if key not in places]:
                raise ValueError(f"monotonic_cst names {unknown}, but the columns are {names}.")
            by_place = {places[key]: direction for key, direction in given.items()}
            given = [by_place.get(place, 0) for place in range(count)]
        if np.shape(given) != (count,) or any(value not in (-1, 0, 1) for value in given):
            raise ValueError(
                f"monotonic_cst needs one of -1, 0 and 1 for each of the {count} columns, or a "
                f"dict of them by column, not {self.monotonic_cst!r}."
            )
        directions = [int(value) for value in given]
        if unordered := [names[place] for place in nominal(self._levels) if directions[place]]:
            raise ValueError(
                f"monotonic_cst constrains {unordered[0]!r}, whose categories have no order. "
                "Make it an ordered Categorical."
            )
        return directions

    def _describe(self, sample: Sample) -> None:
        self.boosters_ = self._members[0]["boosters"]
        gains = np.sum([booster.feature_importance("gain") for booster in self.boosters_], axis=0)
        self.feature_importances_ = gains / (gains.sum() or 1.0)
        for place in np.flatnonzero(gains == 0) if isinstance(sample.X, np.ndarray) else ():
            if 0 < np.fmax.reduce(np.abs(sample.X[:, place])) <= _TAKEN_FOR_ZERO:
                warnings.warn(
                    f"OrdinalBoost: LightGBM takes all of column "
                    f"{self._names[place] if self._names else place} for zero, as it does any "
                    f"value under {_TAKEN_FOR_ZERO:g}. Give it another unit.",
                    stacklevel=4,
                )
        self.n_iter_ = self.model_size_
        self.summary_ = f"{self.model_size_:,} trees"
        if len(self.boosters_) > 1:
            self.summary_ += f" in {len(self.boosters_)} sequences"
        if self.early_stopping:
            self.summary_ += f", checked on {sample.held_out_rows}"
        del self.weights_
