"""Results are never shared between unlike runs, nor hidden by them, nor left stale unsaid."""

import shlex
import shutil
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVR

import ordbench
from ordbench.report.comparison import compare
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.reading import read_experiment
from support.lab import forget_modules, splits, until

QUICK = {"protocol": {"repeats": 1}, "execution": {"workers": 1}, "tuning": "none", "quiet": True}
LINE = "solver=line dataset=toy protocol.repeats=1"


def table(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"x": rng.normal(size=60), "y": rng.integers(1, 4, 60), "z": rng.integers(1, 4, 60)}
    )


def cells(uri=None):
    return compare(read_experiment(Store(locate(uri)))).cells


def test_tables_in_memory_stand_side_by_side(lab):
    first, second = table(0), table(1)
    assert ordbench.run_study("median", [first, second], target="y", **QUICK).run_id.nunique() == 2
    ordbench.run_study("median", first, target="z", **QUICK)
    for frame in (first, second):
        ordbench.run_study("median", frame[["x"]].to_numpy(), frame.y.to_numpy(), **QUICK)
    assert len({cell.dataset for cell in cells() if cell.status == "finished"}) == 5


def test_files_of_one_name_both_stay_and_a_moved_one_resumes(lab, monkeypatch, tmp_path):
    keys = QUICK | {"tracking": {"uri": str(lab.folder)}, "target": "y"}
    monkeypatch.setenv("ORDBENCH_PLUGINS", "")

    def run_in(name):
        monkeypatch.chdir(tmp_path / name)
        return ordbench.run_study("median", {"name": "file", "path": "data.csv"}, **keys).run_id[0]

    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        table(seed).to_csv(tmp_path / name / "data.csv", index=False)
    first, second = run_in("a"), run_in("b")
    shutil.move(tmp_path / "a", tmp_path / "moved")
    assert run_in("moved") == first
    table(2).to_csv(tmp_path / "moved/data.csv", index=False)
    edited = run_in("moved")
    assert {cell.run.id for cell in cells(lab.folder)} == {edited, second}
    assert len({cell.dataset for cell in cells(lab.folder)}) == 2


def test_functions_and_objects_that_look_alike_are_different_solvers(lab):
    @dataclass
    class Linear:
        scale: float

        def __call__(self, A, B):
            return self.scale * A @ B.T

    @dataclass
    class Square(Linear):
        def __call__(self, A, B):
            return (self.scale * A @ B.T) ** 2

    kernels = [lambda A, B: A @ B.T, lambda A, B: (A @ B.T) ** 2, Linear(1), Square(1)]
    results = ordbench.run_study([SVR(kernel=kernel) for kernel in kernels], "toy", **QUICK)
    line, square, *objects = results[results.metric == "mae"].value
    assert objects == [line, square] and line < square
    assert results.solver.nunique() == 4


def test_only_a_finished_run_replaces_a_finished_run(lab):
    command = "solver=raises solver.when=flag dataset=toy protocol.repeats=1"
    lab.run(command)
    [finished] = lab.runs()
    lab.write("flag", "")
    lab.run(f"{command} fresh=true", status=1)
    assert [(cell.run.id, cell.status) for cell in cells()] == [(finished.info.run_id, "finished")]
    assert not any("superseded" in run.data.tags for run in lab.runs())


def test_an_edit_during_a_sweep_does_not_reach_its_results(lab):
    plugin = lab.folder / "lab_plugin.py"
    text = plugin.read_text().replace("+ self.shift", "+ self.shift + offset()")
    plugin.write_text(
        f"{text}\ndef offset():\n    import lab_offset\n    return lab_offset.VALUE\n"
    )
    lab.write("lab_offset.py", "VALUE = 0\n")
    process = lab.fork(f"{LINE} solver.fault=pauses")
    until((lab.folder / "pausing").exists)
    lab.write("lab_offset.py", "VALUE = 9\n")
    (lab.folder / "pausing").unlink()
    assert "Test results" in process.communicate()[0]
    assert splits(lab.runs()[0])[0].metrics["mae"] < 0.8
    assert cells()[0].status == "stale"


def test_a_fixed_solver_leaves_stale_cells_with_the_command_that_refreshes_them(lab):
    lab.run(f"-m {LINE} dataset.n=60,80")
    plugin = lab.folder / "lab_plugin.py"
    plugin.write_text(plugin.read_text().replace("+ self.shift", "+ self.shift + 1"))
    lab.run(f"{LINE} dataset.n=60")
    plugin.rename(hidden := plugin.with_name("hidden"))  # The store alone is enough to tell.
    comparison = compare(read_experiment(Store(locate())))
    assert [cell.status for cell in comparison.cells] == ["finished", "stale"]
    assert not comparison.results.query("status == 'stale'").comparable.any()
    hidden.rename(plugin)
    [command] = comparison.refresh
    lab.call(shlex.split(command)[2:])
    assert [cell.status for cell in cells()] == ["finished", "finished"]


