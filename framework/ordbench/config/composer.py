"""Expands overrides and experiment files into one plain config for each run, through Hydra."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict, read_write
from omegaconf.errors import OmegaConfBaseException

from ordbench.config.grammar import add_quotes
from ordbench.config.hydra_loader import HydraLoader
from ordbench.config.keys import GROUPS, Config, default_config, source_keys
from ordbench.errors import InputError, unknown
from ordbench.registry import Registry
from ordbench.store.location import without_login

T = TypeVar("T")

PRIMARY = "config"
MAX_RUNS = 20_000
# The keys that refine single options of a group, or define new ones.
VARIANTS = {"solver": "solvers", "dataset": "datasets"}
# Hydra's keys that have no effect here, each with the values that say what ordbench does anyway.
IDLE_KEYS: dict[str, list[Any]] = {
    "run.dir": ["."],
    "job.chdir": [None, False],
    "output_subdir": [None],
    "verbose": [False],
    "sweeper.max_batch_size": [None],
    "runtime.choices.hydra/job_logging": ["default", "disabled", "none"],
    "runtime.choices.hydra/hydra_logging": ["default", "disabled", "none"],
}
LAUNCHERS_KEYS: dict[str, list[Any]] = {
    "callbacks": [{}],
    "job.env_set": [{}],
    "job.env_copy": [[]],
    "sweep.dir": [".", ".ordbench/jobs/${now:%Y-%m-%d_%H-%M-%S}"],
    "sweep.subdir": [".", "${hydra.job.num}"],
}


@dataclass(frozen=True)
class Sweep:
    """`master` is Hydra's own view, which holds the launcher."""

    configs: list[Config]
    master: DictConfig

    @property
    def launcher(self) -> str | None:
        name = str(self.master.hydra.launcher._target_).rpartition(".")[2]
        return None if name == "BasicLauncher" else name


