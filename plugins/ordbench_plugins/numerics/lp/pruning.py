"""The last step of MSLP-SVR: drop the functions that explain no more than noise would.

A wide kernel spends many functions on a sharp feature, which a later stage then fits with one. The
stages never drop them, since they are unpenalised. Here each function costs the same whatever its
size, as in Breiman's garrote: its penalty is inverse to its coefficient so far.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.problem import ROWS_ALWAYS_SOLVED
from ordbench_plugins.numerics.lp.solve import Settings
from ordbench_plugins.numerics.lp.stages import PENALTY, Model, fit_lp
from ordbench_plugins.numerics.typical import tamed_weights

# In deviations of normal noise. The best tube has 81% of the efficiency of least squares, and the
# mean loss of the two below has 91%.
_ONE_TUBE, _INNER_TUBE, _OUTER_TUBE = 0.6, 0.3, 1.0
_DEVIATION_A_MEAN = 1.25
_LEAST_FREE_SHARE = 0.1
# Times the root of the rows. A smaller penalty would drown in the rounding error of its price.
_LEAST_PENALTY = 1e-8
_GUARDING_PENALTIES = (PENALTY / 100, PENALTY / 10, PENALTY)


def noise(model: Model, y: np.ndarray) -> float:
    """The deviation of the noise, from the residuals. A few wild ones do not count in full."""
    residuals = np.sort(np.abs(y - model.fitted))
    typical = residuals.clip(max=3 * residuals[int(0.9 * (len(y) - 1))]).mean()
    free_share = max(1 - model.size / len(y), _LEAST_FREE_SHARE)
    return float(_DEVIATION_A_MEAN * typical / np.sqrt(free_share))


def _tubes(model: Model, epsilon: float, deviation: float) -> list[float]:
    """Two half-widths, or one where a second copy of the rows would cost much and gain little."""
    if 3 * model.size <= len(model.fitted) <= ROWS_ALWAYS_SOLVED // 2:
        return [min(epsilon, _INNER_TUBE * deviation), _OUTER_TUBE * deviation]
    return [min(epsilon, _ONE_TUBE * deviation)]


def prune(
    model: Model,
    admissible: np.ndarray,
    y: np.ndarray,
    epsilon: float,
    cost: np.ndarray,
    settings: Settings,
    strength: float,
    swings: Callable[[Model], bool],
) -> Model:
    """Refit the functions of `model`, whose `objective` is kept.

    While `swings` holds for the result, a floor under the penalties rises, up to LP-SVR's own.
    """
    deviation, unit = noise(model, y), tamed_weights(cost).mean()
    price = strength * deviation if deviation > 1e-9 * np.ptp(model.fitted) else 0.0
    tubes = _tubes(model, epsilon, deviation) if price else [epsilon]
    # The LP has every row once for each tube.
    rows = np.tile(np.arange(len(y)), len(tubes))
    loss = Loss.tube(y[rows], np.repeat(tubes, len(y)), cost[rows] / unit / len(tubes))
    groups = [group.on(rows) for group in model.groups]
    sizes = np.abs(np.concatenate(model.coefficients))
    penalties = np.maximum(price / sizes, _LEAST_PENALTY * np.sqrt(len(y)))

    def refit(floor: float, before: Model) -> Model:
        penalty = np.maximum(penalties, floor / unit)
        start = before.start(penalised=True)
        if before is not model:
            pairs = zip(model.groups, before.groups, strict=True)
            in_use = np.concatenate([np.isin(group.centres, kept.centres) for group, kept in pairs])
            start = replace(start, columns=np.flatnonzero(in_use))
        start = replace(start, f=np.resize(start.f, len(rows)), u=None)
        refitted = fit_lp([], groups, penalty, admissible[:, rows], loss, settings, start)
        refitted = replace(refitted, fitted=refitted.fitted[: len(y)])
        return replace(refitted.after(before), objective=model.objective, theta_penalty=floor)

    pruned = refit(model.theta_penalty, model) if price and model.size else model
    # A floor below every penalty would change nothing.
    least = max(model.theta_penalty, unit * penalties.min(initial=np.inf) if price else 0.0)
    for floor in [higher for higher in _GUARDING_PENALTIES if higher > least]:
        if not swings(pruned):
            break
        pruned = refit(floor, pruned)
    return pruned
