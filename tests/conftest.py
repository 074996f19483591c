import os
import signal
import sys
from pathlib import Path

import pytest

# Tests run side by side, and BLAS threads that compete for a core waste most of their time.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
# Without bytecode, every process that a test starts takes three times as long to import.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A shell's background job, as this may be, ignores Ctrl-C and passes that on.
signal.signal(signal.SIGINT, signal.default_int_handler)

from support.lab import lab, warm  # noqa: E402, F401


def _folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets."""
    return _folder_from("ORDBENCH_DATA")


@pytest.fixture(scope="session")
def formats_dir():
    """The folder of data files as found in the wild."""
    return _folder_from("ORDBENCH_TEST_FORMATS")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"data_dir", "formats_dir", "cases_dir"} & set(item.fixturenames):
            item.add_marker(pytest.mark.extras)
