"""The standing and the views, as MLflow's own client finds them."""

import json
import re
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from ordbench.records import Watched
from ordbench.report.across import rank_solvers
from ordbench.report.comparison import compare
from ordbench.report.study import Study
from ordbench.store import embedded, leaderboard, schema, tables, writer
from ordbench.store.location import locate
from ordbench.store.store import Store, StoreError
from ordbench.study.standing import follow, publish
from support.made_up_runs import grid_of_runs, made_up_run
from support.stores import add_format_1, add_runs, shown

LINE = "-m solver=line,median dataset=toy protocol.repeats=2"


def published(runs, metric=None):
    add_runs(store := Store(locate()), runs)
    publish(store, "trial", metric)
    return store


def names(rows):
    return [row.info.run_name for row in rows]


def test_the_standing_is_the_reports_and_leaves_the_users_runs_alone(lab):
    runs = grid_of_runs(["best", "fair", "worst"], ["easy", "hard"])
    runs += [made_up_run("best", "odd", [9, 9]), made_up_run("fair", "odd", [8, 8])]
    runs += [made_up_run("worst", "odd", [8, 8]), made_up_run("late", "easy", [0] * 5)]
    store = published(runs)
    rows = shown(store, leaderboard.route(store, "trial"))
    assert names(rows) == ["1. best", "2. fair", "3. worst", "late (not ranked)"]
    ranks = [row.data.metrics["mean_rank"] for row in rows[:3]]
    assert ranks == pytest.approx([5 / 3, 5.5 / 3, 7.5 / 3], rel=1e-4)
    report = rank_solvers(Study(compare(runs).results), "mae")
    assert ranks == pytest.approx(list(report.mean_ranks), rel=1e-4)
    assert rows[0].data.metrics["mae/odd"] == 9
    assert rows[3].data.tags["note"] == "has 1 of the 3 data sets"
    assert len(lab.runs("trial")) == len(runs)


def test_each_link_of_the_description_ranks_one_data_set(lab):
    labels = ["plain", "it's \\ [odd] (x) <b>", 'a" AND b']
    store = published(grid_of_runs(["a", "b"], labels)[::-1])
    note = lab.client.get_experiment_by_name("trial (standing)").tags[writer.NOTE_TAG]
    everything, *routes = re.findall(r"\]\((#.*?)\)", note)
    assert "<b>" not in note.replace("\\<", "")
    for label, route in zip(labels, routes, strict=True):
        assert names(shown(store, route)) == [f"a on {label}", f"b on {label}"]
    assert [row.data.metrics["rank"] for row in shown(store, everything)] == [1, 2] * 3


def test_only_what_may_be_compared_has_a_score(lab):
    lab.write("edited.py", "x = 1")
    store = published(
        [
            made_up_run("longer", "d", [2, 2, 2, 0, 0]),
            made_up_run("usual", "d", [1.5] * 3),
            made_up_run("slow", "d", [0, 0], planned=3, status="timeout", cause="too slow"),
            made_up_run(
                "old",
                "d",
                [0] * 3,
                basis={"solver old": {}},
                watched=[Watched("solver old", "edited.py", "before")],
            ),
        ]
    )
    rows = shown(store, "d")
    assert names(rows[:2]) == ["usual on d", "longer on d"]
    assert [row.data.metrics.get("compared/mae") for row in rows] == [1.5, 2, None, None]
    assert rows[1].data.tags["note"] == "compared on 3 of its 5 splits"
    assert {row.info.run_name: row.data.tags["note"] for row in shown(store, "Not ranked")} == {
        "slow on d": "timeout: too slow (1 of 3 splits)",
        "old on d (stale)": "stale: edited.py changed",
    }
    # Compare opens on a run's first metric.
    assert [*rows[0].data.metrics][:2] == ["compared/mae", "test/mae"]


def test_marks_follow_the_other_runs_and_are_withdrawn(lab):
    first, rival = made_up_run("ridge", "boston", [2, 2]), made_up_run("svr", "boston", [3, 3])
    published([first, rival])
    store = published([made_up_run("ridge", "boston", [1], params={"dataset.bins": "5"}, data="5")])
    assert names(shown(store, "boston (bins=5)")) == ["ridge on boston (bins=5)"]
    assert names(shown(store, "boston")) == ["ridge on boston", "svr on boston"]

    lab.client.delete_run(rival.id)
    store = published([made_up_run("ridge", "boston", [4, 4])])
    replaced = lab.client.get_run(first.id)
    assert replaced.info.run_name == "ridge on boston (superseded)"
    assert not {"rank", "compared/mae"} & replaced.data.metrics.keys()
    [row] = shown(store, leaderboard.route(store, "trial"))
    assert (row.data.metrics["mae/boston"], "mean_rank" in row.data.metrics) == (4, False)


def test_with_no_score_the_link_opens_on_the_failures(lab):
    store = published([made_up_run("a", "d", [], planned=2, status="failed", cause="boom")])
    [row] = shown(store, leaderboard.route(store, "trial"))
    assert row.data.tags["note"] == "failed: boom (1 of 2 splits)"


def test_runs_of_format_1_get_the_same_screens(lab):
    whole, partial = add_format_1(store := Store(locate()))
    publish(store, "trial", None)
    rows = shown(store, leaderboard.route(store, "trial"))
    assert rows[0].info.run_name.startswith("1. ")
    assert rows[0].data.metrics["train_seconds"] > 0
    assert [m.step for m in lab.client.get_metric_history(whole, "test/mae")] == [0]  # so, bars
    assert "test/mae" not in lab.client.get_run(partial).data.metrics
    assert [row.info.run_id for row in shown(store, "Not ranked")] == [partial]


