"""The options by which commands find stored runs."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from ordbench.cli import COMMANDS


class Once(Action):
    """argparse would let a second value replace the first, unsaid."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: Any, option: str | None = None
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option} can be given only once")
        setattr(namespace, self.dest, value)


def store_parser(command: str, *, pooled: bool = False) -> ArgumentParser:
    """If `pooled`, --uri and --experiment give lists."""
    parser = ArgumentParser(prog=f"ordbench {command}", description=COMMANDS[command])
    action: Any = "append" if pooled else Once
    again = "; repeat it to pool several" * pooled
    parser.add_argument(
        "--uri",
        action=action,
        help=f"a SQLite file or a tracking URI (default: MLFLOW_TRACKING_URI, ./mlflow.db){again}",
    )
    parser.add_argument(
        "--experiment",
        action=action,
        metavar="NAME",
        help=f"default: the one with the latest run{again}",
    )
    parser.add_argument(
        "--metric", action=Once, help="the metric to rank by (default: the runs' first)"
    )
    return parser
