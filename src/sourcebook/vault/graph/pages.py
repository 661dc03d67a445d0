"""The wiki's pages about the graph: the report, and one for each community."""

from collections import Counter
from typing import NamedTuple

from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import Community, Graph
from sourcebook.vault.graph.report import MAX_THIN_NODES, GraphReport, questions
from sourcebook.vault.markdown.markup import escape, link
from sourcebook.vault.markdown.outline import brief, outline
from sourcebook.vault.records import PageKind

MAX_MEMBERS = 60
MAX_SOURCES = 20
MAX_NAMED = 5
COMMUNITIES = "graph/communities/"


class GraphPage(NamedTuple):
    page_id: str
    kind: PageKind
    path: str
    title: str
    body: str


REPORT = GraphPage("graph:report", "graph_report", "graph/report.md", "Graph report", "")
"""The report's page without its body. The body counts the pages, so it is written after all the others."""


def community_pages(graph: Graph) -> list[GraphPage]:
    """Return a page for each community that is not thin. They link only to existing pages."""
    index = GraphIndex(graph)
    return [_community(index, community) for community in _with_a_page(graph)]


def report_body(index: GraphIndex, report: GraphReport) -> str:
    graph = index.graph
    sections = {
        "God nodes": (f"{_mention(index, one.node_id)}: degree {one.degree}" for one in report.god_nodes),
        "Bridge nodes": (
            f"{_mention(index, one.node_id)}: other communities touched {one.bridge_score}"
            for one in report.bridge_nodes
        ),
        "Communities": (_listed(index, community) for community in _with_a_page(graph)),
        "Surprising connections": (
            f"{_mention(index, one.source_node_id)} {one.relation.replace('_', ' ')} "
            f"{_mention(index, one.target_node_id)}. {escape(one.why)}"
            for one in report.surprising_connections
        ),
        "Sources that disagree": (
            " and ".join(_mention(index, f"source:{name}") for name in (one.source_id_a, one.source_id_b))
            for one in report.contradictions
        ),
        "Connected to nothing": (_mention(index, n.node_id) for n in report.knowledge_gaps.isolated_nodes),
        "Suggested questions": (
            _mention(index, node_id, question)
            for question, node_id in questions(index, report.surprising_connections).items()
        ),
    }
    size = f"Sources: {len(graph.sources):,}. Nodes: {len(graph.nodes):,}. Edges: {len(graph.edges):,}."
    return outline(REPORT.title, size, sections)


def _with_a_page(graph: Graph) -> list[Community]:
    return [community for community in graph.communities if len(community.node_ids) > MAX_THIN_NODES]


def _listed(index: GraphIndex, community: Community) -> str:
    others = ", ".join(escape(brief(index.nodes[name].label)) for name in community.node_ids[1:MAX_NAMED])
    return f"{link(_path(community), community.label)}: {len(community.node_ids):,} nodes, such as {others}"


def _community(index: GraphIndex, community: Community) -> GraphPage:
    members = [index.nodes[name] for name in community.node_ids]
    paged = [node for node in members if node.type not in ("symbol", "rationale", "decision")]
    named = (f"source:{source_id}" for node in members for source_id in node.source_ids)
    sources = Counter(name for name in named if name in index.nodes)  # A review may hold a source back.
    sections = {
        "Members": (_mention(index, node.id) for node in paged[:MAX_MEMBERS]),
        "Main sources": (_mention(index, name) for name, _ in sources.most_common(MAX_SOURCES)),
    }
    title = f"Community: {community.label}"
    lead = f"Nodes: {len(members):,}. Sources: {len(sources):,}. See the {link(REPORT.path, 'graph report')}."
    return GraphPage(
        community.id, "community_summary", _path(community), title, outline(title, lead, sections)
    )


def moved_path(graph: Graph, path: str) -> str:
    """Return where a community's page is after a merger. Any other path stays as it is."""
    community = GraphIndex.of(graph).community_at(path.replace(COMMUNITIES, "community:").removesuffix(".md"))
    return _path(community) if community else path


def _path(community: Community) -> str:
    return f"{COMMUNITIES}{community.id.removeprefix('community:')}.md"


def _mention(index: GraphIndex, node_id: str, label: str = "") -> str:
    node = index.nodes[node_id]
    page = index.pages.get(node.page_id or "")
    return link(page.path, label or node.label) if page else escape(label or node.label)
