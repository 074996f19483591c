"""report.html in Chromium: on a laptop, on a phone and on paper."""

import re
import subprocess

import pytest

from ordbench.report.output import write_report
from ordbench.report.table import Table
from support.browser import browser_page
from support.made_up_runs import NoDetails, grid_of_runs, made_up_run, report_of

pytestmark = pytest.mark.extras

SOLVERS = [f"solver_{letter}" for letter in "abcdefghijklm"] + ["hist_gradient_boosting"]
DATASETS = ["wine", "balance_scale", "a_rather_long_name_of_a_table (train_size=10000)"]


@pytest.fixture(scope="module")
def report():
    failure = made_up_run(SOLVERS[0], "toy", [], planned=5, status="failed", cause="no/" * 90)
    return report_of([*grid_of_runs(SOLVERS, DATASETS), failure], against=SOLVERS[0])


@pytest.fixture(scope="module")
def opened(report, tmp_path_factory):
    write_report(report, NoDetails(), folder := tmp_path_factory.mktemp("report"))
    with browser_page(folder.as_uri()) as page:
        yield page, (folder / "report.html").as_uri()


@pytest.fixture
def page(opened):
    page, address = opened
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(address)
    return page


def test_the_contents_and_the_choice_of_metric(page):
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).is_visible()
    assert not page.locator("#table-model_size").is_visible()
    page.get_by_label("Metric").select_option("model_size")
    assert page.locator("#table-model_size").is_visible()
    assert not page.locator("#table-mae").is_visible()


def test_tables_sort_with_failures_last(page):
    table = page.locator("#table-mae .scroll")
    for order in (DATASETS, DATASETS[::-1]):
        table.get_by_role("button", name=SOLVERS[0]).click()
        assert table.locator("tbody td:first-child").all_inner_texts() == [*order, "toy"]


def test_tables_and_figures_download(page):
    for place, start in (("#table-mae", rb"\label{tab:mae}"), ("#figure-box_plots", b"%PDF")):
        with page.expect_download() as download:
            page.locator(f"{place} .download").click()
        assert start in download.value.path().read_bytes()


def test_a_laptop_shows_every_column_of_fourteen_solvers(page):
    assert page.locator("#table-mae .scroll").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_a_phone_keeps_row_names_in_sight_and_figures_legible(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    table = page.locator("#table-mae .scroll")
    table.evaluate("e => e.scrollLeft = e.scrollWidth")
    name, last = (
        table.locator(f"tbody td:{end}-child").first.bounding_box() for end in ("first", "last")
    )
    assert name["x"] >= 0 and name["x"] + name["width"] <= last["x"] <= 391 - last["width"]
    pixels_per_point = page.locator("#figure-box_plots img").bounding_box()["width"] / 7.2 / 72
    assert 7.5 * pixels_per_point > 10


def test_a_phone_keeps_the_rival_in_sight_too(page):
    page.set_viewport_size({"width": 390, "height": 800})
    table = page.locator("#table-mae-by-data-set .scroll.wide")
    table.evaluate("e => e.scrollLeft = e.scrollWidth")
    dataset, rival = (table.locator("tbody td").nth(n).bounding_box() for n in (0, 1))
    assert 0 < dataset["x"] + dataset["width"] - 1 < rival["x"] < 260 - rival["width"]


def test_a4_holds_every_table_and_column(page, report, tmp_path):
    page.set_viewport_size({"width": round(180 / 25.4 * 96), "height": 800})
    page.emulate_media(media="print")
    # Chromium would shrink a page that is too wide, down to a point.
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.emulate_media(media="null")
    page.pdf(path=tmp_path / "page.pdf", prefer_css_page_size=True)
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True)
    printed = re.sub(r"\s", "", printed)
    for table in report.document().every(Table):
        for text in [table.title, *table.header, *(t for column in table.texts() for t in column)]:
            assert re.sub(r"\s", "", text) in printed
