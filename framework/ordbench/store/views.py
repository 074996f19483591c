"""Saved views of an experiment's runs, and the links that open them.

MLflow shows no metric or tag until asked. A view's format is undocumented, so a browser test
holds it.
"""

from __future__ import annotations

import json
from dataclasses import dataclass

VIEW_TAG = "mlflow.sharedViewState."  # followed by the view's key
MAIN = "ordbench"  # the key of an experiment's usual view, and the start of our other keys
COST = "train_seconds"
NAME = "attributes.`Run Name`"


@dataclass(frozen=True)
class View:
    """`columns` and `order` are in MLflow's syntax. `charted` are the metrics drawn as bars, and
    the first of them is drawn against the cost too."""

    name: str
    columns: list[str]
    order: str
    search: str
    charted: tuple[str, ...] = ()

    def as_tag(self, position: int, longest_name: int) -> str:
        widths = {column: max(8 * len(column.split("`")[1]) + 50, 100) for column in self.columns}
        widths |= {tag("note"): 420, NAME: min(max(7 * longest_name + 70, 190), 450)}
        state = {
            "selectedColumns": self.columns,
            "columnOrder": [NAME, *self.columns, "duration"],
            "columnWidths": widths,
            "searchFilter": self.search,
            "orderByKey": self.order,
            "orderByAsc": True,
            "runsHiddenMode": "SHOW_ALL",
            "isAccordionReordered": True,
            "compareRunSections": [
                {"uuid": MAIN, "name": "Error and cost", "display": True, "isReordered": True}
            ],
            "compareRunCharts": self._charts(),
        }
        # The menu lists the latest first, and a view that is saved again must not move.
        created = 1_800_000_000_000 - position
        return json.dumps({"name": self.name, "createdAt": created, "state": json.dumps(state)})

    def _charts(self) -> list[dict[str, object]]:
        if not self.charted:
            return []
        bars = dict.fromkeys([self.charted[0], COST, *self.charted])
        charts: list[dict[str, object]] = [{"type": "BAR", "metricKey": key} for key in bars]
        x, y = ({"key": key, "type": "METRIC"} for key in (COST, self.charted[0]))
        charts.insert(1, {"type": "SCATTER", "xaxis": x, "yaxis": y})
        common = {"metricSectionId": MAIN, "isGenerated": False, "runsCountToCompare": 100}
        return [chart | common | {"uuid": f"{MAIN}-{n}"} for n, chart in enumerate(charts)]


def metric(key: str) -> str:
    return f"metrics.`{key}`"


def tag(key: str) -> str:
    return f"tags.`{key}`"


def route(experiment_id: str, key: str = MAIN) -> str:
    """The part of a link after the server's address."""
    # Without the workflow type an experiment opens in a view that shows no runs.
    query = f"workflowType=machine_learning&viewStateShareKey={key}"
    return f"#/experiments/{experiment_id}/runs?{query}"
