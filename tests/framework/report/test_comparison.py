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


def test_a_long_value_is_cut_to_what_differs():
    steps = '[["scale", {{"func": "{}", ' + '"option": null, ' * 9 + "}}]]"
    runs = [made_up_run("p", "d", [1], params={"solver.steps": steps.format(f)}) for f in "xy"]
    assert [c.solver for c in compare(runs).cells] == ["p (steps=...x...)", "p (steps=...y...)"]


def test_a_name_that_looks_like_a_label_is_kept_apart():
    runs = [made_up_run("a", "d", [1], params={"solver.C": C}) for C in "12"]
    assert len(means([*runs, made_up_run("a (C=1)", "d", [3])])) == 3


def test_no_runs_give_an_empty_table_with_the_usual_columns():
    results = compare([]).results
    assert results.empty
    assert list(results)[:6] == ["solver", "dataset", "split", "metric", "value", "status"]


def by_cell(runs, column="status"):
    results = compare(runs).results.query("metric == 'mae'")
    return results.groupby(["solver", "dataset"])[column].first().to_dict()


def test_a_sixth_split_of_one_solver_takes_nothing_from_the_others():
    runs = [made_up_run("a", "d", [1] * 5), made_up_run("b", "d", [2] * 5 + [0])]
    results = compare(runs).results.query("metric == 'mae'")
    assert set(results.status) == {"finished"}
    assert results[results.comparable].groupby("solver").value.mean().tolist() == [1, 2]
    assert len(results) == 11


def test_a_split_that_was_added_and_failed_takes_nothing_from_its_run():
    run = made_up_run("a", "d", [1] * 5, planned=6, status="failed", settled=5)
    assert by_cell([run], "comparable") == {("a", "d"): True}


def test_the_fullest_row_of_a_source_is_ranked():
    larger = {"params": {"protocol.train_size": "200"}, "n_train": 200}
    runs = [made_up_run(s, "d", [1]) for s in "abc"] + [
        made_up_run(s, "d", [1], **larger) for s in "ab"
    ]
    assert {cell.dataset for cell in compare(runs).cells if cell.ranked} == {"d"}
    runs.append(made_up_run("c", "d", [1], **larger))
    assert {cell.dataset for cell in compare(runs).cells if cell.ranked} == {"d (train_size=200)"}


@pytest.mark.parametrize("key", ["dataset.bins", "dataset.seed", "seed"])
def test_one_source_counts_once(key):
    runs = [made_up_run("a", "d", [1], params={key: k}, data=k) for k in "345"]
    assert [cell.ranked for cell in compare(runs).cells] == [True, False, False]


@pytest.mark.parametrize(("features", "ranked"), [(1, [True, True]), (2, [True, False])])
def test_equal_features_are_one_source_but_for_curves(features, ranked):
    facts = {"features": features, "features_digest": "x"}
    runs = [made_up_run("a", name, [1], data=name, facts=facts) for name in "de"]
    assert [cell.ranked for cell in compare(runs).cells] == ranked


@pytest.mark.parametrize(("part", "stale"), [("solver a", ["a"]), ("protocol", ["a", "b"])])
def test_cells_from_before_a_change_are_stale(part, stale):
    def run(solver, dataset, **versions):
        basis = {name: {name: versions.get(name, "1")} for name in (f"solver {solver}", "protocol")}
        return made_up_run(solver, dataset, [1], basis=basis)

    found = by_cell([run("a", "d"), run("b", "d"), run("a", "e", **{part: "2"})])
    assert [cell for cell, status in found.items() if status == "stale"] == [
        (s, "d") for s in stale
    ]


def test_the_order_first_asked_for_outlasts_a_rerun():
    runs = [made_up_run(solver, "d", [1]) for solver in "bab"]
    assert [cell.solver for cell in compare(runs).cells] == ["b", "a"]
