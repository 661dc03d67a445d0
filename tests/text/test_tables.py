import random

import pytest

from sourcebook import Sourcebook
from sourcebook.text.cells import cell_value
from sourcebook.text.splitting import chunk_text
from sourcebook.text.tables import find_tables, markdown_header, markdown_row, tables_in


def test_cells_survive_markdown_and_rows_know_their_place():
    cells = ("a|b", "", "€ 5")
    text = (
        f"Fees:\n\n{markdown_header(('x', 'y', 'z'))}\n{markdown_row(cells)}\n\n```\n| a |\n|---|\n| 1 |\n```"
    )
    [found] = tables_in(text)
    [row] = found.rows
    assert (found.header, row.cells, text[row.start : row.end]) == (
        ("x", "y", "z"),
        cells,
        "| a\\|b |  | € 5 |",
    )


def test_the_parts_of_a_table_are_joined_across_passages():
    first, second = find_tables(["| a |\n|---|\n| 1 |", "| a |\n|---|\n| 2 |\n\n| b |\n|---|\n| 3 |"])
    assert [(row.cells, row.passage) for row in first.rows] == [(("1",), 0), (("2",), 1)]
    assert second.header == ("b",)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$ (1,200)", ("dollars", -1200)),
        ("2 hours", ("time", 7200)),
        ("3 March 2031", ("date", 20310303)),
        ("7 (approved)", ("number", 7)),
        ("3/4/2027", None),
        ("5 to 7", None),
    ],
)
def test_a_cell_has_one_value_or_none(cell, value):
    assert cell_value(cell) == value


@pytest.mark.parametrize("seed", range(20))
def test_cutting_a_table_keeps_each_row_once_and_under_its_header(seed):
    draw = random.Random(seed)
    size = draw.randint(60, 400)
    rows = [f"| item {n} | {'word ' * draw.choice([1, 2, 3, 100])}|" for n in range(40)]
    text = "\n".join(
        ["Prices follow. " * draw.randint(0, 30), "", "| Item | Note |", "|---|---|", *rows, "", "End."]
    )
    chunks = chunk_text(text, size)
    assert max(map(len, chunks)) <= size
    assert set(" ".join(chunks).split()) == set(text.split())
    found = [row.text for chunk in chunks for part in tables_in(chunk) for row in part.rows]
    assert found == [row for row in rows if len(row) < 60]


def test_put_repeats_a_long_tables_header_and_locates_each_chunk_at_its_first_row(tmp_path):
    header = "| Part | Price |\n|---|---|\n"
    text = header + "\n".join(f"| line {number} | 5 |" for number in range(3, 200))
    with Sourcebook(tmp_path) as book:
        book.put("a", text)
        first, *rest = book.get("a").chunks
    assert [chunk.text for chunk in (first, *rest)] == chunk_text(text)
    assert len(rest) > 1 and first.location.line == 1
    assert all(chunk.text.startswith(f"{header}| line {chunk.location.line} |") for chunk in rest)


def test_a_very_long_fence_line_is_cut_like_any_text():
    assert "".join(chunk_text("~" * 500_000, overlap=0)) == "~" * 500_000


def test_a_short_text_with_tables_stays_one_chunk():
    text = "Fees:\n\n| a |\n|---|\n| 1 |\n| 2 |\n\nAnd:\n\n| b |\n|---|\n| 3 |\n\nEnd."
    assert chunk_text(text) == [text]
