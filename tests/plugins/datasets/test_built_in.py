import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

from ordbench import Dataset, InputError
from ordbench_plugins.datasets import nonflat, ordbench_datasets
from ordbench_plugins.datasets.binning import binned
from ordbench_plugins.datasets.catalogue import PUBLIC_SETS
from ordbench_plugins.datasets.published import datasets_of, references
from support.docs import ROOT

LOAD = {spec.name: spec.load for spec in ordbench_datasets()}
CURVES = [curve.function.__name__ for curve in nonflat.CURVES]


def test_listing_the_plugins_imports_no_heavy_library():
    script = (
        "import sys; from ordbench_plugins import datasets, metrics;"
        "[*datasets.ordbench_datasets(), *metrics.ordbench_metrics()];"
        "print({'pandas', 'sklearn', 'scipy', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("entry", PUBLIC_SETS, ids=lambda entry: entry.name)
def test_public_sets_hold_what_their_files_hold(data_dir, entry):
    dataset = LOAD[entry.name]()
    assert dataset.X.shape == entry.shape
    (path,) = data_dir.glob(entry.file_name + "*")
    assert (dataset.files, entry.makers in dataset.credit) == ([path], True)
    assert dataset.citation.startswith("@") == bool(entry.cited)
    assert len(dataset.references) == (10 if entry.bins else 0)
    if entry.file_name.endswith(".svmlight"):
        assert (dataset.metric, dataset.queries) == ("ndcg_10", True)
        assert len(set(dataset.groups)) == {"ohsumed": 106, "mq2008": 784}[entry.name]
        return
    frame = pd.read_csv(path)
    assert (dataset.X.to_numpy() == frame.iloc[:, :-1].to_numpy()).all()
    values = LOAD[entry.name](bins=None).y if entry.bins else dataset.y
    assert list(np.take(entry.classes, values) if entry.classes else values) == list(
        frame.iloc[:, -1]
    )
    if entry.bins:
        assert (len(dataset.classes), np.ptp(np.bincount(dataset.y)) <= 1) == (10, True)
        assert dataset.tune_size <= dataset.train_size < len(dataset.y)


def test_the_papers_figures_come_only_with_the_papers_cut(data_dir):
    scores = {(ref.method, ref.metric): ref for ref in LOAD["boston"]().references}
    assert (scores["OCVM", "mae"].mean, scores["IMC(H)", "mze"].std) == (0.756, 0.026)
    for keys in ({"bins": 5}, {"bins": None}, {"binning": "width"}):
        assert not LOAD["boston"](**keys).references


def test_the_tocuco_experiment_sweeps_the_sets_that_have_figures():
    config = yaml.safe_load((ROOT / "conf/ordbench_conf/experiment/tocuco.yaml").read_text())
    names = config["hydra"]["sweeper"]["params"]["dataset.id"].split(", ")
    assert names == datasets_of("tocuco") and len(names) == 46
    published = [ref for name in names for ref in references("tocuco", name, "", "")]
    best = [ref.mean for ref in published if (ref.method, ref.metric) == ("OEAB", "amae")]
    assert np.mean(best) == pytest.approx(0.708, abs=5e-4)


def cut(values, bins, binning="frequency"):
    return binned(Dataset(np.zeros((len(values), 1)), np.asarray(values, float)), bins, binning)


def test_ties_are_shared_out_without_regard_to_row_order():
    values = np.r_[np.zeros(2000), np.arange(1, 2001)]
    ranks = cut(values, 4).y
    assert list(np.bincount(ranks)) == [1000] * 4
    assert (np.diff(ranks[np.lexsort((ranks, values))]) >= 0).all()
    assert abs(np.corrcoef(np.arange(2000), ranks[:2000])[0, 1]) < 0.06
    assert (ranks == cut(values, 4).y).all()


def test_the_other_strategies_agree_with_pandas():
    values = np.random.default_rng(0).poisson(2, 500)
    by_quantile = pd.qcut(values, 4, labels=False, duplicates="drop")
    assert list(cut(values, 4, "quantile").y) == list(by_quantile)
    assert list(cut(values, 4, "width").y) == list(pd.cut(values, 4, labels=False))


def test_more_bins_than_values_are_refused():
    with pytest.raises(InputError, match="more than the 2 distinct"):
        cut([1, 2, 1, 2], 3)


def test_diabetes_is_ordinal_unless_asked():
    assert LOAD["diabetes"]().classes == [1, 2, 3, 4, 5]
    assert LOAD["diabetes"](bins=None).y[0] == 151


@pytest.mark.parametrize("name", ["gaussian_mixture", "friedman1", *CURVES])
def test_generators_follow_their_size_and_seed(name):
    first, again, other = (LOAD[name](n_samples=57, seed=seed) for seed in (1, 1, 2))
    assert len(first.X) == len(first.y) == 57
    assert (first.X == again.X).all() and (first.y == again.y).all()
    assert (first.X != other.X).all()
    with pytest.raises(InputError, match=r"dataset\.n_samples"):
        LOAD[name](n_samples="many")


def test_the_mixture_is_balanced_and_needs_a_curved_model():
    train, test = LOAD["gaussian_mixture"](), LOAD["gaussian_mixture"](seed=1)
    assert list(np.bincount(train.y)) == [400] * 5
    linear = LinearRegression().fit(train.X, train.y).predict(test.X).round()
    assert KNeighborsClassifier(25).fit(train.X, train.y).score(test.X, test.y) > 0.85
    assert np.mean(linear == test.y) < 0.7


def test_friedman_has_its_formula_and_noise():
    data = LOAD["friedman1"](noise=2.0, bins=None)
    a, b, c, d, e = data.X.T[:5]
    assert data.truth == pytest.approx(
        10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    )
    assert np.std(data.y - data.truth) == pytest.approx(2, rel=0.05)
    assert LOAD["friedman1"]().truth is None


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [
        ("doppler", 0.55, -(0.2475**0.5)),
        ("heavisine", 0.5, -2),
        ("blocks", 0.14, -1),
        ("bumps", 0.4, 4.2),
        ("chirp", 0.25**0.25, 1 + 0.25**0.25),
        ("sine_peak", 0, 2),
        ("sine_sinc", 5.25, np.sin(5.25) + 2 / np.pi),
    ],
)
def test_curves_at_a_known_point(name, x, value):
    function = getattr(nonflat, name)
    assert function(np.array([x]))[0] == pytest.approx(value, abs=0.01)
    data = LOAD[name](noise=0.5)
    assert (data.truth == function(data.X[:, 0])).all()
    assert np.std(data.y - data.truth) == pytest.approx(0.5, rel=0.1)
