import pytest

from ordbench.cli import main

PLUGIN = """
import os
from sklearn.linear_model import Ridge
from ordbench import SolverSpec, Task, hookimpl

class Constant(Ridge):
    def fit(self, X, y):
        if len(set(y)) == 2:
            os._exit(3)
        return super().fit(X, 0 * y + self.alpha)

@hookimpl
def ordbench_solvers():
    return [SolverSpec("constant", Constant, tasks=[Task.ORDINAL])]
"""


def test_a_constant_fails_and_a_crash_fails_one_check(tmp_path, monkeypatch, capsys, warm):
    (tmp_path / "constant_plugin.py").write_text(PLUGIN)
    monkeypatch.setenv("ORDBENCH_PLUGINS", str(tmp_path / "constant_plugin.py"))
    assert main(["check", "constant", "solver.alpha=1e0"]) == 1
    output = " ".join(capsys.readouterr().out.split())
    assert "FAIL constant (ordinal): learns an easy problem it predicts a constant" in output
    assert "fits two classes The worker process exited with status 3" in output
    assert "ok constant (ordinal): fits a class of one row" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rigde"], "Did you mean 'ridge'"),
        (["ridge", "alpah=1"], "Did you mean 'alpha'"),
        (["ridge", "alpha"], "KEY=VALUE"),
        (["ridge", "alpha=[1"], "Cannot read"),
        (["ridge", "--timeout", "0"], "above 0"),
    ],
)
def test_wrong_arguments_are_explained(arguments, message, capsys, warm):
    assert main(["check", *arguments]) == 2
    assert message in capsys.readouterr().err