class Composer:
    def __init__(
        self, registry: Registry, folders: Sequence[str] = (), config_name: str = PRIMARY
    ) -> None:
        self._registry = registry
        self._plugged = {group: registry.catalogs[kind] for group, (kind, _) in GROUPS.items()}
        store = ConfigStore.instance()
        store.store("settings", default_config() | {key: {} for key in VARIANTS.values()})
        for group, (_, name_key) in GROUPS.items():
            store.repo.pop(group, None)
            for name in self._plugged[group]:
                if not any(Path(folder, group, f"{name}.yaml").exists() for folder in folders):
                    store.store(name, {name_key: name}, group=group)
        for folder in map(Path, folders):
            if not folder.is_dir():
                raise InputError(f"There is no config folder {folder}.")
            if (folder / f"{PRIMARY}.yaml").exists():
                raise InputError(
                    f"{folder / PRIMARY}.yaml would hide ordbench's own. Move it to "
                    f"{folder / 'experiment'}/NAME.yaml and give experiment=NAME."
                )
        self.hydra = HydraLoader([Path(folder) for folder in folders], config_name)
        self._stand_ins: set[tuple[str, str]] = set()
        self._searchpath: list[str] = []

    def normalise(self, arguments: Sequence[str]) -> list[str]:
        """Let every key be set without `+`. Keys are checked later, against what they are for."""
        overrides = []
        for argument in map(add_quotes, arguments):
            bare = argument.lstrip("+")
            key = bare.partition("=")[0]
            if key in (*GROUPS, "tracking", "experiment"):
                overrides.append(bare)
            elif key.startswith(("hydra", "~")) or self.hydra.repository.group_exists(key):
                overrides.append(argument)
            else:
                overrides.append(f"++{bare}")
        return overrides

    def sweep(self, arguments: Sequence[str], multirun: bool = False) -> Sweep:
        with _one_line_errors():
            self._searchpath = [a for a in arguments if a.startswith("hydra.searchpath=")]
            if self._searchpath:
                self.hydra.reopen(self._searchpath)
            overrides = self.normalise(arguments)
            chosen = [o for o in overrides if o.startswith("experiment=")]
            others = [o for o in overrides if o not in chosen]
            # Each experiment file has a sweep of its own.
            sweeps = [
                self._sweep([*experiment, *others], multirun)
                for experiment in self._expand(chosen, multirun)
            ]
        return Sweep([config for sweep in sweeps for config in sweep.configs], sweeps[0].master)

    def _sweep(self, overrides: list[str], multirun: bool) -> Sweep:
        given = [o for o in overrides if not o.lstrip("+~").startswith("hydra")]
        if any(o.startswith("hydra/sweeper=") and o != "hydra/sweeper=basic" for o in overrides):
            raise _no_sweeper()
        own = [o for o in overrides if o not in given]
        if any(o.is_sweep_override() for o in self.hydra.parser.parse_overrides(own)):
            raise InputError("Hydra's own keys take one value each.")
        # Launchers write this config to disk, and --cfg prints it.
        master = self._with_stand_ins(partial(self.hydra.master, [*map(without_login, overrides)]))
        HydraConfig.instance().set_config(master)
        _require_effect(Sweep([], master))
        for group, key in VARIANTS.items():
            defined = _defined(_mapping(master, key))
            if new := [name for name in defined if name not in self._plugged[group]]:
                self._stand_in(group, new)
        multirun = multirun or master.hydra.mode == RunMode.MULTIRUN
        in_file = master.hydra.sweeper.params or {}
        if in_file and not multirun:
            raise InputError("hydra.sweeper.params needs -m, or hydra.mode: MULTIRUN beside it.")
        swept = self.normalise([f"{key}={values}" for key, values in in_file.items()])
        jobs = enumerate(self._expand(swept + given, multirun))
        return Sweep(
            [self._with_stand_ins(partial(self._compose, master, *job)) for job in jobs], master
        )

    def _expand(self, overrides: list[str], multirun: bool) -> list[list[str]]:
        choices: dict[str, list[str]] = {}
        for override in self.hydra.parser.parse_overrides(overrides):
            line, key = str(override.input_line), override.get_key_element()
            name, _, values = line.lstrip("+").partition("=")
            if not override.is_sweep_override():
                choices[key] = [line]
                continue
            if not multirun:
                values = values.replace("'", "")  # those that add_quotes put in
                raise InputError(
                    f"{name}={values} gives several values. Add -m to run each, write "
                    f"""{name}=[{values}] for a list, or "{name}='{values}'" for text."""
                )
            if not override.is_discrete_sweep():
                raise _no_sweeper()
            each = itertools.islice(override.sweep_string_iterator(), MAX_RUNS + 1)
            choices[key] = [f"{key}={value}" for value in each]
            if not choices[key]:
                raise InputError(f"{name}={values} matches nothing. `ordbench list` has the names.")
        if math.prod(map(len, choices.values())) > MAX_RUNS:
            raise InputError(f"A sweep takes at most {MAX_RUNS:,} runs: split it into commands.")
        jobs = [list(job) for job in itertools.product(*choices.values())]
        globbed = any(o.startswith("dataset=glob(") for o in overrides)
        return [job for job in jobs if not (globbed and self._lacks_source(job))]

    def _lacks_source(self, job: Sequence[str]) -> bool:
        """Whether the job's data set is a reader that has not been told what to read."""
        given = {key: value for key, _, value in (o.lstrip("+").partition("=") for o in job)}
        spec = self._registry.datasets.get(given["dataset"])
        return bool(spec) and any(f"dataset.{key}" not in given for key in source_keys(spec)[:1])

    def _compose(self, master: DictConfig, number: int, overrides: list[str]) -> Config:
        merged, choices = self.hydra.job(overrides)
        unresolved = str(merged)
        if "${hydra" in unresolved:
            _as_job(master, number, overrides, choices, unresolved)
        resolved: Any = OmegaConf.to_container(merged, resolve=True, throw_on_missing=True)
        # A key that others refer to, as in ${size}, is the user's own and no misspelling.
        known = {*default_config(), *GROUPS, *VARIANTS.values()}
        config = {k: v for k, v in resolved.items() if k in known or f"${{{k}" not in unresolved}
        for group in GROUPS:
            self._refine(config, group, choices.get(group))
        return config

    def _refine(self, config: Config, group: str, option: str | None) -> None:
        """Apply `solvers.<option>` or `datasets.<option>`, and settle the name and the label."""
        variants = _mapping(config, VARIANTS.get(group))
        config.pop(VARIANTS.get(group, ""), None)
        defined = _defined(variants)
        for name in [*variants, *filter(None, [option])]:
            if name in defined or name in self._plugged[group]:
                continue
            if (group, name) in self._stand_ins and group in ("solver", "protocol") and "." in name:
                continue
            if (group, name) in self._stand_ins or name not in self.options(group):
                raise unknown(self._plugged[group].kind, name, [*self.options(group), *defined])
        node = _mapping(config, group) | _mapping(variants, option)
        if option and "_target_" not in node:
            node = {GROUPS[group][1]: option} | node
        if option and group in VARIANTS and node.get("name") != option:
            node = {"label": option} | node
        config[group] = node

    def options(self, group: str) -> list[str]:
        names = self.hydra.repository.get_group_options(group)
        return [name for name in names if (group, name) not in self._stand_ins]

    def _stand_in(self, group: str, names: Sequence[str]) -> None:
        for name in names:
            self._stand_ins.add((group, name))
            ConfigStore.instance().store(name, {}, group=group)
        self.hydra.reopen(self._searchpath)

    def _with_stand_ins(self, compose: Callable[[], T]) -> T:
        """A variant or a class's dotted path is an option that Hydra cannot know beforehand."""
        while True:
            try:
                return compose()
            except MissingConfigException as error:
                group, _, name = str(error.missing_cfg_file).rpartition("/")
                if group == "hydra/sweeper":
                    raise _no_sweeper() from error
                if group not in GROUPS or (group, name) in self._stand_ins:
                    raise unknown(group or "config", name, self.options(group)) from error
                self._stand_in(group, [name])


