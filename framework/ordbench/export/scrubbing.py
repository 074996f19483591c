"""Takes a machine's paths, names and credentials out of text."""

from __future__ import annotations

import getpass
import os
import pickletools
import re
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ordbench.export.layout import Layout
from ordbench.store.location import LOGIN_VARIABLES, Location, without_login

USER, PASSWORD = LOGIN_VARIABLES
SECRETS = (PASSWORD, "MLFLOW_TRACKING_TOKEN")
# They tell of no one, and are everyday words.
COMMON_NAMES = {"", "root", "localhost", "127.0.0.1"}
PART = r"""/[^\s/'"`,;:()<>\[\]{}|\\]+"""
LIBRARY = re.compile(r"(?:site-packages|dist-packages|lib/python3[\d.]*(?!.*-packages))/.*")
HOMES = ("/home", "/Users")
# The fields of a record that hold what a program said.
OUTPUT = {"message", "warnings", "metric_errors", "notes"}


class Scrubber:
    """A path becomes its place in the archive, or else a file's name in a numbered folder, so
    that paths which differed still do."""

    def __init__(self, layout: Layout, location: Location, names: Iterable[str]) -> None:
        self._places = {str(file): str(to) for file, to in (layout.code | layout.data).items()}
        self._inside, self._numbers = layout.inside, dict[str, int]()
        folders = [Path.home(), Path.cwd(), Path(sys.prefix), *layout.roots, *layout.anchors]
        folders += filter(None, [location.folder])
        self._private = {str(folder) for folder in folders if folder.parent != folder}
        # Only a path that is known can be told from the words after it, if it has a space.
        known = {*self._places, *self._private}
        spelt = _any_of(known | set(map(quote, known)))
        self._path = re.compile(
            rf"""(?<=")/[^"\n/]+/[^"\n]+\.py(?=")|(?:file://|sqlite:///|(?<![\w/.)\]~<>*}}-]))"""
            rf"(?:(?:{spelt})(?![\w-]|\.\w)(?:{PART})*|(?:{PART}){{2,}})"
        )
        uri = urlsplit("" if location.file else location.uri)
        secrets = [*map(os.environ.get, SECRETS), uri.password, unquote(uri.password or "")]
        self._secret = _words(filter(None, secrets))
        self._server = _words([] if location.file else [str(location)])
        names = [*names, socket.gethostname(), uri.hostname or "", uri.username or ""]
        names.append(os.environ.get(USER, ""))
        with suppress(OSError, KeyError):
            names.append(getpass.getuser())
        names += [name.partition(".")[0] for name in names if not name[:1].isdigit()]
        self.names = _words(set(names) - COMMON_NAMES)

    def text(self, text: str) -> str:
        """Without any absolute path."""
        text = self._server.sub("SERVER", without_login(text))
        return self._path.sub(lambda found: self._moved(found[0]), text) if "/" in text else text

    def output(self, text: str) -> str:
        """For what a program printed or raised, which may name its user, host or password too."""
        return self.names.sub("NAME", self._secret.sub("***", self.text(text)))

    def source(self, text: str) -> str:
        """Without the user's own paths. Code may need one such as /proc/cpuinfo."""

        def moved(found: re.Match[str]) -> str:
            path = _plain(found[0])
            own = any(f"{path}/".startswith(f"{folder}/") for folder in (*self._private, *HOMES))
            return self._moved(found[0]) if own or path.endswith(".py") else found[0]

        return self._path.sub(moved, without_login(text)) if "/" in text else text

    def values(self, value: Any, output: bool = False) -> Any:
        """Whatever JSON can hold."""
        if isinstance(value, dict):
            return {
                self.text(key): self.values(item, output or key in OUTPUT)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.values(item, output) for item in value]
        if isinstance(value, str):
            return self.output(value) if output else self.text(value)
        return value

    def pickle(self, contents: bytes) -> bytes:
        """Code that is pickled by value names its file. Nothing is unpickled."""
        steps = [*pickletools.genops(contents), (None, None, len(contents))]
        pieces = []
        for (code, value, start), (*_, end) in pairwise(steps):
            assert code
            if "UNICODE" in code.name and (text := self.source(str(value))) != value:
                encoded = text.encode(errors="surrogatepass")
                pieces.append(b"X" + struct.pack("<I", len(encoded)) + encoded)
            elif code.name != "FRAME":  # Frames are optional, and their lengths would be wrong.
                pieces.append(contents[start:end])
        return b"".join(pieces)

    def _moved(self, found: str) -> str:
        path = _plain(found).rstrip(".")
        stops = "." * (len(found) - len(found.rstrip(".")))
        return self._place(path) + stops

    def _place(self, path: str) -> str:
        if path in self._places:
            return self._places[path]
        if library := LIBRARY.search(path):
            return library[0]
        if self._inside and Path(path).is_relative_to(self._inside):
            return str(Path(path).relative_to(self._inside))
        folder, _, name = path.rpartition("/")
        if path in self._private or folder in HOMES or self.names.search(name):
            folder, name = path, ""
        number = self._numbers.setdefault(folder, len(self._numbers) + 1)
        return f"elsewhere_{number}/{name}".rstrip("/")


def _plain(found: str) -> str:
    path = re.sub(r"^(file://|sqlite:///)", "", found)
    return path if path == found else unquote(path)


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _words(texts: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{_any_of(texts)})(?![^\W_])")
