"""`verify` computes over the whole stored table, whichever part of it is cited."""

import pytest


def parts(last_price):
    rows = "".join(f"| Valve {n} | ${n} |\n" for n in range(1, 40))
    return f"| Part | Price |\n|---|---|\n{rows}| Pump | ${last_price} |"


def test_rows_outside_the_cited_passage_count_and_their_edits_too(book):
    book.put("parts", parts(500), chunk_size=200)
    total, dearest = "The total price of all parts is $1,280", "Valve 9 is the most expensive part"
    verdict = book.verify(f"{total} [parts#0]. {dearest} [parts#0].")
    assert [claim.status for claim in verdict.claims] == ["supported", "contradicted"]
    assert "Pump" in verdict.claims[1].reason
    assert book.verify(f"{total}.", book.read("parts#0")).passed
    book.put("parts", parts(600), chunk_size=200)
    [claim] = book.verify(f"{total} [parts#0].").claims
    assert claim.status == "contradicted" and "$1,380" in claim.reason


def test_a_count_of_something_other_than_the_rows_is_left_to_the_model(book):
    table = "| Vendor | Owner | Notice | Seats |\n|---|---|---|---|\n"
    table += "| Okta | Security | 30 days | 12 |\n| Jira | Ops | 60 days | 40 |"
    [claim] = book.verify("Security has 12 engineers.", [table]).claims
    assert "SELECT" not in claim.reason


@pytest.mark.parametrize(
    "question",
    [
        "What is the total revenue for Acme?",
        "revenue by region",
        "Who earns the most?",
        "What is the average wage in Finance?",
        "Does Ben Okafor earn more than Ana Silva?",
        "How many orders are there, and what is the average age?",
    ],
)
def test_a_computed_answer_passes_as_it_stands(office, question):
    answer = office.ask(question)
    assert answer.value and office.verify(answer.text).passed
    assert office.verify(answer.text, answer.citations).passed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("$3,720.10", "$3,920.10"),
        ("Total Revenue", "Total Units"),
        ("3 of the 6", "4 of the 6"),
        ("= 'Acme Corp'", "= 'Globex'"),
        ("[orders.csv#0]", "[staff.csv#0]"),
    ],
)
def test_an_altered_computed_answer_fails(office, old, new):
    text = office.ask("What is the total revenue for Acme?").text
    assert old in text and not office.verify(text.replace(old, new)).passed
