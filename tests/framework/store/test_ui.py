"""The link of `ordbench ui` in Chromium. MLflow documents neither views nor what app.js sets."""

import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from ordbench.store.location import locate
from ordbench.store.store import Store
from support.browser import browser_page
from support.lab import until
from support.made_up_runs import made_up_run
from support.stores import add_runs

pytestmark = pytest.mark.extras


@pytest.fixture
def link(lab):
    """Of a study in which `good` loses the last split of `hard`, beside one that only failed."""
    runs = [
        made_up_run(solver, dataset, scores, measures={"train_seconds": 1.5})
        for solver, dataset, scores in [
            ("poor", "easy", [0.25, 0.25]),
            ("poor", "hard", [9, 5]),
            ("good", "easy", [0.125, 0.125]),
            ("good", "hard", [2, 6]),
        ]
    ]
    failed = made_up_run("cut", "hard", [0.0], planned=2, status="failed", cause="boom")
    add_runs(Store(locate()), [*runs, failed])
    add_runs(Store(locate()), [replace(failed, id="f" * 32, experiment="ruins")])
    lab.write("uvicorn.py", "raise SystemExit('The server imported a file of the study.')")
    command = [sys.executable, "-P", "-m", "ordbench", "ui", "--experiment", "trial", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[1] for line in process.stdout if "Leaderboard" in line)
        finally:
            children = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
    assert process.returncode == 0
    until(lambda: not any(child.is_running() for child in children))


def shows(page, names, **columns):
    """Wait for a table of these runs and values. A column is named by a part of its key."""
    script = """([names, columns]) => {
        const rows = [...document.querySelectorAll(".ag-row")];
        rows.sort((a, b) => a.getAttribute("row-index") - b.getAttribute("row-index"));
        const texts = (selector) => rows.flatMap((row) => row.querySelector(selector) ?? []);
        const same = (selector, wanted) =>
            texts(selector).map((cell) => cell.innerText.trim()).join() === wanted.join();
        return same("a[href*='/runs/']", names) &&
            Object.entries(columns).every(([key, wanted]) => same(`[col-id*='${key}']`, wanted));
    }"""
    page.wait_for_function(script, arg=[names, columns], polling=200)


def test_no_screen_that_the_link_leads_to_misleads(link):
    with browser_page(server := link.partition("/#")[0]) as page:
        standing = ["1. good", "2. poor", "cut (not ranked)"]
        page.goto(link)
        shows(page, standing, mean_rank=[1, 2, "-"])
        href = page.get_by_role("link", name="hard", exact=True).get_attribute("href")

        page.goto(f"{server}/{href}")
        ranking = ["good on hard", "poor on hard", "cut on hard"]
        shows(page, ranking, compared=[4, 7, "-"])
        page.get_by_role("link", name="good on hard").click()
        page.get_by_text("Run ID").wait_for()
        assert page.get_by_role("link", name="/mae").first.inner_text() == "compared/mae"
        page.go_back()
        shows(page, ranking, compared=[4, 7, "-"])
        page.reload()
        shows(page, ranking, compared=[4, 7, "-"])

        for name in ranking[:2]:
            page.locator(".ag-row", has_text=name).get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare").click()
        page.locator(".parcoords .axis-title", has_text="compared/mae").wait_for()

        page.goto(f"{server}/{href}&compareRunsMode=CHART")
        charts = page.get_by_test_id("experiment-view-compare-runs-card")
        charts.filter(has_text="test/mae").first.locator(".barlayer .point").first.wait_for()
        charts.filter(has_text=" vs. ").locator(".scatterlayer .point").first.wait_for()

        page.get_by_role("link", name="Experiments", exact=True).click()
        page.get_by_role("link", name="ruins", exact=True).click()
        shows(page, ["cut on hard"], note=["failed: boom (1 of 2 splits)"])
