"""A process that writes, searches and compiles until it is killed, and shows which phase it is in."""

import time
from contextlib import contextmanager
from itertools import count
from random import Random

from sqlalchemy.engine.default import DefaultDialect
from support.embedders import Hashing
from torture.children import context
from torture.history import WRITERS, History

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus, migrations
from sourcebook.backends.store.indexes.int8 import Int8Index
from sourcebook.backends.store.indexes.inverted import InvertedIndex
from sourcebook.backends.store.sqlite import Sqlite
from sourcebook.vault import Vault
from sourcebook.vault.compiler import pipeline

MODES = ("lexical", "semantic", "hybrid")
PHASES = ("migration", "write", "commit", "keyword index", "vector index", "compile", "publish")
_FUNCTIONS = {
    "migration": (migrations, "upgrade"),
    "commit": (DefaultDialect, "do_commit"),
    "keyword index": (InvertedIndex, "update"),
    "vector index": (Int8Index, "update"),
    "compile": (pipeline, "build_wiki"),
    "publish": (pipeline, "publish"),
}


class Board:
    """Memory that the processes share without locks, so that a kill leaves it as it stood."""

    def __init__(self):
        self.acknowledged = context.RawArray("q", len(WRITERS))
        self.inside = {phase: context.RawArray("b", len(WRITERS)) for phase in PHASES}
        self.seconds = {phase: context.RawValue("d", 0.02) for phase in PHASES}
        """How long each phase last took."""
        self.compiles_wanted = context.RawValue("b")

    @contextmanager
    def showing(self, phase, slot):
        start, self.inside[phase][slot] = time.monotonic(), True
        try:
            yield
        finally:
            self.inside[phase][slot] = False
        self.seconds[phase].value = time.monotonic() - start


def open_book(home):
    return Sourcebook(home / "store", collection="torture", embedder=Hashing())


def work(home, seed, slot, board):
    _show_phases(board, slot)
    # Small enough that most searches meet an index update.
    corpus.INDEX_FROM_CHUNKS, corpus.MAX_LAG = 4, 12
    book, history = open_book(home), History(seed)
    for number in count(board.acknowledged[slot] + 1):
        random = Random(f"{seed} {slot} {number}")
        _take(book, history.step(WRITERS[slot], number), random)
        board.acknowledged[slot] = number
        history.check_search(book, random.choice(MODES), board.acknowledged)
        if board.compiles_wanted.value and random.random() < 0.5:
            pipeline.compile_vault(Vault(book, home / "vault"))


def _take(book, step, random):
    doc_id, passages = next(iter(step.items()))
    if passages:
        book.put_many({"doc_id": doc_id, "chunks": chunks} for doc_id, chunks in step.items())
    elif random.random() < 0.2:
        book.remove([doc_id])  # Also rebuilds the indexes, and empties the write-ahead log.
    else:
        book.delete(doc_id)


def _show_phases(board, slot):
    for phase, (owner, name) in _FUNCTIONS.items():
        setattr(owner, name, board.showing(phase, slot)(getattr(owner, name)))
    transaction = Sqlite.write

    @contextmanager
    def write(database):
        with transaction(database) as connection, board.showing("write", slot):
            yield connection

    Sqlite.write = write
