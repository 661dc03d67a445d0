"""Gives vectors to the chunks that lack one, under the model that made the corpus's others."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import vectors
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.view import View
from sourcebook.errors import ModelChangedError, ModelError, SourcebookError
from sourcebook.records import Progress

if TYPE_CHECKING:
    from sourcebook.backends.models.vectors import Embedder

BATCH = 64
"""Chunks a transaction: what a kill can cost."""
_PROBE = "A model that cannot embed this cannot embed anything."


def check_model(view: View, embedder: "Embedder") -> None:
    """Vectors of two models must never be compared, even when their sizes agree."""
    if view.model and view.model.fingerprint != embedder.fingerprint:
        now = embedder.name if embedder.name != view.model.name else f"a different {embedder.name}"
        raise ModelChangedError(
            f"The stored vectors were made by {view.model.name}, but the embedding model is now {now}. "
            "Run `sourcebook reindex` to re-embed with the new model, or set SOURCEBOOK_EMBEDDING_MODEL "
            "back. Nothing has been lost, and keyword search still works."
        )


def is_usable(corpus: Corpus, models: Models) -> bool:
    try:
        embedder = models.embedder()
        with corpus.read() as view:
            check_model(view, embedder)
        embedder.embed_passages([_PROBE])
    except ModelError:
        return False
    return True


def embed_pending(
    corpus: Corpus, models: Models, progress: Progress | None = None, span: vectors.Span | None = None
) -> int:
    """Returns how many texts the model was given. Loads no model when nothing is pending."""
    with corpus.read() as view:
        total = vectors.pending_count(view, span)
    done = embedded = 0
    while done < total:
        if progress:
            progress("Embedding", done, total)
        chunks, texts = embed_batch(corpus, models.embedder(), span)
        done = min(done + chunks, total) if chunks else total
        embedded += texts
    if progress and total:
        progress("Embedding", total, total)
    return embedded


def embed_batch(corpus: Corpus, embedder: "Embedder", span: vectors.Span | None = None) -> tuple[int, int]:
    """Embed the oldest pending chunks, holding no lock. Returns the chunks done and texts embedded."""
    with corpus.read() as view:
        check_model(view, embedder)
        chunk_ids, texts = vectors.pending(view, embedder.fingerprint, BATCH, span)
    if not chunk_ids:
        return 0, 0
    rows = list(embedder.embed_passages(list(texts.values()))) if texts else []
    made = {text_hash: row.astype("<f4").tobytes() for text_hash, row in zip(texts, rows, strict=True)}
    with corpus.write() as writer:
        check_model(writer, embedder)
        if writer.model_id is None:
            vectors.adopt_model(writer, embedder.name, embedder.fingerprint)
        vectors.attach(writer, chunk_ids, made)
    return len(chunk_ids), len(made)


class EmbedAlongside:
    """Embeds in a thread while an ingest is still reading files. `nudge` says that chunks have arrived."""

    def __init__(self, corpus: Corpus, models: Models) -> None:
        self._corpus, self._models = corpus, models
        self._arrived = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._arrived.set()
        self._thread.join()

    def nudge(self) -> None:
        self._arrived.set()

    def _run(self) -> None:
        # The caller finishes the backlog itself afterwards, and so meets and reports any lasting error.
        with suppress(SourcebookError):
            while self._arrived.wait() and not self._closing:
                self._arrived.clear()
                while not self._closing and self._has_backlog():
                    embed_batch(self._corpus, self._models.embedder())
                if self._closing:
                    return

    def _has_backlog(self) -> bool:
        with self._corpus.read() as view:
            return vectors.pending_count(view) > 0


def switch_model(corpus: Corpus, embedder: "Embedder") -> None:
    """Make `embedder` the corpus's model. Until it has embedded everything, the old vectors are kept."""
    embedder.embed_passages([_PROBE])
    with corpus.write() as writer:
        if writer.model and writer.model.fingerprint != embedder.fingerprint:
            vectors.adopt_model(writer, embedder.name, embedder.fingerprint)
