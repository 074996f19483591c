import numpy as np
import pytest

from ordbench import InputError
from ordbench.report.content import Report
from support.made_up_runs import grid_of_runs, made_up_run, report_of

BASE = np.array([1.0, 1.2, 0.9, 1.1, 1.0])
JITTER = np.array([0.01, -0.01, 0.02, -0.02, 0.0])


def row_of(report, dataset, metric="mae"):
    table = report.by_metric[metric]
    [row] = [row for row in table.rows if row[0].text == dataset]
    return dict(zip(table.header, row, strict=True))


def sets(count):
    return [f"set{index}" for index in range(count)]


def test_the_best_and_those_not_significantly_worse_are_marked():
    shifts = {"best": 0, "close": JITTER + 0.005, "far": JITTER + 0.2}
    report = report_of([made_up_run(name, "d", BASE + shift) for name, shift in shifts.items()])
    row = row_of(report, "d")
    assert row["best"].text == "1.040 ± 0.114"
    marks = [(row[name].best, row[name].contender) for name in shifts]
    assert marks == [(True, False), (False, True), (False, False)]
    assert report.findings[:3] == [
        "best has the best mae on d: 1.040.",
        "Significantly worse: far.",
        "Not significantly worse: close.",
    ]


def test_a_difference_that_only_the_uncorrected_test_finds_is_not_significant():
    # The plain paired t is 3.5 (p = 0.024); splits that share rows make it 2.4 (p = 0.078).
    runs = [made_up_run("a", "d", BASE), made_up_run("b", "d", BASE + JITTER + 0.025)]
    assert row_of(report_of(runs), "d")["b"].contender


def test_higher_is_better_where_the_metric_says_so():
    runs = [
        made_up_run(name, "d", BASE, scores={"qwk": BASE * k})
        for name, k in [("a", 0.5), ("b", 0.7)]
    ]
    assert report_of(runs, "qwk").findings[0].startswith("b has the best qwk")


@pytest.mark.parametrize(
    "partial",
    [{"planned": 5, "status": "interrupted"}, {"planned": 2}, {"planned": 5, "status": "timeout"}],
)
def test_a_cell_with_two_of_five_splits_is_marked_and_kept_out_of_tests(partial):
    report = report_of(
        [*grid_of_runs("ab", ["d"]), made_up_run("lucky", "d", [0.1, 0.2], **partial)]
    )
    row = row_of(report, "d")
    assert "†" in row["lucky"].text
    assert row["a"].best and not row["lucky"].best and not row["lucky"].contender
    assert np.isnan(report.cells["mae"].loc[("d", "lucky"), "p"])
    assert list(report.ranking.mean_ranks.index) == ["a", "b"]


def test_failures_and_unconverged_runs_are_shown_with_their_causes():
    report = report_of(
        [
            made_up_run("loose", "d", BASE, converged=False),
            made_up_run("raises", "d", [], planned=5, status="failed", cause="ValueError: no"),
            made_up_run("hangs", "d", [], planned=5, status="timeout", cause="over 3 s"),
        ]
    )
    texts = [entry.text for entry in row_of(report, "d").values()]
    assert texts == ["d", "1.040 ± 0.114*", "failed", "timed out"]
    assert [row[-1].text for row in report.leading[-1].rows][1:] == [
        "ValueError: no (1 of 5 splits)",
        "over 3 s (1 of 5 splits)",
    ]
    assert report.findings[-1] == "Of 3 runs, 1 failed, 1 timed out and 1 did not converge."


def test_an_undefined_value_is_not_zero_and_an_absent_one_is_not_undefined():
    report = report_of(
        [
            made_up_run("constant", "d", BASE, scores={"tau": [np.nan] * 5}),
            made_up_run("sometimes", "d", BASE, scores={"tau": [np.nan, 1, 1, 1, 1]}),
            made_up_run("without", "d", BASE),
        ]
    )
    row = row_of(report, "d", "tau")
    assert [entry.text for entry in row.values()][1:] == ["undefined", "1.000 ± 0.000‡", "\u2013"]
    assert not any(entry.best for entry in row.values())


def test_three_data_sets_have_no_power():
    report = report_of(grid_of_runs("abc", sets(3)))
    assert "a test across data sets has no power" in report.findings[1]
    assert len(report.leading) == 1


def test_enough_data_sets_separate_the_solvers():
    report = report_of(grid_of_runs("abc", sets(7)))
    assert (
        report.findings[0]
        == "a has the best mean rank in mae: 1.00 among 3 solvers on 7 data sets."
    )
    assert "a differs significantly from b and c" in report.findings[2]
    assert "c is the fastest to fit; a takes 4.0 times the time." in report.findings
    assert report.ranking.cliques(3) == []


def test_too_few_data_sets_for_the_number_of_pairs():
    report = report_of(grid_of_runs("abcdef", sets(8)))
    assert "Friedman's test finds that the solvers differ" in report.findings[1]
    assert "no power: telling 6 solvers apart takes at least 10" in report.findings[2]


def test_identical_solvers_do_not_differ():
    report = report_of([made_up_run(name, d, BASE) for name in "abc" for d in sets(8)])
    assert report.findings[0].startswith("a, b and c share")
    assert report.ranking.friedman == (0, 1)
    assert report.ranking.cliques(3) == [(0, 2)]


def test_a_solver_that_fails_everywhere_does_not_empty_the_ranking():
    broken = [made_up_run("broken", d, [], planned=5, status="failed") for d in sets(7)]
    report = report_of(broken + grid_of_runs("ab", sets(7)))
    assert report.ranking.losses.shape == (7, 2)
    assert "Not ranked, for missing results: broken." in report.findings


def test_sizes_of_one_data_set_count_once_across_data_sets():
    runs = [
        made_up_run(name, "d", BASE + shift, params={"protocol.train_size": str(n)}, n_train=n)
        for name, shift in [("a", 0), ("b", 0.1)]
        for n in range(100, 900, 100)
    ]
    assert list(report_of(runs).ranking.losses.index) == ["d (train_size=800)"]


def test_few_splits_come_with_a_warning():
    runs = [made_up_run("a", "d", [1, 1.1, 1]), made_up_run("b", "d", [2, 4, 1.5])]
    assert "With 3 splits, a test within a data set misses" in report_of(runs).findings[2]


def test_solvers_that_report_no_size():
    results = report_of(grid_of_runs("ab", sets(2))).study.results
    report = Report(results[results["metric"] != "model_size"], "trial")
    assert report.findings[-1].startswith("b is the fastest")


def test_one_split_is_not_tested():
    report = report_of(grid_of_runs("ab", ["d"], splits=1))
    assert report.findings[1] == "With one split, no difference can be tested."
    assert not row_of(report, "d")["b"].contender


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(InputError, match="Choose from: mae, fit_seconds, model_size"):
        report_of(grid_of_runs("ab", ["d"]), "mea")
