import numpy as np
import pandas as pd
import pytest

from ordbench.report.figures import canvas
from ordbench.report.figures.boxes import box_plots
from ordbench.report.figures.convergence import convergence
from ordbench.report.figures.fits import curve_fits
from ordbench.report.figures.scaling import time_and_error
from ordbench.report.figures.selection import Selection
from ordbench.report.figures.sensitivity import sensitivity_curves
from ordbench.report.figures.tradeoffs import pareto_front, tradeoff
from support.made_up_runs import grid_of_runs, made_up_run, report_of


def selection_of(runs):
    return Selection(report_of(runs))


def test_the_pareto_front_is_the_undominated_points():
    for points in np.random.default_rng(0).integers(0, 6, (50, 8, 2)):
        undominated = {
            tuple(point)
            for point in points
            if not any((other <= point).all() and (other < point).any() for other in points)
        }
        assert [tuple(point) for point in points[pareto_front(*points.T)]] == sorted(undominated)


def test_scaling_shows_each_exponent_on_log_axes():
    runs = [
        made_up_run(
            solver,
            "d",
            [1 / n],
            params={"protocol.train_size": str(n)},
            n_train=n,
            measures={"fit_seconds": 1e-5 * n**power},
        )
        for solver, power in [("linear", 1), ("slow", 2.5)]
        for n in (1000, 100, 10000)
    ]
    time, error = time_and_error(selection_of(runs)).figure.axes
    assert [text.get_text() for text in time.texts] == ["p = 2.50", "p = 1.00"]
    assert (time.get_xscale(), time.get_yscale()) == ("log", "log")
    assert list(error.lines[0].get_ydata()) == [0.01, 0.001, 0.0001]


def test_different_data_sets_make_no_scaling_curve():
    runs = [made_up_run("a", f"d{n}", [1], n_train=n) for n in (100, 200)]
    assert time_and_error(selection_of(runs)) is None


def test_a_crowded_figure_says_what_it_leaves_out():
    assert tradeoff(selection_of(grid_of_runs("a", "de")), "train_seconds", "time") is None
    selection = selection_of(grid_of_runs([f"_s{i}" for i in range(15)], ["d"]))
    plot = tradeoff(selection, "train_seconds", "time")
    assert "Only the 12 best-ranked solvers" in plot.caption
    assert plot.figure.legends[0].get_texts()[0].get_text() == "_s0"


def test_incomplete_runs_are_not_drawn():
    plot = box_plots(selection_of([*grid_of_runs("ab", ["d"]), made_up_run("c", "d", [0, 1])]))
    assert [label.get_text() for label in plot.figure.axes[0].get_yticklabels()] == ["a", "b"]
    assert "incomplete runs are left out" in plot.caption


def test_a_gap_of_zero_is_drawn_as_converged_and_untraced_solvers_are_named():
    traced = made_up_run("a", "d", [1], measures={"gap": 0}, split={"traced": True})
    selection = selection_of([traced, made_up_run("b", "d", [1])])
    trace = pd.DataFrame({"seconds": [0.1, 0.2, 0.3, 0.4], "gap": [np.nan, 1, 0.01, 0]})
    plot = convergence(selection, lambda run_id: trace)
    [line] = plot.figure.axes[0].lines
    assert line.get_xydata().tolist() == [[0.2, 1], [0.3, 0.01], [0.4, 1e-12]]
    assert "Left out, with no trace of a gap: b." in plot.caption


@pytest.mark.parametrize("ends", [(5e-4, 1.5e-3), (41, 42), (1, 1), (2e-5, 2e-4), (1e-12, 1e7)])
def test_the_labels_of_a_log_axis_never_touch(ends):
    with canvas.paper_style():
        figure, (panel, *_) = canvas.panels(["d"] * 4, 4)
        panel.plot(ends, ends)
        canvas.log_scale(panel, "x")
        figure.draw_without_rendering()
        boxes = [label.get_window_extent() for label in panel.get_xticklabels()]
    assert boxes and all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_figure_of_size_defines_it_and_names_those_that_have_none():
    runs = [
        *grid_of_runs("ab", ["d"]),
        made_up_run("c", "d", [1] * 5, measures={"model_size": None}),
    ]
    caption = tradeoff(selection_of(runs), "model_size", "size").caption
    assert "support vectors" in caption and "Left out, with no model_size: c." in caption


def test_curves_show_support_vectors_and_lost_artifacts_are_said():
    facts = {"task": "regression", "features": 1}
    runs = [made_up_run(name, "d", [1], facts=facts) for name in ("svr", "lost")]
    points = [[0, 1, 2], [1, 2, 3]]
    sketch = dict.fromkeys(("train", "curve", "truth"), points) | {"stages": [points]}
    sketch |= {"kind": "curve", "feature": "x", "target": "y"}
    plot, note = curve_fits(selection_of(runs), {runs[0].id: sketch}.get)
    assert plot.figure.axes[0].get_title() == "svr: 3 support vectors"
    assert "Hollow markers are support vectors" in plot.caption
    assert note.startswith("The curves of lost on d are not drawn: their artifacts")


def test_a_sweep_over_one_parameter_is_a_curve():
    runs = [
        made_up_run("a", "d", [error] * 2, params={"solver.C": C, "solver.kernel": "rbf"})
        for C, error in [("100", 3), ("0.1", 2), ("1", 1)]
    ]
    [plot] = sensitivity_curves(selection_of([*runs, made_up_run("b", "d", [1, 1])]))
    [panel] = plot.figure.axes
    assert (plot.name, panel.get_xscale()) == ("sensitivity_C", "log")
    assert panel.lines[0].get_xydata().tolist() == [[0.1, 2], [1, 1], [100, 3]]


def test_a_sweep_over_the_data_is_a_curve_but_seeds_and_unlike_runs_are_not():
    def names(key, values):
        runs = [made_up_run("a", "d", [1], params={key: value}, data=value) for value in values]
        return [plot.name for plot in sensitivity_curves(selection_of(runs))]

    assert names("dataset.noise", ["0", "0.5"]) == ["sensitivity_dataset_noise"]
    assert names("dataset.seed", "12") == []
    unlike = [made_up_run("a", "d", [1], params={"solver.C": v, "solver.nu": v}) for v in "12"]
    assert list(sensitivity_curves(selection_of(unlike))) == []
