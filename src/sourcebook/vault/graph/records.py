"""What `state/graph.json` holds."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from sourcebook.vault.records import Manifest, Page, Record

NodeType = Literal["concept", "entity", "source", "module", "symbol", "rationale", "memory_task", "decision"]
"""In the order in which they win a tie between equal labels."""
EdgeStatus = Literal["extracted", "inferred", "conflicted", "stale"]
EvidenceClass = Literal["extracted", "inferred", "ambiguous"]

_EVIDENCE: dict[EdgeStatus, EvidenceClass] = {"extracted": "extracted", "conflicted": "ambiguous"}


class Node(Record):
    id: str
    type: NodeType
    label: str
    page_id: str | None = None
    freshness: Literal["fresh", "stale"] = "fresh"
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


class Edge(Record):
    id: str
    source: str
    target: str
    relation: str
    status: EdgeStatus
    evidence_class: EvidenceClass
    confidence: float
    provenance: list[str]
    """The ids of the sources that say so."""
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


class Hyperedge(Record):
    id: str
    label: str
    relation: Literal["participate_in", "form", "implement"]
    node_ids: list[str]
    """The node that the others gather around comes first."""
    evidence_class: EvidenceClass = "extracted"
    confidence: float
    source_page_ids: list[str]
    why: str


class Community(Record):
    id: str
    label: str
    node_ids: list[str]
    """The most typical first."""


class Graph(Record):
    generated_at: str = ""
    nodes: list[Node] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)
    hyperedges: list[Hyperedge] = Field(default_factory=list)
    communities: list[Community] = Field(default_factory=list)
    sources: list[Manifest] = Field(default_factory=list)
    pages: list[Page] = Field(default_factory=list)
