"""Downloads, from a stand-in for the model hub on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from core.features import weights
from core.features.weights import DownloadFailed, FilePart, fetch_file, fetch_part

WANTED = {"vision.a": np.arange(50_000, dtype="f4"), "vision.b": np.ones((3, 5), "f4")}
FILE = save({"text.a": np.zeros(400_000, "f4"), **WANTED, "z": np.zeros(2, "f4")})
DIGEST = hashlib.sha256(b"".join(tensor.tobytes() for tensor in WANTED.values())).hexdigest()
PART = FilePart("The tower", "maker/model", "main", "vision.", 1, DIGEST)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.over.wait() if self.server.fault == "silence" else self.send_error(404)

    def do_GET(self):
        fault = self.server.fault
        if fault in ("silence", "refusal"):
            self.do_HEAD()
            return
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = FILE if fault == "no ranges" else FILE[first : last + 1]
        self.send_response(200 if fault == "no ranges" else 206)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault and fault != "no ranges" and len(body) > 100_000:
            body = body[::-1] if fault == "damage" else body[:150_000]
        self.server.sent += len(body)
        self.wfile.write(body)
        while len(body) == 150_000 and fault != "cut" and not self.server.over.wait(0.05):
            self.wfile.write(b"\0" * (fault == "trickle"))

    def log_message(self, *unused):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fault, server.sent, server.over, server.handle_error = "", 0, threading.Event(), lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(weights, "hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{server.server_port}/file")
    monkeypatch.setattr(weights.constants, "HF_ASSETS_CACHE", str(tmp_path))
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_only_the_part_is_fetched_once_and_its_size_is_said_first(hub):
    heard = []
    file = fetch_part(PART, lambda stage, *_: heard.append((stage, hub.sent)))
    assert heard[0] == ("Downloading The tower (1 MB, once)", 0)
    np.testing.assert_equal(load_file(file), WANTED)
    assert hub.sent < 201_000
    hub.fault = "refusal"
    assert fetch_part(PART) == file


@pytest.mark.parametrize("fault", ["refusal", "silence", "stall", "trickle", "no ranges", "damage"])
def test_a_bad_download_is_given_up_and_leaves_no_weights(hub, monkeypatch, fault):
    monkeypatch.setattr(weights, "STALL_SECONDS", 0.5)
    hub.fault = fault
    with pytest.raises(DownloadFailed, match="The tower"):
        fetch_part(PART)
    assert PART.on_disk() is None


@pytest.mark.parametrize(("fault", "most_sent"), [("cut", 60_000), ("damage", 201_000)])
def test_the_next_try_resumes_or_starts_afresh(hub, fault, most_sent):
    hub.fault = fault
    with pytest.raises(DownloadFailed):
        fetch_part(PART)
    hub.fault, hub.sent = "", 0
    np.testing.assert_equal(load_file(fetch_part(PART)), WANTED)
    assert hub.sent < most_sent


@pytest.mark.parametrize("fault", ["refusal", "silence"])
def test_a_whole_file_is_asked_for_only_when_absent(hub, monkeypatch, tmp_path, fault):
    monkeypatch.setattr(weights, "STALL_SECONDS", 0.5)
    hub.fault = fault
    with pytest.raises(DownloadFailed, match="could not be downloaded") as refusal:
        fetch_file("maker/model")
    assert refusal.value.option == "weights"
    monkeypatch.setattr(weights, "try_to_load_from_cache", lambda *_: str(tmp_path))
    assert fetch_file("maker/model") == tmp_path
