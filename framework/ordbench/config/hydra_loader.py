"""All use of Hydra's private names, which is why Hydra is held below 1.4.

Its public `compose` builds Hydra's own config node for every job, which takes nine tenths of the
time, and offers no launcher and no search path that lets a user's file win over a packaged one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf


class HydraLoader:
    def __init__(self, folders: Sequence[Path], config_name: str) -> None:
        version.setbase("1.3")
        search_path = create_config_search_path("pkg://ordbench_conf")
        for folder in folders:
            search_path.prepend("command-line", f"file://{folder.resolve()}")
        self._loader, self._name = ConfigLoaderImpl(search_path), config_name
        self._hydra = Hydra("ordbench", self._loader)
        self._parts: dict[tuple[str | None, str | None], Any] = {}
        self.parser = OverridesParser.create(self._loader)
        self.reopen([])

    def reopen(self, searchpath: list[str]) -> None:
        """The repository holds a copy of the config store, and hydra.searchpath adds to it."""
        _, self.repository = self._loader._parse_overrides_and_create_caching_repo(
            self._name, searchpath
        )

    def master(self, overrides: list[str]) -> DictConfig:
        """Hydra's view of a whole sweep, with its own node."""
        return self._loader.load_configuration(self._name, overrides, RunMode.MULTIRUN)

    def job(self, overrides: list[str]) -> tuple[DictConfig, dict[str, Any]]:
        """A job's config without Hydra's node, and the option chosen in each group."""
        parsed = self.parser.parse_overrides(overrides)
        listed = create_defaults_list(self.repository, self._name, parsed, True, False)
        parts = []
        for default in listed.defaults:
            key = (default.config_path, default.package)
            if str(default.package).partition(".")[0] == "hydra":
                continue
            if key not in self._parts:
                part: Any = self._loader._load_single_config(default, self.repository).config
                self._parts[key] = OmegaConf.masked_copy(part, [k for k in part if k != "hydra"])
            parts.append(self._parts[key])
        merged = OmegaConf.merge(*parts)
        assert isinstance(merged, DictConfig)
        self._loader._apply_overrides_to_config(listed.config_overrides, merged)
        return merged, listed.overrides.known_choices

    def show_info(self, topic: str, overrides: list[str]) -> None:
        self._hydra.show_info(topic, self._name, overrides)

    def launch(self, master: DictConfig, task: Callable[..., Any], count: int) -> list[Any]:
        """Have the sweep's launcher call `task` in `count` jobs. Returns each value or error."""
        context = HydraContext(config_loader=self._loader, callbacks=Callbacks(master))
        launcher = Plugins.instance().instantiate_launcher(context, task, master)
        files = [f"experiment={name}" for name in [master.hydra.runtime.choices.experiment] if name]
        return [job._return_value for job in launcher.launch([files] * count, initial_job_idx=0)]
