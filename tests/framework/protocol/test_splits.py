from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ordbench import Dataset, InputError
from ordbench.protocol.datasets import require_valid_dataset
from ordbench.protocol.tuning import searched
from support.trials import checked, ordinal_data, splitting_of

GROUPS = np.array([f"q{row % 17}" for row in range(120)])
PUBLISHED = [(np.arange(80), np.arange(80, 120)), (np.arange(40, 120), np.arange(40))]


def splits(dataset=None, seed=0, **protocol):
    require_valid_dataset(dataset := dataset or ordinal_data())
    return splitting_of(checked(protocol, seed=seed)).splits(dataset, seed)


def contents(found):
    return [(s.index, s.seed, s.train.tolist(), s.test.tolist()) for s in found]


@pytest.mark.parametrize("kind", ["holdout", "kfold", "published"])
def test_more_repeats_change_no_earlier_split(kind):
    data = ordinal_data(splits=PUBLISHED)
    few, many = (contents(splits(data, kind=kind, repeats=n, train_size=50)) for n in (1, 2))
    assert many[: len(few)] == few
    assert len(many) == 2 * len(few)


def test_splits_differ_by_number_and_by_seed():
    found = splits(seed=0) + splits(seed=1)
    assert len({tuple(s.train) for s in found}) == len({s.seed for s in found}) == 10


@pytest.mark.parametrize(
    ("fields", "protocol", "sizes"),
    [
        ({}, {}, (90, 30)),
        ({"train_size": 50}, {}, (50, 70)),
        ({"train_size": 50}, {"train_size": 0.5}, (60, 60)),
        ({}, {"test_size": 0.1}, (108, 12)),
        ({}, {"train_size": 20, "test_size": 10}, (20, 10)),
        ({}, {"kind": "kfold", "folds": 4, "train_size": 33}, (33, 30)),
        ({"splits": PUBLISHED, "train_size": 50}, {}, (80, 40)),
    ],
)
def test_sizes(fields, protocol, sizes):
    for split in splits(ordinal_data(**fields), **protocol):
        assert (len(split.train), len(split.test)) == sizes


def test_a_learning_curve_grows_its_training_rows_and_keeps_its_test_rows():
    small, large = (splits(train_size=n, test_size=30)[0] for n in (20, 60))
    assert set(small.train) < set(large.train)
    assert small.test.tolist() == large.test.tolist()


def test_classes_keep_their_shares_unless_asked():
    data = ordinal_data()
    counts = {
        stratified: {
            tuple(np.bincount(data.y[s.train]))
            for s in splits(data, train_size=40, stratified=stratified)
        }
        for stratified in (True, False)
    }
    assert counts[True] == {(10, 10, 10, 10)}
    assert len(counts[False]) > 1


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 30)), min_size=12, max_size=60),
    grouped=st.booleans(),
    folds=st.integers(2, 5),
)
def test_kfold_tests_every_row_once_and_keeps_groups_whole(rows, grouped, folds):
    y, groups = np.array(rows).T
    groups[:5] = range(5)
    data = Dataset(np.zeros((len(y), 1)), y, range(5), groups)
    found = splits(data, kind="kfold", folds=folds, grouped=grouped)
    assert sorted(np.concatenate([s.test for s in found])) == list(range(len(y)))
    for split in found:
        assert len(split.test) > 0
        assert sorted([*split.train, *split.test]) == list(range(len(y)))
        assert not grouped or set(groups[split.train]).isdisjoint(groups[split.test])


@pytest.mark.parametrize("protocol", [{}, {"train_size": 31}, {"kind": "kfold"}])
def test_a_query_is_on_both_sides_only_on_request(protocol):
    for grouped in (True, False):
        for split in splits(ordinal_data(groups=GROUPS), grouped=grouped, **protocol):
            assert set(GROUPS[split.train]).isdisjoint(GROUPS[split.test]) == grouped


def test_published_splits_are_used_as_they_are():
    found = splits(ordinal_data(splits=PUBLISHED))
    np.testing.assert_equal([(s.train, s.test) for s in found], PUBLISHED)


@pytest.mark.parametrize(
    ("fields", "protocol", "message"),
    [
        ({"splits": PUBLISHED}, {"repeats": 3}, "only 2 splits are published"),
        ({"splits": PUBLISHED}, {"train_size": 81}, "only 80"),
        ({"splits": PUBLISHED, "groups": GROUPS}, {}, "group on both sides"),
        ({"splits": [(np.arange(80), np.arange(70, 120))]}, {}, "rows that it trains on"),
        ({"splits": [(np.arange(80), np.arange(80, 121))]}, {}, "row numbers below 120"),
        ({"splits": [(np.arange(80), np.arange(0))]}, {}, "row numbers below 120"),
        ({"splits": list(np.arange(120).reshape(2, 2, 30))}, {"kind": "kfold"}, "own copy"),
        ({}, {"kind": "published"}, "no published splits"),
        ({}, {"train_size": 120}, "cannot take 120"),
        ({}, {"train_size": 100, "test_size": 30}, "cannot take 100"),
        ({"groups": np.zeros(120)}, {}, "grouped=false"),
        ({"groups": np.arange(120) % 3}, {"kind": "kfold"}, "exceeds the 3"),
        ({}, {"kind": "loo"}, "Known: auto"),
        ({}, {"repeats": 0}, "at least 1"),
        ({}, {"train_size": 1.5}, "fraction"),
        ({}, {"train_size": -3}, "fraction"),
        ({}, {"grouped": "no"}, "true or false"),
        ({}, {"seed": -1}, "seed"),
    ],
)
def test_impossible_protocols_are_refused(fields, protocol, message):
    with pytest.raises(InputError, match=message):
        splits(ordinal_data(**fields), **protocol)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"y": np.arange(120) % 4 + 1}, "holds 4, but 4 classes"),
        ({"y": np.full(120, "low")}, "as ranks"),
        ({"y": np.full(120, np.nan), "classes": None}, "not finite in row 0"),
        ({"y": np.zeros(119)}, "shape"),
        ({"X": np.zeros(120)}, "2-d"),
        ({"classes": ["a", "b", "b", "c"]}, "all different"),
        ({"groups": np.full(120, np.nan)}, "missing"),
    ],
)
def test_a_malformed_data_set_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        splits(replace(ordinal_data(), **fields))


@pytest.mark.parametrize(
    ("tuning", "message"),
    [
        ({"method": "random"}, "Known: auto"),
        ({"folds": 1}, "at least 2"),
        ({"grid": {"C": [1]}}, "add tuning=grid"),
        ({"method": "grid", "grid": {"strategy": 1}}, "a list"),
        ({"method": "grid", "grid": {"strategy": []}}, "a list"),
    ],
)
def test_wrong_tuning_settings_are_refused(tuning, message):
    with pytest.raises(InputError, match=message):
        run = checked(tuning=tuning)
        searched(run.solver.spec, {}, {}, run.tuning.spec, run.tuning.values)
