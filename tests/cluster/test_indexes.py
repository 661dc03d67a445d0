"""The index contract against real servers."""

import secrets

import pytest
from support.embedders import Hashing
from support.index_contract import Contract, expected, fill

from sourcebook import Sourcebook
from sourcebook.backends.store.indexes import kept_filters, opensearch, opensearch_cluster
from sourcebook.settings import load_settings

__all__ = ["expected"]


@pytest.fixture(
    scope="module",
    params=["postgres", "postgres opensearch", "opensearch chroma", "chroma_path"],
)
def store(request, tmp_path_factory):
    """PostgreSQL brings pgvector, unless Chroma is named. What is not named stays embedded."""
    settings = {}
    for name in request.param.split():
        if name == "chroma_path":
            settings[name] = tmp_path_factory.mktemp("chroma")
            continue
        server = request.getfixturevalue(f"{name}_server")
        server.start()
        settings |= (
            {"database_url": server.new_database()} if name == "postgres" else {f"{name}_url": server.url}
        )
    folder = tmp_path_factory.mktemp("store")
    with Sourcebook(folder, settings=load_settings(**settings), embedder=Hashing()) as opened:
        yield opened


@pytest.fixture
def book(store, monkeypatch):
    """A new corpus beside those of the earlier tests, which must not affect it."""
    monkeypatch.setattr(kept_filters, "MAX_CHUNKS", 20)  # So that filters reach the graph.
    monkeypatch.setattr(opensearch, "STEP_CHUNKS", 700)
    for module in (opensearch, opensearch_cluster):
        monkeypatch.setattr(module, "PAGE", 120)
    book = store.collection(secrets.token_hex(4))
    fill(book)
    return book


class TestContract(Contract):
    exact = False
