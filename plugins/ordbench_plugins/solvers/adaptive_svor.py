"""An ordinal SVM with nothing to tune."""

from typing import Any

import numpy as np

from ordbench_plugins.numerics.held_out import Sample
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.self_tuning.kernel_candidates import kernel_candidates
from ordbench_plugins.solvers.self_tuning.members import Candidate, inner_models
from ordbench_plugins.solvers.self_tuning.stacked_model import ENTRIES, StackedModel


@documented(ENTRIES)
class AdaptiveSVOR(StackedModel):
    """A weighted sum of kernel threshold models, each in a feature space learned for it.

    For each of a Gaussian, a Matern 3/2, a Matern 1/2 and a Laplacian kernel, the likelihood of a
    Gaussian process on the ranks sets how far each feature is warped to its quantiles, its scale,
    a linear mixing of the features, and C. Beyond 4,500 rows the last two go local: a tree cuts
    the rows into overlapping parts, each with a space and a model of its own. On small data a
    plain Gaussian kernel, tuned by cross-validation, competes too. Held-out rows set the weights.

    Parameters
    ----------
    {classes, class_weight, probability, random_state}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_, weights_}
    kernels_ : list of str
        The kernels that were kept.
    estimators_ : list of SVOR or OCVM
        Their fitted models, one for each part.
    feature_scales_ : ndarray of shape (len(kernels_), n_features)
        Each feature's weight in each kernel's distance, as a mean over its parts.
    feature_warps_ : ndarray of shape (len(kernels_), n_features)
        Likewise, the share of each feature that is its quantile and not its value.
    objective_ : float
        The mean objective of `estimators_`.
    gap_ : float
        Their widest gap.
    converged_ : bool
        Whether all of them reached their tolerance. If not, `fit` warns.
    {n_iter_, model_size_, summary_, n_features_in_, feature_names_in_}

    See Also
    --------
    AutoOrdinal : Weighs these models together with boosted trees and a linear model.
    SVOR : One kernel with one width, for you to tune.

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench_plugins.solvers import AdaptiveSVOR
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> y = np.digitize(np.abs(X[:, 0]), [0.4, 1.0])
    >>> model = AdaptiveSVOR().fit(X, y)
    >>> model.predict([[0.0, 1.0, 1.0], [-2.0, 1.0, 1.0]])
    array([0, 2])
    >>> int(model.feature_scales_.mean(axis=0).argmax())
    0
    """

    def __init__(
        self,
        *,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.random_state = random_state

    def _candidates(
        self, sample: Sample, rng: np.random.Generator
    ) -> list[tuple[float, Candidate]]:
        return [(1.0, candidate) for candidate in kernel_candidates(sample, rng)]

    def _describe(self, sample: Sample) -> None:
        self.kernels_ = [member["name"] for member in self._members]
        self.feature_scales_, self.feature_warps_ = map(self._mean_over_parts, ("scale", "warp"))
        self.estimators_ = models = inner_models(self._members)
        self.objective_ = float(np.mean([model.objective_ for model in models]))
        self.gap_ = max(model.gap_ for model in models)
        self.n_iter_ = sum(model.n_iter_ for model in models)
        self.summary_ = self._choice(sample)

    def _mean_over_parts(self, field: str) -> np.ndarray:
        spaces = [[part["space"] for part in member["parts"]] for member in self._members]
        return np.array([np.mean([s["metric"][field] for s in own if s], axis=0) for own in spaces])
