"""Unlike runs are never pooled."""

import pytest

from ordbench.report.comparison import compare
from support.made_up_runs import made_up_run


def means(runs):
    results = compare(runs).results.query("metric == 'mae'")
    return results.groupby(["solver", "dataset"])["value"].mean().to_dict()


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ({"solver.C": "1"}, {"solver.C": "10"}, [("a (C=1)", "d"), ("a (C=10)", "d")]),
        ({}, {"solver.C": "10"}, [("a", "d"), ("a (C=10)", "d")]),
        ({}, {"tuning": "none"}, [("a (tuning=auto)", "d"), ("a (tuning=none)", "d")]),
        ({}, {"seed": "1"}, [("a", "d (seed=0)"), ("a", "d (seed=1)")]),
        ({}, {"protocol.standardize": "False"}, [("a", "d"), ("a", "d (standardize=False)")]),
    ],
)
def test_runs_that_differ_are_labelled_by_what_differs(first, second, labels):
    shared = {"solver.gamma": "2"}
    runs = [
        made_up_run("a", "d", [1], params=shared | first),
        made_up_run("a", "d", [2], params=shared | second),
    ]
    assert means(runs) == dict(zip(labels, [1, 2], strict=True))


def test_runs_on_different_contents_of_a_file_are_in_different_rows():
    path = {"dataset.path": "wine.csv"}
    runs = [
        made_up_run("a", "wine", [1], params=path, data="before"),
        made_up_run("b", "wine", [2], params=path, data="after"),
    ]
    assert means(runs) == {("a", "wine (data=before)"): 1, ("b", "wine (data=after)"): 2}


def test_two_paths_to_the_same_data_share_a_row():
    runs = [
        made_up_run("a", "wine", [1], params={"dataset.path": "wine.csv"}),
        made_up_run("b", "wine", [2], params={"dataset.path": "./wine.csv"}),
    ]
    assert means(runs) == {("a", "wine"): 1, ("b", "wine"): 2}


def test_a_replaced_run_is_left_out():
    older, newer = made_up_run("a", "d", [9], data="old"), made_up_run("a", "d", [1])
    assert means([newer, older]) == {("a", "d"): 1}


def test_a_name_that_looks_like_a_label_is_kept_apart():
    runs = [made_up_run("a", "d", [1], params={"solver.C": C}) for C in "12"]
    assert len(means([*runs, made_up_run("a (C=1)", "d", [3])])) == 3


def test_no_runs_give_an_empty_table_with_the_usual_columns():
    results = compare([]).results
    assert results.empty
    assert list(results)[:6] == ["solver", "dataset", "split", "metric", "value", "status"]
