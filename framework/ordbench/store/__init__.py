"""Records to MLflow and back. This is the only package that imports mlflow."""

from __future__ import annotations

import logging
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient

MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # Its own retries wait four minutes on a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # A kept connection would outlive a file that a notebook's user deletes or moves.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}


def set_defaults() -> None:
    """Before MLflow is imported, since it reads some then. Our servers inherit them."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)


def quiet_client(uri: str) -> MlflowClient:
    set_defaults()
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("mlflow.store.db.utils").disabled = True  # it logs what it then raises
    return MlflowClient(uri)
