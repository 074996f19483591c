"""Fills a SQLite store without fitting, and reads it as the UI does."""

import json
import re
import shlex
import zipfile
from pathlib import Path

from ordbench.store import schema, tables, writer

FORMAT_1 = Path(__file__).parents[1] / "released/format_1/runs.json"


def add_runs(store, records):
    known = {name: number for name, number, _ in store.experiments()}
    with tables.editing(store.location.file) as rows:
        number = known.get(name := records[0].experiment) or rows.create_experiment(name)
        for record in records:
            writer.add_whole(rows, number, record)


def add_format_1(store):
    """The released runs, with means at their last step. Returns the ids of a whole run, and of
    one that lacks a split and still has a mean."""
    runs = json.loads(FORMAT_1.read_text())
    del runs[-1]["tags"][f"{schema.SPLIT_TAG}1"]
    with tables.editing(store.location.file) as rows:
        number = rows.create_experiment("trial")
        for n, run in enumerate(runs):
            stored = schema.StoredRun(f"{n:032}", n, "FINISHED", "", run["params"], run["tags"])
            rows.add_run(number, stored, n)
            rows.add_metrics(stored.id, [("split/mae", 0, 1), ("test/mae", run["mae"], 2)])
    return f"{0:032}", stored.id


def shown(store, where, experiment="trial"):
    """The rows of a view, given by its route or by its name."""
    client = store.client
    if found := re.fullmatch(r"#/experiments/(\d+)/runs.*viewStateShareKey=(.*)", where):
        number = found[1]
        view = json.loads(client.get_experiment(number).tags[f"mlflow.sharedViewState.{found[2]}"])
    else:
        tags = client.get_experiment(number := store.experiment_id(experiment)).tags
        views = [json.loads(text) for key, text in tags.items() if "ViewState.ordbench" in key]
        [view] = [view for view in views if view["name"] == where]
    state = json.loads(view["state"])
    order = f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"
    return client.search_runs([number], state["searchFilter"], order_by=[order])


def repeating_commands():
    """The words of each command in an unpacked archive's script."""
    lines = Path("repeat.sh").read_text().splitlines()
    return [shlex.split(line.partition(" || ")[0]) for line in lines if "ordbench run" in line]


def members(archive):
    with zipfile.ZipFile(archive) as files:
        return {name: files.read(name) for name in files.namelist()}
