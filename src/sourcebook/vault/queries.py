"""Gives access to the vault's current graph, whole or limited to one document, and queries it."""

from sourcebook.errors import NotFoundError
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.pruning import prune
from sourcebook.vault.graph.traversal import GraphFilters, Traversal, Walk, walk
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import source_id_of
from sourcebook.vault.storage.record_store import require_text

SEED_PASSAGES = 10


def graph_index(vault: Vault, doc_id: str | None = None) -> GraphIndex:
    """Return the index of the current graph, compiling first if there is none.

    With `doc_id`, everything that comes only from other sources is left out.
    """
    graph = current_graph(vault)
    if doc_id is None:
        return GraphIndex.of(graph)
    # Tasks have no source but may repeat what any source says, so they are left out too.
    sourced = graph.model_copy(update={"nodes": [node for node in graph.nodes if node.source_ids]})
    return GraphIndex(prune(sourced, {source.source_id for source in graph.sources} - {source_id_of(doc_id)}))


def document_named(vault: Vault, name: str | None) -> str | None:
    """Return the `doc_id` of the document that has this id or this `sourceId`."""
    if name is None or vault.book.get(name, include_chunks=False).found:
        return name
    for document in vault.book.documents():
        if source_id_of(document.doc_id) == name:
            return document.doc_id
    raise NotFoundError(f"No document has the id {name!r}. `list_sources` and `sourcebook list` give them.")


def query_graph(
    vault: Vault,
    question: str,
    traversal: Traversal = "bfs",
    budget: int = 12,
    filters: GraphFilters | None = None,
    doc_id: str | None = None,
) -> Walk:
    """Walk the graph from the nodes that match a question. It searches by keyword, so it loads no model."""
    question, doc_id = require_text("question", question), document_named(vault, doc_id)
    hits = vault.book.search(question, SEED_PASSAGES, mode="lexical", doc_id=doc_id, refresh=True).items
    return walk(graph_index(vault, doc_id), question, hits, traversal, budget, filters)
