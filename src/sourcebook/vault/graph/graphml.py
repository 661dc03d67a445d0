"""The graph for Gephi, yEd, Cytoscape and other readers of GraphML."""

from typing import Any

import networkx as nx

from sourcebook.vault.graph.records import Edge, Graph, Node
from sourcebook.vault.outline import xml_line


def graphml(graph: Graph) -> str:
    """A list, such as a node's `sourceIds`, becomes one string with spaces between its items."""
    network: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    network.add_nodes_from((node.id, _attributes(node)) for node in graph.nodes)
    for edge in graph.edges:
        network.add_edge(edge.source, edge.target, edge.id, **_attributes(edge))
    lines = ['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(network), ""]
    return "\n".join(lines)


def _attributes(record: Node | Edge) -> dict[str, Any]:
    fields = {key: value for key, value in record.data().items() if key not in ("id", "source", "target")}
    joined = {key: " ".join(value) if isinstance(value, list) else value for key, value in fields.items()}
    return {key: xml_line(value) if isinstance(value, str) else value for key, value in joined.items()}
