"""Tables come back whole and typed, whatever format and spelling they were saved in."""

import datetime

import docx
import openpyxl
import pytest
from support import office, pdfs

from sourcebook.text.tables import markdown_header, markdown_row


def add_table(book, header, *rows):
    """Cells are separated by semicolons."""
    book.put(
        "t", "\n".join([markdown_header(header.split(";")), *(markdown_row(row.split(";")) for row in rows)])
    )
    return book.tables()[0]


def add_column(book, *cells):
    return add_table(book, "Item;Value", *(f"item {chr(97 + at)};{cell}" for at, cell in enumerate(cells)))


def values(book, query):
    return [row[0] for row in book.sql(query).rows]


@pytest.mark.parametrize(
    ("cells", "unit", "expected"),
    [
        (["1,234.50", "$12", "(40)", "-$3.25", "", "n/a"], "$", [1234.5, 12, -40, -3.25, None, None]),
        (["1.234,50 €", "1.200 €", "0,5 €", "7,25 €-"], "€", [1234.5, 1200, 0.5, -7.25]),
        (["1 234,5", "12,125", "1'000"], "", [1234.5, 12.125, 1000]),
        (["12%", "0.5 %", "−3%"], "%", [12, 0.5, -3]),
        (["$1.5M", "$200k", "$3 billion"], "$", [1_500_000, 200_000, 3_000_000_000]),
        (["2 kg", "3 kg", "500 g"], "kg", [2, 3, 0.5]),
        (["25/12/2024", "01/02/2024", "3/4/24"], "", ["2024-12-25", "2024-02-01", "2024-04-03"]),
        (["12/25/2024", "01/02/2024 3:05 PM"], "", ["2024-12-25", "2024-01-02 15:05:00"]),
        (
            ["5 Mar 2024", "March 6th, 2024", "07-mar-24", "08.03.2024"],
            "",
            [f"2024-03-0{n}" for n in range(5, 9)],
        ),
        (["00742", "10115"], "", ["00742", "10115"]),
    ],
)
def test_cells_get_their_values(book, cells, unit, expected):
    table = add_column(book, *cells)
    assert (table.columns[1].unit, table.notes) == (unit, [])
    assert values(book, "SELECT Value FROM t") == expected


@pytest.mark.parametrize(
    ("cells", "kind", "doubt"),
    [
        (["01/02/2024", "03/04/2024"], "text", "may have the day or the month first"),
        (["$5", "€6"], "text", "mixes units ($, €)"),
        (["1,250", "2,500"], "number", "“1,250” is read as 1250"),
        (["1", "2", "3", "10-20"], "number", "“10-20” is not a number"),
    ],
)
def test_a_doubt_is_named(book, cells, kind, doubt):
    table = add_column(book, *cells)
    assert table.columns[1].type == kind
    assert doubt in table.notes[0] and doubt in book.sql("SELECT Value FROM t").notes[0]


@pytest.mark.parametrize(
    ("row", "is_total"),
    [
        ("Total;;999", True),
        ("Grand total (EUR):;;999", True),
        ("Sub-total;;999", True),
        ("Total due;;999", True),
        ("Total Spend;;999", True),
        ("Total Europe;;300", True),
        ("Total;All countries;300", True),
        ("Europe Total;;300", True),
        ("Summe;;300", True),
        (";;300", True),
        ("Average;;150", True),
        (";;450", False),
        ("Total Energies;France;300", False),
        ("TOTAL ENERGIES;;450", False),
        ("TotalEnergies;;300", False),
        ("Total;France;450", False),
    ],
)
def test_a_totals_row_is_told_from_a_name(book, row, is_total):
    table = add_table(book, "Vendor;Country;Spend", "Shell;UK;100", "Eni;Italy;200", row)
    assert table.row_count == (2 if is_total else 3)


def test_subtotals_add_up_their_group_and_the_last_total_every_row(book):
    add_table(
        book, "Item;n", "a;1", "b;2", "Total North;3", "c;10", "d;20", "Total South;30", "Total World;33"
    )
    assert values(book, "SELECT Item FROM t") == ["a", "b", "c", "d"]


