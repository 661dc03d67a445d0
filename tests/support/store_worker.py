"""A process that rewrites its own pair of documents, and checks every search, until it is killed.

Usage: STORE NAME. It prints `ready`, waits for a line, then prints each version that it has committed.
"""

import sys
from collections import Counter
from itertools import count

from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus, migrations  # noqa: F401 (loaded before the race to create the store)

CHUNKS = 4


def versions(book, mode):
    """Each writer's version, after checking that its batch is there once and whole."""
    hits = book.search("beacon", 100, mode=mode).items
    found = Counter(tuple(hit.text.split()[1:3]) for hit in hits if hit.matched_terms)
    assert set(found.values()) <= {2 * CHUNKS}, f"torn batch: {found}"
    assert len(found) == len({name for name, _ in found}), f"replaced text: {found}"
    return {name: int(version) for name, version in found}


def main(store, name):
    # Small enough that most searches meet an index update.
    corpus.INDEX_FROM_CHUNKS, corpus.MAX_LAG = 4, 12
    print("ready", flush=True)
    sys.stdin.readline()
    book, seen = Sourcebook(store, embedder=Hashing()), {}
    for version in count(book.get(f"{name}-a").revision + 1):
        chunks = [f"beacon {name} {version} {part}" for part in range(CHUNKS)]
        book.put_many(
            {"doc_id": f"{name}-{half}", "chunks": chunks, "expected_revision": version - 1} for half in "ab"
        )
        book.put(f"{name}-gone", f"ghost{name}")
        book.delete(f"{name}-gone")
        print(version, flush=True)
        assert book.search(f"ghost{name}", mode="lexical", correct=False).items == []
        now = versions(book, "hybrid" if version % 2 else "lexical")
        assert now[name] == version
        assert all(now[other] >= seen[other] for other in seen), f"went back: {seen} then {now}"
        seen = now


if __name__ == "__main__":
    main(*sys.argv[1:])
