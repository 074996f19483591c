from ordbench.records import Status
from support.lab import splits


def test_each_kind_of_failure_is_recorded_and_the_rest_finish(lab):
    # The time limit comes in a command of its own, so that a busy machine cannot blur the causes.
    limits = "protocol.repeats=1 protocol.timeout=0.5"
    lab.run(f"solver=hangs dataset=toy {limits}", status=1)
    assert not lab.processes()
    sweep = "-m solver=raises,exits,crashes,hoards,line dataset=toy protocol.repeats=1"
    text = lab.run(f"{sweep} protocol.memory=0.5", status=1, workers=2)
    assert not lab.processes()

    runs = {run.data.params["solver"]: run for run in lab.runs()}
    expected = {
        "raises": (Status.FAILED, "RuntimeError: half written", "in complain"),
        "exits": (Status.FAILED, "exited with status 3", "exited"),
        "crashes": (Status.FAILED, "Segmentation fault", "in fit"),
        "hangs": (Status.TIMEOUT, "Timed out after 0.5 s", "in hang"),
        "hoards": (Status.MEMORY, "memory limit of 0.5 GB", "memory"),
    }
    again = lab.run(f"solver=hangs dataset=toy {limits}", status=1)
    assert "not retried" in again
    table = text.partition("Test results")[2] + again.partition("Test results")[2]
    for name, (status, cause, logged) in expected.items():
        run = runs[name]
        assert (run.info.status, run.data.tags["status"]) == ("FAILED", status)
        assert cause in run.data.tags["cause"]
        assert cause in table
        assert "test/mae" not in run.data.metrics
        assert logged in lab.artifact(run, "logs/split_0.txt").read_text()
    assert "about to raise" in lab.artifact(runs["raises"], "logs/split_0.txt").read_text()
    assert runs["line"].info.status == "FINISHED"
    assert 0 <= runs["line"].data.metrics["peak_memory_mb"] < 100

    text = lab.run(f"solver=hangs dataset=toy {limits} protocol.timeout=0.6", status=1)
    assert "retrying 1 split" in text
    assert len(lab.runs()) == 6


def test_a_failed_split_is_retried_in_the_same_run(lab):
    command = "solver=raises solver.when=flag dataset=toy protocol.repeats=2"
    flag = lab.write("flag", "")
    lab.run(command, status=1)
    flag.unlink()
    assert "retrying 2 splits" in lab.run(command)
    [run] = lab.runs()
    assert (run.info.status, run.data.tags["status"]) == ("FINISHED", "finished")
    assert "cause" not in run.data.tags
    assert lab.steps(run) == [0, 1]


def test_a_grid_point_that_raises_is_dropped_and_counted(lab):
    grid = "tuning=grid tuning.grid.shift=[0,13,2] tuning.metric=amae"
    text = lab.run(f"solver=line dataset=toy protocol.repeats=1 {grid}")
    [run] = lab.runs()
    [row] = splits(run)
    assert (row.chosen, row.measures["tune_failures"]) == ({"shift": 0}, 1)
    assert "raised and were dropped" in text
    assert text.partition("data set")[2].split()[:2] == ["solver", "amae"]
    assert "unlucky shift" in lab.artifact(run, "logs/split_0.txt").read_text()


def test_the_time_limit_leaves_out_imports_and_compilation(lab):
    lab.write(
        "slow_start.py",
        """
import time
import numba
from numba.extending import overload
from lab_plugin import Line

time.sleep(1.2 * (__import__("sys").argv[0].endswith("nursery.py")))

def stub(): ...

@overload(stub)
def compile_slowly():
    time.sleep(1.2)
    return lambda: 1

compiled = numba.njit(lambda: stub())

class Compiled(Line):
    def fit(self, X, y):
        compiled()
        return super().fit(X, y)
""",
    )
    lab.run("solver=slow_start.Compiled dataset=toy protocol.repeats=1 protocol.timeout=1")
    assert lab.runs()[0].data.metrics["fit_seconds"] < 1
