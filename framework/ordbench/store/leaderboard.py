"""A saved view of an experiment's runs, and the link that opens it.

MLflow shows no metric or parameter until asked. The view's format is undocumented, so a browser
test holds it.
"""

from __future__ import annotations

import json
import time
from typing import TYPE_CHECKING

from ordbench.records import COSTS
from ordbench.store import schema

if TYPE_CHECKING:
    from mlflow import MlflowClient

VIEW = "ordbench"


def save_leaderboard(
    client: MlflowClient, experiment_id: str, metric: str, greater_is_better: bool
) -> None:
    """Save a view with solver, data set, error, time and size, sorted best first."""
    score = f"metrics.`{metric if metric in COSTS else 'test/' + metric}`"
    widths = {
        "params.`solver`": 110,
        "params.`dataset`": 110,
        score: 110,
        "metrics.`fit_seconds`": 100,
        "metrics.`model_size`": 100,
        f"tags.`{schema.STATUS_TAG}`": 90,
        "tags.`converged`": 100,
    }
    state = {
        "selectedColumns": list(widths),
        "columnOrder": [*widths, "duration"],
        "columnWidths": widths,
        "searchFilter": f"tags.{schema.SUPERSEDED_TAG} IS NULL",
        "orderByKey": score,
        "orderByAsc": not greater_is_better,
    }
    view = {"name": "Leaderboard", "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))


def leaderboard_link(server: str, experiment_id: str) -> str:
    # Without the workflow type an experiment opens in a view that shows no runs.
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    return f"{server}/#/experiments/{experiment_id}/runs?{query}"
