from pathlib import Path

import pytest

from support.docs import block, run_shell

PAGE = "docs/sharing.md"


@pytest.mark.extras
def test_the_reader_gets_the_same_report_and_computes_nothing(lab):
    lab.shell(block(PAGE, "sh", "ordbench export"))
    assert lab.call("report").status == 0
    text = run_shell(block(PAGE, "sh", "repeat.sh"), lab.folder, ORDBENCH_PLUGINS="")
    assert text.count("1 of 1 runs were already stored") == 2
    assert Path("received/report/report.md").read_text() == Path("report/report.md").read_text()
