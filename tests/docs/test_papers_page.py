"""Each command of docs/papers.md, on few rows and splits."""

import runpy
import shlex
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ordbench.cli import main
from ordbench.report.figures.canvas import Plot
from support.docs import ROOT, blocks
from support.lab import empty_store
from support.made_up_runs import undrawn

COMMANDS = [
    shlex.split(line)
    for script in blocks("docs/papers.md", "sh")
    for line in script.replace("\\\n", " ").splitlines()
    if "skordinal" not in line or find_spec("skordinal")
]


def made_small(arguments):
    settings = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    settings |= {"protocol.repeats": "1", "tuning": "none", "execution.workers": "1"}
    if settings["experiment"] == "ocvm_tables":  # Published figures need the paper's sizes.
        settings["dataset"] = "pyrimidines"
    else:
        sizes = "40" if settings["experiment"] == "ocvm_letor" else "40,80"
        settings |= {"protocol.train_size": sizes, "protocol.test_size": "20"}
    return [f"{key}={value}" for key, value in settings.items()]


def test_the_commands_give_the_tables_and_figures_that_the_page_names(
    data_dir, tmp_path, monkeypatch, capsys, warm
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(Plot, "drawn", undrawn)
    (tmp_path / "mlflow.db").write_bytes(empty_store())
    for program, command, *arguments in COMMANDS:
        if program == "python":
            capsys.readouterr()
            runpy.run_path(ROOT / command)["main"](*arguments)
            assert "/ 1.331" in capsys.readouterr().out
        else:
            assert main([command, *(made_small(arguments) if command == "run" else arguments)]) == 0
    for figure in (
        "iterations/figures/iterations",
        "scaling/figures/scaling",
        "letor/figures/error_vs_train_seconds",
    ):
        assert Path(f"{figure}.png").exists()
    assert pd.read_csv("letor/results.csv")["metric"][0] == "mae"  # as in the paper, not NDCG
    assert pd.read_csv("tables/results.csv")["solver"].nunique() == 6
    assert "| OCVM (published) |" in Path("tables/tables/table_mae.md").read_text(encoding="utf-8")
