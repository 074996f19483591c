"""The two ways to use several kernels: in one LP, or in one LP each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from ordbench_plugins.numerics.lp.dictionary import Dictionary, Group
from ordbench_plugins.numerics.lp.free import FreeBasis
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.problem import require_room, room_for
from ordbench_plugins.numerics.lp.simplex import Start
from ordbench_plugins.numerics.lp.solve import Settings, solve

PENALTY = 0.5


@dataclass(frozen=True)
class Model:
    """For each kernel, the functions kept and their coefficients; `theta` is for the user's.

    The rows `edge` lie on the bends of the loss, and `u` is the dual, if they are known.
    """

    groups: list[Group]
    coefficients: list[np.ndarray]
    theta: np.ndarray
    intercept: float
    fitted: np.ndarray
    edge: np.ndarray
    u: np.ndarray | None
    objective: float
    gap: float
    converged: bool
    n_steps: int
    theta_penalty: float = 0.0

    @property
    def size(self) -> int:
        return sum(map(len, self.groups))

    def start(self, *, penalised: bool) -> Start:
        """Where an LP starts that has these functions as its first columns, or as free ones."""
        return Start(self.fitted, self.edge, np.arange(self.size if penalised else 0), self.u)

    def after(self, before: "Model") -> "Model":
        """This model, answering for the LPs that led to it too."""
        return replace(
            self,
            gap=max(before.gap, self.gap),
            converged=before.converged and self.converged,
            n_steps=before.n_steps + self.n_steps,
        )


def fit_jointly(
    groups: Sequence[Group], admissible: np.ndarray, loss: Loss, settings: Settings
) -> Model:
    penalty = np.full(sum(map(len, groups)), PENALTY)
    return fit_lp([], groups, penalty, admissible, loss, settings)


def fit_in_stages(
    groups: Sequence[Group],
    admissible: np.ndarray,
    loss: Loss,
    settings: Settings,
    theta_penalty: float,
) -> Model:
    """One LP a kernel, each of which refits the functions that the earlier ones kept."""
    model = fit_jointly(groups[:1], admissible, loss, settings)
    for group in groups[1:]:
        penalty, start = np.full(len(group), PENALTY), model.start(penalised=theta_penalty > 0)
        free, penalised = model.groups, [group]
        if theta_penalty:
            penalty = np.concatenate([np.full(model.size, theta_penalty), penalty])
            free, penalised = [], [*model.groups, group]
        stage = fit_lp(free, penalised, penalty, admissible, loss, settings, start)
        model = replace(stage.after(model), theta_penalty=theta_penalty)
    return model


def fit_lp(
    free: Sequence[Group],
    penalised: Sequence[Group],
    penalty: np.ndarray,
    admissible: np.ndarray,
    loss: Loss,
    settings: Settings,
    start: Start | None = None,
) -> Model:
    """Solve one LP, with a `penalty` for each function of the groups `penalised`."""
    bounds = list(accumulate([len(admissible), *map(len, free)]))
    require_room(2 * bounds[-1], len(loss.cost))
    capacity = room_for(len(loss.cost)) or 0
    basis = FreeBasis(np.vstack([admissible, *(group.values() for group in free)]), capacity)
    dictionary = Dictionary(penalised, penalty)
    solution = solve(dictionary, basis, loss, settings, start)
    theta, *refitted = (solution.theta[first:end] for first, end in pairwise([0, *bounds]))
    groups, coefficients = [*free, *dictionary.groups], [*refitted, *solution.beta]
    return Model(
        [group.subset(beta != 0) for group, beta in zip(groups, coefficients, strict=True)],
        [beta[beta != 0] for beta in coefficients],
        theta,
        solution.intercept,
        solution.fitted,
        solution.edge,
        solution.u,
        solution.objective,
        solution.gap,
        solution.converged,
        solution.n_steps,
    )
