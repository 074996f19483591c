"""From settings back to config keys: those that tell runs apart, and a command that repeats one."""

from __future__ import annotations

import inspect
import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ordbench.config.keys import REQUIRED, Config, General, source_keys
from ordbench.config.settings import Settings
from ordbench.identity.basis import place
from ordbench.identity.values import Describer
from ordbench.records import RunKey, digest

# By scikit-learn's custom and ours, these parameters only say more about the same fit.
WATCHING = ("trace", "verbose")
LONGEST_PARAM = 2000


def asked_for(settings: Settings, folder: Path | None) -> Config:
    """The keys that bear on each split's result, with plain values."""
    solver, data, splitter, tuner = (
        settings.solver,
        settings.dataset,
        settings.protocol,
        settings.tuning,
    )
    own: Config = {"name": solver.spec.name} if solver.label != solver.spec.name else {}
    if solver.origin is None:
        own = {**_construction(solver.spec.estimator), **solver.spec.params}
        own |= {"search_space": solver.spec.search_space} if solver.spec.search_space else {}
        own |= {"columns": solver.spec.columns} if solver.spec.columns != "numbers" else {}
    own |= solver.changes | solver.values
    values = {"solver": solver.label, "dataset": data.label, "tuning": tuner.label}
    values |= {f"solver.{key}": value for key, value in own.items() if key not in WATCHING}
    if data.label != data.spec.name:
        values["dataset.name"] = data.spec.name
    for group, option in (("dataset", data), ("protocol", splitter), ("tuning", tuner)):
        for key, value in (option.defaults | option.values).items():
            if group == "tuning" and isinstance(value, Mapping):
                values |= {f"tuning.{key}.{name}": item for name, item in value.items()}
            elif value is not REQUIRED and (value is not None or option.defaults[key] is not None):
                values[f"{group}.{key}"] = value
    if path := path_of(settings):
        values["dataset.path"] = place(path, folder)
    values.pop("protocol.repeats", None)
    general = ["protocol.grouped", "protocol.standardize", "seed", "execution.threads"]
    general += ["tuning.metric", "tuning.folds", "tuning.rows"] if tuner.spec.search else []
    values |= {k: v for k, v in settings.general.by_key().items() if k in general and v is not None}
    return dict(Describer()(values | {"protocol.kind": splitter.label}))


def path_of(settings: Settings) -> Path | None:
    """The file or folder that the data set is read from, if one is named."""
    path = (
        settings.dataset.values.get("path")
        if "path" in source_keys(settings.dataset.spec)
        else None
    )
    return Path(str(path)) if path and "://" not in str(path) else None


def key_for(values: Config, has_path: bool) -> RunKey:
    def text(key: str, value: Any) -> str:
        as_json = json.dumps(value, ensure_ascii=False)
        # The text "1" must not pass for the number.
        reads_as_other = key.startswith("solver.") and str(value).lstrip("-")[:1].isdigit()
        whole = value if isinstance(value, str) and not reads_as_other else as_json
        return (
            whole if len(whole) <= LONGEST_PARAM else f"{whole[:LONGEST_PARAM]}...{digest(whole)}"
        )

    params = {key: text(key, value) for key, value in values.items()}
    return RunKey(params, "dataset.path" if has_path else None)


def _construction(estimator: Any) -> dict[str, Any]:
    """An estimator's class and, for an instance, the parameters that are not the defaults."""
    if isinstance(estimator, str | type):
        return {"_target_": estimator}
    keys, describe = inspect.signature(type(estimator)).parameters, Describer()
    return {"_target_": type(estimator)} | {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in keys or repr(describe(value)) != repr(describe(keys[name].default))
    }


def command_for(settings: Settings, plugins: list[str], uri: str | None) -> str | None:
    """It needs no experiment file. Without a `uri` it is for the store's folder, wherever that
    moves. None if the run holds Python objects."""
    from ordbench.config.grammar import format_value

    solver, data = settings.solver, settings.dataset
    target = solver.spec.name if solver.origin else solver.spec.estimator
    own_spec = solver.spec.params or (solver.spec.search_space and not solver.changes)
    objects = any(map(callable, solver.values.values())) or (own_spec and not solver.origin)
    if data.origin is None or objects or not isinstance(target, str):
        return None
    folder = None if uri else Path.cwd()
    arguments = {"solver": target, "dataset": data.spec.name}
    usual = General().by_key() | {"solver.label": solver.spec.name, "dataset.label": data.spec.name}
    values: Config = {"solver.label": solver.label, "dataset.label": data.label}
    for group in ("protocol", "tuning"):
        usual[group], values[group] = "auto", getattr(settings, group).label
    for group in ("solver", "dataset", "protocol", "tuning"):
        option = getattr(settings, group)
        values |= {
            f"{group}.{key}": value for key, value in (option.changes | option.values).items()
        }
    if path := path_of(settings):
        values["dataset.path"] = place(path, folder)
    values |= settings.general.by_key() | {
        "tracking.uri": uri,
        "fresh": False,
        "execution.workers": None,
    }
    values = Describer()(values)
    arguments |= {key: value for key, value in values.items() if value != usual.get(key, ...)}
    words = [shlex.quote(f"{key}={format_value(value)}") for key, value in arguments.items()]
    files = os.pathsep.join(dict.fromkeys(place(Path(file), folder) for file in plugins))
    return " ".join(
        [f"ORDBENCH_PLUGINS={shlex.quote(files)}"] * bool(files) + ["ordbench run", *words]
    )
