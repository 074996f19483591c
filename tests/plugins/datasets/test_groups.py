import numpy as np
import pandas as pd
import pytest

from ordbench import InputError
from ordbench_plugins.datasets import load_file
from support.tables import GRADES, loans, said

PEOPLE = np.random.default_rng(0).permutation(120) // 4
CODES = [f"P{n:03}" for n in PEOPLE]
NAMES = [f"Ann {chr(65 + n // 6)}{chr(97 + n % 6)}" for n in PEOPLE]


def assert_grouped_by(dataset, name, values=PEOPLE):
    assert (dataset.group_name, list(dataset.groups)) == (name, list(pd.factorize(values)[0]))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, PEOPLE) for name in ("id", "PatientID", "subjid", "Subject", "Patient No.")),
        *((name, PEOPLE) for name in ("participant", "MRN", "store_id", "household", "id_client")),
        *((name, PEOPLE) for name in ("idnum", "IDNO", "NHS number")),
        *((name, CODES) for name in ("patient_id", "USUBJID", "respondent", "customerNumber")),
        *((name, NAMES) for name in ("patient_name", "name", "rater")),
    ],
)
def test_an_id_that_repeats_groups_the_rows(load_with, name, values):
    dataset = load_with({name: values})
    assert_grouped_by(dataset, name)
    assert (dataset.queries, dataset.metric, dataset.reading.ids) == (False, None, [name])
    assert name not in dataset.X
    assert "30 groups; dataset.group=false" in said(dataset)
    by_row = load_with({name: values}, group=False)
    assert by_row.groups is None and name not in by_row.X


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("subject", np.take(["maths", "art", "history", "music", "law", "Latin"], PEOPLE % 6)),
        ("student", np.take(["yes", "no"], PEOPLE % 2)),
        ("patient", PEOPLE % 2),
        ("household", PEOPLE % 7),
        ("PID", PEOPLE % 7),
        ("patients", PEOPLE),
        ("n_users", PEOPLE),
        ("patient_age", PEOPLE),
        ("user", PEOPLE / 7),
        ("paid", PEOPLE),
        ("city", NAMES),
        ("diagnosis", CODES),
    ],
)
def test_categories_and_counts_are_no_ids(load_with, name, values):
    dataset = load_with({name: values})
    assert dataset.groups is None and name in dataset.X


def test_the_id_of_a_category_groups_nothing(load_with):
    assert load_with({"category_id": PEOPLE, "plan_id": PEOPLE % 3}).groups is None
    assert load_with({"store_id": PEOPLE}, categorical="store_id").groups is None


@pytest.mark.parametrize("key", ["drop", "keep", "categorical"])
def test_no_other_key_lets_a_subject_leak(load_with, key):
    dataset = load_with({"patient_id": CODES}, **{key: "patient_id"})
    assert_grouped_by(dataset, "patient_id")
    assert ("patient_id" in dataset.X) == (key != "drop")


def test_two_ids_are_asked_about_unless_they_agree(load_with):
    both = {"user_id": PEOPLE, "item_id": np.arange(120) % 11}
    with pytest.raises(InputError, match=r"'user_id', 'item_id' all repeat.*dataset\.group=false"):
        load_with(both)
    named = load_with(both, group="user_id")
    assert (named.queries, named.metric, list(named.X)) == (True, None, ["age", "income", "city"])
    assert_grouped_by(load_with({"user_id": PEOPLE, "user_name": NAMES}), "user_id")


def test_a_row_with_no_id_is_its_own_group(load_with):
    dataset = load_with({"patient_id": ["a", "", "a", "b", "NA", "b"]})
    assert list(dataset.groups) == [0, 2, 0, 1, 3, 1]


def test_named_groups_are_read_as_spelled(load_with):
    assert list(load_with({"plot": ["1.1", "1.10", "1.1"]}, group="plot").groups) == [0, 1, 0]


def test_queries_make_ranking_data(load_with, load, tmp_path):
    table = load_with({"qid": PEOPLE, "doc_id": np.arange(120) % 50})
    assert (table.group_name, table.queries, table.metric) == ("qid", True, "ndcg_10")
    assert load("0.3 qid:1 1:1\n0.9 qid:1 1:2\n").metric is None
    assert load("0 qid:1 1:1\n1 qid:1 1:2\n", group=False).metric is None

    (tmp_path / "x.train.query").write_text("2\n1\n")
    for text in ("2 1:0.5\n0 1:1.5\n1 1:2.5\n", "2\t0.5\n0\t1.5\n1\t2.5\n"):
        beside = load(text, "x.train")
        assert (list(beside.groups), list(beside.y)) == ([0, 0, 1], [2, 0, 1])
        assert (beside.metric, beside.X.shape, len(beside.files)) == ("ndcg_10", (3, 1), 2)
    with pytest.raises(InputError, match="counts 3 rows, but"):
        load("2 1:0.5\n0 1:1.5\n", "x.train")


def test_a_frame_takes_arrays_for_groups_times_and_weights():
    frame, days = loans(120), pd.date_range("2024-01-01", periods=120)
    dataset = load_file(frame, order=GRADES, group=PEOPLE, time=days, weight=frame.age)
    assert_grouped_by(dataset, "group")
    assert (list(dataset.times), list(dataset.weights)) == (list(days), list(frame.age))
    assert list(dataset.X) == ["income", "city"]


def test_a_frames_index_may_hold_the_subjects_and_the_times():
    days = pd.date_range("2024-01-01", periods=120)
    frame = loans(120).assign(patient_id=CODES, day=days).set_index(["patient_id", "day"])
    dataset = load_file(frame, target=-1, order=GRADES)
    assert_grouped_by(dataset, "patient_id")
    assert list(dataset.X) == ["age", "income", "city"] and "dataset.time=day" in said(dataset)
    assert list(load_file(frame, order=GRADES, time="day").times) == list(days)
