"""Results that are slow to make and the same every time, kept in the user's cache folder."""

import os
from collections.abc import Callable
from contextlib import suppress

from platformdirs import user_cache_path


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """`name` must tell all that the result depends on."""
    kept = user_cache_path("ordbench") / name
    with suppress(OSError):
        if contents := kept.read_bytes():
            return contents
    contents = make()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with (draft := kept.with_suffix(f".{os.getpid()}")).open("wb") as file:
            file.write(contents)
            os.fsync(file.fileno())
        draft.replace(kept)
    return contents
