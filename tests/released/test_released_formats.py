"""Runs and models that earlier releases stored must open, whole. `record.py` made the folders."""

import json
from pathlib import Path

import pandas as pd
import pytest

from ordbench.report.comparison import compare
from ordbench.store import models, schema

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))
RUNS = [
    pytest.param(folder, run, id=f"{folder.name}-{run['params']['solver']}")
    for folder in FOLDERS
    for run in json.loads((folder / "runs.json").read_text())
]


def test_the_current_format_is_recorded():
    assert f"format_{max(schema.FORMAT, models.FORMAT)}" in [folder.name for folder in FOLDERS]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(("folder", "run"), RUNS)
def test_a_saved_model_predicts_as_it_did(folder, run):
    saved = models._load_pyfunc(folder / run["params"]["solver"])
    assert list(saved.predict(pd.read_csv(folder / "rows.csv"))) == run["predictions"]


@pytest.mark.parametrize(("folder", "run"), RUNS)
def test_a_stored_run_gives_its_results(folder, run):
    stored = schema.StoredRun("run", 0, "FINISHED", "", run["params"], run["tags"])
    errors = compare([schema.to_record(stored, "")]).results.query("metric == 'mae'")
    assert list(errors.split) == [0, 1]
    assert errors.value.mean() == pytest.approx(run["mae"])
