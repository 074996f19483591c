"""`fit_model`, and the scikit-learn estimator that it returns."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

import ordbench
from ordbench import Choice, Dataset, InputError, SolverSpec, fit_model
from ordbench.store.models import pickled
from ordbench_plugins.datasets import load_file
from support.clinic import GRADES, pipeline_of, visits


def spy():
    class Spy(LogisticRegression):
        """Offers probabilities on request, and notes the groups that it is given."""

        def __init__(self, C=1.0, probability=False):
            super().__init__(C=C)
            self.probability = probability

        def fit(self, X, y, groups=None):
            self.shape_, self.groups_ = X.shape, groups
            return super().fit(X, y)

        @property
        def predict_proba(self):
            if not self.probability:
                raise AttributeError("probability is off")
            return super().predict_proba

    return Spy  # A local class reaches the worker by value.


def test_it_is_a_classifier_that_scikit_learns_tools_get_right(lab):
    table = visits()
    spec = SolverSpec("spy", spy(), {"C": Choice([1e-4, 100])})
    model = fit_model(spec, table, order=GRADES, dataset={"keep": ["day"]}, quiet=True)
    assert model.best_params_ == {"C": 100} and model.pipeline_.estimator.shape_ == (120, 5)
    assert is_classifier(model) and model.score(table, table.grade) > 0.9
    assert model.classes_.tolist() == sorted(GRADES) and model.ordered_classes_.tolist() == GRADES
    assert get_scorer("neg_log_loss")(model, table, table.grade) > -0.3
    high, low, _ = partial_dependence(model, table, ["dose"], grid_resolution=2)["average"]
    assert high[1] > high[0] and low[1] < low[0]
    as_text = table.assign(day=table.day.dt.strftime("%Y-%m-%d"))
    assert model.predict(as_text).tolist() == model.predict(table).tolist()
    with pytest.warns(UserWarning, match="'city': 1 row has a category unseen"):
        model.predict(table.head(1).assign(city="Bonn"))

    copy = clone(model)
    with pytest.raises(NotFittedError):
        copy.predict(table)
    copy.fit(as_text[:80], table.grade[:80])
    assert copy.best_params_ == {"C": 100} and len(set(copy.pipeline_.estimator.groups_)) == 40
    assert copy.score(table[80:], table.grade[80:]) > 0.75
    with (
        pytest.warns(UserWarning, match="no column 'patient_id'"),
        pytest.raises(InputError, match="y holds 0, which is not among"),
    ):
        copy.fit(table.drop(columns="patient_id"), np.arange(120) % 3)
    assert sorted(file.name for file in lab.folder.glob("[!_]*")) == ["lab_plugin.py", "mlflow.db"]


def test_a_continuous_target_gives_a_regressor_in_its_own_units(lab):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = fit_model("ridge", X, y := 1000 + 50 * X[:, 0], tuning="none", quiet=True)
    assert is_regressor(model) and not hasattr(model, "predict_proba")
    assert not hasattr(model, "classes_") and model.score(X, y) > 0.99
    assert pickle.loads(pickle.dumps(model)).predict([[1, 0]]) == pytest.approx(1050, abs=2)


def test_one_that_is_made_by_hand_reads_a_table_as_a_study_does(lab):
    X, y = visits().drop(columns="grade"), visits().grade
    model = ordbench.TunedModel(spy()(), GRADES).fit(X, y)
    assert model.pipeline_.preprocessor.features == ["dose", "city", "noise"]
    assert len(set(model.pipeline_.estimator.groups_)) == 60
    table = model.pipeline_.predict_table(X[5:])
    assert list(table) == ["prediction", "p_low", "p_mid", "p_high"] and table.index[0] == 5
    assert table.prediction.tolist() == model.predict(X[5:]).tolist()
    whole = ordbench.TunedModel("ridge").fit(X[["dose"]], y.map(GRADES.index), np.ones(120))
    assert (whole.predict(X) % 1).all()


@pytest.mark.parametrize(
    ("solver", "settings", "message"),
    [
        (["ridge", "svr"], {}, "one solver on one data set"),
        ("ridge", {"tracking": {"uri": "a.db"}}, "tracking is for studies"),
        ("ridge", {"protocol": {"repeats": 2}}, "give out="),
    ],
)
def test_what_would_have_no_effect_is_refused(lab, solver, settings, message):
    with pytest.raises(InputError, match=message):
        fit_model(solver, "toy", quiet=True, **settings)


def test_a_scale_of_numbers_and_words():
    X, scale = np.arange(30.0)[:, None], [2, 1, "more"]
    pipeline = pipeline_of(LogisticRegression(), Dataset(X, np.arange(30) // 10, classes=scale))
    assert pipeline.classes_.tolist() == [1, 2, "more"]
    assert pipeline.predict(X[::14]).tolist() == scale
    assert pipeline.predict_proba(X[::14]).argmax(axis=1).tolist() == [1, 0, 2]


def test_a_saved_model_names_only_what_is_public():
    table = visits().assign(note=lambda t: "it is " + t.grade)
    dataset = load_file(table, target="grade", order=GRADES, keep=["day"], text=["note"])
    contents = pickled(pipeline := pipeline_of(LogisticRegression(), dataset))
    texts = {str(argument) for _, argument, _ in pickletools.genops(contents)}
    ours = {text for text in texts if text.startswith("ordbench")}
    assert ours == {"ordbench:FittedPipeline", "ordbench_plugins.datasets:Reading"}
    loaded = pickle.loads(contents)
    assert isinstance(loaded, ordbench.FittedPipeline)
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(model.predict_proba(table)) for model in (pipeline, loaded))
    )
