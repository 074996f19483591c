import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.svm import SVC, SVR

from ordbench import Choice, Dataset, MetricSpec
from ordbench.protocol import fitting, scoring
from ordbench.protocol.diagnostics import trace_of
from ordbench.protocol.sketch import sketch_fit
from ordbench.records import SplitResult
from support.trials import METRICS, evaluate, make_trial, ordinal_data


class Echo(ClassifierMixin, BaseEstimator):
    """Predicts its first feature."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0]


def score(truth, prediction, classes):
    """Test on the given rows, after training on a copy of them."""
    rows = np.arange(len(truth))
    X, y = np.tile(prediction, 2)[:, None], np.tile(truth, 2)
    data = Dataset(X, y, classes, splits=[(rows + len(rows), rows)])
    return evaluate(Echo, data, protocol={"standardize": False}).result


def test_errors_are_measured_on_the_full_scale():
    metrics = score([0, 4], [4, 0], range(5)).metrics
    assert metrics["mae"] == metrics["amae"] == 4
    assert score([0, 1, 2, 3, 3], [0, 1, 2, 3, 4], range(5)).metrics["amae"] == 0.125
    kappa = score([0, 1, 4, 4, 0], [1, 0, 4, 1, 0], range(1, 6)).metrics["qwk"]
    assert kappa == pytest.approx(0.626, abs=1e-3)


def test_undefined_and_absent_values_are_not_numbers():
    record = score([0, 1, 2], [1, 1, 1], range(3))
    assert np.isnan(record.metrics["spearman"])
    assert not record.metric_errors
    assert not {"log_loss", "map", "rmse"} & record.metrics.keys()


def test_a_broken_metric_harms_no_other():
    vandal = MetricSpec("vandal", lambda p: p.y_pred.fill(0))
    record = evaluate(Ridge, metrics=[vandal, *METRICS]).result
    assert "read-only" in record.metric_errors["vandal"]
    assert record.metrics == evaluate(Ridge).result.metrics


@pytest.mark.parametrize(("bad", "message"), [(3, "not a rank"), (0.5, "not a rank"), (-1, "-1")])
def test_a_classifier_that_leaves_the_scale_fails(bad, message):
    with pytest.raises(ValueError, match=message):
        score([0, 1], [0, bad], range(3))


def test_a_regressor_is_fitted_to_the_ranks_and_rounded():
    trial = make_trial(LinearRegression)
    data, split = trial.dataset, trial.split
    raw = (
        LinearRegression().fit(data.X[split.train], data.y[split.train]).predict(data.X[split.test])
    )
    assert raw.max() > 3.5 or raw.min() < -0.5
    assert evaluate(LinearRegression).given.y_pred.tolist() == np.clip(np.rint(raw), 0, 3).tolist()


def test_a_regression_target_is_scaled_and_scaled_back():
    X = ordinal_data().X
    plain = evaluate(SVR, Dataset(X, X[:, 0])).result
    huge = evaluate(SVR, Dataset(X, 1e6 * X[:, 0] + 1e9)).result
    assert huge.metrics["rmse"] == pytest.approx(1e6 * plain.metrics["rmse"], rel=1e-2)
    assert huge.metrics["r2"] > 0.8


def test_the_noise_free_truth_is_for_test_rows_only():
    X = ordinal_data().X
    record = evaluate(LinearRegression, Dataset(X, X[:, 0], truth=X[:, 0] + 2)).result
    assert record.metrics["rmse"] == pytest.approx(2)


def test_probabilities_cover_classes_without_training_rows():
    data = ordinal_data(n_classes=2)
    done = evaluate(LogisticRegression, replace(data, y=2 * data.y + 1, classes="abcde"))
    record, pipeline = done.result, done.pipeline
    assert done.given.probabilities.any(axis=0).tolist() == [False, True, False, True, False]
    assert record.metrics["log_loss"] < 0.4
    assert pipeline.predict_proba(data.X).shape == (120, 5)


def test_queries_are_ranked_by_unrounded_scores():
    done = evaluate(Ridge, ordinal_data(noise=0, groups=np.arange(120) // 10))
    record = done.result
    assert len(set(done.given.scores)) == len(done.given.y_true)
    assert record.metrics["ndcg_10"] > 0.99


@pytest.mark.parametrize("classes", [["low", "mid", "high"], [10, 5, 0.5], [1, 2, "more"]])
def test_the_pipeline_pickles_and_predicts_labels_from_raw_rows(classes):
    y = np.arange(60) % 3
    table = pd.DataFrame(
        {"kind": np.array(["a", "b", "c"])[y], "noise": np.nan}, index=-np.arange(60)
    )
    pipeline = evaluate(SVC, Dataset(table, y, classes)).pipeline
    restored = pickle.loads(pickle.dumps(pipeline))
    rows = pd.DataFrame({"noise": 1.0, "kind": ["c", "a", "b"]})
    assert restored.predict(rows).tolist() == [classes[2], classes[0], classes[1]]
    assert not hasattr(restored, "predict_proba")


class Talkative(Ridge):
    def fit(self, X, y):
        super().fit(X, y)
        self.objective_, self.gap_, self.converged_ = np.float32(2), np.inf, np.False_
        self.summary_, self.model_size_ = "stopped early", np.int64(3)
        self.trace_, self.stage_support_ = np.array([[0.5, 2, np.nan]]), [[0, 2], []]
        return self


def test_the_record_holds_what_the_model_reports_as_strict_json():
    x = np.linspace(10, 20, 40)
    arguments = Talkative, Dataset(x[:, None], 3 * x), {"alpha": Choice(np.array([1e-9, 9]))}
    done = evaluate(*arguments)
    record, measures = done.result, done.result.measures
    json.loads(record.as_json(), parse_constant=pytest.fail)
    assert SplitResult.from_json(record.as_json()) == record
    assert (measures["objective"], measures.get("gap"), record.converged) == (2, None, False)
    assert (record.message, measures["model_size"]) == ("stopped early", 3)
    assert trace_of(done.pipeline) == [[0.5, 2, None]]
    support = make_trial(*arguments).split.train[[0, 2]]
    sketch = sketch_fit(arguments[1], done.fit, done.given)
    assert [stage[0] for stage in sketch["stages"]] == [x[support].tolist(), []]
    np.testing.assert_allclose(sketch["curve"][1], 3 * np.array(sketch["curve"][0]))


def test_a_convergence_warning_marks_a_model_that_has_no_flag():
    done = evaluate(SVC(max_iter=2))
    record, pipeline = done.result, done.pipeline
    assert record.converged is False
    assert "terminated early" in record.message
    assert record.measures["model_size"] == len(pipeline.estimator.support_)


def test_times_leave_out_compilation_and_each_other(monkeypatch):
    clock = [0]

    class Compiled(DummyClassifier):
        def fit(self, X, y):
            clock[0] += 10 if clock[0] else 1000
            return super().fit(X, y)

        def predict(self, X):
            clock[0] += 1
            return super().predict(X)

    for module in (fitting, scoring):
        monkeypatch.setattr(module, "perf_counter", lambda: clock[0])
    done = evaluate(Compiled, space={"constant": Choice([0, 1])})
    names = ("fit_seconds", "tune_seconds", "train_seconds")
    assert (*map(done.result.measures.get, names), done.predict_seconds) == (10, 110, 120, 1)
