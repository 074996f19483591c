"""Where a store is. Importing this module does not import mlflow."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from platformdirs import user_state_path

from ordbench.errors import InputError

SQLITE = "sqlite:///"
DEFAULT_FILE = "mlflow.db"
LOGIN_VARIABLES = ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD")
LOGIN_REMEDY = f"Give the server's log-in in {' and '.join(LOGIN_VARIABLES)}."
# A database's password may hold a slash, which a port's number tells from the start of a path.
LOGIN = re.compile(r"""(?<=://)(?:[^/\s'"]*|[^/\s'":@]*:(?!\d+/)[^\s"]*)@""")
SERVER_REMEDY = (
    "A SQLite file cannot be shared between machines. On one that all nodes reach, start `mlflow "
    "server --backend-store-uri sqlite:///server.db --artifacts-destination server-artifacts "
    "--host ADDRESS --port 5000 --allowed-hosts ADDRESS:5000 --cors-allowed-origins "
    "http://ADDRESS:5000 --workers 1`, where ADDRESS is its name on the cluster's own network, and "
    "give tracking.uri=http://ADDRESS:5000."
)


@dataclass(frozen=True)
class Location:
    """A tracking URI. `file` is the database of an embedded store, and None for a server."""

    uri: str
    file: Path | None

    @property
    def folder(self) -> Path | None:
        return self.file and self.file.parent

    @property
    def state(self) -> Path:
        """The folder for locks, and for finished splits on their way into the store."""
        if self.file:
            return self.file.parent / ".ordbench" / self.file.name
        return user_state_path("ordbench") / hashlib.sha256(str(self).encode()).hexdigest()[:16]

    @property
    def is_http(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        """The path, or the URI without what may hold a password."""
        return str(self.file or without_login(self.uri).partition("?")[0])


def without_login(text: str) -> str:
    """With no user name or password in any of its URIs."""
    return LOGIN.sub("", text)


def locate(uri: str | os.PathLike[str] | None = None) -> Location:
    """Read a URI or a SQLite file's path. The default is MLFLOW_TRACKING_URI, else ./mlflow.db."""
    usual = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_FILE
    text = os.fspath(uri or usual)
    if text.rstrip("/") == str(Location(usual, None)).rstrip("/"):  # as a stored command names it
        text = usual
    query = ""
    if found := re.fullmatch(r"sqlite(?:\+\w+)?:///(?!:memory:|file:)([^?]+)(\?.*)?", text):
        text, query = unquote(found[1]), found[2] or ""
    elif text.startswith(("sqlite:", "sqlite+")):
        raise InputError(f"A SQLite store is a file, as in {SQLITE}{DEFAULT_FILE}, not {text}.")
    elif (
        re.fullmatch(r"(?:[\w.-]+|\[[\w:]+\]):\d+(/.*)?", text.rpartition("@")[2])
        and "://" not in text
    ):
        raise InputError(
            f"A server's address starts with its scheme: http://{text.rpartition('@')[2]}"
        )
    elif text.startswith("file:"):
        raise InputError(
            "MLflow has dropped its file store. Give a SQLite file, such as "
            f"tracking.uri={DEFAULT_FILE}, or a server's address."
        )
    elif re.match(r"https?://[^/?#]*:[^/?#@]*[/?#].*@", text):
        raise InputError(
            f"A password in an address cannot hold /, ? or # as they are. {LOGIN_REMEDY}"
        )
    elif re.match(r"[A-Za-z][\w+.-]+:|databricks(-uc)?$", text):
        return Location(text.rstrip("/"), None)
    file = Path(text).expanduser().resolve()
    if file.is_dir():
        file /= DEFAULT_FILE
    return Location(SQLITE + quote(str(file)) + query, file)
