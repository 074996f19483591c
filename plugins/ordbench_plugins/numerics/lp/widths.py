"""Kernel widths for several stages, taken from the data."""

import math

import numpy as np
from scipy.spatial.distance import cdist

_SAMPLED_ROWS, _COMPARED_ROWS = 256, 5000
_LEAST_RATIO = 2.0
# A narrower kernel would spend thousands of functions on the noise of a large sample.
_LEAST_SHARE_A_FEATURE, _MOST_FEATURES, _MANY_ROWS = 0.01, 5, 10_000


def natural_gammas(points: np.ndarray, metric: str) -> tuple[float, float]:
    """The gamma of a kernel as wide as the distinct `points`, and that of a narrow one.

    `metric` is the distance that gamma multiplies. The narrow kernel's deviation reaches a typical
    point's sqrt(n) / 2 nearest neighbours, or among many points a hundredth of all a feature.
    """
    if len(points) == 1:
        return 1.0, 1.0
    outward = np.argsort(cdist(points, points.mean(axis=0, keepdims=True), metric)[:, 0])
    sample, others = (
        points[outward[:: math.ceil(len(points) / most)]]
        for most in (_SAMPLED_ROWS, _COMPARED_ROWS)
    )
    distances = cdist(sample, others, metric)
    n, d = points.shape
    least = _LEAST_SHARE_A_FEATURE * min(d, _MOST_FEATURES) * min(n / _MANY_ROWS, 1)
    neighbours = math.ceil(len(others) * max(0.5 / math.sqrt(n), least))
    return 1 / distances.mean(), 0.5 / np.median(np.partition(distances, neighbours)[:, neighbours])


def gamma_ladder(widest: float, narrowest: float, n_kernels: int) -> np.ndarray:
    """Gammas in geometric steps of at least 2, which end at `narrowest`."""
    ratio = max((narrowest / widest) ** (1 / max(n_kernels - 1, 1)), _LEAST_RATIO)
    gammas = narrowest / ratio ** np.arange(n_kernels)[::-1]
    # Rounded, so that ladders that start alike share their first kernel.
    return np.array([float(f"{gamma:.12g}") for gamma in gammas])
