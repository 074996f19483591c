"""The README's two install commands are run by .ci/run; the rest is run here."""

import re

import pandas as pd
import pytest

from support.docs import ROOT, block

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_study_runs_and_reports(lab):
    lab.shell(block("README.md", "bash", "ordbench list"))
    results = pd.read_csv(lab.folder / "report" / "results.csv").query("metric == 'mae'")
    errors = results.groupby(["dataset", "solver"]).value.mean()
    assert len(results) == 18
    assert errors["friedman1"].idxmin() == "svor_adaptive"


def test_an_own_table_gives_predictions(lab):
    exec(block("docs/models.md", "python", "to_csv"), scope := {})
    lab.shell(block("README.md", "bash", "ordbench predict"))
    found = pd.read_csv("predictions.csv").prediction
    assert (found == scope["table"].risk[400:].to_numpy()).mean() >= 0.6


def test_the_estimator_learns(capsys):
    exec(block("README.md", "python", "AdaptiveSVOR"), {})
    assert float(capsys.readouterr().out) > 0.75


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
