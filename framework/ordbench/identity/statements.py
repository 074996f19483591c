"""A module as top-level statements, without its comments, docstrings, layout and descriptions."""

from __future__ import annotations

import ast
import copy
import hashlib
import importlib.util
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ordbench.cache import cached

# A module's name, and a name in it: None for all its names, and "" for what importing it does.
Root = tuple[str, str | None]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NEVER_RUN = ("TYPE_CHECKING", "__name__ == '__main__'")
# Code that uses one of these may reach any name of its module.
INTROSPECTION = {"globals", "eval", "exec", "modules", "__subclasses__", "__init_subclass__"}
WORDING = ("description", "citation")
READER = sys.version.encode() + Path(__file__).read_bytes()


@dataclass(frozen=True, eq=False)
class Statement:
    """A hook binds "hook NAME". The call that makes a spec is one too, and binds "spec NAME"."""

    place: int  # -1 for an import, since tools sort those
    version: str
    binds: list[str]
    acts: bool  # whether it does more on import than bind its names
    needs: list[Root]
    calls: list[str]  # the names that it runs on import


def version_of(statements: Iterable[Statement]) -> str:
    ordered = sorted((statement.place, statement.version) for statement in statements)
    return _hash(" ".join(version for _, version in ordered).encode())[:12]


class Module:
    def __init__(self, name: str, path: str, package: str = "") -> None:
        self.name, self.path, self.source = name, path, Path(path).read_bytes()
        key = _hash(f"{name} {package}".encode() + READER + self.source)
        parsed = cached(f"modules/{key}", lambda: _parsed(self.source, name, package))
        self._statements = [Statement(**values) for values in json.loads(parsed)]
        self._imports = {
            s.binds[0]: s.needs[0] for s in self._statements if s.place < 0 and s.needs
        }

    @property
    def imported(self) -> list[str]:
        """What importing it imports. Some of these names may not be modules."""
        roots = [root for s in self._statements if s.place < 0 for root in s.needs]
        return [name for module, inner in roots for name in (module, f"{module}.{inner}")]

    def binding(self, name: str | None) -> list[Statement]:
        if name is None:
            return [s for s in self._statements if " " not in "".join(s.binds)]
        return [statement for statement in self._statements if name in statement.binds]

    def effects(self, is_own: Callable[[str], bool]) -> list[Statement]:
        """The statements that act, or that run own code, which may act."""
        own = {name for statement in self._statements for name in statement.binds}
        own -= {name for name, (module, _) in self._imports.items() if not is_own(module)}
        return [s for s in self._statements if s.acts or own.intersection(s.calls)]

    def version(self, names: Iterable[str]) -> str:
        """Of the given names and what acts. It needs no other file, and imports nothing."""
        wanted = set(names)
        return version_of(s for s in self._statements if s.acts or wanted.intersection(s.binds))


def _parsed(source: bytes, module: str, package: str) -> bytes:
    try:
        body = _Bare().visit(ast.parse(source)).body
    except (SyntaxError, ValueError):  # compiled, or broken: it counts by its bytes
        body = [ast.Expr(ast.Constant(_hash(source)))]
    statements = [
        Statement(
            -1 if isinstance(node, ast.Import | ast.ImportFrom) else place,
            _hash(ast.unparse(node).encode()),
            sorted(binds),
            acts,
            list(dict.fromkeys(_needs(node, module, package))),
            [] if " " in "".join(binds) else sorted(set(_run_on_import(node))),
        )
        for place, whole in enumerate(body)
        for node, binds, acts in _split(whole)
    ]
    return json.dumps([vars(statement) for statement in statements]).encode()


def _split(node: ast.stmt) -> Iterator[tuple[ast.AST, set[str], bool]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield single, {alias.asname or alias.name.partition(".")[0]}, alias.name == "*"
        return
    if isinstance(node, ast.If) and ast.unparse(node.test) in NEVER_RUN and not node.orelse:
        return
    parts = list(ast.walk(node))
    binds = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    stores = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)]
    changes = any(not isinstance(part, ast.Name | ast.Tuple) for part in stores)
    if isinstance(node, FUNCTIONS) and node.name.startswith("ordbench_"):  # A hook is run too.
        calls = any(isinstance(p, ast.Expr) and isinstance(p.value, ast.Call) for p in parts)
        yield node, {f"hook {node.name}"}, bool(calls or changes or binds)
    elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        yield node, {node.name, *binds}, False
    else:
        binds |= {part.id for part in stores if isinstance(part, ast.Name)}
        yield node, binds, changes or not isinstance(node, ast.Assign | ast.AnnAssign)
    for call in [part for part in parts if isinstance(part, ast.Call) and _makes_spec(part)]:
        named = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "name")]
        if named and isinstance(named[0], ast.Constant):
            yield call, {f"spec {named[0].value!s}"}, False


def _needs(tree: ast.AST, module: str, package: str) -> Iterator[Root]:
    for node in ast.walk(tree):
        if getattr(node, "id", getattr(node, "attr", None)) in INTROSPECTION:
            yield module, None
        with suppress(ImportError):
            match node:
                case ast.Name(id=name):
                    yield module, name
                case ast.Import(names=names):
                    yield from ((alias.name, None) for alias in names)
                case ast.ImportFrom(module=relative, names=names, level=level):
                    base = importlib.util.resolve_name("." * level + (relative or ""), package)
                    yield from ((base, None if a.name == "*" else a.name) for a in names)
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    yield importlib.util.resolve_name(name, package), None


def _run_on_import(node: ast.AST) -> Iterator[str]:
    """The names in what is called, or decorates, outside the bodies of functions."""
    called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
    for expression in called:
        yield from (part.id for part in ast.walk(expression) if isinstance(part, ast.Name))
    if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _run_on_import(child)


def _makes_spec(call: ast.Call) -> bool:
    return str(getattr(call.func, "id", getattr(call.func, "attr", ""))).endswith("Spec")


def _hash(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:24]


class _Bare(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _makes_spec(node):
            node.keywords = [word for word in node.keywords if word.arg not in WORDING]
            # After the name, only a description has spaces in it.
            node.args = [
                a
                for a in node.args
                if " " not in str(getattr(a, "value", "")) or not isinstance(a, ast.Constant)
            ]
        return self.generic_visit(node)
