"""Whatever users do to a study, no unmarked cell is wrong and no finished result is lost.

ORDBENCH_TEST_HISTORIES sets how many random histories are tried, each of 40 steps.
"""

import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import ordbench
from ordbench.report.comparison import Comparison, compare
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.reading import read_experiment
from support.lab import forget_modules

PLUGIN = """
import os, signal, time
from pathlib import Path
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
import level_base
from ordbench import MetricSpec, SolverSpec, SplitterSpec, Task, hookimpl

class Level(RegressorMixin, BaseEstimator):
    def __init__(self, shift=0, tilt=0):
        self.shift, self.tilt = shift, tilt

    def fit(self, X, y):
        # {remark}
        trouble = Path("trouble").read_text().split()
        if len(y) > 40 and trouble and int(trouble[1]) == len(y) - 41:
            if trouble[0] == "fail":
                raise RuntimeError("trouble")
            os.kill(int(trouble[2]), signal.SIGINT)
            time.sleep(60)
        return self

    def predict(self, X):
        return np.full(len(X), level_base.BASE + self.shift + self.tilt)

def gap(given):
    return {factor} * np.mean(given.y_true - given.y_pred)

def rising(dataset, seed, repeats=2):
    for index in range(repeats):
        yield np.arange(41 + index), np.arange(50 + index + {skip}, 60)

@hookimpl
def ordbench_solvers():
    return [SolverSpec("level", Level, params={{"tilt": {tilt}}}, description="{remark}")]

@hookimpl
def ordbench_metrics():
    return [MetricSpec("gap", gap, tasks=[Task.REGRESSION])]

@hookimpl
def ordbench_splitters():
    return [SplitterSpec("rising", rising)]
"""
FILES = ["a/data.csv", "b/data.csv", "other.csv"]
LENGTH = int(os.environ.get("ORDBENCH_TEST_HISTORIES", 0))


class History:
    """Knows what the files hold, and so what a fresh computation would give."""

    def __init__(self, lab, monkeypatch, seed):
        self.lab, self.monkeypatch, self.random = lab, monkeypatch, random.Random(seed)
        self.code = {"base": 0, "factor": 1, "skip": 0, "tilt": 0, "remark": "first"}
        self.data = {file: number for number, file in enumerate(FILES)}
        self.finished = {}  # by run, its (shift, file)
        monkeypatch.setenv("ORDBENCH_PLUGINS", "level.py")
        self.write()

    def write(self):
        self.lab.write("level.py", PLUGIN.format(**self.code))
        self.lab.write("level_base.py", f"BASE = {self.code['base']}\n")
        for file in FILES:
            rows = [f"{(row * 7) % 11 + 0.5},{value}" for row, value in enumerate(self.y(file))]
            self.lab.write(file, "\n".join(["x,y", *rows]))

    def y(self, file):
        return np.random.default_rng(self.data[file]).normal(size=60).round(4)

    def fresh(self, shift, file, split, metric):
        predicted = self.code["base"] + self.code["tilt"] + shift
        errors = self.y(file)[50 + split + self.code["skip"] :] - predicted
        return abs(errors).mean() if metric == "mae" else self.code["factor"] * errors.mean()

    def run(self, trouble=None):
        shift, file = self.random.choice([0, 1]), self.random.choice(FILES)
        repeats = self.random.choice([2, 2, 3])
        at = self.random.randrange(repeats)
        self.lab.write("trouble", f"{trouble} {at} {os.getpid()}" if trouble else "")
        forget_modules(self.lab.folder)
        try:
            results = ordbench.run_study(
                {"name": "level", "shift": shift},
                Path(file),
                protocol={"kind": "rising", "repeats": repeats, "standardize": False},
                fresh=self.random.random() < 0.2,
                execution={"workers": 1},
                quiet=True,
            )
        except KeyboardInterrupt:
            return
        assert trouble or set(results.status) == {"finished"}
        if set(results.status) == {"finished"}:
            self.finished[results.run_id[0]] = (shift, file)
            assert results.split.nunique() == repeats
            for row in results[results.metric.isin(["mae", "gap"])].itertuples():
                assert row.value == pytest.approx(self.fresh(shift, file, row.split, row.metric))
            [cell] = [cell for cell in self.cells() if self.asked(cell.run) == (shift, file)]
            assert (cell.status, cell.stale_metrics) == ("finished", {})

    def fail(self):
        self.run("fail")

    def interrupt(self):
        self.run("interrupt")

    def edit_code(self):
        name = self.random.choice(list(self.code))
        self.code[name] = self.random.choice(["a b", "c d"] if name == "remark" else [0, 1, 2])
        self.write()

    def edit_data(self):
        file = self.random.choice(FILES)
        self.data[file] = FILES.index(file) + self.random.choice([0, 10])
        self.write()

    def move(self):
        old, new = self.lab.folder, self.lab.folder.with_name(f"study{self.random.random()}")
        self.random.choice([shutil.copytree, shutil.move])(old, new)
        forget_modules(old)
        sys.path[:] = [entry for entry in sys.path if entry != str(old)]
        self.lab.folder = new
        self.monkeypatch.chdir(new)

    def delete(self):
        if runs := Store(locate()).runs():
            self.lab.client.delete_run(doomed := self.random.choice(runs).id)
            self.finished.pop(doomed, None)

    def asked(self, run):
        return int(run.key.params["solver.shift"]), run.key.path

    def cells(self):
        store = Store(locate())
        return compare(read_experiment(store)).cells if store.runs() else []

    def check(self):
        cells = self.cells()
        shown = {self.asked(cell.run) for cell in cells if len(cell.run.finished) >= 2}
        assert set(self.finished.values()) <= shown
        by_id = {cell.run.id: self.asked(cell.run) for cell in cells}
        results = Comparison(cells).results
        unmarked = results[(results.status == "finished") & results.metric.isin(["mae", "gap"])]
        for row in unmarked.itertuples():
            assert row.value == pytest.approx(self.fresh(*by_id[row.run_id], row.split, row.metric))


@pytest.mark.parametrize("seed", range(LENGTH or 1))
def test_random_histories(lab, monkeypatch, seed):
    history = History(lab, monkeypatch, seed)
    others = ["fail", "interrupt", "edit_code", "edit_code", "edit_data", "move", "delete"]
    for _ in range(4 if LENGTH else 1):
        for step in ["run", *history.random.sample(["run", "run", *others], 9)]:
            print(step, history.code, history.data)
            getattr(history, step)()
            history.check()
    assert Store(locate()).runs()
