import gzip
import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from ordbench import InputError
from ordbench_plugins.datasets.own import load_file
from support.tables import GRADES, assert_is_loans, loans, said

WILD = {
    "pyrim.arff": (74, 28),
    "abalone.arff": (4177, 9),
    "autompg.arff": (398, 8),
    "bank32nh_head.arff": (66, 33),
    "car.arff": (1728, 7),
    "pasture.arff": (36, 23),
    "train_pyrim10-0.arff": (50, 27),
    "keel_autoMPG6.dat": (392, 6),
    "keel_car.dat": (1728, 7),
    "pyrim.data": (74, 28),
    "stock": (950, 10),
    "housing": (506, 14),
    "train_pyrim10.0": (50, 27),
    "test_pyrim10.0": (24, 27),
    "train_pyrim10-0.libsvm": (50, 27),
    "ERA.csv": (1000, 5),
    "machine.data": (209, 10),
    "winequality-red.csv": (1599, 12),
}


@pytest.mark.parametrize("name", WILD)
def test_files_from_the_wild_have_their_shape(formats_dir, name):
    # The models' names differ in every row, and are no feature unless asked for.
    dataset = load_file(formats_dir / name, keep=2 if name == "machine.data" else None)
    assert (len(dataset.y), dataset.X.shape[1] + 1) == WILD[name]


@pytest.mark.parametrize(
    ("one", "other", "keys"),
    [
        ("pyrim.arff", "pyrim.data", {}),
        ("train_pyrim10.0", "train_pyrim10-0.arff", {}),
        ("train_pyrim10.0", "train_pyrim10-0.libsvm", {}),
        ("car.arff", "keel_car.dat", {"order": "unacc,acc,good,vgood"}),
    ],
)
def test_two_formats_of_one_table_agree(formats_dir, one, other, keys):
    one, other = load_file(formats_dir / one), load_file(formats_dir / other, **keys)
    np.testing.assert_array_equal(one.X, other.X)
    np.testing.assert_array_equal(one.y, other.y)


def test_what_is_particular_in_the_wild(formats_dir):
    cars = load_file(formats_dir / "autompg.arff")
    assert (cars.X.isna().sum().sum(), cars.X.cylinders.dtype) == (6, "category")
    assert load_file(formats_dir / "pasture.arff").classes == ["LO", "MED", "HI"]
    assert load_file(formats_dir / "stock").target == "company10"
    machine = load_file(formats_dir / "machine.data", target=9, drop=10)
    assert (machine.y[0], machine.X.columns[-1]) == (198, "column_8")


ARFF = """% loans
@RELATION my loans
@attribute 'age' NUMERIC
@attribute income real % in euros
@attribute city { Köln, 'New York', Paris }
@attribute grade {low,mid,high}

@data
""" + loans().to_csv(index=False, header=False).replace("New York", "'New York'")


def test_arff_gives_its_declared_order(load):
    assert_is_loans(load(ARFF, "loans.txt"))
    assert_is_loans(load(gzip.compress(ARFF.encode()), "loans.arff.gz"))
    assert load(ARFF, "a.arff", order=GRADES[::-1]).y[0] == 2


def test_a_merely_alphabetical_declaration_is_no_order(load):
    with pytest.raises(InputError, match="only alphabetically"):
        load(ARFF.replace("{low,mid,high}", "{high,low,mid}"), "a.arff")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3,x,Paris,low", "row 34, column 'income'"),
        ("3,1,Rome,low", "Rome.*line 34"),
        ("3,5%,low", "line 34"),
    ],
)
def test_arff_errors_name_the_row(load, row, message):
    with pytest.raises(InputError, match=message):
        load(f"{ARFF}% one more\n{row}\n", "a.arff")


def test_sparse_arff_with_numbers_for_classes(load):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {1,10,2}\n@data\n"
    dataset = load(head + "{0 1.5, 2 10}\n{1 3}\n{2 2}\n", "a.arff")
    assert dataset.X.to_numpy().tolist() == [[1.5, 0], [0, 3], [0, 0]]
    assert (dataset.classes, list(dataset.y)) == ([1, 2, 10], [2, 0, 1])


