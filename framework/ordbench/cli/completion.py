"""Shell completion, by Hydra's protocol: `ordbench run -sc install=bash`, then `query=bash`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from ordbench.cli import COMMANDS
from ordbench.errors import InputError

# bash breaks words at "=", so it gets what follows that.
SCRIPTS = {
    ("install", "bash"): """_ordbench() {
  local word words=$(COMP_LINE="${COMP_LINE:0:$COMP_POINT}" ordbench run -sc query=bash)
  COMPREPLY=()
  for word in $words; do
    case $word in *=?*) [ -n "$ZSH_VERSION" ] || word=${word#*=};; esac
    case $word in *[=.]) COMPREPLY+=("$word");; *) COMPREPLY+=("$word ");; esac
  done
}
complete -o nospace -o default -F _ordbench ordbench""",
    ("uninstall", "bash"): "complete -r ordbench",
    (
        "install",
        "fish",
    ): "complete -c ordbench -a '(COMP_LINE=(commandline -cp) ordbench run -sc query=fish)'",
    ("uninstall", "fish"): "complete -e -c ordbench",
}


def complete(arguments: list[str]) -> int:
    action, _, shell = "".join(arguments).partition("=")
    if action == "query":
        with suppress(InputError):
            print(*suggestions(os.environ.get("COMP_LINE", "")), sep="\n")
        return 0
    if (script := SCRIPTS.get((action, shell.replace("zsh", "bash")))) is None:
        raise InputError("-sc takes install=SHELL or uninstall=SHELL, for bash, zsh or fish.")
    print("autoload -Uz bashcompinit && bashcompinit\n" * (shell == "zsh") + script)
    return 0


def suggestions(line: str) -> list[str]:
    *before, word = line.split(" ")
    known = (
        COMMANDS
        if len(before) < 2
        else _overrides(before, word)
        if before[1] in ("run", "fit")
        else ()
    )
    return sorted({candidate for candidate in known if candidate.startswith(word)})


def _overrides(before: list[str], word: str) -> Iterator[str]:
    from ordbench.config.composer import Composer
    from ordbench.config.keys import GENERAL_KEYS, GROUPS
    from ordbench.registry import discover

    registry = discover()
    folders = [folder for flag, folder in pairwise(before) if flag in ("-cd", "--config-dir")]
    key, equals, value = word.partition("=")
    if equals and key in (*GROUPS, "experiment", "hydra/launcher"):
        listed = value[: value.rfind(",") + 1]
        options = Composer(registry, [f for f in folders if Path(f).is_dir()]).options(key)
        yield from (f"{key}={listed}{name}" for name in options)
    yield from (f"{key}={name}" for name in registry.metrics if key == "tuning.metric")
    yield from (f"{name}=" for name in (*GROUPS, "experiment", *GENERAL_KEYS) if not equals)
    if (group := key.partition(".")[0]) in GROUPS and "." in key and not equals:
        from ordbench.config.options import CHOOSE

        chosen = dict(given.split("=", 1) for given in before if "=" in given)
        for name in chosen.get(group, "auto").split(","):
            option = CHOOSE[group]({GROUPS[group][1]: name}, registry)
            yield from (f"{group}.{own}=" for own in option.defaults)  # type: ignore[attr-defined]
