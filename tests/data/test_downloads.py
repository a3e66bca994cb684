"""Named datasets, served from loopback. No test contacts the real addresses."""

import hashlib
import io
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pooch.core
import pytest

from xai_prune.data import catalog
from xai_prune.data.loading import load
from xai_prune.data.recent import load_like, remembered


def flows():
    file = io.BytesIO()
    np.savez(file, data=np.arange(24.0).reshape(4, 2, 3))
    return file.getvalue()


FILES = {
    "PEMS-BAY.csv": b",400001,400017\n2017-01-01 00:00:00,71.4,0\n2017-01-01 00:05:00,70,66\n",
    "graph_sensor_locations_bay.csv": b"400017,37.2,-121.9\n400001,37.4,-121.8\n",
    "PEMS08.npz": flows(),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers["User-Agent"])
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = FILES[self.path[1:]]
        self.send_response(403 if fault == "forbidden" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:10], "corrupt": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stands in for every address of the catalogue."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.faults = [], []

    def local(remote):
        if remote is None:
            return None
        checksum = hashlib.sha256(FILES.get(remote.file, b"")).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}/{remote.file}"
        return catalog.Remote(remote.file, url, f"sha256:{checksum}")

    served = [
        replace(each, readings=local(each.readings), positions=local(each.positions))
        for each in catalog.BENCHMARKS
    ]
    monkeypatch.setattr(catalog, "BENCHMARKS", served)
    monkeypatch.setattr(pooch.core.time, "sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_speeds_come_with_positions_and_zero_as_missing(server):
    data = load("PeMS-Bay")
    assert data.name == "pems-bay"
    assert np.isnan(data.values[0, 1])
    assert data.positions.tolist() == [[-121.8, 37.4], [-121.9, 37.2]]
    assert load("pems-bay", missing="none").values[0, 1] == 0
    assert len(server.requests) == 2


def test_flows_come_with_their_clock_and_zero_as_a_value():
    data = load("pemsd8")
    assert data.values[:, 0].tolist() == [0, 6, 12, 18]
    assert list(data.times) == list(pd.date_range("2016-07-01", periods=4, freq="5min"))


def test_a_name_is_read_again_as_a_study_read_it():
    data = load("pemsd8", channel=2)
    assert load_like("pemsd8", remembered(data)).values[:, 0].tolist() == [2, 8, 14, 20]


def test_downloads_name_this_program(server):
    load("pemsd8")
    assert server.requests == ["xai-prune"]


def test_progress_shows_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    load("pemsd8")
    output = capsys.readouterr()
    assert "100%" in output.err
    assert output.out == ""


def test_a_cut_transfer_is_tried_again(server):
    server.faults = ["cut"]
    assert len(load("pemsd8").ids) == 2
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut", "cut short"), ("corrupt", "wrong checksum"), ("forbidden", "403")]
)
def test_a_failure_names_its_cause_and_leaves_nothing(fault, cause, server, refusal, empty_cache):
    server.faults = [fault] * 9
    assert cause in refusal("pemsd8")
    assert not any(empty_cache.iterdir())


def test_offline_the_message_says_where_the_file_goes(server, refusal, empty_cache):
    server.shutdown()
    server.server_close()
    path = empty_cache / "PEMS08.npz"
    message = refusal("pemsd8")
    assert "cannot be reached" in message
    assert f"{server.server_port}/PEMS08.npz and save it as {path}" in message
    path.write_bytes(b"something else")
    assert "copy in the cache has the wrong checksum" in refusal("pemsd8")
    path.write_bytes(FILES["PEMS08.npz"])
    assert len(load("pemsd8").ids) == 2


def test_a_folder_with_a_datasets_name_does_not_hide_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pemsd8").mkdir()
    assert load("pemsd8").name == "pemsd8"
