"""New rows become the numbers that they would have been in training."""

import doctest
import gzip
import io
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ordbench import InputError
from ordbench_plugins import datasets
from ordbench_plugins.datasets import load_file, own, reading
from ordbench_plugins.datasets.readers import opening, parquet

N = 30
RAW = pd.DataFrame(
    {
        "patient_id": [f"{n // 2:04}" for n in range(N)],
        "seen": [f"{n % 28 + 1:02}/0{n % 3 + 1}/2024" for n in range(N)],
        "dose": np.resize(["1.200,5", "0,25", "-99", "", "7"], N),
        "share": np.resize(["12%", "7,5%", "n/a"], N),
        "city": np.resize(["Köln", "KÖLN ", "Bonn", "Köln", ""], N),
        "zip": np.resize(["01067", "50667"], N),
        "pain": np.resize(["None", "mild"], N),
        "smoker": np.resize(["TRUE", "FALSE", "FALSE"], N),
        "comment": np.resize(['it hurt, "a lot"\nat night', "None", "fine; really"], N),
        "grade": np.resize(["1", "2", "3"], N),
    }
)
KEYS = {"keep": "seen", "categorical": "zip", "text": "comment", "missing": {"dose": [-99]}}


def csv(frame, **keys):
    return frame.to_csv(**{"index": False, "sep": ";"} | keys)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "visits.csv"
    path.write_text(csv(RAW), encoding="utf-8")
    return load_file(path, **KEYS)


@pytest.fixture
def read(tmp_path):
    """Saves new rows, and joins their batches."""

    def save_and_read(dataset, content, name="new.csv", **keys):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        ids, rows = zip(*dataset.reading.batches(path, **keys), strict=True)
        if sparse.issparse(rows[0]):
            return pd.concat(ids), sparse.vstack(rows).toarray()
        return pd.concat(ids), pd.concat(rows, ignore_index=True)

    return save_and_read


def assert_equal(rows, X):
    pd.testing.assert_frame_equal(rows, X, check_exact=True)


def test_the_training_rows_have_the_right_values(trained):
    first = trained.X.iloc[0].tolist()
    assert first == [19723, 1200.5, 12, "Köln", "01067", "None", "TRUE", RAW.comment[0]]
    assert trained.reading.dates == ["seen"]
    assert trained.X.dose[:5].isna().tolist() == [False, False, True, True, False]


@pytest.mark.parametrize(
    "form",
    [
        lambda X: RAW,
        lambda X: X,
        lambda X: X.to_numpy(),
        lambda X: RAW.to_dict("records"),
        lambda X: pd.read_csv(io.StringIO(csv(RAW)), sep=";"),
        lambda X: pd.read_csv(io.StringIO(csv(RAW)), sep=";", decimal=",", thousands="."),
        lambda X: RAW.assign(seen=pd.to_datetime(RAW.seen, dayfirst=True)),
        lambda X: RAW.assign(seen=pd.to_datetime(RAW.seen, dayfirst=True).dt.date),
        lambda X: RAW.iloc[:, -2::-1].assign(extra=[[1]] * N).rename(columns=str.upper),
    ],
)
def test_every_form_of_the_rows_converts_alike(trained, form):
    assert_equal(trained.reading.convert(form(trained.X)), trained.X)


def test_nothing_is_guessed_again_from_one_row(trained, read):
    row = RAW[:1].assign(seen="02/03/2024", dose="1.500", city="KÖLN")
    for rows in (trained.reading.convert(row), read(trained, csv(row))[1]):
        assert rows.iloc[0, :4].tolist() == [19784, 1500, 12, "Köln"]


def test_a_file_from_another_locale_settles_its_decimal_mark_or_must_say_it(load, read):
    dataset = load("a,b,y\n0.5,1,1\n1.5,2,2\n")
    with pytest.raises(InputError, match=r"row 2, column 'a'.*dataset\.decimal"):
        read(dataset, "a;b\n1,250;3\n")
    assert read(dataset, "a;b\n1,250;3\n", decimal="comma")[1].a[0] == 1.25
    for text in ("a;b\n1,250;3,5\n", "a\tb\n1,25\t3,5000\n", "a;b\n1.25;3.5\n"):
        assert read(dataset, text)[1].iloc[0].tolist() == [1.25, 3.5]
    with pytest.raises(InputError, match="'2,5' is not a number with a decimal point"):
        read(dataset, 'a,b\n"2,5",3\n')
    assert read(load("a;y\n0,5;1\n1,5;2\n"), "b,a\n1,2.5\n1,1.250\n")[1].a.tolist() == [2.5, 1.25]


