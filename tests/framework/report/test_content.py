import re
from dataclasses import replace

import numpy as np
import pytest

from ordbench import InputError
from ordbench.records import MethodFacts, MetricFacts
from ordbench.report.tables import metric_table
from support.made_up_runs import grid_of_runs, made_up_run, report_of

BASE = np.array([1.0, 1.2, 0.9, 1.1, 1.0])
JITTER = np.array([0.01, -0.01, 0.02, -0.02, 0.0])


def row_of(report, dataset, metric="mae"):
    table = metric_table(report.analyses[metric])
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
    assert np.isnan(report.lead.cells.loc[("d", "lucky"), "p"])
    assert list(report.lead.ranking.mean_ranks.index) == ["a", "b"]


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
    assert "for 3 pairs that takes 7, so 4 more" in report.findings[2]
    assert len(report.leading) == 1


def test_enough_data_sets_separate_the_solvers():
    report = report_of(grid_of_runs("abc", sets(7)))
    assert (
        report.findings[0]
        == "a has the best mean rank in mae: 1.00 among 3 solvers on 7 data sets."
    )
    assert "a is significantly better than b and c" in report.findings[3]
    cost = "c is the fastest to tune and fit; a takes 4.0 times the time, and 2.0 times that of b."
    assert cost in report.findings
    assert report.lead.ranking.cliques(3) == []


def test_too_few_data_sets_for_the_number_of_pairs():
    report = report_of(grid_of_runs("abcdef", sets(8)))
    assert "Friedman's test finds that the solvers differ" in report.findings[2]
    assert "for 15 pairs that takes 10, so 2 more" in report.findings[3]
    assert "--against: that corrects over 5 rivals, and a sweep of 8" in report.findings[4]
    lead = r"a leads its strongest rival, b, by 0.098 \(95% interval 0.\d+ to 0.\d+\), or \d.\d%"
    assert re.match(lead, report.findings[1])


def test_identical_solvers_do_not_differ():
    report = report_of([made_up_run(name, d, BASE) for name in "abc" for d in sets(8)])
    assert report.findings[0].startswith("a, b and c share")
    assert report.lead.ranking.friedman == (0, 1)
    assert report.lead.ranking.cliques(3) == [(0, 2)]


def test_a_solver_that_fails_everywhere_does_not_empty_the_ranking():
    broken = [made_up_run("broken", d, [], planned=5, status="failed") for d in sets(7)]
    report = report_of(broken + grid_of_runs("ab", sets(7)))
    assert report.lead.ranking.losses.shape == (7, 2)
    assert "Not ranked: broken, which failed on set0, set1, set2 and 4 more." in report.findings


def test_sizes_of_one_data_set_count_once_across_data_sets():
    runs = [
        made_up_run(name, "d", BASE + shift, params={"protocol.train_size": str(n)}, n_train=n)
        for name, shift in [("a", 0), ("b", 0.1)]
        for n in range(100, 900, 100)
    ]
    assert list(report_of(runs).lead.ranking.losses.index) == ["d (train_size=800)"]


def test_few_splits_come_with_a_warning():
    runs = [made_up_run("a", "d", [1, 1.1, 1]), made_up_run("b", "d", [2, 4, 1.5])]
    assert "With 3 splits, a test misses even large differences." in report_of(runs).findings


def test_solvers_that_report_no_size():
    runs = [
        made_up_run(
            name, "d", BASE + shift, measures={"model_size": None, "fit_seconds": 2 - shift}
        )
        for name, shift in [("a", 0), ("b", 1)]
    ]
    report = report_of(runs)
    assert report.findings[-1].startswith("b is the fastest")


def test_one_split_is_not_tested():
    report = report_of(grid_of_runs("ab", ["d"], splits=1))
    assert report.findings[1] == "With one split, no difference can be tested."
    assert not row_of(report, "d")["b"].contender


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(InputError, match="Choose from: mae, train_seconds, fit_seconds"):
        report_of(grid_of_runs("ab", ["d"]), "mea")


def test_cost_is_tuning_plus_fitting():
    times = {"kernel": (6.0, 3.0), "ridge": (0.01, 0.99), "trees": (0.5, 62.5)}
    runs = [
        made_up_run(name, "d", BASE + shift, measures={"fit_seconds": fit, "tune_seconds": tune})
        for shift, (name, (fit, tune)) in enumerate(times.items())
    ]
    expected = "ridge is the fastest to tune and fit; kernel takes 9.0 times the time."
    assert expected in report_of(runs).findings


