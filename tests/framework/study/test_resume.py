import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from ordbench.store import schema
from support.lab import forget_modules, splits

SWEEP = "-m solver=line,median dataset=toy protocol.repeats=2"
LINE = "solver=line dataset=toy protocol.repeats=2"

METRIC = """
import ordbench

@ordbench.hookimpl
def ordbench_metrics():
    yield ordbench.MetricSpec("worst", lambda p: {factor} * abs(p.y_true - p.y_pred).max())
"""


def stored(lab):
    return {run.info.run_id: splits(run) for run in lab.runs()}


def current(lab):
    return [run for run in lab.runs() if schema.SUPERSEDED_TAG not in run.data.tags]


def test_only_missing_splits_are_computed(lab):
    lab.run(SWEEP)
    first = stored(lab)
    assert (len(first), len(lab.fits())) == (2, 2)

    assert "2 of 2 runs were already stored" in lab.run(SWEEP)
    lab.run("-m dataset=toy solver=median,line protocol.repeats=2 protocol.timeout=99")
    assert stored(lab) == first
    assert len(lab.fits()) == 2

    assert "line on toy: adding 3 splits" in lab.run(f"{LINE} protocol.repeats=5")
    assert len({seed for seed, *_ in lab.fits()}) == len(lab.fits()) == 5
    [run] = [run for run in lab.runs() if run.data.params["solver"] == "line"]
    assert run.info.run_id in first
    assert lab.steps(run) == [0, 1, 2, 3, 4]
    errors = [row.metrics["mae"] for row in splits(run)]
    assert run.data.metrics["test/mae"] == pytest.approx(np.mean(errors))
    assert run.data.metrics["test/mae_std"] == pytest.approx(np.std(errors, ddof=1))

    # Fewer repeats show the first splits, so that the table compares like with like.
    assert f"{np.mean(errors[:2]):.3f}" in lab.run(SWEEP)
    assert len(lab.fits()) == 5
    assert len(lab.runs()) == 2


def test_a_new_parameter_is_a_new_run_and_fresh_replaces_the_old(lab):
    lab.run(LINE)
    assert "solver.shift unset -> 0.5" in lab.run(f"{LINE} solver.shift=0.5")
    assert (len(current(lab)), len(lab.fits())) == (2, 4)

    assert "fresh=true was given" in lab.run(f"{LINE} fresh=true")
    assert (len(lab.runs()), len(current(lab)), len(lab.fits())) == (3, 2, 6)
    assert "already stored" in lab.run(LINE)


def test_changed_data_is_recomputed_and_old_data_gets_its_run_back(lab):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=80), "grade": rng.integers(1, 4, 80)})
    path = lab.folder / "notes, été (2).csv"
    table.to_csv(path, index=False)
    command = f"-m solver=line dataset=file 'dataset.path={path}' protocol.repeats=1"
    text = lab.run(command)
    assert "notes, été (2): 80 rows, 1 feature, target grade, ordinal" in text
    assert " < ".join(f"{k} ({n})" for k, n in table.groupby("grade").size().items()) in text
    [original] = lab.runs()

    table.assign(x=table.x.where(table.index != 7, 0.5)).to_csv(path, index=False)
    assert "recomputing, as the data changed" in lab.run(command)
    assert [run.info.run_id for run in current(lab)] != [original.info.run_id]

    table.to_csv(path, index=False)
    lab.run(command)
    assert [run.info.run_id for run in current(lab)] == [original.info.run_id]
    assert len(lab.fits()) == 2


def test_changed_code_is_recomputed_and_other_code_is_not(lab, monkeypatch):
    plugin = lab.folder / "lab_plugin.py"
    uses = "        import lab_helper\n\n        warming_up ="
    plugin.write_text(plugin.read_text().replace("        warming_up =", uses))
    lab.write("lab_helper.py", "SCALE = 1\n")
    lab.run(LINE)

    lab.write("other.py", "import ordbench\n@ordbench.hookimpl\ndef ordbench_solvers(): return []")
    monkeypatch.setenv("ORDBENCH_PLUGINS", "lab_plugin.py:other.py")
    assert "already stored" in lab.run(LINE)

    lab.write("lab_helper.py", "SCALE = 2\n")
    assert "as module lab_helper changed" in lab.run(LINE)
    plugin.write_text(plugin.read_text().replace("+ self.shift", "+ self.shift + 9"))
    assert "as module lab_plugin changed" in lab.run(LINE)
    assert len(lab.fits()) == 6
    [run] = current(lab)
    assert run.data.metrics["test/mae"] > 2 * lab.runs()[0].data.metrics["test/mae"]


def test_a_new_or_edited_metric_is_scored_from_the_stored_predictions(lab, monkeypatch):
    lab.run(LINE)
    monkeypatch.setenv("ORDBENCH_PLUGINS", "lab_plugin.py:worst.py")
    for factor in (1, 10):
        lab.write("worst.py", METRIC.format(factor=factor))
        assert "rescoring 2 splits" in lab.run(LINE)
        [run] = lab.runs()
        tables = [
            pd.read_parquet(lab.artifact(run, f"predictions/split_{i}.parquet")) for i in (0, 1)
        ]
        worst = np.mean([(table.y_true - table.y_pred).abs().max() for table in tables])
        assert run.data.metrics["test/worst"] == factor * worst > 0
    assert len(lab.fits()) == 2
    assert lab.steps(run) == [0, 1]


def test_a_copied_folder_resumes_on_its_own(lab, monkeypatch):
    lab.run(LINE)
    original, copy = lab.folder, lab.folder.with_name("copy")
    shutil.copytree(original, copy)
    forget_modules(original)
    sys.path.remove(str(original))
    lab.folder = copy
    monkeypatch.chdir(copy)

    assert "adding 1 split" in lab.run(f"{LINE} protocol.repeats=3")
    assert len(list(original.rglob("*.parquet"))) == 2
    shutil.rmtree(original)
    [run] = lab.runs()
    assert len(lab.client.list_artifacts(run.info.run_id, "predictions")) == 3
    assert lab.call("report --out report").status == 0
    assert pd.read_csv("report/results.csv").split.nunique() == 3
