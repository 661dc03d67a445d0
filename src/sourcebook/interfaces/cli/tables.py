"""Commands that treat the documents' tables as data: tables and sql."""

from typing import Annotated

import typer

from sourcebook.interfaces.cli import options
from sourcebook.interfaces.cli.inputs import open_book, read_text
from sourcebook.text.limits import DEFAULT_SQL_ROWS


def tables(
    doc_id: options.DocId = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """List the tables that `sql` can query, with their columns and a few values."""
    from sourcebook.interfaces.cli import output

    with open_book(store, namespace, collection) as book:
        found = book.tables(doc_id)
    if as_json:
        output.print_json(found)
        return
    if not found:
        output.warn("There are no tables. Add a file that has one, such as a CSV file or a workbook.")
    for table in found:
        output.say(f"{table.name}: {table.row_count:,} rows, from {table.citation}", "bold")
        for column in table.columns:
            kind = f"{column.type}, {column.unit}" if column.unit else column.type
            output.say(f"  {column.name} ({kind}): {'; '.join(map(str, column.examples))}")
        for note in table.notes:
            output.say(f"  {note}", "yellow")


def sql(
    query: Annotated[
        str, typer.Argument(metavar="QUERY|-", help="A SELECT statement; - reads standard input.")
    ],
    max_rows: Annotated[int, typer.Option(help="The most rows to show.")] = DEFAULT_SQL_ROWS,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Query the tables with read-only SQL."""
    from sourcebook.interfaces.cli import output

    with open_book(store, namespace, collection) as book:
        result = book.sql(read_text(query) if query == "-" else query, max_rows)
    if as_json:
        output.print_json(result)
        return
    output.print_table(result.columns, ([("" if v is None else v) for v in row] for row in result.rows))
    # These go to stderr, so that a pipe gets only the rows.
    for table in result.tables:
        output.warn(f"From {table.name}: {table.doc_id}, revision {table.revision}.", "dim")
    for note in (*result.notes, *(f"Gap ({gap.kind}) {gap.source}: {gap.message}" for gap in result.gaps)):
        output.warn(note)
    if result.truncated:
        output.warn(f"There are more than {max_rows:,} rows. Raise --max-rows, or narrow the query.")
