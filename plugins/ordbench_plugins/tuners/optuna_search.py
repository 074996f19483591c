"""Optuna's samplers, within each range's own ends."""

import math
from typing import Any

from ordbench import Choice, Evaluate, InputError, LogRange, Params, SearchSpace


def checked(space: SearchSpace, trials: int = 1, sampler: str = "TPESampler") -> SearchSpace:
    import optuna

    if sampler not in optuna.samplers.__all__:
        raise InputError(f"tuning.sampler is a class of optuna.samplers, not {sampler!r}")
    if not isinstance(trials, int) or trials < 1:
        raise InputError(f"tuning.trials is a whole number, at least 1, not {trials!r}")
    return space


def search(
    space: SearchSpace, evaluate: Evaluate, seed: int, trials: int = 30, sampler: str = "TPESampler"
) -> Params | None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    best, least = None, math.inf
    for _ in range(trials):
        trial, params = study.ask(), dict[str, Any]()
        for name, axis in sorted(space.items(), key=lambda item: bool(item[1].unless)):
            if any(
                other in params and params[other] in idle for other, idle in axis.unless.items()
            ):
                continue
            if isinstance(axis, Choice):  # by place, as Optuna takes only plain values
                params[name] = axis.values[trial.suggest_categorical(name, range(len(axis.values)))]
            else:
                value = trial.suggest_float(
                    name, axis.low, axis.high, log=isinstance(axis, LogRange)
                )
                params[name] = axis.at(axis.position(value))
        [loss] = evaluate([params])
        study.tell(trial, math.inf if math.isnan(loss) else loss)
        if loss < least:
            best, least = params, loss
    return best
