"""A module as top-level statements, without its comments, docstrings, layout and descriptions."""

from __future__ import annotations

import ast
import copy
import hashlib
import importlib.util
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# A module's name, and a name in it: None for all its names, and "" for what importing it does.
Root = tuple[str, str | None]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# Code that uses one of these may reach any name of its module.
INTROSPECTION = {"globals", "eval", "exec", "modules", "__subclasses__", "__init_subclass__"}
WORDING = ("description", "citation")


@dataclass(frozen=True, eq=False)
class Statement:
    """One that `acts` does more on import than bind its names."""

    place: int
    node: ast.AST
    binds: frozenset[str]
    acts: bool = False

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node)


def version_of(statements: Iterable[Statement]) -> str:
    """Imports count in any order, as tools sort them."""
    keys = sorted((-1 if isinstance(s.node, IMPORTS) else s.place, s.text) for s in statements)
    return hashlib.sha256("\n".join(text for _, text in keys).encode()).hexdigest()[:12]


class Module:
    """The call that makes a spec is a statement too, which binds "spec NAME"."""

    def __init__(self, name: str, path: str, package: str = "") -> None:
        self.name, self.path, self._package = name, path, package
        self.source = Path(path).read_bytes()
        try:
            body = _Bare().visit(ast.parse(self.source)).body
        except (SyntaxError, ValueError):  # compiled, or broken: it counts by its bytes
            body = [ast.Expr(ast.Constant(hashlib.sha256(self.source).hexdigest()))]
        self._statements = [s for place, node in enumerate(body) for s in _split(place, node)]
        self._imports = {
            name: list(self._roots(s.node))
            for s in self._statements
            if isinstance(s.node, IMPORTS)
            for name in s.binds
        }
        self._needs: dict[Statement, list[Root]] = {}

    @property
    def imported(self) -> list[str]:
        """What importing it imports. Some of these names may not be modules."""
        nodes = [s.node for s in self._statements if isinstance(s.node, IMPORTS)]
        roots = [root for node in nodes for root in self._roots(node)]
        return [name for module, inner in roots for name in (module, f"{module}.{inner}")]

    def binding(self, name: str | None) -> list[Statement]:
        if name is None or name == "<lambda>":
            return [s for s in self._statements if not any(" " in bound for bound in s.binds)]
        return [statement for statement in self._statements if name in statement.binds]

    def effects(self, is_own: Callable[[str], bool]) -> list[Statement]:
        """The statements that act, or that run own code, which may act."""
        own = {name for s in self._statements for name in s.binds}
        own -= {name for name, [(module, _)] in self._imports.items() if not is_own(module)}
        return [s for s in self._statements if s.acts or own & self._called[s]]

    def version(self, names: Iterable[str]) -> str:
        """Of the given names and what acts. It needs no other file, and imports nothing."""
        return version_of(s for s in self._statements if s.acts or s.binds & set(names))

    def needs(self, statement: Statement) -> list[Root]:
        if statement not in self._needs:
            self._needs[statement] = list(self._uses(statement.node))
        return self._needs[statement]

    @cached_property
    def _called(self) -> dict[Statement, set[str]]:
        plain = {s: not any(" " in name for name in s.binds) for s in self._statements}
        return {s: set(_run_on_import(s.node) if plain[s] else ()) for s in self._statements}

    def _uses(self, tree: ast.AST) -> Iterator[Root]:
        for node in ast.walk(tree):
            yield from self._roots(node)
            if isinstance(node, ast.Name):
                yield self.name, node.id
            if getattr(node, "id", getattr(node, "attr", None)) in INTROSPECTION:
                yield self.name, None

    def _roots(self, node: ast.AST) -> Iterator[Root]:
        with suppress(ImportError):
            match node:
                case ast.Import(names=names):
                    yield from ((alias.name, None) for alias in names)
                case ast.ImportFrom(module=module, names=names, level=level):
                    base = importlib.util.resolve_name("." * level + (module or ""), self._package)
                    for alias in names:
                        yield base, None if alias.name == "*" else alias.name
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    yield importlib.util.resolve_name(name, self._package), None


def _split(place: int, node: ast.stmt) -> Iterator[Statement]:
    if isinstance(node, IMPORTS):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            bound = alias.asname or alias.name.partition(".")[0]
            yield Statement(place, single, frozenset([bound]), acts=bound == "*")
        return
    if (
        isinstance(node, ast.If)
        and ast.unparse(node.test) in ("TYPE_CHECKING", "__name__ == '__main__'")
        and not node.orelse
    ):
        return
    parts = list(ast.walk(node))
    binds = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    stores = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)]
    changes = any(not isinstance(part, ast.Name | ast.Tuple) for part in stores)
    if isinstance(node, FUNCTIONS) and node.name.startswith("ordbench_"):  # a hook is called too
        calls = any(
            isinstance(part, ast.Expr) and isinstance(part.value, ast.Call) for part in parts
        )
        yield Statement(
            place, node, frozenset([f"hook {node.name}"]), bool(calls or changes or binds)
        )
    elif isinstance(node, DEFINITIONS):
        yield Statement(place, node, frozenset([node.name, *binds]))
    else:
        binds |= {part.id for part in stores if isinstance(part, ast.Name)}
        acts = changes or not isinstance(node, ast.Assign | ast.AnnAssign)
        yield Statement(place, node, frozenset(binds), acts)
    for call in filter(_makes_spec, parts):
        named = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "name")]  # type: ignore[attr-defined]
        if named and isinstance(named[0], ast.Constant):
            yield Statement(place, call, frozenset([f"spec {named[0].value!s}"]))


def _makes_spec(node: ast.AST) -> bool:
    called = node.func if isinstance(node, ast.Call) else None
    return str(getattr(called, "id", getattr(called, "attr", ""))).endswith("Spec")


def _run_on_import(node: ast.AST) -> Iterator[str]:
    """The names in what is called, or decorates, outside the bodies of functions."""
    called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
    for expression in called:
        yield from (part.id for part in ast.walk(expression) if isinstance(part, ast.Name))
    if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _run_on_import(child)


class _Bare(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _makes_spec(node):
            node.keywords = [word for word in node.keywords if word.arg not in WORDING]
        return self.generic_visit(node)
