"""The fitted model as a user wants it: raw rows in, their own labels out."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from ordbench.errors import InputError
from ordbench.protocol.experience import Experience, Novelty
from ordbench.protocol.preprocessing import Preprocessor
from ordbench.protocol.targets import Targets
from ordbench.specs import Reading

PREDICTION = "prediction"


class TableEstimator(BaseEstimator):
    """A classifier if it has `classes`, and else a regressor, that takes untidy rows."""

    classes: Sequence[Any] | None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score as scikit-learn's estimators do.

        Parameters
        ----------
        X : DataFrame, 2-d array or sparse matrix
            Raw rows.
        y : array-like of shape (n_rows,)
            Their labels or values.
        sample_weight : array-like of shape (n_rows,), optional
            Their weights.

        Returns
        -------
        float
            The accuracy, or R² for a continuous target.
        """
        measure = r2_score if self.classes is None else accuracy_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.sparse = True
        if self.classes is None:
            return replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())
        return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())


@dataclass(eq=False, repr=False)
class FittedPipeline(TableEstimator):
    """What a saved model holds: the reading, the preprocessing, a tuned estimator and the labels.

    scikit-learn's scorers and inspection tools take it. Studies and `fit_model` make it.

    Parameters
    ----------
    preprocessor : object
        Turns rows into the estimator's features.
    targets : object
        Turns the estimator's output into ranks, or into the target's units.
    estimator : estimator
        The fitted solver, which sees ranks or a standardised target.
    classes : list or None
        The labels, lowest first. None for a continuous target.
    reading : Reading or None
        How the training table was read.
    experience : object or None
        The ranges and labels that training saw. Rows beyond them are warned of.
    sorts_classes : bool
        Whether `classes_` is sorted. In models of format 1 it is in the order of the scale.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    ordered_classes_ : ndarray of shape (n_classes,)
        The labels, lowest first.
    n_features_in_ : int
        The number of columns that the model uses.

    Examples
    --------
    >>> import ordbench
    >>> model = ordbench.fit_model("ridge", "diabetes", tuning="none", quiet=True)
    >>> model.pipeline_.classes_
    array([1, 2, 3, 4, 5])
    """

    preprocessor: Preprocessor
    targets: Targets
    estimator: Any
    classes: list[Any] | None
    reading: Reading | None = None
    experience: Experience | None = None
    sorts_classes: bool = True

    @property
    def ordered_classes_(self) -> np.ndarray:
        if self.classes is None:
            raise AttributeError("The target is continuous, so the model has no classes.")
        # numpy would turn the scale [1, 2, "more"] into text.
        mixed = len({isinstance(label, str) for label in self.classes}) > 1
        return np.array(self.classes, dtype=object if mixed else None)

    @property
    def classes_(self) -> np.ndarray:
        return self.ordered_classes_[self._column_ranks]

    @property
    def n_features_in_(self) -> int:
        return int(self.preprocessor.n_features_in_)

    @property
    def dates(self) -> Sequence[str]:
        """The columns that the reading turns into days since 1970."""
        return getattr(self.reading, "dates", ())

    def fit(self, X: Any, y: Any) -> NoReturn:
        """Refuse, since the search and the groups that made this model are not saved with it.

        Parameters
        ----------
        X, y : object
            Not used.
        """
        raise InputError(
            "A saved model cannot be refitted. `ordbench.fit_model` gives one that can."
        )

    def predict(self, X: Any) -> np.ndarray:
        """Predict labels, of least expected cost where costs were given, or values.

        Parameters
        ----------
        X : DataFrame, dict of columns, list of dicts, 2-d array or sparse matrix
            Raw rows. Named columns may come in any order, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the data's own labels or units.
        """
        predicted = self.targets.predict(self.estimator, self._prepared(X))
        return predicted if self.classes is None else self.ordered_classes_[predicted]

    def predict_projection(self, X: Any) -> np.ndarray:
        """Give the finest ordering of the rows that the solver has.

        Parameters
        ----------
        X : DataFrame, dict of columns, list of dicts, 2-d array or sparse matrix
            Raw rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            Larger is higher on the scale.
        """
        return self.targets.scores(self.estimator, self._prepared(X))

    @available_if(lambda self: self.classes and hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : DataFrame, dict of columns, list of dicts, 2-d array or sparse matrix
            Raw rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            One column for each of `classes_`.
        """
        by_rank: Any = self.targets.probabilities(self.estimator, self._prepared(X))
        return by_rank[:, self._column_ranks]

    def predict_table(self, X: Any) -> pd.DataFrame:
        """Give the columns that `ordbench predict` writes, but for the ids.

        Parameters
        ----------
        X : DataFrame, dict of columns, list of dicts, 2-d array or sparse matrix
            Raw rows.

        Returns
        -------
        DataFrame
            `prediction` and, if the solver gives probabilities, `p_<label>` from the lowest up.
        """
        predicted, chances = both_outputs(self, self._prepared(X))
        labels = predicted if self.classes is None else self.ordered_classes_[predicted]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({PREDICTION: labels} | chances, index)

    def knowing(self, X: Any) -> Self:
        """Note the ranges and labels of the training rows.

        Parameters
        ----------
        X : DataFrame, 2-d array or sparse matrix
            Those rows, as `Dataset.X` holds them.

        Returns
        -------
        FittedPipeline
            A copy that warns of rows beyond them.
        """
        return replace(self, experience=Experience.of(X, self.preprocessor))

    @property
    def _column_ranks(self) -> list[int]:
        keys = [(isinstance(label, str), label) for label in self.classes or ()]
        return sorted(range(len(keys)), key=keys.__getitem__ if self.sorts_classes else None)

    def _prepared(self, X: Any) -> Any:
        X = self.reading.convert(X) if self.reading else self._unread(X)
        features = self.preprocessor.transform(X)
        if self.experience:
            if names := self.preprocessor.columns_:
                X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=names)
            for remark in Novelty(self.experience, self.dates).count(X).remarks():
                warnings.warn(remark, stacklevel=3)
        return features

    def _unread(self, X: Any) -> Any:
        if isinstance(X, Mapping):  # as MLflow's server hands over "instances"
            X = pd.DataFrame({name: np.ravel(cells) for name, cells in X.items()})
        for name, dtype in X.dtypes.items() if isinstance(X, pd.DataFrame) else ():
            if dtype.kind in "mM" and name in (self.preprocessor.columns_ or [name]):
                raise InputError(
                    f"column {name!r} holds times, and this model does not know how they became "
                    "numbers in training: give those numbers, or fit it anew on the table"
                )
        return X

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"FittedPipeline({self.estimator!r}, classes={self.classes})"

    def __getstate__(self) -> dict[str, Any]:
        """The parts as plain values, so that a saved model names none of their classes."""
        parts = {name: getattr(self, name) for name in ("preprocessor", "targets", "experience")}
        return vars(self) | {name: part and vars(part) for name, part in parts.items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        preprocessor = Preprocessor()
        vars(preprocessor).update(state["preprocessor"])
        self.__dict__.update(state, preprocessor=preprocessor, targets=Targets(**state["targets"]))
        self.experience = Experience(**known) if (known := state.get("experience")) else None


def both_outputs(pipeline: FittedPipeline, X: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Ranks or values for preprocessed rows, and the columns of probabilities, if there are any."""
    targets, estimator = pipeline.targets, pipeline.estimator
    if not hasattr(pipeline, "predict_proba"):
        return targets.predict(estimator, X), {}
    estimator = _remembering(estimator, X)
    chances: Any = targets.probabilities(estimator, X)
    names = [f"p_{label}" for label in pipeline.classes or ()]
    return targets.predict(estimator, X), dict(zip(names, chances.T, strict=True))


def _remembering(estimator: Any, X: Any) -> Any:
    """A copy that has its answers for X, as a second pass would double the time.

    That also spares the many classifiers whose `predict` calls their `predict_proba`.
    """

    def owner(name: str) -> type | None:
        return next((cls for cls in type(estimator).__mro__ if name in vars(cls)), None)

    def answering(name: str, answer: Any) -> Any:
        method = getattr(estimator, name)
        return lambda *args, **keys: (
            np.array(answer)
            if len(args) == 1 and args[0] is X and not keys
            else method(*args, **keys)
        )

    # A subclass with a rule of its own has not had it put into the joint method.
    if owner("predict_with_proba") is owner("predict") is owner("predict_proba"):
        answers = dict(
            zip(("predict", "predict_proba"), estimator.predict_with_proba(X), strict=True)
        )
    else:
        answers = {"predict_proba": estimator.predict_proba(X)}
    twin = copy(estimator)
    vars(twin).update({name: answering(name, answer) for name, answer in answers.items()})
    return twin
