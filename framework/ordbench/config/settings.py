"""Turns configs into settings: names become specs, and every key is checked before any work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ordbench.config.keys import GENERAL_KEYS, GROUPS, Config, General, keys_of, nested
from ordbench.config.options import CHOOSE, Option
from ordbench.errors import InputError, unknown
from ordbench.registry import Registry
from ordbench.specs import DatasetSpec, SolverSpec, SplitterSpec, TunerSpec


@dataclass(frozen=True, eq=False)
class Settings:
    """What one run is asked to be. The options are named as their config groups are."""

    solver: Option[SolverSpec]
    dataset: Option[DatasetSpec]
    protocol: Option[SplitterSpec]
    tuning: Option[TunerSpec]
    general: General

    @property
    def title(self) -> str:
        params = [
            f"{key}={value}"
            for key, value in self.solver.values.items()
            if self.solver.label == self.solver.spec.name and len(str(value)) < 30
        ]
        size, seed = self.protocol.values.get("train_size"), self.general.seed
        details = [f"n={size}"] * bool(size) + [f"seed={seed}"] * bool(seed)
        return " ".join([self.solver.label, *params, "on", self.dataset.label, *details])


def is_chosen(node: Mapping[str, Any]) -> bool:
    return "name" in node or "_target_" in node


def settings_for(configs: Sequence[Config], registry: Registry) -> tuple[list[Settings], list[str]]:
    """The runs' settings, and notes for the user. A key applies to those runs that have it."""
    runs = [_settings(config, registry) for config in configs]
    known = {
        group: {key for run in runs for key in getattr(run, group).defaults} for group in GROUPS
    }
    idle: dict[str, dict[str, None]] = {}

    def own(prefix: str, values: Config, option: Option[Any], group: str) -> Config:
        for name in [name for name in values if name not in option.defaults]:
            if name not in known[group]:
                raise _unknown_key(prefix, name, option.label, known[group], registry)
            idle.setdefault(f"{prefix}.{name}", {})[option.label] = None
        return {name: value for name, value in values.items() if name in option.defaults}

    for index, run in enumerate(runs):
        options = {group: getattr(run, group) for group in GROUPS}
        for group, option in options.items():
            values = option.values if option.fault else own(group, option.values, option, group)
            for name, value in values.items():
                # A tuner's mapping is by the solver's parameters.
                if group == "tuning" and isinstance(value, Mapping) and not run.solver.fault:
                    values[name] = own(f"tuning.{name}", dict(value), run.solver, "solver")
            options[group] = replace(
                option, values=values, idle=frozenset(option.values.keys() - values)
            )
        runs[index] = replace(run, **options)
        for key in ("tuning.folds", "tuning.rows") if run.tuning.spec.search is None else ():
            if run.general.by_key()[key] != General().by_key()[key]:
                idle.setdefault(key, {})[f"tuning={run.tuning.label}"] = None
    return runs, [f"{key} does not apply to {', '.join(names)}." for key, names in idle.items()]


def _unknown_key(
    prefix: str, name: str, label: str, known: set[str], registry: Registry
) -> InputError:
    takers = {
        "protocol": [n for n, spec in registry.splitters.items() if name in keys_of(spec.split, 2)],
        "tuning": [
            n for n, s in registry.tuners.items() if s.search and name in keys_of(s.search, 3)
        ],
    }.get(prefix)
    if takers:
        return InputError(
            f"{prefix}={label} does not use {prefix}.{name}: add {prefix}={takers[-1]}"
        )
    keys = [f"{prefix}.{key}" for key in known] + [
        k for k in GENERAL_KEYS if k.startswith(f"{prefix}.")
    ]
    return unknown(
        f"key of {label}" if keys else f"key ({label} has none)", f"{prefix}.{name}", keys
    )


def _settings(config: Config, registry: Registry) -> Settings:
    general, nodes = {}, {group: dict[str, Any]() for group in GROUPS}
    groups = {*GROUPS, *(key.partition(".")[0] for key in GENERAL_KEYS if "." in key)}
    for group, node in config.items():
        if group in groups and not isinstance(node, Mapping):
            raise InputError(f"{group} holds keys with values, not {node!r}")
        for name, value in node.items() if group in groups else [("", node)]:
            if (key := f"{group}.{name}".rstrip(".")) in GENERAL_KEYS:
                general[GENERAL_KEYS[key]] = value
            elif group in GROUPS:
                nodes[group][name] = value
            else:
                raise unknown("key", key, [*GENERAL_KEYS, *groups, "experiment"])
    checked = General(**general)
    for group in ("solver", "dataset"):
        if not is_chosen(nodes[group]):
            raise InputError(
                f"Choose a {group}, as in `ordbench run solver=NAME dataset=NAME`. "
                "`ordbench list` has the names."
            )
    options: Any = {group: CHOOSE[group](nodes[group], registry) for group in GROUPS}
    return Settings(**options, general=checked)


def full_config(settings: Settings) -> Config:
    """Every key with its value, but for the URI, which may hold a password."""
    config = nested(
        {key: v for key, v in settings.general.by_key().items() if key != "tracking.uri"}
    )
    for group, (_, name_key) in GROUPS.items():
        option = getattr(settings, group)
        defaults = {key: value for key, value in option.defaults.items() if "__" not in key}
        config[group] = {
            name_key: option.spec.name,
            **defaults,
            **option.values,
            **config.get(group, {}),
        }
    return config
