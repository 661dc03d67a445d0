"""Whatever the words and the table, the planner gives a result or says that the question is unclear."""

import random
from contextlib import suppress

import pytest

from sourcebook.answers.tables.claims import check_claim, ranking_facts
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.extraction import PassageText, extract_tables
from sourcebook.answers.tables.questions.computing import compute
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.text.tables import markdown_header, markdown_row

COLUMNS = {
    "Name": ["Ana", "O'Neil", "Total", "", "a\0b"],
    "Price": ["$5", "(2)", "", "1e99"],
    "Quantity": ["1", "0", "7", "n/a"],
    "Date": ["2024-02-29", "2023-12-31 10:00", "9999-12-31", ""],
    "Year": ["2023", "2024"],
    "Rank": ["1", "2", "2nd"],
    "Paid": ["Yes", "No"],
    'the "region"': ["North", "South"],
    "+/-": ["-1", "3"],
    "Q1": ["4", ""],
    "": [""],
}
PHRASES = (
    "how many, how much, which, who, when, what is, is, are there, total, average, median, most, cheapest, "
    "first, top, second, more, than, at least, between, and, or, not, per, by, same, as, after, difference, "
    "change, share, rank, different, common, how old, rows, name, names, price, quantity, date, year, "
    "month, paid, region, value, Ana, O'Neil, North, South, 2, 0, 5%, $5, 2024, 2023, March, 29 February, "
    "December 9999, Q1, in, with, sold"
)


@pytest.mark.parametrize("seed", range(2))
def test_no_question_or_claim_crashes(seed):
    draw, computed = random.Random(seed), 0
    for _ in range(20):
        header = draw.sample(list(COLUMNS), draw.randint(1, 8))
        rows = [
            markdown_row(draw.choice(COLUMNS[name]) for name in header) for _ in range(draw.randint(1, 5))
        ]
        [written] = extract_tables([PassageText("\n".join([markdown_header(header), *rows]))])
        table = DataTable(written, "rows", is_sheet=True)
        for _ in range(10):
            text = " ".join(draw.choices(PHRASES.split(", "), k=draw.randint(1, 5)))
            check_claim(text, table, None)
            ranking_facts(text, table)
            with suppress(UnclearError):
                computed += compute(text, table, "t", None).result.value is not None
    assert computed
