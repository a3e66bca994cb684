import io
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from PIL import Image

# Test files run side by side, and processes that must agree exactly need the same threads.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import torch

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Every study notes there where its readings are, which must not reach the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XAI_PRUNE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("needs the real sensor data in ../shared/data")
    return REAL_DATA


@pytest.fixture(params=["cpu"] + ["cuda"] * torch.cuda.is_available())
def device(request):
    return torch.device(request.param)


@pytest.fixture
def gpu():
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch.device("cuda")


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        tile = io.BytesIO()
        Image.new("RGB", (256, 256), "red").save(tile, "png")
        self.send_response(200 if self.path.startswith("/red") else 404)
        self.end_headers()
        self.wfile.write(tile.getvalue())

    def log_message(self, *_):
        pass


@pytest.fixture
def tile_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
