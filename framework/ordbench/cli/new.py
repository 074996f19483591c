"""`ordbench new`: write a plugin package to start from."""

import argparse
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from ordbench.cli import load_plugins
from ordbench.errors import InputError

RUN_WITH = {
    "solver": "solver={name} dataset=diabetes",
    "dataset": "solver=ridge dataset={name}",
    "metric": "solver=ridge dataset=diabetes tuning.metric={name}",
    "splitter": "solver=ridge dataset=diabetes protocol={name}",
    "tuner": "solver=ridge dataset=diabetes tuning={name}",
}
# A spec's name that is also a valid part of a distribution's name.
PACKAGE_NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ordbench new", description="Write an installable plugin package in the folder NAME."
    )
    parser.add_argument("kind", choices=list(RUN_WITH))
    parser.add_argument("name", metavar="NAME", help="the name that commands will know it by")
    arguments = parser.parse_args(argv)
    kind, name = arguments.kind, arguments.name

    module = "ordbench_" + name.lower().replace("-", "_")
    _require_free(kind, name, module)
    values = {
        "name": name,
        "module": module,
        "title": "".join(part.capitalize() for part in re.split("[_-]", name)) + "Solver",
    }
    layout = {
        "pyproject.toml": "pyproject.toml",
        f"src/{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
    }
    try:
        for path, template in layout.items():
            text = (files("ordbench.cli") / "templates" / f"{template}.in").read_text("utf-8")
            target = Path(name, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(Template(text).substitute(values), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the package: {error}") from error

    print(f"Wrote {name}/. Your code goes in {name}/src/{module}/__init__.py. Next:\n")
    print(f"  pip install -e ./{name}")
    print(f"  ordbench check {name}")
    print(f"  ordbench run {RUN_WITH[kind].format(name=name)}")
    return 0


def _require_free(kind: str, name: str, module: str) -> None:
    if not PACKAGE_NAME.fullmatch(name):
        raise InputError(
            f"The name '{name}' must start with a letter, end with a letter or digit, "
            "and hold only letters, digits, _ and -."
        )
    if Path(name).exists():
        raise InputError(f"'{name}' already exists in this folder, and is left as it is.")
    catalog = load_plugins().catalogs[f"{kind}s"]
    if name in catalog:
        owner = catalog.origins[name].name
        raise InputError(f"{owner} already has a {catalog.kind} '{name}'. Choose another name.")
    if find_spec(module):
        raise InputError(f"A module {module} is already installed. Choose another name.")
