"""The fitted model as a user wants it: raw rows in, their own labels out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from ordbench.protocol.preprocessing import Preprocessor
from ordbench.protocol.targets import Targets
from ordbench.specs import Reading


@dataclass(eq=False)
class FittedPipeline:
    """Preprocessing, a tuned estimator and the labels."""

    preprocessor: Preprocessor
    targets: Targets
    estimator: Any
    classes: list[Any] | None
    reading: Reading | None = None

    def predict(self, X: Any) -> np.ndarray:
        predicted = self.targets.predict(self.estimator, self._prepared(X))
        if self.classes is None:
            return predicted
        # numpy would turn the scale [1, 2, "more"] into text.
        mixed = len({isinstance(label, str) for label in self.classes}) > 1
        return np.array(self.classes, dtype=object if mixed else None)[predicted]

    def predict_projection(self, X: Any) -> np.ndarray:
        return self.targets.scores(self.estimator, self._prepared(X))

    @available_if(lambda self: self.classes and hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray | None:
        """One column for each of `classes`."""
        return self.targets.probabilities(self.estimator, self._prepared(X))

    def _prepared(self, X: Any) -> Any:
        return self.preprocessor.transform(self.reading.convert(X) if self.reading else X)

    def __getstate__(self) -> dict[str, Any]:
        """The parts as plain values, so that a saved model names none of their classes."""
        return vars(self) | {
            name: vars(getattr(self, name)) for name in ("preprocessor", "targets")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        preprocessor = Preprocessor()
        vars(preprocessor).update(state["preprocessor"])
        vars(self).update(state, preprocessor=preprocessor, targets=Targets(**state["targets"]))
