"""Fitting a metric by the likelihood of a Gaussian process on the ranks, in small batches."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri
from scipy.special import expit

from ordbench_plugins.numerics.compiled import compiled
from ordbench_plugins.numerics.kernels import Kernel

_BATCH_ROWS = 300
_STEPS = 30
_LEARNING_RATE = 0.2
_SCALE_SPREAD = 0.17  # of the prior on log scales, a Student t with two degrees of freedom
_LOG_NOISE_RANGE = (-9.0, 4.0)
_LEAST_VARIANCE = 0.003  # whitening stretches no direction further than this one

Views = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Metric:
    """Maps a row to ((1 - warp) standard + warp quantile) * scale @ mixing, where gamma is 1."""

    warp: np.ndarray
    scale: np.ndarray
    mixing: np.ndarray | None

    def blend(self, standard: np.ndarray, quantile: np.ndarray) -> np.ndarray:
        return standard + self.warp * (quantile - standard)

    def __call__(self, standard: np.ndarray, quantile: np.ndarray) -> np.ndarray:
        scaled = self.blend(standard, quantile) * self.scale
        return scaled if self.mixing is None else scaled @ self.mixing


def learn_metric(
    kernel: Kernel,
    views: Views,
    target: np.ndarray,
    weight: np.ndarray,
    rng: np.random.Generator,
    *,
    hasty: bool = False,
) -> tuple[Metric, float, float]:
    """Return the metric, and the variances of the signal and of the noise. `weight` averages 1."""
    n, d = views[0].shape
    # The L1 distance depends on the axes themselves, so its mixing is far quicker to fit noise.
    mixes = d > 1 and n >= (20 if kernel.name == "laplacian" else 2) * d * d
    whitening = _whitening(views) if mixes else None
    steps = _STEPS * 3 // 2 if n > 5 * _BATCH_ROWS and not hasty else _STEPS
    target = target - np.average(target, weights=weight)
    scale = 0.4 / d if kernel.name == "laplacian" else 0.3 / d**0.5
    # log noise ratio, log scales, logits of the warps, and the share of each whitened feature
    theta = np.concatenate([[np.log(0.1)], np.full(d, np.log(scale)), np.zeros(d + mixes * d * d)])
    rates = _LEARNING_RATE * np.where(np.arange(len(theta)) <= 2 * d, 1.0, 0.25)
    first, second, signals = np.zeros(len(theta)), np.zeros(len(theta)), []
    for step in range(steps):
        rows = _batch(views, _unpack(theta, whitening), step % 2 == 1, rng)
        batch = (views[0][rows], views[1][rows])
        gradient, signal = _gradient(kernel, theta, whitening, batch, target[rows], weight[rows])
        gradient = gradient * n / len(rows) + _prior_gradient(theta, n, d)
        signals.append(signal)
        # Adam, slowing to a halt over the second half
        first, second = 0.7 * first + 0.3 * gradient, 0.95 * second + 0.05 * gradient**2
        direction = (
            first / (1 - 0.7 ** (step + 1)) / np.sqrt(second / (1 - 0.95 ** (step + 1)) + 1e-12)
        )
        theta -= rates * min(1, 2 * (1 - step / steps)) * direction
        theta[0] = np.clip(theta[0], *_LOG_NOISE_RANGE)
    signal = float(np.mean(signals[-steps // 5 :]))
    return _unpack(theta, whitening), signal, signal * float(np.exp(theta[0]))


def _whitening(views: Views) -> np.ndarray:
    """Mixing whitened features brings a small difference of two large ones within reach."""
    variances, axes = np.linalg.eigh(np.cov(views[1].T))
    return axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE)) @ axes.T


def _unpack(theta: np.ndarray, whitening: np.ndarray | None) -> Metric:
    d = len(theta) // 2 if whitening is None else len(whitening)
    log_scale, logit, shares = np.split(theta[1:], [d, 2 * d])
    scale, mixing = np.exp(log_scale), None
    if whitening is not None:
        mixing = np.eye(d) + (whitening * scale / scale[:, None]) @ shares.reshape(d, d)
    return Metric(expit(logit), scale, mixing)


def _batch(views: Views, metric: Metric, local: bool, rng: np.random.Generator) -> np.ndarray:
    """Random rows show the broad shape. A row's neighbours show detail at the data's density."""
    n, size = len(views[0]), _BATCH_ROWS
    if n <= size:
        return np.arange(n)
    if not local:
        return rng.choice(n, size, replace=False)
    points = metric(*views)
    points -= points[rng.integers(n)]
    return np.argpartition(np.einsum("ij,ij->i", points, points), size)[:size]


def _gradient(
    kernel: Kernel,
    theta: np.ndarray,
    whitening: np.ndarray | None,
    views: Views,
    target: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The gradient of the negative log-likelihood, and the best signal variance."""
    metric = _unpack(theta, whitening)
    blended, scale = metric.blend(*views), metric.scale
    by_points, by_noise, signal = _by_points(
        kernel, metric(*views), np.exp(theta[0]) / weight, target
    )
    by_scale, by_shares, by_scaled = (blended * by_points).sum(axis=0), np.empty(0), by_points
    if whitening is not None and metric.mixing is not None:
        by_mixed = whitening @ (blended.T @ by_points)
        by_scale += (by_mixed * theta[-by_mixed.size :].reshape(by_mixed.shape)).sum(axis=1)
        by_shares, by_scaled = (scale[:, None] * by_mixed).ravel(), by_points @ metric.mixing.T
    by_warp = (by_scaled * (views[1] - views[0])).sum(axis=0) * scale
    by_logit = by_warp * metric.warp * (1 - metric.warp)
    return np.concatenate([[by_noise], by_scale * scale, by_logit, by_shares]), signal


