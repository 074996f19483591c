import pytest

from ordbench.cli.completion import suggestions
from support.docs import run_shell


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("ordbench re", ["report"]),
        ("ordbench run solv", ["solver="]),
        ("ordbench run solver=ridge,svor_i", ["solver=ridge,svor_imc"]),
        ("ordbench run dataset=diab", ["dataset=diabetes"]),
        ("ordbench run solver=ridge solver.al", ["solver.alpha="]),
        ("ordbench run protocol=kfold protocol.fo", ["protocol.folds="]),
        ("ordbench run experiment=qu", ["experiment=quickstart"]),
    ],
)
def test_suggestions(line, wanted):
    assert suggestions(line) == wanted


def test_bash_completes_a_value(tmp_path):
    script = """
    eval "$(ordbench run -sc install=bash)"
    COMP_LINE="ordbench run dataset=diab" COMP_POINT=25 _ordbench
    echo "[${COMPREPLY[@]}]"
    """
    assert run_shell(script, tmp_path).strip() == "[diabetes ]"
