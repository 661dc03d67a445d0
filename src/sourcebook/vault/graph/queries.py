"""The vault's graph as it stands, whole or within one document, and questions put to it."""

from sourcebook.errors import NotFoundError
from sourcebook.vault.current import current_graph
from sourcebook.vault.graph.index import Index
from sourcebook.vault.graph.pruning import without
from sourcebook.vault.graph.traversal import Filters, Traversal, Walk, walk
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import source_id_of
from sourcebook.vault.record_store import required

SEED_PASSAGES = 10


def graph_index(vault: Vault, doc_id: str | None = None) -> Index:
    """Compiles first if nothing is compiled. With `doc_id`, all that only other sources say is left out."""
    graph = current_graph(vault)
    if doc_id is None:
        return Index.of(graph)
    # Tasks rest on no source, and may repeat what any of them says.
    sourced = graph.model_copy(update={"nodes": [node for node in graph.nodes if node.source_ids]})
    return Index(without(sourced, {source.source_id for source in graph.sources} - {source_id_of(doc_id)}))


def document_named(vault: Vault, name: str | None) -> str | None:
    """The `doc_id` for a document's id or its `sourceId`."""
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
    filters: Filters | None = None,
    doc_id: str | None = None,
) -> Walk:
    """Passages are found by keyword, so no model is loaded."""
    question, doc_id = required("question", question), document_named(vault, doc_id)
    hits = vault.book.search(question, SEED_PASSAGES, mode="lexical", doc_id=doc_id, refresh=True).items
    return walk(graph_index(vault, doc_id), question, hits, traversal, budget, filters)