def _no_sweeper() -> InputError:
    return InputError(
        "A sweeper plugin would choose parameters by their test score. Use tuning=, such as "
        "tuning=optuna, which sees training rows only."
    )


def _require_effect(sweep: Sweep) -> None:
    node: Any = OmegaConf.to_container(sweep.master.hydra)
    if not node["sweeper"]["_target_"].endswith(".BasicSweeper"):
        raise _no_sweeper()
    for key, usual in (IDLE_KEYS | ({} if sweep.launcher else LAUNCHERS_KEYS)).items():
        value = node
        for name in key.split("."):
            value = value.get(name)
        if value not in usual:
            name = key.removeprefix("runtime.choices.hydra/")
            why = "needs a launcher such as joblib" if key in LAUNCHERS_KEYS else "has no effect"
            raise InputError(
                f"hydra.{name} {why}: runs work in the current folder, and all that they make "
                "goes to the store at tracking.uri."
            )


def _as_job(
    master: DictConfig, number: int, overrides: list[str], choices: Config, text: str
) -> None:
    """Let ${hydra:...} see this job."""
    node, naming = master.hydra, master.hydra.job.config.override_dirname
    pairs = [o.lstrip("+").partition("=")[::2] for o in overrides if "${" not in o]
    names = [f"{k}{naming.kv_sep}{v}" for k, v in sorted(pairs) if k not in naming.exclude_keys]
    with read_write(node), open_dict(node):
        node.job.num, node.job.id = number, str(number)
        node.job.override_dirname = naming.item_sep.join(names)
        node.overrides.task = ["=".join(pair) for pair in pairs]
        node.runtime.choices.update({k: v for k, v in choices.items() if not k.startswith("hydra")})
    HydraConfig.instance().set_config(master)
    for path in re.findall(r"\$\{hydra:([\w./]+)\}", text):
        if OmegaConf.select(node, path, throw_on_resolution_failure=False) is None:
            raise InputError(f"${{hydra:{path}}} has no value in ordbench.")


def _defined(variants: Config) -> list[str]:
    """The entries that name a solver or data set, and so are options of their own."""
    return [name for name in variants if {"name", "_target_"} & _mapping(variants, name).keys()]


def _mapping(config: Any, key: str | None) -> Config:
    node = config.get(key) or {}
    if isinstance(node, DictConfig):
        node = OmegaConf.to_container(node)
    if not isinstance(node, dict):
        raise InputError(f"{key} holds keys with values, not {node!r}.")
    return node


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        message = f"{error} {error.__cause__ or ''}".partition("Config search path")[0]
        raise InputError(" ".join(message.split())) from error
