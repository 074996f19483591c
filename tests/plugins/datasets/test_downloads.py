"""Downloads, from a server on loopback that answers as the real sources do."""

import gzip
import hashlib
import io
import json
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest

from ordbench import InputError
from ordbench_plugins.datasets import downloads, public
from ordbench_plugins.datasets.catalogue import PUBLIC_SETS
from ordbench_plugins.datasets.own import load_file, load_openml
from ordbench_plugins.datasets.tocuco import load_tocuco
from ordbench_plugins.metrics import ordbench_metrics
from support.tables import GRADES, assert_is_loans, assert_same, loans, said

ENTRIES = {entry.name: entry for entry in PUBLIC_SETS}
METRICS = {spec.name for spec in ordbench_metrics()}


@pytest.fixture
def pages(monkeypatch):
    """The server's answers by path. Every request is sent to it, whatever host it names."""
    answers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in answers else 404)
            self.end_headers()
            self.wfile.write(answers.get(self.path, b""))

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:

        def on_loopback(request, timeout=5):
            url = request.full_url if isinstance(request, Request) else request
            return urlopen(
                f"http://127.0.0.1:{server.server_port}{urlsplit(url).path}", None, timeout
            )

        monkeypatch.setattr(downloads, "urlopen", on_loopback)
        monkeypatch.setattr("sklearn.datasets._openml.urlopen", on_loopback)
        monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield answers
        server.shutdown()


def publish(pages, data_id, frame, target, nominal=()):
    """Serves a frame as OpenML does."""
    kinds = {
        name: "{" + ",".join(f"'{label}'" for label in sorted(set(map(str, frame[name])))) + "}"
        for name in nominal
    }
    head = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in frame)
    rows = frame.to_csv(index=False, header=False, quotechar="'", quoting=2)
    arff = f"@relation r\n{head}@data\n{rows}".encode()
    description = {
        "id": str(data_id),
        "name": "served",
        "version": "1",
        "format": "ARFF",
        "status": "active",
        "description": "",
        "file_id": "1",
        "url": "https://openml.example/data/v1/download/1/served.arff",
        "default_target_attribute": target,
        "md5_checksum": hashlib.md5(arff).hexdigest(),
    }
    features = [
        {
            "index": str(index),
            "name": name,
            "data_type": "nominal" if name in kinds else "numeric",
            "is_target": str(name == target).lower(),
            "is_ignore": "false",
            "is_row_identifier": "false",
            "number_of_missing_values": "0",
        }
        for index, name in enumerate(frame)
    ]
    answers = {
        f"{data_id}": {"data_set_description": description},
        f"features/{data_id}": {"data_features": {"feature": features}},
        f"qualities/{data_id}": {"data_qualities": {"quality": []}},
    }
    pages.update({f"/api/v1/json/data/{k}": json.dumps(v).encode() for k, v in answers.items()})
    pages["/data/v1/download/1/served.arff"] = arff


def test_openml_by_id_uses_its_target_and_is_fetched_once(pages):
    publish(pages, 7, loans()[["grade", "age", "income", "city"]], "grade", ["grade", "city"])
    with pytest.raises(InputError, match="no known order"):
        load_openml(7)
    pages.clear()
    assert_is_loans(load_openml(7, order=GRADES))


@pytest.mark.filterwarnings("ignore:A network error")
@pytest.mark.parametrize(
    ("data_id", "message"),
    [(None, "needs dataset.id"), ("boston", "whole number"), (8, "cannot fetch.*dataset=file")],
)
def test_openml_errors(pages, data_id, message):
    with pytest.raises(InputError, match=message):
        load_openml(data_id)


def as_on_openml(name, frame):
    """The frame with OpenML's known differences, its target there, and its nominal columns."""
    if name == "california":
        snake = frame.columns.str.replace("([A-Z])", r"_\1", regex=True).str.lower()
        return frame.set_axis(snake, axis=1).iloc[:, ::-1], "median_house_value", []
    if name == "diamonds":
        scales = ENTRIES[name].source.scales
        texts = {key: [scale[code - 1] for code in frame[key]] for key, scale in scales.items()}
        return frame.assign(**texts).sort_index(axis=1), "price", scales
    frame = frame.rename(columns=lambda column: column.replace(" ", "_"))
    nominal = {"abalone": ["Sex", "Class_Rings"], "boston": ["CHAS", "RAD"]}.get(name, [])
    return frame, frame.columns[-1], nominal


@pytest.mark.parametrize("name", ["boston", "abalone", "california", "diamonds", "era"])
def test_a_downloaded_copy_equals_the_local_one(pages, data_dir, tmp_path, monkeypatch, name):
    (path,) = data_dir.glob(f"{name}.csv*")
    frame = pd.read_csv(path, nrows=500)
    frame.to_csv(tmp_path / f"{name}.csv", index=False)
    entry = replace(ENTRIES[name], shape=(500, frame.shape[1] - 1))
    monkeypatch.setenv("ORDBENCH_DATA", str(tmp_path))
    local = public._load(entry)
    publish(pages, entry.source.id, *as_on_openml(name, frame))
    monkeypatch.delenv("ORDBENCH_DATA")
    assert_same(public._load(entry), local)


@pytest.fixture
def no_local_data(monkeypatch):
    monkeypatch.delenv("ORDBENCH_DATA", raising=False)


