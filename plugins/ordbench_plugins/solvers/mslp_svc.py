"""The classification form of MSLP-SVR."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from ordbench_plugins.numerics.kernels import Columns
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.stages import fit_in_stages
from ordbench_plugins.solvers.base import CLASS_CONSTRAINTS
from ordbench_plugins.solvers.classifier import Classifier
from ordbench_plugins.solvers.diagnosis import doubt, rows_of_each_class
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.multikernel import (
    STAGED_CONSTRAINTS,
    Admissible,
    Gammas,
    MultiKernel,
    Semiparametric,
)
from ordbench_plugins.solvers.sparse_base import (
    LP_CONSTRAINTS,
    Memory,
    SparseKernelModel,
    blas_for,
    shared_sample,
)
from ordbench_plugins.solvers.sparse_docstrings import ENTRIES


@documented(ENTRIES)
class MSLPSVC(Classifier, Semiparametric, MultiKernel, SparseKernelModel):
    """The stages of `MSLPSVR` with the hinge loss.

    For y in {-1, 1} and f = K_m beta + U theta + b, stage m solves::

        min  1/2 |beta|_1 + C sum max(0, 1 - y_i f(x_i))

    With more than two classes each pair gets a model, and they vote. No order is assumed.

    Parameters
    ----------
    {gammas, C, n_kernels, admissible, theta_penalty}
    classes : array-like of shape (n_classes,) or None, default=None
        The labels, in the order of `ordered_classes_`. It may name classes that have no training
        rows, which are never predicted.
    {class_weight, kernel, degree, coef0, nu, tol, backend, trace}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted as scikit-learn sorts them, and as the columns of `decision_function`.
    {ordered_classes_, gammas_, stage_support_, support_}
    dual_coef_ : ndarray of shape (n_pairs, model_size_)
        The coefficients for each pair of `classes_` that have rows: (0, 1), (0, 2) and so on. A
        positive f votes for the second.
    intercept_ : ndarray of shape (n_pairs,)
        The constant b of each pair.
    coef_ : ndarray of shape (n_pairs, n_features)
        The weight of each feature in each pair. Only with ``kernel="linear"``.
    objective_ : float
        The optimum of the last stage, summed over the pairs.
    {model_size_, gap_, converged_, n_iter_, summary_, trace_, n_features_in_, feature_names_in_}

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench_plugins.solvers import MSLPSVC
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = np.where(np.hypot(*X.T) < 1, "inside", "outside")
    >>> MSLPSVC().fit(X, y).predict([[0, 0], [1.5, 0]]).tolist()
    ['inside', 'outside']
    """

    _parameter_constraints: ClassVar = {**LP_CONSTRAINTS, **STAGED_CONSTRAINTS, **CLASS_CONSTRAINTS}

    def __init__(
        self,
        gammas: Gammas = None,
        C: float = 1.0,
        *,
        n_kernels: int = 3,
        admissible: Admissible = None,
        theta_penalty: float = 0.0,
        classes: Sequence[Any] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        kernel: Any = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        tol: float = 1e-6,
        backend: str = "HIGHS",
        trace: bool = False,
    ) -> None:
        self.gammas = gammas
        self.C = C
        self.n_kernels = n_kernels
        self.admissible = admissible
        self.theta_penalty = theta_penalty
        self.classes = classes
        self.class_weight = class_weight
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.tol = tol
        self.backend = backend
        self.trace = trace

    @documented()
    def decision_function(self, X: Any) -> np.ndarray:
        """Score the classes.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes f, which is positive for ``classes_[1]``. For more, the votes for each
            of `classes_`, with ties broken by the margins.
        """
        return self._scores(self._prediction_input(X))

    @documented()
    def predict(self, X: Any) -> np.ndarray:
        """Predict the class with the most votes.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        return self._labels(self._prediction_input(X))

    def _fit(self, X: Any, y: Any, sample_weight: Any, memory: Memory) -> None:
        X, ranks, weight = self._ranked_input(X, y, sample_weight, ordered=False)
        places = self.classes_.searchsorted(self.ordered_classes_)[ranks]
        settings = self._settings(memory)
        self._pairs = np.array(list(combinations(np.unique(places[weight > 0]), 2)))
        share = partial(shared_sample, X, places, memory=memory, sharers=len(self._pairs))
        kernels = self._kernels(share(weight), weight)
        models = []
        for pair in self._pairs:
            sample = share(weight * np.isin(places, pair))
            loss = Loss.hinge(np.where(sample.y == pair[1], 1.0, -1.0), self.C * sample.weight)
            admissible = self._admissible_values(X[sample.rows]).T
            with blas_for(sample):
                groups = [sample.group(kernel) for kernel in kernels]
                models.append(fit_in_stages(groups, admissible, loss, settings, self.theta_penalty))
        self._keep(X, models, settings)
        self.intercept_ = self._intercept
        if memory is None:
            predicted = self._labels(X[rows_of_each_class(ranks, weight)])
            widest = Columns.from_plain(self._expansion[0][0])
            self._warn(doubt(self, X, weight, predicted, widest))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        outputs = self._outputs(X)
        if len(self.classes_) == 2:
            return outputs[:, 0]
        lower, upper = np.eye(len(self.classes_))[self._pairs.T]
        votes = (outputs > 0) @ upper + (outputs <= 0) @ lower
        margins = outputs @ (upper - lower)
        return votes + margins / (3 * (np.abs(margins) + 1))

    def _labels(self, X: np.ndarray) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]
