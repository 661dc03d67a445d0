import random
from itertools import combinations

import pytest

from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import Edge, Node
from sourcebook.vault.graph.scenes import MAX_SCENE_NODES, scene_of
from sourcebook.vault.markdown.elements import Element, elements_of
from sourcebook.vault.markdown.markup import cite, escape, link

HOSTILE = (
    "<img src=x onerror=go()> ![a](http://127.0.0.1/a.png) [b](javascript:go()) [[c]] *d* [e#1~0123abcd]"
)


def flat(elements):
    for element in elements:
        yield element
        yield from flat(element.children) if isinstance(element, Element) else ()


def targets(body):
    found = flat(elements_of(body, "concepts/wal.md"))
    return [(one.tag, one.target) for one in found if isinstance(one, Element) and one.target]


def test_links_and_pins_keep_their_targets():
    body = f"- {link('entities/acme.md', 'Acme')} {cite('a_*b*.md#3~9f2c1a7e')} [up](../my%20note.md#top)"
    assert targets(body) == [
        ("page", "entities/acme.md"),
        ("pin", "a_*b*.md#3~9f2c1a7e"),
        ("page", "my note.md"),
    ]


def test_escaped_text_comes_out_as_it_went_in():
    [paragraph] = elements_of(escape(HOSTILE), "index.md")
    assert "".join(paragraph.children) == HOSTILE


def test_a_hand_written_page_can_run_and_fetch_nothing():
    body = f"<script>go()</script>\n\n{HOSTILE} [f](file:///x) <https://example.org/>"
    tags = {one.tag for one in flat(elements_of(body, "index.md")) if isinstance(one, Element)}
    assert tags == {"p", "em", "page", "pin", "web"}
    assert [target for tag, target in targets(body) if tag == "web"] == ["https://example.org/"]


@pytest.fixture(scope="module")
def index():
    """2,000 nodes in 50 clusters, and one topic that every source mentions."""
    chance, nodes, edges = random.Random(1), [Node(id="hub", type="concept", label="hub")], []
    for cluster in range(50):
        topics = [f"topic-{cluster}-{number}" for number in range(30)]
        sources = [f"source:{cluster}-{number}" for number in range(10)]
        nodes += [Node(id=name, type="concept", label=name) for name in topics]
        nodes += [Node(id=name, type="source", label=name) for name in sources]
        edges += [
            Edge.of(one, to, "mentions") for one in sources for to in ["hub", *chance.sample(topics, 12)]
        ]
    return GraphIndex(build_graph(nodes, edges))


def test_every_view_of_a_large_graph_is_small_and_spread_out(index):
    for focus in (None, index.graph.communities[0].id, "hub", "source:3-3"):
        scene = scene_of(index, focus)
        shown = {spot.id for spot in scene.spots}
        assert 10 < len(shown) <= MAX_SCENE_NODES and len(scene.ties) < 4 * MAX_SCENE_NODES
        assert all({tie.source, tie.target} <= shown for tie in scene.ties)
        assert all(0 <= spot.x <= 1 and 0 <= spot.y <= 1 for spot in scene.spots)
        assert min(abs(complex(a.x - b.x, a.y - b.y)) for a, b in combinations(scene.spots, 2)) > 0.1


def test_paging_reaches_every_neighbour(index):
    first = scene_of(index, "hub")
    pages = (scene_of(index, "hub", offset) for offset in range(0, first.total, first.page_size))
    assert len({spot.id for scene in pages for spot in scene.spots} - {"hub"}) == first.total == 500
