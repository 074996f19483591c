"""Replaces the files of an earlier report, and never a file of the user's."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ordbench.errors import InputError

MANIFEST = ".ordbench-report"


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. What is written there takes the place of the report in `folder`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".draft") as draft:
            yield Path(draft)
            _move_in(Path(draft), folder)
    except OSError as error:
        raise InputError(f"Cannot write the report to {folder}: {error}") from error


def _move_in(draft: Path, folder: Path) -> None:
    manifest = folder / MANIFEST
    present = _files(folder) if manifest.exists() else set()
    earlier = present & set(manifest.read_text().splitlines() if present else ())
    new = _files(draft)
    if foreign := sorted(name for name in new - earlier if (folder / name).exists()):
        raise InputError(
            f"{folder / foreign[0]} is not from an earlier report. Move it, or give another --out."
        )
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
    # A figure left over from other runs would pass for a result of these.
    for name in earlier - new:
        (folder / name).unlink()
    manifest.write_text("\n".join(sorted(new)))
    for name in new:
        (draft / name).replace(folder / name)


def _files(folder: Path) -> set[str]:
    """In the folder and those just below it."""
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}
