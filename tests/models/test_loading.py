import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from sourcebook.backends.models import vocabulary
from sourcebook.backends.models.bert import BertGraph
from sourcebook.backends.models.hub import locate
from sourcebook.backends.models.registry import Models
from sourcebook.backends.models.tokens import Tokens, windows
from sourcebook.errors import ModelError
from sourcebook.settings import Settings


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def test_a_cached_model_needs_no_network_and_no_compiler(models):
    models.embedder()
    code = """
import socket, sys
def refuse(*args, **options): raise AssertionError("network")
socket.socket.connect = socket.getaddrinfo = refuse
from sourcebook.backends.models.registry import Models
from sourcebook.settings import Settings
heavy = {"onnx", "onnxruntime", "tokenizers", "huggingface_hub", "torch"}
print(sorted(heavy & set(sys.modules)))
print(Models(Settings()).embedder().embed_query("cat").shape, "onnx" in sys.modules)
"""
    assert python(code).communicate()[0] == "[]\n(384,) False\n"


def test_the_default_judges_may_share_a_tokenizer(monkeypatch):
    settings = Settings()
    files = [locate(name, settings, None) for name in (settings.rerank_model, settings.entailment_model)]
    digests = {hashlib.sha256((one.folder / "tokenizer.json").read_bytes()).hexdigest() for one in files}
    assert digests == vocabulary.SAME_TOKENIZER
    monkeypatch.setattr(vocabulary, "SAME_TOKENIZER", ())
    first, second = map(Tokens, files)
    for text in [
        *(Path(__file__).read_text().splitlines()),
        " [UNK] a[SEP]b [MASK]",
        "naïve 北京 \U0001fae0 ﬁ\t\0",
    ]:
        assert first.encode(text) == second.encode(text)
    assert first.pair([5], [6]) == second.pair([5], [6])


def test_a_model_is_loaded_once_however_many_ask(make_model, tmp_path):
    settings = {"embedding_model": str(make_model()), "model_cache": tmp_path / "cache"}
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(lambda _: Models(Settings(**settings)).embedder(), range(4)))
    assert len({id(embedder) for embedder in loaded}) == 1


def test_processes_can_compile_at_the_same_time(make_model, tmp_path):
    code = f"""
from sourcebook.backends.models.registry import Models
from sourcebook.settings import Settings
settings = Settings(embedding_model={str(make_model())!r}, model_cache={str(tmp_path / "cache")!r})
print(Models(settings).embedder().embed_query("cat").tolist())
"""
    first, second = (process.communicate()[0] for process in [python(code), python(code)])
    assert first == second != ""
    kept = sorted(path.suffix for path in (tmp_path / "cache").iterdir() if path.suffix != ".checked")
    assert kept == [".graph", ".outline", ".sha256"]


def test_the_fingerprint_follows_the_weights_not_the_place(make_model, open_models, tmp_path):
    folder = make_model()
    before = open_models(folder).embedder()
    assert (
        open_models(shutil.copytree(folder, tmp_path / "copy")).embedder().fingerprint == before.fingerprint
    )
    after = open_models(make_model(seed=1)).embedder()
    assert after.fingerprint != before.fingerprint
    assert not np.allclose(after.embed_query("cat"), before.embed_query("cat"))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:-900] + bytes(900)]
)
def test_a_damaged_cache_is_rebuilt(make_model, open_models, tmp_path, damage):
    folder = make_model()
    expected = open_models(folder).embedder().embed_query("cat")
    before = open_models(folder).embedder()
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    after = open_models(folder).embedder()
    assert after.fingerprint == before.fingerprint
    assert np.array_equal(after.embed_query("cat"), expected)


def test_a_cache_may_be_linked_to_and_lose_any_file(make_model, open_models, tmp_path):
    folder, cache = make_model(), tmp_path / "cache"
    expected = open_models(folder).embedder().embed_query("cat")
    shutil.copytree(cache.rename(tmp_path / "first"), tmp_path / "second", copy_function=os.link)
    cache.symlink_to(tmp_path / "second")
    for suffix in ("none", "outline", "checked", "graph"):
        for path in cache.glob(f"*.{suffix}"):
            path.unlink()
        assert np.array_equal(open_models(folder).embedder().embed_query("cat"), expected)


def test_a_cache_that_cannot_be_written_only_costs_time(make_model, open_models, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert open_models(make_model()).embedder().embed_query("cat").shape == (16,)
    assert "SOURCEBOOK_MODEL_CACHE" in caplog.text


@pytest.mark.parametrize("file", ["model.safetensors", "vocab.txt", "config.json"])
def test_a_truncated_file_is_named_with_the_fix_and_the_failure_is_not_kept(make_model, open_models, file):
    path = make_model() / file
    open_models(path.parent).embedder()
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    models = open_models(path.parent)
    with pytest.raises(ModelError, match=f"damaged {file}.*sourcebook models pull"):
        models.embedder()
    path.write_bytes(whole)
    assert models.embedder().embed_query("cat").shape == (16,)


def test_a_missing_folder_is_named(open_models, tmp_path):
    with pytest.raises(ModelError, match="nowhere does not exist"):
        open_models(tmp_path / "nowhere").embedder()


def test_another_architecture_runs_from_its_own_onnx_file(make_model, open_models):
    folder = make_model()
    expected = open_models(folder).embedder().embed_query("cat dog")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "other"}))
    with pytest.raises(ModelError, match=r"onnx/model\.onnx"):
        open_models(folder).embedder()
    (folder / "model.onnx").write_bytes(BertGraph(config, load_file(folder / "model.safetensors")).build())
    assert open_models(folder).embedder().embed_query("cat dog") == pytest.approx(expected, abs=1e-4)


def test_pooling_follows_the_model(make_model, open_models):
    folder = make_model()
    mean = open_models(folder).embedder()
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    first_token = open_models(folder).embedder()
    assert first_token.fingerprint != mean.fingerprint
    assert not np.allclose(first_token.embed_query("cat dog"), mean.embed_query("cat dog"), atol=1e-3)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "lasttoken"}')
    with pytest.raises(ModelError, match="pools by lasttoken"):
        open_models(folder).embedder()


def test_prefixes_follow_the_model(make_model, open_models):
    plain = open_models(make_model()).embedder()
    e5 = open_models(make_model("e5-small-v2")).embedder()
    assert np.array_equal(e5.embed_query("cat"), plain.embed_query("query: cat"))
    assert np.array_equal(e5.embed_passages(["cat"]), plain.embed_passages(["passage: cat"]))


def test_a_long_text_is_the_mean_of_its_windows(make_model, open_models):
    embedder = open_models(make_model()).embedder()
    halves = embedder.embed_passages(["cat " * 14, "dog " * 14]).sum(axis=0)
    whole = embedder.embed_query("cat " * 14 + "dog " * 14)
    assert whole == pytest.approx(halves / np.linalg.norm(halves), abs=1e-5)


@given(st.integers(0, 3000), st.integers(8, 512), st.floats(0, 0.25))
def test_windows_fit_and_leave_nothing_out(length, room, share):
    overlap = int(room * share)
    found = windows(length, room, overlap)
    assert (found[0].start, found[-1].stop) == (0, length)
    assert all(window.stop - window.start <= room for window in found)
    assert all(left.stop - right.start == overlap for left, right in pairwise(found))
