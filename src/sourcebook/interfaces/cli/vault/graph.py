"""`sourcebook graph`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcebook.interfaces.cli import options
from sourcebook.interfaces.cli.vault.decorator import Printout, group, on_vault, or_else

if TYPE_CHECKING:
    from sourcebook.vault import Vault
    from sourcebook.vault.graph.index import GraphIndex

Target = Annotated[str, typer.Argument(help="A node's id or label, or a page's or file's path.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to show.")]


def _index(vault: "Vault") -> "GraphIndex":
    from sourcebook.vault.queries import graph_index

    return graph_index(vault)


@on_vault
def stats(vault: "Vault") -> Printout:
    """Count the nodes and edges, by type."""
    from sourcebook.vault.graph.lookups import graph_stats

    found = graph_stats(_index(vault))
    parts = {"In all": found.counts, "Nodes": found.node_types, "Edges": found.edge_relations}
    listed = {name: ", ".join(f"{key} {n:,}" for key, n in counts.items()) for name, counts in parts.items()}
    return Printout(found, (f"{name}: {text or 'none'}" for name, text in listed.items()))


graph = group("graph", "Question the graph, or export it. It is compiled first if there is none.", stats)
graph.command("stats")(stats)


@graph.command("query")
@on_vault
def query(
    vault: "Vault",
    question: str,
    traversal: Literal["bfs", "dfs"] = "bfs",
    budget: Annotated[int, typer.Option(min=3, max=50, help="How many nodes to visit.")] = 12,
    relation: Annotated[list[str] | None, typer.Option(help="Only such edges. May be repeated.")] = None,
    doc_id: options.DocId = None,
) -> Printout:
    """Find the nodes that a question is about, and walk out from them."""
    from sourcebook.vault.graph.traversal import GraphFilters
    from sourcebook.vault.queries import query_graph

    found = query_graph(vault, question, traversal, budget, GraphFilters(relations=relation or []), doc_id)
    nodes = _index(vault).nodes
    rows = ((nodes[name].label, nodes[name].type, name) for name in found.visited_node_ids)
    return Printout(found, [found.summary], ("Node", "Type", "ID"), rows)


@graph.command("node")
@on_vault
def node(vault: "Vault", target: Target) -> Printout:
    """Show a node and its neighbours."""
    from sourcebook.vault.graph.lookups import get_node

    found = get_node(_index(vault), target)
    rows = ((one.label, one.type, one.relation, one.direction, one.evidence_class) for one in found.neighbors)
    lines = [found.summary, *([f"Page: {vault.wiki / found.page.path}"] if found.page else [])]
    return Printout(found, lines, ("Neighbour", "Type", "Relation", "Direction", "Evidence"), rows)


@graph.command("path")
@on_vault
def path(vault: "Vault", start: Target, end: Target) -> Printout:
    """Find the fewest hops between two nodes."""
    from sourcebook.vault.graph.lookups import shortest_path

    found = shortest_path(_index(vault), start, end)
    return Printout(found, [found.summary])


@graph.command("community")
@on_vault
def community(vault: "Vault", name: Annotated[str, typer.Argument(help="Its id or label.")]) -> Printout:
    """List a community's members."""
    from sourcebook.vault.graph.lookups import get_community

    found = get_community(_index(vault), name)
    rows = ((one.label, one.type, one.degree) for one in found.nodes)
    line = f"{found.label} ({found.id}). Nodes: {found.node_count:,}. Edges: {found.edge_count:,}."
    return Printout(found, [line], ("Node", "Type", "Degree"), rows)


@graph.command("god-nodes")
@on_vault
def best_connected(vault: "Vault", limit: Limit = 10) -> Printout:
    """List the best connected nodes."""
    from sourcebook.vault.graph.lookups import god_nodes

    found = god_nodes(_index(vault), limit)
    rows = ((one.label, one.type, one.degree, len(one.source_ids)) for one in found)
    return Printout(
        found, or_else(found, "No node has an edge."), ("Node", "Type", "Degree", "Sources"), rows
    )


@graph.command("blast")
@on_vault
def blast(
    vault: "Vault",
    target: Annotated[str, typer.Argument(help="A module's path or dotted name, or a symbol.")],
    depth: Annotated[int, typer.Option(min=1, max=10, help="How many imports away.")] = 3,
) -> Printout:
    """List the modules that a change to one module can reach."""
    from sourcebook.vault.graph.blast import blast_radius

    found = blast_radius(_index(vault), target, depth)
    rows = ((one.label, one.depth) for one in found.affected_modules)
    return Printout(found, [found.summary], ("Module", "Depth"), rows)


@graph.command("report")
@on_vault
def report(vault: "Vault") -> Printout:
    """Print what stands out: hubs, bridges, rare links and disagreements."""
    from sourcebook.vault.graph.pages import report_body
    from sourcebook.vault.graph.report import report_of
    from sourcebook.vault.markdown.markup import readable

    found = report_of(index := _index(vault))
    return Printout(found, [readable(report_body(index, found))])


@graph.command("export")
@on_vault
def export(
    vault: "Vault", file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("graph.graphml")
) -> Printout:
    """Write the graph as GraphML, for Gephi, yEd or Cytoscape."""
    from sourcebook.ingest.paths import resolve
    from sourcebook.vault.graph.graphml import export_graphml

    whole, target = _index(vault).graph, resolve(file)
    export_graphml(whole, target)
    result = {"path": str(target), "nodes": len(whole.nodes), "edges": len(whole.edges)}
    return Printout(result, [f"Wrote {target}. Nodes: {len(whole.nodes):,}. Edges: {len(whole.edges):,}."])
