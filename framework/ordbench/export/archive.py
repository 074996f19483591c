"""Writes the archive."""

from __future__ import annotations

import json
import re
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from ordbench.errors import InputError
from ordbench.export import guide
from ordbench.export.layout import Layout
from ordbench.export.moving import moved
from ordbench.export.scrubbing import Scrubber
from ordbench.identity.statements import Module
from ordbench.records import RunRecord, Watched
from ordbench.store import copying, schema, writer
from ordbench.store.location import DEFAULT_FILE
from ordbench.store.store import Store

COMMENT = b"Written by ordbench export"
CONFIG, FIT = "config.json", "fit.svg"
ARTIFACTS = (CONFIG, "predictions", "logs", schema.SKETCH, "confusion.svg", FIT)
CHANGED = b"This file was changed after some of the runs that read it, so those are stale.\n"


def export(store: Store, runs: Sequence[RunRecord], target: Path, with_data: bool) -> list[str]:
    """Returns what the user should know of the archive."""
    with _replacing(target) as archive, tempfile.TemporaryDirectory() as scratch:
        return _Export(store, runs, archive, with_data, Path(scratch).resolve()).write()


@contextmanager
def _replacing(target: Path) -> Iterator[zipfile.ZipFile]:
    try:
        if target.exists() and not _is_ours(target):
            raise InputError(f"{target} is not from an earlier export. Give another --out.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export") as folder:
            draft = Path(folder, "draft")
            with zipfile.ZipFile(
                draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
            ) as archive:
                archive.comment = COMMENT
                yield archive
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error}") from error


