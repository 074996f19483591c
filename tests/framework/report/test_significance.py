"""The statistics against published worked examples, scipy and simulation.

J. Demsar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7 (2006),
Tables 2 and 6 and section 3.2.2; and scikit-learn's example "Statistical comparison of models
using grid search".
"""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from benchmarks import false_alarms
from ordbench.report import effects, significance
from support.made_up_runs import made_up_run, report_of

SOLVERS = ["C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf"]
AUC = np.array(
    [
        [0.763, 0.768, 0.771, 0.798],
        [0.599, 0.591, 0.590, 0.569],
        [0.954, 0.971, 0.968, 0.967],
        [0.628, 0.661, 0.654, 0.657],
        [0.882, 0.888, 0.886, 0.898],
        [0.936, 0.931, 0.916, 0.931],
        [0.661, 0.668, 0.609, 0.685],
        [0.583, 0.583, 0.563, 0.625],
        [0.775, 0.838, 0.866, 0.875],
        [1.000, 1.000, 1.000, 1.000],
        [0.940, 0.962, 0.965, 0.962],
        [0.619, 0.666, 0.614, 0.669],
        [0.972, 0.981, 0.9751, 0.975],  # printed as 0.975 twice, but ranked 2 and 3
        [0.957, 0.978, 0.946, 0.970],
    ]
)
PUBLISHED_RANKS = np.array([3.143, 2.000, 2.893, 1.964])


@pytest.fixture(scope="module")
def ranking():
    runs = [
        made_up_run(solver, f"set{row}", [0], scores={"auc": [AUC[row, column]]})
        for row in range(len(AUC))
        for column, solver in enumerate(SOLVERS)
    ]
    return report_of(runs, "auc").lead.ranking


def test_mean_ranks_are_the_published_ones(ranking):
    assert ranking.mean_ranks[SOLVERS].to_numpy() == pytest.approx(PUBLISHED_RANKS, abs=5e-4)


def test_friedman_is_the_published_statistic_corrected_for_ties(ranking):
    rows, k = AUC.shape
    uncorrected = 12 * rows / (k * (k + 1)) * ((PUBLISHED_RANKS**2).sum() - k * (k + 1) ** 2 / 4)
    tied = sum(size**3 - size for size in (2, 2, 2, 4))  # iris, lung cancer, tumor, mushroom
    statistic, p = ranking.friedman
    assert statistic * (1 - tied / (rows * (k**3 - k))) == pytest.approx(uncorrected, abs=0.01)
    assert p < 0.05


def test_wilcoxon_gives_the_published_rank_sum():
    statistic, p = significance.wilcoxon_test(AUC[:, 1] - AUC[:, 0])
    assert statistic == 12
    assert p < 0.05


@pytest.mark.parametrize(("negative", "rejected"), [((7, 14), True), ((8, 14), False)])
def test_wilcoxon_rejects_up_to_the_published_critical_value_of_21(negative, rejected):
    differences = np.array([-rank if rank in negative else rank for rank in range(1, 15)], float)
    assert (significance.wilcoxon_test(differences)[1] < 0.05) == rejected


def test_wilcoxon_agrees_with_counting_all_sign_patterns():
    differences = np.random.default_rng(1).normal(0.5, 1, (12, 9))
    differences[6:] = differences[6:].round()  # zeros, and equal sizes
    signs = np.array(list(itertools.product([0, 1], repeat=9)))
    for row, p in zip(differences, significance.wilcoxon_test(differences)[1], strict=True):
        ranks = stats.rankdata(abs(row))
        ranks[row == 0] = 0
        centre = ranks.sum() / 2
        expected = np.mean(abs(signs @ ranks - centre) >= abs((row > 0) @ ranks - centre))
        assert p == pytest.approx(expected)


@pytest.mark.parametrize("datasets", [30, 150])
def test_wilcoxon_and_friedman_agree_with_scipy(datasets):
    scores = np.random.default_rng(2).normal([0, 0.1, 0.3], 1, (datasets, 3))
    differences = scores[:, 2] - scores[:, 0]
    expected = stats.wilcoxon(differences, correction=True)
    assert significance.wilcoxon_test(differences) == pytest.approx(tuple(expected))
    ranks = stats.rankdata(scores.round(), axis=1)
    assert significance.friedman_test(ranks) == pytest.approx(
        tuple(stats.friedmanchisquare(*ranks.T))
    )


