"""Embeds the chunks that have no vector yet. Searches, ingests, syncs and jobs only choose when."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import vectors
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.patience import without_waiting
from sourcebook.backends.store.rows import prefix_of
from sourcebook.errors import ModelError, SourcebookError, StoreError
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.records import Progress
from sourcebook.search.model_check import check_model

BATCH = 64
"""Chunks in one transaction, and so the most work that a killed process loses."""
SMALL_BACKLOG = 256
"""A search embeds up to this many pending chunks before it runs. More are reported as a gap."""
PORTION = 1000
"""A question about a folder waits for this many chunks at most, which take a few seconds."""
_PROBE = "A model that cannot embed this cannot embed anything."


@dataclass(frozen=True, slots=True)
class EmbeddingBacklog:
    """The chunks of one corpus that wait for a vector. A `span` limits a method to a range of chunk ids."""

    corpus: Corpus
    models: Models
    progress: Progress | None = None

    def size(self, span: vectors.IdRange | None = None) -> int:
        with self.corpus.read() as view:
            return vectors.pending_count(view, span)

    def embed(
        self,
        span: vectors.IdRange | None = None,
        may_continue: Callable[[], bool] = lambda: True,
        limit: int | None = None,
    ) -> int:
        """Embed what is pending now, or about `limit` chunks. Return how many texts the model was given.

        `may_continue` is asked before each batch. No model is loaded when nothing is pending.
        """
        total = min(self.size(span), limit or sys.maxsize)
        done = embedded = 0
        while done < total and may_continue():
            if self.progress:
                self.progress("Embedding", done, total)
            chunks, texts = self._embed_batch(span)
            done = min(done + chunks, total) if chunks else total
            embedded += texts
        if self.progress and total:
            self.progress("Embedding", done, total)
        return embedded

    def embed_if_small(self, span: vectors.IdRange | None) -> None:
        """Embed a backlog that is small enough for a search to wait for, without reporting progress."""
        if 0 < self.size(span) <= SMALL_BACKLOG:
            # If the store is busy, full or read-only, the backlog stays and is a gap.
            with suppress(StoreError), without_waiting(self.corpus.database):
                replace(self, progress=None).embed(span)

    def embed_portion(self, folder: PathLike, *, is_new: bool) -> None:
        """Embed what a question about a folder should wait for.

        That is all of a small backlog. Of a large one it is a portion, so that asking alone gets it done,
        or nothing if the folder `is_new`, since the first answer has already waited for the reading.
        """
        with self.corpus.read() as view:
            backlog = vectors.backlog_of(view, view.document_ids(None, prefix_of(resolve(folder))))
        if backlog.size and not (is_new and backlog.size > PORTION):
            with suppress(ModelError):  # The question meets the same error, and reports it.
                self.embed(backlog.span, limit=PORTION)

    @contextmanager
    def in_background(self) -> Iterator[Callable[[], None]]:
        """Embed in a thread while the block runs. Yield a function to call when chunks have been written."""
        written, closing = threading.Event(), threading.Event()

        def run() -> None:
            # The caller finishes the backlog afterwards, and so meets and reports any lasting error.
            with suppress(SourcebookError):
                while not closing.is_set() and written.wait() and not closing.is_set():
                    written.clear()
                    replace(self, progress=None).embed(may_continue=lambda: not closing.is_set())

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            yield written.set
        finally:
            closing.set()
            written.set()
            thread.join()

    def switch_model(self) -> None:
        """Embed everything with the configured model. The old vectors stay until that has succeeded."""
        embedder = self.models.embedder()
        embedder.embed_passages([_PROBE])
        with self.corpus.write() as writer:
            if writer.model and writer.model.fingerprint != embedder.fingerprint:
                vectors.adopt_model(writer, embedder.name, embedder.fingerprint)
        self.embed()
        with self.corpus.write() as writer:
            vectors.drop_unused(writer, keep_model=self.models.rescorer_name)

    def is_model_usable(self) -> bool:
        """Return whether the model works at all, which tells a bad model from a bad text."""
        try:
            embedder = self.models.embedder()
            with self.corpus.read() as view:
                check_model(view, embedder)
            embedder.embed_passages([_PROBE])
        except ModelError:
            return False
        return True

    def _embed_batch(self, span: vectors.IdRange | None) -> tuple[int, int]:
        """Embed the oldest pending chunks, holding no lock. Return the counts of chunks and of new texts."""
        embedder = self.models.embedder()
        with self.corpus.read() as view:
            check_model(view, embedder)
            # Only the default model is known to rank condensed passages as well as whole ones.
            chunk_ids, texts = vectors.pending(
                view, embedder.fingerprint, BATCH, span, condensed=self.models.has_default_embedder
            )
        if not chunk_ids:
            return 0, 0
        rows = list(embedder.embed_passages(list(texts.values()))) if texts else []
        made = {text_hash: row.astype("<f4").tobytes() for text_hash, row in zip(texts, rows, strict=True)}
        with self.corpus.write() as writer:
            check_model(writer, embedder)
            if writer.model_id is None:
                vectors.adopt_model(writer, embedder.name, embedder.fingerprint)
            vectors.attach(writer, chunk_ids, made)
        return len(chunk_ids), len(made)
