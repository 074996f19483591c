"""Data sets that need no file: scikit-learn's bundled diabetes data and two generators."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ordbench import Dataset, DatasetSpec
from ordbench_plugins.datasets.binning import binned
from ordbench_plugins.datasets.costs import with_costs
from ordbench_plugins.datasets.options import check_count, check_noise
from ordbench_plugins.datasets.published import citation

MIXTURE_RANKS = 5


def seeded_generator(n_samples: int, noise: float, seed: int) -> np.random.Generator:
    """Checks the keys that all generators share."""
    check_count("n_samples", n_samples, least=10)
    check_count("seed", seed, least=0)
    check_noise(noise)
    return np.random.default_rng(seed)


def diabetes(bins: int | None = 5, binning: str = "frequency", costs: Any = None) -> Dataset:
    from sklearn.datasets import load_diabetes

    features, target = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    dataset = Dataset(
        features,
        target.to_numpy(float),
        target="progression",
        credit="Efron, Hastie, Johnstone and Tibshirani; scikit-learn's copy",
        citation=citation("efron2004"),
    )
    return with_costs(binned(dataset, bins, binning), costs)


def gaussian_mixture(
    n_samples: int = 2000,
    n_features: int = 2,
    noise: float = 0.35,
    seed: int = 0,
    costs: Any = None,
) -> Dataset:
    """Five equally frequent ranks, each drawn from two Gaussians with deviation `noise`.

    The centres lie one unit apart along the two arms of a V, so no linear model orders both arms.
    Features after the second are noise.
    """
    rng = seeded_generator(n_samples, noise, seed)
    check_count("n_features", n_features, least=2)
    ranks = rng.permutation(n_samples) % MIXTURE_RANKS
    arm = rng.choice([-1, 1], n_samples)
    X = rng.normal(scale=noise, size=(n_samples, n_features))
    X[:, 0] += arm * (ranks + 1) * np.sin(np.pi / 3)
    X[:, 1] += (ranks + 1) * np.cos(np.pi / 3)
    classes = list(range(1, MIXTURE_RANKS + 1))
    return with_costs(Dataset(X, ranks, classes=classes, target="rank"), costs)


def friedman1(
    n_samples: int = 2000,
    n_features: int = 10,
    noise: float = 1.0,
    seed: int = 0,
    bins: int | None = 10,
    binning: str = "frequency",
    costs: Any = None,
) -> Dataset:
    from sklearn.datasets import make_friedman1

    rng = seeded_generator(n_samples, noise, seed)
    check_count("n_features", n_features, least=5)
    X, truth = make_friedman1(n_samples, n_features, random_state=int(rng.integers(2**32)))
    y = truth + rng.normal(scale=noise, size=n_samples)
    dataset = Dataset(X, y, truth=truth, credit="Friedman", citation=citation("friedman1991"))
    return with_costs(binned(dataset, bins, binning), costs)


def specs() -> Iterator[DatasetSpec]:
    yield DatasetSpec("diabetes", diabetes, "Disease progression, 442 x 10, bundled")
    yield DatasetSpec("gaussian_mixture", gaussian_mixture, "Five ranks of two Gaussians each")
    yield DatasetSpec("friedman1", friedman1, "Friedman's first function, with noise")
