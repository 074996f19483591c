import numpy as np
import pandas as pd
import pytest

from ordbench import InputError, Task
from support.tables import GRADES, assert_is_loans, loans, said

N = len(loans())
SHUFFLED = np.random.default_rng(0).permutation(N)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", SHUFFLED * 7),
        ("PassengerId", SHUFFLED * 2),
        ("region_id", SHUFFLED % 3),
        ("customer_id", [f"c{n}" for n in range(N)]),
        ("ID", [f"{n}b" if n == 3 else n for n in range(N)]),
        ("No.", np.arange(N) * 2),
        ("case", SHUFFLED + 1001),
        ("name", [f"Client {n}" for n in range(N)]),
        ("opened", pd.date_range("2024-01-01", periods=N)),
        ("opened", pd.date_range("2024-01-01", periods=N).strftime("%d/%m/%Y")),
        ("notes", [None] * N),
    ],
)
def test_ids_dates_and_empty_columns_are_dropped_aloud(load_with, name, values):
    dataset = load_with({name: values})
    assert_is_loans(dataset)
    assert f"dropped {name!r}" in said(dataset)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("acid", SHUFFLED // 2),
        ("VALID", SHUFFLED % 2),
        ("index", SHUFFLED / 7),
        ("ID", SHUFFLED / 7),
    ],
)
def test_measurements_with_such_names_stay(load_with, name, values):
    assert list(load_with({name: values}).X[name]) == list(values)


def test_a_possible_id_is_used_but_not_in_silence(load_with):
    assert "'patient' is used" in said(load_with({"patient": SHUFFLED * 7}))


def test_a_lone_counter_is_the_feature(load):
    assert load("t,y\n" + "".join(f"{t},{t**0.5}\n" for t in range(20))).X.shape == (20, 1)


def test_keep_brings_back_ids_and_unambiguous_dates(load_with):
    days = pd.date_range("1970-01-03", periods=N)
    X = load_with({"id": SHUFFLED, "day": days}, keep=["id", "day"]).X
    assert (list(X.id), list(X.day)) == (list(SHUFFLED), list(range(2, N + 2)))
    assert list(load_with({"day": days.strftime("%d/%m/%Y")}, keep="day").X.day) == list(X.day)


def test_a_scale_with_a_word_is_categorical_but_a_typo_is_an_error(load_with):
    doors = np.resize(["2", "3", "4", "5more"], N)
    assert list(load_with({"doors": doors}).X.doors) == list(doors)
    typo = {"score": [*np.resize(["1", "2", "3"], N - 1), "l"]}
    with pytest.raises(InputError, match="row 25, column 'score': 'l'"):
        load_with(typo)
    assert load_with(typo, categorical="score").X.score.dtype == "category"
    assert load_with(typo, missing="l").X.score.isna().sum() == 1
    assert_is_loans(load_with(typo, drop="score"))


def test_measurements_with_units_do_not_become_categories(load_with):
    with pytest.raises(InputError, match=r"row 2, column 'mass': '50\.5 kg' looks like a number"):
        load_with({"mass": [f"{50 + n}.5 kg" for n in range(N)]})


def test_a_column_with_the_other_decimal_mark_does_not_become_categories(load):
    with pytest.raises(InputError, match="row 2, column 'c': '1,5' differs"):
        load("a;b;c;y\n0.5;1.25;1,5;1\n0.7;2.5;2,5;2\n")


def test_missing_cells_are_nan_and_none_is_a_label(load_with):
    columns = {"pain": ["None", "mild", "?", ""] * 6, "dose": ["1.5", "-99.0", "n/a", "2"] * 6}
    dataset = load_with(columns, missing=-99)
    assert list(dataset.X.pain.cat.categories) == ["mild", "None"]
    np.testing.assert_array_equal(dataset.X.dose[:4], [1.5, np.nan, np.nan, 2])
    assert "24 missing cells" in said(dataset)


