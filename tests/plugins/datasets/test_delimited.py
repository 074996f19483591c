import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ordbench import InputError
from ordbench_plugins.datasets.own import load_file
from support.tables import GRADES, assert_is_loans, loans, said

CSV = loans().to_csv(index=False)
HEADER, *ROWS = CSV.splitlines()
IMPORT_ID = '"{""ImportId"":""QID1""}"'


def lines(*parts):
    return "\n".join(parts) + "\n"


def with_income(spell, sep=","):
    return loans().assign(income=loans().income.map(spell)).to_csv(index=False, sep=sep)


SAVED_AS = {
    "plain": CSV,
    "byte-order mark": "\ufeff" + CSV,
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "spaces, with quotes": loans().to_csv(index=False, sep=" "),
    "aligned": loans()
    .to_csv(index=False, sep="\t")
    .replace("New York", '"New York"')
    .replace("\t", "   "),
    "decimal commas": loans().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": loans().to_csv(index=False, decimal=","),
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "all quoted": loans().to_csv(index=False, quoting=1),
    "space before quotes": loans().to_csv(index=False, quoting=1).replace(",", ", "),
    "spaces around cells": CSV.replace(",", " , "),
    "blank lines": lines("", HEADER, "", *ROWS[:5], "  ", ",,,", *ROWS[5:], "", ",,,"),
    "title": lines("Loans, by grade", "", HEADER, *ROWS),
    "padded title": lines("Loans,,,", "Rows,24,,", ",,,", HEADER, *ROWS),
    "comments": lines("# exported, by hand", HEADER, *ROWS[:9], "# more", *ROWS[9:]),
    "group names": lines("Person,,Place,Result", HEADER, *ROWS),
    "units": lines(HEADER, "years,EUR,,", *ROWS),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator in rows": lines(HEADER, *(row + "," for row in ROWS)),
    "trailing separator in header": lines(HEADER + ",", *ROWS),
    "empty first column": lines(*("," + row for row in [HEADER, *ROWS])),
    "pandas index": loans().to_csv(),
    "repeating index": loans().set_axis([0, 1, 2] * 8).to_csv(),
    "index saved twice": loans().rename_axis("Unnamed: 0").reset_index().to_csv(),
    "R row names": loans().rename(index="r{}".format).to_csv(sep=" ", index_label=False),
    "totals": lines(HEADER, *ROWS, "Total,99999.5,,high"),
    "footnote": lines(HEADER, *ROWS, ",,,", "Source: a bank,,,"),
    "short footnotes": lines(HEADER, *ROWS, "", "Made by a bank, in 2024", "* provisional"),
    "footnote right below": lines(HEADER, *ROWS, "Source: a bank"),
    "sentence right below": lines(HEADER, *ROWS, "Exported on Monday"),
    "questions and units": lines(HEADER, "Your age?,Your pay?,Where?,", "years,EUR,,", *ROWS),
    "Qualtrics": lines(HEADER, "Age?,Pay?,Where?,Grade?", ",".join([IMPORT_ID] * 4), *ROWS),
    "years below the names": lines(HEADER, "2023,2023,2023,2024", *ROWS),
    "years above the names": lines("2023,2023,2023,2024", HEADER, *ROWS),
    "title as wide as the table": lines("Loans, by age, pay, and city", HEADER, *ROWS),
    "letter case": CSV.replace("Paris", "PARIS ", 1).replace("high", " High", 2),
    "separate accents": CSV.replace("ö", "o\u0308", 1),
    "thousands commas": with_income("{:,.2f}".format),
    "thousands spaces": with_income(
        lambda v: f"{v:,.2f}".replace(",", "\xa0").replace(".", ","), ";"
    ),
    "thousands points": with_income(lambda v: f"{v:_.2f}".replace(".", ",").replace("_", "."), ";"),
    "currency": with_income("${:,.2f}".format),
    "exponents": with_income("{:.8E}".format),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(load, form):
    assert_is_loans(load(SAVED_AS[form], order=GRADES))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "GZ"])
