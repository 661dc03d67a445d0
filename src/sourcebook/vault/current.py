"""The graph as it stands: the last one compiled, without the sources deleted since."""

from typing import NamedTuple

from sourcebook.vault.approvals import list_approvals
from sourcebook.vault.compiling import compile_vault
from sourcebook.vault.graph import files
from sourcebook.vault.graph.pruning import without
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault


class _Pruned(NamedTuple):
    compiled: Graph
    gone: set[str]
    graph: Graph


_latest: list[_Pruned] = []


def withdrawn_paths(vault: Vault) -> set[str]:
    """The compiled pages whose sources have all been deleted since."""
    compiled, standing = files.load(vault), current_graph(vault, compile_missing=False)
    if compiled is None or standing is None or standing is compiled:
        return set()
    return {page.path for page in compiled.pages} - {page.path for page in standing.pages}


def current_graph(vault: Vault, compile_missing: bool = True) -> Graph | None:
    """None only without `compile_missing`. While a first compile waits for review, the graph is empty."""
    compiled = files.load(vault)
    if compiled is None and compile_missing:
        with vault.lock("compile"):
            if files.load(vault) is None and not any(one.pending_count for one in list_approvals(vault)):
                compile_vault(vault)
            compiled = files.load(vault) or Graph()
    if compiled is None:
        return None
    gone = {source.source_id for source in compiled.sources} - vault.source_hashes().keys()
    if not gone:
        return compiled
    pruned = next((one for one in _latest if one.compiled is compiled and one.gone == gone), None)
    _latest[:] = [pruned := pruned or _Pruned(compiled, gone, without(compiled, gone))]
    return pruned.graph
