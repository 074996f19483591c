"""Choosing, ordering and labelling the columns and rows."""

import pytest

from ordbench import InputError
from ordbench.report.choice import split_outside_brackets
from support.made_up_runs import grid_of_runs, made_up_run, report_of

ABLATION = [made_up_run("b", d, [0] * 3, params={"solver.C": "1"}) for d in "xy"]
RUNS = grid_of_runs("abc", "xy") + ABLATION


def shape(report):
    table = report.leading[0]
    return table.header[1:], [row[0].text for row in table.rows]


def test_an_ablation_stays_out_of_the_ranking_and_cuts_no_splits():
    report = report_of(RUNS, solvers=["c", "b"], datasets=["y", "x"])
    assert shape(report) == (["c", "b"], ["y", "x"])
    assert report.lead.ranking.mean_ranks.to_dict() == {"b": 1, "c": 2}
    assert set(report.lead.cells["splits"]) == {5}


def test_the_order_holds_where_the_first_row_lacks_the_first_column():
    runs = [made_up_run("a", "x", [1]), made_up_run("b", "y", [1])]
    assert shape(report_of(runs, solvers=["b", "a"])) == (["b", "a"], ["x", "y"])


def test_a_rerun_keeps_the_order_first_asked_for():
    runs = grid_of_runs("ba", "yx") + grid_of_runs("ab", "xy")
    assert shape(report_of(runs[::-1])) == (["b", "a"], ["y", "x"])


def test_a_name_that_is_no_label_stands_for_all_its_variants():
    runs = [made_up_run(name, "x", [1], params={"solver.C": C}) for name in "ab" for C in "12"]
    report = report_of(runs, solvers=["b", "a (C=2)"], labels={"b": "B"})
    assert shape(report)[0] == ["B (C=1)", "B (C=2)", "a (C=2)"]


def test_labels_are_printed_and_can_be_chosen_by():
    labels = {"a": "Ours", "b (C=1)": "No margin", "x": "Set X", "mae": "MAE"}
    report = report_of(RUNS, labels=labels, against="Ours", solvers=["Ours", "b (C=1)"])
    assert shape(report) == (["Ours", "No margin"], ["Set X", "y"])
    assert report.findings[0].startswith("No margin has the best mean rank in MAE")
    assert list(report.lead.pairs["first"]) == ["Ours"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"solvers": ["a", "d"]}, "Unknown solver 'd'"),
        ({"datasets": ["z"]}, "Unknown data set 'z'"),
        ({"against": "d"}, "Unknown solver 'd'"),
        ({"against": "a", "solvers": ["b", "c"]}, "left out by --solvers"),
        ({"labels": {"d": "D"}}, "Unknown name for --label 'd'"),
        ({"labels": {"a": "c"}}, "two solvers the same label"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(choice, message):
    with pytest.raises(InputError, match=message):
        report_of(RUNS, **choice)


def test_lists_are_split_outside_labels():
    assert split_outside_brackets("a (C=1, w=[1, 2]),b", ",") == ["a (C=1, w=[1, 2])", "b"]
