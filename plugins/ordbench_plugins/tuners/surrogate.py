"""A Gaussian process that turns noisy one-fold losses into a smooth cross-validation surface.

    loss(point, fold) = surface(point) + offset(fold) + deviation(point, fold) + noise

scikit-learn's has no kernel for the folds, and takes longer to fit than the solvers being tuned.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ordbench_plugins.tuners.lattice import STEPS

# Log-normal priors. Lengths are in ranges; the variances are relative to the surface's.
LENGTH_PRIOR = (np.log(0.7), 0.5)
CHOICE_LENGTH_PRIOR = (np.log(2.0), 0.7)
DEVIATION_PRIOR = (np.log(0.05), 1.5)
NOISE_PRIOR = (np.log(0.02), 1.5)
OFFSET_PRIOR = (np.log(0.3), 1.5)
PROPOSALS = 16


@dataclass(frozen=True, eq=False)
class Belief:
    """The surface at some points: its mean, and its covariance."""

    mean: np.ndarray
    covariance: np.ndarray
    noise: float


class Surrogate:
    def __init__(self, ordered: np.ndarray, rng: np.random.Generator) -> None:
        self._ordered, self._rng = ordered, rng
        lengths = [LENGTH_PRIOR if is_range else CHOICE_LENGTH_PRIOR for is_range in ordered]
        priors = np.array([*lengths, DEVIATION_PRIOR, NOISE_PRIOR, OFFSET_PRIOR])
        self._prior_mean, self._prior_spread = priors.T
        self._logs = self._prior_mean

    def fit(self, points: np.ndarray, folds: np.ndarray, losses: np.ndarray) -> None:
        """Take one step of random search on the hyperparameters, from where the last fit ended."""
        self._points = points
        warped = _warp(losses)
        moves = self._rng.normal(size=(PROPOSALS, len(self._logs))) * self._prior_spread / 2
        moves[0] = 0
        proposals = self._logs + moves
        values = np.exp(proposals)
        surface = _matern(self._distances(points, points), values[:, :-3])
        deviation, noise, offset = values[:, -3:].T[..., None, None]
        same_fold = folds[:, None] == folds
        factors = np.linalg.cholesky(
            surface + same_fold * (deviation * surface + offset) + noise * np.eye(len(points))
        )
        whitened = [
            scipy.linalg.solve_triangular(L, warped, lower=True, check_finite=False)
            for L in factors
        ]
        variances = np.mean(np.square(whitened), axis=1) + 1e-12
        surprise = (
            len(points) / 2 * np.log(variances)
            + np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
            + np.square((proposals - self._prior_mean) / self._prior_spread).sum(axis=1) / 2
        )
        best = np.argmin(surprise)
        self._logs, self._factor, self._variance = proposals[best], factors[best], variances[best]
        self._weights = scipy.linalg.cho_solve((self._factor, True), warped)

    def predict(self, points: np.ndarray) -> Belief:
        *lengths, deviation, noise, _ = np.exp(self._logs)
        cross = _matern(self._distances(self._points, points), np.array([lengths]))[0]
        prior = _matern(self._distances(points, points), np.array([lengths]))[0]
        explained = scipy.linalg.solve_triangular(self._factor, cross, lower=True)
        return Belief(
            self._weights @ cross,
            self._variance * (prior - explained.T @ explained),
            self._variance * (deviation + noise),
        )

    def _distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Squared, one matrix for each parameter."""
        steps = first.T[:, :, None] - second.T[:, None, :]
        return np.where(self._ordered[:, None, None], np.square(steps / STEPS), steps != 0)


def _matern(squared_distances: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Matern 5/2 matrices, one for each row of lengths."""
    r = np.sqrt(np.tensordot(5 / lengths**2, squared_distances, axes=1))
    return (1 + r + r * r / 3) * np.exp(-r)


def _warp(losses: np.ndarray) -> np.ndarray:
    """Standardise, with the bad losses squeezed together so that they hide no detail of the good.

    A candidate without a loss counts as a little worse than the worst. The result is shifted so
    that unexplored ground is expected to be worse than most of what has been seen.
    """
    known = np.isfinite(losses)
    if not known.any():
        return np.zeros(len(losses))
    excess = losses[known] - losses[known].min()
    warped = np.log1p(excess / (np.median(excess) or excess.max() or 1.0))
    filled = np.full(len(losses), warped.max() + 0.5)
    filled[known] = warped
    return (filled - np.quantile(filled, 0.8)) / (filled.std() or 1.0)