def test_the_interval_across_data_sets_is_the_published_one():
    # Hollander and Wolfe's depression scores of nine patients, before and after therapy.
    before = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    after = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    effect = effects.over_datasets(after, before, 0.01)
    assert effect[:3] == pytest.approx((0.46, 0.010, 0.786))
    for end, outwards in ((effect.low, -1e-4), (effect.high, 1e-4)):
        inside, outside = (stats.wilcoxon(before - after - end + s * outwards)[1] for s in (1, -1))
        assert outside < 0.05 < inside


def test_the_bayesian_signed_rank_test_agrees_with_baycomp():
    # baycomp.SignedRankTest.probs(leads, 0 * leads, rope=0.0101, nsamples=50_000, random_state=0)
    leads, expected = np.array([30, 12, -4, 18, 1, -21, 9]) / 1000, (0.2632, 0.7313, 0.0055)
    assert effects.bayesian_signed_rank(leads, 0.0101) == pytest.approx(expected, abs=0.015)


def test_holm_rejects_the_published_two_of_three():
    adjusted = significance.holm(np.array([0.607, 0.016, 0.019]))
    assert adjusted == pytest.approx([0.607, 0.048, 0.048])


def test_corrected_t_test_gives_the_published_values():
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    best, second = (
        cross_val_score(SVC(kernel=kernel), X, y, scoring="roc_auc", cv=folds)
        for kernel in ("rbf", "linear")
    )
    t, p = significance.corrected_t_test(best - second, 10 / 90)
    assert t == pytest.approx(0.750, abs=5e-4)
    assert p / 2 == pytest.approx(0.227, abs=5e-4)  # published one-sided
    margin = 0.01 / ((best.mean() + second.mean()) / 2)
    effect = effects.over_splits(-best, -second, 10 / 90, margin)
    assert effect[-3:] == pytest.approx((0.500, 0.432, 0.068), abs=1e-3)
    effect = effects.over_splits(-best, -second, 5 / 90, margin)  # the interval doubles the ratio
    assert (effect.low, effect.high) == pytest.approx((-0.016445, 0.036445), abs=1e-5)


def test_differences_with_no_variance():
    _, p = significance.corrected_t_test(np.array([[0, 0], [1, 1], [0.3, 0.1 + 0.2]]), 0.25)
    assert p[0] == 1 and np.isnan(p[1:]).all()


TRIALS = 2000
# The level, and two standard errors of a share estimated from that many trials.
MOST_FALSE = 0.05 + 2 * (0.05 * 0.95 / TRIALS) ** 0.5


@pytest.mark.parametrize(("datasets", "rounding"), [(8, 9), (20, 9), (20, 0)])
def test_equal_solvers_differ_across_data_sets_at_most_5_percent_of_the_time(datasets, rounding):
    scores = np.random.default_rng(4).normal(size=(TRIALS, 6, datasets)).round(rounding)
    p = significance.wilcoxon_test((scores[:, 1:] - scores[:, :1]).reshape(-1, datasets))[1]
    false = [significance.holm(family).min() < 0.05 for family in p.reshape(TRIALS, 5)]
    assert 0.01 < np.mean(false) < MOST_FALSE


def test_equal_learners_differ_within_a_data_set_at_most_5_percent_of_the_time():
    """The published test alone does not hold that."""
    rng = np.random.default_rng(5)
    losses = [false_alarms.errors(false_alarms.least_squares, rng, 25) for _ in range(TRIALS)]
    for splits in (5, 30):
        outcomes = [false_alarms.on_one_dataset(own[:, :splits], 25) for own in losses]
        *ours, published = np.mean(outcomes, axis=0)
        assert 0.005 < min(ours) <= max(ours) < 0.05 < published


@pytest.mark.parametrize("solvers", [2, 3, 5, 6, 20])
def test_the_data_sets_needed_are_just_enough_for_a_clean_sweep(solvers):
    def adjusted_p(datasets):
        sweep = significance.wilcoxon_test(np.arange(1.0, datasets + 1))[1]
        return significance.holm(np.full(solvers * (solvers - 1) // 2, sweep)).min()

    needed = significance.datasets_needed(solvers * (solvers - 1) // 2)
    assert adjusted_p(needed) < 0.05 <= adjusted_p(needed - 1)
