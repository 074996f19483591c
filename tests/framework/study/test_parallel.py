import pytest

from support.docs import block
from support.lab import splits

SWEEP = "-m solver=line,ridge dataset=toy protocol.repeats=4"


def scores(runs):
    return {
        run.data.params["solver"]: [(row.metrics["mae"], row.chosen) for row in splits(run)]
        for run in runs
    }


def test_workers_give_the_serial_results_on_one_thread_each(lab, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    sweep = f"{SWEEP} solvers.line.seconds=0.05"
    lab.run(f"{sweep} tracking.experiment=serial", workers=1)
    assert len({process for _, process, _ in lab.fits()}) == 1
    lab.run(f"{sweep} tracking.experiment=parallel", workers=2)
    assert len({process for _, process, _ in lab.fits()}) == 3
    assert scores(lab.runs("serial")) == scores(lab.runs("parallel"))
    assert {threads for *_, threads in lab.fits()} == {"1"}


@pytest.mark.extras
def test_launchers_give_the_serial_results_on_one_thread_each(lab, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    sweep = SWEEP
    lab.run(f"{sweep} tracking.experiment=serial", workers=1)
    launcher = block("docs/clusters.md", "bash", "launcher=joblib").partition("diabetes")[2]
    launched = f"{sweep} tracking.experiment=joblib {launcher}"
    process = lab.start(launched)
    text = process.communicate(timeout=200)[0]
    assert process.returncode == 0, text
    assert "Launching 2 jobs" in text
    assert "Test results" in text

    assert scores(lab.runs("serial")) == scores(lab.runs("joblib"))
    assert {threads for *_, threads in lab.fits()} == {"1"}
    assert {run.data.params["execution.threads"] for run in lab.runs("joblib")} == {"1"}
    assert "Launching" not in lab.run(launched)


def test_eight_commands_on_a_new_store_keep_each_result_once(lab):
    (lab.folder / "mlflow.db").unlink()
    sweep = "-m solver=line solver.shift=0,1,2 dataset=toy protocol.repeats=2 execution.workers=1"
    for process in [lab.fork(sweep) for _ in range(8)]:
        text = process.communicate(timeout=400)[0]
        assert process.returncode == 0, text
        assert text.partition("Test results")[2].partition("Stored in")[0].count("line") == 3
    assert [lab.steps(run) for run in lab.runs()] == [[0, 1]] * 3
    assert len(lab.fits()) == 6


@pytest.mark.extras
def test_slurm_with_a_sqlite_file_is_refused(lab):
    text = lab.run(f"{SWEEP} hydra/launcher=submitit_slurm", status=2)
    assert "mlflow server" in text
    assert "tracking.uri=http://" in text


def test_idle_workers_take_inner_folds_and_change_no_result_or_time(lab):
    grid = "tuning=grid tuning.grid.shift=[0,13,1] solver.seconds=0.03"
    for workers in (1, 2):
        command = f"solver=line dataset=toy protocol.repeats=1 {grid} tracking.experiment={workers}"
        lab.run(command, workers=workers)
    assert len({process for _, process, _ in lab.fits()}) == 1 + 2
    [alone], [spread] = (splits(lab.runs(name)[0]) for name in "12")
    assert (spread.metrics, spread.chosen) == (alone.metrics, alone.chosen)
    assert spread.measures["tune_seconds"] > 10 * 0.03
