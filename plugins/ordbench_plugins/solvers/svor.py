"""Support vector ordinal regression (Chu and Keerthi)."""

from typing import Any

from ordbench_plugins.solvers.smo_model import SMO_CONSTRAINTS, SmoModel
from ordbench_plugins.solvers.threshold_model import Memory, RankedRows


class SVOR(SmoModel):
    """Parallel hyperplanes in feature space, one between each two classes.

    With t_ik = +1 if row i lies above threshold k and -1 otherwise::

        min 1/2 |w|^2 + C sum xi_ik    s.t.  t_ik (f(x_i) - b_k) >= 1 - xi_ik,  xi >= 0

    Parameters
    ----------
    constraints : "implicit" pairs every row with every threshold (IMC). "explicit" pairs it
        with its class's two thresholds, and constrains them to be ordered (EXC).
    C : the price of a margin error.
    kernel, gamma, degree, coef0, nu : see `ordbench_plugins.numerics.kernels`.
    tol : bounds both the violation of the optimality conditions and the relative gap.
    max_iter : the most working sets to solve.
    cache_size : megabytes of kernel rows to keep.
    classes : the labels, lowest first. Needed for text labels and classes with no rows.
    class_weight : a dict from label to weight, or "balanced".
    probability : fit a link on held-out rows, for `predict_proba`.
    trace : record (seconds, objective, gap) in `trace_`.
    """

    _parameter_constraints = SMO_CONSTRAINTS

    def __init__(
        self,
        constraints: str = "implicit",
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "robust",
        tol: float = 1e-3,
        *,
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        max_iter: int = 100_000,
        cache_size: float = 1024,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = False,
        trace: bool = False,
    ) -> None:
        self.constraints = constraints
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.trace = trace

    def _solve(self, data: RankedRows, memory: Memory) -> None:
        _, solution = self._run_smo(data, memory, margin=None)
        self._keep_thresholds(data, solution.thresholds, solution.f)
