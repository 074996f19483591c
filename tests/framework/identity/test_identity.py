import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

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


MODULE = '''
"""A plugin."""
import numpy as np
from ordbench import SolverSpec, hookimpl
import settings

TABLE = {"a": 1}
UNUSED = 1

def helper():
    return TABLE["a"] + settings.used

class Mine:
    """It fits."""
    def fit(self):
        return helper()  # a remark

class Other:
    def fit(self):
        return 5

@hookimpl
def ordbench_solvers():
    return [SolverSpec("mine", Mine, description="good"), SolverSpec("other", Other)]
'''


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("a remark", "another", False),
        ("It fits.", "It fits well.", False),
        ("\n\nclass Other", "\n\n\n\nclass Other", False),
        ("good", "very good", False),
        ("return 5", "return 6", False),
        ("UNUSED = 1", "import json\nUNUSED = 2", False),
        ('"other", Other)', '"other", Other), SolverSpec("third", Other)', False),
        ('"a": 1', '"a": 2', True),
        ("return helper()", "return -helper()", True),
        ("UNUSED = 1", 'TABLE["a"] = 7', True),
        ("UNUSED = 1", "settings.used = 7", True),
        ("UNUSED = 1", "UNUSED = TABLE.pop('a')", True),
        ("class Other:", "def helper(): return 0\nclass Other:", True),
        ("    return [Solver", "    TABLE.update(a=3)\n    return [Solver", True),
    ],
)
def test_only_code_that_can_change_a_result_counts(tmp_path, monkeypatch, old, new, counts):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "settings.py").write_text("used = 1")

    def version(text):
        (tmp_path / "a_plugin.py").write_text(text)
        return Sources().trace([("a_plugin", "Mine")]).versions

    assert (version(MODULE) != version(MODULE.replace(old, new))) == counts


class Quiet:
    def __init__(self, value):
        self.value = value

    def __repr__(self):
        return "Quiet()"


def scaled(factor):
    return lambda x: factor * x


@pytest.mark.parametrize(
    "pair",
    [
        (scaled(1), scaled(2)),
        (lambda x: x + 1, lambda x: x + 1.0),
        (Quiet(1), Quiet(2)),
        (np.arange(2000), np.r_[np.arange(1000), 0, np.arange(1001, 2000)]),
        (pd.Series([1], ["a"]), pd.Series([1], ["b"])),
        (sparse.eye(99, format="csr"), 2 * sparse.eye(99, format="csr")),
        (np.random.default_rng(0), np.random.default_rng(1)),
        (np.sin, np.cos),
        tuple(FrozenEstimator(Ridge().fit([[0], [1]], [0, k])) for k in (1, 2)),
    ],
)
def test_values_that_print_alike_are_told_apart(pair):
    first, second = map(Describer(), pair)
    assert json.dumps(first) != json.dumps(second)
