import os

import pytest

from ordbench import LogRange, SolverSpec
from ordbench.checks import checks_for
from support.docs import block, run_shell, write_files
from support.lab import splits

PAGE = "docs/plugins.md"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    write_files(PAGE, folder)
    return folder


def test_an_existing_estimator(lab):
    write_files(PAGE, lab.folder)
    output = lab.shell(block(PAGE, "bash", "--config-dir"))
    assert "neighbours" in output
    assert "Lasso" in output


def test_one_file(lab):
    write_files(PAGE, lab.folder)
    output = lab.shell(block(PAGE, "bash", "ORDBENCH_PLUGINS=least"))
    assert "checks passed" in output
    assert "FAIL" not in output


def test_a_splitter_and_a_tuner(lab):
    write_files(PAGE, lab.folder)
    output = lab.shell(block(PAGE, "bash", "ORDBENCH_PLUGINS=one_group"))
    assert output.count("checks passed") == 2 and "FAIL" not in output
    assert splits(lab.runs()[0])[0].measures["tune_fits"] == 5 * 5


@pytest.mark.extras
def test_the_packages_install_pass_their_tests_and_are_listed(folder):
    site = folder / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    offline = {
        "PIP_TARGET": site,
        "PIP_NO_INDEX": 1,
        "PIP_NO_DEPS": 1,
        "PIP_NO_BUILD_ISOLATION": 0,  # pip reads this one the wrong way round.
        "PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")]),
        "ORDBENCH_PLUGINS": "least_squares.py",
        "PYTEST_ADDOPTS": "-v my-data Cost2 cut hunt test_least_squares.py",
    }
    others = (
        "ordbench new dataset my-data; ordbench new metric Cost2; ordbench new splitter cut; "
        "ordbench new tuner hunt; pip install ./my-data ./Cost2 ./cut ./hunt"
    )
    output = run_shell(f"{others}\n{block(PAGE, 'bash', 'ordbench new')}", folder, **offline)
    for name in ("mine", "my-data", "Cost2", "cut", "hunt", "least_squares"):
        assert f"test_conforms[{name} (" in output
    for description in ("The median rank", "Three grades", "Absolute error, doubled"):
        assert description in " ".join(output.split())
    assert block(PAGE, "toml", "entry-points") in (folder / "mine/pyproject.toml").read_text()


def test_the_path_example_agrees_with_fit():
    names = {}
    exec(block(PAGE, "python", "# least_squares.py") + block(PAGE, "python", "fit_path"), names)
    spec = SolverSpec("fast", names["FastLeastSquares"], {"alpha": LogRange(0.01, 100)})
    path_checks = [check for check in checks_for(spec) if "path" in str(check)]
    assert len(path_checks) == 2
    for check in path_checks:
        check()