def test_compressed_in_an_awkward_folder(tmp_path, suffix):
    path = tmp_path / "données [1], new" / f"my loans.csv.{suffix}"
    path.parent.mkdir()
    loans().to_csv(path, index=False)
    assert_is_loans(load_file(str(path), order=GRADES))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_by_the_user(load, encoding):
    with pytest.raises(InputError, match=r"row \d.*dataset\.encoding"):
        load(CSV.encode(encoding), order=GRADES)
    assert_is_loans(load(CSV.encode(encoding), order=GRADES, encoding=encoding))


@pytest.mark.parametrize(
    ("text", "X"),
    [
        ("1.5,2,1\n2.5,3,2\n", [[1.5, 2], [2.5, 3]]),
        ("1,5;2,5;1\n2,5;3,5;2\n", [[1.5, 2.5], [2.5, 3.5]]),
        ("1,5 2,5 1\n2,5 3,5 2\n", [[1.5, 2.5], [2.5, 3.5]]),
        ("0,1,2\n1.5,2,1\n2.5,3,2\n", [[1.5, 2], [2.5, 3]]),
        ("2019,2020,y\n1.5,2,1\n2.5,3,2\n", [[1.5, 2], [2.5, 3]]),
        ("# a b y\n1.5 2 1\n2.5 3 2\n", [[1.5, 2], [2.5, 3]]),
        ("A title\n\n1.5,2,1\n2.5,3,2\n", [[1.5, 2], [2.5, 3]]),
        ("1.5\t\t2\t1\n2.5\t3\t2\n4\t5\t1\n", [[1.5, 2], [2.5, 3], [4, 5]]),
        ("A title\n1.5\t1\n2.5\t2\n", [[1.5], [2.5]]),
        ("?,2,1\n2.5,3,2\n", [[np.nan, 2], [2.5, 3]]),
        (",,1\n2.5,3,2\n3.5,4,2\n", [[np.nan, np.nan], [2.5, 3], [3.5, 4]]),
        ("a\tb\ty\n\t2\t1\n2.5\t\t2\n1\t1\t2\n", [[np.nan, 2], [2.5, np.nan], [1, 1]]),
        ("a;b;y\n1.234;0,5;1\n2.000;1,5;2\n", [[1234, 0.5], [2000, 1.5]]),
        ('a,b,y\n"1,234",0.5,1\n12,1.5,2\n', [[1234, 0.5], [12, 1.5]]),
        ("a,b,y\n12%,\N{MINUS SIGN}1,1\n7.5%,-,2\n", [[12, -1], [7.5, np.nan]]),
    ],
)
def test_no_row_is_lost_and_no_number_misread(load, text, X):
    np.testing.assert_array_equal(load(text).X, X)


@pytest.mark.parametrize(
    "text",
    [
        "5more,low\n5more,mid\n2,high\n3,low\n4,low\n4,mid\n",
        "Type 1 a\tlow\nType 2 b\tmid\nType 1 a\thigh\n"
        "Type 2 b\tlow\nType 1 a\tlow\nType 1 a\tmid\n",
        "Survey, 2024\nsize,grade\n1.5,low\n2,mid\n3,high\n4,low\n5,low\n6,mid\n",
    ],
)
def test_labels_and_titles_do_not_pass_for_names_or_separators(load, text):
    dataset = load(text, order=GRADES)
    assert (dataset.X.shape, list(dataset.y)) == ((6, 1), [0, 1, 2, 0, 0, 1])


@pytest.mark.parametrize("header", ["", "size,cost,grade\n"])
def test_a_table_of_text_alone(load, header):
    dataset = load(header + "big,dear,low\nbig,cheap,mid\nsmall,dear,high\n", order=GRADES)
    assert list(dataset.y) == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "key", "first"),
    [
        ("a;y\n1.234;1\n2.345;2\n", {"decimal": "comma"}, 1234),
        ("a;y\n1.234;1\n2.345;2\n", {"decimal": "point"}, 1.234),
        ("a\ty\n1,234\t1\n2,345\t2\n", {"decimal": ","}, 1.234),
        ("a\ty\n1.234\t1\n987\t2\n", {"decimal": "comma"}, 1234),
        ("0,1,2,3\n5,1,1,2\n6,2,1,1\n", {"header": True}, 5),
        ("0,1,2,3\n5,1,1,2\n6,2,1,1\n", {"header": False}, 0),
    ],
)
def test_what_is_ambiguous_is_asked(load, text, key, first):
    with pytest.raises(InputError, match=rf"row \d.*dataset\.{next(iter(key))}"):
        load(text)
    assert load(text, **key).X.iloc[0, 0] == first


