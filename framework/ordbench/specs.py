"""What plugins hand to the harness. Importing this module loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, Protocol

from ordbench.space import Params, SearchSpace

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    import pandas as pd
    from scipy import sparse

    RowPair = tuple[np.ndarray, np.ndarray]


class Task(StrEnum):
    ORDINAL = "ordinal"
    REGRESSION = "regression"


@dataclass(frozen=True)
class SolverSpec:
    """A scikit-learn estimator under a name.

    `estimator` is a class, an instance, or a dotted path that is imported on first use.
    `params` override its defaults. `tasks` default to ordinal for a classifier and to both for a
    regressor, which is fitted to the ranks and rounded. `max_classes` limits the ordinal scale.
    `memory(n_rows, n_features)` estimates the bytes that a fit needs. `unavailable`, when set,
    says why the solver cannot run here and how to get it. `max_tune_size` caps the rows that
    `tuning=auto` cross-validates on: raise it for a solver whose time is linear in the rows.
    Beyond `max_rows` training rows the solver is skipped, and `instead` names one to use there.
    """

    name: str
    estimator: Any
    search_space: SearchSpace = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    tasks: Sequence[Task] | None = None
    description: str = ""
    max_classes: int | None = None
    memory: Callable[[int, int], float] | None = None
    unavailable: str | None = None
    max_tune_size: int = 4000
    max_rows: int | None = None
    instead: str = ""
    columns: Literal["numbers", "named", "raw"] = "numbers"
    carry_over: Callable[[dict[str, Any], int, int], dict[str, Any]] | None = None
    citation: str = ""


@dataclass(frozen=True)
class Reference:
    """A published score of another method on a data set. It never enters a paired test."""

    method: str
    metric: str
    mean: float
    std: float | None = None
    splits: int | None = None
    credit: str = ""
    citation: str = ""


class Reading(Protocol):
    """How a table was read, so that new rows can be read in the same way."""

    @property
    def ids(self) -> Sequence[str]:
        """The columns that name a row, and are no features."""

    def convert(self, rows: Any) -> Any:
        """Raw rows as `Dataset.X` holds them. Rows that are already so stay as they are."""

    def batches(self, path: Path, **keys: Any) -> Iterator[tuple[pd.DataFrame, Any]]:
        """A file's rows in order and in parts: their ids, and the rows converted."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and targets. With `classes`, lowest first, `y` holds ranks 0..q-1 into them.

    Without `classes` the task is regression, and `truth` may hold the noise-free targets, which
    test rows are then scored against. `groups` are query ids. `splits` are published
    (train, test) row indices. `train_size` and `tune_size` are the default numbers of training
    rows and of those that tuning uses. `notes` are shown before the run.
    """

    X: pd.DataFrame | np.ndarray | sparse.csr_array
    y: np.ndarray
    classes: Sequence[Any] | None = None
    groups: np.ndarray | None = None
    splits: Sequence[RowPair] | None = None
    truth: np.ndarray | None = None
    target: str = "y"
    train_size: int | None = None
    tune_size: int | None = None
    notes: Sequence[str] = ()
    queries: bool = True
    group_name: str = "group"
    times: np.ndarray | None = None
    time_name: str = "time"
    weights: np.ndarray | None = None
    text: Sequence[str] = ()
    costs: np.ndarray | None = None
    metric: str | None = None
    reading: Reading | None = None
    files: Sequence[Path] = ()
    credit: str = ""
    citation: str = ""
    references: Sequence[Reference] = ()

    @property
    def task(self) -> Task:
        return Task.REGRESSION if self.classes is None else Task.ORDINAL


@dataclass(frozen=True)
class DatasetSpec:
    """A loader under a name. Its keyword parameters become the keys `dataset.<parameter>`."""

    name: str
    load: Callable[..., Dataset]
    description: str = ""
    source: Sequence[str] = ()
    reads_tables: bool = False


class Need(StrEnum):
    """What a metric reads beyond true and predicted labels."""

    SCORES = "scores"
    PROBABILITIES = "probabilities"
    GROUPS = "groups"
    COSTS = "costs"


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a metric is given. Ordinal labels are ranks 0..n_classes-1 on the full scale."""

    y_true: np.ndarray
    y_pred: np.ndarray
    n_classes: int | None = None
    scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    costs: np.ndarray | None = None


@dataclass(frozen=True)
class MetricSpec:
    """A score under a name. `score` returns NaN where the value is undefined."""

    name: str
    score: Callable[[Predictions], float]
    greater_is_better: bool = False
    tasks: Sequence[Task] = (Task.ORDINAL,)
    needs: Sequence[Need] = ()
    description: str = ""
    weighted: bool = False
    default_for: Sequence[Task] = ()


@dataclass(frozen=True, eq=False)
class Folding:
    """What tuning asks of a splitter."""

    rows: np.ndarray
    count: int
    seed: int
    size: int
    spare: int = 0


@dataclass(frozen=True)
class SplitterSpec:
    """A way to split rows, under a name."""

    name: str
    split: Callable[..., Iterable[RowPair]]
    folds: Callable[..., Iterable[RowPair]] | None = None
    description: str = ""


class Evaluate(Protocol):
    """The function by which a tuner scores candidates. It sees training rows only."""

    n_folds: int
    n_rows: int

    def __call__(
        self, candidates: Sequence[Params], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        """Each candidate's loss on these folds, or on all. It is NaN where there is none."""

    def raised(self, params: Params) -> bool:
        """Whether a candidate has raised on any fold."""


@dataclass(frozen=True)
class TunerSpec:
    """A search under a name."""

    name: str
    search: Callable[..., Params | None] | None
    description: str = ""
    space: Callable[..., SearchSpace] | None = None
    samples: bool = False
    unavailable: str | None = None
    citation: str = ""


Spec = SolverSpec | DatasetSpec | MetricSpec | SplitterSpec | TunerSpec
