"""`ordbench export`, from a study that leaves its author's traces wherever it can."""

import contextlib
import json
import pickle
import shlex
import socket
import sys
import tarfile
import zipfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from ordbench.export.layout import Layout
from ordbench.export.scrubbing import Scrubber
from ordbench.records import Watched
from ordbench.report.comparison import compare
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.reading import read_experiment
from support.lab import forget_modules
from support.made_up_runs import made_up_run
from support.stores import FORMAT_1, add_runs, members, repeating_commands

USER, HOST, CELL = "adalovelace", "analytical-engine", 0.7312946
PLUGIN = """
import os, socket, warnings
from sklearn.linear_model import Ridge
import ordbench
import unused  # as in {home}/notes.txt
from parts.sizes import ALPHA

class Chatty(Ridge):
    def fit(self, X, y):
        host = "-".join(["analytical", "engine"])
        print("in", os.getcwd(), "as", os.environ["LOGNAME"], "on", host)
        warnings.warn(f"see {{__file__}}")
        if self.alpha < 0:
            open(os.path.expanduser("~/absent.bin"))
        return super().fit(X, y)

@ordbench.hookimpl
def ordbench_solvers():
    yield ordbench.SolverSpec("chatty", Chatty, params={{"alpha": ALPHA}})
    yield ordbench.SolverSpec("broken", Chatty, params={{"alpha": -1}})
"""


