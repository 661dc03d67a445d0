"""Exports the graph as GraphML, for Gephi, yEd, Cytoscape and similar tools."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import networkx as nx

from sourcebook.core.files.atomic_write import replace_file
from sourcebook.errors import InvalidArgumentError
from sourcebook.vault.graph.records import Edge, Graph, Node
from sourcebook.vault.markdown.outline import xml_line

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'
_OPENING = f"{_DECLARATION}\n<graphml ".encode()


def export_graphml(graph: Graph, path: Path) -> None:
    """Write the graph to a new file, or over an earlier export."""
    if os.path.lexists(path) and not _is_export(path):
        raise InvalidArgumentError(
            f"{path} exists and is not an earlier export, so it was left as it is. Choose another name."
        )
    replace_file(path, graphml(graph).encode())


def _is_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING
    return False


def graphml(graph: Graph) -> str:
    """Return the graph as GraphML. A list, such as `sourceIds`, becomes one space-separated string."""
    network: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    network.add_nodes_from((node.id, _attributes(node)) for node in graph.nodes)
    for edge in graph.edges:
        network.add_edge(edge.source, edge.target, edge.id, **_attributes(edge))
    lines = [_DECLARATION, *nx.generate_graphml(network), ""]
    return "\n".join(lines)


def _attributes(record: Node | Edge) -> dict[str, Any]:
    fields = {key: value for key, value in record.to_dict().items() if key not in ("id", "source", "target")}
    joined = {key: " ".join(value) if isinstance(value, list) else value for key, value in fields.items()}
    return {key: xml_line(value) if isinstance(value, str) else value for key, value in joined.items()}