def test_what_the_first_rows_settle_holds_for_the_whole_file(load, read, monkeypatch):
    monkeypatch.setattr(opening, "BLOCK_BYTES", 100)
    dataset = load("day,n,y\n2024-01-31,0.5,1\n2024-02-01,7,2\n", keep="day")
    start = "day;n\n" + "31/01/2024;2,5\n" * 20
    rows = read(dataset, start + "01/02/2024;1,250\n" * 30)[1]
    assert rows.iloc[-1].tolist() == [dataset.X.day[1], 1.25]
    for later, name in (("01/31/2024;2,5\n", "day"), ("31/01/2024;2.5\n", "n")):
        with pytest.raises(InputError, match=f"row 22, column '{name}'"):
            read(dataset, start + later * 30)


def test_a_number_among_text_keeps_its_value(trained):
    rows = RAW[:3].assign(dose=[1.234, "", "1.234"])
    np.testing.assert_array_equal(trained.reading.convert(rows).dose, [1.234, np.nan, 1234])


def test_rows_that_are_passed_over_are_named(trained, read):
    with pytest.warns(UserWarning, match="left out row 32, which is a summary"):
        read(trained, csv(RAW) + "Total;;12;;;;;;;\n")


def test_unseen_labels_follow_the_known_ones(trained):
    city = trained.reading.convert(RAW[:3].assign(city=["Ulm", "ULM", "bonn"])).city
    assert list(city.cat.categories) == ["Bonn", "Köln", "Ulm"]
    assert list(city) == ["Ulm", "Ulm", "Bonn"]


@pytest.mark.parametrize(
    ("name", "cell", "problem"),
    [
        ("dose", "high", "is not a number"),
        ("dose", "1850.5", "is not a number with a decimal comma"),
        ("share", "0,12", "is not a number .* in %"),
        ("seen", "01/31/2024", "is not a date in the column's order"),
        ("seen", "45300", "is not a date"),
    ],
)
def test_an_unreadable_cell_is_named(trained, read, name, cell, problem):
    rows = RAW.copy()
    rows.loc[4, name] = cell
    with pytest.raises(InputError, match=f"row 5, column '{name}': '{cell}' {problem}"):
        trained.reading.convert(rows)
    with pytest.raises(InputError, match=f"new.csv, row 6, column '{name}'"):
        read(trained, csv(rows))


def test_a_missing_column_is_named(trained, read):
    with pytest.raises(InputError, match="lacks the columns 'dose', 'zip'"):
        trained.reading.convert(RAW.drop(columns=["dose", "zip"]))
    with pytest.raises(InputError, match="lacks the column 'dose'"):
        read(trained, csv(RAW.drop(columns="dose")))
    with pytest.raises(InputError, match="more than one column named 'dose'"):
        read(trained, csv(RAW[[*RAW, "dose"]]))
    with pytest.raises(InputError, match="'Dose', 'DOSE' may each be 'dose'"):
        read(trained, csv(RAW.rename(columns={"dose": "Dose"}).assign(DOSE="1")))
    with pytest.raises(InputError, match="no data rows"):
        read(trained, csv(RAW[:0]))
    with pytest.raises(InputError, match="not 'target'"):
        read(trained, csv(RAW), target="grade")


def test_what_another_parser_has_spoilt_is_refused(load):
    text = "size;rate;y\n1.250;0,5;1\n980;1,5;2\n"
    with pytest.raises(InputError, match=r"column 'size': 1\.25 has a fraction"):
        load(text).reading.convert(pd.read_csv(io.StringIO(text), sep=";"))


def test_an_order_that_training_never_met_is_asked_for(load, read):
    dataset = load("day,y\n2024-01-31,1\n2024-02-01,2\n", keep="day")
    with pytest.raises(InputError, match=r"dataset\.dates"):
        read(dataset, "day\n01/02/2024\n")
    assert list(read(dataset, "day\n01/02/2024\n", dates="dmy")[1].day) == [dataset.X.day[1]]
    with pytest.raises(InputError, match="20240131 is not a date"):
        dataset.reading.convert({"day": [20240131]})


def test_new_cells_may_settle_what_training_left_open(load, read):
    dataset = load("day,n,y\n2024-01-31,3,1\n2024-02-01,7,2\n", keep="day")
    rows = read(dataset, "day;n\n31.01.2024;2,5\n01.02.2024;1.200\n")[1]
    assert (list(rows.day), list(rows.n)) == (list(dataset.X.day), [2.5, 1200])


