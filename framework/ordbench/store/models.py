"""A fitted pipeline as an MLflow model. Only loading one unpickles anything."""

from __future__ import annotations

import io
import json
import logging
import pickle
import pkgutil
import shutil
import sys
import sysconfig
import tempfile
import warnings
from contextlib import redirect_stderr, suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import cloudpickle
from packaging.requirements import Requirement
from packaging.version import Version

from ordbench.errors import InputError, one_line
from ordbench.store import set_defaults

if TYPE_CHECKING:
    from ordbench.protocol.pipeline import FittedPipeline

FORMAT = 2
PIPELINE_FILE = "pipeline.pkl"
FORMAT_FILE = "format.json"
DATA = "data/pipeline"  # where MLflow puts those two
RUN_SCHEME = "runs:/"
# The switch by which a caller of MLflow's `predict` asks for a table with probabilities.
PROBABILITIES = "probabilities"


def save_model(pickle_file: Path, folder: Path) -> None:
    """Make an MLflow model of a file that holds what `pickled` gave."""
    set_defaults()
    from mlflow import pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    # It warns where there is no pip, as in an environment of uv's.
    logging.getLogger("mlflow.utils.environment").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would put the user's rows into the model.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        data = Path(scratch, "pipeline")
        data.mkdir()
        shutil.copyfile(pickle_file, data / PIPELINE_FILE)
        stamp = {"format": FORMAT, "ordbench": version("ordbench")}
        (data / FORMAT_FILE).write_text(json.dumps(stamp))
        pyfunc.save_model(
            folder,
            loader_module="ordbench",
            data_path=str(data),
            # No schema of the columns: MLflow would refuse raw cells that the reading takes.
            signature=ModelSignature(
                params=ParamSchema([ParamSpec(PROBABILITIES, "boolean", False)])
            ),
            pip_requirements=_requirements(pickle_file.read_bytes()),
            metadata=stamp,
        )


def _requirements(pickle_bytes: bytes) -> list[str]:
    """ordbench's own dependencies, and those extras that the model names.

    Neither ordbench nor a plugin is listed: pip would fetch whatever has its name in an index.
    """
    pinned = set()
    for needed in map(Requirement, requires("ordbench") or ()):
        used = needed.marker is None or needed.name.encode() in pickle_bytes
        if used and needed.name != "ordbench":
            with suppress(PackageNotFoundError):
                pinned.add(f"{needed.name}=={Version(version(needed.name)).public}")
    return sorted(pinned)


def load_pipeline(source: str, uri: str | None = None) -> FittedPipeline:
    """From a model's folder, which needs no import of MLflow, or from runs:/ID/model at `uri`."""
    if source.startswith(RUN_SCHEME):
        with tempfile.TemporaryDirectory() as scratch:
            return _read(_download(source, uri, scratch) / DATA, source)
    if uri:
        raise InputError(f"--uri goes with a model given as {RUN_SCHEME}ID/model, not a folder.")
    if not (data := Path(source, DATA).expanduser()).is_dir():
        raise InputError(f"{source} is no folder with a model of ordbench's: see `ordbench fit`.")
    return _read(data, source)


def _download(source: str, uri: str | None, folder: str) -> Path:
    """The run's logged model, which is where every format has it."""
    from ordbench.store.location import locate
    from ordbench.store.store import Store

    store = Store(locate(uri))
    run_id, _, artifact = source.removeprefix(RUN_SCHEME).partition("/")
    with store.explained(), redirect_stderr(io.StringIO()):  # MLflow's progress bars
        client = store.client
        experiment = client.get_run(run_id).info.experiment_id
        logged = client.search_logged_models([experiment], f"source_run_id = '{run_id}'")
        if artifact != "model" or not logged:
            raise InputError(
                f"{store.location} has no model {source}. A run keeps one, as "
                f"{RUN_SCHEME}ID/model, with tracking.save_model=true."
            )
        from mlflow.artifacts import download_artifacts

        place = logged[0].artifact_location
        return Path(download_artifacts(place, dst_path=folder, tracking_uri=store.location.uri))


def _read(data: Path, source: str) -> FittedPipeline:
    from ordbench.store import format_1

    try:
        stamp = json.loads((data / FORMAT_FILE).read_text())
        if stamp["format"] <= FORMAT:
            with (data / PIPELINE_FILE).open("rb") as file:
                return format_1.load_pipeline(file) if stamp["format"] == 1 else pickle.load(file)
    except ImportError as error:
        raise InputError(f"The model {source} needs a package: {one_line(error)}") from error
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(f"The model {source} cannot be loaded: {one_line(error)}") from error
    raise InputError(f"This model was saved by ordbench {stamp['ordbench']}. Upgrade to load it.")


def _load_pyfunc(data_path: str) -> _Model:
    return _Model(_read(Path(data_path), str(data_path)))


class _Model:
    def __init__(self, pipeline: FittedPipeline) -> None:
        self._pipeline = pipeline

    def get_raw_model(self) -> FittedPipeline:
        return self._pipeline

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> Any:
        wants_table = (params or {}).get(PROBABILITIES)
        if wants_table and not hasattr(self._pipeline, "predict_proba"):
            raise InputError("This model gives no probabilities.")
        return self._pipeline.predict_table(rows) if wants_table else self._pipeline.predict(rows)


class _PublicPickler(cloudpickle.Pickler):
    """Names our classes as users import them, so that their modules are free to move."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType) and str(obj.__module__).startswith("ordbench"):
            parts = obj.__module__.split(".")
            for package in (sys.modules.get(".".join(parts[:end])) for end in range(1, len(parts))):
                exported = obj.__name__ in getattr(package, "__all__", ())
                if (
                    package
                    and exported
                    and not _is_loose(package)
                    and getattr(package, obj.__name__) is obj
                ):
                    return pkgutil.resolve_name, (f"{package.__name__}:{obj.__name__}",)
        return super().reducer_override(obj)


def pickled(pipeline: FittedPipeline) -> bytes:
    """Classes from the user's own files go in by value, since no other process can import them."""
    loose = {module for module in list(sys.modules.values()) if _is_loose(module)}
    for module in loose:
        cloudpickle.register_pickle_by_value(module)
    try:
        _PublicPickler(contents := io.BytesIO()).dump(pipeline)
        return contents.getvalue()
    finally:
        for module in loose:
            cloudpickle.unregister_pickle_by_value(module)


def _is_loose(module: object) -> bool:
    if type(module) is not ModuleType or sys.modules.get(module.__name__) is not module:
        return False
    file = vars(module).get("__file__") or ""
    ours = module.__name__.partition(".")[0] in ("ordbench", "ordbench_plugins")
    installed = file.startswith(sysconfig.get_path("stdlib")) or "site-packages" in file
    return file.endswith(".py") and not (ours or installed or "dist-packages" in file)
