import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ordbench import Predictions
from ordbench_plugins.metrics import SCORERS, OrdinalScorer, ordbench_metrics
from ordbench_plugins.solvers import SVOR
from support.ordinal import ordinal_problem

ORDER = ["low", "mid", "high", "extreme"]
X, RANKS = ordinal_problem(0, n=80, noise=1)
TEXT = np.array(ORDER)[RANKS]
METRICS = {spec.name: spec for spec in ordbench_metrics()}


def test_text_labels_score_as_their_ranks_through_a_pipeline_and_a_search():
    pipeline = make_pipeline(StandardScaler(), SVOR(classes=ORDER, probability=True))
    search = GridSearchCV(pipeline, {"svor__C": [1]}, scoring=SCORERS, refit="neg_mae", cv=2)
    search = pickle.loads(pickle.dumps(search.fit(X, TEXT)))
    on_ranks = pipeline.set_params(svor__classes=None).fit(X, RANKS)
    weights = np.arange(80) % 3
    given = Predictions(
        RANKS, on_ranks.predict(X), 4, probabilities=on_ranks.predict_proba(X), weights=weights
    )
    for name, scorer in SCORERS.items():
        sign = -1 if name.startswith("neg_") else 1
        expected = sign * METRICS[name.removeprefix("neg_")].score(given)
        assert scorer(search, X, TEXT, weights) == pytest.approx(expected), name
        assert np.isfinite(search.cv_results_[f"mean_test_{name}"]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scoring", [SCORERS["neg_mae"], {"score": SCORERS["neg_mae"]}])
def test_a_search_hands_its_weights_to_the_scorer(scoring):
    def best(scoring, y, **classes):
        search = GridSearchCV(SVOR(**classes), {"C": [1]}, scoring=scoring, refit="score", cv=2)
        return search.fit(X, y, sample_weight=1 + np.arange(80) % 3).best_score_

    assert best(scoring, TEXT, classes=ORDER) == pytest.approx(
        best("neg_mean_absolute_error", RANKS)
    )


def test_any_classifier_is_scored_once_the_order_is_known():
    model = LogisticRegression().fit(X, TEXT)
    expected = pytest.approx(
        SCORERS["neg_rps"](LogisticRegression().fit(X, 10**RANKS), X, 10**RANKS)
    )
    assert OrdinalScorer("rps", ORDER)(model, X, TEXT) == expected
    assert SCORERS["neg_rps"](model, X, pd.Categorical(TEXT, ORDER, ordered=True)) == expected
    with pytest.raises(ValueError, match="classes="):
        SCORERS["neg_mae"](model, X, TEXT)
    with pytest.raises(ValueError, match="'extreme' is not among"):
        OrdinalScorer("mae", ORDER[:3])(model, X, TEXT)


def test_a_class_that_training_lacked_keeps_its_place():
    model = SVOR().fit(X[RANKS != 1], RANKS[RANKS != 1])
    assert SCORERS["neg_mae"](model, X, RANKS) == -np.abs(model.predict(X) - RANKS).mean()


def test_costs():
    model, costs = SVOR(classes=ORDER).fit(X, TEXT), np.tril(np.ones((4, 4)), -1)
    too_low = np.mean(SVOR().fit(X, RANKS).predict(X) < RANKS)
    assert OrdinalScorer("cost", costs=costs)(model, X, TEXT) == pytest.approx(-too_low)
    with pytest.raises(ValueError, match="a row and a column"):
        OrdinalScorer("cost", costs=np.ones((5, 5)))(model, X, TEXT)
    for metric, given in (("cost", None), ("mae", costs), ("rmse", None)):
        with pytest.raises(ValueError, match="cost"):
            OrdinalScorer(metric, costs=given)