def test_keel_names_its_target(load):
    dataset = load(
        "@relation r\n@attribute Y{lo, very hi}\n@attribute A integer [1, 9]\n"
        "@attribute B real[0,1]\n@inputs A, B\n@outputs Y\n@data\nlo, 1, <null>\nvery hi, 9, 0.5\n",
        "a.dat",
    )
    assert (dataset.target, dataset.classes) == ("Y", ["lo", "very hi"])
    np.testing.assert_array_equal(dataset.X, [[1, np.nan], [9, 0.5]])


LETOR = "# judged\n2 qid:7 1:0.5 3:1 #docid = a\n\n0 qid:7 2:4\n1 qid:3 1:1\n"


def test_svmlight_with_queries(load):
    dataset = load(LETOR, "train.txt")
    assert dataset.X.to_numpy().tolist() == [[0.5, 0, 1], [0, 4, 0], [1, 0, 0]]
    assert (list(dataset.y), list(dataset.groups)) == ([2, 0, 1], [0, 0, 1])
    assert load(LETOR, drop="qid").groups is None
    assert list(load("1\n-1 0:2 1:3\n").X) == ["x0", "x1"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 qid:3 1:NULL", "row 6: '1 qid:3 1:NULL'"),
        ("1 1:2", "row 6: no qid"),
        ("1 qid:3 2000000000:1", "limit is"),
    ],
)
def test_svmlight_errors(load, row, message):
    with pytest.raises(InputError, match=message):
        load(f"{LETOR}{row}\n1 qid:3 1:1\n")


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_workbook_with_notes_a_title_and_a_margin(load):
    table = [[None, *row] for row in [loans().columns, *loans().itertuples(index=False)]]
    content = workbook(Notes=[["Read me"]], Data=[["Loans"], [], *table])
    dataset = load(content, "a.xlsx", order=GRADES)
    assert_is_loans(dataset)
    assert "'Data', the largest" in said(dataset)
    assert_is_loans(load(content, "a.xlsx", order=GRADES, sheet=2))
    with pytest.raises(InputError, match="its sheets are 'Notes', 'Data'"):
        load(content, "a.xlsx", sheet="data 2")


def test_a_workbooks_numbers_do_not_depend_on_its_text_cells(load):
    rows = [["a", "y"], [1.234, 1], ["2,5", 2], ["#DIV/0!", 1], [7, 2]]
    np.testing.assert_array_equal(load(workbook(S=rows), "a.xlsx").X.a, [1.234, 2.5, np.nan, 7])
    with pytest.raises(InputError, match="row 6, column 'a': 'many'"):
        load(workbook(S=[*rows, ["many", 1]]), "a.xlsx")


def test_parquet_and_data_frames_keep_their_order_and_lose_their_index(load):
    frame = loans().astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    frame.index = pd.Index(np.arange(24) ** 2, name="client")
    assert_is_loans(load(frame.to_parquet(), "a.parquet"))
    assert_is_loans(load_file(frame))
    with pytest.raises(InputError, match="no known order"):
        load(loans().astype({"grade": "category"}).to_parquet(), "a.parquet")


def test_an_ordered_feature_stays_ordered():
    sizes = pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True)
    feature = load_file(pd.DataFrame({"size": sizes, "y": [1, 2, 1]})).X["size"]
    assert (feature.cat.ordered, list(feature.cat.codes)) == (True, [2, 0, -1])


def test_column_types_of_a_data_frame(load):
    frame = pd.DataFrame(
        {
            0: [True, False, True],
            1: pd.array([1, None, 3], "Int64"),
            2: pd.to_timedelta([1, 2, 3], "min"),
            3: [1.5, "2.5", None],
            "y": pd.Categorical([3, 1, 3], [3, 2, 1], ordered=True),
        }
    )
    dataset = load_file(frame)
    expected = [[1, 1, 60, 1.5], [0, np.nan, 120, 2.5], [1, 3, 180, np.nan]]
    np.testing.assert_array_equal(dataset.X, expected)
    assert (dataset.classes, list(dataset.y)) == ([3, 2, 1], [0, 2, 0])
    with pytest.raises(InputError, match="column 'tags' holds list"):
        load(pd.DataFrame({"tags": [[1], [2]], "y": [1, 2]}).to_parquet(), "a.parquet")


@pytest.fixture
def partitions(tmp_path):
    for split in range(11):
        (tmp_path / f"train_toy.{split}").write_text(f"{split}.1 1\n{split}.2 2\n{split}.3 2\n")
        (tmp_path / f"test_toy.{split}").write_text(f"{split}.4 3\n")
    return tmp_path


