import os
import subprocess
import sys
from pathlib import Path

import pytest

import ordbench_plugins

MODULE = """
from ordbench_plugins.numerics.compiled import compiled

@compiled
def double(x):
    return 2 * x
"""
EVERY_SOLVER = """
import numpy as np
from numba.core import event
from ordbench_plugins.solvers import OCVM, SVOR

X = np.random.default_rng(0).normal(size=(600, 2))
with event.install_recorder("numba:compile") as compilations:
    for model in SVOR(C=1e3), SVOR(kernel="linear"), OCVM(), OCVM(algorithm="basis"):
        model.fit(X, X[:, 0].round())
print(len(compilations.buffer))
"""


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).strip()


def test_a_second_process_compiles_nothing():
    folder = Path(ordbench_plugins.__file__).parents[1]
    exec(EVERY_SOLVER, {})
    assert python(EVERY_SOLVER, cwd=folder) == "0"


@pytest.mark.parametrize(("home_is_writable", "hits"), [(True, ["0", "1"]), (False, ["0"])])
def test_a_folder_that_cannot_be_written_caches_in_the_users_own_or_nowhere(
    tmp_path, home_is_writable, hits
):
    (tmp_path / "loops.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()  # unlike permissions, this stops root too
    home = tmp_path if home_is_writable else tmp_path / "__pycache__"
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    code = "from loops import double; assert double(1) == 2; print(len(double.stats.cache_hits))"
    assert [python(code, cwd=tmp_path, env=environment) for _ in hits] == hits
