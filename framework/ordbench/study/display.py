"""What the user is told while a study runs. Users' text is never read as markup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from ordbench.records import DataFacts, RunRecord
from ordbench.report.formatting import printable

MOST_CLASSES_SHOWN = 30


class Display:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.stored = 0  # runs that needed no work
        self.stops = 0  # splits that did not return
        self._closed = self._runs = 0
        self._said: set[str] = set()
        self._shown: set[tuple[str, str]] = set()
        self._bar = Progress(
            BarColumn(20),
            MofNCompleteColumn(),
            TextColumn("splits"),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not (console.is_terminal or console.is_jupyter) or console.quiet,
        )
        self._splits = self._bar.add_task("opening the store")

    def say(self, line: str, style: str = "") -> None:
        self.console.print(Text(printable(line), style), soft_wrap=True)

    def say_once(self, line: str, style: str = "") -> None:
        if line not in self._said:
            self._said.add(line)
            self.say(line, style)

    def dataset(self, label: str, data: DataFacts) -> None:
        """Once when it is loaded, and again with each way in which it is split."""
        if (label, data.contents) not in self._shown:
            self._shown.add((label, data.contents))
            features = f"{data.features:,} feature{'s' * (data.features != 1)}"
            self.say(
                f"{label}: {data.rows:,} rows, {features}, target {data.target}, {data.task}",
                "bold",
            )
            classes = [f"{name} ({n:,})" for name, n in zip(data.classes, data.counts, strict=True)]
            if len(classes) > MOST_CLASSES_SHOWN:
                classes[MOST_CLASSES_SHOWN - 2 : -1] = ["..."]
            scale = [f"{len(data.classes)} classes: {' < '.join(classes)}"] if classes else []
            for line in [*scale, *data.notes]:
                self.say(f"  {line}")
        if data.splitting:
            self.say_once(f"  {label} is split {data.splitting}")

    @contextmanager
    def progress(self, runs: Sequence[RunRecord]) -> Iterator[None]:
        self._runs = len(runs)
        self._bar.update(self._splits, total=sum(run.planned for run in runs))
        with self._bar:
            yield

    def advance(self, splits: int) -> None:
        self._bar.advance(self._splits, splits)

    def working_on(self, runs: Sequence[RunRecord]) -> None:
        if runs:
            self._bar.update(self._splits, description=printable(runs[0].name))

    def recovered(self, stored: int, lost: int) -> None:
        if stored:
            self.say(f"Stored {stored} split{'s' * (stored > 1)} that an earlier command finished.")
        if lost:
            self.say(
                f"Dropped {lost} split{'s' * (lost > 1)} that an earlier command left: the files "
                "are damaged, or the run is gone. They are computed again when they are asked for.",
                "yellow",
            )

    def waiting(self, runs: int) -> None:
        if runs:
            self.say_once("Waiting for runs that another command is computing.")

    def opened(self, run: RunRecord, left: int, why: str) -> None:
        self.advance(run.planned - left)
        if why:
            self.say(f"{run.name}: {why}", "yellow")

    def stopped(self, run: RunRecord, split: int, cause: str) -> None:
        self.stops += 1
        self.say(f"{run.name}, split {split}: {cause[:300]}", "red")

    def closed(self, run: RunRecord, worked: bool) -> None:
        self._closed += 1
        self.stored += not worked
        if worked and self._bar.disable:
            done = f"{len(run.finished)} of {run.planned} splits"
            self.say(f"[{self._closed}/{self._runs}] {run.name}: {done}")
        if dropped := sum(split.measures.get("tune_failures", 0) for split in run.finished):
            self.say(
                f"{run.name}: points of the search raised and were dropped: {dropped:g}. "
                "The run's logs/ have the errors.",
                "yellow",
            )
        for warning in next((split.warnings for split in run.finished if split.warnings), []):
            self.say(f"{run.name} warned: {warning}", "yellow")
        for split in run.finished:
            for name, error in split.metric_errors.items():
                self.say_once(f"{name} is missing from some runs: {error}", "yellow")
        if not worked and any(split.limit for split in run.splits.values()):
            self.say(
                f"{run.name}: stopped at a limit before, and not retried. "
                "Raise the limit, or give fresh=true.",
                "yellow",
            )
