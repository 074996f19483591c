"""What the packages export, found from `__all__`, so that new names are tested unasked."""

import inspect
from importlib import import_module

import pytest
from sklearn.base import BaseEstimator

PACKAGES = [
    "ordbench",
    "ordbench_plugins.solvers",
    "ordbench_plugins.baselines",
    "ordbench_plugins.metrics",
    "ordbench_plugins.datasets",
]
PUBLIC = {
    f"{package}.{name}": getattr(import_module(package), name)
    for package in PACKAGES
    for name in getattr(import_module(package), "__all__", ())
}
ESTIMATORS = {
    subject.__name__: subject
    for subject in PUBLIC.values()
    if inspect.isclass(subject)
    and issubclass(subject, BaseEstimator)
    and hasattr(subject, "predict")
    and subject.__module__.startswith("ordbench_plugins")
}
RIVALS = ("CatBoost", "LightGBM")


def case(name, *more):
    """A test's parameters, marked if the name needs an extra."""
    marks = [pytest.mark.extras] * name.endswith("CatBoost")
    return pytest.param(name, *more, marks=marks)


def made(name, **wishes):
    """The estimator with those of the wishes that it has a parameter for."""
    model = ESTIMATORS[name]()
    return model.set_params(**{k: v for k, v in wishes.items() if k in model.get_params()})
