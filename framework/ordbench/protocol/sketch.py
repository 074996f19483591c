"""The little that is kept of one split's fit in order to draw it later."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench.protocol.diagnostics import said_by
from ordbench.protocol.fitting import Fit
from ordbench.specs import Dataset, Predictions

CURVE_POINTS = 500
MOST_POINTS = 1000


def sketch_fit(dataset: Dataset, fit: Fit, given: Predictions) -> dict[str, Any]:
    """A confusion matrix, a curve over the only feature, or predictions against the truth."""
    if dataset.classes is not None:
        counts = np.zeros((len(dataset.classes),) * 2, dtype=int)
        np.add.at(counts, (given.y_true, given.y_pred), 1)
        classes = [str(label) for label in dataset.classes]
        return {"kind": "confusion", "classes": classes, "counts": counts.tolist()}
    pipeline, preprocessor = fit.pipeline, fit.pipeline.preprocessor
    labelled = preprocessor.categories_ or preprocessor.orders_ or preprocessor.text
    if dataset.X.shape[1] != 1 or labelled or sparse.issparse(dataset.X):
        y_true, y_pred = _thinned(given.y_true).tolist(), _thinned(given.y_pred).tolist()
        return {"kind": "scatter", "target": dataset.target, "y_true": y_true, "y_pred": y_pred}
    x = pd.DataFrame(dataset.X).to_numpy(dtype=np.float64, na_value=np.nan)[:, 0]

    def points(rows: np.ndarray, y: Any = dataset.y) -> list[list[float]]:
        rows = rows[np.isfinite(x[rows])]
        return [x[rows].tolist(), np.asarray(y, dtype=np.float64)[rows].tolist()]

    grid = np.linspace(np.nanmin(x), np.nanmax(x), CURVE_POINTS)
    curve = pipeline.targets.predict(pipeline.estimator, preprocessor.transform(grid[:, None]))
    support = said_by(pipeline, "support_")
    sets = said_by(pipeline, "stage_support_", [] if support is None else [support])
    return {
        "kind": "curve",
        "feature": str(preprocessor.columns_[0]) if preprocessor.columns_ else "x",
        "target": dataset.target,
        "train": points(_thinned(fit.rows)),
        "curve": [grid.tolist(), curve.tolist()],
        "truth": None if dataset.truth is None else points(_thinned(np.argsort(x)), dataset.truth),
        "stages": [points(fit.rows[np.asarray(rows, np.intp)]) for rows in sets],
    }


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: -(-len(values) // MOST_POINTS)]
