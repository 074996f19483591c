"""Names stay text in every format, and the files are whole."""

import csv
import io
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from ordbench import InputError
from ordbench.report import latex, terminal
from ordbench.report.document import Document, Section
from ordbench.report.folder import replacing
from ordbench.report.output import write_report
from ordbench.report.templating import fill
from support.made_up_runs import NoDetails, grid_of_runs, made_up_run, report_of

SOLVERS = ["<script>x</script>", "_a_&b|c", "=1+1", r"$\frac$ 100% {#}", "[red]**x**:cat:"]
DATASETS = ["[1]~^", "*é--中"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def report():
    failure = made_up_run("@x", DATASETS[0], [], planned=5, status="failed", cause="-1\n\x1b[2J<i>")
    text = SOLVERS[0] + SOLVERS[3]
    facts = {"credit": text, "citation": text, "notes": [text * 4], "splitting": text}
    command = f"ordbench run 'a={text}```'"
    stale = {"basis": {"code": {}}, "edited": {"code": text}, "command": command}
    runs = [
        replace(run, data=replace(run.data, **facts)) for run in grid_of_runs(SOLVERS, DATASETS)
    ]
    return report_of(
        [*runs, failure, made_up_run("old", DATASETS[0], [1] * 5, **stale)], against=SOLVERS[1]
    )


@pytest.fixture(scope="module")
def folder(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(report, NoDetails(), folder)
    return folder


def compiled(source, folder):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not both installed")
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    pdflatex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    cites = r"\cite" in source
    for command in [pdflatex, *[["bibtex", "paper"], pdflatex, pdflatex] * cites]:
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert log.returncode == 0, log.stdout
    assert "undefined" not in log.stdout and "multiply defined" not in log.stdout
    assert "Float too large" not in log.stdout
    return subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder).decode()


def test_the_page_leads_with_the_conclusion_and_needs_no_other_file(report, folder):
    page = Page((folder / "report.html").read_text(encoding="utf-8"))
    tags = [tag for tag, _ in page.tags]
    assert not {"link", "i"} & set(tags) and tags.count("script") == 1
    assert all(own["href"].startswith(("#", "data:")) for tag, own in page.tags if tag == "a")
    assert tags.index("h1") < tags.index("table")
    assert {report.findings[0], *SOLVERS, *DATASETS} <= set(page.texts)
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 4
    assert all(source.startswith("data:image/png;base64,iVBOR") for source in sources)


def test_each_figure_is_a_png_and_a_pdf(folder):
    expected = {"critical_difference", "error_vs_train_seconds", "error_vs_model_size", "box_plots"}
    for suffix in ("png", "pdf"):
        assert {file.stem for file in folder.glob(f"figures/*.{suffix}")} == expected


def test_the_folder_is_tidy(folder):
    assert {file.name for file in folder.iterdir()} == {
        *("report.html", "report.md", "report.tex", "methods.tex", "references.bib"),
        *("results.csv", "summary.csv", "pairs.csv", "tables", "figures"),
    }
    assert r"\label{tab:mae}" in (folder / "tables/table_mae.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["report.html", "report.md", "report.tex"])
def test_every_format_says_how_to_refresh_stale_cells(folder, name):
    text = (folder / name).read_text(encoding="utf-8")
    assert "ordbench run" in text.partition("To refresh the stale cells:")[2][:100]


def test_markdown_renders_to_the_names(folder):
    source = (folder / "report.md").read_text(encoding="utf-8")
    page = Page(MarkdownIt().enable("table").render(source))
    assert {*SOLVERS, *DATASETS} <= set(page.texts)
    assert not {"script", "em", "a", "i"} & {tag for tag, _ in page.tags}


@pytest.mark.extras
def test_latex_compiles_to_the_names(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    text = compiled((folder / "report.tex").read_text(encoding="utf-8"), tmp_path)
    for name in [*SOLVERS, DATASETS[0], "[U+4E2D]", "Nadeau"]:
        assert name in text


@pytest.mark.extras
def test_latex_compiles_every_latin_letter_and_a_table_of_many_pages(tmp_path):
    report = report_of(grid_of_runs([f"s{i}" for i in range(15)], [f"d{i}" for i in range(90)], 2))
    letters = " ".join(map(chr, [*range(0x400), *range(0x2010, 0x2270)]))
    text = compiled(
        latex.document(Document("All", [letters], [Section("", report.leading)])), tmp_path
    )
    assert "d89" in text and "s14" in text
    assert "[U+03BD]" not in text and "[U+2264]" not in text  # as in a label for nu-SVR


@pytest.mark.parametrize("name", ["results.csv", "summary.csv"])
def test_no_csv_cell_is_a_formula(folder, name):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {"'=1+1", SOLVERS[0]} <= {row["solver"] for row in rows}
    assert not any(text.startswith(("=", "@", "-", "+")) for row in rows for text in row.values())


def test_a_narrow_terminal_shows_every_name_and_number_whole(report):
    console = Console(file=io.StringIO(), width=60)
    terminal.print_report(report.findings, report.leading, console)
    printed = console.file.getvalue()
    for text in [*SOLVERS, *(entry.text for row in report.leading[0].rows for entry in row)]:
        assert text in printed
    assert "\x1b" not in printed


def test_the_summary_of_a_sweep_puts_the_best_first_and_gives_causes():
    runs = [
        made_up_run("broken", "d", [], planned=2, status="failed", cause="KeyError: '[x]'"),
        made_up_run("worse", "d", [2, 2]),
        made_up_run("better", "d", [1, 1]),
    ]
    console = Console(file=io.StringIO(), width=80)
    terminal.print_summary(report_of(runs).study.results, console)
    printed = console.file.getvalue()
    assert printed.index("better") < printed.index("worse") < printed.index("broken")
    assert "broken on d: failed: KeyError: '[x]'" in printed


def test_the_summary_marks_stale_cells_and_says_how_to_refresh_them(report):
    console = Console(file=io.StringIO(), width=120)
    terminal.print_summary(report.study.results, console, ["ordbench run a=1", "ordbench run a=2"])
    printed = console.file.getvalue()
    assert "1.000 ± 0.000§" in printed and "tune+fit s" in printed
    assert printed.endswith("To refresh the stale cells:\n  ordbench run -m a=1,2\n")


def test_the_summary_imports_no_heavy_library():
    code = "import sys, ordbench.report.terminal; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "jinja2", "mlflow"} & set(modules)


def test_long_names_in_the_summary_are_not_broken_and_causes_are_not_repeated():
    datasets = [f"gaussian_mixture (train_size={n})" for n in (500, 60000)]
    runs = [made_up_run("ocvm_coreset (eps=0.05)", d, [1, 2], converged=False) for d in datasets]
    console = Console(file=io.StringIO(), width=80)
    terminal.print_summary(report_of(runs).study.results, console)
    printed = console.file.getvalue()
    assert datasets[1] in printed
    assert printed.count("1.500 ± 0.707*") == 2
    assert printed.count("unconverged") == printed.count("(and 1 more)") == 1


def test_a_confusion_matrix_holds_its_labels_as_text():
    svg = fill("confusion.svg", classes=["<low>", "a&b\x00"], counts=[[7, 2], [0, 0]])
    texts = [element.text for element in ElementTree.fromstring(svg).iter()]
    assert {"<low>", "a&b ", "7", "2"} <= set(texts)


def test_a_study_with_only_failures_still_reports(tmp_path):
    report = report_of([made_up_run("a", "d", [], planned=5, status="failed", cause="no licence")])
    write_report(report, NoDetails(), tmp_path)
    assert "no licence" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "failed" in (tmp_path / "results.csv").read_text()


def test_a_new_report_replaces_the_old_one_and_nothing_else(tmp_path):
    def write(*names):
        with replacing(tmp_path) as draft:
            for name in names:
                (draft / name).parent.mkdir(exist_ok=True)
                (draft / name).write_text("ours")

    (tmp_path / "report.tex").write_text("my paper")
    write("report.html", "old.png", "figures/old.png")
    (tmp_path / "figures/mine.png").write_text("my figure")
    write("report.html")
    with pytest.raises(InputError, match=r"report\.tex is not from an earlier report"):
        write("report.html", "report.tex")
    files = {file.name: file.read_text() for file in tmp_path.rglob("[!.]*.*")}
    assert files == {"report.html": "ours", "report.tex": "my paper", "mine.png": "my figure"}