def test_categorical_keeps_letter_case(load_with):
    genes = {"gene": ["AA", "Aa", "aa"] * 8}
    assert "are one label" in said(load_with(genes))
    assert list(load_with(genes, categorical="gene").X.gene) == genes["gene"]


def test_groups_are_no_feature_and_must_be_complete(load_with):
    dataset = load_with({"query": ["b", "a", "b "] * 8}, group="query")
    assert_is_loans(dataset)
    assert list(dataset.groups) == [0, 1, 0] * 8
    with pytest.raises(InputError, match="row 3, column 'query': an empty cell"):
        load_with({"query": ["b", "", "b"] * 8}, group="query")


@pytest.mark.parametrize("target", ["grade", "Grade", 1, -4])
def test_a_target_that_is_not_last(load, target):
    text = loans()[["grade", "age", "income", "city"]].to_csv(index=False)
    assert_is_loans(load(text, target=target, order="low, mid, high"))


def test_the_default_target_is_announced_and_is_never_an_id(load):
    assert "last column, 'b'; dataset.target names another, such as 'label'" in said(
        load("label,b\n1,2\n2,3\n")
    )
    with pytest.raises(InputError, match="'row_id', looks like an id"):
        load("a,y,row_id\n1,2,1\n2,3,2\n")


def test_text_labels_are_never_put_in_order(load_target):
    with pytest.raises(InputError, match=r"'dataset\.order=\[\"\$\$\",low,\"so so\"\]'"):
        load_target(["low", "so so", "$$"])


@pytest.mark.parametrize(
    ("values", "keys", "classes", "ranks"),
    [
        ([10, 2, 1, 5], {}, [1, 2, 5, 10], [3, 1, 0, 2]),
        ([1.5, 0.5, 1.0], {}, [0.5, 1, 1.5], [2, 0, 1]),
        ([0.1, 0.7], {"task": "ordinal"}, [0.1, 0.7], [0, 1]),
        ([1.0, 5.0], {"order": [1, 2, 3, 4, 5]}, [1, 2, 3, 4, 5], [0, 4]),
        ([1, 2, 3], {"order": "3,2,1"}, ["3", "2", "1"], [2, 1, 0]),
        (["1", "2", "3+"], {"order": [1, 2, "3+"]}, [1, 2, "3+"], [0, 1, 2]),
        (["Po", "NA", "Gd"], {"order": ["NA", "Po", "Gd"]}, ["NA", "Po", "Gd"], [1, 0, 2]),
        (["A", "a"], {"order": ["a", "A"]}, ["a", "A"], [1, 0]),
        (["TRUE", "FALSE"], {"order": [False, True]}, [False, True], [1, 0]),
    ],
)
def test_classes(load_target, values, keys, classes, ranks):
    dataset = load_target(values, **keys)
    assert (dataset.classes, list(dataset.y[: len(ranks)])) == (classes, ranks)


@pytest.mark.parametrize(
    ("values", "keys"),
    [([0.1, 0.7], {}), (SHUFFLED * 3, {}), ([1, 2, 3], {"task": "regression"})],
)
def test_regression(load_target, values, keys):
    dataset = load_target(values, **keys)
    assert (dataset.task, list(dataset.y[: len(values)])) == (Task.REGRESSION, list(values))


def test_binning_on_request(load_target):
    assert list(np.bincount(load_target(SHUFFLED**2, bins=3).y)) == [8, 8, 8]
    assert list(np.bincount(load_target(SHUFFLED**2, bins=2, binning="width").y)) == [17, 7]


