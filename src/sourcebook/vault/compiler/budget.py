"""Chooses which pages to drop so that the wiki fits in a token budget."""

from collections.abc import Mapping

from sourcebook.vault.graph.records import Graph
from sourcebook.vault.markdown.markup import CHARS_PER_TOKEN, estimate_tokens
from sourcebook.vault.records import VaultRecord

MIN_TOKENS = 1000
INDEX = "index.md"

_WEIGHTS = {"graph_report": 8, "module": 7, "concept": 6, "source": 5, "community_summary": 5, "entity": 4}


class TokenStats(VaultRecord):
    estimated_tokens: int
    """The size before any page was dropped."""
    max_tokens: int
    pages_kept: int
    pages_dropped: int


def pages_over_budget(graph: Graph, texts: Mapping[str, str], max_tokens: int) -> tuple[set[str], TokenStats]:
    """Return the paths to drop, and statistics. The index and the user's own pages are always kept.

    A page's cost includes its lines in the index, which are dropped with it.
    """
    costs: dict[str, float] = {path: estimate_tokens(text) for path, text in texts.items()}
    total = int(sum(costs.values()))
    optional = [page for page in graph.pages if page.managed_by == "system" and page.path != INDEX]
    for line in texts[INDEX].splitlines(True):
        if (path := line.removeprefix("- [[").partition("|")[0] + ".md") in costs:
            costs[path] += len(line) / CHARS_PER_TOKEN
    room = max_tokens - total + sum(costs[page.path] for page in optional)
    degrees = {node.id: node.degree for node in graph.nodes}
    optional.sort(
        key=lambda page: -_WEIGHTS[page.kind] * (1 + 0.1 * degrees.get(page.id, 0)) * page.confidence
    )
    dropped = set()
    for page in optional:
        if costs[page.path] <= room:
            room -= costs[page.path]
        else:
            dropped.add(page.path)
    kept = len(graph.pages) - len(dropped)
    return dropped, TokenStats(
        estimated_tokens=total, max_tokens=max_tokens, pages_kept=kept, pages_dropped=len(dropped)
    )
