import random
from itertools import combinations

import networkx as nx
import pytest
from support.vaults import APART

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.graph import lookups
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.graphml import graphml
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.pages import community_pages, moved_path
from sourcebook.vault.graph.records import Edge, Node
from sourcebook.vault.graph.report import report_of
from sourcebook.vault.graph.scenes import scene_of
from sourcebook.vault.graph.traversal import walk
from sourcebook.vault.names import source_id_of
from sourcebook.vault.packs.builder import build_context_pack
from sourcebook.vault.queries import graph_index, query_graph

A = f"# Refunds\n\nA refund from Acme takes 10 days. Acme has the form.{APART}We thank Acme for it."
B = (
    "# Funds\n\nA refund from Acme takes 30 days. The Project Zephyr team asks Acme weekly. "
    f"Project Zephyr is small.{APART}We fund Project Zephyr in full."
)


def mentioning(topics):
    """The nodes and edges for {topic: the sources that mention it}, with one letter to a source."""
    sources = sorted({source for some in topics.values() for source in some})
    nodes = [Node(id=f"source:{s}", type="source", label=s, source_ids=[s]) for s in sources]
    nodes += [Node(id=f"concept:{t}", type="concept", label=t, source_ids=list(s)) for t, s in topics.items()]
    edges = [
        Edge.of(f"source:{s}", f"concept:{t}", "mentions", provenance=[s]) for t in topics for s in topics[t]
    ]
    return nodes, edges


SEA_AND_SKY = {"tide": "abc", "reef": "ab", "Café": "bc", "wind": "cxyz", "rain": "xy", "hail": "yz"}


@pytest.fixture(scope="module")
def index():
    return GraphIndex(build_graph(*mentioning(SEA_AND_SKY)))


def test_communities_hubs_and_groups(index):
    found = {frozenset(index.nodes[n].label for n in one.node_ids) for one in index.graph.communities}
    assert found == {frozenset({"tide", "reef", "Café"}), frozenset({"wind", "rain", "hail"})}
    [god] = lookups.god_nodes(index)
    assert (god.label, god.degree, god.bridge_score) == ("wind", 8, 1)
    groups = [(one.node_ids[0], len(one.node_ids), one.confidence) for one in index.hyperedges]
    assert groups == [("concept:wind", 5, 0.96), ("concept:tide", 4, 0.9)]
    [rare] = report_of(index).surprising_connections
    assert (rare.source_label, rare.target_label) == ("c", "wind")


def test_a_budget_with_no_room_for_a_start_is_refused_and_not_taken_for_a_miss(index):
    assert walk(index, "tide", [], budget=3).seed_node_ids == ["concept:tide"]
    with pytest.raises(InvalidArgumentError, match="budget"):
        walk(index, "tide", [], budget=2)


@pytest.mark.parametrize("seed", range(5))
def test_degrees_are_by_definition_and_order_changes_nothing(seed):
    chance = random.Random(seed)
    topics = {f"t{n}": "".join(chance.sample("abcdefghijkl", chance.randint(1, 4))) for n in range(30)}
    nodes, edges = mentioning(topics)
    graph = build_graph(nodes, edges)
    network = nx.Graph((edge.source, edge.target) for edge in edges)
    sharing = ((a, b) for a, b in combinations(topics, 2) if set(topics[a]) & set(topics[b]))
    network.add_edges_from((f"concept:{a}", f"concept:{b}") for a, b in sharing)
    assert {node.id: node.degree for node in graph.nodes} == dict(network.degree)
    assert build_graph(*(chance.sample(part, len(part)) for part in mentioning(topics))) == graph


@pytest.mark.parametrize("typed", ["concept:Café", "CAFE", " cafe\u0301 ", "caf"])
def test_a_name_finds_its_node_however_it_is_typed(index, typed):
    assert index.require(typed).label == "Café"


def test_a_misspelt_name_gets_suggestions_and_a_degree_is_the_same_everywhere(index):
    with pytest.raises(NotFoundError, match=r"target: wiind\. Did you mean wind\?"):
        index.require("wiind")
    [suggested] = scene_of(index, "wiind").suggestions
    assert suggested.size == report_of(index).god_nodes[0].degree == 8


def test_a_community_keeps_its_id_when_a_larger_one_appears(index):
    more = SEA_AND_SKY | dict.fromkeys(["ash", "elm", "fir", "oak"], "pq") | {"gale": "xyz"}
    grown = build_graph(*mentioning(more), earlier=index.graph.communities)
    assert {one.id for one in index.graph.communities} < {one.id for one in grown.communities}


