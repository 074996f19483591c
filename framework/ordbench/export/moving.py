"""A run's record as it is in the archive, where its files have other places."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ordbench.config.grammar import format_value
from ordbench.export.layout import PLUGINS, Layout, plugin_files, watched_paths
from ordbench.export.scrubbing import Scrubber
from ordbench.records import RunKey, RunRecord, SplitResult, Watched


def moved(
    run: RunRecord,
    layout: Layout,
    scrub: Scrubber,
    watched: Callable[[RunRecord, Watched], Watched],
) -> RunRecord:
    clean = RunRecord.from_json(json.dumps(scrub.values(json.loads(run.as_json()))))
    params = clean.key.params
    if run.key.path_key and run.key.path:
        params = params | {run.key.path_key: str(layout.data[layout.found(run.key.path)])}
    key = RunKey(params, run.key.path_key)
    return replace(
        clean,
        key=key,
        asked=run.asked,
        watched=[watched(run, file) for file in run.watched],
        command=run.command and _command(run, key, layout, scrub),
        splits={
            index: SplitResult.from_json(json.dumps(scrub.values(vars(split))))
            for index, split in run.splits.items()
        },
    )


def _command(run: RunRecord, key: RunKey, layout: Layout, scrub: Scrubber) -> str:
    """For the archive's own folder, and the store in it."""
    plugins = [layout.found(path) for path in plugin_files(run)]
    modules = [layout.found(path) for path in watched_paths(run, code=True)]
    roots = {layout.root_of(file) for file in modules if file in layout.code}
    variables = {
        "PYTHONPATH=": sorted(layout.roots[r] for r in roots - {f.parent for f in plugins} if r),
        PLUGINS: [layout.code[file] for file in plugins],
    }
    words = [name + shlex.quote(_joined(places)) for name, places in variables.items() if places]
    for word in shlex.split(run.command or ""):
        name = word.partition("=")[0]
        if name == key.path_key:
            words.append(shlex.quote(f"{name}={format_value(key.path)}"))
        elif name != "tracking.uri" and f"{name}=" not in variables:
            words.append(shlex.quote(scrub.text(word)))
    return " ".join(words)


def _joined(places: list[Path]) -> str:
    return os.pathsep.join(map(str, places))
