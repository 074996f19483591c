"""Registers the kernel ordinal solvers."""

from collections.abc import Iterator

from ordbench import LogRange, SolverSpec, Task, hookimpl
from ordbench_plugins.solvers.sparse_specs import WIDTHLESS_KERNELS

_PACKAGE = "ordbench_plugins.solvers"
_NO_WIDTH = {"kernel": WIDTHLESS_KERNELS}
_GAMMA = LogRange(0.01, 3.0, limits=(1e-4, 300.0), per_feature=True, unless=_NO_WIDTH)
_SPACE = {"gamma": _GAMMA, "C": LogRange(0.1, 100.0, limits=(1e-3, 1e4))}
_OCVM_SPACE = {"gamma": _GAMMA, "C": LogRange(0.03, 30.0, limits=(1e-4, 1e4))}
# A sphere's C acts like a hyperplane's C times (q - 1) / 2.
_SPHERE_SPACE = {"gamma": _GAMMA, "C": LogRange(1.0, 1000.0, limits=(1e-2, 1e5))}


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
        )
        yield SolverSpec(
            f"sphere_{short}",
            f"{_PACKAGE}.SphereSVOR",
            _SPHERE_SPACE,
            {"constraints": constraints},
            [Task.ORDINAL],
            f"Concentric spheres with {constraints} radius constraints (a reconstruction)",
        )
    yield SolverSpec(
        "ocvm",
        f"{_PACKAGE}.OCVM",
        _OCVM_SPACE,
        tasks=[Task.ORDINAL],
        description="The Ordinal-Class Core Vector Machine's problem, solved to a stated gap",
        max_tune_size=12_000,  # its basis can afford them, and more rows favour a narrower kernel
    )
    yield SolverSpec(
        "ocvm_coreset",
        f"{_PACKAGE}.OCVM",
        _OCVM_SPACE,
        {"algorithm": "coreset"},
        [Task.ORDINAL],
        "OCVM's Algorithm 1 as printed; on noisy data it stops far from the optimum",
    )
