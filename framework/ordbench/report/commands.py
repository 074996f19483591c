"""The commands of many runs, as few sweeps."""

from __future__ import annotations

import re
from collections.abc import Iterable

# Only values that need no quotes in a list are joined.
_PLAIN = re.compile(r"([\w.]+)=([\w./+-]+)")
_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")


def as_sweeps(commands: Iterable[str]) -> list[str]:
    """Join commands that differ in one key's value, key by key. The runs are exactly the same."""
    sweeps = [tuple(_WORD.findall(command)) for command in dict.fromkeys(commands)]
    singles = set(sweeps)
    keys = [found[1] for words in sweeps for word in words if (found := _PLAIN.fullmatch(word))]
    for key in dict.fromkeys(key for key in keys if not key.isupper()):
        groups: dict[tuple[str, ...], list[str]] = {}
        for words in sweeps:
            own = [w for w in words if w.startswith(f"{key}=") and _PLAIN.fullmatch(w)][:1]
            rest = tuple(f"{key}=\0" if word in own else word for word in words)
            groups.setdefault(rest, []).extend(word.partition("=")[2] for word in own)
        sweeps = [
            tuple(word.replace("\0", ",".join(values)) for word in rest)
            for rest, values in groups.items()
        ]
    texts = [(" ".join(words), words in singles) for words in sweeps]
    return [
        text if single else text.replace("ordbench run ", "ordbench run -m ", 1)
        for text, single in texts
    ]
