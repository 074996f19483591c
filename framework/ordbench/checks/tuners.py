"""What the harness relies on in a tuner."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordbench.checks.check import Check, expect, require_keys
from ordbench.errors import InputError
from ordbench.protocol.recipe import Tuning
from ordbench.space import Choice, LinearRange, LogRange, Params, SearchSpace, absolute
from ordbench.specs import TunerSpec

SPACE: SearchSpace = {
    "size": LogRange(1, 1e4, integer=True),
    "shift": LinearRange(-1, 1),
    "way": Choice(["a", "b"]),
}


@dataclass
class Bowl:
    """An `Evaluate` whose best is near size 30 and shift 0.3. Above `most` a candidate raises."""

    most: float = math.inf
    n_folds: int = 3
    n_rows: int = 100

    def __call__(
        self, candidates: Sequence[Params], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        return np.array(
            [math.nan if self.raised(params) else _loss(params) for params in candidates]
        )

    each = __call__

    def raised(self, params: Params) -> bool:
        return bool(params["size"] > self.most)


def tuner_checks(spec: TunerSpec, keys: Mapping[str, Any]) -> list[Check]:
    if spec.unavailable or spec.search is None:
        raise InputError(
            f"tuning={spec.name} cannot be checked: {spec.unavailable or 'it has no search'}"
        )
    require_keys(spec.name, spec.search, None, None, None, **keys)
    functions = [finds_a_low_loss, is_deterministic_under_a_seed, goes_round_candidates_that_raise]
    return [Check(f"{spec.name} (tuner)", check, Tuning(spec, keys)) for check in functions]


def _loss(params: Params) -> float:
    return float(math.log10(params["size"] / 30) ** 2 + (params.get("shift", 0.3) - 0.3) ** 2)


def _search(tuning: Tuning, bowl: Bowl) -> Params | None:
    spec, keys = tuning.spec, tuning.keys
    assert spec.search
    return spec.search(
        absolute(spec.space(SPACE, **keys) if spec.space else SPACE, 1), bowl, 0, **keys
    )


def finds_a_low_loss(tuning: Tuning) -> None:
    best = _search(tuning, Bowl())
    expect(best and _loss(best) < 0.6, f"it chose {best}, where size 30 and shift 0.3 are best")


def is_deterministic_under_a_seed(tuning: Tuning) -> None:
    same = _search(tuning, Bowl()) == _search(tuning, Bowl())
    expect(same, "two searches differ: draw from the seed it is given")


def goes_round_candidates_that_raise(tuning: Tuning) -> None:
    best = _search(tuning, Bowl(most=20))
    expect(
        best and best["size"] <= 20, f"it chose {best}, though sizes above 20 have a loss of NaN"
    )
    _search(tuning, Bowl(most=0))
