"""Real signals, sent to real commands. ORDBENCH_TEST_KILLS sets how many at random moments."""

import os
import random
import signal
import time

import pytest

from support.lab import splits, until

SPLITS = 20
STUDY = f"solver=line solver.seconds=0.05 dataset=toy protocol.repeats={SPLITS} execution.workers=2"


def stop(lab, process, number):
    # A terminal sends Ctrl-C to the whole group. `kill` reaches the one process.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    text = process.communicate(timeout=60)[0]
    until(lambda: not lab.processes(), seconds=5)
    return text


def assert_complete(lab):
    [run] = lab.runs()
    assert run.info.status == "FINISHED"
    assert lab.steps(run) == [row.index for row in splits(run)] == list(range(SPLITS))
    assert len(lab.client.list_artifacts(run.info.run_id, "predictions")) == SPLITS


def test_no_signal_loses_a_finished_split(lab):
    statuses = {signal.SIGINT: 130, signal.SIGTERM: 143, signal.SIGKILL: -9}
    stored = 0
    for number, status in statuses.items():
        before = len(lab.fits())
        process = lab.fork(STUDY)
        until(lambda before=before: len(lab.fits()) >= before + 3)
        text = stop(lab, process, number)
        assert (process.returncode, "Traceback" in text) == (status, False), text
        if number == signal.SIGKILL:
            assert lab.runs()[0].info.status == "RUNNING"
            # Any command settles it, even one for another experiment.
            lab.run("solver=median dataset=toy protocol.repeats=1 tracking.experiment=other")
        [run] = lab.runs()
        assert (run.info.status, run.data.tags["status"]) == ("KILLED", "interrupted")
        # Each of the two workers may have been between its fit and the split's end.
        assert len(splits(run)) - stored >= len(lab.fits()) - before - 2
        stored = len(splits(run))

    before = len(lab.fits())
    lab.run(STUDY)
    assert len(lab.fits()) - before == SPLITS - stored
    assert_complete(lab)


def test_kill_leaves_no_worker_that_is_stuck_in_native_code(lab):
    process = lab.start("solver=hangs dataset=toy protocol.repeats=1")
    until((lab.folder / "hanging").exists)
    assert any(other.name() == "sleep" for other in lab.processes())
    stop(lab, process, signal.SIGKILL)
    assert not lab.processes()


def test_a_kill_while_the_store_is_created_does_no_harm(lab, monkeypatch):
    (lab.folder / "mlflow.db").unlink()
    with monkeypatch.context() as slow_disk:
        slow_disk.setattr(os, "fsync", lambda _: time.sleep(60))
        process = lab.fork(STUDY)
    until(lambda: any(draft.stat().st_size for draft in lab.folder.glob(".ordbench/*/new.db*")))
    stop(lab, process, signal.SIGKILL)
    assert not (lab.folder / "mlflow.db").exists()
    lab.run(STUDY)
    assert_complete(lab)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ORDBENCH_TEST_KILLS", 3)) // 3))
def test_signals_at_random_moments(lab, seed):
    rng = random.Random(seed)
    (lab.folder / "mlflow.db").unlink()
    for number in rng.sample([signal.SIGINT, signal.SIGTERM, signal.SIGKILL], 3):
        process = lab.fork(STUDY)
        time.sleep(rng.uniform(0.02, 1))
        stop(lab, process, number)
    lab.run(STUDY)
    assert_complete(lab)
    assert len(lab.fits()) <= SPLITS + 2 * 3
