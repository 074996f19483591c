"""A fitted pipeline as an MLflow model. Only loading one unpickles anything."""

from __future__ import annotations

import io
import json
import pickle
import pkgutil
import shutil
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import cloudpickle

from ordbench.errors import InputError
from ordbench.store import set_defaults

if TYPE_CHECKING:
    from ordbench.protocol.pipeline import FittedPipeline

FORMAT = 2
PIPELINE_FILE = "pipeline.pkl"
FORMAT_FILE = "format.json"
# ordbench itself is not listed: MLflow would look for that name in a public index.
REQUIREMENTS = ("cloudpickle", "mlflow", "numpy", "pandas", "scikit-learn", "scipy")


def save_model(pickle_file: Path, folder: Path) -> None:
    """Make an MLflow model of a file that holds what `pickled` gave."""
    set_defaults()
    from mlflow import pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "pipeline")
        data.mkdir()
        shutil.copyfile(pickle_file, data / PIPELINE_FILE)
        stamp = {"format": FORMAT, "ordbench": version("ordbench")}
        (data / FORMAT_FILE).write_text(json.dumps(stamp))
        pyfunc.save_model(
            folder,
            loader_module="ordbench",
            data_path=str(data),
            pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
            metadata=stamp,
        )


def _load_pyfunc(data_path: str) -> _Model:
    stamp = json.loads(Path(data_path, FORMAT_FILE).read_text())
    if stamp["format"] > FORMAT:
        raise InputError(
            f"This model was saved by ordbench {stamp['ordbench']}. Upgrade to load it."
        )
    from ordbench.store import format_1

    with Path(data_path, PIPELINE_FILE).open("rb") as file:
        return _Model(format_1.load_pipeline(file) if stamp["format"] == 1 else pickle.load(file))


class _Model:
    def __init__(self, pipeline: FittedPipeline) -> None:
        self.predict = pipeline.predict
        self.get_raw_model = lambda: pipeline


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
