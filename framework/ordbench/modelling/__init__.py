"""From a study's winner to a model in use: fit on all rows, describe it, predict a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ordbench.api import dataset_keys

if TYPE_CHECKING:
    from ordbench.modelling.estimator import TunedModel


def fit_model(
    solver: Any,
    data: Any,
    y: Any = None,
    *,
    target: str | None = None,
    order: Any = None,
    dataset: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> TunedModel:
    """Tune one solver as a study does, and fit it on all rows, as `ordbench fit` does.

    Parameters
    ----------
    solver : str, dict, estimator or SolverSpec
        A solver's name, a dict of its `name` and parameters, or any scikit-learn estimator.
    data : str, path-like, dict, DataFrame, 2-d array, sparse matrix or Dataset
        A data set's name, a file as a `Path`, a dict of `dataset` keys, or the rows themselves.
    y : array-like, optional
        The targets, where they are no column of `data`.
    target : str, optional
        The column to predict.
    order : list, optional
        The classes, lowest first.
    dataset : dict, optional
        More `dataset` keys, such as `group` or `costs`.
    out : str or path-like, optional
        A folder for the MLflow model and its page. Without it nothing is written or held out.
    quiet : bool, default=False
        Whether to print nothing.
    **settings : dict
        The other keys of `ordbench fit`, such as `seed=1` or `tuning={"metric": "qwk"}`.

    Returns
    -------
    TunedModel
        A fitted scikit-learn estimator that takes raw rows and gives the data's own labels.

    Examples
    --------
    >>> import pandas as pd
    >>> from ordbench import fit_model
    >>> table = pd.DataFrame({"dose": [1.5, 2.5, 7.5, 9.5] * 10})
    >>> table["risk"] = ["low", "low", "high", "high"] * 10
    >>> model = fit_model("ridge", table, target="risk", order=["low", "high"], quiet=True)
    >>> model.predict(pd.DataFrame({"dose": [2, 8]})).tolist()
    ['low', 'high']
    """
    from ordbench.workers.nursery import Nursery

    with closing(Nursery(1)) as nursery:
        from ordbench.modelling.estimator import as_estimator, fit_objects

        options = dataset_keys(target, order, dataset)
        plan, fitted = fit_objects(solver, data, y, options, settings, nursery, out, quiet)
    return as_estimator(solver, settings, plan, fitted)
