"""The field to compare against. Estimators are named by path, so that listing imports none."""

from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ordbench import SolverSpec, hookimpl
from ordbench_plugins.baselines.specs import ALWAYS, EXTRAS

_MODULES = {
    "CatBoost": "catboost_wrapper",
    "FrankHall": "frank_hall",
    "LightGBM": "lightgbm_wrapper",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


@hookimpl
def ordbench_solvers() -> list[SolverSpec]:
    solvers = list(ALWAYS)
    for package, specs in EXTRAS.items():
        remedy = f"needs {package}: in ordbench's source folder, run pip install '.[{package}]'"
        unavailable = None if find_spec(package) else remedy
        solvers += [replace(spec, unavailable=unavailable) for spec in specs]
    return solvers