def excel(frame):
    frame.to_excel(saved := io.BytesIO(), index=False)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "save", "keys"),
    [
        ("a.csv", csv, {}),
        ("a.csv", lambda rows: "\ufeff" + csv(rows.iloc[:, ::-1], sep=","), {}),
        ("a.csv", lambda rows: f"New visits\n\n{csv(rows)}\n;;;;;;;;\nSource: a clinic\n", {}),
        ("a.csv", lambda rows: csv(rows) + "Total;;12;;;;;;\n", {}),
        ("a.csv", lambda rows: csv(rows, lineterminator="\r\n\r\n"), {}),
        ("a.csv", lambda rows: csv(rows, header=False), {"header": False}),
        ("a.tsv", lambda rows: csv(rows, sep="\t").encode("utf-16"), {"encoding": "utf-16"}),
        ("a.csv.gz", lambda rows: gzip.compress(csv(rows).encode()), {}),
        ("a.parquet", pd.DataFrame.to_parquet, {}),
        ("a.xlsx", excel, {}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(skipped the rows|left out row)")
def test_files_are_read_in_parts_with_their_ids(trained, read, monkeypatch, name, save, keys):
    monkeypatch.setattr(opening, "BLOCK_BYTES", 500)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 120)
    ids, rows = read(trained, save(RAW.drop(columns="grade")), name, **keys)
    assert_equal(rows, trained.X)
    assert ids.to_dict("list") == {"patient_id": list(RAW.patient_id)}


def test_parts_are_small_and_errors_count_rows_across_them(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "BLOCK_BYTES", 400)
    (path := tmp_path / "a.csv").write_text(csv(RAW.assign(dose=[*RAW.dose[:-1], "x"])), "utf-8")
    parts = trained.reading.batches(path)
    assert list(next(parts)[0].index) == list(range(2, 8))
    with pytest.raises(InputError, match="row 31, column 'dose'"):
        list(parts)


def test_a_row_of_empty_cells_keeps_its_place_and_an_empty_line_does_not(load, read):
    ids, rows = read(load("a,b,y\n1,2,1\n3,4,2\n"), "b,a\n1,2\n,\n\n3,4\n,\n")
    np.testing.assert_array_equal(rows, [[2, 1], [np.nan, np.nan], [4, 3]])
    assert list(ids.index) == [2, 3, 5]


def test_second_headers_are_known_and_not_guessed(load, read):
    dataset = load("a,b,y\nkg,cm,pts\n1,2,1\n3,4,2\n5,6,1\n")
    assert read(dataset, "a,b\nkg,cm\n7,8\n")[1].to_numpy().tolist() == [[7, 8]]
    with pytest.raises(InputError, match="row 2, column 'a': 'lost'"):
        read(dataset, "a,b\nlost,broken\n7,8\n9,10\n")


def test_unnamed_columns_count_with_or_without_the_target(load, read):
    dataset = load("1 0.5 7\n2 1.5 8\n", target=1)
    for text in ("2 2.5 9\n", "2.5 9\n"):
        assert read(dataset, text)[1].to_numpy().tolist() == [[2.5, 9]]
    with pytest.raises(InputError, match="has 4 unnamed columns"):
        read(dataset, "1 2 3 4\n")


def test_a_frames_scale_and_flags_are_read_from_text(read):
    size = pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)
    dataset = load_file(pd.DataFrame({"size": size, "new": [True, False], "y": [1, 2]}))
    assert_equal(read(dataset, "size,new\nL,True\nS,False\n")[1], dataset.X)
    arff = "@relation r\n@attribute new real\n@attribute size {S,L}\n@data\n1,L\n0,S\n"
    assert_equal(read(dataset, arff, "a.arff")[1], dataset.X)


@pytest.mark.parametrize("width", [3, 3000])
def test_svmlight_rows_take_the_training_width_and_need_no_label(load, read, width):
    dataset = load(f"1 qid:1 1:0.5 {width}:1\n2 qid:1 2:4\n")
    for label in ("", "0 "):
        ids, rows = read(dataset, f"{label}qid:9 2:7\n{label}qid:8 1:1 5000:3\n", "new.txt")
        assert np.shape(rows) == (2, width) and list(ids.qid) == ["9", "8"]
        assert np.asarray(rows)[:, :3].tolist() == [[0, 7, 0], [1, 0, 0]]
    with pytest.raises(InputError, match="numbered 1 to"):
        read(dataset, "1 0:1\n")


def test_sparse_rows_must_have_the_width():
    dataset = load_file(sparse.eye_array(4), y=[1, 2, 1, 2])
    for rows in (dataset.X, np.eye(4), pd.DataFrame(np.eye(4))):
        assert (dataset.reading.convert(rows) != dataset.X).nnz == 0
    with pytest.raises(InputError, match="4 sparse features"):
        dataset.reading.convert(sparse.eye_array(5))


def test_the_pickle_names_one_class_and_reads_as_before(trained):
    saved = pickle.dumps(trained.reading, protocol=2)
    named = [arg for op, arg, _ in pickletools.genops(saved) if op.name == "GLOBAL"]
    assert named == [f"{datasets.Reading.__module__} Reading"]
    assert_equal(pickle.loads(saved).convert(RAW), trained.X)


@pytest.mark.parametrize("module", [own, reading])
def test_the_docstrings_examples(module):
    assert doctest.testmod(module)[:2] == (0, {own: 3, reading: 5}[module])