def test_rows_with_no_target_are_left_out_aloud(load):
    dataset = load("a,y\n5,1\n6,\n7,2\n8,?\n")
    assert list(dataset.X.a) == [5, 7]
    assert "2 rows with no target: 3, 5" in said(dataset)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "grad"}, "did you mean 'grade'"),
        ({"drop": 9}, "from 1 to 4"),
        ({"target": "age", "drop": "age"}, "cannot be dropped"),
        ({"order": GRADES, "drop": [1, 2, 3]}, "no feature columns"),
        ({"order": ["low", "low"]}, "twice"),
        ({"order": "low"}, "in brackets"),
        ({"bins": 3}, "row 2, column 'grade': 'low' is text"),
        ({"bins": 3, "order": GRADES}, "not both"),
        ({"task": "ranking"}, "one of ordinal, regression"),
        ({"target": "age", "bins": 2.5}, "whole number"),
        ({"header": 0}, "from 1"),
        ({"decimal": "dot"}, "one of point, comma"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"sheet": 1}, "not an xlsx"),
    ],
)
def test_wrong_keys(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(loans().to_csv(index=False), **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"target": ["grade"]},
        {"group": True},
        {"group": ["age", "city"]},
        {"time": {"age": 1}},
        {"weight": 1.5},
        {"drop": {"age": True}},
        {"text": [["city"]]},
        {"order": {"low": 1, "high": 2}},
        {"order": ["low", None]},
        {"missing": [9, {"age": [9]}]},
        {"missing": {"age": {"low": 9}}},
        {"missing": {"aeg": [9]}},
        {"sheet": [1]},
        {"separator": [","]},
        {"dates": "day"},
        {"binning": "width"},
        {"text": "city", "drop": "city"},
        {"weight": "age", "time": "age"},
    ],
    ids=str,
)
def test_a_key_of_the_wrong_shape_is_refused_by_name(load, keys):
    with pytest.raises(InputError, match=rf"dataset\.{next(iter(keys))}"):
        load(loans().to_csv(index=False), **{"order": GRADES} | keys)


def test_a_key_that_the_format_cannot_use_is_refused(load):
    with pytest.raises(InputError, match=r"dataset\.separator is set, but .* is a Parquet file"):
        load(loans().to_parquet(), "a.parquet", order=GRADES, separator="tab")


@pytest.mark.parametrize(("name", "start"), [("year", 1), ("Jahr", 1980), ("age_at_entry", 20)])
def test_consecutive_years_are_a_feature(load_with, name, start):
    assert list(load_with({name: np.arange(N) + start}).X[name]) == list(range(start, start + N))


def test_codes_for_one_column(load):
    text = 'age,pay,y\n9,1.5,9\n9,"9,999",1\n30,-1.0,2\n40,2.5,1\n'
    dataset = load(text, missing={"y": [9], "pay": [9999, -1]})
    np.testing.assert_array_equal(dataset.X, [[9, np.nan], [30, np.nan], [40, 2.5]])
    assert "empties cells in 'age', 'y'" in said(load(text, missing=9))


@pytest.mark.parametrize("far", [[99], [9], [-9], [98, 99], [-99, 999], [55]])
def test_a_class_far_off_the_scale_is_refused(load_target, far):
    values = [1, 2, 3, 4, 5, *far]
    with pytest.raises(InputError, match=r"dataset\.missing=\{grade:\[.*dataset\.order"):
        load_target(values)
    assert load_target(values, missing={"grade": far}).classes == [1, 2, 3, 4, 5]
    assert load_target(values, order=sorted(values)).classes == sorted(values)


@pytest.mark.parametrize(
    "scale", [[1, 10, 100], [0, 25, 50, 99], [1, 3, 5, 7, 9], [-9, 0, 9], [1, 2, 4, 8]]
)
def test_wide_scales_are_not(load_target, scale):
    assert load_target(scale).classes == scale


def test_codes_in_a_feature_are_pointed_out(load_with):
    columns = {"a": [999, 30, 70, 45], "b": [-99, 900, 5000, 2000], "c": [99, 30, 70, 45]}
    notes = said(load_with(columns))
    assert "{a:[999]}" in notes and "{b:[-99]}" in notes and "{c:" not in notes


