"""Puts a finished folder or file in place, over nothing but an unchanged one of our own."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_state_path

from ordbench.errors import InputError
from ordbench.records import digest
from ordbench.workers.interrupts import deferred_interrupts

MANIFEST = ".ordbench-model"
REMEDY = "Move it, or give another --out."


def require_free_folder(folder: Path) -> dict[str, str]:
    """Raise unless it is new, empty or an earlier model's. Return that model's files."""
    with _explained(folder):
        nearest = next(own for own in (folder, *folder.absolute().parents) if own.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"{nearest} is no folder that can be written to. Give another --out.")
        if nearest != folder or not any(folder.iterdir()):
            return {}
        try:
            earlier: dict[str, str] = json.loads((folder / MANIFEST).read_text())
        except (FileNotFoundError, ValueError):
            raise InputError(
                f"{folder} holds files that `ordbench fit` did not write. {REMEDY}"
            ) from None
        for name, contents in earlier.items():
            if (folder / name).exists() and _hash(folder / name) != contents:
                raise InputError(f"{folder / name} has changed since it was written. {REMEDY}")
        return earlier


@contextmanager
def model_folder(folder: Path) -> Iterator[Path]:
    """Yield a path for the new model. Files that the user has added to an earlier one stay."""
    with _explained(folder), deferred_interrupts() as check_interrupt:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # In an existing folder, which may be a mount or lie in one that cannot be written.
        beside = folder if folder.is_dir() else folder.parent
        earlier = require_free_folder(folder)
        with tempfile.TemporaryDirectory(dir=beside, prefix=".draft") as scratch:
            yield (draft := Path(scratch, "model"))
            files = [file for file in draft.rglob("*") if file.is_file()]
            new = {str(file.relative_to(draft)): _hash(file) for file in files}
            (draft / MANIFEST).write_text(json.dumps(new, indent=0))
            check_interrupt()
            if beside != folder:
                draft.rename(folder)
                return
            for name in new.keys() - earlier.keys():
                if (folder / name).exists():
                    raise InputError(f"{folder / name} is not from an earlier model. {REMEDY}")
            for name in [*new, MANIFEST]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).replace(folder / name)
            for name in earlier.keys() - new.keys():
                if (folder / name).resolve().is_relative_to(folder.resolve()):
                    (folder / name).unlink(missing_ok=True)


def require_free_file(file: Path) -> None:
    with _explained(file):
        if not file.exists():
            return
        if not (_receipt(file).exists() and _receipt(file).read_text() == _stamp(file)):
            raise InputError(
                f"{file} exists, and is not as `ordbench predict` wrote it here. {REMEDY}"
            )


@contextmanager
def output_file(file: Path) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Yield a path for the new contents, and a function that raises once a signal has come."""
    require_free_file(file)
    target = file.resolve()
    with _explained(file), deferred_interrupts() as check_interrupt:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft") as scratch:
            yield (draft := Path(scratch, "part")), check_interrupt
            check_interrupt()
            require_free_file(file)
            draft.replace(target)
        with suppress(OSError):  # With no receipt the file is merely never replaced.
            _receipt(file).parent.mkdir(parents=True, exist_ok=True)
            _receipt(file).write_text(_stamp(file))


def _receipt(file: Path) -> Path:
    """A CSV file has no room for a mark of its writer, so that is kept elsewhere."""
    return user_state_path("ordbench") / "predictions" / digest(str(file.resolve()))


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _hash(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}") from error
