"""The built-in metrics."""

from collections.abc import Iterator
from functools import partial

from ordbench import MetricSpec, Need, Task, hookimpl
from ordbench_plugins.metrics import labels, probabilities, ranking, regression

NDCG_CUTOFFS = (1, 3, 5, 10)


@hookimpl
def ordbench_metrics() -> Iterator[MetricSpec]:
    yield MetricSpec(
        "mae",
        regression.mae,
        tasks=tuple(Task),
        description="Mean absolute error",
        default_for=[Task.ORDINAL],
    )
    yield MetricSpec("mze", labels.mze, description="Share of rows given the wrong class")
    yield MetricSpec("amae", labels.amae, description="MAE averaged over the true classes")
    yield MetricSpec("mmae", labels.mmae, description="MAE of the worst true class")

    gain = partial(MetricSpec, greater_is_better=True)
    yield gain("qwk", labels.qwk, description="Quadratic weighted kappa")
    yield gain("off_by_one", labels.off_by_one, description="Share of rows within one class")
    yield gain("spearman", labels.spearman, description="Spearman's rank correlation")
    yield gain("kendall", labels.kendall, description="Kendall's tau-b")
    yield gain("min_sensitivity", labels.min_sensitivity, description="Recall of the worst class")
    yield gain(
        "gmean_sensitivity", labels.gmean_sensitivity, description="Geometric mean of the recalls"
    )

    continuous = partial(MetricSpec, tasks=(Task.REGRESSION,))
    yield continuous(
        "rmse",
        regression.rmse,
        description="Root mean squared error",
        default_for=[Task.REGRESSION],
    )
    yield continuous(
        "r2", regression.r2, greater_is_better=True, description="Coefficient of determination"
    )

    by_query = partial(gain, needs=(Need.SCORES, Need.GROUPS))
    for k in NDCG_CUTOFFS:
        yield by_query(
            f"ndcg_{k}", partial(ranking.ndcg, k=k), description=f"NDCG of a query's top {k}"
        )
    yield by_query("map", ranking.mean_average_precision, description="Mean average precision")

    forecast = partial(MetricSpec, needs=(Need.PROBABILITIES,))
    yield forecast("rps", probabilities.rps, description="Ranked probability score")
    yield forecast("log_loss", probabilities.log_loss, description="Mean negative log-likelihood")
