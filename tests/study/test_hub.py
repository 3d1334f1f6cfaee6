import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest

from shotstats import ShotstatsError
from shotstats.scoring.local.model_files import find_model

COMMIT = "a" * 40


class Refusing(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture(params=["refusing proxy", "closed port"])
def no_hub(request, monkeypatch, tmp_path):
    """Send the hub client to a proxy of our own that forwards nothing, with one model cached."""
    model = tmp_path / "models--me--tiny"
    for folder in model / "refs", model / "snapshots" / COMMIT:
        folder.mkdir(parents=True)
    (model / "refs" / "main").write_text(COMMIT)
    for name in "config.json", "model.safetensors":
        (model / "snapshots" / COMMIT / name).write_text("{}")
    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held but not listening, so nothing else can answer
        port = (closed if request.param == "closed port" else proxy.socket).getsockname()[1]
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"https://127.0.0.1:{port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        huggingface_hub.close_session()
        yield
        huggingface_hub.close_session()
        proxy.shutdown()


def test_without_the_hub_a_cached_model_is_used_and_any_other_refused(no_hub):
    assert find_model("me/tiny").revision == COMMIT
    with pytest.raises(ShotstatsError, match="could not be downloaded"):
        find_model("me/other")
