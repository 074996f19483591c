"""Runs and models that earlier releases stored must open, whole. `record.py` made the studies."""

import json
import tarfile
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from ordbench.report.comparison import compare
from ordbench.store import models, schema
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.reading import read_experiment

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))
RUNS = [
    pytest.param(folder, run, id=f"{folder.name}-{run['params']['solver']}")
    for folder in FOLDERS[:1]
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


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def study(request, lab, monkeypatch):
    with tarfile.open(request.param / "study.tar.xz") as archive:
        archive.extractall(lab.folder, filter="data")
    monkeypatch.setenv("ORDBENCH_PLUGINS", "")
    monkeypatch.chdir(lab.folder / "study")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_moved_study_folder_gives_the_same_figures_and_predictions(study, monkeypatch):
    store = Store(locate())
    columns = ["solver", "dataset", "split", "metric", "status", "run_id"]
    now = compare(read_experiment(store)).results.astype({"split": int}).set_index(columns).value
    then = pd.read_csv("results.csv").set_index(columns).value
    assert now[then.index].tolist() == pytest.approx(then.tolist(), nan_ok=True)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", locate().uri)
    for run_id, labels in json.loads(Path("predictions.json").read_text()).items():
        model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
        assert model.predict(pd.read_csv("rows.csv")).tolist() == labels
        assert store.sketch(run_id)["classes"] == ["low", "mid", "high"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("study", FOLDERS[1:], ids=lambda folder: folder.name, indirect=True)
def test_a_fitted_model_reads_its_table_as_it_did(study, lab):
    lab.shell("ordbench predict model visits.csv --out again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("predicted.csv"))


def test_a_study_goes_on_with_one_cell_for_each_run(study, lab):
    before = compare(read_experiment(Store(locate()))).cells
    lab.run("solver=ridge dataset=diabetes protocol.train_size=60 protocol.repeats=3")
    after = compare(read_experiment(Store(locate()))).cells
    assert [(c.solver, c.dataset) for c in after] == [(c.solver, c.dataset) for c in before]
    [old, new] = [cells[-2].run for cells in (before, after)]
    for now, then in zip(new.finished, old.finished, strict=True):
        assert now.metrics == pytest.approx(then.metrics)
