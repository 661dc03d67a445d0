"""`tables` and `sql`: what they see, what they refuse, and how they follow the documents."""

import pytest
from support.office import zipped
from support.sheets import ORDERS

from sourcebook import Sourcebook
from sourcebook.answers.tables import data_table, stored_table
from sourcebook.errors import ChangedFileError, NotFoundError, QueryError, TooLargeError
from sourcebook.text.limits import LIMITS

TOTAL = "SELECT SUM(Revenue) FROM orders"


def test_tables_are_listed_with_typed_columns_and_examples(office):
    [orders] = office.tables("orders.csv")
    assert (orders.name, orders.doc_id, orders.row_count) == ("orders", "orders.csv", 6)
    assert [
        (c.name, c.type, c.unit, c.examples) for c in orders.columns if c.name in ("Date", "Revenue")
    ] == [
        ("Date", "date", "", ["2024-01-15", "2024-02-20", "2024-03-05"]),
        ("Revenue", "number", "$", [2000, 1100.5, 220.1]),
    ]
    with pytest.raises(NotFoundError):
        office.tables("absent.csv")


def test_a_join_across_files_names_both_with_their_revisions(book):
    book.add_bytes("orders.csv", ORDERS.encode(), embed=False)
    for rep in ("Ana", "Ben"):
        book.put("reps", f"| Region | Rep |\n|---|---|\n| north | {rep} |")
    book.put("unused", "| a | b |\n|---|---|\n| 1 | 2 |")
    result = book.sql('SELECT Rep, SUM("Revenue") AS unused FROM orders JOIN reps USING (Region) GROUP BY 1')
    assert (result.columns, result.rows) == (["Rep", "unused"], [["Ben", 2220.1]])
    assert [(one.doc_id, one.revision) for one in result.tables] == [
        (name, book.get(name).revision) for name in ("orders.csv", "reps")
    ]


def test_a_query_finds_each_table_under_the_name_that_the_list_gives(book):
    def table(number):
        return f"| n | m{number} |\n|---|---|\n| {number} | 1 |"

    book.put("sales.md", "\n\nAnd then:\n\n".join(map(table, range(3))))
    book.put("team.md", f"# North\n\n{table(3)}\n\n# South\n\n{table(4)}")
    names = ["sales 2.md", "a/Café.md", "b/cafe.md", "2024.md", "order.md", "team_north.md", "---", "x" * 70]
    for number, name in enumerate(names, 5):
        book.put(name, table(number))
    listed = book.tables()
    assert len(listed) == 13
    for one in listed:
        assert book.sql(f"SELECT n FROM [{one.name}]").rows == [one.columns[0].examples]


def test_a_query_reads_no_other_document(book, monkeypatch):
    read = []
    extract = stored_table.extract_tables
    monkeypatch.setattr(stored_table, "extract_tables", lambda texts: read.append(texts) or extract(texts))
    for name in ("orders", "staff", "ordered"):
        book.put(name, f"| {name} | n |\n|---|---|\n| a | 1 |")
    assert (book.sql("SELECT n FROM orders").rows, len(read)) == ([[1]], 1)
    with pytest.raises(QueryError, match="Other tables: ordered, staff"):
        book.sql("SELECT m FROM orders")


def test_rows_of_any_width_and_markup_keep_their_columns(book, monkeypatch):
    monkeypatch.setattr(data_table, "_ROWS_AT_ONCE", 2)
    rows = ["| a | 1 |", "| b | 2 |", "  | c | 3 | x |  ", "| d\\|e | **4** |", "| 5 | 5 | y |", "| f |"]
    book.put("t", chunks=["\n".join(["| k | n |", "|---|---|", *rows])])
    assert book.sql("SELECT * FROM t").rows == [
        *(["a", 1, None], ["b", 2, None], ["c", 3, "x"]),
        *(["d|e", 4, None], ["5", 5, "y"], ["f", None, None]),
    ]


