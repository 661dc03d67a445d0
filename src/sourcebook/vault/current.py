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
