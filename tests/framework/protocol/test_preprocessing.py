import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from ordbench import InputError
from ordbench.protocol.preprocessing import MAX_CATEGORIES, Preprocessor

SIZES = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)
TABLE = pd.DataFrame(
    {
        "weight": [1.0, np.nan, 3.0, 2.0],
        "colour": ["red", "blue", "red", None],
        "size": pd.Series(["small", "large", None, "medium"], dtype=SIZES),
    }
)


def test_numbers_are_standardised_by_the_training_rows_alone():
    train, test = np.random.default_rng(0).normal(5, 3, size=(2, 30, 4))
    kept = test.copy()
    expected = StandardScaler().fit(train).transform(test)
    np.testing.assert_allclose(Preprocessor().fit(train).transform(test), expected)
    np.testing.assert_array_equal(test, kept)


def test_a_table_is_encoded_and_imputed():
    kept = TABLE.copy()
    encoded = Preprocessor(standardize=False).fit(TABLE).transform(TABLE)
    assert encoded.tolist() == [[1, 0, 1, 0], [2, 2, 0, 1], [3, 1, 1, 0], [2, 1, 0, 0]]
    pd.testing.assert_frame_equal(TABLE, kept)


def test_new_rows_are_matched_by_name_and_may_hold_new_categories():
    rows = pd.DataFrame({"note": "x", "size": ["large"], "colour": ["green"], "weight": [2]})
    preprocessor = Preprocessor(standardize=False).fit(TABLE)
    assert preprocessor.transform(rows).tolist() == [[2, 2, 0, 0]]
    assert preprocessor.transform([[2, "blue", "large"]]).tolist() == [[2, 2, 0, 1]]


def test_a_category_is_recognised_however_it_was_read():
    tidied = pd.DataFrame(
        {"flag": ["True", "False"], "code": ["8", "9"], "city": ["Paris", "Rome"]}
    )
    raw = pd.DataFrame({"flag": [True, False], "code": [8.0, 9.0], "city": ["PARIS ", " rome"]})
    preprocessor = Preprocessor().fit(tidied)
    assert preprocessor.transform(raw).tolist() == [[1, 0] * 3, [0, 1] * 3]


def test_categories_that_differ_only_in_case_stay_apart():
    table = pd.DataFrame({"unit": ["mW", "MW"]})
    assert Preprocessor().fit(table).transform(table).tolist() == [[1, 0], [0, 1]]


def test_constant_and_empty_columns_stay_harmless():
    train = np.array([[0.1, np.nan]] * 7)
    encoded = Preprocessor().fit(train).transform(np.array([[0.1, 5], [1.1, np.nan]]))
    np.testing.assert_allclose(encoded, [[0, 0], [1, 0]], atol=1e-12)


def test_nullable_boolean_and_object_numbers_are_numbers():
    table = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int64"),
            "flag": pd.array([True, False, None], dtype="boolean"),
            "boxed": pd.Series([1, None, 2.0], dtype=object),
        }
    )
    encoded = Preprocessor(standardize=False).fit(table).transform(table)
    assert encoded.tolist() == [[1, 1, 1], [2, 0, 1.5], [3, 0.5, 2]]


def test_only_frequent_categories_get_a_column():
    table = pd.DataFrame({"word": [f"w{i}" for i in range(500)] + ["common"] * 9})
    encoded = Preprocessor().fit(table).transform(table)
    assert encoded.shape[1] == MAX_CATEGORIES
    assert encoded[:, 0].sum() == 9


def test_float32_is_kept():
    X = np.ones((3, 2), dtype=np.float32)
    assert Preprocessor().fit(X).transform(X).dtype == np.float32


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TABLE[["size"]], "'weight', 'colour'"),
        (np.ones((2, 2)), "3 features"),
        (TABLE.assign(weight="heavy"), "heavy"),
        (TABLE.assign(weight=np.inf), "infinite"),
    ],
)
def test_wrong_rows_are_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        Preprocessor().fit(TABLE).transform(rows)


def test_times_are_refused():
    with pytest.raises(InputError, match="'day' holds times"):
        Preprocessor().fit(pd.DataFrame({"day": pd.date_range("2020-01-01", periods=3)}))


def test_a_wild_cell_does_not_squash_its_column():
    clean = np.random.default_rng(0).normal(size=(200, 2))
    wild = np.vstack([clean, [1e9, 0]])
    expected = Preprocessor().fit(clean).transform(clean)
    np.testing.assert_allclose(Preprocessor().fit(wild).transform(clean), expected, atol=0.02)
