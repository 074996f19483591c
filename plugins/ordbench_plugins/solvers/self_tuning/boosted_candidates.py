"""Boosted trees as a candidate."""

from typing import Any

import numpy as np

from ordbench_plugins.numerics.blocks import thread_count
from ordbench_plugins.numerics.boosting import (
    Run,
    grow_while_it_pays,
    load_lightgbm,
    with_matrix_interface,
)
from ordbench_plugins.numerics.held_out import Fold, Sample
from ordbench_plugins.solvers.self_tuning.members import Candidate, Member

_MOST_ROUNDS = (500, 2000)  # one for each row, within these bounds
_ROUNDS_UNCHECKED = 100
_FINISHING_SHARE = 0.25
_CELLS_WORTH_THREADS = 100_000


def tree_settings(n_rows: int) -> dict[str, Any]:
    """More rows carry larger trees and longer steps."""
    return {
        "learning_rate": float(np.clip(0.05 * (n_rows / 20_000) ** 0.3, 0.05, 0.12)),
        "num_leaves": int(np.clip(n_rows**0.5 / 2, 6, 255)),
        "min_child_samples": int(np.clip(n_rows**0.5 / 5, min(1 + n_rows // 15, 3), 20)),
        "colsample_bynode": 1.0,
        "subsample": 0.8 if n_rows < 20_000 else 1.0,
        "reg_lambda": 1.0,
    }


def boosted_candidate(
    name: str,
    sample: Sample,
    nominal: list[int],
    settings: dict[str, Any],
    rng: np.random.Generator,
    *,
    most_rounds: int | None = None,
) -> Candidate:
    """One run for each fold, which the held-out rows stop and then join. The model is their mean.

    With times one new run of as many rounds takes their place, since the latest rows matter most.
    """
    params = {
        **settings,
        "objective": "none",
        "subsample_freq": 1,
        "min_data_per_group": settings["min_child_samples"],
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "num_threads": thread_count() if sample.X.size > _CELLS_WORTH_THREADS else 1,
        # Otherwise LightGBM times two ways of building histograms, and results can vary.
        "force_row_wise": True,
        "deterministic": True,
        "verbose": -1,
    }
    X = with_matrix_interface(sample.X)
    data = load_lightgbm().Dataset(X, sample.ranks, categorical_feature=nominal, params=params)

    def start(fold: Fold) -> Run:
        return Run(sample, fold, data, {**params, "seed": int(rng.integers(2**31))})

    runs = [start(fold) for fold in sample.folds]
    rounds = most_rounds or _ROUNDS_UNCHECKED
    if runs:
        limit = most_rounds or np.clip(len(sample.ranks), *_MOST_ROUNDS)
        rounds = grow_while_it_pays(runs, max(int(limit / (1 + _FINISHING_SHARE)), 1))
    held = np.vstack([np.empty((0, sample.n_classes - 1)), *(run.held_margins() for run in runs)])

    def finish() -> Member:
        final, more = runs, int(_FINISHING_SHARE * rounds)
        if sample.timed or not runs:
            everyone = Fold(np.arange(len(sample.ranks)), np.empty(0, dtype=int))
            final, more = [start(everyone)], rounds + more * bool(runs)
        for run in final:
            run.admit_all_rows()
            run.grow(more)
        thresholds = np.mean([run.thresholds for run in final], axis=0)
        boosters = [run.booster.free_dataset() for run in final]
        return {"name": name, "thresholds": thresholds, "boosters": boosters}

    return Candidate(name, held, finish)