def test_the_users_description_views_and_experiments_are_kept(lab):
    theirs = lab.client.create_experiment("trial (standing)")
    store = published(runs := grid_of_runs(["a", "b"], ["d"]))
    own = store.experiment_id("trial")
    lab.client.set_experiment_tag(own, writer.NOTE_TAG, "mine")
    lab.client.set_experiment_tag(own, "mlflow.sharedViewState.123", "{}")
    lab.client.delete_experiment(lab.client.get_experiment(own).tags[leaderboard.STANDING_TAG])
    store = published([replace(runs[0], id="f" * 32, asked=1e9)])
    tags = lab.client.get_experiment(own).tags
    assert (tags[writer.NOTE_TAG], tags["mlflow.sharedViewState.123"]) == ("mine", "{}")
    assert lab.client.search_runs([theirs]) == []
    assert names(shown(store, leaderboard.route(store, "trial"))) == ["1. a", "2. b"]


def test_a_run_keeps_the_standing_and_its_metric_current_without_mlflow(lab, monkeypatch):
    lab.run(LINE)
    store = Store(locate())
    route = leaderboard.route(store, "ordbench")
    assert names(shown(store, route)) == ["1. line", "2. median"]
    publish(store, "ordbench", "qwk")
    lab.client.delete_run(next(r for r in lab.runs() if "median" in r.info.run_name).info.run_id)
    with monkeypatch.context() as patch:
        for name in [name for name in sys.modules if name.partition(".")[0] == "mlflow"]:
            patch.setitem(sys.modules, name, None)
        text = lab.run("solver=line dataset=toy protocol.repeats=2")
    assert "already stored" in text
    assert "not updated" not in text
    [row] = shown(store, route)
    assert "qwk/toy" in row.data.metrics

    before = Path("mlflow.db").read_bytes()
    publish(store, "ordbench", "qwk")
    assert Path("mlflow.db").read_bytes() == before


def test_a_served_store_follows_deletions_in_every_experiment(lab):
    add_runs(store := Store(locate()), runs := grid_of_runs(["a", "b"], ["d"]))
    lab.client.create_run(theirs := lab.client.create_experiment("theirs"))
    said = []

    def deleting():
        yield True
        route = leaderboard.route(store, "trial")
        for run, left in zip(runs, (["b"], []), strict=True):
            lab.client.delete_run(run.id)
            yield True
            assert names(shown(store, route)) == left
        yield False

    follow(store, deleting().__next__, said.append)
    assert (said, lab.client.get_experiment(theirs).tags) == ([], {})


def test_a_standing_that_cannot_be_written_fails_no_run(lab, monkeypatch):
    def refuse(*_):
        raise OSError("read-only")

    monkeypatch.setattr(tables.Tables, "experiment_tags", refuse)
    assert "standing in MLflow's UI was not updated" in lab.run(LINE)
    assert [run.data.tags[schema.STATUS_TAG] for run in lab.runs()] == ["finished"] * 2


def test_a_later_mlflows_columns_are_left_to_their_defaults_or_nothing_is_written(lab):
    runs, file = grid_of_runs(["a", "b"], ["d"]), lab.folder / "mlflow.db"
    with embedded.opened(file) as database:
        database.execute("ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'usual'")
    store = published(runs[:1])
    add_runs(store, runs[1:])
    with embedded.opened(file) as database:
        refusal = "SELECT RAISE(FAIL, 'a new rule')"
        database.execute(f"CREATE TRIGGER new BEFORE INSERT ON metrics BEGIN {refusal}; END")
    before = file.read_bytes()
    with pytest.raises(StoreError, match="a new rule"):
        publish(store, "trial", None)
    assert file.read_bytes() == before


def test_a_refused_command_changes_nothing(lab):
    published(
        [made_up_run(name, "d", [1, 2], scores={"qwk": [0.1, 0.2]}) for name in ("a", "b")],
    )
    before = Path("mlflow.db").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        for arguments, message in [
            (f"--metric qwk --port {port}", f"Cannot listen on port {port}"),
            ("--port 70000", "Cannot listen on port 70000"),
            ("--metric mea --port 0", "Choose from: mae"),
            ("--experiment trail --port 0", "Did you mean 'trial'"),
            ("--experiment Default --port 0", "has no ordbench runs"),
            (f"--uri http://127.0.0.1:{port} --port 0", "no --port"),
        ]:
            done = lab.call(f"ui {arguments}")
            [line] = done.text.splitlines()
            assert (done.status, message in line) == (2, True), line
    assert Path("mlflow.db").read_bytes() == before


def test_hundreds_of_data_sets_fit_in_a_description(lab):
    published(grid_of_runs(["a", "b"], [f"set{n}" for n in range(200)], splits=1))
    tags = lab.client.get_experiment_by_name("trial (standing)").tags
    assert len(tags[writer.NOTE_TAG]) < 20_000  # MLflow's limit
    assert "more under Views" in tags[writer.NOTE_TAG]
    state = json.loads(json.loads(tags["mlflow.sharedViewState.ordbench"])["state"])
    assert len(state["selectedColumns"]) < 5
