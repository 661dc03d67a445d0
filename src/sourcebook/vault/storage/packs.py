"""The records of context packs, which are stored in `state/context-packs/`."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal

from pydantic import Field

from sourcebook.records import Gap
from sourcebook.vault.graph.records import EvidenceClass
from sourcebook.vault.graph.traversal import Walk
from sourcebook.vault.records import FreshOrStale, VaultRecord
from sourcebook.vault.storage.record_store import RecordStore, StoredRecord

PackFormat = Literal["markdown", "json", "llms"]

MIN_BUDGET = 200
DEFAULT_BUDGET = 8000


class OmittedItem(VaultRecord):
    id: str
    kind: Literal["page", "node", "edge", "hyperedge"]
    title: str
    reason: str = "token_budget_exceeded"
    estimated_tokens: int = 0


class PackItem(OmittedItem):
    """An item of a pack. One with a `pin` is a passage, and its `excerpt` is verbatim."""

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
    freshness: FreshOrStale = "fresh"
    evidence_class: EvidenceClass | None = None
    confidence: float | None = None


class _PackFields(StoredRecord):
    budget_tokens: int
    estimated_tokens: int = 0


class PackSummary(_PackFields):
    item_count: int
    omitted_count: int


class Pack(_PackFields):
    format: PackFormat
    citations: list[str] = Field(default_factory=list)
    related_page_ids: list[str] = Field(default_factory=list)
    related_node_ids: list[str] = Field(default_factory=list)
    related_source_ids: list[str] = Field(default_factory=list)
    graph_query: Walk
    items: list[PackItem] = Field(default_factory=list)
    omitted_items: list[OmittedItem] = Field(default_factory=list)
    gaps: list[Gap] = Field(default_factory=list)

    def set_items(self, items: list[PackItem], omitted: list[OmittedItem]) -> None:
        """Set the items and the citations, which are all that rendering needs."""
        self.items, self.omitted_items = items, omitted
        self.citations = _distinct(item.source_ids for item in items if item.pin)

    def set_related_ids(self) -> None:
        """Set the lists of related ids. Call it once the items are final."""
        self.related_page_ids = _distinct(item.page_ids for item in self.items)
        self.related_node_ids = _distinct(item.node_ids for item in self.items)
        self.related_source_ids = _distinct(item.source_ids for item in self.items)


class BuiltPack(VaultRecord):
    pack: Pack
    artifact_path: str
    markdown_path: str
    rendered: str


def _distinct(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


PACKS = RecordStore(Pack, "Context pack", "context-packs", "context")
