"""The current graph: the last one compiled, pruned of what deleted or edited sources said."""

from typing import NamedTuple

from sourcebook.vault.compiler.approvals import list_approvals
from sourcebook.vault.compiler.pipeline import compile_vault, restore
from sourcebook.vault.compiler.publisher import VERSION_FIELDS
from sourcebook.vault.graph import files
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.pruning import prune
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import now
from sourcebook.vault.records import Page


class _Pruned(NamedTuple):
    compiled: Graph
    changes: tuple[set[str], set[str]]
    graph: Graph


_latest: list[_Pruned] = []


def withdrawn_paths(vault: Vault) -> set[str]:
    """Return the paths of the compiled pages whose sources have all been deleted since."""
    compiled, pruned = files.load(vault), pruned_graph(vault)
    if compiled is None or pruned is None or pruned is compiled:
        return set()
    return {page.path for page in compiled.pages} - {page.path for page in pruned.pages}


def current_graph(vault: Vault) -> Graph:
    """Return the pruned graph, compiling first if there is none.

    It is empty while the store is empty, or while the first compile awaits review.
    """
    if graph := pruned_graph(vault):
        return graph
    if not vault.source_hashes():  # An empty graph would keep the next query from compiling.
        return Graph(generated_at=now())
    with vault.lock("compile"):
        if files.load(vault) is None and not any(one.pending_count for one in list_approvals(vault)):
            compile_vault(vault)
    return pruned_graph(vault) or Graph()


def pruned_graph(vault: Vault) -> Graph | None:
    """Return the last compiled graph without outdated content, or None if nothing is compiled."""
    restore(vault)
    if (compiled := files.load(vault)) is None:
        return None
    hashes = vault.source_hashes()
    outdated = {one.source_id for one in compiled.sources if hashes.get(one.source_id) != one.semantic_hash}
    if not outdated:
        return compiled
    changes = outdated - hashes.keys(), outdated & hashes.keys()
    pruned = next((one for one in _latest if one.compiled is compiled and one.changes == changes), None)
    _latest[:] = [pruned := pruned or _Pruned(compiled, changes, prune(compiled, *changes))]
    return pruned.graph


def as_compiled(page: Page, graph: Graph | None) -> Page:
    """Return a page's record with the versions of its sources that the last compile saw.

    A file is not written again while its words stay the same, so its own may be older.
    """
    record = GraphIndex.of(graph).pages.get(page.id) if graph else None
    if not record or not page.words_hash or record.words_hash != page.words_hash:
        return page
    return page.model_copy(update={name: getattr(record, name) for name in VERSION_FIELDS})


def is_pin_current(vault: Vault, pin: str) -> bool:
    """Return whether the pinned passage is still in the store with the same text."""
    return vault.book.resolve(pin).status in ("current", "moved")
