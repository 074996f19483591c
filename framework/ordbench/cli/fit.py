"""`ordbench fit`: one solver, tuned and fitted on all rows, saved with its page."""

from __future__ import annotations

import argparse
import shlex
import sys
from contextlib import closing
from pathlib import Path

from ordbench.cli import COMMANDS, load_plugins
from ordbench.errors import InputError

EXAMPLES = """\
examples:
  ordbench fit --out model solver=svor_imc dataset=diabetes
  ordbench fit --out model solver=ordinal_boost dataset=file dataset.path=my.csv dataset.target=y

The keys are those of `ordbench run`, but for tracking.* and protocol.train_size. The protocol draws
the held-out rows for the page, with protocol.repeats=1 unless more are asked for.

exit status: 0 if the model was saved, 1 if a fit failed or timed out, 2 for bad input
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ordbench fit",
        description=COMMANDS["fit"],
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="as for `ordbench run`")
    add("--out", required=True, type=Path, metavar="FOLDER", help="new, or an earlier model's")
    add("-m", "--multirun", action="store_true", help=argparse.SUPPRESS)
    add("-cd", "--config-dir", action="append", default=[], metavar="DIR", help="your own configs")
    return parser


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)
    out = args.out.expanduser()
    from ordbench.workers.nursery import Nursery

    with closing(Nursery(1)) as nursery:
        from rich.console import Console

        from ordbench.config.composer import Composer
        from ordbench.modelling.fitter import FitError, fit_final
        from ordbench.modelling.planning import refuse_tracking
        from ordbench.study.display import Display

        words = [word.lstrip("+") for word in args.overrides if word != "tracking.save_model=true"]
        refuse_tracking(word.partition("=")[0] for word in words)
        registry, display = load_plugins(), Display(Console())
        # As a sweep, so that several values are refused for what they are, and not for want of -m.
        sweep = Composer(registry, args.config_dir).sweep(args.overrides, multirun=True)
        if sweep.launcher:
            raise InputError("A fit runs on this machine: leave out hydra/launcher.")
        try:
            fit_final(sweep.configs, registry, display, nursery, out)
        except FitError as error:
            print(*error.__notes__, f"error: {error}", sep="", file=sys.stderr)
            return 1
    folder = shlex.quote(str(out))
    display.say(f"Predict: ordbench predict {folder} NEW_ROWS.csv --out predictions.csv")
    return 0
