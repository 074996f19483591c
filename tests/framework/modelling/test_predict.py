"""`ordbench predict`."""

import json
import os
import shutil
import signal
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from ordbench import Dataset, InputError
from ordbench.modelling import predicting
from ordbench_plugins.datasets import load_file
from ordbench_plugins.solvers import SVOR
from support.clinic import GRADES, pipeline_of, save, visits, write_german
from support.docs import ROOT


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    dataset = load_file(write_german(visits(), folder / "visits.csv"), order=GRADES, keep=["day"])
    pipeline = pipeline_of(LogisticRegression(C=100), dataset)
    features = pipeline.preprocessor.transform(dataset.X)
    return save(pipeline, folder / "model"), pipeline.estimator.predict_proba(features)


@pytest.fixture
def predict(lab, trained):
    def run(file="new.csv", keys="", status=0, model=trained[0]):
        done = lab.call(["predict", str(model), file, "--out", "out.csv", *keys.split()])
        assert done.status == status, done.text
        return done.text

    return run


def output():
    return pd.read_csv("out.csv", dtype={"patient_id": str}, keep_default_na=False)


WRITERS = {
    "new.csv": write_german,
    "new.csv.gz": write_german,
    "new.tsv": lambda table, path: table.to_csv(
        path, sep="\t", decimal=",", date_format="%Y-%m-%d", index=False
    ),
    "new.parquet": pd.DataFrame.to_parquet,
    "new.xlsx": lambda table, path: table.to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_raw_rows_become_the_numbers_of_training(predict, trained, name, monkeypatch):
    monkeypatch.setattr(predicting, "MOST_ROWS", 50)
    new = visits().drop(columns="grade").iloc[:, ::-1].assign(remark="extra")
    WRITERS[name](new.assign(city=new.city.str.upper()), name)
    assert predict(name) == "Wrote 120 rows to out.csv\n"
    found = output()
    assert list(found) == ["patient_id", "prediction", "p_low", "p_mid", "p_high"]
    assert found.patient_id.tolist() == new.patient_id.tolist()
    np.testing.assert_allclose(found.iloc[:, 2:], trained[1], rtol=1e-12)
    assert found.prediction.tolist() == np.take(GRADES, trained[1].argmax(axis=1)).tolist()


def test_unseen_categories_and_far_values_are_counted_over_all_parts(predict, monkeypatch):
    monkeypatch.setattr(predicting, "MOST_ROWS", 50)
    new = visits()
    new.loc[[3, 70, 110], "city"] = ["Bonn", "Bonn", "Jena"]
    new.loc[[5, 60, 61, 62], "dose"] = [1.5, -20.5, 3200.5, np.nan]
    new.loc[100, "day"] = pd.Timestamp("2031-05-06")
    write_german(new, "new.csv")
    city, dose, day, gap, _ = predict().splitlines()
    assert "'dose': 1 row has no value" in gap
    assert "'city': 3 rows have a category unseen in training, such as 'Bonn', 'Jena'" in city
    assert "'dose': 2 rows have a value far outside" in dose
    assert "'day': 1 row has" in day and day.endswith("such as 2031-05-06")


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda t: t.drop(columns="dose"), "", "lacks the column 'dose'"),
        (lambda t: t.assign(day=["1.1.2024"] * 119 + ["soon"]), "", "row 121, column 'day'"),
        (lambda t: t.head(0), "", "no data rows"),
        (lambda t: t, "dataset.target=grade", "not 'target'"),
        (lambda t: t, "other.csv", "Give one file"),
        (lambda t: t, "--out out.xlsx", "ends in .csv"),
        (lambda t: t, "--uri mlflow.db", "--uri goes with"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(lab, predict, change, keys, message):
    write_german(change(visits()), "new.csv")
    before = set(lab.folder.iterdir())
    assert message in predict(keys=keys, status=2)
    assert set(lab.folder.iterdir()) == before


def test_keys_say_how_the_new_file_is_written(predict, trained):
    visits().to_csv("new.csv", header=False, index=False, encoding="cp1252", date_format="%m/%d/%Y")
    keys = "dataset.header=false dataset.encoding=cp1252 dataset.decimal=point dataset.dates=mdy"
    predict(keys=keys)
    np.testing.assert_allclose(output().iloc[:, 2:], trained[1], rtol=1e-12)


def test_only_its_own_unchanged_output_is_replaced(predict):
    write_german(visits(), "new.csv")
    predict()
    write_german(visits().head(7), "new.csv")
    predict()
    assert len(output()) == 7
    edited = Path("out.csv").read_text() + "checked by me\n"
    Path("out.csv").write_text(edited)
    assert "out.csv exists" in predict(status=2)
    assert "new.csv exists" in predict(keys="--out new.csv", status=2)
    assert Path("out.csv").read_text() == edited


def test_an_interruption_leaves_the_earlier_output(lab, predict, monkeypatch):
    write_german(visits(), "new.csv")
    predict()
    before = {file: file.read_bytes() for file in lab.folder.iterdir()}
    monkeypatch.setattr(predicting, "MOST_ROWS", 50)
    monkeypatch.setattr(predicting, "write_csv", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit):
        predict()
    assert {file: file.read_bytes() for file in lab.folder.iterdir()} == before


def test_text_stays_text_in_a_spreadsheet(lab, predict):
    ids = ["=1+1", "@a", "-5", '+x,"y"', "007", "a\nb"]
    table = pd.DataFrame({"=a id": ids, "x": [0.5, 0.6, 0.7, 5.5, 5.6, 5.7]})
    table.assign(y=["=lo"] * 3 + ["-1"] * 3).to_csv("new.csv", index=False)
    dataset = load_file("new.csv", order=["=lo", "-1"], group="=a id")
    text = predict(model=save(pipeline_of(LogisticRegression(), dataset), lab.folder / "m"))
    found = pd.read_csv("out.csv", dtype=str)
    assert list(found) == ["'=a id", "prediction", "p_=lo", "p_-1"]
    assert found["'=a id"].tolist() == ["'=1+1", "'@a", "-5", '\'+x,"y"', "007", "a\nb"]
    assert found.prediction.tolist() == ["'=lo"] * 3 + ["-1"] * 3
    assert "an apostrophe is put before 6 cells" in text


@pytest.mark.parametrize("kind", ["array", "sparse", "frame", "text"])
def test_a_model_whose_rows_came_from_no_file(lab, predict, kind):
    table = visits()
    X, y = table[["dose", "noise"]].to_numpy(), table.dose.to_numpy() * 3
    if kind == "array":
        np.savetxt("new.csv", X, delimiter=",")
    elif kind == "sparse":
        dump_svmlight_file(X := sparse.csr_array(X), np.zeros(len(y)), "new.csv")
    else:
        X = table[["city", "dose"]].assign(note="grade is " + table.grade, case_id=table.noise)
        write_german(X.iloc[:, ::-1], "new.csv")
    pipeline = pipeline_of(Ridge(), Dataset(X, y, text=["note"] * (kind == "text")))
    assert "warning" not in predict(model=save(pipeline, lab.folder / "m"))
    np.testing.assert_allclose(output().prediction, pipeline.predict(X), rtol=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_model_of_format_1_predicts_a_file_and_keeps_its_columns(lab, predict):
    from ordbench.store.models import DATA, load_pipeline

    released = ROOT / "tests/released/format_1"
    shutil.copytree(released / "frank_hall", lab.folder / "old" / DATA)
    assert "unusual cells are not counted" in predict(str(released / "rows.csv"), model="old")
    pipeline, rows = load_pipeline("old"), pd.read_csv(released / "rows.csv")
    assert pipeline.classes_.tolist() == GRADES
    assert output().prediction.tolist() == pipeline.predict(rows).tolist()
    np.testing.assert_allclose(output().iloc[:, 1:], pipeline.predict_proba(rows))
    with pytest.raises(InputError, match="column 'x0' holds times"):
        pipeline.predict(rows.assign(x0=pd.Timestamp("2024-01-31")))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_model_of_format_1_is_found_by_its_run(lab, predict):
    with tarfile.open(ROOT / "tests/released/format_1/study.tar.xz") as archive:
        archive.extractall(filter="data")
    run_id, labels = next(iter(json.loads(Path("study/predictions.json").read_text()).items()))
    assert "%" not in predict("study/rows.csv", "--uri study", model=f"runs:/{run_id}/model")
    assert output().prediction.tolist() == labels
    assert "id=none not found" in predict("study/rows.csv", "--uri study", 2, "runs:/none/model")


def test_a_folder_that_holds_no_model_or_a_damaged_one(lab, predict, trained):
    assert "no folder with a model" in predict(model=".", status=2)
    [pickle] = shutil.copytree(trained[0], lab.folder / "m").rglob("*.pkl")
    pickle.write_bytes(pickle.read_bytes()[:100])
    assert "cannot be loaded" in predict(model="m", status=2)


class Tilted(SVOR):
    """Its rule parts from its probabilities in one row alone."""

    def predict(self, X):
        return np.where(X[:, 1] > 8, 0, super().predict(X))


@pytest.mark.parametrize(
    ("solver", "costly", "passes"),
    [
        (SVOR, "_prediction_input", 1),
        (RandomForestClassifier, "_validate_X_predict", 1),
        (Tilted, "_prediction_input", 2),
    ],
)
def test_the_solver_decides_each_row_in_one_pass_if_it_can(
    lab, monkeypatch, solver, costly, passes
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = np.digitize(X[:, 0] + rng.normal(size=3000), [-0.5, 0.5])
    pipeline = pipeline_of(solver(), Dataset(X, y, classes=GRADES), np.arange(100))
    X[1234] = 2, 12
    with pytest.warns(UserWarning, match="far outside"):
        labels, chances = pipeline.predict(X), pipeline.predict_proba(X)
    np.savetxt("new.csv", X, delimiter=",")
    calls, method = [], getattr(solver, costly)
    monkeypatch.setattr(solver, costly, lambda *given: calls.append(1) or method(*given))
    predicting.predict_file(pipeline, Path("new.csv"), Path("out.csv"), {})
    assert len(calls) == passes and output().prediction.tolist() == labels.tolist()
    np.testing.assert_allclose(output()[["p_high", "p_low", "p_mid"]], chances, atol=1e-12)


def test_costs_choose_the_class_of_least_expected_cost(lab, predict):
    costs = np.array([[0, 1, 2], [30, 0, 1], [90, 30, 0]])
    dataset = load_file(write_german(visits(), "new.csv"), order=GRADES, costs=costs.tolist())
    predict(model=save(pipeline_of(LogisticRegression(), dataset), lab.folder / "m"))
    chances, ranks = output().iloc[:, 2:].to_numpy(), output().prediction.map(GRADES.index)
    assert ranks.tolist() == (chances @ costs).argmin(axis=1).tolist()
    assert (ranks > chances.argmax(axis=1)).sum() > 20
