"""The ordinal model to use when you do not know which."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from ordbench_plugins.numerics.boosting import load_lightgbm
from ordbench_plugins.numerics.held_out import Sample
from ordbench_plugins.numerics.rows import Rows
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.self_tuning import members
from ordbench_plugins.solvers.self_tuning.boosted_candidates import boosted_candidate, tree_settings
from ordbench_plugins.solvers.self_tuning.columns import filled, nominal, plan_filling
from ordbench_plugins.solvers.self_tuning.kernel_candidates import (
    kernel_candidates,
    linear_candidate,
)
from ordbench_plugins.solvers.self_tuning.members import Candidate
from ordbench_plugins.solvers.self_tuning.stacked_model import ENTRIES, StackedModel
from ordbench_plugins.solvers.self_tuning.tables import TakesTables

_KERNEL_SHARE, _TREE_SHARE, _LINEAR_SHARE = 0.55, 0.35, 0.1
_MANY_ROWS = 10_000  # beyond which the candidates that add least are not worth their time


@documented(ENTRIES)
class AutoOrdinal(TakesTables, StackedModel):
    """Kernel, boosted and linear threshold models, weighed on held-out rows.

    The candidates are those of `AdaptiveSVOR`, `OrdinalBoost` with the best and with random
    cuts, and a linear `OCVM`. A logistic fit to their margins on held-out rows gives each a weight.
    Those that earn one are fitted to all rows, and add up to one projection. Beyond 10,000 rows
    the Gaussian and Laplacian kernels and the random cuts are left out.

    X may be a DataFrame with categories, text labels and missing cells. It may also be sparse,
    and is then left to the trees and the linear model.

    Parameters
    ----------
    {classes, class_weight, probability, random_state}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_, weights_}
    model_size_ : int
        The number of kernel functions and trees that were kept.
    converged_ : bool
        Whether the kernel and linear models reached their tolerance. If not, `fit` warns.
    {summary_, n_features_in_, feature_names_in_}

    See Also
    --------
    AdaptiveSVOR : The kernel models alone.
    OrdinalBoost : Boosted trees alone, which are quicker and take monotonic constraints.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from ordbench_plugins.solvers import AutoOrdinal
    >>> X = pd.DataFrame({"dose": np.arange(45.0), "site": ["north", "south", None] * 15})
    >>> y = np.repeat(["none", "some", "full"], 15)
    >>> model = AutoOrdinal(classes=["none", "some", "full"]).fit(X, y)
    >>> model.predict(pd.DataFrame({"dose": [3, 22, 41], "site": "north"})).tolist()
    ['none', 'some', 'full']
    >>> round(sum(model.weights_.values()), 6)
    1.0
    """

    def __init__(
        self,
        *,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.random_state = random_state

    def _candidates(
        self, sample: Sample, rng: np.random.Generator
    ) -> list[tuple[float, Candidate]]:
        dense = isinstance(sample.X, np.ndarray)
        self._filling = plan_filling(sample.X, nominal(self._levels)) if dense else None
        numbers = replace(sample, X=filled(sample.X, self._filling))
        kernels = kernel_candidates(numbers, rng, matern_only=len(sample.ranks) > _MANY_ROWS)
        families = [
            (_KERNEL_SHARE, list(kernels) if dense else []),
            (_TREE_SHARE, self._trees(sample, rng)),
            (_LINEAR_SHARE, [linear_candidate(numbers)]),
        ]
        return [(share / len(family), each) for share, family in families for each in family]

    def _trees(self, sample: Sample, rng: np.random.Generator) -> list[Candidate]:
        try:
            load_lightgbm()
        except ImportError as error:
            warnings.warn(f"AutoOrdinal goes without boosted trees. {error}", stacklevel=5)
            return []
        settings, unordered = tree_settings(len(sample.ranks)), nominal(self._levels)
        # Next to the kernels' time, short steps cost little.
        rate = max(0.6 * settings["learning_rate"], 0.05)
        kinds = {"boosted trees": {**settings, "learning_rate": rate}}
        if len(sample.ranks) <= _MANY_ROWS:
            kinds["boosted random trees"] = {**settings, "extra_trees": True, "learning_rate": 0.1}
        return [boosted_candidate(name, sample, unordered, kinds[name], rng) for name in kinds]

    def _member_margins(self, X: Rows) -> list[np.ndarray]:
        numbers = filled(X, self._filling)
        return [members.margins(m, X if "boosters" in m else numbers) for m in self._members]

    def _describe(self, sample: Sample) -> None:
        self.summary_ = self._choice(sample)
        if "boosted trees" not in self.weights_:
            self.summary_ += "; no trees, since LightGBM cannot be loaded"
