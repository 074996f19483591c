"""From a solver's spec to an estimator, and whether it can serve a data set."""

import inspect
import pkgutil
from collections.abc import Iterable, Mapping
from typing import Any

from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ordbench.errors import InputError, unknown
from ordbench.specs import Dataset, SolverSpec, Task

# How the rankers of LightGBM, XGBoost and CatBoost ask for queries. The first means their sizes.
QUERY_ARGUMENTS = ("group", "qid", "group_id")


def make_estimator(spec: SolverSpec, params: Mapping[str, Any] | None = None) -> Any:
    """A new estimator with the spec's parameters, and the user's `params` over them."""
    if spec.unavailable:
        raise InputError(f"{spec.name} is unavailable: {spec.unavailable}")
    source = spec.estimator
    if isinstance(source, str):
        try:
            source = pkgutil.resolve_name(source)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{spec.name}: cannot import {spec.estimator}: {error}") from error
    needed = ("fit", "predict", "get_params", "__sklearn_tags__")
    if missing := [method for method in needed if not hasattr(source, method)]:
        raise InputError(
            f"{spec.name}: {source!r} has no {missing[0]} method. A solver derives from "
            "sklearn.base.BaseEstimator and has fit and predict"
        )
    values = {**spec.params, **(params or {})}
    estimator = _construct(spec, source, values) if isinstance(source, type) else clone(source)
    require_parameters(spec, estimator, values)
    return estimator.set_params(**clone(values, safe=False))


def _construct(spec: SolverSpec, cls: Any, values: Mapping[str, Any]) -> Any:
    parameters = inspect.signature(cls).parameters
    arguments = {name: value for name, value in values.items() if name in parameters}
    # What a constructor takes through **kwargs becomes a parameter only if it is passed here.
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        arguments = {**spec.params, **arguments}
    try:
        return cls(**arguments)
    except TypeError as error:
        raise InputError(f"{spec.name}: {error}") from error


def require_parameters(spec: SolverSpec, estimator: Any, names: Iterable[str]) -> None:
    known = estimator.get_params()
    for name in names:
        if name not in known:
            raise unknown(f"{spec.name} parameter", name, known)


def default_params(spec: SolverSpec) -> dict[str, Any]:
    """Every parameter that a user may set, with the value it has when neither set nor tuned."""
    return dict(make_estimator(spec).get_params())


def estimator_for_split(
    spec: SolverSpec, params: Mapping[str, Any], dataset: Dataset, seed: int
) -> Any:
    """The estimator, told the full scale and the seed unless the user or the spec has set them."""
    estimator = make_estimator(spec, params)
    last_step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
    for name, value in estimator.get_params().items():
        if value is None and name.rpartition("__")[2] == "random_state":
            estimator.set_params(**{name: seed})
        if value is None and name == f"{last_step}classes" and dataset.classes is not None:
            estimator.set_params(**{name: list(range(len(dataset.classes)))})
        if name == f"{last_step}probability" and dataset.costs is not None and name not in params:
            estimator.set_params(**{name: True})
    return estimator


def probability_switches(spec: SolverSpec, params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that turn probabilities on, unless the user has set them."""
    estimator = make_estimator(spec, params)
    if hasattr(estimator, "predict_proba"):
        return {}
    names = [name for name in estimator.get_params() if name.rpartition("__")[2] == "probability"]
    switches = {name: True for name in names if name not in params}
    return switches if hasattr(estimator.set_params(**switches), "predict_proba") else {}


def fit_argument(estimator: Any, name: str) -> str | None:
    """The keyword by which the estimator's `fit` takes this argument, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (inner := fit_argument(last, name)) and f"{step}__{inner}"
    return name if has_fit_parameter(estimator, name) else None


def query_argument(estimator: Any) -> str | None:
    """None for anything but a ranker, which predicts scores."""
    if is_classifier(estimator) or is_regressor(estimator):
        return None
    return next(filter(None, (fit_argument(estimator, name) for name in QUERY_ARGUMENTS)), None)


def solver_tasks(spec: SolverSpec) -> tuple[Task, ...]:
    if spec.tasks is not None:
        return tuple(Task(task) for task in spec.tasks)
    return tuple(Task) if is_regressor(make_estimator(spec)) else (Task.ORDINAL,)


def skip_reason(
    spec: SolverSpec, params: Mapping[str, Any], dataset: Dataset, n_train: int = 0
) -> str | None:
    """Why this solver cannot run on `n_train` rows of this data set, or None if it can."""
    if spec.unavailable:
        return spec.unavailable
    if dataset.task not in solver_tasks(spec):
        if dataset.task is Task.REGRESSION:
            return "it needs ordered classes, and the target is continuous: set dataset.bins"
        return "it needs a continuous target, and this one has classes"
    if dataset.classes is not None and len(dataset.classes) > (spec.max_classes or float("inf")):
        return f"it takes at most {spec.max_classes} classes, and there are {len(dataset.classes)}"
    if spec.max_rows and n_train > spec.max_rows:
        other = f", or use {spec.instead}" if spec.instead else ""
        return (
            f"it takes at most {spec.max_rows:,} training rows, and there are {n_train:,}: "
            f"lower protocol.train_size{other}"
        )
    estimator = make_estimator(spec, params)
    takes = get_tags(estimator).input_tags
    if takes.pairwise:
        return "it needs a precomputed kernel, and data sets hold features"
    words = dataset.text and columns_for(spec, params, dataset) != "raw"
    if (words or sparse.issparse(dataset.X)) and not takes.sparse:
        return (
            f"it takes no sparse features, which {'dataset.text gives' if words else 'these are'}"
        )
    if dataset.weights is not None and not fit_argument(estimator, "sample_weight"):
        return "it takes no sample_weight, and the rows have weights"
    if query_argument(estimator) and dataset.groups is None:
        return "it ranks the rows of queries, and there are none: set dataset.group"
    return None


def columns_for(spec: SolverSpec, params: Mapping[str, Any], dataset: Dataset) -> str:
    """The spec's `columns`, or what an estimator needs whose parameters name columns."""
    estimator = make_estimator(spec, params)
    names = {str(column) for column in getattr(dataset.X, "columns", ())}

    def listed(value: Any) -> bool:
        if isinstance(value, list | tuple):
            is_step = len(value) > 1 and hasattr(value[1], "get_params")
            return any(map(listed, value[1:] if is_step else value))
        selects = type(value).__name__ == "make_column_selector"
        return selects or (isinstance(value, str) and value in names)

    values = {k: v for k, v in estimator.get_params().items() if not k.endswith("classes")}
    lists = [value for value in values.values() if isinstance(value, list | tuple)]
    if spec.columns == "raw" or any(map(listed, lists)):
        return "numbers" if dataset.text and not isinstance(estimator, Pipeline) else "raw"
    keyed = [list(v) for k, v in values.items() if isinstance(v, dict) and "monoton" not in k]
    return "named" if listed([*keyed, *params.values()]) else spec.columns
