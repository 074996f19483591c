"""The study of docs/reports.md, and each of that page's reports on it."""

import math
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from ordbench.cli import main
from ordbench.report.figures.canvas import Plot
from ordbench.report.significance import datasets_needed
from ordbench.workers import nursery
from support.docs import ROOT, block
from support.lab import empty_store, open_client, warm_nursery
from support.made_up_runs import undrawn

PAGE = "docs/reports.md"
SMALL = ["tuning=none", "protocol.repeats=2", "execution.workers=1"]


def arguments(containing):
    return shlex.split(block(PAGE, "sh", containing).replace("\\\n", " "))[1:]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("study")), pytest.MonkeyPatch.context() as patch:
        patch.setattr(nursery, "Nursery", lambda threads: warm_nursery())
        (folder / "mlflow.db").write_bytes(empty_store())
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        assert main([*arguments("ordbench run"), *SMALL]) == 0
    return folder


@pytest.fixture
def study(stored, tmp_path, monkeypatch, warm):
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "mine"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(Plot, "drawn", undrawn)
    return tmp_path / "mine"


def test_the_report_has_the_stored_values_and_the_promised_files(study):
    assert main(arguments("--out report")) == 0
    client = open_client(study)
    experiment = client.get_experiment_by_name("demo").experiment_id
    runs = client.search_runs([experiment], "params.tuning = 'none'")
    results = pd.read_csv("report/results.csv").query("metric == 'mae'")
    means = results.groupby(["solver", "dataset"])["value"].mean()
    assert len(means) == len(runs) == 6
    for run in runs:
        cell = run.data.params["solver"], run.data.params["dataset"]
        assert means[cell] == pytest.approx(run.data.metrics["test/mae"])
    for name in ["methods.tex", "tables/table_qwk.tex", "figures/convergence.pdf"]:
        assert (study / "report" / name).stat().st_size
    [logged] = client.search_runs([experiment], "attributes.run_name = 'report'")
    page = client.download_artifacts(logged.info.run_id, "report.html", study)
    assert Path(page).read_bytes() == (study / "report/report.html").read_bytes()
    assert "chu2007" in (study / "report/references.bib").read_text(encoding="utf-8")


def test_one_solver_against_its_rivals_and_the_command_that_repeats_it(study, capsys):
    assert main(arguments("--against")) == 0
    pairs = pd.read_csv("paper/pairs.csv")
    assert pairs[["first", "second"]].to_numpy().tolist() == [
        ["OCVM", "SVOR-IMC"],
        ["OCVM", "ridge"],
    ]
    text = (study / "paper/report.md").read_text(encoding="utf-8")
    assert "Rows were split by random hold-out" in text
    *runs, report = (shlex.split(line)[1:] for line in re.findall("(?m)^ordbench .*", text))
    capsys.readouterr()
    assert main(runs[0]) == main(report) == 0
    assert "4 of 4 runs were already stored" in capsys.readouterr().out
    assert (study / "report/report.md").read_text(encoding="utf-8") == text


def test_stores_and_experiments_pool_and_a_run_in_two_counts_once(study):
    with chdir(shutil.copytree(study, study.parent / "colleague")):
        same = ["dataset=diabetes", "protocol.train_size=100", "tracking.experiment=baselines"]
        assert main(["run", "-m", "solver=ridge,median", *same, *SMALL]) == 0
    assert main(arguments("--uri")) == 0
    results = pd.read_csv("pooled/results.csv").query("metric == 'mae'")
    counts = results.groupby("solver", sort=False).size()
    assert list(counts.items()) == [("svor_imc", 4), ("ocvm", 4), ("ridge", 4), ("median", 2)]


def test_files_of_one_name_in_two_pooled_studies_both_stay(study):
    for step, folder in enumerate([study, shutil.copytree(study, study.parent / "other")], start=2):
        rows = pd.DataFrame({"x": [i % 7 * step for i in range(40)], "y": [1, 2, 3, 4] * 10})
        rows.to_csv(folder / "data.csv", index=False)
        with chdir(folder):
            assert (
                main(
                    [
                        "run",
                        "solver=median",
                        "dataset=file",
                        "dataset.path=data.csv",
                        "dataset.target=y",
                        *SMALL,
                    ]
                )
                == 0
            )
    assert main(["report", "--uri", ".", "--uri", "../other"]) == 0
    labels = set(pd.read_csv("report/results.csv")["dataset"])
    assert labels == {"data (path=mine/data.csv)", "data (path=other/data.csv)"}


def test_the_table_of_data_sets_needed():
    lines = (ROOT / PAGE).read_text(encoding="utf-8").splitlines()
    solvers, every_pair, against = (
        [int(n) for line in lines if line.startswith(start) for n in re.findall(r"\d+", line)]
        for start in ("| Solvers |", "| Every pair |", "| With `--against` |")
    )
    assert solvers and every_pair == [datasets_needed(math.comb(count, 2)) for count in solvers]
    assert against == [datasets_needed(count - 1) for count in solvers]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--experiment dem", "demo"),
        ("--experiment Default", "has no ordbench runs"),
        ("--uri absent.db", "There is no store"),
        ("--out mlflow.db", "Cannot write the report"),
        ("--metric mea", "Choose from: mae"),
        ("--against ovcm", "Did you mean 'ocvm'"),
        ("--label ocvm", "NAME=TEXT"),
        ("--margin nan", "between 0 and 100"),
    ],
)
def test_bad_options_get_one_line(study, options, message, capsys):
    assert main(["report", *options.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_an_option_that_takes_one_value_refuses_two(capsys):
    with pytest.raises(SystemExit):
        main(["report", "--against", "a", "--against", "b"])
    assert "--against can be given only once" in capsys.readouterr().err