@pytest.mark.usefixtures("no_local_data")
def test_an_archive_is_joined_and_downloaded_once(pages, cache):
    entry = replace(ENTRIES["mq2008"], shape=(3, 1))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for rank, member in enumerate(entry.source.members):
            archive.writestr(member, f"{rank} qid:{rank + 5} 1:0.{rank}")
    pages[urlsplit(entry.source.url).path] = packed.getvalue()
    first = public._load(entry)
    assert (list(first.y), list(first.X.x1)) == ([0, 1, 2], [0, 0.1, 0.2])
    pages.clear()
    assert_same(public._load(entry), first)
    assert [path.name for path in cache.iterdir()] == ["mq2008.svmlight"]


@pytest.mark.usefixtures("no_local_data")
@pytest.mark.parametrize(
    "page", [None, b"<html>Sign in</html>", b"n,times,accel\n1,2.4,0\n2,3,1\n"]
)
def test_a_failed_download_says_what_to_put_where_and_caches_nothing(pages, cache, page):
    entry = ENTRIES["mcycle"]
    if page:
        pages[urlsplit(entry.source.url).path] = page
    with pytest.raises(InputError, match=r"Put mcycle\.csv \(133 rows.*ORDBENCH_DATA"):
        public._load(entry)
    assert not list(cache.iterdir())


@pytest.mark.usefixtures("no_local_data")
def test_a_web_table_keeps_only_the_data_columns(pages, cache):
    entry = replace(ENTRIES["mcycle"], shape=(2, 1))
    pages[urlsplit(entry.source.url).path] = b"rownames,times,accel\n1,2.4,0\n2,2.6,-1.3\n"
    assert public._load(entry).X.to_dict("list") == {"times": [2.4, 2.6]}
    assert list(load_file(cache / "mcycle.csv").y) == [0, -1.3]


def test_a_local_file_comes_first_and_a_changed_one_is_pointed_out(tmp_path, monkeypatch):
    (tmp_path / "mcycle.csv.gz").write_bytes(gzip.compress(b"times,accel\n1.5,2\n2.5,3\n"))
    monkeypatch.setenv("ORDBENCH_DATA", str(tmp_path))
    assert "is not the published table of 133 rows" in said(public._load(ENTRIES["mcycle"]))


@pytest.mark.filterwarnings("ignore:Invalid cache")
def test_a_download_that_is_not_arff_keeps_the_advice(pages, monkeypatch):
    monkeypatch.delenv("ORDBENCH_DATA", raising=False)
    for data_id in (7, 1030):
        publish(pages, data_id, loans(), "grade")
    with pytest.raises(InputError, match=r"not readable ARFF.*offline, download"):
        load_openml(7)
    with pytest.raises(InputError, match=r"not readable ARFF.*Put era\.csv"):
        public._load(ENTRIES["era"])


ERA = "/ayrna/tocuco/files/oc09_era/"
MASKS = np.random.default_rng(0).permuted(np.tile(np.arange(30) < 21, (30, 1)), axis=1)


@pytest.fixture
def tocuco_site(pages, no_local_data):
    frame = pd.DataFrame({"x_0": range(30), "user_id": np.arange(30) // 2, "y": np.arange(30) % 9})
    masks = {str(number): MASKS[number].tolist() for number in sorted(range(30), key=str)}
    pages[ERA + "oc09_era.csv"] = frame.to_csv(index=False).encode()
    pages[ERA + "train_masks.json"] = json.dumps(masks).encode()
    return pages


def test_tocuco_has_its_published_splits_and_is_fetched_once(tocuco_site):
    load_tocuco("oc09_era")
    tocuco_site.clear()
    dataset = load_tocuco("oc09_era")
    assert (list(dataset.X), dataset.groups) == (["x_0", "user_id"], None)
    assert dataset.classes == list(range(9))
    for (train, test), mask in zip(dataset.splits, MASKS, strict=True):
        assert (list(train), list(test)) == (list(np.where(mask)[0]), list(np.where(~mask)[0]))
    assert [path.name for path in dataset.files] == ["oc09_era.csv", "train_masks.json"]

    scores = {(ref.method, ref.metric): ref for ref in dataset.references}
    assert len(scores) == 8 * 5 and {metric for _, metric in scores} < METRICS
    best = scores["LogIT", "amae"]
    assert (best.mean, best.std, best.splits, "AYRNA" in best.credit) == (1.2874, 0.0914, 30, True)
    assert scores["LogIT", "mze"].mean == pytest.approx(1 - 0.2699)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("oc09_era.csv", b"<html>Sign in</html>"),
        ("train_masks.json", b"<html>Sign in</html>"),
        ("train_masks.json", b'{"0": [true, false]}'),
        ("train_masks.json", json.dumps({"0": list(range(30))}).encode()),
        ("train_masks.json", json.dumps({"1": MASKS[0].tolist()}).encode()),
    ],
)
def test_a_bad_tocuco_download_is_not_cached(tocuco_site, cache, file, content):
    tocuco_site[ERA + file] = content
    with pytest.raises(InputError, match=r"Put tocuco/oc09_era/oc09_era\.csv.*ORDBENCH_DATA"):
        load_tocuco("oc09_era")
    assert not list(cache.iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [(None, "needs dataset.id"), ("era", "did you mean 'oc09_era'"), ("../x", "they are dr04")],
)
def test_tocuco_ids(name, message):
    with pytest.raises(InputError, match=message):
        load_tocuco(name)