def _is_ours(file: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return archive.comment == COMMENT
    return False


class _Export:
    def __init__(
        self,
        store: Store,
        runs: Sequence[RunRecord],
        archive: zipfile.ZipFile,
        with_data: bool,
        scratch: Path,
    ) -> None:
        self._store, self._runs, self._archive = store, runs, archive
        self._with_data, self._scratch = with_data, scratch
        self._layout = Layout(runs, store.location.folder)
        tags = [store.stored[run.id].tags for run in runs]
        names = {own.get(key, "") for own in tags for key in (schema.HOST_TAG, "mlflow.user")}
        self._scrub = Scrubber(self._layout, store.location, names)
        self._notes: dict[str, None] = {}
        self._written: set[Path] = set()
        self._rewritten: dict[Path, Module] = {}

    def write(self) -> list[str]:
        store, experiment = self._store, self._runs[0].experiment
        self._add_code()
        if self._with_data:
            self._add_data()
        with store.explained():
            models = copying.saved_models(store, experiment)
        records = []
        with copying.new_store(database := self._scratch / DEFAULT_FILE, experiment) as copy:
            for run in reversed(self._runs):
                records.append(record := moved(run, self._layout, self._scrub, self._watched))
                self._add_run(copy, run, record, models.get(run.id))
        self._archive.write(database, DEFAULT_FILE)
        for name, text in guide.texts(records, self._layout, self._with_data).items():
            self._put(Path(name), text.encode())
        if self._layout.data and not self._with_data:
            self._note("The data is left out. README.md says where it goes; --data puts it in.")
        if not self._with_data and any(map(_reads_own_data, self._runs)):
            self._note("The predictions hold the true target of each test row.")
        for module in self._layout.loaders:
            self._note(
                f"{self._layout.code[module]} loads data. If it reads a file that README.md does "
                "not list, name that in Dataset(files=...), run again and export again."
            )
        if edited := sorted({name for run in self._runs for name in run.edited.values()}):
            self._note(f"{', '.join(edited)} changed after some runs, which are marked as stale.")
        return list(self._notes)

    def _add_code(self) -> None:
        for file, place in self._layout.code.items():
            if not file.is_file():
                self._note(f"{file} is gone, so the commands that need it will not run.")
                continue
            source = file.read_bytes().decode(errors="surrogateescape")
            text = self._scrub.source(source)
            self._put(place, contents := text.encode(errors="surrogateescape"))
            if text != source:
                (copy := self._scratch / "module.py").write_bytes(contents)
                self._rewritten[file] = Module("", str(copy))
                self._note(f"{place}: a path or login was taken out of the source. Check it.")
            if name := self._scrub.names.search(text):
                self._note(f"{place} names '{name[0]}', and that is left as you wrote it.")
        self._add_entry_points()

    def _add_entry_points(self) -> None:
        """A plugin package that was installed from its folder is then found on PYTHONPATH."""
        for point in entry_points(group="ordbench"):
            for root, place in self._layout.roots.items():
                module = root.joinpath(*point.module.split("."))
                own = {module.with_suffix(".py"), module / "__init__.py"} & self._layout.code.keys()
                if own and (package := point.dist):
                    name = re.sub(r"\W+", "_", package.name)
                    info = place / f"{name}-{package.version}.dist-info"
                    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {package.version}\n"
                    points = package.entry_points.select(group="ordbench")
                    listed = "".join(f"{one.name} = {one.value}\n" for one in points)
                    self._put(info / "METADATA", about.encode())
                    self._put(info / "entry_points.txt", f"[ordbench]\n{listed}".encode())

    def _add_data(self) -> None:
        known = self._layout.data
        for path, place in known.items():
            if not path.exists():
                raise InputError(f"--data needs {path}, which is gone.")
            # Of a folder, format 1 did not record which files were read.
            whole = path.is_dir() and not any(path in other.parents for other in known)
            for file in sorted(path.rglob("*")) if whole else [path]:
                self._put(place / file.relative_to(path), file)
        if any("dataset.contents" in run.key.params for run in self._runs):
            self._note("Data that run_study got as a Python object is in no file, and is left out.")

    def _watched(self, run: RunRecord, file: Watched) -> Watched:
        """Such that the run is stale in the archive if, and only if, it is here."""
        path = self._layout.found(file.path)
        place = self._layout.code.get(path) or self._layout.data.get(path)
        if run.edited.get(file.part) == path.name:
            if place not in self._written:
                self._put(place := Path("changed", path.name), CHANGED)
        elif path in self._rewritten and file.names is not None:
            file = replace(file, version=self._rewritten[path].version(file.names))
        return replace(file, path=str(place or self._scrub.text(str(path))))

    def _add_run(
        self, copy: copying.Copy, run: RunRecord, record: RunRecord, model: str | None
    ) -> None:
        store, to = self._store, copy.folder(run.id)
        withheld = not self._with_data and _reads_own_data(run)
        if model and withheld:
            self._note("Saved models are left out, as they hold rows of the data.")
        with tempfile.TemporaryDirectory() as scratch:
            with store.explained():
                folder = copying.artifacts(store, run.id, ARTIFACTS, Path(scratch))
                trace, saved = copying.trace(store, run), None
                if model and not withheld:
                    saved = copying.model_folder(store, model, Path(scratch, writer.MODEL))
            names = list(ARTIFACTS)
            if withheld and _is_curve(folder / schema.SKETCH):
                names = [name for name in names if name not in (schema.SKETCH, FIT)]
                self._note("Fitted curves are left out, as they show rows of the data.")
            for name in names:
                self._add_files(folder / name, to / name, record)
            if has_model := bool(saved and (saved / "MLmodel").exists()):
                self._add_files(Path(str(saved)), to / writer.MODEL, record)
            if len([*folder.glob("predictions/*.parquet")]) < len(run.finished):
                self._note("The predictions of some runs are gone from the store.")
        why = store.stored[run.id].tags.get(schema.SUPERSEDED_TAG)
        tags = {schema.SUPERSEDED_TAG: self._scrub.text(why)} if why else {}
        copy.add(record, tags, trace, has_model)

    def _add_files(self, source: Path, to: Path, record: RunRecord) -> None:
        for file in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
            self._put(to / file.relative_to(source), self._cleaned(file, record))

    def _cleaned(self, file: Path, record: RunRecord) -> bytes | Path:
        if file.suffix in (".parquet", ".svg") or file.name == schema.SKETCH:
            return file
        try:
            if file.suffix == ".pkl":
                return self._scrub.pickle(file.read_bytes())
            if file.name == CONFIG:
                return _config(self._scrub.values(json.loads(file.read_bytes())), record)
        except ValueError as error:
            raise InputError(f"{file} of the run {record.name} is damaged: {error}") from error
        scrub = self._scrub.output if file.parent.name == "logs" else self._scrub.text
        return scrub(file.read_bytes().decode(errors="replace")).encode()

    def _put(self, place: Path, contents: bytes | Path) -> None:
        if place in self._written or (isinstance(contents, Path) and not contents.is_file()):
            return
        self._written.add(place)
        if isinstance(contents, Path):
            self._archive.write(contents, place)
        else:
            member = zipfile.ZipInfo(place.as_posix(), time.localtime()[:6])
            member.external_attr = 0o100644 << 16  # else only its owner may read it
            self._archive.writestr(member, contents, zipfile.ZIP_DEFLATED)

    def _note(self, text: str) -> None:
        self._notes[text] = None


def _reads_own_data(run: RunRecord) -> bool:
    """As against a data set that comes with an installed package."""
    return bool(run.key.path or not run.command or any(f.part == "data" for f in run.watched))


def _is_curve(sketch: Path) -> bool:
    return sketch.exists() and b'"kind": "curve"' in sketch.read_bytes()


def _config(config: dict[str, object], record: RunRecord) -> bytes:
    if record.key.path and isinstance(dataset := config.get("dataset"), dict):
        dataset["path"] = record.key.path
    own = json.loads(record.as_json())
    config |= {key: own[key] for key in ("key", "watched", "command") if key in config}
    return json.dumps(config, indent=2, ensure_ascii=False).encode()
