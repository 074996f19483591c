"""Tuning and fitting as one scikit-learn estimator."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from functools import wraps
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from rich.console import Console
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from ordbench.api import configs_for, discover_and_warn
from ordbench.errors import InputError
from ordbench.modelling.fitter import fit_final
from ordbench.modelling.jobs import Fitted
from ordbench.modelling.planning import HELD_OUT_KEYS, refuse_tracking
from ordbench.protocol.pipeline import FittedPipeline, TableEstimator
from ordbench.protocol.preprocessing import loosely
from ordbench.specs import Dataset
from ordbench.study.display import Display
from ordbench.study.plan import Plan
from ordbench.workers import nursery

# The fields of a Dataset that hold for any rows of its kind.
SHARED_FIELDS = ("target", "tune_size", "queries", "text", "costs", "metric", "reading")
# The arguments of `fit`, and the `dataset` keys that mean the same.
KEYS = {"sample_weight": "weight", "groups": "group", "times": "time"}

Rows = tuple[Any, Any, dict[str, Any]]  # the data, y and `dataset` keys, as `fit_model` takes them


def fit_objects(
    solver: Any,
    data: Any,
    y: Any,
    options: dict[str, Any],
    settings: Mapping[str, Any],
    workers: nursery.Nursery | None,
    out: str | os.PathLike[str] | None = None,
    quiet: bool = True,
) -> tuple[Plan, Fitted]:
    refuse_tracking(["tracking"] if settings.get("tracking") else [])
    registry = discover_and_warn(stacklevel=4)
    configs = configs_for(solver, data, y, options, dict(settings), registry)
    folder = None if out is None else Path(out)
    plan, fitted = fit_final(configs, registry, Display(Console(quiet=quiet)), workers, folder)
    for remark in fitted.remarks if quiet else ():
        warnings.warn(remark, stacklevel=3)
    return plan, fitted


def _documented_as(original: Any) -> Any:
    return wraps(original, assigned=["__doc__"], updated=[])


class TunedModel(TableEstimator):
    """A solver with its search, as a scikit-learn estimator. `fit_model` returns one, fitted.

    `fit` preprocesses and tunes anew, so a clone in a cross-validation learns nothing from the
    rows that test it. It does so in this process, unless the settings have limits or `execution`.

    Parameters
    ----------
    solver : str, dict, estimator or SolverSpec
        As for `fit_model`.
    classes : list, optional
        The labels, lowest first. Without them the target is continuous.
    settings : dict, optional
        The keys of `ordbench fit` but for `solver` and `dataset`.
    dataset : dict, optional
        Fields of `Dataset` that hold for any rows, such as `reading`, `text` and `costs`.
        Without them X is read as `fit_model` reads a table.
    roles : dict, optional
        For each of `groups`, `times` and `sample_weight` that `fit` needs, the column of X that
        holds it.

    Attributes
    ----------
    pipeline_ : FittedPipeline
        What a saved model holds. Its `estimator` is the fitted solver.
    best_params_ : dict
        What tuning chose.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, as are the columns of `predict_proba`.
    ordered_classes_ : ndarray of shape (n_classes,)
        The labels, lowest first.
    n_features_in_ : int
        The number of columns that the model uses.

    Examples
    --------
    >>> from ordbench import TunedModel
    >>> X, y = [[1.5], [2.5], [7.5], [9.5]] * 10, ["low", "low", "high", "high"] * 10
    >>> TunedModel("ridge", classes=["low", "high"]).fit(X, y).predict([[8]]).tolist()
    ['high']
    """

    def __init__(
        self,
        solver: Any,
        classes: Sequence[Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: Mapping[str, Any] | None = None,
        roles: Mapping[str, str] | None = None,
    ) -> None:
        self.solver = solver
        self.classes = classes
        self.settings = settings
        self.dataset = dataset
        self.roles = roles

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Tune on these rows, and fit to all of them.

        Parameters
        ----------
        X : DataFrame, 2-d array or sparse matrix
            Raw rows, which are read as the first table was.
        y : array-like of shape (n_rows,)
            Labels among `classes`, or values.
        sample_weight, groups, times : array-like of shape (n_rows,), optional
            By default they are the columns of X that `roles` names.

        Returns
        -------
        TunedModel
            Itself.
        """
        given = {"sample_weight": sample_weight, "groups": groups, "times": times}
        for role, name in (self.roles or {}).items():
            if given[role] is None and name in getattr(X, "columns", ()):
                given[role] = X[name]
            elif given[role] is None:
                warnings.warn(
                    f"X has no column {name!r} and {role} is not given, so this fit has none.",
                    stacklevel=2,
                )
        check_consistent_length(X, y, *given.values())
        rows = self._as_known(X, y, given) if self.dataset else self._as_table(X, y, given)
        settings = self.settings or {}
        # A worker takes seconds to start, which each fold of a cross-validation would pay.
        with closing(nursery.Nursery(1)) if _needs_workers(settings) else nullcontext() as workers:
            _, fitted = fit_objects(self.solver, *rows, settings, workers)
        return self._holding(fitted)

    @_documented_as(FittedPipeline.predict)
    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict(X)

    @_documented_as(FittedPipeline.predict_projection)
    def predict_projection(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict_projection(X)

    def _gives_probabilities(self) -> bool:
        """Before a fit it is not known whether the solver does."""
        if self.__sklearn_is_fitted__():
            return hasattr(self.pipeline_, "predict_proba")
        return self.classes is not None

    @available_if(_gives_probabilities)
    @_documented_as(FittedPipeline.predict_proba)
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict_proba(X)

    @property
    def classes_(self) -> np.ndarray:
        return self.pipeline_.classes_

    @property
    def ordered_classes_(self) -> np.ndarray:
        return self.pipeline_.ordered_classes_

    @property
    def n_features_in_(self) -> int:
        return self.pipeline_.n_features_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def _holding(self, fitted: Fitted) -> Self:
        self.pipeline_, self.best_params_ = fitted.pipeline, fitted.params
        return self

    def _as_table(self, X: Any, y: Any, given: dict[str, Any]) -> Rows:
        """For the reader of tables, which leaves out ids and keeps their rows together."""
        keys: dict[str, Any] = (
            {"order": self.classes} if self.classes is not None else {"task": "regression"}
        )
        return X, y, keys | {KEYS[role]: v for role, v in given.items() if v is not None}

    def _as_known(self, X: Any, y: Any, given: dict[str, Any]) -> Rows:
        fields = self.dataset or {}
        if reading := fields.get("reading"):
            X = reading.convert(X)
        weights, groups, times = (given[role] for role in KEYS)
        dataset = Dataset(
            X if hasattr(X, "shape") else np.asarray(X),
            self._encoded(column_or_1d(y, dtype=object)),
            self.classes,
            groups=None if groups is None else _codes(groups),
            times=None if times is None else _moments(times),
            weights=None if weights is None else np.array(weights, float),
            **fields,
        )
        return dataset, None, {}

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return y.astype(np.float64)
        ranks = {
            spelling(label): rank
            for spelling in (loosely, str)
            for rank, label in enumerate(self.classes)
        }
        codes, labels = pd.factorize(y, use_na_sentinel=False)
        found = [ranks.get(str(label), ranks.get(loosely(label))) for label in labels]
        if None in found:
            raise InputError(
                f"y holds {labels[found.index(None)]!r}, which is not among the classes "
                f"{list(self.classes)}. Where a tool numbers the labels itself, as "
                "cross_val_predict does for probabilities, fit the model to ranks."
            )
        return np.array(found)[codes]


def as_estimator(
    solver: Any, settings: Mapping[str, Any], plan: Plan, fitted: Fitted
) -> TunedModel:
    """The fitted model, with the parameters by which a clone repeats its fit on other rows."""
    dataset, settings = plan.dataset, dict(settings)
    if isinstance(protocol := settings.get("protocol"), Mapping):
        settings["protocol"] = {k: v for k, v in protocol.items() if k not in HELD_OUT_KEYS}
    weight = plan.settings.dataset.values.get("weight")
    roles = {
        "groups": dataset.groups is not None and dataset.group_name,
        "times": dataset.times is not None and dataset.time_name,
        "sample_weight": dataset.weights is not None
        and (weight if isinstance(weight, str) else "weight"),
    }
    return TunedModel(
        solver,
        fitted.pipeline.classes,
        settings,
        {name: getattr(dataset, name) for name in SHARED_FIELDS},
        {role: name for role, name in roles.items() if name},
    )._holding(fitted)


def _needs_workers(settings: Mapping[str, Any]) -> bool:
    protocol = settings.get("protocol")
    limited = isinstance(protocol, Mapping) and {"timeout", "memory"} & protocol.keys()
    return bool(limited or "execution" in settings)


def _codes(groups: Any) -> np.ndarray:
    if ((codes := pd.factorize(np.asarray(groups))[0]) < 0).any():
        raise InputError("A row has no group.")
    return codes


def _moments(times: Any) -> np.ndarray:
    if (values := np.asarray(times)).dtype.kind in "iufM":
        return values
    try:
        return pd.to_datetime(values, format="ISO8601", utc=True).tz_localize(None).to_numpy()
    except ValueError as error:
        raise InputError("Give `fit` its times as numbers, datetimes or ISO dates.") from error
