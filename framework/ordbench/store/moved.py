"""Finds a study's artifacts after its folder has moved. MLflow stores their paths absolute."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ordbench.errors import InputError

OURS = re.compile(r"file:.*/(mlartifacts/[0-9a-f]{8})(/.*|$)")


def beside(uri: str, folder: Path | None) -> str:
    """The URI within `folder`, if it is one of ours and the folder has those artifacts."""
    found = OURS.fullmatch(uri)
    if found and folder and (folder / found[1]).is_dir():
        return (folder / found[1]).as_uri() + found[2]
    return uri


def local_repository(artifact_uri: str, tracking_uri: str | None = None, **others: Any) -> Any:
    """MLflow's plugin for file: URIs, so that a program that only uses MLflow finds them too."""
    import mlflow
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

    store = tracking_uri or mlflow.get_tracking_uri()
    if OURS.fullmatch(artifact_uri) and store.startswith("sqlite"):
        from ordbench.store.location import locate

        with suppress(InputError):
            artifact_uri = beside(artifact_uri, locate(store).folder)
    return LocalArtifactRepository(artifact_uri, tracking_uri=tracking_uri, **others)
