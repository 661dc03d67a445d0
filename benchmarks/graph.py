"""Times the graph tools over stdio. Usage: python benchmarks/graph.py STORE [--vault DIR]

Without --vault, the store is compiled into a temporary folder first.
"""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import time

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.queries import graph_index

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


async def measure(store: str, root: str, graph: Graph) -> None:
    arguments = [
        "-m",
        "sourcebook",
        "mcp",
        "--tools",
        "vault",
        "--read-only",
        "--store",
        store,
        "--root",
        root,
    ]
    async with Client(stdio_client(StdioServerParameters(command=sys.executable, args=arguments))) as client:

        async def timed(tool: str, arguments: dict[str, str]) -> float:
            start = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return (time.perf_counter() - start) * 1000

        await client.list_tools()
        first = await timed("query_graph", {"question": graph.communities[0].label})
        for tool, calls in calls_on(graph).items():
            times = [await timed(tool, arguments) for arguments in calls]
            print(f"| `{tool}` | {statistics.median(times):.0f} | {max(times):.0f} |")
        print(f"| The first call, which reads the graph | {first:.0f} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--vault", help="A folder where the store is compiled already.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty:
        root = given.vault or empty
        with Sourcebook(given.store, create=False) as book:
            graph = graph_index(Vault(book, root)).graph
        gc.freeze()  # Or this process's own copy of the graph adds pauses to the times.
        anyio.run(measure, given.store, root, graph)


if __name__ == "__main__":
    main()
