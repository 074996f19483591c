"""Each baseline's estimator and search space."""

from importlib.metadata import version
from typing import Any

from packaging.version import Version

from ordbench import Choice, LogRange, SolverSpec, Task
from ordbench_plugins.baselines import citations

# Solvers whose time is linear in the rows are tuned on up to this many.
LINEAR_TIME_ROWS = 50_000

GAMMA = LogRange(0.01, 10, limits=(1e-4, 1e3), per_feature=True, unless={"kernel": ["linear"]})
COST = LogRange(0.1, 100, limits=(1e-3, 1e3))
KERNEL_SPACE = {"gamma": GAMMA, "C": COST}
# Wide enough for ranks and for a standardised target.
SVR_SPACE = {**KERNEL_SPACE, "epsilon": LogRange(0.02, 0.5, limits=(1e-3, 2))}
PENALTY = LogRange(1e-3, 1e3, limits=(1e-6, 1e6))
LEARNING_RATE = LogRange(0.01, 0.2, limits=(2e-3, 0.5))
LEAVES = LogRange(4, 64, limits=(2, 256), integer=True)
LEAF_ROWS = LogRange(2, 50, limits=(1, 500), integer=True)
NETWORK_SPACE = {
    "n_hidden": LogRange(5, 50, limits=(1, 200), integer=True),
    "alpha": LogRange(1e-3, 10, limits=(1e-6, 1e3)),
}

ALWAYS = [
    SolverSpec(
        "majority",
        "sklearn.dummy.DummyClassifier",
        params={"strategy": "prior"},
        description="Always the most frequent training class",
    ),
    SolverSpec(
        "median",
        "sklearn.dummy.DummyRegressor",
        params={"strategy": "median"},
        description="Always the median training target",
    ),
    SolverSpec(
        "ridge",
        "sklearn.linear_model.Ridge",
        {"alpha": PENALTY},
        description="Linear least squares with a squared penalty",
        max_tune_size=LINEAR_TIME_ROWS,
        citation=citations.SCIKIT_LEARN,
    ),
    SolverSpec(
        "svr",
        "sklearn.svm.SVR",
        SVR_SPACE,
        description="Support vector regression (LIBSVM)",
        citation=citations.LIBSVM,
    ),
    SolverSpec(
        "svc",
        "sklearn.svm.SVC",
        KERNEL_SPACE,
        description="One-against-one support vector classifier, blind to the order (LIBSVM)",
        citation=citations.LIBSVM,
    ),
    SolverSpec(
        "hist_gradient_boosting",
        "sklearn.ensemble.HistGradientBoostingRegressor",
        {
            "learning_rate": LEARNING_RATE,
            "max_leaf_nodes": LEAVES,
            "min_samples_leaf": LEAF_ROWS,
            "max_features": Choice([1.0, 0.4]),
        },
        params={"max_iter": 200},
        description="scikit-learn's histogram gradient boosting",
        max_tune_size=LINEAR_TIME_ROWS,
        citation=citations.SCIKIT_LEARN,
    ),
    SolverSpec(
        "frank_hall",
        f"{__package__}.FrankHall",
        {"gamma": GAMMA, "C": LogRange(1, 1e3, limits=(1e-3, 1e5))},
        description="Frank and Hall's decomposition, with kernel logistic regression",
        citation=citations.FRANK_HALL,
    ),
]

LIGHTGBM = SolverSpec(
    "lightgbm",
    f"{__package__}.LightGBM",
    {
        "learning_rate": LEARNING_RATE,
        "num_leaves": LEAVES,
        "min_child_samples": LEAF_ROWS,
        "colsample_bytree": Choice([1.0, 0.5]),
        "extra_trees": Choice([False, True]),
        "objective": Choice(["huber", "l2"]),
    },
    params={
        "n_estimators": 500,
        "learning_rate": 0.05,
        "objective": "huber",
        "alpha": 0.5,
        "subsample": 0.8,
        "subsample_freq": 1,
        "extra_trees": False,
        "monotone_constraints": None,
        "max_bin": 255,
        "min_data_in_bin": 1,
        # 0 follows OpenMP's thread count, which the harness pins. The default takes every core.
        "n_jobs": 0,
        # Otherwise LightGBM times two ways of building histograms, and results can vary.
        "force_col_wise": True,
        "deterministic": True,
        "verbose": -1,
    },
    tasks=list(Task),
    description="LightGBM's gradient boosting",
    max_tune_size=LINEAR_TIME_ROWS,
    columns="raw",
    citation=citations.LIGHTGBM,
)

