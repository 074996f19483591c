import shlex

import pytest

from ordbench import InputError
from ordbench.config.composer import Composer
from ordbench.config.settings import settings_for
from ordbench.registry import discover
from ordbench.store.location import locate
from ordbench.study.plan import Planner


def plan(arguments):
    registry = discover()
    words = shlex.split(arguments)
    jobs, notes = settings_for(Composer(registry).sweep(words, multirun=True).configs, registry)
    return *Planner(registry, locate(), lambda *_: None, 2e10).plan(jobs), notes


def test_a_swept_key_applies_to_those_that_have_it(lab):
    plans, _, notes = plan("solver=svr,line solver.C=1,10 dataset=toy,diabetes dataset.n=60")
    assert [p.settings.title for p in plans] == [
        f"{solver} on {data}"
        for solver in ("svr C=1", "svr C=10", "line")
        for data in ("toy", "diabetes")
    ]
    assert set(notes) == {
        "solver.C does not apply to line.",
        "dataset.n does not apply to diabetes.",
    }
    assert len(plans[0].dataset.y) == 60


def test_a_grid_applies_to_those_that_have_its_keys(lab):
    plans, *_ = plan("solver=svr,ridge dataset=toy tuning=grid tuning.grid={C:[1,2],alpha:[3]}")
    assert [p.recipe.tuning.keys["grid"] for p in plans] == [{"C": [1, 2]}, {"alpha": [3]}]


def test_the_training_size_is_an_axis(lab):
    plans, *_ = plan("solver=line dataset=toy protocol.train_size=20,40,0.5")
    assert [len(p.splits[0].train) for p in plans] == [20, 40, 60]
    assert len({p.record.key.digest for p in plans}) == 3


def test_spelling_out_a_default_is_the_same_run(lab):
    [short], *_ = plan("solver=ridge dataset=toy")
    [long], *_ = plan("solver=ridge solver.alpha=tuned dataset=toy dataset.bins=4 seed=0")
    assert (short.record.key.digest, short.record.basis) == (
        long.record.key.digest,
        long.record.basis,
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "solver=ridge dataset=toy",
        "solver=v solvers.v={name:svr,C:3.5} dataset=toy dataset.bins=null seed=4 protocol=kfold",
        "solver=svr dataset=toy tuning=grid tuning.grid.C=[1,1e-5] tracking.experiment=é",
        "solver=sklearn.svm.SVR solver.search_space.C={low:1,high:9} dataset=toy",
        "solver=sklearn.ensemble.BaggingRegressor dataset=toy"
        " solver.estimator._target_=sklearn.svm.SVR",
        """solver=line "solver.when='1, (two)'" dataset=toy protocol.train_size=0.5""",
    ],
)
def test_a_runs_command_asks_for_that_run(lab, arguments):
    [original], *_ = plan(arguments)
    variable, _, repeated = original.record.command.partition(" ordbench run ")
    assert shlex.split(variable) == ["ORDBENCH_PLUGINS=lab_plugin.py"]
    [again], *_ = plan(repeated)
    assert again.record.key.digest == original.record.key.digest
    assert again.record.basis == original.record.basis


def test_a_pair_that_cannot_work_is_skipped_with_the_reason(lab):
    plans, [skip], _ = plan("solver=svc,ridge dataset=toy dataset.bins=null")
    assert [p.settings.solver.label for p in plans] == ["ridge"]
    assert (skip.title, skip.fault) == ("svc on toy", False)
    assert "dataset.bins" in skip.reason


def test_a_pair_too_large_for_memory_is_refused_with_a_size_that_fits(lab):
    text = lab.run("solver=line_huge dataset=toy protocol.memory=8", status=2)
    assert "90 training rows need about 100 GB" in text
    assert "protocol.train_size=20" in text
    assert not lab.runs()
    plans, skips, _ = plan("solver=line_huge dataset=toy protocol.memory=8 protocol.train_size=20")
    assert (len(plans), skips) == (1, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solver=ridge solver.alpah=1 dataset=toy", "Did you mean 'solver.alpha'"),
        ("solver=ridge,svr ++solver.gama=1 dataset=toy", "Did you mean 'solver.gamma'"),
        ("solver=ridge dataset=toy dataset.bin=3", "Did you mean 'dataset.bins'"),
        ("solver=ridge dataset=toy protocol.repeat=3", "Did you mean 'protocol.repeats'"),
        ("solver=ridge dataset=toy sed=3", "Did you mean 'seed'"),
        ("solver=ridge dataset=toy protocol.timeout=soon", "seconds above 0"),
        ("solver=ridge dataset=toy execution.workers=0", "above 0"),
        ("solver=ridge dataset=toy fresh=2", "true or false"),
        ("solver=ridge dataset=toy solver.search_space.alpha=3", "a list of values"),
        ("solver=ridge", "Choose a dataset"),
    ],
)
def test_a_wrong_key_is_refused_before_any_work(lab, arguments, message):
    with pytest.raises(InputError, match=message):
        plan(arguments)
