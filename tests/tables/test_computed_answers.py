"""`ask` over tables, with no chat model."""

import pytest
from support.office import zipped
from support.sheets import ORDERS

from sourcebook.answers.tables import stored_table


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What is the total revenue?", 7420.6),
        ("How many orders are there?", 6),
        ("How many customers are there?", 3),
        ("How much did Total Energies spend?", 3000),
        ("how many orders did acme place in 2024", 2),
        ("Sales in Q1 2024, excluding cancelled orders?", 3320.6),
        ("How many laptops did we sell?", 6),
        ("How many orders were between $1,000 and $2,000?", 3),
        ("How many orders were placed after March 5, 2024?", 3),
        ("Which region had the highest revenue?", "West"),
        ("Which client placed the most orders?", "Acme Corp"),
        ("Which customer had the highest revenue?", "Acme Corp"),
        ("Which customer placed the largest order?", "Total Energies"),
        ("top 2 products by units", ["Webcam", "Monitor", "Laptop"]),
        ("Which customers have at least 2 orders?", ["Acme Corp", "Globex"]),
        ("revenue by region", [["North", 2220.1], ["South", 2200.5], ["West", 3000]]),
        ("How much more revenue did the West have than the North?", 779.9),
        ("What percentage of orders came from Acme?", 50),
        ("What is the status of SO-2?", "Pending"),
        ("What is the average salary in IT?", 75000),
        ("What is the median age?", 35),
        ("Who has the second highest salary?", "Ana Silva"),
        ("Who was hired most recently?", "Dev Patel"),
        ("Who earns more than Ana Silva?", "Chloe Novak"),
        ("Who is older, Ben or Dev?", "Ben Okafor"),
        ("Does Ben Okafor earn more than Ana Silva?", "no"),
        ("How many employees are not remote?", 3),
        ("Which employees have no salary?", "Elena Weber"),
    ],
)
def test_a_value_is_computed(office, question, value):
    answer = office.ask(question)
    if isinstance(value, list):
        assert sorted(answer.value) == sorted(value)
    else:
        assert (answer.status, answer.value) == ("answered", value)


def test_the_answer_shows_its_query_and_cites_exactly_its_rows(office):
    answer = office.ask("What is the total revenue for Acme?")
    assert answer.text.startswith("Total Revenue: $3,720.10\n\nComputed from 3 of the 6 rows of orders.csv.")
    assert answer.query in answer.text and office.sql(answer.query).rows == [[3720.1]]
    assert [(hit.quote.split()[1], hit.location.row) for hit in answer.citations] == [
        ("SO-1", 2),
        ("SO-3", 4),
        ("SO-6", 7),
    ]


def test_a_lookup_quotes_its_row_and_passes_the_gate(office):
    answer = office.ask("What is the status of SO-2?")
    header, _, row, _, marker = answer.text.splitlines()
    assert "| Status |" in header and (row, marker) == (answer.citations[0].quote, "[orders.csv#0]")
    assert office.sql(answer.query).rows == [["Pending"]] and office.verify(answer.text).passed


def test_the_total_that_a_report_states_is_quoted_and_not_added_up(book):
    rows = "| Aircraft | 75 | 70 |\n| Defence | 14 | 15 |\n| Services | 16 | 17 |\n| Total | 106 | 102 |"
    book.put("report", f"# Assets\n\n| Segment | 2022 | 2021 |\n|---|---|---|\n{rows}")
    answer = book.ask("total assets 2022")
    assert (answer.value, answer.query, answer.citations[0].quote) == (106, None, "| Total | 106 | 102 |")
    assert book.verify(answer.text).passed


def test_blank_cells_and_guessed_words_are_reported(office):
    answer = office.ask("What is the average wage in Finance?")
    assert answer.value == 91000
    assert "“wage” is taken to mean Salary." in answer.text and "no Salary are left out (1)" in answer.text


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many orders from Globex were returned?", "“returned”"),
        ("What is the total profit in the North region?", "“profit”"),
        ("What was the total revenue in January?", "several years"),
    ],
)
def test_a_part_that_is_not_accounted_for_stops_the_query(office, question, reason):
    answer = office.ask(question)
    assert (answer.status, answer.value, answer.citations) == ("uncertain", None, [])
    assert reason in answer.text and "Revenue (number)" in answer.text