@pytest.mark.parametrize(
    "labels",
    [
        ["1 - Bad", "2 - So so", "10 - Good"],
        ["1 (never)", "2", "3", "4 (always)"],
        ["1 star", "2 stars", "3 stars"],
        ["0-9", "10-99", "100+"],
        ["-1 worse", "0 same", "+1 better"],
    ],
)
def test_labels_that_start_with_a_number_are_ordered_by_it(load_target, labels):
    dataset = load_target(labels[::-1])
    assert (dataset.classes, dataset.y[0]) == (labels, len(labels) - 1)


@pytest.mark.parametrize(
    "labels",
    [["1 year", "2 weeks", "3 months"], ["500-999", "1k-5k"], ["1 - a", "1 - b"], ["1 - a", "b"]],
)
def test_numbers_that_give_no_order(load_target, labels):
    with pytest.raises(InputError, match="no known order"):
        load_target(labels)


def test_a_numbered_label_for_no_answer_is_refused(load_target):
    with pytest.raises(InputError, match="'99 - No answer', far off"):
        load_target(["1 - Bad", "2 - Fair", "3 - Good", "99 - No answer"])


def test_minus_one_below_a_scale_and_a_code_in_a_continuous_target_are_refused(load_target):
    with pytest.raises(InputError, match="holds -1, far off"):
        load_target([-1, 1, 2, 3, 4])
    assert load_target([-0.5, 0.5, 1.5, 2.5]).classes == [-0.5, 0.5, 1.5, 2.5]
    values = [-999, -999, *np.linspace(40, 60, 38)]
    with pytest.raises(InputError, match=r"holds -999, far from.*dataset\.task=regression"):
        load_target(values)
    assert load_target(values, task="regression").y.min() == -999
    assert load_target(values, missing=[-999]).y.min() == 40


def test_an_order_that_yaml_has_read(load_target):
    dataset = load_target(["Yes", "No", "maybe"], order=[False, "maybe", True])
    assert (dataset.classes, list(dataset.y[:3])) == (["No", "maybe", "Yes"], [2, 0, 1])


@pytest.mark.parametrize("ticks", [["2,5", "1", "3,4"], ["2,5", "1,2,5", "4"]])
def test_ticked_boxes_are_labels(load_with, ticks):
    assert list(load_with({"used": ticks * 8}).X.used) == ticks * 8


def test_ticks_or_fractions_are_asked_about_where_nothing_settles_it(load):
    text = 'used,y\n"2,5",1\n"1,3",2\n'
    with pytest.raises(InputError, match=r"column 'used'.*dataset\.categorical"):
        load(text)
    assert list(load(text, decimal="comma").X.used) == [2.5, 1.3]


def test_counts_are_weights(load_with):
    assert "set dataset.weight=count" in said(load_with({"count": [3, 0, 1]}))
    assert "dataset.weight" not in said(load_with({"weight": [70, 81, 64]}))
    dataset = load_with({"count": [3, 0, 1]}, weight="count")
    assert (list(dataset.weights), list(dataset.y)) == ([3, 1], [0, 2])
    assert "count" not in dataset.X


def test_a_last_column_of_counts_is_not_the_target_once_named(load):
    text = "sex,pain,Freq\nm,1,12\nf,2,7\nf,1,3\n"
    assert "set dataset.weight=Freq" in said(load(text))
    assert load(text, weight="Freq").target == "pain"


@pytest.mark.parametrize("weights", [[1, -2, 3], [1, None, 3], ["a", "b", "c"], [0, 0, 0]])
def test_bad_weights(load_with, weights):
    with pytest.raises(InputError, match="weight"):
        load_with({"w": weights}, weight="w")


@pytest.mark.parametrize("form", ["it was {} times as good as I hoped", "model {}"])
def test_free_text_needs_its_key_even_if_one_text_repeats(load_with, form):
    texts = [form.format(max(n, 1)) for n in range(N - 1)] + [""]
    dropped = load_with({"review": texts})
    assert "review" not in dropped.X and "dataset.text" in said(dropped)
    dataset = load_with({"review": texts}, text="review")
    assert (dataset.text, list(dataset.X.review)) == (["review"], texts)
