"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first call. numba caches beside the source, or else in the user's cache folder.

    Where it can write to neither, each process compiles anew.
    """
    # Sums may be reordered, so that they vectorise; infinities keep their meaning.
    flags = {"reassoc", "contract", "nsz", "arcp"}
    compiler = partial(numba.njit, nogil=True, error_model="numpy", fastmath=flags)
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:
        return cast(F, compiler(cache=False)(function))
