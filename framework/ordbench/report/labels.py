"""Short labels that tell apart things of the same name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping

Settings = Mapping[str, str]
# Digests tell anything apart and explain nothing, so they come last.
DIGESTS = ("dataset.contents", "data", "splits")


def distinct_labels(things: Mapping[Hashable, tuple[str, Settings]]) -> dict[Hashable, str]:
    """Label each (name, settings) with its name, and the fewest settings that make it unique."""
    by_name: dict[str, dict[Hashable, Settings]] = defaultdict(dict)
    for identity, (name, settings) in things.items():
        by_name[name][identity] = settings
    labels: dict[Hashable, str] = {}
    taken: set[str] = set()
    for name, variants in by_name.items():
        keys = _telling_keys(list(variants.values()))
        for identity, settings in variants.items():
            shown = [f"{_short(key)}={settings[key]}" for key in keys if key in settings]
            label = f"{name} ({', '.join(shown)})" if shown else name
            while label in taken:
                label += "'"
            taken.add(label)
            labels[identity] = label
    return labels


def _telling_keys(variants: list[Settings]) -> list[str]:
    """The keys, in order, each of which splits the variants further."""
    keys: list[str] = []
    groups = 1
    for key in sorted(set().union(*variants), key=lambda key: (key in DIGESTS, key)):
        count = len({tuple(map(settings.get, [*keys, key])) for settings in variants})
        if count > groups:
            keys.append(key)
            groups = count
    return keys


def _short(key: str) -> str:
    group, _, rest = key.partition(".")
    return rest if rest and group != "tuning" else key
