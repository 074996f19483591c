"""The built-in metrics under their names. Reports print the descriptions."""

from functools import partial

from ordbench import MetricSpec, Need, Task
from ordbench_plugins.metrics import labels, probabilities, ranking, regression

NDCG_CUTOFFS = (1, 3, 5, 10)

_loss = partial(MetricSpec, weighted=True)
_gain = partial(_loss, greater_is_better=True)
_by_query = partial(_gain, needs=(Need.SCORES, Need.GROUPS))
_forecast = partial(_loss, needs=(Need.PROBABILITIES,))

SPECS = [
    _loss(
        "mae",
        regression.mae,
        tasks=tuple(Task),
        description="Mean absolute error",
        default_for=[Task.ORDINAL],
    ),
    _loss("mze", labels.mze, description="Mean zero-one error: the share of rows classed wrongly"),
    _loss("amae", labels.amae, description="Mean absolute error, averaged over the true classes"),
    _loss("mmae", labels.mmae, description="Mean absolute error of the worst true class"),
    _loss(
        "cost",
        labels.cost,
        needs=(Need.COSTS,),
        description="Mean cost of a prediction, by the data set's cost of each error",
    ),
    _gain("qwk", labels.qwk, description="Quadratic weighted kappa: 1 is perfect, and 0 is chance"),
    _gain("off_by_one", labels.off_by_one, description="Share of rows at most one class off"),
    _gain(
        "spearman",
        labels.spearman,
        description="Spearman's rank correlation of true and predicted classes",
    ),
    _gain(
        "kendall",
        labels.kendall,
        description="Kendall's rank correlation (tau-b) of true and predicted classes",
    ),
    _gain(
        "min_sensitivity",
        labels.min_sensitivity,
        description="Minimum sensitivity: the share of the worst class's rows classed rightly",
    ),
    _gain(
        "gmean_sensitivity",
        labels.gmean_sensitivity,
        description="Geometric mean of the shares of each class's rows classed rightly",
    ),
    _loss(
        "rmse",
        regression.rmse,
        tasks=(Task.REGRESSION,),
        description="Root mean squared error",
        default_for=[Task.REGRESSION],
    ),
    _gain(
        "r2",
        regression.r2,
        tasks=(Task.REGRESSION,),
        description="Coefficient of determination: the share of the variance explained",
    ),
    *(
        _by_query(
            f"ndcg_{k}",
            partial(ranking.ndcg, k=k),
            description=f"Normalised discounted cumulative gain of each query's top {k}",
        )
        for k in NDCG_CUTOFFS
    ),
    _by_query(
        "map", ranking.mean_average_precision, description="Mean average precision of the queries"
    ),
    _forecast(
        "rps",
        probabilities.rps,
        description="Ranked probability score: the squared error of the cumulative probabilities",
    ),
    _forecast(
        "log_loss",
        probabilities.log_loss,
        description="Log loss: the mean negative logarithm of the true class's probability",
    ),
]
