"""`ordbench fit`, its folder and its page, and the command that a study prints."""

import html
import json
import re
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import mlflow
import pandas as pd
import psutil
import pytest

from ordbench import InputError
from ordbench.modelling import outputs
from support.browser import browser_page
from support.clinic import KEYS, visits, write_german
from support.lab import splits, until

LOGISTIC = "solver=sklearn.linear_model.LogisticRegression solver.C=100"


def fit(lab, keys, status=0):
    done = lab.call(f"fit --out model {keys}")
    assert done.status == status, done.text
    return done.text


def test_the_printed_command_fits_the_winner_on_all_rows(lab):
    name = "<b>noise</b> $x$"
    write_german(visits().rename(columns={"noise": name}), "visits.csv")
    lab.write("model/mine.txt", "mine")
    study = f"-m solver=line_huge,line,median {KEYS} protocol.repeats=1 protocol.timeout=60 seed=3"
    printed = lab.run(f"{study} protocol.train_size=0.5 protocol.memory=50 tracking.experiment=x")
    assert "line_huge cannot be fitted on all of visits" in printed
    [command] = re.findall(r"Fit the best: ORDBENCH_PLUGINS=lab_plugin.py (.*)", printed)
    assert command.startswith("ordbench fit --out model_2 solver=line dataset=file")
    printed = lab.shell(f"{command} protocol.test_size=60")
    assert "Fitting line on all 120 rows" in printed

    page = Path("model_2/model.html").read_text(encoding="utf-8")
    assert name not in page and name in (text := html.unescape(page))
    [held_out] = splits(next(run for run in lab.runs("x") if run.data.params["solver"] == "line"))
    assert f"held-out mae of {held_out.metrics['mae']:.3g}" in text
    assert "rows of one 'patient_id' stay together" in text
    assert "relies most on 'dose'" in text and "Confusion matrix" in text

    model = mlflow.pyfunc.load_model("model_2")
    assert (
        model.predict(table := visits().rename(columns={"noise": name})) == table.grade
    ).mean() > 0.85
    assert model.get_raw_model().preprocessor.mean_[1] == pytest.approx(table.dose.mean())
    for file in ("requirements.txt", "conda.yaml", "python_env.yaml"):
        assert "ordbench" not in Path("model_2", file).read_text()
    assert "pyarrow==" in Path("model_2/requirements.txt").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("solver=line,ridge", "one solver on one data set"),
        ("solver=line tracking.uri=a.db", "tracking.uri is for studies"),
        ("solver=line tracking.save_model=false", "tracking.save_model is for studies"),
        ("solver=line protocol.train_size=50", "A fit takes all rows"),
        ("solver=line_huge protocol.memory=150", "all 120 rows need about 178 GB"),
        ("solver=line solver.shfit=1", "Did you mean 'solver.shift'"),
        ("solver=line --out lab_plugin.py/model", "is no folder"),
        ("solver=line --out .", "did not write"),
    ],
)
def test_a_key_is_refused_in_one_line(lab, keys, message):
    assert message in fit(lab, f"dataset=toy {keys}", status=2).splitlines()[-1]
    assert not lab.fits() and not Path("model").exists()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [("solver=hangs protocol.timeout=0.2", "Timed out after 0.2 s"), ("solver=raises", "written")],
)
def test_a_fit_that_fails_leaves_nothing(lab, keys, cause):
    printed = fit(lab, f"dataset=toy {keys} execution.workers=1", status=1)
    assert printed.endswith(f"{cause}\n")
    assert not Path("model").exists()
    until(lambda: not lab.processes())


def test_a_model_that_is_no_better_than_a_constant_says_so(lab):
    printed = fit(lab, "dataset=toy solver=median tracking.save_model=true")
    assert "no better than a constant's" in printed and "WARNING" not in printed


def write_model(folder, **files):
    with outputs.model_folder(folder) as draft:
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_text(text)


def test_a_folder_loses_only_the_unchanged_files_of_an_earlier_model(tmp_path):
    def contents():
        return {file.name: file.read_text() for file in folder.glob("[!.]*")}

    write_model(folder := tmp_path / "new/model", a="1", b="1")
    (folder / "mine").write_text("mine")
    write_model(folder, a="2", c="2")
    assert contents() == {"a": "2", "c": "2", "mine": "mine"}
    with pytest.raises(InputError, match="mine is not from an earlier model"):
        write_model(folder, a="3", mine="3")
    with pytest.raises(KeyboardInterrupt), outputs.model_folder(folder) as draft:
        draft.mkdir()
        raise KeyboardInterrupt
    (folder / "c").write_text("edited")
    with pytest.raises(InputError, match="c has changed"):
        write_model(folder, a="4", c="4")
    assert contents() == {"a": "2", "c": "edited", "mine": "mine"}
    assert len(list(folder.iterdir())) == 4


@pytest.mark.extras
def test_mlflow_serves_raw_rows_and_a_browser_shows_the_page(lab):
    write_german(visits(), "visits.csv")
    fit(lab, f"{LOGISTIC} {KEYS}")
    raw = pd.read_csv("visits.csv", sep=";", dtype=str).head(6).drop(columns="grade")
    lab.shell("ordbench predict model visits.csv --out out.csv")
    expected = pd.read_csv("out.csv").head(6).drop(columns="patient_id")
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def is_up():
        assert process.poll() is None
        with suppress(OSError):
            return opener.open(f"{server}/ping", timeout=5).status == 200

    def ask(**body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{server}/invocations", json.dumps(body).encode(), headers
        )
        return json.load(opener.open(request, timeout=60))["predictions"]

    serve = f"models serve -m model --env-manager local --host 127.0.0.1 --port {port}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
        process = psutil.Popen(["mlflow", *serve.split()], stdout=subprocess.DEVNULL)
    try:
        until(is_up, 180)
        records, labels = raw.to_dict("records"), expected.prediction.tolist()
        assert ask(dataframe_records=records) == labels
        assert ask(dataframe_split=raw.to_dict("split")) == labels
        assert ask(instances=records) == ask(inputs=raw.to_dict("list")) == labels
        table = pd.DataFrame(ask(dataframe_records=records, params={"probabilities": True}))
        pd.testing.assert_frame_equal(table, expected)
    finally:
        for own in [*process.children(recursive=True), process]:
            own.kill()
        process.wait()

    with browser_page(server) as page:
        page.set_content(Path("model/model.html").read_text(encoding="utf-8"))
        assert "held-out mae" in page.locator("h1").inner_text()
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth > 300).length") == 3
