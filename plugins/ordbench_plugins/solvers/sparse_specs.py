"""The sparse kernel solvers as plugins."""

import math

from ordbench import LogRange, SolverSpec, hookimpl

MAX_ROWS = 100_000
# With more features than these, the limit is `MAX_WIDE_ROWS`.
FEW_FEATURES, MAX_WIDE_ROWS = 5, 10_000
INSTEAD = "ocvm for ranks, hist_gradient_boosting for a continuous target, or a subsample"
WIDTHLESS_KERNELS = ("linear", "normalized_linear", "perceptron", "precomputed")

_GAMMA = LogRange(
    0.03, 30, limits=(1e-3, 3e4), per_feature=True, unless={"kernel": WIDTHLESS_KERNELS}
)
_C = LogRange(0.1, 10, limits=(0.01, 100))
_EPSILON = LogRange(0.02, 0.5, limits=(1e-3, 2))

_ZHAO_SUN = """@article{zhao2011multikernel,
  author = {Zhao, Yong-Ping and Sun, Jian-Guo},
  title = {Multikernel semiparametric linear programming support vector regression},
  journal = {Expert Systems with Applications},
  volume = {38},
  number = {3},
  pages = {1611--1618},
  year = {2011}
}"""
_CITATIONS = {
    "lp_svr": r"""@inproceedings{smola1999linear,
  author = {Smola, Alex and Sch{\"o}lkopf, Bernhard and R{\"a}tsch, Gunnar},
  title = {Linear programs for automatic accuracy control in regression},
  booktitle = {Ninth International Conference on Artificial Neural Networks},
  year = {1999}
}""",
    "mk_lp_svr": """@inproceedings{bi2004column,
  author = {Bi, Jinbo and Zhang, Tong and Bennett, Kristin P.},
  title = {Column-generation boosting methods for mixture of kernels},
  booktitle = {Tenth ACM SIGKDD International Conference on Knowledge Discovery and Data Mining},
  year = {2004}
}""",
}


def _memory(n_rows: int, n_features: int) -> float:
    """Up to four working matrices of a column for each row; few features need far fewer."""
    if n_rows > MAX_WIDE_ROWS:  # the fit stops by itself at that size
        return 1.7e9 if n_features <= FEW_FEATURES else math.inf
    columns = n_rows if n_features > 1 else min(n_rows, 3000)
    return 8.0 * n_rows * (4 * columns + 4 * n_features) + min(3e8, 24.0 * n_rows**2)


def _spec(name: str, estimator: str, description: str, **space: LogRange) -> SolverSpec:
    return SolverSpec(
        name=name,
        estimator=f"ordbench_plugins.solvers.{name}.{estimator}",
        search_space=space,
        description=description,
        memory=_memory,
        max_tune_size=1250,
        max_rows=MAX_ROWS,
        instead=INSTEAD,
        citation=_CITATIONS.get(name, _ZHAO_SUN),
    )


@hookimpl
def ordbench_solvers() -> list[SolverSpec]:
    tube = {"C": _C, "epsilon": _EPSILON}
    return [
        _spec("lp_svr", "LPSVR", "Linear programming SVR with one kernel", gamma=_GAMMA, **tube),
        _spec("mk_lp_svr", "MultiKernelLPSVR", "Several kernels in one LP", gammas=_GAMMA, **tube),
        _spec("mslp_svr", "MSLPSVR", "One LP a kernel (a reconstruction)", gammas=_GAMMA, **tube),
        _spec("mslp_svc", "MSLPSVC", "The classification form of mslp_svr", gammas=_GAMMA, C=_C),
    ]
