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
    """What a data set asks for: ordered classes, or a continuous target.

    Examples
    --------
    >>> Task("ordinal") is Task.ORDINAL
    True
    """

    ORDINAL = "ordinal"
    REGRESSION = "regression"


@dataclass(frozen=True)
class SolverSpec:
    """A scikit-learn estimator under a name.

    Its `fit` is given `sample_weight`, `groups` and `times` if it names them and the data has
    them.

    Parameters
    ----------
    name : str
        The option's name in `solver=`: a letter, then letters, digits, _ and -.
    estimator : type, estimator or str
        A class, an instance, or a dotted path that is imported on first use.
    search_space : dict of str to LogRange, LinearRange or Choice, optional
        What tuning searches. List first the parameter that is dearest to change.
    params : dict, optional
        Defaults that replace the estimator's own.
    tasks : sequence of Task, optional
        By default a regressor serves both, being fitted to ranks and rounded, and anything
        else serves ordinal data.
    description : str, optional
        One line, for `ordbench list` and for reports.
    max_classes : int, optional
        With more classes the solver is skipped.
    memory : callable, optional
        Estimates a fit's bytes from the numbers of rows and features. Infinity refuses that
        shape.
    unavailable : str, optional
        Why it cannot run here, and how to get it.
    max_tune_size : int, default=4000
        The most rows that a tuner which samples cross-validates on.
    max_rows : int, optional
        With more training rows the solver is skipped.
    instead : str, optional
        What to use past `max_rows`.
    columns : {"numbers", "named", "raw"}, default="numbers"
        What `fit` gets: an encoded and standardised array; the same as a DataFrame; or a
        DataFrame of the data's own columns, with Categoricals and missing cells.
    carry_over : callable, optional
        Given the tuned parameters, the number of rows that they were tuned on and the
        larger number that will be fitted, returns the parameters for that fit.
    citation : str, optional
        A BibTeX entry, for a report's bibliography.

    Examples
    --------
    >>> from ordbench import LogRange
    >>> SolverSpec("lasso", "sklearn.linear_model.Lasso", {"alpha": LogRange(1e-4, 1)}).name
    'lasso'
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
    """A published score of another method on a data set. It never enters a paired test.

    Parameters
    ----------
    method : str
        The method's name, as a report prints it.
    metric : str
        The name of the metric that has the same definition.
    mean : float
        The mean over the authors' splits.
    std : float, optional
        The deviation over those splits.
    splits : int, optional
        Their number.
    credit : str, optional
        Who published it, in one line.
    citation : str, optional
        A BibTeX entry, for a report's bibliography.

    Examples
    --------
    >>> Reference("Their method", "mae", 0.52, credit="Their table 4").mean
    0.52
    """

    method: str
    metric: str
    mean: float
    std: float | None = None
    splits: int | None = None
    credit: str = ""
    citation: str = ""


class Reading(Protocol):
    """How a table was read, so that new rows can be read in the same way.

    A loader gives one as `Dataset.reading`, and saved models hold it.

    Examples
    --------
    >>> import pandas as pd
    >>> from ordbench_plugins.datasets.own import load_file
    >>> table = pd.DataFrame({"dose": [0.5, 2.5, 1.5, 3.5], "grade": [1, 2, 1, 2]})
    >>> load_file(table).reading.convert(pd.DataFrame({"dose": ["1.25"]})).dose.tolist()
    [1.25]
    """

    @property
    def ids(self) -> Sequence[str]:
        """The columns that name a row, and are no features."""

    def convert(self, rows: Any) -> Any:
        """Read raw rows as the table was read.

        Parameters
        ----------
        rows : DataFrame or array-like
            Rows that are converted already stay as they are.

        Returns
        -------
        DataFrame, ndarray or sparse array
            The rows as `Dataset.X` holds them.
        """

    def batches(self, path: Path, **keys: Any) -> Iterator[tuple[pd.DataFrame, Any]]:
        """Read a file in order and in parts.

        Parameters
        ----------
        path : Path
            The file.
        **keys : dict
            Keys of the loader that say how this file is written.

        Returns
        -------
        iterator of (DataFrame, DataFrame)
            For each part its ids, and its rows converted.
        """


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and targets, as a loader returns them.

    Parameters
    ----------
    X : DataFrame, ndarray or CSR sparse array of shape (n_rows, n_features)
        A DataFrame may hold labels, text and missing cells.
    y : ndarray of shape (n_rows,)
        Ranks 0..q-1 into `classes`, or a continuous target.
    classes : sequence, optional
        The labels, lowest first. Without them the task is regression.
    groups : ndarray of shape (n_rows,), optional
        Ids of rows that stay on one side of each split.
    splits : sequence of (ndarray, ndarray), optional
        Published pairs of training and test row numbers.
    truth : ndarray of shape (n_rows,), optional
        Noise-free targets, which test rows are scored against.
    target : str, default="y"
        The target's name.
    train_size : int, optional
        The default number of training rows.
    tune_size : int, optional
        The default number of those to tune on.
    notes : sequence of str, optional
        Remarks that are shown before the run.
    queries : bool, default=True
        Whether the groups are queries, whose rows ranking metrics order, or mere subjects.
    group_name : str, default="group"
        What the groups are called.
    times : ndarray of shape (n_rows,), optional
        Numbers or datetime64. With them the default protocol splits by time.
    time_name : str, default="time"
        What the times are called.
    weights : ndarray of shape (n_rows,), optional
        Weights or counts, for fitting, tuning and scoring.
    text : sequence of str, optional
        The columns that hold free text.
    costs : ndarray of shape (q, q), optional
        The cost of each error, by true and then predicted rank.
    metric : str, optional
        The metric that tunes and leads, unless the user names one.
    reading : Reading, optional
        How saved models read raw rows.
    files : sequence of Path, optional
        The files that were read. If they are of a `path` or of a plugin file's loader, a report
        marks runs as stale once one has changed, and `ordbench export --data` includes them.
    credit : str, optional
        Who made the data, in one line.
    citation : str, optional
        A BibTeX entry, for a report's bibliography.
    references : sequence of Reference, optional
        Published scores under the data set's own protocol.

    Examples
    --------
    >>> import numpy as np
    >>> Dataset(np.eye(3), np.array([0, 1, 1]), classes=["low", "high"]).task
    <Task.ORDINAL: 'ordinal'>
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
    """A loader under a name.

    Parameters
    ----------
    name : str
        The option's name in `dataset=`: a letter, then letters, digits, _ and -.
    load : callable
        Returns a `Dataset`. Its parameters become the keys `dataset.<parameter>`.
    description : str, optional
        One line, for `ordbench list` and for reports.
    source : sequence of str, optional
        The keys that say what is read. Runs that differ only in other keys count once
        across data sets. By default these are `path`, `id` and the keys without a default.
    reads_tables : bool, default=False
        Whether `run_study` may hand it a user's path, frame or array as `path`, with `y`.

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench import Dataset
    >>> spec = DatasetSpec("line", lambda n=9: Dataset(np.arange(n)[:, None], np.arange(n)))
    >>> spec.load(n=5).X.shape
    (5, 1)
    """

    name: str
    load: Callable[..., Dataset]
    description: str = ""
    source: Sequence[str] = ()
    reads_tables: bool = False


class Need(StrEnum):
    """What a metric reads beyond true and predicted labels.

    Examples
    --------
    >>> [str(need) for need in Need]
    ['scores', 'probabilities', 'groups', 'costs']
    """

    SCORES = "scores"
    PROBABILITIES = "probabilities"
    GROUPS = "groups"
    COSTS = "costs"


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a metric is given. Its arrays are read-only.

    Parameters
    ----------
    y_true : ndarray of shape (n_rows,)
        Ranks 0..n_classes-1 on the full scale, or continuous targets.
    y_pred : ndarray of shape (n_rows,)
        The same, as predicted.
    n_classes : int, optional
        None for regression.
    scores : ndarray of shape (n_rows,), optional
        The solver's finest ordering of the rows.
    probabilities : ndarray of shape (n_rows, n_classes), optional
        One column for each rank.
    groups : ndarray of shape (n_rows,), optional
        Each row's query.
    weights : ndarray of shape (n_rows,), optional
        Given to metrics that are `weighted`.
    costs : ndarray of shape (n_classes, n_classes), optional
        By true and then predicted rank.

    Examples
    --------
    >>> import numpy as np
    >>> given = Predictions(np.array([0, 2]), np.array([0, 1]), n_classes=3)
    >>> float(np.abs(given.y_true - given.y_pred).mean())
    0.5
    """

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
    """A score under a name.

    Parameters
    ----------
    name : str
        The option's name in `tuning.metric=`: a letter, then letters, digits, _ and -.
    score : callable
        Takes `Predictions` and returns a number, or NaN where the value is undefined.
    greater_is_better : bool, default=False
        The metric's direction.
    tasks : sequence of Task, default=(Task.ORDINAL,)
        The tasks on which it is computed.
    needs : sequence of Need, optional
        What else it reads. It is computed on the runs that have this.
    description : str, optional
        One line, for `ordbench list` and for reports.
    weighted : bool, default=False
        Whether it reads `Predictions.weights`. If not, whole counts reach it as repeated
        rows, and under other weights it is left out.
    default_for : sequence of Task, optional
        The tasks on which it tunes and leads by default. The first such metric wins.

    Examples
    --------
    >>> MetricSpec("worst", lambda given: abs(given.y_true - given.y_pred).max()).name
    'worst'
    """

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
    """What tuning asks of a splitter.

    Parameters
    ----------
    rows : ndarray of int
        The split's training rows. No fold may hold any other.
    count : int
        The number of folds wanted.
    seed : int
        The seed of all that is random.
    size : int
        The most rows to cross-validate on.
    spare : int, default=0
        How many of the other rows may join each fold's validation rows.

    Examples
    --------
    >>> import numpy as np
    >>> Folding(np.arange(90), count=5, seed=0, size=60).count
    5
    """

    rows: np.ndarray
    count: int
    seed: int
    size: int
    spare: int = 0