def test_lines_of_bars_without_a_cell_are_an_empty_table(book):
    book.put("t", "|\\|\n|\\|\n\nA | b | c.")
    assert [one.row_count for one in book.tables()] == [0]


def test_a_sheet_inside_an_archive_is_a_sheet(book):
    book.add_bytes("all.zip", zipped({"orders.csv": ORDERS}), embed=False)
    assert book.ask("How many rows are there?").value == 6


def test_whole_numbers_divide_exactly_and_rows_are_limited(office):
    result = office.sql("SELECT Units / 2 FROM orders", max_rows=2)
    assert (result.rows, result.truncated) == ([[1], [2.5]], True)


@pytest.mark.parametrize("query", ["SELECT Revenu FROM orders", 'SELECT SUM("Revenu") FROM orders'])
def test_a_bad_query_gets_the_reason_and_the_columns(office, query):
    with pytest.raises(QueryError, match=r'no such column: Revenu\..*"Revenue"'):
        office.sql(query)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "SELECT 1; DROP TABLE orders",
        "ATTACH '{file}' AS other",
        "VACUUM INTO '{file}'",
        "PRAGMA database_list",
        "SELECT load_extension('{file}')",
        "SELECT * FROM chunks",
    ],
)
def test_only_the_tables_can_be_read(office, tmp_path, query):
    with pytest.raises(QueryError):
        office.sql(query.format(file=tmp_path / "other.db"))
    assert list(tmp_path.iterdir()) == []


def test_time_and_memory_are_limited(office, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    monkeypatch.setitem(LIMITS, "sql_memory_mb", 8)
    with pytest.raises(TooLargeError, match="over 8 MB"):
        office.sql(endless.format("hex(zeroblob(50000)) || i") + " ORDER BY 1")
    monkeypatch.setitem(LIMITS, "sql_seconds", 0.2)
    with pytest.raises(TooLargeError, match=r"over 0\.2 seconds"):
        office.sql(endless.format("COUNT(*)"))


def test_other_corpora_and_folders_are_out_of_sight(book, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "orders.csv").write_text(ORDERS)
        book.add(tmp_path / name, embed=False)
    assert [one.name for one in book.tables()] == ["orders_a_csv", "orders_b_csv"]
    assert [(one.name, one.doc_id) for one in book.focus(tmp_path / "b").tables()] == [
        ("orders", "b/orders.csv")
    ]
    for other in (book.namespace("other"), book.collection("other"), book.scope("session", session_id="1")):
        with pytest.raises(QueryError, match="There are no tables"):
            other.sql("SELECT * FROM orders_a_csv")


def test_an_edited_file_gives_the_new_total_or_none(book, tmp_path):
    file = tmp_path / "orders.csv"
    file.write_text(ORDERS)
    book.add(file, embed=False)
    assert book.sql(TOTAL).rows == [[7420.6]]
    file.write_text(ORDERS.replace("$220.10", "$920.10") + "\n")
    with pytest.raises(ChangedFileError):
        book.handle(reread=False).sql(TOTAL)
    assert book.sql(TOTAL).rows == [[8120.6]]


def test_a_delete_by_another_handle_is_seen_and_no_file_holds_a_cell(book):
    book.add_bytes("orders.csv", ORDERS.encode(), embed=False)
    assert book.tables()
    with Sourcebook(book.path) as other:
        other.delete("orders.csv")
    assert book.tables() == []
    assert [file for file in book.path.rglob("*") if file.is_file() and b"Globex" in file.read_bytes()] == []


def test_columns_past_the_limit_are_left_out_with_a_note(book, monkeypatch):
    monkeypatch.setattr(data_table, "MAX_COLUMNS", 2)
    book.put("wide", "| a | b | c |\n|---|---|---|\n| 1 | 2 | 3 |")
    result = book.sql("SELECT * FROM wide")
    assert (result.rows, result.notes) == ([[1, 2]], ["wide: Only the first 2 columns can be queried."])
