import inspect

from ordbench_plugins.datasets import ordbench_datasets
from ordbench_plugins.metrics import ordbench_metrics
from support.docs import ROOT, block

DATA, METRICS = "docs/data.md", "docs/metrics.md"


def test_every_name_and_key_is_documented():
    page = (ROOT / DATA).read_text(encoding="utf-8")
    for spec in ordbench_datasets():
        keys = inspect.signature(spec.load).parameters.values()
        for word in (spec.name, *(key.name for key in keys if key.kind != key.KEYWORD_ONLY)):
            assert any(f"`{prefix}{word}" in page for prefix in ("", "dataset=", "dataset.")), word
    page = (ROOT / METRICS).read_text(encoding="utf-8")
    for spec in ordbench_metrics():
        (row, *_) = (
            line for line in page.splitlines() if line.startswith("|") and f"`{spec.name}`" in line
        )
        assert ("| higher |" in row) == spec.greater_is_better


def test_the_example_runs_and_prints_what_the_page_shows(lab):
    (lab.folder / "loans.csv").write_text(block(DATA, "csv", "Loans"), encoding="utf-8")
    printed = lab.shell(block(DATA, "sh", "ordbench"))
    assert block(DATA, "text", "12 rows") in printed
    assert "2 of 2 splits" in printed


def test_the_example_of_new_rows(tmp_path, monkeypatch, capsys):
    (tmp_path / "loans.csv").write_text(block(DATA, "csv", "Loans"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(block(DATA, "python", "reading"), {})
    assert "'112'] (12, 3)" in capsys.readouterr().out
