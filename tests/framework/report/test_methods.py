"""The methods section says what the runs recorded, and no more."""

import itertools
import random
import shlex

from ordbench.records import MethodFacts, MetricFacts
from ordbench.report import latex, markdown
from ordbench.report.citations import Bibliography
from ordbench.report.commands import as_sweeps
from support.made_up_runs import grid_of_runs, made_up_run, report_of

PAPER = (
    r"@article{key, author = {M{\"u}ller, A. and Li, B.}, title = {On {SVMs}, Again}, year = 1999}"
)
AXIS = {"low": 0.1, "high": 100.0, "limits": None, "integer": False, "per_feature": False}


def test_the_section_holds_the_whole_study():
    run = made_up_run(
        *("a", "visits", [1, 2]),
        params={"tuning.folds": "3"},
        facts={
            "classes": ["low", "high"],
            "counts": [100, 25],
            "target": "grade",
            "credit": "A clinic",
            "splitting": "by random hold-out; rows of one 'patient' stay together",
            "preprocessing": "numbers standardised",
        },
        split={"chosen": {"C": 100.0}, "edges": ["C"]},
        method=MethodFacts(
            "a", "A kernel model", PAPER, {"tol": 0.1}, {"C": AXIS | {"kind": "LogRange"}}, "A grid"
        ),
        metrics={"mae": MetricFacts(False, "Mean absolute error")},
        versions={"numpy": "2.0"},
        machine="A laptop",
        command="ordbench run solver=a",
    )
    report = report_of([run], labels={"a": "My method"})
    text = markdown.document(document := report.document())
    for expected in [
        "Mean absolute error (mae), lower is better",
        "| visits | A clinic | grade | 125 | 3 | 2 | 4.0 |",
        "Rows were split by random hold-out; rows of one 'patient' stay together.",
        "in every fold: numbers standardised.",
        "for mae, on 3 inner folds of the training rows. Search: A grid",
        r"A kernel model \[1\] | tol=0.1 |",
        "| My method | C | 0.1 to 100 on a log scale |",
        "| visits | My method | C = 100 | C in 2 of 2 |",
        "edge of its search for My method on visits",
        "Software: numpy 2.0. Machine: A laptop.",
        "ordbench run solver=a\nordbench report --experiment trial --label 'a=My method'\n",
        "1. A. Müller, B. Li. On SVMs, Again. 1999.",
    ]:
        assert expected in text
    assert "not recorded" not in text
    assert r"\cite{key}" in latex.document(document)
    assert PAPER in latex.bibtex(document.bibliography)


def test_what_old_runs_did_not_record_is_said():
    text = markdown.document(report_of(grid_of_runs("ab", "d")).document())
    assert "2 runs came from an earlier release" in text
    assert "| d | not recorded | not recorded | 125 | 3 | not recorded | not recorded |" in text


def test_one_work_is_listed_once_and_two_never_share_a_key():
    again, other = PAPER.replace("{key", "{other"), PAPER.replace("1999", "2001")
    cited = Bibliography([PAPER, again, f"{other}\n{PAPER}", "Just words"])
    assert [cited.marks(own) for own in (again, f"{other}\n{PAPER}")] == [" [1]", " [2, 1]"]
    assert [work.key for work in cited.works][:2] == ["key", "key-2"]
    assert "@article{key-2," in latex.bibtex(cited) and "{Just words}" in latex.bibtex(cited)


def runs_of(command):
    words = shlex.split(command)
    if "-m" not in words:
        return [tuple(words)]
    words.remove("-m")
    choices = [
        [f"{key}={value}" for value in values.split(",")] if values[:1].isalnum() else [word]
        for word in words
        for key, _, values in [word.partition("=")]
    ]
    return list(itertools.product(*choices))


def test_sweeps_run_exactly_the_commands_that_they_join():
    commands = [
        f"ORDBENCH_PLUGINS={file}.py ordbench run solver={solver} {data}{extra}"
        for file, solver in itertools.product("pq", "abc")
        for data in ("dataset=x", "dataset=y", shlex.quote("dataset.path='a, b.csv'"))
        for extra in ("", " seed=1", " seed=2")
    ]
    assert len(as_sweeps(commands)) == 8
    for size in range(1, 50, 4):
        some = random.Random(size).sample(commands, size)
        joined = [run for sweep in as_sweeps(some) for run in runs_of(sweep)]
        assert sorted(joined) == sorted(tuple(shlex.split(command)) for command in some)