@dataclass(frozen=True)
class SplitterSpec:
    """A way to split rows, under a name.

    Parameters
    ----------
    name : str
        The option's name in `protocol=`: a letter, then letters, digits, _ and -.
    split : callable
        `split(dataset, seed, ...)` yields pairs of training and test row numbers. Its
        further parameters become the keys `protocol.<parameter>`. A higher `repeats` must
        only add splits.
    folds : callable, optional
        `folds(dataset, folding, **keys)` yields the inner folds for a `Folding`. By default
        `split` is applied to the training rows.
    description : str, optional
        One line, for `ordbench list` and for reports.

    Examples
    --------
    >>> import numpy as np
    >>> def halves(dataset, seed):
    ...     yield np.array_split(np.arange(len(dataset.y)), 2)
    >>> SplitterSpec("halves", halves).name
    'halves'
    """

    name: str
    split: Callable[..., Iterable[RowPair]]
    folds: Callable[..., Iterable[RowPair]] | None = None
    description: str = ""


class Evaluate(Protocol):
    """The function by which a tuner scores candidates. It sees training rows only.

    `evaluate(candidates, folds=None)` takes a list of dicts of parameters, and returns an array
    of their losses on these inner folds, or on all. Lower is better, whatever the metric. A
    loss is NaN where the candidate raised or the metric is undefined.

    Attributes
    ----------
    n_folds : int
        The number of inner folds.
    n_rows : int
        The fewest validation rows of a fold.

    Examples
    --------
    >>> def search(space, evaluate: Evaluate, seed):
    ...     candidates = [{"C": C} for C in space["C"].spread(9)]
    ...     return candidates[evaluate(candidates).argmin()]
    """

    n_folds: int
    n_rows: int

    def __call__(
        self, candidates: Sequence[Params], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        """Each candidate's loss on these folds, or on all. It is NaN where there is none."""

    def each(self, candidates: Sequence[Params], folds: Sequence[int]) -> np.ndarray:
        """Score each candidate on a fold of its own.

        Parameters
        ----------
        candidates : sequence of dict
            The parameters of each.
        folds : sequence of int
            One fold's number for each candidate.

        Returns
        -------
        ndarray of shape (n_candidates,)
            The losses.
        """

    def raised(self, params: Params) -> bool:
        """Tell whether a candidate has raised on any fold.

        Parameters
        ----------
        params : dict
            The candidate.

        Returns
        -------
        bool
            If true, it cannot be the answer.
        """


@dataclass(frozen=True)
class TunerSpec:
    """A search under a name.

    Parameters
    ----------
    name : str
        The option's name in `tuning=`: a letter, then letters, digits, _ and -.
    search : callable or None
        `search(space, evaluate, seed, ...)` returns the best parameters, or None if no
        candidate has a loss. Its further parameters become the keys `tuning.<parameter>`,
        and a mapping among them is by the solver's parameters. None tunes nothing.
    description : str, optional
        One line, for `ordbench list` and for reports.
    space : callable, optional
        `space(space, **keys)` returns what will be searched, if that is not the solver's
        own space.
    samples : bool, default=False
        Whether to cross-validate on at most the solver's `max_tune_size` rows, and validate
        on others too.
    unavailable : str, optional
        Why it cannot run here, and how to get it.
    citation : str, optional
        A BibTeX entry, for a report's bibliography.

    Examples
    --------
    >>> def middle(space, evaluate, seed):
    ...     return {name: axis.spread(3)[1] for name, axis in space.items()}
    >>> TunerSpec("middle", middle).name
    'middle'
    """

    name: str
    search: Callable[..., Params | None] | None
    description: str = ""
    space: Callable[..., SearchSpace] | None = None
    samples: bool = False
    unavailable: str | None = None
    citation: str = ""


Spec = SolverSpec | DatasetSpec | MetricSpec | SplitterSpec | TunerSpec
