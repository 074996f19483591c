"""Fetches data from public sources, into the user's cache."""

import io
import os
import zipfile
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
from platformdirs import user_cache_path

from ordbench import InputError
from ordbench_plugins.datasets.catalogue import Archive, OpenML, WebTable
from ordbench_plugins.datasets.readers.memory import read_frame
from ordbench_plugins.datasets.tables.table import Table

TIMEOUT_SECONDS = 30
# What a host that is down, or that answers with something else, ends in.
FETCH_ERRORS = (OSError, HTTPException, ValueError, KeyError, zipfile.BadZipFile)


def cache_folder() -> Path:
    return user_cache_path("ordbench")


def data_folders() -> list[Path]:
    """Where data sets are looked for. Downloads go to the last."""
    given = os.environ.get("ORDBENCH_DATA")
    return [*([Path(given).expanduser()] if given else []), cache_folder()]


def where_to_put(folders: list[Path]) -> str:
    return f"{folders[0]}" if len(folders) > 1 else "a folder and set ORDBENCH_DATA to it"


def read_openml(data_id: int) -> Table:
    try:
        frame, target = _fetch_openml(data_id)
    except FETCH_ERRORS as error:
        raise InputError(
            f"cannot fetch OpenML data set {data_id} ({error}). Check the id; offline, download "
            "its ARFF file elsewhere and use dataset=file dataset.path=FILE"
        ) from error
    return replace(read_frame(str(OpenML(data_id)), frame), target=target)


def fetch(url: str) -> bytes:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        return response.read()


def download(source: OpenML | Archive | WebTable) -> bytes:
    """The data set as the file that a user would put in ORDBENCH_DATA."""
    if isinstance(source, OpenML):
        return _arranged(source, *_fetch_openml(source.id)).to_csv(index=False).encode()
    content = io.BytesIO(fetch(source.url))
    if isinstance(source, WebTable):
        return pd.read_csv(content)[list(source.columns)].to_csv(index=False).encode()
    with zipfile.ZipFile(content) as archive:
        return b"".join(archive.read(member).rstrip() + b"\n" for member in source.members)


def _fetch_openml(data_id: int) -> tuple[pd.DataFrame, str | None]:
    """All columns, and the one that OpenML names as the target."""
    from sklearn.datasets import fetch_openml

    try:
        fetched = fetch_openml(
            data_id=data_id,
            data_home=cache_folder(),
            target_column=None,
            as_frame=True,
            n_retries=1,
            # The default parser fails under pandas 3.1 on nominal columns that look like numbers.
            parser="liac-arff",
        )
    except FETCH_ERRORS:
        raise
    except Exception as error:
        # scikit-learn's copy of liac-arff raises classes of its own, which it keeps private.
        raise ValueError(f"the answer is not readable ARFF: {type(error).__name__}") from error
    target = fetched.details.get("default_target_attribute")
    return fetched.frame, target if target in fetched.frame else None


def _arranged(source: OpenML, frame: pd.DataFrame, default_target: str | None) -> pd.DataFrame:
    for name, scale in source.scales.items():
        frame[name] = [scale.index(label.strip("'")) + 1 for label in frame[name]]
    target = source.target or default_target or frame.columns[-1]
    features = frame.drop(columns=target)
    if source.features:
        by_letters = {_letters(name): cells for name, cells in features.items()}
        features = pd.DataFrame({name: by_letters[_letters(name)] for name in source.features})
    return features.join(frame[target])


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