def test_orca_partitions_are_published_splits_in_numerical_order(partitions):
    dataset = load_file(partitions)
    assert (len(dataset.splits), dataset.classes) == (11, [1, 2, 3])
    train, test = dataset.splits[10]
    assert list(dataset.X.column_1[train]) == [10.1, 10.2, 10.3]
    assert (list(dataset.X.column_1[test]), list(dataset.y[test])) == ([10.4], [2])


def test_orca_errors_name_the_partition(partitions):
    (partitions / "train_toy.4").write_text("1.5 1\n2.5 1\n3.5 2\noops 2\n")
    with pytest.raises(InputError, match=r"train_toy\.4, row 4, column 'column_1'"):
        load_file(partitions)
    (partitions / "test_toy.7").unlink()
    with pytest.raises(InputError, match=r"lacks test_toy\.7"):
        load_file(partitions)


@pytest.mark.parametrize(("folder", "suffix"), [("weka", "arff"), ("libsvm", "libsvm")])
def test_orcas_other_folders(tmp_path, folder, suffix):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {1,2}\n@data\n"
    texts = {
        "arff": (f"{head}0.5,3,1\n1.5,0,2\n", f"{head}2.5,0,1\n"),
        "libsvm": ("1 1:0.5 2:3\n2 1:1.5\n", "1 1:2.5\n"),
    }
    (tmp_path / folder).mkdir()
    for side, text in zip(("train", "test"), texts[suffix], strict=True):
        (tmp_path / folder / f"{side}_toy-0.{suffix}").write_text(text)
    for path in (tmp_path, tmp_path / folder):
        dataset = load_file(path)
        assert dataset.X.to_numpy().tolist() == [[0.5, 3], [1.5, 0], [2.5, 0]]
        assert [list(rows) for rows in dataset.splits[0]] == [[0, 1], [2]]
        assert len(dataset.files) == 2


@pytest.mark.parametrize(
    ("gap", "end"), [(" ", ""), ("\t", ""), (", ", " % it's checked, twice"), (" ", "% seen")]
)
def test_arff_rows_as_weka_takes_them(load, gap, end):
    head, rows = ARFF.split("@data\n")
    text = head + "@data % rows\n" + rows.replace(",", gap).replace("\n", f"{end}\n")
    assert_is_loans(load(text, "a.arff"))


def test_a_wide_svmlight_file_stays_sparse(load):
    dataset = load("1 2:0.5 900000:3\n2 1:1\n")
    assert (dataset.X.format, dataset.X.shape) == ("csr", (2, 900_000))
    assert (dataset.X[0, 1], dataset.X[0, 899_999], dataset.X.nnz) == (0.5, 3, 3)
    full = "".join(f"{y} {' '.join(f'{n}:0.5' for n in range(1, 301))}\n" for y in (1, 2))
    assert isinstance(load(full).X, pd.DataFrame)


def sheet_of(rows, merged=(), formatted=()):
    book = Workbook()
    for row in rows:
        book.active.append(list(row))
    for cells in merged:
        book.active.merge_cells(cells)
    for cell in formatted:
        book.active[cell].number_format = "0.00"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_merged_cells_value_fills_its_range(load):
    rows = [
        ["site", "a", "b", "y"],
        ["N", 5, None, 1],
        [None, 1, 2, 2],
        ["S", 3, 4, 1],
        ["Source: x"],
    ]
    X = load(sheet_of(rows, ["A2:A3", "B2:C2", "A5:D5"]), "a.xlsx").X
    assert X.to_numpy().tolist() == [["N", 5, 5], ["N", 1, 2], ["S", 3, 4]]


def test_a_header_of_merged_cells(load):
    head = [["Loans"], ["Person", None, "city", "grade"], ["age", "income"]]
    rows = [*head, *loans().itertuples(index=False)]
    content = sheet_of(rows, ["A1:D1", "A2:B2", "C2:C3", "D2:D3"])
    assert_is_loans(load(content, "a.xlsx", order=GRADES))


def test_a_formatted_cell_far_away_is_nothing(load):
    content = sheet_of([loans().columns, *loans().itertuples(index=False)], formatted=["XFD99999"])
    assert_is_loans(load(content, "a.xlsx", order=GRADES))
