"""The user's files that the runs stand on, and the place of each in the archive."""

from __future__ import annotations

import ast
import itertools
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ordbench.identity.sources import is_installed
from ordbench.records import RunRecord

PLUGINS = "ORDBENCH_PLUGINS="
# Not .txt or .json, in which a loader's password may be.
TABLES = {".csv", ".tsv", ".parquet", ".xlsx", ".arff", ".npy", ".npz", ".mat", ".data"}


class Layout:
    """A file within the store's folder keeps its place. Each other folder gets a plain name.

    `code` and `data` give each file's place, and `roots` that of each folder that code is
    imported from. `installed` has the packages of installed plugins, and `loaders` the user's
    modules that load data.
    """

    def __init__(self, runs: Sequence[RunRecord], folder: Path | None) -> None:
        self._folder = folder or Path.cwd()
        # A store that lies above the home folders would put a user's name in every relative path.
        above = Path.home() != self._folder and Path.home().is_relative_to(self._folder)
        self.inside = None if above else folder
        self.found = cache(self._find)
        self.roots: dict[Path, Path] = {}
        self.anchors: dict[Path, Path] = {}
        self.code: dict[Path, Path] = {}
        self.data: dict[Path, Path] = {}
        self.installed: set[str] = set()
        plugins = [self.found(path) for run in runs for path in plugin_files(run)]
        modules = [self.found(path) for run in runs for path in watched_paths(run, code=True)]
        for file in dict.fromkeys(plugins):
            self._name(self.roots, file.parent, "plugins")
        for file in dict.fromkeys(plugins + modules):
            self._add_code(file)
        for run in runs:
            for path in filter(None, [run.key.path, *watched_paths(run, code=False)]):
                self._add_data(self.found(path), for_code=not run.key.path)
        loaders = {
            self.found(p) for run in runs for p in watched_paths(run, code=True, part="data")
        }
        self.loaders = sorted(loaders & self.code.keys())
        for module in self.loaders:
            for file in _named(module, [module.parent, *filter(None, [self.inside])]):
                self._add_data(file, for_code=True)

    def root_of(self, file: Path) -> Path | None:
        return next((parent for parent in file.parents if parent in self.roots), None)

    def _find(self, path: str) -> Path:
        file = self._folder / Path(path).expanduser()
        # Format 1 named a plugin by its whole path, which is gone once the study has moved.
        beside = self._folder / file.name
        moved = file.suffix == ".py" and not file.exists() and beside.exists()
        return beside if moved else Path(os.path.normpath(file))

    def _add_code(self, file: Path) -> None:
        if file in self.code:
            return
        packages = [*itertools.takewhile(lambda p: (p / "__init__.py").exists(), file.parents)]
        top = packages[-1] if packages else file
        if is_installed(str(file)) and file.parent not in self.roots:
            self.installed.add(top.stem)
            return
        root = self.root_of(file) or top.parent
        self.code[file] = self._name(self.roots, root, "plugins") / file.relative_to(root)
        # A plugin must import whole, though its runs used only a part of it.
        elsewhere = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        for other in list(_imported(file, [*self.roots, *(Path(p).resolve() for p in elsewhere)])):
            self._add_code(other)

    def _add_data(self, file: Path, for_code: bool) -> None:
        """Code looks for its files where they were, which a command can be told otherwise."""
        if file not in self.data:
            if for_code and (root := self.root_of(file)):
                self.data[file] = self.roots[root] / file.relative_to(root)
            elif within := next((p for p in file.parents if p in self.data), None):
                self.data[file] = self.data[within] / file.relative_to(within)
            else:
                self.data[file] = self._name(self.anchors, file.parent, "data") / file.name

    def _name(self, named: dict[Path, Path], folder: Path, stem: str) -> Path:
        if folder not in named:
            if self.inside and folder.is_relative_to(self.inside):
                named[folder] = folder.relative_to(self.inside)
            else:
                names = (Path(f"{stem}_{n}" if n > 1 else stem) for n in itertools.count(1))
                named[folder] = next(
                    name
                    for name in names
                    if name not in named.values()
                    and not (self.inside and (self.inside / name).exists())
                )
        return named[folder]


def plugin_files(run: RunRecord) -> list[str]:
    """Those that its command names."""
    words = shlex.split(run.command) if run.command and PLUGINS in run.command else []
    listed = next((word for word in words[:2] if word.startswith(PLUGINS)), "")
    return [*filter(None, listed.removeprefix(PLUGINS).split(os.pathsep))]


def watched_paths(run: RunRecord, code: bool, part: str = "") -> list[str]:
    files = (file for file in run.watched if part in ("", file.part))
    return [file.path for file in files if (file.names is not None) == code]


def _nodes(file: Path) -> Iterator[ast.AST]:
    with suppress(OSError, SyntaxError, ValueError):
        yield from ast.walk(ast.parse(file.read_bytes()))


def _named(module: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """The tables whose paths stand in a module as plain text. No record says what a loader read."""
    for node, folder in itertools.product(_nodes(module), folders):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            file = Path(os.path.normpath(folder / node.value))
            if TABLES.intersection(file.suffixes) and os.path.isfile(file):  # noqa: PTH113
                yield file


def _imported(file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """The files within the roots that any import in this one may run, but for ordbench's own."""
    for node in _nodes(file):
        if isinstance(node, ast.Import):
            starts, names = roots, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            starts = file.parents[node.level - 1 : node.level] if node.level else roots
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        else:
            continue
        for start, name in itertools.product(starts, names):
            if name.partition(".")[0] in ("ordbench", "ordbench_plugins"):
                continue
            for part in itertools.accumulate(name.split("."), os.path.join):
                module = start / part
                files = (module.with_suffix(".py"), module / "__init__.py")
                yield from filter(Path.is_file, files)
    yield from filter(Path.is_file, [file.parent / "__init__.py"] * (file.parent not in roots))
