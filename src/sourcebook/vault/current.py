"""The graph as it stands: the last one compiled, without what its sources no longer say."""

from typing import NamedTuple

from sourcebook.vault.approvals import list_approvals
from sourcebook.vault.compiler import compile_vault, restore
from sourcebook.vault.graph import files
from sourcebook.vault.graph.pruning import without
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import now


class _Pruned(NamedTuple):
    compiled: Graph
    behind: tuple[set[str], set[str]]
    graph: Graph


_latest: list[_Pruned] = []


def withdrawn_paths(vault: Vault) -> set[str]:
    """The compiled pages whose sources have all been deleted since."""
    compiled, standing = files.load(vault), standing_graph(vault)
    if compiled is None or standing is None or standing is compiled:
        return set()
    return {page.path for page in compiled.pages} - {page.path for page in standing.pages}


def current_graph(vault: Vault) -> Graph:
    """Compiles first if nothing is compiled. It is empty while the store is, or a first compile waits."""
    if graph := standing_graph(vault):
        return graph
    if not vault.source_hashes():  # An empty graph would keep the next query from compiling.
        return Graph(generated_at=now())
    with vault.lock("compile"):
        if files.load(vault) is None and not any(one.pending_count for one in list_approvals(vault)):
            compile_vault(vault)
    return standing_graph(vault) or Graph()


def standing_graph(vault: Vault) -> Graph | None:
    """None if nothing is compiled."""
    restore(vault)
    if (compiled := files.load(vault)) is None:
        return None
    hashes = vault.source_hashes()
    other = {one.source_id for one in compiled.sources if hashes.get(one.source_id) != one.semantic_hash}
    if not other:
        return compiled
    behind = other - hashes.keys(), other & hashes.keys()
    pruned = next((one for one in _latest if one.compiled is compiled and one.behind == behind), None)
    _latest[:] = [pruned := pruned or _Pruned(compiled, behind, without(compiled, *behind))]
    return pruned.graph


def pin_holds(vault: Vault, pin: str) -> bool:
    return vault.book.resolve(pin).status in ("current", "moved")
