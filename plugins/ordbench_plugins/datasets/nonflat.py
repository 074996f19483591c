"""Functions of one variable with both steep and flat parts, where one kernel width is too few."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ordbench import Dataset, DatasetSpec
from ordbench_plugins.datasets.offline import seeded_generator
from ordbench_plugins.datasets.published import citation

# Donoho and Johnstone (1994), Table 1.
_KNOTS = np.array([0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81])
_BLOCK_STEPS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2])
_BUMP_HEIGHTS = np.array([4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2])
_BUMP_WIDTHS = np.array([5, 5, 6, 10, 10, 30, 10, 10, 5, 8, 5]) / 1000


def doppler(x: np.ndarray) -> np.ndarray:
    return np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05))


def heavisine(x: np.ndarray) -> np.ndarray:
    return 4 * np.sin(4 * np.pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x)


def blocks(x: np.ndarray) -> np.ndarray:
    return np.heaviside(x[:, None] - _KNOTS, 0.5) @ _BLOCK_STEPS


def bumps(x: np.ndarray) -> np.ndarray:
    return (1 + np.abs(x[:, None] - _KNOTS) / _BUMP_WIDTHS) ** -4 @ _BUMP_HEIGHTS


def chirp(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * x**4) + x


def sine_peak(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * x) + 2 * np.exp(-30 * x**2)


def sine_sinc(x: np.ndarray) -> np.ndarray:
    # numpy's sinc(t) is sin(pi t) / (pi t).
    return np.sin(x) + np.sinc(2 * (x - 5))


@dataclass(frozen=True)
class Curve:
    function: Callable[[np.ndarray], np.ndarray]
    interval: tuple[float, float]
    noise: float
    description: str

    def spec(self) -> DatasetSpec:
        def load(n_samples: int = 1000, noise: float = self.noise, seed: int = 0) -> Dataset:
            rng = seeded_generator(n_samples, noise, seed)
            x = rng.uniform(*self.interval, size=n_samples)
            truth = self.function(x)
            y = truth + rng.normal(scale=noise, size=n_samples)
            dataset = Dataset(x[:, None], y, truth=truth, train_size=n_samples // 5)
            if self.function not in (doppler, heavisine, blocks, bumps):
                return dataset
            return replace(dataset, credit="Donoho and Johnstone", citation=citation("donoho1994"))

        return DatasetSpec(self.function.__name__, load, self.description)


# The noise of Donoho and Johnstone's four is a seventh of the function's deviation, as theirs is.
CURVES = (
    Curve(doppler, (0, 1), 0.04, "Oscillation that quickens towards 0"),
    Curve(heavisine, (0, 1), 0.42, "A sine with two jumps"),
    Curve(blocks, (0, 1), 0.27, "Eleven steps"),
    Curve(bumps, (0, 1), 0.095, "Eleven sharp peaks"),
    Curve(chirp, (0, 1), 0.1, "sin(2 pi x^4) + x"),
    Curve(sine_peak, (-2, 2), 0.1, "sin 2x + 2 exp(-30 x^2)"),
    Curve(sine_sinc, (0, 10), 0.1, "sin x + sinc(2 pi (x - 5))"),
)


def specs() -> Iterator[DatasetSpec]:
    return (curve.spec() for curve in CURVES)
