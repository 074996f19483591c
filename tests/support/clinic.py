"""A small table of visits as a German spreadsheet saves it, and models made without a worker."""

import json

import numpy as np
import pandas as pd

from ordbench.modelling.jobs import tune_and_fit
from ordbench.protocol.recipe import Recipe, Tuning
from ordbench.protocol.splits import Splitting
from ordbench.specs import MetricSpec, SolverSpec, TunerSpec
from ordbench.store import models

GRADES = ["low", "mid", "high"]
MAE = MetricSpec("mae", lambda given: np.abs(given.y_true - given.y_pred).mean())
KEYS = "dataset=file dataset.path=visits.csv dataset.order=[low,mid,high] dataset.keep=[day]"


def visits(n=120):
    """The grade follows the dose, the day and the city, in that order. `noise` plays no part."""
    rng = np.random.default_rng(0)
    dose, days = rng.uniform(1000, 3000, n).round(1), rng.integers(0, 700, n)
    city = rng.choice(["Köln", "Ulm"], n)
    level = dose / 500 + days / 350 + 0.5 * (city == "Ulm") + rng.normal(0, 0.1, n)
    return pd.DataFrame(
        {
            "patient_id": [f"{number // 2:04}" for number in range(n)],
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D"),
            "dose": dose,
            "city": city,
            "noise": rng.normal(size=n).round(2),
            "grade": pd.qcut(level, 3, labels=GRADES).astype(str),
        }
    )


def write_german(table, path):
    table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    return path


def pipeline_of(estimator, dataset, rows=None, columns="numbers"):
    spec = SolverSpec("solver", estimator, columns=columns)
    recipe = Recipe(spec, {}, [MAE], Splitting(None), Tuning(TunerSpec("none", None)))
    rows = np.arange(len(dataset.y)) if rows is None else rows
    return tune_and_fit(recipe, dataset, rows, 0).pipeline


def save(pipeline, folder):
    """Those files of a model that `ordbench predict` reads."""
    (data := folder / models.DATA).mkdir(parents=True)
    (data / models.PIPELINE_FILE).write_bytes(models.pickled(pipeline))
    (data / models.FORMAT_FILE).write_text(json.dumps({"format": models.FORMAT}))
    return folder
