import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ordbench import Dataset
from ordbench.identity.sources import Sources
from ordbench.identity.values import Describer, digest_dataset
from ordbench.records import what_changed
from support.made_up_runs import made_up_run

FRAME = pd.DataFrame({"a": [1.0, 2.0, np.nan], "b": pd.Categorical(["x", "y", "x"])})
BASE = {"X": FRAME, "y": np.array([0, 1, 0]), "classes": ["low", "high"]}


@pytest.mark.parametrize(
    "change",
    [
        {"X": FRAME.assign(a=[1.0, 2.0, 3.0])},
        {"X": FRAME.assign(b=pd.Categorical(["x", "y", "y"]))},
        {"X": FRAME.assign(b=FRAME.b.cat.as_ordered())},
        {"X": FRAME[::-1]},
        {"y": np.array([0, 1, 1])},
        {"classes": ["low", "high", "top"]},
        {"groups": np.array(["q", "q", "r"], dtype=object)},
        {"truth": np.array([0, 1, 1])},
        {"tune_size": 2},
        {"weights": np.array([1, 2, 1])},
        {"times": np.array([1, 2, 3])},
        {"costs": np.eye(2)},
        {"text": ["b"]},
    ],
)
def test_every_part_of_the_data_counts(change):
    assert digest_dataset(Dataset(**BASE))[0] != digest_dataset(Dataset(**BASE | change))[0]


def test_notes_and_memory_layout_do_not_count():
    X = np.arange(6.0).reshape(3, 2)
    same = BASE | {"X": np.asfortranarray(X), "notes": ["a note"]}
    assert digest_dataset(Dataset(**BASE | {"X": X})) == digest_dataset(Dataset(**same))


def test_imports_are_followed_through_packages_without_importing_them(lab):
    lab.write("pack/__init__.py", "raise SystemExit")
    lab.write(
        "pack/main.py", "import json, sklearn.svm\nfrom . import near\nfrom .deep.far import x"
    )
    lab.write("pack/near.py", "def f():\n    import cvxpy\n    import_module('pack.dynamic')")
    lab.write("pack/deep/__init__.py", "")
    for name in ("deep/far", "dynamic", "unrelated"):
        lab.write(f"pack/{name}.py", "x = 1")
    sys.path.append(str(lab.folder))
    found = Sources().trace([("pack.main", None)]).versions
    modules = {key.split()[1] for key in found if key.startswith("module")}
    assert modules == {"pack", "pack.main", "pack.near", "pack.deep.far", "pack.dynamic"}
    assert {"library scikit-learn", "library cvxpy", "library highspy"} <= found.keys()


def test_a_built_in_solver_does_not_depend_on_the_other_families():
    package = "ordbench_plugins.solvers"
    found = (
        Sources()
        .trace([(f"{package}.svor", "SVOR"), (f"{package}.ordinal_specs", "")], [package])
        .versions
    )
    assert "module ordbench_plugins.numerics.kernels" in found
    assert "library numba" in found
    assert not [key for key in found if "lp_svr" in key or "cvxpy" in key or "datasets" in key]


def notebook_code(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    describe = Describer()
    describe(scope["Mine"])
    return describe.interactive


def test_a_notebooks_class_is_known_by_its_code_and_what_that_reads():
    source = "K = 1\ndef helper(): return K\nclass Mine:\n    def fit(self): return helper() + 2"
    assert notebook_code(source) == notebook_code(f"\n\nunrelated = 5\n{source}")
    for old, new in [("K = 1", "K = 3"), ("return K", "return -K"), ("+ 2", "+ 4")]:
        assert notebook_code(source) != notebook_code(source.replace(old, new))


def test_descriptions_are_the_same_in_every_process():
    script = """
from sklearn.base import BaseEstimator
from ordbench.identity.values import Describer
class Mine(BaseEstimator):
    def __init__(self, a=None): self.a = a
    def fit(self, X, y): return super().get_params() in {"p", "q", "r", "s"}
describe = Describer()
print(describe(Mine([object(), {"u", "v", "w"}, lambda: 1])), describe.interactive)
"""
    run = [sys.executable, "-c", script]
    first, second = (subprocess.Popen(run, stdout=subprocess.PIPE) for _ in range(2))
    assert first.communicate()[0] == second.communicate()[0] != b""


def test_changes_are_named():
    old, new = {"library numpy": "2.0", "the data": "a"}, {"library numpy": "2.1", "the data": "b"}
    old, new = (made_up_run("a", "d", [1], basis={"part": own}) for own in (old, new))
    assert what_changed(old, new, ["part"]) == "library numpy 2.0 -> 2.1, the data changed"
