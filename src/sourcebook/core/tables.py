"""Lists and queries a corpus's tables, and completes the result's gaps."""

from dataclasses import replace

from sourcebook.core.gaps import RequestGaps
from sourcebook.core.services import Services
from sourcebook.records import SqlResult, TableInfo
from sourcebook.search.request import Within


def list_tables(services: Services, doc_id: str | None) -> list[TableInfo]:
    from sourcebook.answers.tables.catalog import TableCatalog

    services.wait_for_sync()
    catalog = TableCatalog(services.engine(), Within(doc_id=doc_id))
    if doc_id is not None:
        with services.corpus.read() as view:
            view.existing_document(doc_id)
    return [catalog.describe(name) for name in (*catalog.tables, *catalog.outdated)]


def query_tables(services: Services, query: str, max_rows: int) -> SqlResult:
    from sourcebook.answers.tables.catalog import TableCatalog
    from sourcebook.answers.tables.sql import run_sql, words_of

    gaps, engine = RequestGaps(services), services.engine()
    result = run_sql(TableCatalog(engine, Within(), words_of(query)), query, max_rows)
    return replace(
        result, gaps=gaps.of_documents([table.doc_id for table in result.tables], engine.changed_files())
    )
