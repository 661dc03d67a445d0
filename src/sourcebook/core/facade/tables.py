"""The facade's methods that treat the documents' tables as data."""

from sourcebook.core import tables
from sourcebook.core.facade.handles import HandleMethods
from sourcebook.records import SqlResult, TableInfo
from sourcebook.text.limits import DEFAULT_SQL_ROWS


class TableMethods(HandleMethods):
    def tables(self, doc_id: str | None = None) -> list[TableInfo]:
        """Return the tables that `sql` can query, with their typed columns and a few values.

        Args:
            doc_id: Only the tables of this document.
        """
        return tables.list_tables(self.services, doc_id)

    def sql(self, query: str, max_rows: int = DEFAULT_SQL_ROWS) -> SqlResult:
        """Run a query over the tables. A query that SQLite refuses raises `QueryError`.

        Args:
            query: One SELECT statement, in SQLite's dialect.
            max_rows: The most rows to return. The result says whether there were more.
        """
        return tables.query_tables(self.services, query, max_rows)
