import shlex
from importlib.resources import files

import pytest
from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from ordbench import InputError
from ordbench.config.composer import Composer
from ordbench.config.grammar import format_value
from ordbench.config.settings import settings_for
from ordbench.registry import discover

EXPERIMENT = """\
# @package _global_
defaults:
  - override /tuning: none
  - override /dataset: small
size: 50
solvers:
  shifted_0.5: {name: line, shift: 0.5}
  ridge: {alpha: 3}
datasets:
  small: {name: toy, n: "${size}"}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      solver: line,shifted_0.5,ridge
      protocol.train_size: 10,20
"""


def configs(arguments, multirun=True, folders=()):
    return Composer(discover(), folders).sweep(shlex.split(arguments), multirun).configs


def test_an_experiment_file_sweeps_variants_and_the_command_line_overrides_it(lab):
    lab.write("conf/experiment/mine.yaml", EXPERIMENT)
    found = configs("experiment=mine", multirun=False, folders=["conf"])
    assert [config["protocol"]["train_size"] for config in found] == [10, 20] * 3
    assert [config["solver"] for config in found[::2]] == [
        {"name": "line"},
        {"name": "line", "label": "shifted_0.5", "shift": 0.5},
        {"name": "ridge", "alpha": 3},
    ]
    assert found[0]["dataset"] == {"name": "toy", "label": "small", "n": 50}
    assert found[0]["tuning"]["method"] == "none"

    [one] = configs("+experiment=mine solver=shifted_0.5 protocol.train_size=30", False, ["conf"])
    assert (one["solver"]["shift"], one["protocol"]["train_size"]) == (0.5, 30)
    assert len(configs("experiment=mine,quickstart", folders=["conf"])) == 6 + 4


def test_the_quick_composition_is_hydras(lab):
    composer = Composer(discover())
    words = ["solver=ridge", "solver.alpha=${seed}", "dataset=toy", "seed=3", "protocol=kfold"]
    words += ["tuning=grid", "tuning.grid.alpha=[1,2]", "~tuning.folds"]
    [ours] = composer.sweep(words).configs
    with initialize_config_module("ordbench_conf", version_base="1.3"):
        full = compose("config", composer.normalise(words), return_hydra_config=True)
    assert ours == OmegaConf.to_container(OmegaConf.masked_copy(full, list(ours)), resolve=True)
    assert set(full) - set(ours) == {"hydra", "solvers", "datasets"}


def test_globs_and_ranges(lab):
    found = configs("solver=glob(line*) dataset=toy seed=range(2)")
    assert [(c["solver"]["name"], c["seed"]) for c in found] == [
        (name, seed) for name in ("line", "line_huge") for seed in (0, 1)
    ]
    names = {config["dataset"]["name"] for config in configs("solver=line dataset=glob(*)")}
    assert names == set(discover().datasets) - {"file", "openml", "tocuco"}


def test_the_users_file_wins_over_a_packaged_one(lab):
    lab.write("conf/tuning/auto.yaml", "method: auto\nfolds: 3\n")
    assert configs("", folders=["conf"])[0]["tuning"]["folds"] == 3
    lab.write("conf/config.yaml", "seed: 3\n")
    with pytest.raises(InputError, match="would hide"):
        configs("", folders=["conf"])


@pytest.mark.parametrize("name", ["a b.csv", "a,b.csv", "é=(1)~.csv", "it's ${x}.csv", "2024"])
def test_a_path_needs_no_inner_quotes(lab, name):
    lab.write(name, "")
    [config] = configs(shlex.quote(f"dataset.path={name}"))
    assert config["dataset"]["path"] == name


def test_accents_in_lists_and_sweeps(lab):
    found = configs("'dataset.order=[très bas,2,élevé]' dataset.target=qualité,goût")
    assert [config["dataset"] for config in found] == [
        {"order": ["très bas", 2, "élevé"], "target": target} for target in ("qualité", "goût")
    ]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("aé1 ,'\"=()[]:.", max_size=6) | st.floats(-9, 9) | st.none(), max_size=3))
def test_a_formatted_value_reads_back(values):
    override = OverridesParser.create().parse_override(f"x={format_value(values)}")
    assert override.value() == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solver=rigde", "Unknown solver 'rigde'. Did you mean 'ridge'"),
        ("dataset=diabetis", "Did you mean 'diabetes'"),
        ("tuning=gird", "Did you mean 'grid'"),
        ("experiment=quikstart", "Did you mean 'quickstart'"),
        ("solvers.rigde.alpha=1", "Did you mean 'ridge'"),
        ("hydra/launcher=basci", "Did you mean 'basic'"),
        ("solver=ridge,svr", "Add -m"),
        ("dataset.order=low,high", r"dataset.order=\[low,high\]"),
        ("ridge", "key=value"),
        ("seed=${nothing}", "nothing"),
    ],
)
def test_mistakes_get_one_line(lab, arguments, message):
    with pytest.raises(InputError, match=message) as caught:
        configs(arguments, multirun=False)
    assert "\n" not in str(caught.value)


def test_a_glob_that_matches_nothing_is_an_error(lab):
    with pytest.raises(InputError, match="matches nothing"):
        configs("solver=glob(zz*)")


@pytest.mark.parametrize(
    "file", sorted(f.name for f in files("ordbench_conf").joinpath("experiment").iterdir())
)
def test_every_packaged_experiment_has_valid_keys(file):
    keys = f"experiment={file.removesuffix('.yaml')}" + " solver=svor_imc" * (file == "tocuco.yaml")
    jobs, _ = settings_for(configs(keys, False), discover())
    assert len(jobs) > 1
    assert not [
        job.solver.fault for job in jobs if not job.solver.spec.unavailable and job.solver.fault
    ]


def test_hydras_own_values_are_each_jobs(lab):
    parts = "${hydra:job.num}_${hydra:runtime.choices.solver}_${hydra:job.override_dirname}"
    found = configs(f"solver=line,ridge seed=2 'tracking.experiment={parts}'")
    assert [config["tracking"]["experiment"] for config in found] == [
        "0_line_seed=2,solver=line",
        "1_ridge_seed=2,solver=ridge",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hydra.run.dir=out", "hydra.run.dir has no effect"),
        ("hydra.job.chdir=true", "hydra.job.chdir has no effect"),
        ("hydra.sweep.dir=out", "needs a launcher"),
        ("hydra/sweeper=optuna", "test score. Use tuning="),
        ("solver.C=interval(1,9)", "test score"),
        ("seed=${hydra:runtime.output_dir}", "has no value"),
        ("seed=range(1000000000)", "at most 20,000 runs"),
        ("seed=range(1000) solver.C=range(1000)", "at most 20,000 runs"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(lab, arguments, message):
    with pytest.raises(InputError, match=message):
        configs(arguments)


def test_labels_need_no_quotes_as_keys(lab):
    [config] = configs("'solver.class_weight={très haut:5,1:2}'")
    assert config["solver"]["class_weight"] == {"très haut": 5, "1": 2}
    [again] = configs(
        shlex.quote(f"solver.class_weight={format_value(config['solver']['class_weight'])}")
    )
    assert again == config
