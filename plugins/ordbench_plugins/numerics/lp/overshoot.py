"""How far a fit swings between its training points."""

import numpy as np

from ordbench_plugins.numerics.lp.stages import Model

_N_PROBES = 500


def probes(points: np.ndarray) -> np.ndarray:
    """Points on lines between pairs of `points`."""
    random = np.random.default_rng(0)
    first, second = points[random.integers(len(points), size=(2, _N_PROBES))]
    return first + random.random((_N_PROBES, 1)) * (second - first)


def bounds(model: Model, admissible: np.ndarray, margin: float) -> np.ndarray:
    """The range of the fit on its rows, less the admissible part, widened by `margin` of itself."""
    f = model.fitted - model.theta @ admissible
    return np.array([f.min() - margin * np.ptp(f), f.max() + margin * np.ptp(f)])


def leaves(model: Model, limits: np.ndarray, points: np.ndarray) -> bool:
    """Whether the fit, less the admissible part, is outside `limits` on any of `points`."""
    if not model.size:
        return False
    terms = zip(model.groups, model.coefficients, strict=True)
    f = np.sum([group.columns().apply(points, beta) for group, beta in terms if len(group)], axis=0)
    return bool(f.min() + model.intercept < limits[0] or f.max() + model.intercept > limits[1])
