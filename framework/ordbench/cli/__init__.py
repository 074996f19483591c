"""The `ordbench` command. Each subcommand is a module here, imported only when it is called."""

from __future__ import annotations

import gc
import importlib
import sys
from typing import TYPE_CHECKING

from ordbench.errors import InputError, unknown

if TYPE_CHECKING:
    from ordbench.registry import Registry

COMMANDS = {
    "run": "run solvers on data sets and store the results in MLflow",
    "list": "show the solvers, data sets, metrics, splitters, tuners and experiments",
    "report": "turn stored runs into tables, significance tests and figures",
    "ui": "open the MLflow UI on the stored runs",
    "export": "write a study as one archive that someone else can open and rerun",
    "fit": "tune one solver, fit it on all rows, and save it with a page that describes it",
    "predict": "write a saved model's predictions for a file of new rows",
    "new": "write a plugin package to start from",
    "check": "run the conformance checks on a plugin",
}

USAGE = "\n".join(
    [
        "usage: ordbench COMMAND [--help] ...",
        "",
        "Benchmark solvers for ordinal regression and sparse kernel regression.",
        "",
        *(f"  {name:8}{purpose}" for name, purpose in COMMANDS.items()),
        "",
        "Start with: ordbench run experiment=quickstart",
    ]
)


def program() -> int:
    """`main` for a process of its own. Collecting what imports make is a fourth of a short one."""
    gc.set_threshold(50_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: list[str] | None = None) -> int:
    """Run a command and return the exit status: 2 for bad input, 130 after Ctrl-C."""
    command, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command == "--version":
        from importlib.metadata import version

        print("ordbench", version("ordbench"))
        return 0
    try:
        if command not in COMMANDS:
            raise unknown("command", command, COMMANDS)
        return int(importlib.import_module(f"{__name__}.{command}").main(arguments))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def load_plugins() -> Registry:
    """Discover the plugins, and tell the user about those that are at fault."""
    from ordbench.registry import discover

    registry = discover()
    for problem in registry.problems:
        print(f"warning: {problem}", file=sys.stderr)
    return registry
