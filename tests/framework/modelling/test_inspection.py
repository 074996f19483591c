"""What a model relies on, against scikit-learn's tools used directly and against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, Ridge

from ordbench import Dataset, MetricSpec, Need
from ordbench.modelling import figures, inspection, page
from ordbench.protocol.splits import Split
from support.clinic import MAE, pipeline_of

RNG = np.random.default_rng(0)


def inspected(dataset, estimator, metric=MAE):
    train, test = np.array_split(np.arange(len(dataset.y)), 2)
    pipeline = pipeline_of(estimator, dataset, train)
    return pipeline, inspection.inspect(pipeline, dataset, metric, Split(0, 7, train, test))


def test_a_table_of_numbers_gaps_and_labels():
    X = pd.DataFrame({"noise": RNG.normal(size=200), "dose": RNG.uniform(size=200)})
    X["city"] = pd.Categorical(RNG.choice(["a", "b"], 200))
    y = (10 * X.dose + 2 * (X.city == "b")).to_numpy()
    X.loc[::9, "noise"] = np.nan
    pipeline, found = inspected(Dataset(X, y), LinearRegression())
    direct = permutation_importance(
        pipeline, X[100:], y[100:], scoring="neg_mean_absolute_error", random_state=7
    )
    assert found.losses.index.tolist() == ["dose", "city", "noise"]
    np.testing.assert_allclose(found.losses.loc[X.columns], direct.importances, atol=1e-9)
    dose, city, noise = found.curves
    assert np.polyfit(dose.values, dose.means, 1)[0] == pytest.approx(10)
    by_city = dict(zip(city.values, city.means, strict=True))
    assert by_city["b"] - by_city["a"] == pytest.approx(2)
    assert np.ptp(noise.means) < 1e-9 and np.isfinite(noise.values).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_work_on_wide_data_is_bounded_and_finds_what_matters(form, monkeypatch):
    monkeypatch.setattr(inspection, "MOST_ROWS", 150)
    monkeypatch.setattr(inspection, "MOST_COLUMNS", 4)
    X = (RNG.uniform(size=(1000, 200)) < 0.04).astype(int)
    _, found = inspected(Dataset(form(X), 5.0 * X[:, 123] + 2 * X[:, 7]), Ridge(0.01))
    assert (found.n_rows, len(found.losses)) == (150, 4)
    assert found.losses.index[:2].tolist() == ["x123", "x7"]
    assert found.curves[0].values == [0, 1]
    assert np.ptp(found.curves[0].means) == pytest.approx(5, rel=0.05)


def test_text_is_one_column_and_a_metric_of_groups_gets_whole_ones(monkeypatch):
    monkeypatch.setattr(inspection, "MOST_ROWS", 40)
    y = RNG.integers(0, 2, 200)
    X = pd.DataFrame({"price": RNG.normal(size=200), "review": np.take(["so bad", "so good"], y)})
    sizes = set()

    def score(given):
        sizes.update(np.unique(given.groups, return_counts=True)[1])
        return MAE.score(given)

    dataset = Dataset(X, y.astype(float), groups=np.arange(200) // 10, text=["review"])
    _, found = inspected(dataset, Ridge(), MetricSpec("by_group", score, needs=[Need.GROUPS]))
    assert found.losses.index.tolist() == ["review", "price"]
    assert ([curve.name for curve in found.curves], sizes) == (["price"], {10})


def test_long_labels_stay_apart_in_a_figure():
    labels = [f"Hospital number {number} of the region" for number in (1, 2)]
    assert figures._told_apart(labels) == ["…1 of the regio…", "…2 of the regio…"]


def test_only_the_leading_columns_are_named_as_such():
    losses = pd.DataFrame([[9, 0, 0], [1, 1, 1]], ["shaky", "slight"])
    assert not list(page._leading(inspection.Reliance(losses, [], 10)))
