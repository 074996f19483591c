"""The folds, the parts and the stack that the self-tuning estimators stand on."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from ordbench_plugins.numerics import boosting, partition
from ordbench_plugins.numerics.held_out import make_folds
from ordbench_plugins.numerics.stacking import Judge, project


@pytest.mark.parametrize("n", [40, 3000, 200_000])
@pytest.mark.parametrize(("grouped", "timed"), [(True, False), (False, True), (True, True)])
def test_folds_keep_groups_and_instants_whole_and_look_forward(n, grouped, timed):
    rng = np.random.default_rng(0)
    ranks, groups, times = (rng.integers(0, top, n) for top in (3, n // 4, n // 4))
    units = groups if grouped else np.arange(n)
    folds = make_folds(ranks, units, times if timed else None, grouped=grouped)
    held = np.concatenate([fold.held for fold in folds])
    assert min(n // 4, 900) <= len(held) == len(set(held)) <= 15_000
    for train, held in folds:
        assert not set(units[train]) & set(units[held])
        assert not timed or times[train].max() < times[held].min()


def test_one_group_or_one_instant_gives_no_fold():
    ranks, same = np.arange(20) % 2, np.zeros(20, dtype=int)
    assert make_folds(ranks, same, None, grouped=True) == []
    assert make_folds(ranks, np.arange(20), same, grouped=False) == []


@pytest.mark.parametrize("supervised", [True, False])
def test_parts_are_bounded_and_hold_their_own_rows_and_near_ones(supervised):
    points = np.random.default_rng(0).normal(size=(30_000, 2)).round(1)
    tree, parts = partition.grow(points, points[:, 0] > 1 if supervised else None)
    own = partition.route(tree, points)
    assert sorted(np.concatenate(list(own.values()))) == list(range(len(points)))
    for index, rows in enumerate(parts):
        assert set(own[index]) < set(rows)
        assert 1200 < len(rows) <= 4000
        low, high = points[own[index]].min(axis=0), points[own[index]].max(axis=0)
        assert np.abs(points[rows] - points[rows].clip(low, high)).max() < 1.5


def test_the_stack_finds_the_true_odds_and_drops_a_useless_model():
    rng = np.random.default_rng(0)
    first, second, useless = rng.normal(size=(3, 8000, 1))
    cuts = np.array([-1.0, 1.0])
    ranks = (expit(2 * first + second - 3 * cuts - 0.5) > rng.random((8000, 1))).sum(axis=1)
    odds = np.array([first - cuts, second - cuts, useless + 0 * cuts])
    weights, shift = Judge(ranks, np.ones(8000), 3).stack(odds, np.full(3, 1 / 3), shifted=True)
    assert weights[2] == 0
    assert weights[0] == pytest.approx(2, abs=0.25)
    assert weights[1] == pytest.approx(1, abs=0.15)
    assert shift.mean() == pytest.approx(-0.5, abs=0.1)


def test_a_projection_keeps_the_class_that_the_margins_give():
    f, thresholds = np.linspace(-9, 9, 50), np.array([-2.0, 1.0, 1.0, 4.0])
    assert project(f[:, None] - thresholds, thresholds) == pytest.approx(f)
    local, shared = f[:, None] - [-7, -6, 0, 8], np.arange(4.0)
    assert np.array_equal(shared.searchsorted(project(local, shared)), (local > 0).sum(axis=1))


def test_boosting_follows_the_derivatives_of_the_all_threshold_loss():
    f, b = np.array([-1.0, 0.3, 2.0]), np.array([-0.5, 1.0])
    ranks, weight = np.array([1, 0, 2], np.int32), np.array([1.0, 2.0, 0.5])

    def loss(f, b):
        sides = np.where(ranks[:, None] > np.arange(2), 1, -1)
        return weight @ np.log1p(np.exp(-sides * (f[:, None] - b))).sum(axis=1)

    found = np.empty((2, 3), np.float32)
    boosting._derive(np.exp(-f), moved := b.copy(), ranks, weight, found)
    assert found[0] == pytest.approx(approx_fprime(f, loss, 1e-6, b), abs=1e-4)
    bends = [(loss(f + h, b) - 2 * loss(f, b) + loss(f - h, b)) / 1e-6 for h in 1e-3 * np.eye(3)]
    assert found[1] == pytest.approx(bends, abs=1e-4)
    assert loss(f, moved) < loss(f, b)
