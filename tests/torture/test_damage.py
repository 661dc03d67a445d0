"""Damaged files, as the command line meets them. tests/store and tests/models harm each kind of file."""

import json
import shutil

import pytest
from support.harms import delete, garble, truncate
from torture.children import assert_searchable, cli

from sourcebook import Sourcebook
from sourcebook.backends.models import hub
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.settings import Settings

full = pytest.mark.full


def problems(store):
    with Sourcebook(store) as book:
        return [(gap.kind, gap.source) for gap in book.doctor().problems]


@pytest.mark.parametrize(
    "harm", [truncate, pytest.param(delete, marks=full), pytest.param(garble, marks=full)]
)
@pytest.mark.parametrize(
    ("folder", "name"), [("keywords", "keyword index"), pytest.param("vectors", "vector index", marks=full)]
)
def test_a_damaged_index_is_reported_and_the_next_search_rebuilds_it(store, folder, name, harm):
    for path in store.glob(f"index/*/{folder}/*/*"):
        harm(path)
    assert problems(store) == [("index_lag", name)]
    assert_searchable()
    assert problems(store) == []


@pytest.mark.parametrize("harm", [truncate, pytest.param(garble, marks=full)])
def test_a_damaged_catalog_is_named_and_never_written_to(store, harm):
    harm(store / CATALOG_FILE)
    before = (store / CATALOG_FILE).read_bytes()
    for command in (("search", "hold time"), ("doctor", "--repair")):
        outcome = cli(*command)
        assert outcome.code == 1 and "from a backup" in outcome.err + outcome.out, outcome
    assert (store / CATALOG_FILE).read_bytes() == before


def truncated_model(setting, folder):
    """The real model, with only the start of its weights. Returns the settings that name it."""
    real = hub.locate(getattr(Settings(), setting), Settings(), None).folder
    shutil.copytree(real, folder, ignore=shutil.ignore_patterns("*.safetensors", "*.bin", "onnx"))
    with (real / "model.safetensors").open("rb") as weights:
        (folder / "model.safetensors").write_bytes(weights.read(2**20))
    return {setting: folder, "offline": True}


def assert_named(text):
    assert "damaged model.safetensors" in text and "sourcebook models pull" in text, text


def test_with_a_truncated_embedding_model_text_is_stored_and_found_by_keyword(store):
    settings = truncated_model("embedding_model", store.parent / "model")
    assert_named(cli("add", "docs", **settings).out)
    searched = cli("search", "walrus", "--json", **settings).json
    assert searched["items"][0]["doc_id"] == "docs/acme/offices.md"
    assert_named(searched["gaps"][0]["message"])
    for command in (("search", "walrus", "--mode", "semantic"), ("reindex",)):
        outcome = cli(*command, **settings)
        assert outcome.code == 1
        assert_named(outcome.err)
    assert cli("sync").code == 0
    assert problems(store) == []


@full
@pytest.mark.parametrize(
    ("setting", "command"),
    [
        ("rerank_model", ("ask", "What is the hold time?")),
        ("entailment_model", ("ask", "What is the hold time?")),
        ("entailment_model", ("verify", "draft.txt")),
    ],
)
def test_every_other_truncated_model_is_named_by_its_command_and_by_doctor(store, setting, command):
    settings = truncated_model(setting, store.parent / "model")
    (store.parent / "draft.txt").write_text("Holding goes on for 90 seconds [timers#0].")
    outcome = cli(*command, **settings)
    assert_named(outcome.out + outcome.err)
    [problem] = json.loads(cli("doctor", "--json", **settings).out)["problems"]
    assert_named(problem["message"])