def test_the_header_row_and_separator_can_be_given(load):
    text = lines("a|b|c|d", "1|2|3|4", CSV.replace(",", "|"))
    dataset = load(text, order=GRADES, header=3, separator="pipe")
    assert_is_loans(dataset)
    assert "above the table: 1, 2" in said(dataset)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("30,oops,Paris,low", "row 9, column 'income': 'oops' is not a number"),
        ("30,inf,Paris,low", "row 9, column 'income': .?inf.? is not a"),
        ('30,"12,5",Paris,low', "row 9, column 'income': '12,5' differs"),
        ("30,12%,Paris,low", "row 9, column 'income': '12%' differs"),
        ("30,1.5,Paris,huge", "row 9, column 'grade': 'huge' is not among"),
        ("30,1.5,low", "row 9: 3 cells where the other rows have 4"),
        ("30,1,5,Paris,low", "row 9: 5 cells where the other rows have 4"),
        ('30,1.5,Paris,"low', "row 9.*quote"),
        ('30,1.5,"Paris,low', "row 9.*quote"),
        (HEADER, "row 9, column 'grade'"),
    ],
)
def test_errors_name_the_file_row_and_column(load, row, message):
    text = lines("Title", "", HEADER, *ROWS[:4], "", row, *ROWS[4:])
    with pytest.raises(InputError, match=r"table\.csv, " + message):
        load(text, order=GRADES)


def test_a_late_stray_in_a_large_file_is_found(load):
    rows = [f"{n % 997}.5,{n % 3}" for n in range(300_000)]
    rows[280_000] = "x,1"
    with pytest.raises(InputError, match="row 280002, column 'a': 'x'"):
        load(lines("a,y", *rows))


def test_a_line_break_inside_quotes_is_text(load):
    dataset = load(CSV.replace("Paris", '"Paris,\nFrance, EU"'), order=GRADES)
    assert (len(dataset.y), dataset.X.city[2]) == (24, "Paris, France, EU")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n \n", "is empty"),
        ("a.csv", HEADER, "no data rows"),
        ("a.csv", "y\n1\n2\n", "no feature columns"),
        ("a.csv", "a,b,c,y\n1,2,3\n4,5,6\n7,8,9\n", "header has 4 cells"),
        ("a.csv", "1,2,3,4\n1,2,3\n4,5,6\n7,8,9\n", "row 1: 4 cells"),
        ("a.csv", "a,b,y\n1,2,3\n4,5,6\n7,8,9\n\n7,8\n", "row 6: 2 cells"),
        ("a.csv", "a,b,y\nx,2,3\nz,5,6\nx,8,9\nz\n", "row 5: 1 cell"),
        ("a.csv.gz", "not gzip", "cannot read"),
        ("a.xls", "old", "save it as"),
        ("a.xlsx", CSV, "not an xlsx"),
        ("a.parquet", CSV, "not a readable Parquet"),
    ],
)
def test_files_that_hold_no_table(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


def test_a_wrong_path_suggests_its_neighbour(tmp_path):
    (tmp_path / "loans.csv").write_text(CSV, encoding="utf-8")
    with pytest.raises(InputError, match=re.escape("did you mean 'loans.csv'")):
        load_file(tmp_path / "loan.csv")


NUMBERS = st.floats(-1e6, 1e6).map(lambda value: round(value, 4) + 0.00005)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS), min_size=2, max_size=8),
    st.sampled_from([",.", ";.", ";,", "\t,", " .", " ,"]),
    st.booleans(),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, marks, header):
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(y=np.arange(len(rows)) % 2)
    path = tmp_path_factory.mktemp("numbers") / "table"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], header=header, index=False)
    np.testing.assert_array_equal(load_file(path).X, rows)


def test_years_above_large_numbers_are_a_header_unless_they_fit_there(load):
    assert (
        len(load(lines("a,b,y", "2023,2023,2024", *(f"{n}00.5,{n}11,{n}7.5" for n in range(9)))).y)
        == 9
    )
    assert (
        len(load(lines("a,b,y", *(f"{1990 + n % 4},1995,{2001 + n % 3}" for n in range(9)))).y) == 9
    )
