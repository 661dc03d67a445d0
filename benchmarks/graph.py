"""Times the graph tools through an MCP client. Usage: python benchmarks/graph.py STORE [--vault DIR]

Without --vault, the store is compiled into a temporary folder first.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable

import anyio
from mcp import Client

from sourcebook import Sourcebook
from sourcebook.mcp.caller import Caller
from sourcebook.mcp.server import build_server
from sourcebook.settings import load_settings
from sourcebook.vault import Vault
from sourcebook.vault.graph.querying import graph_index
from sourcebook.vault.graph.records import Graph

TARGETS = 30


def calls_on(graph: Graph) -> dict[str, list[dict[str, str]]]:
    """The targets are the ten best connected nodes, which cost most, and twenty drawn at random."""
    by_degree = sorted(graph.nodes, key=lambda node: -node.degree)
    labels = [node.label for node in by_degree[:10] + random.Random(0).sample(by_degree, TARGETS - 10)]
    targets = [{"target": label} for label in labels]
    return {
        "query_graph": [{"question": f"How does {label} work?"} for label in labels],
        "get_node": targets,
        "get_neighbors": targets,
        "get_community": [{"target": one.id} for one in graph.communities[:TARGETS]],
        "get_hyperedges": targets,
        "shortest_path": [{"from": a, "to": b} for a, b in zip(labels, reversed(labels), strict=True)],
        **{name: [{}] * TARGETS for name in ("god_nodes", "graph_stats", "graph_report")},
    }


async def measure(book: Sourcebook, clock: Callable[[], float]) -> None:
    caller = Caller(lambda: book, local=True, settings=book.settings)
    async with Client(build_server(lambda _: caller, ["vault"])) as client:

        async def timed(tool: str, arguments: dict[str, str]) -> float:
            start = clock()
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return (clock() - start) * 1000

        await client.list_tools()
        if not Vault(book).graph_path.exists():
            await timed("compile_vault", {})
        first = await timed("query_graph", {"question": "What is this about?"})
        for tool, calls in calls_on(graph_index(Vault(book)).graph).items():
            times = [await timed(tool, arguments) for arguments in calls]
            print(f"| `{tool}` | {statistics.median(times):.0f} | {max(times):.0f} |")
        print(f"| The first call, which reads the graph | {first:.0f} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--vault", help="A folder where the store is compiled already.")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty:
        settings = load_settings(root=given.vault or empty)
        with Sourcebook(given.store, settings=settings, create=False) as book:
            anyio.run(measure, book, time.process_time if given.cpu else time.perf_counter)


if __name__ == "__main__":
    main()