def test_every_format_gives_the_same_table(book):
    rows = [["Part", "Price"], *([f"Valve {n}", f"{n}.50"] for n in range(1, 61))]
    word = docx.Document()
    for row, cells in zip(word.add_table(len(rows), 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    markdown = "| Part | Price |\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in rows[1:])
    files = {
        "a.docx": office.saved(word),
        "b.html": ("<table>" + "".join(f"<tr><td>{a}<td>{b}" for a, b in rows) + "</table>").encode(),
        "c.md": markdown.encode(),
        "d.pdf": pdfs.flowed(pdfs.table(rows, [200, 100])),
    }
    for name, data in files.items():
        book.add_bytes(name, data, embed=False)
    book.put("e", markdown, chunk_size=200)
    query = " UNION ALL ".join(f"SELECT COUNT(*), SUM(Price) FROM {name}" for name in "abcde")
    assert book.sql(query).rows == [[60, 1860]] * 5


def test_each_sheet_is_a_table_whose_rows_keep_their_place(book):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Q1 sales"
    for row in (
        ["Sales report"],
        [],
        ["Day", "Sold"],
        [datetime.date(2024, 1, 2), 5],
        [],
        [datetime.date(2024, 1, 3), 7],
    ):
        workbook.active.append(row)
    for row in (["Name", "Age"], ["Ana", 30], ["Ben", 40]):
        (workbook["People"] if "People" in workbook else workbook.create_sheet("People")).append(row)
    book.add_bytes("Book 1.xlsx", office.saved(workbook), embed=False)
    assert [(one.name, one.title) for one in book.tables()] == [
        ("book_1_q1_sales", "Sales report"),
        ("book_1_people", "People"),
    ]
    [[day, row, citation]] = book.sql("SELECT Day, _row, _citation FROM book_1_q1_sales WHERE Sold = 7").rows
    assert (day, row) == ("2024-01-03", 6) and "| 2024-01-03 | 7 |" in book.read(citation)[0].text


@pytest.mark.parametrize("long", [{0}, {1, 2}, {3}, {0, 1, 2, 3}])
def test_rows_too_long_for_a_passage_are_not_lost(book, long):
    notes = ["It leaked again. " * 130 + "End" if at in long else "Fine" for at in range(4)]
    lines = ["Site,Notes,Cost", *(f"Leeds,{note},{10**at}" for at, note in enumerate(notes))]
    book.add_bytes("t.csv", "\n".join(lines).encode(), embed=False)
    assert book.sql("SELECT Notes, Cost FROM t").rows == [[note, 10**at] for at, note in enumerate(notes)]


def test_passages_that_overlap_and_lack_the_header_are_joined(book):
    book.put("t", chunks=["| a | n |\n|---|---|\n| x | 1 |\n| y | 2 |", "| y | 2 |\n| z | 4 |"])
    assert values(book, "SELECT SUM(n) FROM t") == [7]


def test_a_row_that_was_cut_is_reported(book):
    book.put("t", f"| a | n |\n|---|---|\n| x | 1 |\n| {'word ' * 50}| 2 |\n| z | 4 |", chunk_size=100)
    [table] = book.tables()
    assert "are missing" in table.notes[0]


def test_tables_with_one_header_stay_apart_under_their_headings(book):
    table = "| a | n |\n|---|---|\n| x | {} |"
    book.put("order", f"# North\n\n{table.format(1)}\n\n# South\n\n{table.format(2)}")
    book.put("group", table.format(3))
    assert [one.name for one in book.tables()] == ["table_group", "order_north", "order_south"]


def test_dollars_with_a_comma_are_thousands_without_a_doubt(book):
    table = add_column(book, "$32,000", "$8,000")
    assert (values(book, "SELECT Value FROM t"), table.notes) == ([32000, 8000], [])


def test_an_accent_saved_apart_from_its_letter_equals_the_typed_one(book):
    add_column(book, "Cafe\u0301", "Caf\u00e9")
    assert values(book, "SELECT count(*) FROM t WHERE Value = 'Caf\u00e9'") == [2]
