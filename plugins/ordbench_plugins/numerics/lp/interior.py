"""A dense interior-point method (Mehrotra's), which finds the rows and columns that matter.

A penalty is a hinge too: p |beta| = 2 p max(0, -beta) + p beta. So with M the signed rows of the
loss above one unit row for each penalised column, the LP and its dual are

    min  tilt' beta + cost' max(0, margin - M beta)
    max  margin' a   s.t.  M' a = tilt,  0 <= a <= cost
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.linalg.blas import dgemv, dsyrk
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from ordbench_plugins.numerics.lp.loss import Loss

_TO_BOUNDARY = 0.995
# Under this relative gap the normal equations lose digits, which one more solve wins back.
_REFINE_BELOW = 1e-5
_OPPOSITE = np.array([[1.0], [-1.0]])


class Restricted:
    """The LP on some columns. `atoms` holds one a row: the free ones, then those with `penalty`."""

    def __init__(self, atoms: np.ndarray, penalty: np.ndarray, loss: Loss) -> None:
        self.atoms, self.penalty, self.loss = atoms, penalty, loss
        self.n_free = len(atoms) - len(penalty)
        self.n_hinges = loss.sign.size
        self.tilt = np.concatenate([np.zeros(self.n_free), penalty])

    @cached_property
    def cost(self) -> np.ndarray:
        return np.concatenate([*[self.loss.cost] * len(self.loss.sign), 2 * self.penalty])

    @cached_property
    def margin(self) -> np.ndarray:
        return np.concatenate([self.loss.margin.ravel(), np.zeros(len(self.penalty))])

    def objective(self, beta: np.ndarray) -> float:
        return self.loss(dgemv(1.0, self.atoms.T, beta)) + float(self.tilt @ np.abs(beta))

    def forward(self, beta: np.ndarray) -> np.ndarray:
        """M beta."""
        f = dgemv(1.0, self.atoms.T, beta)
        return np.concatenate([(self.loss.sign * f).ravel(), beta[self.n_free :]])

    def pull(self, a: np.ndarray) -> np.ndarray:
        """The dual variable u of each row."""
        return self.loss.pull(a[: self.n_hinges])

    def backward(self, a: np.ndarray) -> np.ndarray:
        """M' a."""
        result = dgemv(1.0, self.atoms.T, self.pull(a), trans=1)
        result[self.n_free :] += a[self.n_hinges :]
        return result

    def factor(self, weight: np.ndarray) -> np.ndarray:
        """An upper triangular R with R' R = M' diag(weight) M."""
        rows = weight[: self.n_hinges].reshape(self.loss.sign.shape).sum(axis=0)
        diagonal = np.concatenate([np.zeros(self.n_free), weight[self.n_hinges :]])
        scaled = (self.atoms * np.sqrt(rows)).T
        gram = dsyrk(1.0, scaled, trans=1)
        gram[np.diag_indices_from(gram)] += diagonal
        upper, failed = dpotrf(gram, overwrite_a=True, clean=False)
        if failed:  # forming the product squared the condition number
            stacked = np.vstack([scaled, np.diag(np.sqrt(diagonal))])
            upper = qr(stacked, mode="r", overwrite_a=True, check_finite=False)[0][: len(gram)]
        return upper


@dataclass(frozen=True)
class Point:
    """`dual` holds a and cost - a; `slack` holds how far each hinge is cleared, and missed."""

    beta: np.ndarray
    dual: np.ndarray
    slack: np.ndarray

    @property
    def gap(self) -> float:
        return float(np.einsum("ij,ij->", self.dual, self.slack))

    @property
    def weight(self) -> np.ndarray:
        """How stiffly each hinge holds beta in a Newton step."""
        ratio = self.slack / self.dual
        return 1 / (ratio[0] + ratio[1])


def leverages(lp: Restricted, point: Point) -> np.ndarray:
    """How much of a dimension each penalised column holds: s alike ones in use have 1 / s each."""
    weight = point.weight
    inverse = np.triu(dtrtri(lp.factor(weight), overwrite_c=True)[0][lp.n_free :, lp.n_free :])
    return (1 - weight[lp.n_hinges :] * np.einsum("ij,ij->i", inverse, inverse)).clip(0.0, 1.0)


def starting_point(lp: Restricted, beta: np.ndarray, multipliers: np.ndarray) -> Point:
    """A point at `beta` and the rows' `multipliers`, with no product much below the mean."""
    pull = lp.atoms[lp.n_free :] @ lp.pull(multipliers)
    limit = (1 - 1e-10) * lp.penalty
    a = np.concatenate([multipliers, lp.penalty - pull.clip(-limit, limit)])
    dual = np.maximum([a, lp.cost - a], 1e-14 * lp.cost)
    slack = np.maximum(_OPPOSITE * (lp.forward(beta) - lp.margin), 0.0)
    product = np.mean(dual * slack)
    return Point(beta, dual, slack + np.maximum((product / dual - slack).max(axis=0), 0.0))


def step(lp: Restricted, point: Point) -> Point:
    """One predictor and corrector."""
    beta, dual, slack = point.beta, point.dual, point.slack
    ratio, weight = slack / dual, point.weight
    upper = lp.factor(weight)
    missed = lp.margin - lp.forward(beta)
    residual = lp.tilt - lp.backward(dual[0])

    def direction(aim: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Newton step towards slack = aim."""
        push = missed + aim[0] - aim[1]
        d_beta = dpotrs(upper, lp.backward(weight * push) - residual)[0]
        d_dual = _OPPOSITE * (weight * (push - lp.forward(d_beta)))
        return d_beta, d_dual, aim - slack - ratio * d_dual

    _, d_dual, d_slack = direction(np.zeros_like(dual))
    predicted = Point(
        beta, dual + _reach(dual, d_dual) * d_dual, slack + _reach(slack, d_slack) * d_slack
    )
    product = (predicted.gap / point.gap) ** 3 * point.gap / dual.size
    d_beta, d_dual, d_slack = direction((product - d_dual * d_slack) / dual)
    if point.gap < _REFINE_BELOW * (lp.margin @ dual[0]):
        correction = dpotrs(upper, lp.backward(d_dual[0]) - residual)[0]
        change = _OPPOSITE * (weight * lp.forward(correction))
        d_beta, d_dual, d_slack = d_beta + correction, d_dual - change, d_slack + ratio * change
    primal_length = _TO_BOUNDARY * _reach(slack, d_slack)
    dual_length = _TO_BOUNDARY * _reach(dual, d_dual)
    return Point(
        beta + primal_length * d_beta, dual + dual_length * d_dual, slack + primal_length * d_slack
    )


def _reach(values: np.ndarray, change: np.ndarray) -> float:
    """The longest step, up to 1, that keeps `values` positive."""
    return -1 / min((change / values).min(), -1.0)
