"""What a run keeps of its fit: the saved model and the figure."""

import json
import pickle
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import mlflow
import numpy as np
import pandas as pd
import pytest

from ordbench import InputError
from ordbench.cli import main
from ordbench.store import models
from ordbench.store.location import locate
from ordbench.workers import nursery
from support.docs import run_shell
from support.lab import forget_modules, open_client, warm_nursery

PLUGIN = """
from sklearn.tree import DecisionTreeClassifier
from tree_depth import depth
from ordbench import SolverSpec, hookimpl

class Shallow(DecisionTreeClassifier):
    def predict(self, X):
        assert self.get_depth() <= depth()
        return super().predict(X)

@hookimpl
def ordbench_solvers():
    return [SolverSpec(name="shallow", estimator=Shallow)]
"""
LOAD = """
import mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
rows = pandas.DataFrame({"colour": ["red", "blue", "unseen"], "size": [2950, 1050, None]})
[run_id] = mlflow.search_runs(experiment_names=["ordbench"]).run_id
print(*mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(rows))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("before")
    size = np.random.default_rng(0).uniform(1000, 3000, 90)
    grade = pd.cut(size, 3, labels=["low", "mid", "high"])
    rows = pd.DataFrame({"size": size, "colour": ["red", "blue"] * 45, "grade": grade})
    rows.to_csv(folder / "grades.csv", index=False)
    (folder / "shallow.py").write_text(PLUGIN)
    (folder / "tree_depth.py").write_text("def depth():\n    return 3\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", list(sys.path))
        patch.setattr(nursery, "Nursery", lambda _: warm_nursery())
        patch.setenv("ORDBENCH_PLUGINS", "shallow.py")
        grades = "dataset=file dataset.path=grades.csv dataset.order=[low,mid,high]"
        assert (
            main(f"run solver=shallow {grades} protocol.repeats=1 tracking.save_model=true".split())
            == 0
        )
        patch.delenv("ORDBENCH_PLUGINS")
        curves = "dataset=chirp,friedman1 dataset.bins=null dataset.n_samples=60"
        curves += " tracking.experiment=curves"
        assert main(f"run -m solver=mslp_svr {curves} protocol.repeats=1 tuning=none".split()) == 0
    forget_modules(folder)
    for name in ("shallow.py", "tree_depth.py", "grades.csv"):
        (folder / name).unlink()
    return folder.rename(folder.with_name("moved"))


def run_on(study, dataset):
    client = open_client(study)
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    [run] = client.search_runs(experiments, f"params.dataset = '{dataset}'")
    return run


def artifact(run, name):
    return Path(unquote(urlsplit(run.info.artifact_uri).path), name)


def test_a_model_predicts_the_users_labels_without_its_plugin_or_its_folder(study):
    """No command of ordbench's has run since the move."""
    (study / "load.py").write_text(LOAD)
    printed = run_shell("python load.py", study)
    assert printed.splitlines()[-1] == "high low mid"


def test_a_model_of_a_newer_format_is_refused(study, tmp_path):
    [output] = run_on(study, "grades").outputs.model_outputs
    saved = open_client(study).get_logged_model(output.model_id).artifact_location
    copy = mlflow.artifacts.download_artifacts(
        saved, dst_path=tmp_path, tracking_uri=locate(study).uri
    )
    [stamp] = Path(copy).rglob("format.json")
    stamp.write_text(json.dumps({"format": 99, "ordbench": "9.0"}))
    with pytest.raises(InputError, match=r"saved by ordbench 9\.0"):
        mlflow.pyfunc.load_model(copy)


def test_the_confusion_matrix_counts_the_stored_predictions(study):
    run = run_on(study, "grades")
    predictions = pd.read_parquet(artifact(run, "predictions/split_0.parquet"))
    counts = pd.crosstab(predictions["y_true"], predictions["y_pred"]).to_numpy()
    texts = [
        element.text or "" for element in ElementTree.parse(artifact(run, "confusion.svg")).iter()
    ]
    assert [int(text) for text in texts if text.isdigit()] == counts[counts > 0].tolist()
    assert [text for text in texts if text in ("low", "mid", "high")][::2] == ["low", "mid", "high"]


@pytest.mark.parametrize(
    ("dataset", "label"), [("chirp", "support vectors"), ("friedman1", "predicted")]
)
def test_a_regression_run_holds_a_plot_of_its_fit(study, dataset, label):
    figure = ElementTree.parse(artifact(run_on(study, dataset), "fit.svg"))
    assert label in [element.text for element in figure.iter()]


def test_the_report_draws_the_fit_of_one_feature_and_logs_one_page(study, tmp_path):
    for _ in range(2):
        assert main(["report", "--uri", str(study), "--out", str(tmp_path)]) == 0
    assert [file.name for file in tmp_path.glob("figures/fit_*.png")] == ["fit_1.png"]
    experiment = run_on(study, "chirp").info.experiment_id
    [logged] = open_client(study).search_runs([experiment], "run_name = 'report'")
    assert artifact(logged, "report.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_a_module_under_two_names_is_saved(tmp_path, monkeypatch):
    """A script is both __main__ and, once multiprocessing is imported, __mp_main__."""
    script = ModuleType("script")
    script.__file__ = str(tmp_path / "script.py")
    for name in ("script", "alias"):
        monkeypatch.setitem(sys.modules, name, script)
    assert pickle.loads(models.pickled([1])) == [1]