def test_communities_that_merged_stay_as_they_are_and_answer_to_both_addresses(index):
    together = [[name for one in index.graph.communities for name in one.node_ids]]
    merged = build_graph(*mentioning(SEA_AND_SKY), together, index.graph.communities)
    assert build_graph(*mentioning(SEA_AND_SKY), together, merged.communities) == merged
    (survivor,) = merged.communities
    for earlier in index.graph.communities:
        assert lookups.get_community(GraphIndex(merged), earlier.id).id == survivor.id
        assert scene_of(GraphIndex(merged), earlier.id).trail[0].id == survivor.id
        path = f"graph/communities/{earlier.id.removeprefix('community:')}.md"
        assert moved_path(merged, path) == community_pages(merged)[0].path


def test_paths_and_walks(index):
    route = lookups.shortest_path(index, "tide", "hail")
    assert route.summary.startswith("tide → c → wind → ") and len(route.edge_ids) == 4
    wide, deep = (walk(index, "reef", [], order, 3).visited_node_ids for order in ("bfs", "dfs"))
    assert wide == ["concept:reef", "source:a", "source:b"]
    assert deep == ["concept:reef", "source:a", "concept:tide"]
    assert walk(index, "volcano", []).visited_node_ids == []


def test_graphml_reads_back_whatever_the_labels_hold():
    nodes, edges = mentioning(SEA_AND_SKY)
    nodes[0].label = '</data><node id="x"/> & \x01\uffff 成语'
    network = nx.parse_graphml(graphml(build_graph(nodes, edges)))
    assert (len(network), network.size()) == (len(nodes), len(edges))
    assert network.nodes["source:a"]["label"] == '</data><node id="x"/> & \\u0001\ufffd 成语'
    assert network.edges["source:a", "concept:tide"]["provenance"] == "a"


def test_a_selected_file_keeps_the_other_out_of_walks_and_packs(vault_with):
    vault, other = vault_with({"a.pdf": A, "b.pdf": B}), source_id_of("b.pdf")
    for doc_id in (None, "a.pdf", source_id_of("a.pdf")):
        walked = query_graph(vault, "Acme refund", doc_id=doc_id).to_json()
        packed = build_context_pack(vault, "Acme refund", "Acme", doc_id=doc_id).to_json()
        assert "10 days" in packed and source_id_of("a.pdf") in walked
        for text in (walked, packed):
            assert (other in text) == ("zephyr" in text.lower()) == (doc_id is None)


def test_what_rests_on_a_deleted_file_goes_before_the_next_compile(vault_with):
    vault = vault_with({"a.pdf": A, "b.pdf": B})
    assert len(graph_index(vault).require("Acme").source_ids) == 2
    assert graph_index(vault).require("Project Zephyr")
    vault.book.delete("b.pdf")
    for _ in range(2):
        index = graph_index(vault)
        assert index.require("Acme").source_ids == [source_id_of("a.pdf")]
        said = (index.graph.to_json() + report_of(index).to_json()).lower()
        assert "zephyr" not in said and source_id_of("b.pdf") not in said
        compile_vault(vault)


def test_a_query_of_an_empty_vault_leaves_the_first_compile_for_later_and_no_replaced_text_is_served(
    vault_with,
):
    vault = vault_with({})
    assert not graph_index(vault).nodes
    texts = {"a.md": "Refunds are paid within 10 days of a return.", "c.py": "# NOTE: Keep 10 days of logs."}
    vault.book.put("b.md", "Refunds are paid within 30 days of a return.")
    vault.book.put_many({"doc_id": name, "text": text} for name, text in texts.items())
    assert graph_index(vault).graph.to_json().count("10 days") >= 2
    vault.book.put_many({"doc_id": name, "text": "Something else."} for name in texts)
    index = graph_index(vault)
    assert "10 days" not in index.graph.to_json()
    assert [index.require(name).freshness for name in ("a.md", "b.md")] == ["stale", "fresh"]


def test_files_of_one_name_stay_apart_and_two_builds_are_the_same(vault_with):
    files = {f"{at}/README.md": "## Setup\n\nRun it." for at in "ab"}
    files |= {
        f"{at}/{name}.py": text for at in "ab" for name, text in (("db", "x = 1"), ("app", "import db"))
    }
    first, second = (graph_index(vault_with(files)) for _ in range(2))
    assert (first.nodes, first.graph.edges) == (second.nodes, second.graph.edges)
    assert first.require("a/README.md").id != first.require("b/README.md").id
    imports = (edge for edge in first.graph.edges if edge.relation == "imports")
    pairs = {(first.nodes[edge.source].label, first.nodes[edge.target].label) for edge in imports}
    assert pairs == {("a/app.py", "a/db.py"), ("b/app.py", "b/db.py")}


def test_a_community_is_named_after_what_its_sources_are_about():
    nodes, edges = mentioning(SEA_AND_SKY)
    next(node for node in nodes if node.id == "source:x").label = "Heavy Rain"
    assert {community.label for community in build_graph(nodes, edges).communities} == {"tide", "rain"}
