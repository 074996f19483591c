"""docs/models.md, from its CSV file to predictions."""

import re

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from support.docs import block

PAGE = "docs/models.md"


def run_python(containing):
    exec(block(PAGE, "python", containing), scope := {})
    return scope


def test_from_a_table_to_predictions(lab, monkeypatch):
    truth = run_python("to_csv")["table"].risk[400:]
    commands = block(PAGE, "sh", "ordbench fit")
    # The search is most of the time, and is tested elsewhere.
    printed = lab.shell(
        re.sub(r"(ordbench (run|fit))", r"\1 tuning=none execution.workers=1", commands)
    )
    assert re.search(r"Fit the best: ordbench fit --out model solver=\w+ dataset=file", printed)
    found = pd.read_csv("predictions.csv")
    assert ",".join(found) == block(PAGE, "text", "p_low").strip()
    assert found.patient_id.tolist() == [f"P{number}" for number in range(400, 410)]
    assert accuracy_score(truth, found.prediction) >= 0.6
    assert (lab.folder / "model/model.html").read_text(encoding="utf-8").count("<img") == 3

    scope = run_python("fit_model")
    assert list(scope["chances"]) == ["high", "low", "mid"]
    assert set(scope["test"].columns[scope["found"].importances_mean > 0]) == {
        "age",
        "crp",
        "smoker",
    }

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # which the example sets
    scope = run_python("load_model")
    scope["mlflow"].set_tracking_uri(None)
    lab.shell(f"ordbench predict runs:/{scope['runs'].run_id[0]}/model new.csv --out first.csv")
    labels = scope["model"].predict(scope["rows"])
    assert pd.read_csv("first.csv").prediction.tolist() == labels.tolist()
    with pytest.warns(UserWarning, match="'age': 10 rows have a value far outside"):
        scope["model"].predict(scope["rows"].assign(age=500))
