"""The tables of one stored document. They are derived from its passages on first use, and kept in memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath

from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.extraction import PassageText, WrittenTable, extract_tables
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import UPLOAD_PREFIX, Passage
from sourcebook.backends.store.table_text import passage_texts
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import ChangedFileError
from sourcebook.records import Hit
from sourcebook.text.tables import split_row

SHEET_FORMATS = frozenset({"csv", "tsv", "xlsx", "xlsm", "xlsb", "xls", "ods", "spreadsheetml"})
SAMPLE_ROWS = 20
SENTENCE_WORDS = 8
TYPED_GROWTH = 4
"""Typed columns take about this many times the memory of the rows as text."""


class StoredTable:
    """One table in one revision of a document. Its columns are typed when `data` is first read."""

    def __init__(
        self, document: AnyRow, written: WrittenTable, passage_ids: Sequence[int], grow: Callable[[int], None]
    ) -> None:
        self._grow = grow
        self.size = sum(map(len, written.rows.texts))
        self.doc_id: str = document.doc_id
        self.revision: int = document.revision
        self.source: str | None = document.source
        self.written = written
        # A sheet inside an archive or a mail stands under a heading with its file's name.
        suffixes = (PurePosixPath(name.lower()).suffix[1:] for name in (self.doc_id, *written.headings))
        self.is_sheet = document.format in SHEET_FORMATS or not SHEET_FORMATS.isdisjoint(suffixes)
        self.ordinals = range(written.rows[0].passage, written.rows[-1].passage + 1)
        self.passage_ids = passage_ids[self.ordinals.start : self.ordinals.stop]

    @property
    def file_name(self) -> str:
        return file_name_of(self.doc_id)

    @cached_property
    def has_prose(self) -> bool:
        """Whether some cells are sentences, as in a list of questions and answers."""
        cells = (cell for row in self.written.rows[:SAMPLE_ROWS] for cell in split_row(row.text))
        return any(len(cell.split()) >= SENTENCE_WORDS for cell in cells)

    @cached_property
    def data(self) -> DataTable:
        self._grow(TYPED_GROWTH * self.size)
        return DataTable(self.written, self.file_name, is_sheet=self.is_sheet)

    def passages(self, corpus: Corpus, ordinals: Iterable[int]) -> dict[int, Passage]:
        """Return some of the table's passages, by ordinal."""
        ids = [self.passage_ids[ordinal - self.ordinals.start] for ordinal in dict.fromkeys(ordinals)]
        with corpus.read() as view:
            row = view.document(self.doc_id)
            if row is None or row.revision != self.revision:
                raise ChangedFileError(f"{self.doc_id!r} changed while its table was read. Try again.")
            return {passage.ordinal: passage for passage in view.passages(ids)}


def file_name_of(doc_id: str) -> str:
    """Return the last part of a document's id, without its extension."""
    name = doc_id.removeprefix(UPLOAD_PREFIX).rstrip("/").rpartition("/")[2]
    return name.rpartition(".")[0] or name


def tables_of(corpus: Corpus, view: View, document: AnyRow) -> list[StoredTable]:
    """Return a document's tables as of the view's snapshot."""
    cache = corpus.database.cache
    seq, tables = cache.get(corpus.key, document.id) or (None, [])
    if seq != document.seq or any(table.source != document.source for table in tables):
        passages = passage_texts(view, document)
        texts = [PassageText(one.text, tuple(one.headings), one.page) for one in passages]
        ids, grow = [one.id for one in passages], partial(cache.grow, corpus.key, document.id)
        tables = [StoredTable(document, written, ids, grow) for written in extract_tables(texts)]
        cache.put(corpus.key, document.id, (document.seq, tables), sum(one.size for one in tables) + 1)
    found: list[StoredTable] = tables
    return found


@dataclass(frozen=True)
class CitedTables:
    """Called, it returns the whole tables of which a passage holds a part, if the corpus still has it."""

    corpus: Corpus
    doc_id: str
    revision: int
    """It keeps two revisions apart where the gate caches passages, since other rows may have changed."""
    ordinal: int
    text: str

    @classmethod
    def of(cls, corpus: Corpus, hit: Hit) -> "CitedTables":
        return cls(corpus, hit.doc_id, hit.revision, hit.ordinal, hit.text)

    def __call__(self) -> list[DataTable]:
        with self.corpus.read() as view:
            document = view.document(self.doc_id)
            stored = [one.chunk.text for one in view.passages_of(self.doc_id, self.ordinal, self.ordinal)]
            tables = tables_of(self.corpus, view, document) if document and stored == [self.text] else []
        return [table.data for table in tables if self.ordinal in table.ordinals and table.written.header]
