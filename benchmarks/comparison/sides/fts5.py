"""SQLite FTS5, merged into one segment and memory-mapped, asked for any of the words that we search for."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from comparison.sides import common
from sourcebook.text.query import parse_query


def build(corpus: str, size: int, store: str) -> None:
    with closing(sqlite3.connect(Path(store, "chunks.sqlite3"))) as database, database:
        database.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, tokenize='porter unicode61')")
        for _, texts in common.chunks(corpus, size):
            database.executemany("INSERT INTO chunks VALUES (?)", zip(texts))
        database.execute("INSERT INTO chunks(chunks) VALUES ('optimize')")


def top(store: str, queries: list[str], **_: str) -> list[dict[str, Any]]:
    matches = {
        query: " OR ".join(f'"{word.text}"' for word in parse_query(query).searched) for query in queries
    }
    best = f"SELECT text FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT {common.TOP}"
    with closing(sqlite3.connect(Path(store, "chunks.sqlite3"))) as database:
        database.execute(f"PRAGMA mmap_size = {2**32}")
        return common.timed_searches(
            lambda query: [text for (text,) in database.execute(best, [matches[query]])], queries
        )
