"""Why a fitted regressor of the LP family may be useless, in sentences that name the cause."""

from typing import Any

import numpy as np

from ordbench_plugins.numerics.lp.sample import Sample
from ordbench_plugins.numerics.lp.stages import Model
from ordbench_plugins.numerics.typical import is_wild
from ordbench_plugins.solvers.diagnosis import doubt, swamping, wild_weight

# A tube that holds this share of the targets' range leaves next to nothing to fit.
_MOST_OF_RANGE = 0.75
# More rows than these, so many ranges from the other targets, are a peak and no mistake.
_MOST_STRAY_ROWS, _STRAY_RANGES = 3, 30.0


def regression_doubt(estimator: Any, sample: Sample, weight: np.ndarray, fit: Model) -> str | None:
    """What is wrong with the fit, if anything."""
    y, epsilon, C = sample.y, estimator.epsilon, estimator.C
    if np.ptp(y) == 0:
        return None
    usual = y[~is_wild(y[:, None])]
    if 2 * epsilon >= _MOST_OF_RANGE * np.ptp(usual) and np.ptp(fit.fitted) < np.ptp(y) / 2:
        return (
            f"The tube is too wide for the targets: epsilon={epsilon:.3g} forgives errors over a "
            f"range of {2 * epsilon:.3g}, and they span {np.ptp(usual):.3g}, so the model is "
            "constant or nearly so. Lower epsilon, or standardise the targets."
        )
    distance, far = np.abs(y - np.median(y)), _STRAY_RANGES * np.ptp(usual)
    if 0 < np.count_nonzero(distance > far) <= _MOST_STRAY_ROWS and np.ptp(fit.fitted) > far > 0:
        return (
            f"Row {sample.rows[distance.argmax()]} has a target of {y[distance.argmax()]:.3g}, "
            f"where the others span {np.ptp(usual):.3g}, and the model bends to it. Check the row, "
            "or lower C."
        )
    if np.ptp(fit.fitted) > 0:
        return doubt(estimator, sample.X, weight, fit.fitted, fit.groups[0].columns())
    names = getattr(estimator, "feature_names_in_", None)
    cause = None if estimator.kernel == "precomputed" else swamping(sample.X, weight, names)
    return f"It predicts {fit.fitted[0]:.4g} for every row. " + (
        cause
        or wild_weight(weight)
        or f"At C={C:.3g} no kernel function saves as much as it costs. Raise C, try another "
        "gamma, or standardise the features."
    )
