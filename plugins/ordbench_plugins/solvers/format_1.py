"""Brings the pickled state of estimators from release 0.1 up to date.

Those pickles name the classes `Kernel` and `Columns` of `numerics.kernels`, so these must stay
importable from there. They arrive with their old attributes, and without `__init__` being run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

State = dict[str, Any]


def plain_columns(columns: Any) -> State:
    """What `Columns.plain` gives, from an old `Columns`."""
    old = vars(columns)
    return {"kernel": dict(vars(old["kernel"])), "rows": old["rows"], "points": old.get("points")}


def _classifier(state: State) -> None:
    # `classes_` stays in the scale's order, and with it the columns of `predict_proba`.
    if "classes_" in state:
        state["ordered_classes_"] = state["classes_"]


def _threshold_model(state: State) -> None:
    if "_columns" in state:
        state["_expansion"] = plain_columns(state.pop("_columns"))
        state["gamma_"] = state["_expansion"]["kernel"]["gamma"]


def _sparse_kernel_model(state: State) -> None:
    if "_expansion" in state:
        state["_expansion"] = [(plain_columns(old), beta) for old, beta in state["_expansion"]]


def _adaptive_svor(state: State) -> None:
    """It was the mean of its models, whose spaces shared one `Warp` that had no fences."""
    if "_warp" not in state:
        return
    features = {name[1:]: value for name, value in vars(state.pop("_warp")).items()}
    features["fences"] = (-np.inf, np.inf)
    models, names = state["estimators_"], state["kernels_"]
    state["_members"] = []
    for name, model, metric in zip(names, models, state.pop("_metrics"), strict=True):
        space = {"features": features, "metric": dict(vars(metric))}
        part = {"space": space, "model": model, "thresholds": model.thresholds_}
        state["_members"].append({"name": name, "thresholds": model.thresholds_, "parts": [part]})
    state["_factors"], state["_repeats"] = np.full(len(models), 1 / len(models)), None
    state["_shift"] = np.mean([m.thresholds_ for m in models], axis=0) - state["thresholds_"]
    state["weights_"] = dict.fromkeys(names, 1 / len(models))


def _mslp_svr(state: State) -> None:
    state["prune"] = 0.0
    if "_expansion" in state:
        state["bounds_"] = np.array([-np.inf, np.inf])
        state["feature_bounds_"] = np.outer(state["bounds_"], np.ones(state["n_features_in_"]))


# By the name of the estimator's class or of one of its bases. Unfitted states come here too.
_UPGRADES: dict[str, Callable[[State], None]] = {
    "ClassifierMixin": _classifier,
    "ThresholdModel": _threshold_model,
    "AdaptiveSVOR": _adaptive_svor,
    "SparseKernelModel": _sparse_kernel_model,
    "MSLPSVR": _mslp_svr,
}


def upgrade(estimator: type, state: State) -> None:
    """Change `state` in place, for the most general class first."""
    for base in reversed(estimator.__mro__):
        if base.__name__ in _UPGRADES:
            _UPGRADES[base.__name__](state)
