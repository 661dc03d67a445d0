"""The records in `state/graph.json`."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from sourcebook.vault.records import FreshOrStale, Manifest, Page, VaultRecord

NodeType = Literal["concept", "entity", "source", "module", "symbol", "rationale", "memory_task", "decision"]
"""The order of the types breaks a tie between nodes with the same label."""
EdgeStatus = Literal["extracted", "inferred", "conflicted", "stale"]
EvidenceClass = Literal["extracted", "inferred", "ambiguous"]

_EVIDENCE: dict[EdgeStatus, EvidenceClass] = {"extracted": "extracted", "conflicted": "ambiguous"}


class Node(VaultRecord):
    id: str
    type: NodeType
    label: str
    page_id: str | None = None
    freshness: FreshOrStale = "fresh"
    confidence: float = 1.0
    source_ids: list[str] = Field(default_factory=list)
    project_ids: list[str] = Field(default_factory=list)
    language: str | None = None
    module_id: str | None = None
    symbol_kind: str | None = None
    community_id: str | None = None
    degree: int = 0
    bridge_score: int = 0
    is_god_node: bool = False
    surprise_reason: str | None = None


class Edge(VaultRecord):
    id: str
    source: str
    target: str
    relation: str
    status: EdgeStatus
    evidence_class: EvidenceClass
    confidence: float
    provenance: list[str]
    """The ids of the sources that state the relation."""
    claims: list[str] | None = None
    """For `contradicts`: the two statements, that of `source` first."""

    @classmethod
    def of(
        cls,
        source: str,
        target: str,
        relation: str,
        *,
        confidence: float = 1.0,
        provenance: Iterable[str] = (),
        status: EdgeStatus = "extracted",
        claims: list[str] | None = None,
    ) -> Self:
        return cls(
            id=f"{source}->{target}:{relation}",
            source=source,
            target=target,
            relation=relation,
            status=status,
            evidence_class=_EVIDENCE.get(status, "inferred"),
            confidence=round(confidence, 3),
            provenance=list(provenance),
            claims=claims,
        )


class Hyperedge(VaultRecord):
    id: str
    label: str
    relation: Literal["participate_in", "form", "implement"]
    node_ids: list[str]
    """The central node, followed by the members."""
    evidence_class: EvidenceClass = "extracted"
    confidence: float
    source_page_ids: list[str]
    why: str


class Community(VaultRecord):
    id: str
    label: str
    node_ids: list[str]
    """The members, most typical first."""


class Graph(VaultRecord):
    generated_at: str = ""
    nodes: list[Node] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)
    hyperedges: list[Hyperedge] = Field(default_factory=list)
    communities: list[Community] = Field(default_factory=list)
    sources: list[Manifest] = Field(default_factory=list)
    pages: list[Page] = Field(default_factory=list)
