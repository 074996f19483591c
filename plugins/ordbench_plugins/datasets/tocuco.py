"""TOC-UCO, the AYRNA group's 46 ordinal data sets, with their published splits and scores."""

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ordbench import Dataset, DatasetSpec, InputError, Task
from ordbench_plugins.datasets.costs import with_costs
from ordbench_plugins.datasets.own import load_file
from ordbench_plugins.datasets.published import citation, datasets_of, references

URL = "https://www.uco.es/ayrna/tocuco/files"
MASKS = "train_masks.json"
CREDIT = "TOC-UCO, by the AYRNA group of the University of Córdoba (ayrna/tocuco)"


def load_tocuco(id: str | None = None, costs: Any = None) -> Dataset:
    from ordbench_plugins.datasets.downloads import data_folders

    name = _checked(id)
    folders = data_folders()
    places = [folder / "tocuco" / name for folder in folders]
    whole = (place for place in places if all(path.is_file() for path in _files(place, name)))
    dataset = _read(next(whole, None) or _download(name, folders), name)
    cited = citation("tocuco")
    published = references("tocuco", name, CREDIT, cited)
    return with_costs(replace(dataset, credit=CREDIT, citation=cited, references=published), costs)


def _checked(name: object) -> str:
    names = datasets_of("tocuco")
    if name is None:
        raise InputError(f"dataset=tocuco needs dataset.id, one of {', '.join(names)}")
    if name not in names:
        close = [known for known in names if known[5:].lower() == str(name).lower()]
        close = close or get_close_matches(str(name), names, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"they are {', '.join(names)}"
        raise InputError(f"TOC-UCO has no data set {name!r}; {hint}")
    return str(name)


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.csv", folder / MASKS


def _read(folder: Path, name: str) -> Dataset:
    from ordbench_plugins.datasets.readers.dialect import Dialect
    from ordbench_plugins.datasets.readers.files import read_table

    rows, masks = _files(folder, name)
    table = read_table(rows, Dialect(header=True))
    # As in the published results, every named column is a feature, whatever it looks like.
    named = [column for column in table.columns if column not in table.index]
    dataset = load_file(rows, "y", task=Task.ORDINAL, group=False, keep=named, header=True)
    if len(dataset.y) < len(table.rows):
        raise InputError(f"{rows} has rows with no target, so its splits do not fit it")
    splits = _read_splits(masks, len(dataset.y))
    return replace(dataset, splits=splits, notes=[], files=[*dataset.files, masks.absolute()])


def _read_splits(path: Path, n_rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    problem = f"{path} must map '0', '1', ... to {n_rows} flags each, true for a training row"
    try:
        by_number = json.loads(path.read_bytes())
        masks = np.array([by_number[str(number)] for number in range(len(by_number))])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(problem) from error
    if masks.shape[1:] != (n_rows,) or not all(set(mask.tolist()) == {0, 1} for mask in masks):
        raise InputError(problem)
    return [(np.flatnonzero(mask), np.flatnonzero(mask == 0)) for mask in masks]


def _download(name: str, folders: list[Path]) -> Path:
    """Only files that fit each other reach the cache, the last of `folders`."""
    from ordbench_plugins.datasets.downloads import FETCH_ERRORS, fetch, where_to_put

    place = folders[-1] / "tocuco" / name
    try:
        folders[-1].mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folders[-1]) as scratch:
            fresh = _files(Path(scratch), name)
            for path in fresh:
                path.write_bytes(fetch(f"{URL}/{name}/{path.name}"))
            _read(Path(scratch), name)
            place.mkdir(parents=True, exist_ok=True)
            for path in fresh:
                path.replace(place / path.name)
    except FETCH_ERRORS as error:
        raise InputError(
            f"cannot download {name} from {URL}/{name}/ ({error}). "
            f"Put tocuco/{name}/{name}.csv and tocuco/{name}/{MASKS} in {where_to_put(folders)}"
        ) from error
    return place


def specs() -> Iterator[DatasetSpec]:
    description = "One of TOC-UCO's 46 data sets, with its 30 published splits"
    yield DatasetSpec("tocuco", load_tocuco, description, source=["id"])
