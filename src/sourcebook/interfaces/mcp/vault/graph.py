"""Tools that question the graph. None loads a model."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import Field

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.tools import OR_ITS_JSON
from sourcebook.interfaces.mcp.vault.decorator import DocId, Text, compiled, tool, vault_of
from sourcebook.vault import queries
from sourcebook.vault.compiler.current import pruned_graph
from sourcebook.vault.graph import blast, lookups
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import EvidenceClass, NodeType
from sourcebook.vault.graph.report import cached_report
from sourcebook.vault.graph.traversal import Context, GraphFilters, Traversal
from sourcebook.vault.records import VaultRecord

T = TypeVar("T")
Choices = Annotated[Sequence[T], OR_ITS_JSON]

NO_GRAPH = {"error": "There is no graph yet. Call compile_vault."}


def _index(call: Call) -> GraphIndex:
    return queries.graph_index(compiled(call))


@tool("reads")
def query_graph(
    call: Call,
    question: Text,
    traversal: Traversal = "bfs",
    budget: Annotated[int, Field(ge=3, le=50, description="How many nodes to visit.")] = 12,
    relations: Choices[str] = (),
    context: Choices[Context] = (),
    evidence_classes: Choices[EvidenceClass] = (),
    node_types: Choices[NodeType] = (),
    languages: Choices[str] = (),
    doc_id: DocId = None,
) -> VaultRecord:
    """Find the nodes that a question is about, and walk out from them. The lists keep only such edges and
    nodes."""
    filters = GraphFilters(
        relations=list(relations),
        context=list(context),
        evidence_classes=list(evidence_classes),
        node_types=list(node_types),
        languages=list(languages),
    )
    return queries.query_graph(compiled(call), question, traversal, budget, filters, doc_id)


@tool("reads")
def graph_stats(call: Call) -> VaultRecord:
    """How many nodes, edges and hyperedges there are, by type."""
    return lookups.graph_stats(_index(call))


@tool("reads")
def graph_report(call: Call) -> VaultRecord | dict[str, str]:
    """What stands out: hubs, bridges, rare links, contradictions and gaps."""
    graph = pruned_graph(vault_of(call))
    return cached_report(GraphIndex.of(graph)) if graph else NO_GRAPH


@tool("reads")
def get_node(call: Call, target: Text) -> VaultRecord:
    """A node with its page, community, neighbours and hyperedges. target is an id, a label or a path."""
    return lookups.get_node(_index(call), target)


@tool("reads")
def get_neighbors(call: Call, target: Text) -> Sequence[VaultRecord]:
    """The nodes that share an edge with the target, the most confident first."""
    return lookups.get_neighbors(_index(call), target)


@tool("reads")
def get_community(call: Call, target: Text, limit: Annotated[int, Field(ge=1, le=100)] = 25) -> VaultRecord:
    """A community by its id or label, with its nodes, its pages and up to limit edges."""
    return lookups.get_community(_index(call), target, limit)


@tool("reads")
def get_hyperedges(
    call: Call, target: str | None = None, limit: Annotated[int, Field(ge=1, le=50)] = 25
) -> Sequence[VaultRecord]:
    """Groups of nodes: a topic with the sources that mention it, or a module with its symbols."""
    return lookups.get_hyperedges(_index(call), target, limit)


@tool("reads")
def shortest_path(call: Call, start: Annotated[Text, Field(alias="from")], to: Text) -> VaultRecord:
    """The fewest hops between two nodes, whichever way the edges point."""
    return lookups.shortest_path(_index(call), start, to)


@tool("reads")
def god_nodes(call: Call, limit: Annotated[int, Field(ge=1, le=25)] = 10) -> Sequence[VaultRecord]:
    """The best connected nodes."""
    return lookups.god_nodes(_index(call), limit)


@tool("reads")
def blast_radius(call: Call, target: Text, max_depth: Annotated[int, Field(ge=1, le=10)] = 3) -> VaultRecord:
    """The modules that import a module, directly or through others. target is a path, a dotted name or a
    symbol."""
    return blast.blast_radius(_index(call), target, max_depth)
