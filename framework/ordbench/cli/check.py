"""`ordbench check`: run the conformance checks on a plugin."""

import argparse
import re
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from omegaconf import OmegaConf
from yaml import YAMLError

from ordbench.checks import Check, checks_for
from ordbench.cli import load_plugins
from ordbench.errors import InputError
from ordbench.workers import nursery
from ordbench.workers.machine import usable_memory
from ordbench.workers.pool import Call, Pool


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ordbench check",
        description="Run the conformance checks on a solver, data set, metric, splitter or tuner.",
    )
    parser.add_argument("name", metavar="NAME", help="a name that `ordbench list` shows")
    parser.add_argument("params", nargs="*", metavar="KEY=VALUE", help="a parameter of the plugin")
    parser.add_argument(
        "--timeout", type=float, default=60, help="seconds for one check (default: %(default)s)"
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show each failure's traceback"
    )
    arguments = parser.parse_intermixed_args(argv)
    if not arguments.timeout > 0:
        raise InputError("--timeout is a number of seconds above 0.")

    failures = 0
    # In a worker, a check that crashes or never returns is one failure among the others.
    with closing(Pool(nursery.Nursery(1), 1)) as pool, tempfile.TemporaryDirectory() as folder:
        checks = checks_for(arguments.name, _parse(arguments.params))
        load_plugins()
        for number, check in enumerate(checks):
            log = Path(folder, f"{number}.log")
            log.touch()
            call = Call(_run, check, log, 1, arguments.timeout, usable_memory())
            stop = pool.submit(call).result()
            print(f"{'FAIL' if stop else 'ok':6}{check}", flush=True)
            if stop:
                failures += 1
                print(f"{'':8}{stop.cause.removeprefix('CheckFailed: ')}")
                if arguments.verbose:
                    print(log.read_text(errors="replace"))
    print(f"\n{len(checks) - failures} of {len(checks)} checks passed.")
    if failures and not arguments.verbose:
        print("Add --verbose for the tracebacks.")
    return 1 if failures else 0


def _run(check: Check, clock: Callable[[bool], None]) -> None:
    clock(True)
    check()


def _parse(assignments: list[str]) -> dict[str, object]:
    """Values as YAML reads them. A key may be written as for `ordbench run`, such as solver.C."""
    params = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"Expected KEY=VALUE, got '{assignment}'.")
        try:
            parsed = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))
        except YAMLError as error:
            raise InputError(f"Cannot read the value in '{assignment}'.") from error
        assert isinstance(parsed, dict)
        params[re.sub(r"^(solver|dataset|protocol|tuning)\.", "", key)] = parsed["value"]
    return params
