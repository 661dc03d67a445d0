"""Downloads, against a stand-in hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from sourcebook.errors import ModelError
from sourcebook.models import hub as hub_module

NAME = "acme/tiny"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        files = self.server.files
        listing = json.dumps({"id": NAME, "siblings": [{"rfilename": name} for name in files]}).encode()
        is_listing = self.path.startswith(f"/api/models/{NAME}")
        body = listing if is_listing else files.get(self.path.rpartition("/")[2])
        unknown = NAME not in self.path  # The hub does not tell an absent model from a private one.
        self.send_response(503 if self.server.down else 401 if unknown else 200 if body else 404)
        if unknown:
            self.send_header("X-Error-Code", "RepoNotFound")
        body = body or b""
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "c" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(make_model, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {path.name: path.read_bytes() for path in make_model().iterdir()}
    server.requests, server.down = [], False
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_first_use_downloads_with_progress_and_later_use_asks_nothing(hub, open_models, tmp_path, capfd):
    stages = []
    fetched = open_models(NAME, progress=lambda *step: stages.append(step)).embedder()
    size = len(hub.files["model.safetensors"])
    assert (f"Downloading {NAME}", size, size) in stages
    assert capfd.readouterr().out == ""
    hub.requests.clear()
    assert open_models(NAME).embedder().fingerprint == fetched.fingerprint
    assert open_models(tmp_path / "tiny").embedder().fingerprint == fetched.fingerprint
    assert hub.requests == []


def test_weights_in_the_store_that_models_share_pass_their_checksum(hub, open_models, tmp_path):
    """After a download over Xet, the hub's default, a blob is a link to a file named by its Xet hash."""
    fingerprint = open_models(NAME).embedder().fingerprint
    (weights,) = (tmp_path / "hub").glob("*/snapshots/*/model.safetensors")
    blob, shared = weights.resolve(), tmp_path / "hub" / "blobs" / "ab" / ("ab" * 32)
    shared.parent.mkdir(parents=True)
    blob.rename(shared)
    blob.symlink_to(shared)
    assert open_models(NAME).embedder().fingerprint == fingerprint
    shared.write_bytes(shared.read_bytes()[:-8] + bytes(8))
    with pytest.raises(ModelError, match="checksum"):
        open_models(NAME).embedder()


@pytest.mark.parametrize("by_variable", [True, False])
def test_offline_forbids_downloads(hub, open_models, monkeypatch, by_variable):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", by_variable)
    with pytest.raises(ModelError, match=r"downloads are off.*sourcebook models pull"):
        open_models(NAME, offline=not by_variable).embedder()
    assert hub.requests == []


def test_a_dead_hub_is_asked_once_and_again_later(hub, open_models):
    hub.down = True
    models = open_models(NAME)
    asked = []
    for _ in range(3):
        with pytest.raises(ModelError, match=r"could not be downloaded.*sourcebook models pull"):
            models.embedder()
        asked.append(len(hub.requests))
    assert asked[0] == asked[-1]
    hub.down = False
    hub_module._failures[NAME] = (0, "the wait is over")
    assert models.embedder().name == NAME


def test_an_unknown_or_private_model_is_told_from_a_dead_hub(hub, open_models):
    with pytest.raises(ModelError, match=r"acme/other.*none of that name.*HF_TOKEN"):
        open_models("acme/other").embedder()


def test_check_reports_what_is_missing_and_downloads_nothing(hub, open_models):
    gaps = open_models(NAME).check()
    assert len(gaps) == 5 and gaps[0].source == NAME
    assert all("sourcebook models pull" in gap.message for gap in gaps)
    assert hub.requests == []


def test_pull_mends_damage_and_carries_on_past_a_failure(hub, open_models, tmp_path):
    open_models(NAME).embedder()
    (weights,) = (tmp_path / "hub").glob("*/snapshots/*/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-8] + bytes(8))
    models = open_models(NAME)
    with pytest.raises(ModelError, match="checksum"):
        models.embedder()
    with pytest.raises(ModelError) as failure:
        models.pull()
    assert len(str(failure.value).splitlines()) == 4, "the stand-in hub has only the embedder"
    assert NAME not in [gap.source for gap in models.check()]
