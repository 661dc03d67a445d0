"""Downloads, against a stand-in hub on loopback."""

import hashlib
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download

from sourcebook.backends.models import hub as hub_module
from sourcebook.backends.models.pins import PINS, Pin
from sourcebook.errors import ModelError
from sourcebook.settings import Settings

NAME = "acme/tiny"
FIRST, SECOND = "1" * 40, "2" * 40
BARE_FILES = ("config.json", "vocab.txt", "model.safetensors")
POOLING = "1_Pooling/config.json"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        revision, file = re.search(r"/(?:revision|resolve)/([^/?]+)/?([^?]*)", self.path).groups()
        commit = self.server.main if revision == "main" else revision
        files = self.server.commits.get(commit, {})
        listing = json.dumps({"id": NAME, "siblings": [{"rfilename": name} for name in files]}).encode()
        body = files.get(file) if file or not files else listing
        unknown = NAME not in self.path  # The hub does not tell an absent model from a private one.
        self.send_response(503 if self.server.down else 401 if unknown else 200 if body else 404)
        if unknown:
            self.send_header("X-Error-Code", "RepoNotFound")
        body = body or b""
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", commit)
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
    server.commits, server.main = {FIRST: server.files}, FIRST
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
    assert len(gaps) == 4 and gaps[0].source == NAME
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
    assert len(str(failure.value).splitlines()) == 3, "the stand-in hub has only the embedder"
    assert NAME not in [gap.source for gap in models.check()]


def publish(hub, changes):
    hub.commits[SECOND], hub.main = hub.files | changes, SECOND


def fetch_as_another_program(*files):
    for file in files:
        hf_hub_download(NAME, file)


@pytest.fixture
def new_weights(make_model):
    return {"model.safetensors": (make_model("newer", seed=1) / "model.safetensors").read_bytes()}


@pytest.fixture
def pinned(hub, open_models, tmp_path, monkeypatch):
    """Makes the stand-in a default model, and returns the fingerprint of its pinned commit."""
    digest = hashlib.sha256(hub.files["model.safetensors"]).hexdigest()
    monkeypatch.setitem(PINS, NAME, Pin(FIRST, digest, BARE_FILES))
    return open_models(tmp_path / "tiny").embedder().fingerprint


def test_every_default_model_is_pinned():
    defaults = {field.default for name, field in Settings.model_fields.items() if name.endswith("_model")}
    assert defaults - {None} == set(PINS)


def test_a_default_model_keeps_its_pin_when_main_moves(hub, open_models, pinned, new_weights):
    publish(hub, new_weights)
    fetch_as_another_program(*BARE_FILES)
    with pytest.raises(ModelError, match="downloads are off"):
        open_models(NAME, offline=True).embedder()
    assert open_models(NAME).embedder().fingerprint == pinned
    assert open_models(f"{NAME}@main").embedder().fingerprint != pinned


def test_a_cache_of_another_commit_with_the_pinned_weights_serves_offline(hub, open_models, pinned):
    publish(hub, {"README.md": b"Reworded."})
    fetch_as_another_program(*BARE_FILES)
    assert open_models(NAME, offline=True).embedder().fingerprint == pinned


def test_a_mirror_without_the_pin_serves_main_only_with_the_same_weights(
    hub, open_models, pinned, new_weights
):
    del hub.commits[FIRST]
    publish(hub, new_weights)
    with pytest.raises(ModelError, match="other weights"):
        open_models(NAME).embedder()
    hub.commits["3" * 40], hub.main = hub.files, "3" * 40
    hub_module._failures.clear()
    assert open_models(NAME).embedder().fingerprint == pinned


def test_a_user_pins_a_commit_and_an_unknown_one_is_named(hub, open_models, new_weights, tmp_path):
    publish(hub, new_weights)
    first = open_models(tmp_path / "tiny").embedder().fingerprint
    assert open_models(f"{NAME}@{FIRST}").embedder().fingerprint == first
    assert open_models(f"{NAME}@{FIRST}", offline=True).embedder().fingerprint == first
    with pytest.raises(ModelError, match="no revision v9"):
        open_models(f"{NAME}@v9").embedder()


def test_a_branch_moves_only_when_the_user_asks(hub, open_models, new_weights):
    first = open_models(NAME).embedder().fingerprint
    publish(hub, new_weights)
    fetch_as_another_program(*BARE_FILES)
    assert open_models(NAME).embedder().fingerprint == first
    with pytest.raises(ModelError, match="mxbai"):  # The stand-in hub has only the embedder.
        open_models(NAME).pull(force=True)
    assert open_models(NAME).embedder().fingerprint != first


def test_a_partial_download_is_refused_offline_and_finished_at_its_own_commit(
    hub, open_models, new_weights, tmp_path
):
    hub.files[POOLING] = b'{"pooling_mode": "cls"}'
    (tmp_path / "tiny" / "1_Pooling").mkdir()
    (tmp_path / "tiny" / POOLING).write_bytes(hub.files[POOLING])
    fetch_as_another_program(*BARE_FILES)
    publish(hub, new_weights)
    with pytest.raises(ModelError, match="only in part"):
        open_models(NAME, offline=True).embedder()
    assert open_models(NAME).embedder().fingerprint == open_models(tmp_path / "tiny").embedder().fingerprint
    next((tmp_path / "hub").glob(f"*/snapshots/*/{POOLING}")).unlink()
    with pytest.raises(ModelError, match="only in part"):
        open_models(NAME, offline=True).embedder()


@pytest.mark.parametrize("has_pooling_file", [True, False])
def test_a_download_from_before_receipts_serves_without_the_hub(hub, open_models, tmp_path, has_pooling_file):
    if has_pooling_file:
        hub.files[POOLING] = b'{"pooling_mode": "cls"}'
    fingerprint = open_models(NAME).embedder().fingerprint
    shutil.rmtree(next((tmp_path / "hub").glob("*/.sourcebook")))
    if has_pooling_file:
        shutil.rmtree(tmp_path / "cache")
    hub.down = True
    assert open_models(NAME, offline=True).embedder().fingerprint == fingerprint
    assert open_models(NAME).embedder().fingerprint == fingerprint
