"""Server processes that the tests share. A test that writes uses names and words of its own."""

import shutil
import subprocess

import pytest
from support.books import book, embedder
from support.mcp_client import connect, eventually, serve
from support.processes import COMMAND, environment

__all__ = ["book", "embedder"]


@pytest.fixture(scope="session")
def server(tmp_path_factory, handbook_folder):
    """Every tool set, on a synced copy of the handbook."""
    folder = tmp_path_factory.mktemp("mcp") / "work"
    shutil.copytree(handbook_folder, folder / "knowledge" / "docs")
    variables = {
        "KNOWLEDGE_DIR": "knowledge/docs",
        "RAG_DATA_DIR": str(folder.parent / "store"),
        "RAG_MAX_DOC_MB": "2",
        "RAG_MAX_DOC_PAGES": "5",
        "RAG_CRAWL_MAX_PAGES": "3",
        "RAG_MAX_ROUNDS": "not a number",
        "SOURCEBOOK_ALLOW_PRIVATE_URLS": "1",
    }
    with serve(folder, "--tools", "core,rag,reader", **variables) as session:
        eventually(lambda: not session.call("status")["indexing"])
        yield session


@pytest.fixture(scope="session")
def url(server):
    """A read-only server on the shared store, with a relevance floor that nothing reaches."""
    store = server.folder.parent / "store"
    options = ["--transport", "http", "--port", "0", "--read-only", "--tools", "core,rag", "--store", store]
    variables = environment(RAG_RELEVANCE_FLOOR="0.999", RAG_RERANK_ENABLED="false")
    with subprocess.Popen(
        [*COMMAND, "mcp", *options], env=variables, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def unranked(url):
    """The same store without the reranker, which costs most of a search."""
    with connect(url) as session:
        yield session


@pytest.fixture(scope="session")
def neighbour(server, tmp_path_factory):
    """A workspace that names no folder to sync, on the same store. Its reader may leave its root."""
    folder = tmp_path_factory.mktemp("neighbour")
    (folder / "inner" / "knowledge" / "docs").mkdir(parents=True)
    (folder / "inner" / "knowledge" / "docs" / "kiln.md").write_text("The kiln is fired on Mondays.")
    variables = {
        "SWARMKIT_WORKSPACE": "inner",
        "SWARMKIT_DOCS_READER_ALLOW_OUTSIDE": "yes",
        "RAG_RERANK_ENABLED": "false",
    }
    store = server.folder.parent / "store"
    with serve(folder, "--tools", "core,reader", "--store", store, **variables) as session:
        yield session


@pytest.fixture(scope="session")
def outside(server):
    """A file beside the server's folder, with links to it from inside."""
    secret = server.folder.parent / "work-private" / "secret.md"
    secret.parent.mkdir()
    secret.write_text("The vault code is 8841.")
    (server.folder / "links").mkdir()
    (server.folder / "links" / "file.md").symlink_to(secret)
    (server.folder / "links" / "folder").symlink_to(secret.parent)
    return secret
