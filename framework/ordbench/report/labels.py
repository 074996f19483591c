"""Short labels that tell apart things of the same name."""

from __future__ import annotations

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from functools import reduce

from ordbench.records import digest

Settings = Mapping[str, str]
# Digests tell anything apart and explain nothing, so they come last.
DIGESTS = ("dataset.contents", "data", "splits")
LONGEST_VALUE = 80


def distinct_labels(things: Mapping[Hashable, tuple[str, Settings]]) -> dict[Hashable, str]:
    """Label each (name, settings) with its name, and the fewest settings that make it unique."""
    by_name: dict[str, dict[Hashable, Settings]] = defaultdict(dict)
    for identity, (name, settings) in things.items():
        by_name[name][identity] = settings
    labels: dict[Hashable, str] = {}
    taken: set[str] = set()
    for name, variants in by_name.items():
        keys = _telling_keys(list(variants.values()))
        texts = {
            key: _briefly({own[key] for own in variants.values() if key in own}) for key in keys
        }
        for identity, settings in variants.items():
            shown = [
                f"{_short(key)}={texts[key][settings[key]]}" for key in keys if key in settings
            ]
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


def _briefly(values: set[str]) -> dict[str, str]:
    """A long value, such as a pipeline's steps, is cut to words that tell it from the others."""
    words = {value: re.findall(r"[\w.#/+-]+", value) for value in values}
    shared = reduce(operator.and_, map(Counter, words.values()))
    cut = {
        value: f"...{' '.join(Counter(own) - shared)[:LONGEST_VALUE]}..."
        for value, own in words.items()
        if len(value) > LONGEST_VALUE
    }
    if len(set(cut.values())) < len(cut):
        cut = {value: f"{text}#{digest(value)[:6]}" for value, text in cut.items()}
    return {value: cut.get(value, value) for value in values}


def _short(key: str) -> str:
    group, _, rest = key.partition(".")
    return rest if rest and group != "tuning" else key
