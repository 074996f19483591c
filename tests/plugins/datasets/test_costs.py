import pandas as pd
import pytest

from ordbench import InputError
from ordbench_plugins.datasets import load_file
from ordbench_plugins.datasets.offline import gaussian_mixture
from support.tables import GRADES, loans

MATRIX = [[0, 1, 2], [3, 0, 4], [10, 5, 0]]
BY_LABEL = {"high": {"mid": 5, "low": 10}, "Low": {"mid": 1, "high": 2}, "mid": [3, 0, 4]}


@pytest.mark.parametrize("costs", [MATRIX, BY_LABEL, pd.DataFrame(MATRIX, GRADES, GRADES)[::-1]])
def test_rows_are_true_classes(costs):
    dataset = load_file(loans(), order=GRADES, costs=costs)
    assert (dataset.costs.tolist(), dataset.metric) == (MATRIX, "cost")


def test_labels_that_are_numbers_or_bare_yaml_words(load_target):
    assert load_target([5, 7], costs={"7": {5: 9}, 5.0: {7: 1}}).costs.tolist() == [[0, 1], [9, 0]]
    words = load_target(["no", "yes"], order=[False, True], costs={True: [9, 0], False: [0, 1]})
    assert words.costs.tolist() == [[0, 1], [9, 0]]
    assert gaussian_mixture(costs=[[0, 1, 2, 3, 4]] * 5).costs.shape == (5, 5)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (3, "a row for each true class"),
        (MATRIX[:2], "a row for each true class"),
        ([0, 1, 2], "each prediction when 'low' is true"),
        ([[0, 1, -2], *MATRIX[1:]], "predicting 'high' when 'low' is true; it has -2"),
        ([[0, 1, "x"], *MATRIX[1:]], "it has 'x'"),
        ([[0, 1, float("nan")], *MATRIX[1:]], "it has nan"),
        ({"high": {"low": 10}}, "predicting 'mid' when 'low' is true; it has none"),
        (BY_LABEL | {"top": {}}, "names 'top'"),
        (BY_LABEL | {"low": {}}, "twice"),
        ([[0] * 3] * 3, "cost the same"),
    ],
)
def test_bad_costs(costs, message):
    with pytest.raises(InputError, match=message):
        load_file(loans(), order=GRADES, costs=costs)


def test_costs_need_classes():
    with pytest.raises(InputError, match="needs classes"):
        load_file(loans(), target="income", costs=MATRIX)