@pytest.fixture
def home(lab, tmp_path, monkeypatch):
    """Plugins and data outside the store's folder, in a home whose path has a space."""
    home = tmp_path / "our homes" / USER
    (home / "code/parts").mkdir(parents=True)
    (home / "code/mine.py").write_text(PLUGIN.format(home=home))
    (home / "code/unused.py").write_text("x = 1\n")
    (home / "code/private.py").write_text("not imported\n")
    (home / "code/parts/__init__.py").touch()
    (home / "code/parts/sizes.py").write_text("ALPHA = 2.0\n")
    x = np.r_[CELL, np.linspace(-1, 1, 39)]
    pd.DataFrame({"x": x, "y": x**3 + 2 * x}).to_csv(home / "my rows.csv", index=False)
    monkeypatch.setenv("ORDBENCH_PLUGINS", str(home / "code/mine.py"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LOGNAME", USER)
    monkeypatch.setattr(socket, "gethostname", lambda: HOST)
    return home


def results():
    return compare(read_experiment(Store(locate()))).results


@contextlib.contextmanager
def unpacked(archive):
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder := Path(archive).resolve().parent.parent / Path(archive).stem)
    with contextlib.chdir(folder):
        yield folder


def test_an_archive_names_no_one_and_gives_the_same_results_and_working_commands(
    lab, home, tmp_path, monkeypatch
):
    data = shlex.quote(f"dataset.path={home / 'my rows.csv'}")
    rest = "dataset.task=regression protocol.repeats=2 tracking.save_model=true"
    with contextlib.chdir(home):
        store = shlex.quote(f"tracking.uri={lab.folder}")
        lab.run(f"-m solver=chatty,broken dataset=file {data} {rest} {store}", status=1)
    before = results()
    texts = [lab.call(f"export --out {name}").text for name in ("bare.zip", "whole.zip --data")]
    assert "Saved models are left out" in texts[0]
    assert "plugins/mine.py: a path" in texts[1]
    for name in ("bare.zip", "whole.zip"):
        everything = b"\n".join(key.encode() + value for key, value in members(name).items())
        for trace in (USER, HOST, str(tmp_path), tmp_path.name, "our homes", sys.prefix, "étude"):
            assert trace.encode() not in everything, (name, trace)
        assert (str(CELL).encode() in everything) == (name == "whole.zip")
        assert b"FileNotFoundError" in everything
    bare = members("bare.zip")
    assert {name for name in bare if name.endswith(".py")} == {
        f"plugins/{name}.py" for name in ("mine", "unused", "parts/__init__", "parts/sizes")
    }
    assert sum(name.endswith(".parquet") for name in bare) == 2
    assert f"numpy=={np.__version__}" in bare["requirements.txt"].decode()
    assert "data/my rows.csv (its SHA-256" in bare["README.md"].decode()

    rows = pd.read_csv(home / "my rows.csv")
    home.rename(tmp_path / "gone")
    forget_modules(tmp_path)
    with unpacked("bare.zip"):
        pd.testing.assert_frame_equal(
            results().drop(columns="detail"), before.drop(columns="detail")
        )
    with unpacked("whole.zip"):
        [(plugins, _, *words)] = [own for own in repeating_commands() if "solver=chatty" in own]
        monkeypatch.setenv(*plugins.split("="))
        assert "1 of 1 runs were already stored" in lab.call(words).text
        monkeypatch.setenv("MLFLOW_TRACKING_URI", locate().uri)
        model = mlflow.pyfunc.load_model(f"runs:/{before.run_id[0]}/model")
        assert np.corrcoef(model.predict(rows[["x"]]), rows.y)[0, 1] > 0.95


LOADER = """
from pathlib import Path
import pandas as pd
import ordbench

def load():
    Path(__file__).with_name("password.txt").exists()
    declared = Path(__file__).parent / "more" / "y.csv"
    X, y = pd.read_csv(Path(__file__).with_name("x.csv")), pd.read_csv(declared)["y"].to_numpy()
    return ordbench.Dataset(X, y, files=[declared])

@ordbench.hookimpl
def ordbench_datasets():
    yield ordbench.DatasetSpec("own", load)
"""


def test_the_files_that_a_plugin_loads_are_data(lab, tmp_path, monkeypatch):
    lab.write("../code/password.txt", "secret")
    for name in ("x", "more/y"):
        lab.write(f"../code/{name}.csv", "\n".join([name[-1], *map(str, np.linspace(0, 1, 40))]))
    monkeypatch.setenv("ORDBENCH_PLUGINS", str(lab.write("../code/own.py", LOADER).resolve()))
    lab.run("solver=median dataset=own protocol.repeats=1")
    assert "hold the true target" in lab.call("export --out bare.zip").text
    assert "plugins/own.py loads data" in lab.call("export --out whole.zip --data").text
    bare = members("bare.zip")
    assert members("whole.zip").keys() - bare.keys() >= {"plugins/x.csv", "plugins/more/y.csv"}
    assert "plugins/password.txt" not in members("whole.zip")
    assert b"plugins/x.csv" in bare["README.md"]

    (tmp_path / "code").rename(tmp_path / "gone")
    forget_modules(tmp_path)
    with unpacked("whole.zip"):
        [(plugins, _, *words)] = repeating_commands()
        monkeypatch.setenv(*plugins.split("="))
        assert "already stored" in lab.call(words).text


def test_a_study_of_format_1(lab):
    with tarfile.open(FORMAT_1.with_name("study.tar.xz")) as archive:
        archive.extractall(lab.folder, filter="data")
    with contextlib.chdir("study"):
        before = results()
        assert lab.call("export --data --out ../old.zip").status == 0
    files = members("old.zip")
    assert not [name for name, contents in files.items() if b"/tmp/" in contents]
    with unpacked("old.zip"), pytest.MonkeyPatch.context() as patch:
        pd.testing.assert_frame_equal(results(), before)
        patch.setenv("MLFLOW_TRACKING_URI", locate().uri)
        expected = json.loads((lab.folder / "study/predictions.json").read_text())
        run_id, labels = next(iter(expected.items()))
        model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
        assert model.predict(pd.read_csv("rows.csv")).tolist() == labels


def test_stale_runs_stay_stale_and_namesakes_stay_apart(lab, tmp_path):
    runs = []
    for n in (1, 2):
        (file := tmp_path / f"lab {n}" / "d.csv").parent.mkdir()
        file.write_text("edited")
        params = {"dataset.path": str(file), "solver.weights": f"/scratch/{USER}/{n}/w.npy"}
        watched = [Watched("data", str(file), "as it was")] * (n == 1)
        runs.append(made_up_run("a", "d", [n], params=params, data=str(n), watched=watched))
        runs[-1].basis["data"] = {}
    add_runs(Store(locate()), runs)
    assert "d.csv changed after some runs" in lab.call("export --out out.zip").text
    with unpacked("out.zip"):
        cells = results().drop_duplicates("run_id")
        assert list(cells.status) == ["stale", "finished"]
        assert list(cells.dataset) == ["d (path=data_2/d.csv)", "d (path=data/d.csv)"]
        assert cells.solver.nunique() == 2
        assert USER.encode() not in Path("mlflow.db").read_bytes()


def test_only_an_earlier_export_is_replaced_and_only_by_a_whole_one(lab, monkeypatch):
    add_runs(Store(locate()), [made_up_run("a", "d", [1], params={"dataset.path": "gone.csv"})])
    zipfile.ZipFile("theirs.zip", "w").close()
    lab.write("notes.zip", "notes")
    Path("folder.zip").mkdir()
    assert [lab.call("export --out out/ours.zip").status for _ in range(2)] == [0, 0]
    before = {file: file.read_bytes() for file in lab.folder.rglob("*") if file.is_file()}
    for arguments, message in [
        *((f"{name}.zip", "not from an earlier export") for name in ("theirs", "notes", "folder")),
        ("notes.zip/a.zip", "Cannot write"),
        ("out/ours.zip --data", "gone.csv, which is gone"),
    ]:
        done = lab.call(f"export --out {arguments}")
        assert (done.status, message in done.text) == (2, True), done.text

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "writestr", interrupt)
    assert lab.call("export --out out/ours.zip").status == 130
    assert {file: file.read_bytes() for file in lab.folder.rglob("*") if file.is_file()} == before
    assert [file.name for file in Path("out").iterdir()] == ["ours.zip"]


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("km/h, 3/4, a / b, https://example.org/a/b, </b>", None),
        ("root mean squared error", None),
        (
            'File "/a b/c/lib/python3.11/site-packages/x/y.py", line',
            'File "site-packages/x/y.py", line',
        ),
        ('File "/mnt/our lab/z.py", line 3', 'File "elsewhere_1/z.py", line 3'),
        ("in /home/bob.", "in elsewhere_1."),
        ("P=/u/v/a:/u/w/a", "P=elsewhere_1/a:elsewhere_2/a"),
        ("file:///u/v%20w/a", "elsewhere_1/a"),
        ("https://bob:pw@example.org/d.csv", "https://example.org/d.csv"),
        ("eve sent s3:cret to node7 at http://big.lab:5000/x", "NAME sent *** to NAME at SERVER/x"),
    ],
)
def test_scrubbed_output(text, clean):
    server = locate("http://eve:s3%3Acret@big.lab:5000")
    assert Scrubber(Layout([], None), server, ["node7.lab"]).output(text) == (clean or text)


def test_a_scrubbed_pickle_loads_with_nothing_else_changed():
    kept = {"labels": ["/a/b", "é"], "big": bytes(200_000), "array": np.arange(3).tolist()}
    scrub = Scrubber(Layout([], None), locate("http://big.lab"), [])
    contents = scrub.pickle(pickle.dumps(kept | {"file": "/home/bob/x/m.py"}, protocol=5))
    assert pickle.loads(contents) == kept | {"file": "elsewhere_1/m.py"}
