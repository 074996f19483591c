"""`ordbench run`: Hydra's command line, over a study."""

from __future__ import annotations

import argparse
import shlex
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from ordbench.cli import load_plugins

if TYPE_CHECKING:
    from ordbench.study.study import Outcome, Study
    from ordbench.workers.nursery import Nursery

EXAMPLES = """\
examples:
  ordbench run experiment=quickstart
  ordbench run -m solver=svor_imc,ocvm dataset=abalone,boston protocol.repeats=3
  ordbench run solver=svor_imc solver.C=10 dataset=file dataset.path=my.csv dataset.target=grade
  ordbench run solver=sklearn.ensemble.RandomForestRegressor dataset=diabetes

keys (--cfg job shows them all, `ordbench list` the names):
  solver, solver.<parameter>     a parameter that is set is held fixed, and the rest are tuned
  solvers.<name>.<parameter>     the same, for one solver of a sweep
  dataset, dataset.<key>         dataset=file reads your own
  protocol=holdout|kfold|published|time, protocol.repeats, protocol.train_size, seed
  protocol.timeout, protocol.memory      seconds and GB, for one split
  tuning=auto|none|grid|paper|optuna, tuning.metric, tuning.grid.<parameter>=[1,10]
  tracking.uri, tracking.experiment, tracking.save_model
  execution.workers, execution.threads
  fresh=true                     recompute what is stored

exit status: 0 if all finished, 1 if a run failed, timed out or was refused, 2 for bad input
"""


def _parser() -> argparse.ArgumentParser:
    # Hydra's own parser takes no flag between overrides, and fails on Python 3.14.
    parser = argparse.ArgumentParser(
        prog="ordbench run",
        description="Run solvers on data sets. Repeating a command resumes it.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="in Hydra's override grammar")
    add("-m", "--multirun", action="store_true", help="run every combination of KEY=A,B")
    add("--hydra-help", action="help", help=argparse.SUPPRESS)
    add("-r", "--run", action="store_true", help=argparse.SUPPRESS)
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config, and run nothing")
    add("--resolve", action="store_true", help="with --cfg, resolve Hydra's interpolations too")
    add("-p", "--package", metavar="KEY", help="with --cfg, show this part only")
    add(
        *("-cd", "--config-dir", "-cp", "--config-path"),
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own with experiment/, solver/ or dataset/ files",
    )
    add("-cn", "--config-name", default="config", metavar="NAME", help="the primary config")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add("-i", "--info", nargs="?", const="all", choices=topics, help="show what Hydra sees")
    add(
        "-sc",
        "--shell-completion",
        action="store_true",
        help='start it with eval "$(ordbench run -sc install=bash)"',
    )
    return parser


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    if args.shell_completion:
        from ordbench.cli.completion import complete

        return complete(args.overrides)
    if args.info or args.cfg:
        return _run(args, None)
    from ordbench.workers.nursery import Nursery

    with closing(Nursery(1)) as nursery:
        return _run(args, nursery)


def _run(args: argparse.Namespace, nursery: Nursery | None) -> int:
    from ordbench.config.composer import Composer
    from ordbench.store.location import without_login

    registry = load_plugins()
    composer = Composer(registry, args.config_dir, args.config_name)
    sweep = composer.sweep(args.overrides, args.multirun)
    if args.info:
        composer.hydra.show_info(
            args.info, composer.normalise([*map(without_login, args.overrides)])
        )
        return 0
    if nursery is None:
        from ordbench.cli.show_config import show_config

        show_config(sweep, registry, args.cfg, args.package, args.resolve)
        return 0

    from rich.console import Console

    from ordbench.study.display import Display
    from ordbench.study.launch import job_memory, launch
    from ordbench.study.study import Study

    study = Study(sweep.configs, registry, Display(Console()), job_memory(sweep))
    elsewhere = partial(launch, sweep=sweep, hydra=composer.hydra)
    outcome = study.run(elsewhere if sweep.launcher else partial(Study.compute, nursery=nursery))
    _say_next(study, outcome)
    return 0 if outcome.ok else 1


def _say_next(study: Study, outcome: Outcome) -> None:
    from ordbench.modelling.planning import winners
    from ordbench.store.location import LOGIN_REMEDY, locate

    flags = ["--experiment", study.plans[0].record.experiment]
    if study.location != locate():
        flags += ["--uri", str(study.location)]
    study.display.say(f"Stored in {study.location}")
    study.display.say(f"Browse: ordbench ui {shlex.join(flags)}")
    study.display.say(f"Report: ordbench report {shlex.join(flags)} --out report")
    if "--uri" in flags and study.location.is_http and "@" in study.location.uri:
        study.display.say(LOGIN_REMEDY)
    for line in winners(outcome.comparison, study.plans):
        study.display.say(line)