def test_disturbed_times_are_marked_and_name_no_fastest():
    runs = [
        made_up_run("a", "d", BASE, measures={"fit_seconds": 300, "train_cpu_seconds": 77}),
        made_up_run("b", "d", BASE + 1, measures={"fit_seconds": 100}),
    ]
    report = report_of(runs)
    texts = [entry.text for entry in row_of(report, "d", "train_seconds").values()]
    assert ["¶" in text for text in texts] == [False, True, False]
    assert "a takes the least processor time to tune and fit." in report.findings
    assert not any("fastest" in finding for finding in report.findings)
    assert report_of(runs, "train_seconds").findings[0].startswith("By disturbed times")
    [section] = [own for own in report.document().sections if own.metric == "fit_seconds"]
    assert section.blocks[0].sentences[0].startswith("By disturbed times")


def test_times_from_unlike_machines_name_no_fastest():
    runs = [replace(run, machine=run.name[0]) for run in grid_of_runs("ab", ["d"])]
    text = " ".join(report_of(runs).findings)
    assert "Times cannot be compared on d" in text and "fastest" not in text


@pytest.mark.parametrize(
    ("own", "rival", "said"),
    [
        ([1, 1], [4, 4], "or 75.0% of that rival's score."),
        ([200, 200], [1, 1], "or 19,900% of that rival's score."),
        ([1, 1], [0, 0], "1.00 to 1.00). It wins"),
        # Ahead in units through one large data set, and behind as a share.
        ([100, 1.1, 1.1], [150, 1, 1], "). It wins on 1 of 3"),
    ],
)
def test_a_relative_lead_is_a_share_of_the_rival_and_never_belies_the_lead(own, rival, said):
    runs = [
        made_up_run(name, dataset, [score])
        for name, scores in [("a", own), ("b", rival)]
        for dataset, score in zip("def", scores, strict=False)
    ]
    assert said in report_of(runs, against="a").findings[2]


def test_data_tuned_for_another_metric_is_pointed_out():
    metrics = {"ndcg": MetricFacts(True), "mae": MetricFacts(False)}
    method = MethodFacts(space={"C": {"values": [1, 2]}})
    ranking = made_up_run("a", "web", BASE, scores={"ndcg": BASE}, metrics=metrics, method=method)
    findings = report_of([*grid_of_runs("ab", sets(2)), ranking]).findings
    assert "On web, some solvers were tuned for ndcg, not mae: see --metric ndcg." in findings


def test_led_by_size_the_fastest_may_have_no_size_and_the_smallest_says_so():
    costs = {"big": (2, 90), "small": (3, 10), "linear": (1, None)}
    runs = [
        made_up_run(name, d, BASE, measures={"fit_seconds": seconds, "model_size": size})
        for name, (seconds, size) in costs.items()
        for d in sets(2)
    ]
    text = " ".join(report_of(runs, "model_size").findings)
    assert "linear is the fastest to tune and fit; small takes 3.0 times" in text
    assert "small has the smallest models. That is among 2 of 3 solvers" in text
    assert "Not ranked: linear, which gave no model_size on set0 and set1." in text


def test_the_same_difference_on_every_split_is_neither_significant_nor_a_draw():
    shifts = {"a": 0, "b": 1 / 30, "c": JITTER[:3] + 1}
    report = report_of([made_up_run(name, "d", BASE[:3] + shift) for name, shift in shifts.items()])
    row = row_of(report, "d")
    assert row["b"].text.endswith("°") and not row["b"].contender
    assert "Significantly worse: c." in report.findings


def test_five_wins_and_two_ties():
    runs = [made_up_run("a", d, BASE) for d in sets(7)]
    runs += [made_up_run("b", d, BASE + max(i - 1, 0) / 10) for i, d in enumerate(sets(7))]
    report = report_of(runs)
    [pair] = report.lead.pairs.itertuples()
    assert (pair.wins, pair.ties, pair.p, pair.significant) == (5, 2, 0.0625, False)
    assert "a is best on 5 of these data sets, tied for best on 2." in report.findings


def test_against_corrects_over_the_rivals_alone():
    runs = grid_of_runs("abcdef", sets(8))
    report = report_of(runs, against="b")
    pairs = report.lead.pairs
    assert list(pairs["first"] + pairs["second"]) == ["ba", "bc", "bd", "be", "bf"]
    assert list(pairs["p_holm"]) == pytest.approx([5 * 2 / 2**8] * 5)
    assert list(pairs["lead"]) == pytest.approx([-0.1, 0.1, 0.2, 0.3, 0.4], abs=0.02)
    assert "better than c, d, e and f, and is significantly worse than a" in report.findings[1]
    assert report.findings[2].startswith("b trails its strongest rival, a")


