"""Each command of docs/papers.md, on few rows and splits."""

import runpy
import shlex
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ordbench.cli import main
from support.docs import ROOT, blocks

COMMANDS = [
    shlex.split(line)
    for script in blocks("docs/papers.md", "sh")
    for line in script.replace("\\\n", " ").splitlines()
    if "skordinal" not in line or find_spec("skordinal")
]


def made_small(arguments):
    settings = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    settings |= {"protocol.repeats": "1", "tuning": "none", "execution.workers": "1"}
    if settings["experiment"] == "ocvm_tables":
        settings["dataset"] = settings.get("dataset", "boston").split(",")[0]
    sizes = "40,80" if settings["experiment"] in ("ocvm_scaling", "ocvm_iterations") else "40"
    settings |= {"protocol.train_size": sizes, "protocol.test_size": "20"}
    return [f"{key}={value}" for key, value in settings.items()]


def test_the_commands_give_the_tables_and_figures_that_the_page_names(
    data_dir, tmp_path, monkeypatch, capsys, warm
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    for program, command, *arguments in COMMANDS:
        if program == "python":
            capsys.readouterr()
            runpy.run_path(ROOT / command)["main"](*arguments)
            assert "/ 1.512" in capsys.readouterr().out
        else:
            assert main([command, *(made_small(arguments) if command == "run" else arguments)]) == 0
    for figure in ("iterations/iterations", "scaling/scaling", "letor/error_vs_fit_seconds"):
        assert Path(f"{figure}.png").exists()
    assert pd.read_csv("tables/results.csv")["solver"].nunique() == 6
