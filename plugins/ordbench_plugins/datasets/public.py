"""Loads the catalogue's data sets: from ORDBENCH_DATA, the user's cache, or their source."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ordbench import Dataset, DatasetSpec, InputError, Task
from ordbench_plugins.datasets.binning import binned
from ordbench_plugins.datasets.catalogue import PUBLIC_SETS, PublicSet
from ordbench_plugins.datasets.costs import with_costs
from ordbench_plugins.datasets.own import load_file
from ordbench_plugins.datasets.published import citation, references

OCVM_CREDIT = 'Gu, Wang and Li, "Ordinal-Class Core Vector Machine", Tables 3 and 4'


def _load(entry: PublicSet) -> Dataset:
    from ordbench_plugins.datasets.downloads import data_folders

    folders = data_folders()
    paths = [folder / (entry.file_name + packed) for folder in folders for packed in ("", ".gz")]
    path = next(filter(Path.is_file, paths), None) or _download(entry, folders)
    dataset = _read(entry, path)
    notes = list(entry.notes)
    if dataset.X.shape != entry.shape:
        notes += [f"{path} is not the published table of {_size(entry.shape)}", *dataset.notes]
    return replace(
        dataset,
        target=entry.target,
        train_size=entry.train_size,
        tune_size=entry.tune_size,
        notes=notes,
        credit=f"{entry.makers}; {entry.source}",
        citation=citation(entry.cited) if entry.cited else "",
    )


def _read(entry: PublicSet, path: Path) -> Dataset:
    return load_file(path, order=entry.classes, task=None if entry.classes else Task.REGRESSION)


def _download(entry: PublicSet, folders: list[Path]) -> Path:
    """Only a whole file of the right shape reaches the cache, the last of `folders`."""
    from ordbench_plugins.datasets.downloads import FETCH_ERRORS, download, where_to_put

    cache = folders[-1]
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            fresh = Path(scratch, entry.file_name)
            fresh.write_bytes(download(entry.source))
            if (shape := _read(entry, fresh).X.shape) != entry.shape:
                raise ValueError(f"it has {_size(shape)}")
            return fresh.replace(cache / entry.file_name)
    except FETCH_ERRORS as error:
        form = "a header, target last" if entry.file_name.endswith(".csv") else "with query ids"
        raise InputError(
            f"cannot download {entry.name} from {entry.source} ({error}). "
            f"Put {entry.file_name} ({_size(entry.shape)}, {form}) in {where_to_put(folders)}"
        ) from error


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[0]} rows x {shape[1]} features"


def _spec(entry: PublicSet) -> DatasetSpec:
    def load_ordinal(costs: Any = None) -> Dataset:
        return with_costs(_load(entry), costs)

    def load_continuous(
        bins: int | None = entry.bins, binning: str = "frequency", costs: Any = None
    ) -> Dataset:
        dataset = binned(_load(entry), bins, binning)
        if (bins, binning, dataset.X.shape) == (entry.bins, "frequency", entry.shape):
            published = references("ocvm", entry.name, OCVM_CREDIT, citation("gu2010ordinal"))
            dataset = replace(dataset, references=published)
        return with_costs(dataset, costs)

    description = f"{entry.about}, {entry.shape[0]} x {entry.shape[1]}"
    return DatasetSpec(entry.name, load_ordinal if entry.classes else load_continuous, description)


def specs() -> Iterator[DatasetSpec]:
    return map(_spec, PUBLIC_SETS)
