"""Gives passages their vectors from the slower embedding model, and keeps those in the store.

A vector is the same whether it was stored or is computed now, so the store changes speed and never results.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sourcebook.backends.store import rescoring_vectors
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.database import Database, batches
from sourcebook.backends.store.rows import Passage
from sourcebook.errors import StoreError
from sourcebook.text.passages import model_text

if TYPE_CHECKING:
    from sourcebook.backends.models.embedding import Rescorer

SAVE_WAIT_SECONDS = 0.1
"""A search waits this long for its new vectors to be stored, and so never for a slow writer."""
FILL_BATCH = 32
_saving: WeakKeyDictionary[Database, threading.Lock] = WeakKeyDictionary()
"""Held while a search's vectors wait to be stored, so that searches do not queue up behind a writer."""


def cosines(
    corpus: Corpus, rescorer: "Rescorer", query: str, passages: Sequence[Passage], *, may_write: bool
) -> list[float]:
    with corpus.read() as view:
        known = rescoring_vectors.stored(view, rescorer.fingerprint, [passage.id for passage in passages])
    if made := _embedded(rescorer, [passage for passage in passages if passage.id not in known]):
        known |= made
        if may_write:
            _try_to_save(corpus, rescorer, made)
    return rescorer.cosines(query, [known[passage.id] for passage in passages])


def fill(corpus: Corpus, rescorer: "Rescorer", may_continue: Callable[[], bool]) -> None:
    """Store the vectors that the corpus lacks. They are made one at a time, which takes one core."""
    with corpus.read() as view:
        lacking = rescoring_vectors.lacking(view, rescorer.fingerprint)
    for batch in batches(lacking, FILL_BATCH):
        with corpus.read() as view:
            passages = view.passages([posting.id for posting in view.postings(batch)])
        made: dict[int, bytes] = {}
        for passage in passages:
            if not may_continue():
                return
            made |= _embedded(rescorer, [passage])
        _save(corpus, rescorer, made)


def _embedded(rescorer: "Rescorer", passages: Sequence[Passage]) -> dict[int, bytes]:
    texts = [model_text(one.stated_title, one.chunk.headings, one.chunk.text) for one in passages]
    return {passage.id: vector for passage, vector in zip(passages, rescorer.embed(texts), strict=True)}


def _save(corpus: Corpus, rescorer: "Rescorer", made: Mapping[int, bytes]) -> None:
    with corpus.write() as writer:
        rescoring_vectors.save(writer, rescorer.name, rescorer.fingerprint, made)


def _try_to_save(corpus: Corpus, rescorer: "Rescorer", made: Mapping[int, bytes]) -> None:
    """Vectors that are not stored now are stored by the next search that needs them."""
    turn = _saving.setdefault(corpus.database, threading.Lock())

    def save() -> None:
        try:
            with suppress(StoreError):  # The disk is full or read-only, or a writer kept the store.
                _save(corpus, rescorer, made)
        finally:
            turn.release()

    if turn.acquire(blocking=False):
        thread = threading.Thread(target=save, name="sourcebook-saving", daemon=True)
        thread.start()
        thread.join(SAVE_WAIT_SECONDS)