CATBOOST = SolverSpec(
    "catboost",
    f"{__package__}.CatBoost",
    tasks=list(Task),
    description="CatBoost's gradient boosting, with its own defaults",
    columns="raw",
    citation=citations.CATBOOST,
)


def _skordinal(name: str, estimator: str, space: Any, what: str, **fields: Any) -> SolverSpec:
    path = estimator if "." in estimator else f"skordinal.classifiers.{estimator}"
    return SolverSpec(
        f"skordinal_{name}",
        path,
        space,
        tasks=[Task.ORDINAL],
        description=what,
        citation=citations.SKORDINAL,
        **fields,
    )


def _linear_time(name: str, estimator: str, space: Any, what: str) -> SolverSpec:
    return _skordinal(name, estimator, space, what, max_tune_size=LINEAR_TIME_ROWS)


WRAPPERS = f"{__package__}.skordinal_wrappers"
# scikit-learn 1.10 replaces LogisticRegression's C by its inverse, whose range is the same.
_STRENGTH = "alpha" if Version(version("scikit-learn")).release >= (1, 10) else "C"
LOGISTIC_SPACE = {f"estimator__{_STRENGTH}": PENALTY}

SKORDINAL = [
    _skordinal("svor", "SVOR", KERNEL_SPACE, "Chu and Keerthi's own C code for SVOR"),
    _skordinal("redsvm", "REDSVM", KERNEL_SPACE, "Reduction to one binary SVM (LIBSVM)"),
    _skordinal(
        "kdlor",
        "KDLOR",
        # C only rescales the projection.
        {"gamma": GAMMA, "u": LogRange(1e-4, 1, limits=(1e-8, 100))},
        "Kernel discriminant learning for ordinal regression",
        memory=lambda n_rows, n_features: 4 * 8 * n_rows**2,
        max_tune_size=2000,
    ),
    _linear_time("logistic_at", "LogisticAT", {"alpha": PENALTY}, "All-threshold logistic loss"),
    _linear_time(
        "logistic_it", "LogisticIT", {"alpha": PENALTY}, "Immediate-threshold logistic loss"
    ),
    _linear_time("pom", "POM", {"alpha": PENALTY}, "Proportional odds model"),
    _linear_time(
        "elmop",
        "ELMOP",
        {"n_hidden": LogRange(5, 300, limits=(2, 1000), integer=True)},
        "Extreme learning machine with ordered partitions",
    ),
    _skordinal("nnop", "NNOP", NETWORK_SPACE, "Neural network with ordered partitions"),
    _skordinal("nnpom", "NNPOM", NETWORK_SPACE, "Neural network with proportional odds"),
    _skordinal(
        "orboost",
        "ORBoost",
        {
            "n_estimators": LogRange(30, 1000, limits=(5, 4000), integer=True),
            "loss_form": Choice(["full", "lr"]),
        },
        "Boosted stumps with ordered thresholds",
    ),
    _linear_time(
        "ordinal_decomposition",
        f"{WRAPPERS}.ordinal_decomposition",
        LOGISTIC_SPACE,
        "Ordered partitions, each a logistic regression",
    ),
    _linear_time(
        "cost_sensitive_wrapper",
        f"{WRAPPERS}.cost_sensitive_wrapper",
        LOGISTIC_SPACE,
        "One-against-all logistic regression, weighted by rank distance",
    ),
    _skordinal(
        "regressor_wrapper",
        f"{WRAPPERS}.regressor_wrapper",
        {f"estimator__{name}": axis for name, axis in SVR_SPACE.items()},
        "Support vector regression on the ranks, rounded",
    ),
]

EXTRAS = {"lightgbm": [LIGHTGBM], "catboost": [CATBOOST], "skordinal": SKORDINAL}