def test_a_trace_is_added_to_the_same_run(lab):
    lab.run(f"{LINE} solver.trace=false")
    assert "to trace it" in lab.run(f"{LINE} solver.trace=true")
    [run] = lab.runs()
    assert lab.steps(run, "trace/gap")


def test_no_test_score_is_logged_until_all_splits_have_finished(lab):
    lab.run(f"{LINE} protocol.repeats=2 solver.fault=raises_once", status=1)
    [run] = lab.runs()
    assert [split.status for split in splits(run)] == ["failed", "finished"]
    assert not [key for key in run.data.metrics if key.startswith("test/")]


def test_a_deleted_model_is_saved_again(lab):
    lab.run(f"{LINE} tracking.save_model=true")
    [run] = lab.runs()
    [model] = lab.client.search_logged_models([run.info.experiment_id])
    lab.client.delete_logged_model(model.model_id)
    assert "to save the model" in lab.run(f"{LINE} tracking.save_model=true")
    [again] = lab.client.search_logged_models([run.info.experiment_id])
    assert again.name == "line on toy"


def test_the_command_repeats_the_run_as_it_stands(lab):
    lab.uri = str(lab.folder / "other.db")
    for keys in ("", "protocol.repeats=2 protocol.timeout=50", "protocol.repeats=1"):
        lab.run(f"{LINE} tracking.uri=other.db {keys}")
    words = shlex.split(lab.runs()[0].data.tags["mlflow.note.content"].split("```")[1])
    assert {"protocol.repeats=2", "protocol.timeout=50", f"tracking.uri='{lab.uri}'"} <= set(words)


@pytest.mark.parametrize("damage", ["sketch", "model", "manifest"])
def test_a_damaged_outbox_costs_only_its_splits(lab, monkeypatch, damage):
    command = f"{LINE} tracking.save_model={damage == 'model'}"
    with monkeypatch.context() as patch:
        patch.setattr("ordbench.study.runner.deliver", lambda *_: open("/nonexistent/file"))  # noqa: PTH123, SIM115
        lab.run(command, status=2)
    [file] = lab.folder.glob(f".ordbench/*/outbox/*/*{damage}*")
    file.write_bytes(b"")
    text = lab.run(command)
    assert "Dropped 1 split" in text and "Stored 1 split" not in text
    assert (len(lab.fits()), lab.runs()[0].info.status) == (2, "FINISHED")


def test_cut_predictions_are_made_again_for_a_new_metric(lab, monkeypatch):
    lab.run(LINE)
    [file] = lab.folder.rglob("split_0.parquet")
    file.write_bytes(file.read_bytes()[:100])
    spec = 'ordbench.MetricSpec("one", lambda p: 1.0)'
    lab.write(
        "one.py", f"import ordbench\n@ordbench.hookimpl\ndef ordbench_metrics(): yield {spec}"
    )
    monkeypatch.setenv("ORDBENCH_PLUGINS", "lab_plugin.py:one.py")
    assert "predictions are gone or damaged" in lab.run(LINE)
    assert (len(pd.read_parquet(file)), lab.runs()[0].data.metrics["test/one"]) == (30, 1)


def test_a_copy_without_its_artifacts_writes_into_the_copy(lab, monkeypatch):
    lab.run(LINE)
    copy = lab.folder.with_name("copy")
    shutil.copytree(lab.folder, copy, ignore=shutil.ignore_patterns("mlartifacts"))
    forget_modules(lab.folder)
    sys.path.remove(str(lab.folder))
    monkeypatch.chdir(copy)
    lab.run(f"{LINE} protocol.repeats=2")
    assert [[f.name for f in folder.rglob("*.parquet")] for folder in (lab.folder, copy)] == [
        ["split_0.parquet"],
        ["split_1.parquet"],
    ]


def test_a_plugin_named_as_a_standard_module_resumes_in_a_copy(lab, monkeypatch):
    (lab.folder / "lab_plugin.py").rename(lab.folder / "code.py")
    monkeypatch.setenv("ORDBENCH_PLUGINS", "code.py")
    lab.run(command := "solver=line dataset=toy protocol.repeats=1")
    monkeypatch.chdir(shutil.copytree(lab.folder, lab.folder.with_name("copy")))
    assert "1 of 1 runs were already stored" in lab.run(command)
