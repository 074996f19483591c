import gzip
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from ordbench import InputError
from ordbench_plugins.datasets import limits, load_file
from ordbench_plugins.datasets.readers import opening
from support.docs import ROOT
from support.tables import GRADES, assert_is_loans, loans

CAPPED = """
import resource, sys
from ordbench import InputError
from ordbench_plugins.datasets import load_file
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        load_file(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_a_file_that_expands_to_8_gb_is_refused_under_a_cap(tmp_path):
    rows = gzip.compress(b"1,2,3\n" * (1 << 20))
    (tmp_path / "rows.csv.gz").write_bytes(rows * 1300)
    with (tmp_path / "plain.csv").open("wb") as hollow:
        hollow.truncate(8 * 10**9)
    command = [sys.executable, "-c", CAPPED, "rows.csv.gz", "plain.csv"]
    cells, size = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert "too many cells" in cells and "too many bytes once expanded" in size


def test_the_page_states_the_limits():
    page = (ROOT / "docs/data.md").read_text(encoding="utf-8").partition("## Limits")[2]
    for name, limit in vars(limits).items():
        assert not name.startswith("MOST_") or f"{limit:,}" in page, name


def saved(tmp_path, suffix):
    path = tmp_path / f"loans.{suffix}"
    write = {"xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
    write.get(suffix, pd.DataFrame.to_csv)(loans(), path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "csv.xz", "zip", "xlsx", "parquet"])
@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 500), ("MOST_CELLS", 90)])
def test_each_format_has_both_limits(tmp_path, monkeypatch, suffix, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"the limit is {value}"):
        load_file(saved(tmp_path, suffix), order=GRADES)


def test_a_file_that_was_measured_first_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 100)
    monkeypatch.setattr(opening, "BLOCK_BYTES", 64)
    assert_is_loans(load_file(saved(tmp_path, "csv.gz"), order=GRADES))


def test_a_small_workbook_is_judged_by_what_it_holds(tmp_path, monkeypatch):
    path = saved(tmp_path, "xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet2.xml", b" " * 10**6)
    monkeypatch.setattr(limits, "MOST_BYTES", 10**6)
    with pytest.raises(InputError, match="bytes once expanded"):
        load_file(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [("1," * 100_001 + "\n", "columns"), ("a" * 2_000_001, "bytes in one row")],
    ids=["wide", "long"],
)
def test_rows_beyond_the_limits(load, text, message):
    with pytest.raises(InputError, match=f"too many {message}"):
        load(text)


def test_sparse_arff_counts_the_cells_that_it_leaves_out(load, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 5000)
    head = "".join(f"@attribute a{n} real\n" for n in range(100))
    with pytest.raises(InputError, match="too many cells"):
        load(f"@relation r\n{head}@data\n" + "{0 1}\n" * 60, "a.arff")
