"""Defaults that no single row decides, and warnings that name the cause of a useless model."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from ordbench_plugins.baselines.frank_hall import FrankHall
from ordbench_plugins.numerics.pairs import merge_duplicates
from ordbench_plugins.numerics.typical import robust_gamma, scale_gamma, unit_weights
from ordbench_plugins.solvers import OCVM, SVOR
from support.ordinal import ordinal_problem

X, y = ordinal_problem(0, n=200, noise=0.2)
ONES = np.ones(200)


def with_cell(value):
    wild = X.copy()
    wild[0, 0] = value
    return wild


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_default_width_is_scale_on_clean_rows_whatever_one_row_does(store):
    expected = 1 / X.var(axis=0).sum()
    for gamma in (scale_gamma, robust_gamma):
        assert gamma(store(X + 1e9 * np.eye(3)[0]), ONES) == pytest.approx(expected)
    assert robust_gamma(store(X), np.r_[1e9, ONES[1:]]) == pytest.approx(expected)
    for value in (30, 1e3, 1e300):
        assert robust_gamma(store(with_cell(value)), ONES) == pytest.approx(expected, rel=0.02)


def test_the_sample_behind_the_default_width_ignores_order_and_repeats():
    rng = np.random.default_rng(0)
    wide, counts = rng.normal(size=(2500, 300)).astype(np.float32), rng.integers(3, size=2500)
    repeated = rng.permutation(wide.repeat(counts, axis=0))
    assert robust_gamma(wide[:, :2], counts) == robust_gamma(
        repeated[:, :2], np.ones(len(repeated))
    )
    assert robust_gamma(wide, counts + 1) == robust_gamma(
        np.vstack([repeated, wide]), np.ones(counts.sum() + 2500)
    )


def test_scale_keeps_its_meaning():
    wild = with_cell(1000)
    with pytest.warns(UserWarning, match="so wide"):
        model = SVOR(gamma="scale").fit(wild, y == 3)
    assert model.gamma_ == pytest.approx(1 / wild.var(axis=0).sum())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [1e3, 1e9, 3e38])
@pytest.mark.parametrize("model", [SVOR(), OCVM(), OCVM(algorithm="basis", gamma=1)])
def test_a_wild_cell_costs_only_its_own_row(model, value):
    expected = clone(model).fit(X[1:], y[1:]).predict(X)
    assert np.mean(clone(model).fit(with_cell(value), y).predict(X) == expected) > 0.95


def test_no_single_weight_sets_the_unit():
    assert unit_weights(np.r_[1e9, 0, 7 * ONES])[2:] == pytest.approx(1, abs=0.05)
    assert unit_weights(np.repeat([1.0, 100.0], 10))[-1] == pytest.approx(200 / 101)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_duplicates_merge_by_row_and_target(store):
    rows = np.array([[0.0, 1], [1, 0], [-0.0, 1], [0, 1], [0, 0], [1, 0], [-1, 0]])
    target = np.array([0.5, 0.5, 0.5, -2.5, 0.5, 0.5, 0.5])
    kept, weight = merge_duplicates(store(rows), target, np.array([1.0, 2, 3, 5, 6, 0, 7]))
    assert dict(zip(kept, weight, strict=True)) == {0: 4, 1: 2, 3: 5, 4: 6, 6: 7}


RARE = (np.arange(200) % 10 == 0) * 1
FRAME = pd.DataFrame(X * [1, 4000, 1], columns=["carat", "price", "depth"])


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (SVOR(), (FRAME, y), "column 'price' swamps that of columns '(carat|depth)'"),
        (OCVM(gamma=0.3), (FRAME, y), "column 'price'"),
        (FrankHall(), (FRAME.to_numpy(), y), "column 1 swamps"),
        (OCVM(), (sparse.csr_array(FRAME), y), "column 1 swamps"),
        (
            SVOR(),
            (np.tile(X, 2) * 4.0 ** np.arange(6), y),
            "column 5 swamps that of columns 2, 1, 0",
        ),
        (SVOR(gamma=1), (1000 * X, y), "so narrow"),
        (OCVM(gamma=1e-9), (X, RARE), "predicts 0 .* so wide"),
        (OCVM(), (X, RARE, ONES / 1e4), "total weight"),
        (OCVM(kernel="linear"), (X / 1e4, RARE), "total variance is only"),
        (OCVM(kernel="linear"), (X + 2000, y), "far from zero"),
        (OCVM(kernel="linear"), (with_cell(-9999), y), "Row 0 holds -9999 in column 0"),
        (OCVM(), (X, y, np.r_[1e6, ONES[1:]]), "Row 0 has a weight"),
        (SVOR(), (0 * X, RARE), "hardly vary"),
        (SVOR(), (X, RARE), "balanced"),
    ],
)
def test_a_useless_model_comes_with_its_cause(model, data, cause):
    with pytest.warns(UserWarning, match=cause):
        model.fit(*data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [SVOR(), OCVM(kernel="linear"), FrankHall()])
def test_sound_fits_and_searches_are_silent(model):
    model.fit(np.column_stack([X[:, 0], np.arange(200) < 2, ONES]), y)  # a rare category
    model.fit(X, X[:, 0] > 1.7, 1 + np.arange(200) % 7)  # a rare class
    model.fit(30 * (X > 0), y)  # a table of few distinct rows
    SVOR().fit_path(FRAME, y)(C=1e-6)


def test_raw_diamonds(data_dir):
    table = pd.read_csv(data_dir / "diamonds.csv.gz")[::100]
    with pytest.warns(UserWarning, match="It predicts .* 'price'"):
        SVOR().fit(table.drop(columns="cut"), table.cut)
