"""Small data sets and recipes for the protocol's tests."""

import functools
from dataclasses import dataclass

import numpy as np

from ordbench import Dataset, SolverSpec
from ordbench.config.settings import settings_for
from ordbench.protocol.fitting import fit
from ordbench.protocol.recipe import Recipe, Tuning
from ordbench.protocol.scoring import gather, metrics_for, predict, score
from ordbench.protocol.splits import Splitting, looks_ahead
from ordbench.protocol.tuning import inner_folds
from ordbench.registry import discover
from ordbench_plugins.metrics import ordbench_metrics

METRICS = list(ordbench_metrics())
registry = functools.cache(discover)


def ordinal_data(n_rows=120, n_classes=4, noise=0.3, **fields):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    latent = X[:, 0] + noise * rng.normal(size=n_rows)
    y = latent.argsort().argsort() * n_classes // n_rows
    return Dataset(**{"X": X, "y": y, "classes": range(n_classes), **fields})


def checked(protocol=None, tuning=None, seed=0):
    """The settings of a run with these keys, as a command would check them."""
    config = {"solver": {"name": "median"}, "dataset": {"name": "diabetes"}, "seed": seed}
    config |= {"protocol": {"kind": "auto", **(protocol or {})}}
    config |= {"tuning": {"method": "auto", **(tuning or {})}}
    return settings_for([config], registry())[0][0]


def splitting_of(settings):
    keys = settings.protocol.defaults | settings.protocol.values
    return Splitting(settings.protocol.spec, keys, settings.general.grouped)


@dataclass
class Trial:
    """A recipe on the first split of a data set."""

    recipe: Recipe
    dataset: Dataset
    split: object

    @property
    def folds(self):
        return inner_folds(self.recipe, self.dataset, self.split.train, self.split.seed)


def make_trial(
    estimator, dataset=None, space=None, params=None, protocol=None, metrics=METRICS, **tuning
):
    general = {key: tuning.pop(key) for key in ("folds", "rows") if key in tuning}
    tuner, lead = registry().tuners[tuning.pop("method", "auto")], tuning.pop("metric", None)
    dataset, settings = dataset or ordinal_data(), checked(protocol)
    splitting = splitting_of(settings)
    split = splitting.splits(dataset, seed=0)[0]
    recipe = Recipe(
        estimator if isinstance(estimator, SolverSpec) else SolverSpec("x", estimator, space or {}),
        params or {},
        metrics_for(metrics, dataset, lead),
        splitting,
        Tuning(tuner, tuning, **general),
        settings.general.standardize,
        looks_ahead(dataset, split.train, split.test),
    )
    return Trial(recipe, dataset, split)


@dataclass
class Evaluated:
    fit: object
    result: object
    given: object
    predict_seconds: float

    @property
    def pipeline(self):
        return self.fit.pipeline


def evaluate(*args, **kwargs):
    trial = make_trial(*args, **kwargs)
    recipe, dataset, split = trial.recipe, trial.dataset, trial.split
    fitted = fit(recipe, dataset, split.train, split.seed)
    outputs, seconds = predict(fitted.pipeline, recipe.metrics, dataset, split.test)
    given = gather(dataset, split.test, outputs)
    return Evaluated(fitted, score(fitted.result, recipe.metrics, given), given, seconds)
