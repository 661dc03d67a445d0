"""The tables that one request may see, under the names that SQL knows them by."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from sourcebook.answers.tables.data_table import tidy, unique_names
from sourcebook.answers.tables.engine import is_plain_name
from sourcebook.answers.tables.stored_table import SHEET_FORMATS, StoredTable, file_name_of, tables_of
from sourcebook.backends.store import sources
from sourcebook.backends.store.document_names import documents_named, holders_of
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.table_text import documents_with_tables
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.records import TableColumn, TableInfo, TableSource
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within
from sourcebook.search.selection import selection_of
from sourcebook.text.cells import plain_cell
from sourcebook.text.passages import citation_of
from sourcebook.text.terms import fold

EXAMPLES = 3
MAX_EXAMPLE_CHARS = 80
MAX_NAME_CHARS = 60
MANY_SHEETS = 100
"""Among more files than this, picking some saves nothing."""

OUT_OF_DATE = "Its file has changed and could not be read again. Run `sourcebook sync`."

_WORD = re.compile(r"[^\W_]+")


class TableCatalog:
    """Creating it reads the changed files among the tables' again, as a search does for its hits.

    Given the `words` of a query, it holds the tables that they may name, and reads no other document.
    """

    def __init__(self, engine: Engine, within: Within, words: Iterable[str] | None = None) -> None:
        self.corpus, self._engine, self._within = engine.corpus, engine, within
        self._prefixes = None if words is None else {prefix for word in words for prefix in _prefixes(word)}
        self.tables, files = self._read(within)
        if engine.freshness and engine.freshness.check(files):
            self.tables, _ = self._read(within)
        withheld = engine.freshness.withheld if engine.freshness else {}
        self.outdated = {name: table for name, table in self.tables.items() if table.source in withheld}
        """The tables that must not be used, because their files have changed."""
        self.tables = {name: table for name, table in self.tables.items() if name not in self.outdated}

    @classmethod
    def of_sheets_and(cls, engine: Engine, within: Within, doc_ids: set[str]) -> "TableCatalog":
        """Hold every sheet, and the tables of these documents. A manual's other tables are not parsed."""

        def sheets() -> frozenset[str]:
            with engine.corpus.read() as view:
                return holders_of(view, engine.corpus.database.cache, SHEET_FORMATS)

        if len(sheets()) > MANY_SHEETS:
            return cls(engine, within)
        first = cls(engine, within, map(_file_slug, sheets() | doc_ids))
        # That may have found a sheet renamed, and only a whole name shows which files compete for it.
        return cls(engine, within, [*map(_file_slug, sheets() | doc_ids), *first.tables])

    def whole(self) -> "TableCatalog":
        return self if self._prefixes is None else TableCatalog(self._engine, self._within)

    def describe(self, name: str) -> TableInfo:
        table = self.tables.get(name) or self.outdated[name]
        title = table.written.caption[:200] or table.written.heading
        known = (name, table.doc_id, table.revision, citation_of(table.doc_id, table.ordinals.start))
        if name in self.outdated:
            return TableInfo(*known, "", 0, [], [OUT_OF_DATE])
        data, columns = table.data, []
        for column in data.columns:
            values = list(dict.fromkeys(column.values.values()))[:EXAMPLES]
            examples = [
                value[:MAX_EXAMPLE_CHARS] if isinstance(value, str) else tidy(value) for value in values
            ]
            columns.append(TableColumn(column.name, column.type, column.unit, examples))
        doubts = [column.doubt for column in data.columns if column.doubt]
        return TableInfo(*known, title, len(data.rows), columns, [*data.notes(), *doubts])

    def source_of(self, name: str) -> TableSource:
        table = self.tables[name]
        return TableSource(
            name, table.doc_id, table.revision, citation_of(table.doc_id, table.ordinals.start)
        )

    def _read(self, within: Within) -> tuple[dict[str, StoredTable], list[sources.Source]]:
        with self.corpus.read() as view:
            by_document = {row.id: tables_of(self.corpus, view, row) for row in self._documents(view)}
            everything = [table for tables in by_document.values() for table in tables]
            # A table has the same name whichever part of the corpus is asked for.
            named = dict(zip(everything, _names(everything), strict=True))
            tables = {named[table]: table for table in _selected(view, within, by_document)}
            files = sources.named(view, {table.source for table in tables.values() if table.source})
        return tables, list(files.values())

    def _documents(self, view: View) -> list[AnyRow]:
        cache = self.corpus.database.cache
        if self._prefixes is None:
            return documents_with_tables(view, cache)
        return documents_named(view, cache, _prefixes_of_file, self._prefixes)


def _selected(view: View, within: Within, by_document: dict[int, list[StoredTable]]) -> list[StoredTable]:
    """Return the tables of which every passage is within the part of the corpus that was asked for."""
    selection = selection_of(view, within) & Selection(documents=frozenset(by_document))
    documents = selection.documents or ()
    tables = [table for document, own in by_document.items() if document in documents for table in own]
    if not selection.tests_chunks:
        return tables
    passages = set(view.selected_ids(selection))
    return [table for table in tables if passages.issuperset(table.passage_ids)]


def _names(tables: Sequence[StoredTable]) -> list[str]:
    """Name each table for its file, and for its sheet, heading or folder too where that is needed."""
    in_document = Counter(table.doc_id for table in tables)
    files = {table.doc_id: _slug(table.file_name) for table in tables}
    with_name = Counter(files.values())
    names = []
    for table in tables:
        path, parts = PurePosixPath(table.doc_id), [files[table.doc_id]]
        if with_name[parts[0]] > 1:
            parts += [path.parent.name, path.suffix]
        if in_document[table.doc_id] > 1:
            parts.append(plain_cell(table.written.heading))
        name = _slug(" ".join(parts))
        names.append(name if is_plain_name(name) else f"table_{name}".rstrip("_"))
    return unique_names(names)


def _prefixes_of_file(doc_id: str) -> set[str]:
    """Return how the names of a document's tables begin, and the series of names that it has a place in."""
    slug = _file_slug(doc_id)
    return {slug, _series(slug)}


def _prefixes(name: str) -> Iterator[str]:
    """Yield one prefix, at least, of each file that has this table or decides which table has its name."""
    for bare in (name, name.removeprefix("table_")):
        parts = bare.split("_", MAX_NAME_CHARS)
        yield from ("_".join(parts[:count]) for count in range(len(parts) + 1))
        yield _series(bare)


def _series(name: str) -> str:
    """With a sales_2.csv, the second table of sales.xlsx may be sales_3. Both are in the series `sales_#`."""
    head, _, last = name.rpartition("_")
    return f"{head}_#" if head and last.isdigit() else name


def _file_slug(doc_id: str) -> str:
    return _slug(file_name_of(doc_id))


def _slug(text: str) -> str:
    return "_".join(_WORD.findall(fold(text)))[:MAX_NAME_CHARS].rstrip("_")
