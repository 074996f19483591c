"""The study of docs/reports.md, taken through the report, the browser and a saved model."""

import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest

from ordbench.cli import main
from ordbench.report.significance import datasets_needed
from support.browser import browser_page
from support.docs import ROOT, block, run_shell
from support.lab import open_client

PAGE = "docs/reports.md"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run_shell(block(PAGE, "sh", "ordbench run"), folder)
    run_shell(block(PAGE, "sh", "ordbench report"), folder)
    return folder


@pytest.fixture(scope="module")
def runs(study):
    """By test MAE, best first."""
    client = open_client(study)
    experiment = client.get_experiment_by_name("demo").experiment_id
    return client.search_runs(
        [experiment], "tags.status = 'finished'", order_by=["metrics.`test/mae`"]
    )


@contextmanager
def ui(folder):
    """Run the page's command, yield its link, and check that stopping it leaves no server."""
    program, *arguments = shlex.split(block(PAGE, "sh", "ordbench ui"))
    command = [Path(sys.executable).with_name(program), *arguments, "--uri", folder, "--port", "0"]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line.split()[-1] for line in process.stdout if "Leaderboard" in line)
            servers = process.children(recursive=True)
            listening = [c for s in servers for c in s.net_connections() if c.status == "LISTEN"]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
            yield link
        finally:
            process.terminate()
    assert not psutil.wait_procs(servers, timeout=10)[1]


def test_the_report_has_the_stored_values_and_the_promised_files(study, runs):
    results = pd.read_csv(study / "report/results.csv").query("metric == 'mae'")
    means = results.groupby(["solver", "dataset"])["value"].mean()
    assert len(means) == len(runs) == 6
    for run in runs:
        cell = run.data.params["solver"], run.data.params["dataset"]
        assert means[cell] == pytest.approx(run.data.metrics["test/mae"])
    for name in ["report.md", "table_qwk.tex", "summary.csv", "convergence.pdf", "box_plots.png"]:
        assert (study / "report" / name).stat().st_size


def test_the_saved_model_predicts_in_another_process(study):
    (study / "example.py").write_text(block(PAGE, "python", "load_model"))
    printed = run_shell("python example.py", study, MLFLOW_DISABLE_TELEMETRY="true")
    labels = re.search(r"^\[([1-5]( [1-5]){4})\]$", printed, re.MULTILINE)[1].split()
    assert labels[0] > labels[1]  # these patients' targets are 151 and 75


def test_the_link_the_table_a_comparison_and_the_artifacts_in_a_browser(study, runs):
    with ui(study) as link, browser_page(server := link.partition("/#")[0]) as page:
        page.goto(link)
        # MLflow opens a chat panel over a quarter of the page on a first visit.
        page.locator("[data-component-id='mlflow.assistant.chat_panel.close']").click()

        def column(name):
            cells = page.locator(f".ag-cell[col-id='{name}']")
            cells.nth(len(runs) - 1).wait_for()
            return [
                cell.inner_text()
                for cell in sorted(cells.all(), key=lambda c: c.bounding_box()["y"])
            ][: len(runs)]

        scores = [float(text) for text in column("metrics.`test/mae`")]
        assert scores == pytest.approx([run.data.metrics["test/mae"] for run in runs], abs=1e-3)
        for key in ("solver", "dataset"):
            assert column(f"params.`{key}`") == [run.data.params[key] for run in runs]
        table = page.locator(".ag-root").bounding_box()
        for name in ("metrics.`fit_seconds`", "metrics.`model_size`"):
            header = page.locator(f".ag-header-cell[col-id='{name}']").bounding_box()
            assert header["x"] + header["width"] <= table["x"] + table["width"]
        page.screenshot(path=study / "leaderboard.png")

        for solver in ("svor_imc", "ocvm"):
            name = re.compile(f"{solver}.* on diabetes")
            page.locator(".ag-row", has_text=name).locator("input[type=checkbox]").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_text("Comparing 2 Runs").wait_for()
        page.get_by_text("Show diff only").first.click()
        parameters = page.locator("table", has=page.locator("th", has_text=re.compile("^solver$")))
        parameters.get_by_text("seed").wait_for(state="detached")
        assert sorted(parameters.inner_text().split()) == ["ocvm", "solver", "svor_imc"]
        page.screenshot(path=study / "comparison.png")

        best = f"{server}/#/experiments/{runs[0].info.experiment_id}/runs/{runs[0].info.run_id}"
        page.goto(f"{best}/model-metrics")
        page.locator(".scatterlayer .trace").first.wait_for()
        assert page.get_by_text(re.compile(r"^trace")).count()
        page.goto(f"{best}/artifacts/confusion.svg")
        page.wait_for_function(
            "[...document.images].some(i => /^(blob|data)/.test(i.src) && i.naturalWidth > 300)"
        )

        options = ["--experiment", "demo", "--out", str(study / "remote")]
        assert main(["report", "--uri", server, *options]) == 0
        for name in ("results.csv", "report.md"):
            assert (study / "remote" / name).read_bytes() == (study / "report" / name).read_bytes()

        page.goto(link)
        page.get_by_role("link", name="report", exact=True).click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").first.click()
        heading = page.frame_locator("iframe").locator("h1")
        assert "best mean rank in mae" in heading.inner_text()


def test_the_table_of_data_sets_needed():
    lines = (ROOT / PAGE).read_text(encoding="utf-8").splitlines()
    solvers, needed = (
        [
            int(number)
            for line in lines
            if line.startswith(start)
            for number in re.findall(r"\d+", line)
        ]
        for start in ("| Solvers |", "| Data sets needed |")
    )
    assert needed and needed == [datasets_needed(count) for count in solvers]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "--experiment", "dem"], "demo"),
        (["report", "--experiment", "Default"], "has no ordbench runs"),
        (["report", "--uri", "absent.db"], "There is no store"),
        (["report", "--out", "mlflow.db"], "Cannot write the report"),
        (["ui", "--metric", "mea"], "Choose from: mae"),
        (["ui", "--port", "70000"], "Cannot listen on port 70000"),
    ],
)
def test_bad_options_get_one_line(study, arguments, message, monkeypatch, capsys):
    monkeypatch.chdir(study)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