@pytest.mark.parametrize(
    ("question", "quote"),
    [("How many days of leave do I get?", "27 days"), ("What is the maximum salary in IT?", "95,000")],
)
def test_prose_that_states_the_answer_is_quoted(office, question, quote):
    answer = office.ask(question)
    assert (answer.value, answer.citations[0].doc_id) == (None, "policy") and quote in answer.text


def test_each_part_of_a_question_has_its_value(office):
    assert office.ask("How many orders are there, and what is the average age?").value == [6, 36.2]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How much is the USB Hub?", 24.5),
        ("How many products cost less than $50?", 2),
        ("What is the total stock value?", 129),
        ("What is the highest rated product?", "Desk Lamp"),
        ("Which products are below their reorder level?", ["Desk Lamp", "Chair"]),
        ("Which products are out of stock?", "Chair"),
    ],
)
def test_a_price_is_told_from_the_value_of_the_stock(book, question, value):
    rows = "| Desk Lamp | 20 | 4 | 10 | 4.5 |\n| Chair | 149 | 0 | 5 | 3.9 |\n| USB Hub | 24.5 | 2 | 1 | 4 |"
    book.put(
        "products",
        f"| Product Name | Price | Stock | Reorder Level | Rating |\n|---|---|---|---|---|\n{rows}",
    )
    assert book.ask(question).value == value


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How much do we pay per year?", 60),
        ("How many tools renew before 2027?", 2),
        ("Which tools does Security own?", ["Okta", "Vault"]),
    ],
)
def test_a_word_goes_to_the_column_that_it_fits_best(book, question, value):
    rows = "Okta,Security,10,2026-05-01,no\nVault,Security,20,2026-06-01,yes\nJira,Ops,30,2027-01-01,yes"
    book.add_bytes(
        "tools.csv", f"Tool,Owner,Annual Cost,Renewal Date,Auto Renew\n{rows}".encode(), embed=False
    )
    assert book.ask(question).value == value


def test_two_tables_that_fit_must_be_told_apart(book):
    for year, text in (
        ("2023", "Region,Revenue\nEast,5\nWest,6"),
        ("2024", "Region,Revenue\nEast,7\nWest,8"),
    ):
        book.add_bytes(f"sales_{year}.csv", text.encode(), metadata={"year": year})
    assert "give different answers" in book.ask("What is the total revenue?").text
    assert book.ask("What is the total revenue in 2024?").value == 15
    assert book.ask("What is the total revenue?", filters={"year": "2023"}).value == 11
    assert book.ask("What is the total revenue?", doc_id="sales_2024.csv").value == 15


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Item,Amount,Currency\na,5,USD\nb,6,EUR", "different currencies"),
        ("Item,Amount\na,5\nb,6\nc,7\nd,about 10 or 12", "is not a number"),
    ],
)
def test_amounts_that_cannot_be_added_are_not(book, text, reason):
    book.add_bytes("costs.csv", text.encode())
    answer = book.ask("What is the total amount?")
    assert answer.status == "uncertain" and reason in answer.text


def test_an_edit_is_seen_without_a_sync(book, tmp_path):
    file = tmp_path / "orders.csv"
    file.write_text(ORDERS)
    book.add(file, embed=False)
    assert book.ask("How many orders are pending?").value == 1
    file.write_text(ORDERS.replace("Cancelled", "Pending"))
    assert book.ask("How many orders are pending?").value == 2


def test_a_question_parses_the_sheets_but_no_table_of_an_unrelated_text(book, monkeypatch):
    book.add_bytes("all.zip", zipped({"Orders.CSV": ORDERS}), embed=False)
    book.add_bytes("pets.csv", b"Pet,Legs\ncat,4\nhen,2", embed=False)
    book.put("ports", "| Port | Use |\n|---|---|\n| 22 | ssh |\n| 80 | web |")
    read, texts = set(), stored_table.passage_texts
    monkeypatch.setattr(
        stored_table, "passage_texts", lambda *given: read.add(given[1].doc_id) or texts(*given)
    )
    assert book.search("How many clients are there?", mode="lexical").items == []
    assert (book.ask("How many clients are there?").value, read) == (3, {"all.zip", "pets.csv"})
