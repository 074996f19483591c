"""`ordbench run --cfg`: each run's config, with the defaults of its solver and data set."""

from __future__ import annotations

import copy
from typing import Any

import yaml
from omegaconf import OmegaConf, open_dict, read_write

from ordbench.config.composer import Sweep
from ordbench.config.keys import GENERAL_KEYS, REQUIRED, Config
from ordbench.config.options import CHOOSE, TUNED
from ordbench.config.settings import is_chosen, settings_for
from ordbench.errors import unknown
from ordbench.identity.values import Describer
from ordbench.protocol.tuning import searched
from ordbench.registry import Registry
from ordbench.store.location import without_login


def show_config(
    sweep: Sweep, registry: Registry, part: str, key: str | None, resolve: bool
) -> None:
    documents: list[Config] = [{}]
    if part != "hydra":
        whole = [c for c in sweep.configs if is_chosen(c["solver"]) and is_chosen(c["dataset"])]
        settings_for(whole, registry)  # checks the keys
        documents = [_with_defaults(config, registry) for config in sweep.configs]
    if part != "job":
        master = copy.deepcopy(sweep.master)
        with read_write(master.hydra), open_dict(master.hydra):
            del master.hydra["help"], master.hydra["hydra_help"]
            master.hydra.job.num = 0
            master.hydra.runtime.output_dir = "${hydra.sweep.dir}/${hydra.sweep.subdir}"
        documents[0]["hydra"] = OmegaConf.to_container(master.hydra, resolve=resolve)
    shown = [_select(document, key) for document in documents]
    print(without_login(yaml.safe_dump_all(shown, sort_keys=False, allow_unicode=True)), end="")


def _with_defaults(config: Config, registry: Registry) -> Config:
    shown: Config = {"solver": {}, "dataset": {}} | config
    options: Config = {}
    for group, choose in CHOOSE.items():
        node = {key: v for key, v in config[group].items() if f"{group}.{key}" not in GENERAL_KEYS}
        if group in ("protocol", "tuning") or is_chosen(node):
            options[group] = choose(node, registry)
            keys = options[group].defaults.items()
            defaults = {key: "???" if v is REQUIRED else v for key, v in keys if "__" not in key}
            shown[group] = config[group] | defaults | config[group]
    solver, tuner = options.get("solver"), options["tuning"]
    if solver and not solver.fault:
        space = searched(solver.spec, solver.values, solver.defaults, tuner.spec, tuner.values)
        shown["solver"] |= {name: TUNED for name in space if name in solver.defaults}
    return dict(Describer()(shown))


def _select(document: Any, key: str | None) -> Any:
    for name in key.split(".") if key else ():
        known = document if isinstance(document, dict) else {}
        if name not in known:
            raise unknown("key", name, known)
        document = known[name]
    return document
