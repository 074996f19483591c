import socket

import numpy as np
import pandas as pd
import pytest

from ordbench_plugins.datasets import downloads
from ordbench_plugins.datasets.own import load_file
from support.tables import GRADES, loans


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and no way to look up any host but this one."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def load(tmp_path):
    """Saves text or bytes as a file, and loads it."""

    def save_and_load(content, name="table.csv", **keys):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_file(path, **keys)

    return save_and_load


@pytest.fixture
def load_with(load):
    """Loads the loans with more columns in front."""

    def extended(columns, **keys):
        front = pd.DataFrame(columns)
        frame = pd.concat([front, loans(len(front))], axis=1)
        return load(frame.to_csv(index=False), **{"order": GRADES} | keys)

    return extended


@pytest.fixture
def load_target(load):
    def with_target(values, **keys):
        return load(loans().assign(grade=np.resize(values, 24)).to_csv(index=False), **keys)

    return with_target
