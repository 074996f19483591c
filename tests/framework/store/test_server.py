"""Every command against MLflow's own password-protected server, on loopback."""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest

from ordbench.store import leaderboard
from ordbench.store.location import locate
from ordbench.store.server import HOST, LIGHT, free_port
from ordbench.store.store import Store
from support.lab import empty_store, forget_modules, until
from support.stores import members, repeating_commands, shown

pytestmark = pytest.mark.extras

USER, PASSWORD = "gracehopper", "n4no:s@cond/wire"
SECRETS = (USER, PASSWORD, quote(PASSWORD, safe=""))
STUDY = "-m solver=line,median dataset=toy protocol.repeats=2 tracking.save_model=true"
SETTINGS = f"""[mlflow]
default_permission = NO_PERMISSIONS
database_uri = sqlite:///auth.db
admin_username = {USER}
authorization_function = mlflow.server.auth:authenticate_request_basic_auth
auth_cache_ttl_seconds = 600
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pytest.importorskip("flask_wtf")
    folder, port = tmp_path_factory.mktemp("server"), free_port(0)
    (folder / "auth.ini").write_text(SETTINGS)
    (folder / "mlflow.db").write_bytes(empty_store())
    environment = os.environ | LIGHT | {"MLFLOW_AUTH_CONFIG_PATH": "auth.ini"}
    environment |= {"MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD, "MLFLOW_FLASK_SERVER_SECRET_KEY": "k"}
    options = f"--app-name basic-auth --workers 1 --host {HOST} --port {port}"
    options += " --backend-store-uri sqlite:///mlflow.db"
    command = [sys.executable, "-m", "mlflow", "server", *options.split()]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log, process_group=0
        )

    def listens():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    try:
        until(listens, 300)
        yield f"{HOST}:{port}", folder
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def secrets_in(*folders):
    files = [f for folder in folders for f in folder.rglob("*") if f.is_file()]
    contents = {str(f): f.read_bytes() for f in files if not f.name.startswith("auth.")}
    for file in files:
        contents |= members(file) if file.suffix == ".zip" else {}
    # The server itself notes which of its users made a run.
    return [
        (name, secret)
        for name, text in contents.items()
        for secret in (SECRETS[1:] if "/server" in name else SECRETS)
        if secret.encode() in text
    ]


@pytest.mark.parametrize("way", ["key", "uri_variable", "login_variables"])
def test_no_credential_is_kept_or_shown_and_what_is_printed_works(
    way, server, lab, monkeypatch, tmp_path
):
    address, folder = server
    uri, key = f"http://{USER}:{SECRETS[2]}@{address}", ""
    login = {"MLFLOW_TRACKING_USERNAME": USER, "MLFLOW_TRACKING_PASSWORD": PASSWORD}
    if way == "uri_variable":
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    else:
        key = f"tracking.uri={uri if way == 'key' else f'http://{address}'}"
        for name, value in login.items() if way == "login_variables" else ():
            monkeypatch.setenv(name, value)
    said = [lab.run(f"{STUDY} {key} tracking.experiment={way}")]
    said.append(lab.run(f"solver=line dataset=toy {key} --cfg all"))
    browse, report = re.findall(r"(?:Browse|Report): ordbench (.*)", said[0])
    if way == "key":  # The commands cannot hold the password, so they must say where it goes.
        refused = lab.call(report)
        assert refused.status == 2
        for name, value in login.items():
            assert name in refused.text
            assert name in said[0]
            monkeypatch.setenv(name, value)
    export = report.replace("report", "export", 1).replace("--out report", "--out s.zip")
    for command in (browse, report, f"{export} --data"):
        said.append((done := lab.call(command)).text)
        assert (done.status, "warning" in done.text) == (0, False), done.text

    store = Store(locate(uri))
    route = leaderboard.route(store, way)
    assert f"Leaderboard: http://{address}/{route}" in said[2]
    assert [row.info.run_name for row in shown(store, route)] == ["1. line", "2. median"]
    best = shown(store, "toy", way)[0]
    assert next(iter(best.data.metrics)) == "compared/mae"  # Compare opens on it.
    assert best.data.metrics["compared/mae"] == pytest.approx(best.data.metrics["test/mae"], 1e-4)
    records = store.runs(way)
    said += [value for run in store.stored.values() for value in run.tags.values()]
    said.append(lab.call(shlex.split(records[0].command)[2:]).text)
    assert "1 of 1 runs were already stored" in said[-1]
    assert [text for text in said if any(secret in text for secret in SECRETS)] == []
    assert secrets_in(tmp_path, folder) == []

    assert not [name for name, text in members("s.zip").items() if address.encode() in text]
    assert USER.encode() not in members("s.zip")["mlflow.db"]
    with zipfile.ZipFile("s.zip") as archive:
        archive.extractall(tmp_path / "elsewhere")
    results = Path("report/results.csv").read_bytes()
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    Path("lab_plugin.py").unlink()  # This process would still find it under that name.
    with contextlib.chdir(tmp_path / "elsewhere"):
        monkeypatch.setenv("ORDBENCH_PLUGINS", "plugins/lab_plugin.py")
        assert lab.call("report").status == 0
        assert Path("report/results.csv").read_bytes() == results
        for command in repeating_commands():
            forget_modules(tmp_path)
            assert "already stored" in lab.call(command[2:]).text


def test_a_wrong_password_is_refused_in_one_line_that_does_not_repeat_it(server, lab):
    for password, cause in [("wr0ng-passw0rd", "401"), ("wr0ng/passw0rd", "cannot hold /")]:
        uri = f"http://{USER}:{password}@{server[0]}"
        for command in (f"run {STUDY} tracking.uri=", "ui --uri ", "export --out s.zip --uri "):
            done = lab.call(command + uri)
            assert (done.status, cause in done.text.splitlines()[-1]) == (2, True), done.text
            assert "wr0ng" not in done.text


def test_a_launcher_writes_no_credential_for_its_jobs(server, lab, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    where = f"tracking.uri=http://{USER}:{SECRETS[2]}@{server[0]} tracking.experiment=jobs"
    lab.run(
        f"-m solver=median dataset=toy protocol.repeats=1 {where} hydra/launcher=submitit_local"
    )
    assert list(lab.folder.rglob("*_submitted.pkl"))
    assert secrets_in(tmp_path) == []
    assert "MLFLOW_TRACKING_URI" not in os.environ


def test_marks_are_withdrawn_on_a_server(server, lab):
    uri = f"http://{USER}:{SECRETS[2]}@{server[0]}"
    where = f"dataset=toy protocol.repeats=1 tracking.uri={uri} tracking.experiment=again"
    lab.run(f"solver=median {where}")
    lab.run(f"solver=median {where} fresh=true")
    store = Store(locate(uri))
    new, old = store.client.search_runs([store.experiment_id("again")])
    assert [row.info.run_id for row in shown(store, "toy", "again")] == [new.info.run_id]
    assert (old.info.run_name, str(old.data.metrics["rank"])) == (
        "median on toy (superseded)",
        "nan",
    )
    assert "data_set" not in old.data.tags