def test_against_on_one_data_set_tests_over_splits():
    shifts = {"mine": 0, "twin": JITTER / 10, "far": JITTER + 0.2, "open": JITTER + 0.04}
    runs = [made_up_run(name, "d", BASE + shift) for name, shift in shifts.items()]
    report = report_of(runs, against="mine")
    pairs = report.lead.pairs.set_index("second")
    assert list(pairs["significant"]) == [False, True, False]
    assert pairs.loc["open", "p_holm"] < 0.05 < pairs.loc["open", "p_adjusted"]
    assert [row_of(report, "d")[name].contender for name in ("far", "open")] == [False, True]
    assert pairs.loc["twin", "p_equal"] > 0.99 > 0.01 > pairs.loc["far", "p_equal"]
    assert re.search(r"splits needed would be about \d+ for open", " ".join(report.findings))


@pytest.mark.parametrize("against", [None, "a"])
def test_a_wide_difference_under_an_underline_is_said(against):
    runs = [made_up_run("a", d, [1, 1.1, 1]) for d in sets(2)]
    runs += [made_up_run("b", d, [2, 4, 1.5 + i]) for i, d in enumerate(sets(2))]
    text = " ".join(report_of(runs, against=against).findings)
    assert "leave 2 differences open, among them 2.833 for b against 1.033 on set1" in text


def stale(run):
    return replace(
        run, basis={"solver": {}}, edited={"solver": "mine.py"}, command="ordbench run x"
    )


def test_a_stale_cell_is_marked_unranked_and_has_its_command():
    *fresh, old = grid_of_runs("ab", sets(4))
    report = report_of([*fresh, stale(old)])
    assert row_of(report, "set3")["b"].text.endswith("§")
    assert "Not ranked: set3, where b went stale." in report.findings
    assert report.refresh == ["ordbench run x"]


def test_a_run_that_is_stale_in_one_metric_keeps_the_others():
    runs = [
        made_up_run(
            name,
            "d",
            BASE,
            scores={"qwk": BASE},
            split={"scorers": {"mae": version}},
            metrics={"mae": MetricFacts(False, version=version), "qwk": MetricFacts(True)},
        )
        for name, version in [("old", "1"), ("new", "2"), ("newer", "2")]
    ]
    report = report_of(runs)
    assert "Not ranked: old, which went stale on d." in report.findings
    assert row_of(report, "d", "qwk")["old"].best
    assert [entry.text for entry in report.flaws.rows[0]][2:] == ["stale", "the metric mae changed"]


def test_what_is_left_out_has_its_true_reason():
    runs = grid_of_runs("ab", sets(2)) + grid_of_runs("c", sets(2), splits=6)
    runs += [made_up_run(name, "set0", BASE, params={"seed": "1"}) for name in "ab"]
    text = " ".join(report_of(runs).findings)
    assert "Not ranked: set0 (seed=1), since the same data count once, as set0 (seed=0)." in text
    assert "Splits left out: 1 of c on set0 (seed=0) and 1 of c on set1." in text


def test_a_lone_solver_is_placed_among_published_methods_which_enter_no_test():
    def runs(solver, shift):
        return [
            made_up_run(solver, d, BASE + shift, facts={"references": references}) for d in sets(6)
        ]

    references = [
        {"method": name, "metric": "mae", "mean": mean, "std": 0.1, "credit": "A and B"}
        for name, mean in [("X", 1.0), ("Y", 1.5)]
    ]
    report = report_of(runs("mine", 0))
    assert "mine is number 2 of 3 by rank in mae on 6 data sets" in report.findings[0]
    assert "1.040, against 1.000 for the best of them, X" in report.findings[1]
    row = row_of(report, "set0")
    assert (row["X (published)"].text, row["X (published)"].best) == ("1.000 ± 0.100", False)
    assert "Source: A and B." in report.leading[0].notes[-1]
    assert "X (published)" not in row_of(report_of(runs("mine", 0), published=False), "set0")
    both = report_of(runs("mine", 0) + runs("other", 1), against="mine")
    assert list(both.lead.pairs["second"]) == ["other"]
    assert list(both.lead.ranking.mean_ranks) == [1, 2]
