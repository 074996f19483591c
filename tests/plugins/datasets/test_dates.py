import numpy as np
import pandas as pd
import pytest

from ordbench import InputError
from ordbench_plugins.datasets import load_file
from support.tables import said

MOMENTS = pd.to_datetime(["2023-12-31 00:05", "2024-02-03 14:30", "2024-09-14 12:00"])


def times(load_with, cells, **keys):
    return list(load_with({"when": cells}, time="when", **keys).times)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y"),
        *("%m/%d/%y", "%d-%m-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y"),
        *("%Y-%m", "%m/%Y", "%B %Y", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %H:%M"),
        *("%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%d%b%Y:%H:%M:%S"),
    ],
)
def test_dates_as_people_spell_them(load_with, form):
    cells = MOMENTS.strftime(form)
    assert times(load_with, cells) == list(pd.to_datetime(cells, format=form))
    unnamed = load_with({"when": cells})
    assert "when" not in unnamed.X and unnamed.times is None
    assert "protocol=time dataset.time=when" in said(unnamed)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-01T01:30:00+02:00", "2024-02-29 23:30"),
        ("2024-03-01 01:30-0530", "2024-03-01 07:00"),
        ("Sept. 3rd, 2024", "2024-09-03"),
        ("2024Q3", "2024-07-01"),
        ("2024-W05", "2024-01-29"),
        ("2024-3-1", "2024-03-01"),
        ("01/01/2024", "2024-01-01"),
    ],
)
def test_zones_and_periods(load_with, cell, moment):
    assert times(load_with, [cell] * 3) == [pd.Timestamp(moment)] * 3


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["01/02/2024", "01/03/2024"], "dmy", "2024-02-01"),
        (["01/02/2024", "01/03/2024"], "mdy", "2024-01-02"),
        (["24-01-31", "24-02-05"], "ymd", "2024-01-31"),
    ],
)
def test_an_order_that_no_cell_settles_is_asked_for(load_with, cells, order, first):
    for keys in ({"time": "when"}, {"keep": "when"}):
        with pytest.raises(InputError, match=r"row 2, column 'when'.*dataset\.dates=dmy"):
            load_with({"when": cells}, **keys)
    assert times(load_with, cells, dates=order)[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "row 4.*order, day/month/year"),
        (["13/01/2024", "14/01/2024"], {"dates": "mdy"}, "row 2.*order, month/day/year"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], {}, "row 3.*is not a date"),
        (["2024-01-01", "", "2024-03-01"], {}, "row 3.*gives no time"),
        (["spring", "autumn"], {}, "row 2.*is not a date"),
        (["01.2020", "02.2021"], {}, "its year last"),
        (["31012024", "01022024"], {}, "its year last"),
        ([2020, 2021], {"dates": "dmy"}, "no dates are read"),
    ],
)
def test_times_that_cannot_be_read(load_with, cells, keys, message):
    with pytest.raises(InputError, match=message):
        times(load_with, cells, **keys)


def test_numbers_are_times_too_and_a_feature_only_if_kept(load_with):
    dataset = load_with({"year": [2021, 2019, 2020]}, time="year")
    assert (list(dataset.times), dataset.time_name) == ([2021, 2019, 2020], "year")
    assert "year" not in dataset.X and "from 2019 to 2021" in said(dataset)
    assert "year" in load_with({"year": [2021, 2019, 2020]}, time="year", keep="year").X


@pytest.mark.parametrize("labels", [["1.2.10", "1.3.11"], ["10-19", "20-29"], ["May", "June"]])
def test_labels_that_are_no_dates(load_with, labels):
    assert list(load_with({"kind": np.resize(labels, 6)}).X.kind.cat.categories) == sorted(labels)


def test_an_ordered_scale_gives_times():
    waves = pd.Categorical(["pre", "post", "pre"], ["pre", "post"], ordered=True)
    assert list(load_file(np.eye(3), y=[1, 2, 1], time=waves).times) == [1, 2, 1]
