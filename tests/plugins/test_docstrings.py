"""help() is a manual: all that is public has a valid numpydoc docstring, and examples that run."""

import doctest
import inspect
from enum import Enum
from typing import Protocol

import pytest
from numpydoc.validate import validate

from support.public import PUBLIC, RIVALS, case

DOCUMENTED = {
    path: subject
    for path, subject in PUBLIC.items()
    if inspect.isclass(subject) or inspect.isfunction(subject)
}
# An extended summary, See Also, and where and in what mood the summary starts are left to taste.
MATTERS_OF_TASTE = {"ES01", "SA01", "GL01", "GL02", "SS05"}


def faults(path, *ignored):
    errors = validate(path)["errors"]
    return [f"{path}: {text}" for code, text in errors if code not in {*MATTERS_OF_TASTE, *ignored}]


def own_methods(subject):
    for name, method in inspect.getmembers(subject, inspect.isfunction):
        if not name.startswith("_") and method.__module__.startswith("ordbench"):
            yield name


@pytest.mark.parametrize("path", list(map(case, DOCUMENTED)))
def test_the_docstrings_are_valid(path):
    # A rival's wrapper leaves the parameters to its library's manual.
    # Protocols and enumerations have no constructor of their own.
    abstract = {Protocol, Enum} & set(getattr(DOCUMENTED[path], "__mro__", ()))
    found = faults(path, *["PR01"] * bool(path.endswith(RIVALS) or abstract))
    if inspect.isclass(DOCUMENTED[path]):
        for name in own_methods(DOCUMENTED[path]):
            found += faults(f"{path}.{name}", "EX01")
    assert not found, "\n".join(found)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("path", list(map(case, DOCUMENTED)))
def test_the_example_runs(path, tmp_path, monkeypatch, warm):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(DOCUMENTED[path]) or ""
    names = {path.rpartition(".")[2]: DOCUMENTED[path]}
    example = doctest.DocTestParser().get_doctest(text, names, path, None, None)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert attempted and not failed
