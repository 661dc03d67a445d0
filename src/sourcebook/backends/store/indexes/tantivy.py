"""The tantivy index. It only proposes candidates; scores come from the catalog's live statistics."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from sourcebook.backends.store.indexes.local import LocalIndex
from sourcebook.backends.store.indexes.protocols import FLOAT32_ERROR, Candidates, KeywordSearcher
from sourcebook.backends.store.indexes.tail import Tail
from sourcebook.backends.store.indexes.tantivy_checks import check_segments
from sourcebook.backends.store.rows import Posting, Selection
from sourcebook.backends.store.view import View
from sourcebook.text.bm25 import K1, B
from sourcebook.text.terms import BREAK

# The marker is a document, so it commits atomically with the changes it stands for. No text has this term.
_MARKER_TERM = BREAK * 2
_MARKER_DOCUMENT = 0
_WRITER_BYTES = 64_000_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace")
    builder.add_text_field("facets", tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("document", indexed=True)
    builder.add_integer_field("chunk", fast=True)
    builder.add_boolean_field("any", indexed=True)
    return builder.build()


_SCHEMA = _schema()


class TantivySearcher(KeywordSearcher):
    """One commit of the index: every change up to `seq` and none after."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher
        [(marker_score, address)] = searcher.search(_term("terms", _MARKER_TERM), 1, count=False).hits
        self.seq = int(searcher.fast_field_values("chunk", [address])[0] or 0)
        # tantivy's statistics include deleted chunks and it does not expose them. The chunk count is that
        # of a term every chunk has; the mean length follows from the score of the one-term marker.
        self._size = searcher.doc_freq("any", True)
        saturation = self._idf(_MARKER_TERM) * (K1 + 1) / marker_score - 1
        self._mean_length = K1 * B / max(saturation - K1 * (1 - B), 1e-9)
        self.tail = Tail(self.seq)

    @property
    def dead_share(self) -> float:
        return 1 - self._searcher.num_docs / self._size

    def candidates(
        self,
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        """Return the best chunks, with bounds on their exact scores.

        Boosts replace tantivy's term weights with the live ones, and it rounds lengths down, so an exact
        score exceeds tantivy's by at most the ratio of the mean lengths.
        """
        scored = [self._weighted(term, weight) for term, weight in weights.items()]
        query = Query.boolean_query([(Occur.Should, clause) for clause in scored])
        required = [_phrase(phrase) for phrase in phrases]
        required += [Query.term_set_query(_SCHEMA, "facets", group) for group in selection.facets]
        if selection.documents is not None:
            required.append(Query.term_set_query(_SCHEMA, "document", list(selection.documents)))
        clauses = [(Occur.Must, Query.const_score_query(clause, 0)) for clause in required]
        if selection.without:
            clauses.append((Occur.MustNot, Query.term_set_query(_SCHEMA, "facets", selection.without)))
        if excluded := self.tail.changes(view):
            clauses.append((Occur.MustNot, Query.term_set_query(_SCHEMA, "document", list(excluded))))
        if clauses:
            query = Query.boolean_query([(Occur.Must, query), *clauses])
        result = self._searcher.search(query, min(limit, self._size))
        hits, matching = result.hits, result.count  # type: ignore[attr-defined]
        ids = self._searcher.fast_field_values("chunk", [address for _, address in hits])
        slack = max(1.0, view.mean_length / self._mean_length) * FLOAT32_ERROR
        bounds = [score * slack for score, _ in hits]
        return Candidates([int(chunk_id or 0) for chunk_id in ids], bounds, matching)

    def _weighted(self, term: str, weight: float) -> Query:
        if theirs := self._idf(term):
            return Query.boost_query(_term("terms", term), weight / theirs)
        return Query.const_score_query(_term("terms", term), weight * (K1 + 1))

    def _idf(self, term: str) -> float:
        """Return a term's weight rounded as tantivy rounds it, which is near zero for a very common term."""
        holding = self._searcher.doc_freq("terms", term)
        return math.log(_float32(1 + _float32((self._size - holding + 0.5) / (holding + 0.5))))


class TantivyIndex(LocalIndex):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._open: tuple[str, tantivy.Index] | None = None
        self._sound_files: set[tuple[str, str]] = set()
        self._pinned: tuple[set[tuple[str, str]], TantivySearcher] | None = None

    def pin(self) -> TantivySearcher | None:
        state = self.generations.current()
        if state is None:
            self._open = self._pinned = None
            return None
        folder = self.generations.folder / state["generation"]
        files = self._sound_files = check_segments(folder, self._sound_files)
        # Every commit adds a segment, so the same files are the same commit.
        if (pinned := self._pinned) and pinned[0] == files:
            return pinned[1]
        opened = self._open
        if opened is None or opened[0] != state["generation"]:
            opened = self._open = state["generation"], self._fresh(folder)
        opened[1].reload()
        pinned = self._pinned = files, TantivySearcher(opened[1].searcher())
        return pinned[1]

    def update(self, view: View, pinned: TantivySearcher | None) -> bool:
        state = self.generations.current()
        if state and pinned and pinned.dead_share < self.REBUILD_AT_DEAD_SHARE:
            folder = self.generations.folder / state["generation"]
            self._write(folder, view.changes(pinned.seq), view.postings_since(pinned.seq), view.seq)
        else:
            folder = self.generations.create()
            self._write(folder, (), view.postings_since(0), view.seq)
        self.generations.publish(folder, seq=view.seq)
        return True

    def _write(self, folder: Path, changed: Iterable[int], postings: Iterable[Posting], seq: int) -> None:
        # A fresh handle and a collection first: a long-lived handle leaks files between processes, and
        # the leftovers of a killed commit would jam the replay of its deletes.
        writer = self._fresh(folder).writer(_WRITER_BYTES, 1)
        writer.garbage_collect_files()
        for document_id in (_MARKER_DOCUMENT, *changed):
            writer.delete_documents_by_term("document", document_id)
        for posting in postings:
            writer.add_document(_document(posting.document_id, posting.id, posting.terms, posting.facets))
        writer.add_document(_document(_MARKER_DOCUMENT, seq, _MARKER_TERM, ""))
        writer.commit()
        writer.wait_merging_threads()

    @staticmethod
    def _fresh(folder: Path) -> tantivy.Index:
        index = tantivy.Index(_SCHEMA, str(folder))
        index.config_reader("manual")
        return index


def _document(document_id: int, chunk_id: int, terms: str, facets: str) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("document", document_id)
    document.add_integer("chunk", chunk_id)
    document.add_boolean("any", True)
    document.add_text("terms", terms)
    document.add_text("facets", facets)
    return document


def _float32(number: float) -> float:
    return array("f", [number])[0]


def _term(field: str, term: str) -> Query:
    return Query.term_query(_SCHEMA, field, term, index_option="freq")


def _phrase(terms: Sequence[str]) -> Query:
    return Query.phrase_query(_SCHEMA, "terms", list(terms)) if len(terms) > 1 else _term("terms", terms[0])
