"""What each metric and cost is called, in full."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ordbench.report.formatting import in_sentence

# A description is a name and, after a colon, what it means.
MEASURED = {
    "train_seconds": "Training time in seconds: tuning plus the final fit, by the wall clock",
    "fit_seconds": "Time of the final fit in seconds",
    "tune_seconds": "Tuning time in seconds",
    "predict_seconds": "Time to predict the test rows in seconds",
    "train_cpu_seconds": "Processor time of training in seconds: tuning plus the final fit, "
    "summed over threads",
    "model_size": "Model size: the number of parts that a model keeps, as its solver counts them, "
    "such as support vectors for a kernel model or trees for an ensemble",
    "peak_memory_mb": "Peak memory in MB: what a split needed beyond the loaded program and data",
    "n_iter": "Iterations of the final fit: each solver counts its own kind of step",
    "gap": "Relative gap: how far from its optimum the final fit's objective can be",
}
LONGEST_AXIS_LABEL = 42


@dataclass(frozen=True)
class Measure:
    """`label` is what the user wants printed in place of the name."""

    name: str
    description: str = ""
    label: str = ""

    @classmethod
    def of(cls, name: str, descriptions: Mapping[str, str], labels: Mapping[str, str]) -> Measure:
        return cls(name, descriptions.get(name) or MEASURED.get(name, ""), labels.get(name, ""))

    @property
    def short(self) -> str:
        return self.label or self.name

    @property
    def spelt(self) -> str:
        return self.description.partition(": ")[0]

    @property
    def meaning(self) -> str:
        """A sentence, if there is more to say than the name."""
        return f"{self.description.rstrip('.')}." if ": " in self.description else ""

    @property
    def title(self) -> str:
        return f"{self.spelt} ({self.short})" if self.spelt else self.short

    @property
    def phrase(self) -> str:
        return f"{self.short} ({in_sentence(self.spelt)})" if self.spelt else self.short

    @property
    def axis(self) -> str:
        fits = 0 < len(self.spelt) <= LONGEST_AXIS_LABEL
        return self.label or (self.spelt if fits else self.name)
