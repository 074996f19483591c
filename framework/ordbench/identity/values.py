"""Digests of values, arrays and objects that are the same in every process."""

from __future__ import annotations

import copyreg
import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse

from ordbench.records import digest
from ordbench.specs import Dataset

CHUNK_ROWS = 65536


def digest_arrays(*arrays: Any) -> str:
    total = hashlib.sha256()
    for given in arrays:
        array = np.atleast_1d(given)
        if array.dtype.kind == "O":
            array = pd.util.hash_array(array.ravel().astype(str).astype(object))
        total.update(f"{array.dtype}{array.shape}".encode())
        for start in range(0, len(array), CHUNK_ROWS):
            total.update(array[start : start + CHUNK_ROWS].tobytes())
    return total.hexdigest()[:16]


def digest_dataset(dataset: Dataset) -> tuple[str, str]:
    """Of all that results depend on but the columns' names, and of the features alone."""
    X, kinds = dataset.X, []
    if isinstance(X, pd.DataFrame):
        # The order of a column's categories decides how it is encoded.
        kinds = [
            [dtype.ordered, list(map(str, dtype.categories))]
            if isinstance(dtype, pd.CategoricalDtype)
            else dtype.kind
            for dtype in X.dtypes
        ]
        X = pd.util.hash_pandas_object(X, index=False).to_numpy()
    elif sparse.issparse(X):
        X = digest_arrays(X.shape, X.data, X.indices, X.indptr)  # type: ignore[union-attr]
    contents = digest_arrays(X, dataset.y, dataset.groups, dataset.truth)
    classes = None if dataset.classes is None else list(map(str, dataset.classes))
    roles = {name: getattr(dataset, name) for name in ("times", "weights", "costs")}
    others = [[name, digest_arrays(v)] for name, v in roles.items() if v is not None]
    others += [["text", str(name)] for name in dataset.text]
    return digest([contents, kinds, classes, dataset.tune_size, *others]), digest_arrays(X)


class Describer:
    """Turns any value into one that JSON can hold, and notes the code that the value stands on.

    `roots` holds the module and name of each class and function met. Those of a script or
    notebook have no module to speak for them, so `interactive` holds digests of their code.
    """

    def __init__(self) -> None:
        self.roots: set[tuple[str, str | None]] = set()
        self.interactive: dict[str, str] = {}
        self._open: set[int] = set()

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) in self._open:
            return "..."
        self._open.add(id(value))
        try:
            return self._describe(value)
        finally:
            self._open.discard(id(value))

    def _describe(self, value: Any) -> Any:
        if isinstance(value, list | tuple | range):
            return [self(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self, value), key=str)
        if isinstance(value, Mapping):
            return {str(key): self(item) for key, item in value.items()}
        if isinstance(value, np.ndarray):
            return self(value.tolist()) if value.size <= 50 else f"array {digest_arrays(value)}"
        if isinstance(value, pd.Series | pd.DataFrame):
            return [self(np.asarray(part)) for part in (*value.axes, value)]
        if isinstance(value, bytes | PurePath):
            return str(value) if isinstance(value, PurePath) else f"bytes {digest(value.hex())}"
        if isinstance(value, ModuleType):
            self.roots.add((value.__name__, None))
            return value.__name__
        if isinstance(value, CodeType):
            return [value.co_code.hex(), repr(list(map(self, value.co_consts))), value.co_names]
        if isinstance(value, partial):
            return [self(value.func), self(value.args), self(value.keywords)]
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if inspect.ismethod(value):
            return [self(value.__self__), value.__name__]
        if isinstance(value, property):
            return self(value.fget)
        if hasattr(value, "get_params"):
            described = {"_target_": self(type(value)), **self(value.get_params(deep=False))}
            clone = getattr(value, "__sklearn_clone__", None)
            frozen = clone and hasattr(value, "n_features_in_") and clone() is value
            return [described, self(cloudpickle.dumps(value))] if frozen else described
        if hasattr(value, "__wrapped__"):
            return self(value.__wrapped__)
        if is_dataclass(value):
            values = {key.name: getattr(value, key.name) for key in fields(value)}
            return {"_target_": self(type(value)), **self(values)}
        try:  # What would rebuild it tells more than its repr, which may leave things out.
            reduce = copyreg.dispatch_table.get(type(value))
            state = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            return [self(type(value)), re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))]
        if isinstance(state, str):
            return f"{getattr(value, '__module__', '')}.{state}"
        return [self(type(value)), *self([state[1:3], [list(rest or ()) for rest in state[3:5]]])]

    def _definition(self, value: Any) -> Any:
        module, name = value.__module__, f"{value.__module__}.{value.__qualname__}"
        if isinstance(value, type):
            self(value.__bases__)
        filed = hasattr(sys.modules.get(module), "__file__") and module != "__main__"
        nameless = "<" in value.__qualname__
        outermost = value.__qualname__.partition(".")[0]
        if filed:  # A lambda has no name by which to find its statement.
            self.roots.add((module, None if outermost == "<lambda>" else outermost))
        if module == "builtins" or (filed and not nameless):
            return name
        code = digest(self(_contents(value)))
        if nameless:  # Two lambdas are two things, where two versions of a named class are one.
            return f"{name}#{code[:8]}"
        known = self.interactive.get(name)
        self.interactive[name] = code if known in (None, code) else digest([known, code])
        return name


def _contents(definition: type | FunctionType) -> Any:
    """A class's members, or a function's code and the values that it reads."""
    if isinstance(definition, type):
        return {
            name: member
            for name, member in vars(definition).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
    closure = [cell.cell_contents for cell in definition.__closure__ or ()]
    scope = definition.__globals__
    read = {name: scope[name] for name in _names(definition.__code__) if name in scope}
    code = definition.__code__
    if definition.__doc__ and code.co_consts[:1] == (definition.__doc__,):
        code = code.replace(co_consts=(None, *code.co_consts[1:]))
    return [code, definition.__defaults__, definition.__kwdefaults__, closure, read]


def _names(code: CodeType) -> list[str]:
    inner = [_names(const) for const in code.co_consts if isinstance(const, CodeType)]
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    return own + [name for names in inner for name in names]
