import random

import pytest

from sourcebook import Sourcebook
from sourcebook.text.cells import amounts_in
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
    ("cells", "values"),
    [
        (["$ (1,200)", "7 (approved)", "5 to 7", "3/4/2027"], [-1200, 7]),
        (["2 hours", "3 hours", "30 minutes"], [2, 3, 0.5]),
        (["2 hours", "$3"], []),
        (["$1,850.00 Cr", "$200.50 Dr", "$0.00"], [-1850, 200.5, 0]),
        (["100.00", "25.00DR"], [100, -25]),
        (["₹5 Cr", "₹7 Cr"], [5, 7]),
        (["10^6", "1.5 × 10^-2", "2e3", "1,200^1", "40^a", "2^10"], [1_000_000, 0.015, 2000, 1200, 40]),
        (
            ["~~30 [struck out]~~ 10", "~~5 [struck out]~~", "[12](a.html)", "`3`", "4 [hidden]"],
            [10, 12, 3, 4],
        ),
    ],
)
def test_a_cell_has_one_amount_or_none(cells, values):
    assert list(amounts_in(cells).values()) == values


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