def _by_points(
    kernel: Kernel, points: np.ndarray, noise: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The gradient by the points and by the log noise ratio, and the best signal variance."""
    columns = kernel.columns(points)
    if kernel.name == "laplacian":
        covariance = columns(points)
        slope = -covariance
    else:
        covariance, slope = columns.with_slope(points)
    covariance += 1.0  # an unknown mean
    covariance.flat[:: len(points) + 1] += noise + 1e-6
    lower = dpotri(dpotrf(covariance.T, lower=True, overwrite_a=True)[0], lower=True)[0]
    sensitivity = lower + lower.T
    sensitivity.flat[:: len(points) + 1] /= 2
    solved = sensitivity @ target
    signal = max(solved @ target / len(target), 1e-6)
    sensitivity -= np.outer(solved / signal, solved)
    by_noise = sensitivity.diagonal() @ noise / 2
    sensitivity *= slope
    if kernel.name == "laplacian":
        by_points = _signed_sums(np.ascontiguousarray(sensitivity), points.T.copy())
    else:
        by_points = 2 * (sensitivity.sum(axis=1)[:, None] * points - sensitivity @ points)
    return by_points, by_noise, signal


@compiled
def _signed_sums(factors: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For row i and feature k, the sum over rows j of factors[i, j] sign(x_ik - x_jk)."""
    sums = np.empty((len(factors), len(features)))
    for i in range(len(factors)):
        for k in range(len(features)):
            total, own = 0.0, features[k, i]
            for j in range(len(factors)):
                other, factor = features[k, j], factors[i, j]
                total += (factor if own > other else 0.0) - (factor if own < other else 0.0)
            sums[i, k] = total
    return sums


def _prior_gradient(theta: np.ndarray, n: int, d: int) -> np.ndarray:
    """Scales cling to their median, under a heavy-tailed prior that lets clear cases go."""
    log_scale, logit, shares = np.split(theta[1:], [d, 2 * d])
    apart = log_scale - np.median(log_scale)
    pull = 3 * apart / (2 * _SCALE_SPREAD**2 + apart**2)
    mixing_variance = 0.1 * min(n / 5000, 2)
    return np.concatenate([[0.0], pull - pull.mean(), logit / 4, shares / mixing_variance])
