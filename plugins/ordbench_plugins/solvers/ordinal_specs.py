"""Registers the kernel ordinal solvers."""

from collections.abc import Iterator
from typing import Any

from ordbench import LogRange, SolverSpec, Task, hookimpl
from ordbench_plugins.solvers.sparse_specs import WIDTHLESS_KERNELS

_PACKAGE = "ordbench_plugins.solvers"
_NO_WIDTH = {"kernel": WIDTHLESS_KERNELS}
_GAMMA = LogRange(0.01, 3.0, limits=(1e-4, 300.0), per_feature=True, unless=_NO_WIDTH)
_SPACE = {"gamma": _GAMMA, "C": LogRange(0.1, 100.0, limits=(1e-3, 1e4))}
_OCVM_SPACE = {"gamma": _GAMMA, "C": LogRange(0.03, 30.0, limits=(1e-4, 1e4))}
# A sphere's C acts like a hyperplane's C times (q - 1) / 2.
_SPHERE_SPACE = {"gamma": _GAMMA, "C": LogRange(1.0, 1000.0, limits=(1e-2, 1e5))}

_NARROWING = 1 / 8

CHU_AND_KEERTHI = """@article{chu2007support,
  author = {Chu, Wei and Keerthi, S. Sathiya},
  title = {Support Vector Ordinal Regression},
  journal = {Neural Computation},
  volume = {19},
  number = {3},
  pages = {792--815},
  year = {2007}
}"""
SHEVADE_AND_CHU = """@inproceedings{shevade2006minimum,
  author = {Shevade, Shirish K. and Chu, Wei},
  title = {Minimum Enclosing Spheres Formulations for Support Vector Ordinal Regression},
  booktitle = {Sixth International Conference on Data Mining (ICDM)},
  pages = {1054--1058},
  year = {2006}
}"""
GU_WANG_AND_LI = """@article{gu2010ordinal,
  author = {Gu, Bin and Wang, Jian-Dong and Li, Tao},
  title = {Ordinal-Class Core Vector Machine},
  journal = {Journal of Computer Science and Technology},
  volume = {25},
  number = {4},
  pages = {699--708},
  year = {2010}
}"""


def narrow_with_more_rows(params: dict[str, Any], tuned_on: int, fitted_on: int) -> dict[str, Any]:
    """More rows afford a narrower kernel. C stays: dividing it by their number would underfit."""
    if not isinstance(gamma := params.get("gamma"), int | float):
        return params
    return {**params, "gamma": gamma * (fitted_on / tuned_on) ** _NARROWING}


@hookimpl
def ordbench_solvers() -> Iterator[SolverSpec]:
    for short, constraints in (("exc", "explicit"), ("imc", "implicit")):
        yield SolverSpec(
            f"svor_{short}",
            f"{_PACKAGE}.SVOR",
            _SPACE,
            {"constraints": constraints},
            [Task.ORDINAL],
            f"Parallel hyperplanes with {constraints} threshold constraints",
            carry_over=narrow_with_more_rows,
            citation=CHU_AND_KEERTHI,
        )
        yield SolverSpec(
            f"sphere_{short}",
            f"{_PACKAGE}.SphereSVOR",
            _SPHERE_SPACE,
            {"constraints": constraints},
            [Task.ORDINAL],
            f"Concentric spheres with {constraints} radius constraints (a reconstruction)",
            carry_over=narrow_with_more_rows,
            citation=SHEVADE_AND_CHU,
        )
    yield SolverSpec(
        "ocvm",
        f"{_PACKAGE}.OCVM",
        _OCVM_SPACE,
        tasks=[Task.ORDINAL],
        description="The Ordinal-Class Core Vector Machine's problem, solved to a stated gap",
        max_tune_size=12_000,  # its basis can afford them, and more rows favour a narrower kernel
        carry_over=narrow_with_more_rows,
        citation=GU_WANG_AND_LI,
    )
    yield SolverSpec(
        "ocvm_coreset",
        f"{_PACKAGE}.OCVM",
        _OCVM_SPACE,
        {"algorithm": "coreset"},
        [Task.ORDINAL],
        "OCVM's Algorithm 1 as printed; on noisy data it stops far from the optimum",
        citation=GU_WANG_AND_LI,
    )
