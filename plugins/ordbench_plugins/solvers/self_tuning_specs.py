"""Registers the solvers that tune themselves, and so have no search space."""

from collections.abc import Iterator

from ordbench import SolverSpec, Task, hookimpl
from ordbench_plugins.baselines.citations import LIGHTGBM
from ordbench_plugins.solvers.ordinal_specs import CHU_AND_KEERTHI, GU_WANG_AND_LI

_PACKAGE = "ordbench_plugins.solvers"
_THRESHOLD_LOSS = """@inproceedings{rennie2005loss,
  author = {Rennie, Jason D. M. and Srebro, Nathan},
  title = {Loss Functions for Preference Levels: Regression with Discrete Ordered Labels},
  booktitle = {IJCAI Multidisciplinary Workshop on Advances in Preference Handling},
  year = {2005}
}"""


@hookimpl
def ordbench_solvers() -> Iterator[SolverSpec]:
    yield SolverSpec(
        "auto_ordinal",
        f"{_PACKAGE}.AutoOrdinal",
        tasks=[Task.ORDINAL],
        description="Kernel, boosted and linear models, weighed on held-out rows",
        columns="raw",
        citation="\n\n".join([CHU_AND_KEERTHI, GU_WANG_AND_LI, LIGHTGBM]),
    )
    yield SolverSpec(
        "svor_adaptive",
        f"{_PACKAGE}.AdaptiveSVOR",
        tasks=[Task.ORDINAL],
        description="SVOR that learns its features' warps and scales, its kernel and C",
        citation="\n\n".join([CHU_AND_KEERTHI, GU_WANG_AND_LI]),
    )
    yield SolverSpec(
        "ordinal_boost",
        f"{_PACKAGE}.OrdinalBoost",
        tasks=[Task.ORDINAL],
        description="LightGBM's trees with a threshold loss, stopped on held-out rows",
        columns="raw",
        citation="\n\n".join([_THRESHOLD_LOSS, LIGHTGBM]),
    )
