"""What `state/context-packs/` holds."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal

from pydantic import Field

from sourcebook.records import Gap
from sourcebook.vault.graph.records import EvidenceClass
from sourcebook.vault.graph.traversal import Walk
from sourcebook.vault.record_store import Kept, Shelf
from sourcebook.vault.records import Record

PackFormat = Literal["markdown", "json", "llms"]

MIN_BUDGET = 200
DEFAULT_BUDGET = 8000


class Omitted(Record):
    id: str
    kind: Literal["page", "node", "edge", "hyperedge"]
    title: str
    reason: str = "token_budget_exceeded"
    estimated_tokens: int = 0


class Item(Omitted):
    """One with a `pin` is a passage, and its `excerpt` is verbatim."""

    score: int
    excerpt: str | None = None
    pin: str | None = None
    path: str | None = None
    page_id: str | None = None
    node_id: str | None = None
    edge_id: str | None = None
    hyperedge_id: str | None = None
    source_ids: list[str] = Field(default_factory=list)
    page_ids: list[str] = Field(default_factory=list)
    node_ids: list[str] = Field(default_factory=list)
    edge_ids: list[str] = Field(default_factory=list)
    freshness: Literal["fresh", "stale"] = "fresh"
    evidence_class: EvidenceClass | None = None
    confidence: float | None = None


class _Outline(Kept):
    budget_tokens: int
    estimated_tokens: int = 0


class PackSummary(_Outline):
    item_count: int
    omitted_count: int


class Pack(_Outline):
    format: PackFormat
    citations: list[str] = Field(default_factory=list)
    related_page_ids: list[str] = Field(default_factory=list)
    related_node_ids: list[str] = Field(default_factory=list)
    related_source_ids: list[str] = Field(default_factory=list)
    graph_query: Walk
    items: list[Item] = Field(default_factory=list)
    omitted_items: list[Omitted] = Field(default_factory=list)
    gaps: list[Gap] = Field(default_factory=list)

    def hold(self, items: list[Item], omitted: list[Omitted]) -> None:
        """Sets all that its text is made from."""
        self.items, self.omitted_items = items, omitted
        self.citations = _distinct(item.source_ids for item in items if item.pin)

    def relate(self) -> None:
        """Sets the lists of ids, once the items are settled."""
        self.related_page_ids = _distinct(item.page_ids for item in self.items)
        self.related_node_ids = _distinct(item.node_ids for item in self.items)
        self.related_source_ids = _distinct(item.source_ids for item in self.items)


class Built(Record):
    pack: Pack
    artifact_path: str
    markdown_path: str
    rendered: str


def _distinct(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


PACKS = Shelf(Pack, "Context pack", "context-packs", "context")
