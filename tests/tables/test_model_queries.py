"""`ask` over tables with a chat model, which is scripted."""

import json

import pytest

from sourcebook import Sourcebook
from sourcebook.settings import load_settings

QUESTION = "What is the total revenue from Globex, Sam?"
GOOD = "SELECT SUM(Revenue) FROM orders WHERE Customer = 'Globex'"


@pytest.fixture
def ask(office, chat):
    with Sourcebook(office.path, settings=load_settings(chat_url=chat.url, chat_model="scripted")) as book:
        yield book.ask


def test_the_model_writes_the_query_and_none_of_the_answer(ask, chat):
    chat.script = [f"It is surely $999.\n```sql\n{GOOD};\n```"]
    answer = ask(QUESTION)
    assert (answer.value, answer.query, answer.written_by) == (700.5, GOOD, "scripted")
    assert "999" not in answer.text and "2 of the 6 rows" in answer.text
    assert [hit.quote.split()[1] for hit in answer.citations] == ["SO-2", "SO-5"]
    [table, *_] = json.loads(chat.requests[0]["messages"][-1]["content"])["tables"]
    assert table["name"] == "orders" and table["columns"][2]["examples"][0] == "Globex"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("SELECT 999", "reads no table"),
        ("SELECT 999 FROM orders LIMIT 1", "comes from the query"),
        ("SELECT 'Nothing is owed' FROM orders LIMIT 1", "comes from the query"),
        ("SELECT SUM(Revenue) FROM orders", "The question names 'Globex'"),
        (f"{GOOD} OR Status = 'Returned'", "No cell is 'returned'"),
        ("SELECT SUM(Sales) FROM orders", "no such column: Sales"),
    ],
)
def test_a_faulty_query_goes_back_with_the_reason(ask, chat, reply, reason):
    chat.script = [reply, GOOD]
    assert ask(QUESTION).query == GOOD
    assert reason in chat.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(("reply", "gap"), [("SELECT 999", "draft_rejected"), (400, "chat_failed")])
def test_without_a_usable_query_there_is_no_value(ask, chat, reply, gap):
    chat.script = [reply]
    answer = ask(QUESTION)
    assert (answer.status, answer.value, answer.gaps[0].kind) == ("uncertain", None, gap)


@pytest.mark.parametrize(
    ("question", "value"),
    [("What is the total revenue from Globex?", 700.5), ("How many orders are there?", 6)],
)
def test_the_model_cannot_overrule_a_planned_answer(ask, chat, question, value):
    chat.script = ["SELECT MAX(Revenue) FROM orders WHERE Customer = 'Globex'"]
    assert (ask(question).value, chat.requests) == (value, [])


def test_the_answer_to_a_model_s_query_passes_the_gate(ask, chat, office):
    chat.script = [f"-- It is surely $999.\n{GOOD}"]
    text = ask(QUESTION).text
    assert office.verify(text).passed and not office.verify(text.replace("700.5", "701.5")).passed


@pytest.mark.parametrize(
    ("question", "query", "unasked"),
    [
        ("How many orders were returned?", "SELECT COUNT(*) FROM orders WHERE Status = 'Shipped'", "Shipped"),
        ("What is the total profit of the orders?", "SELECT SUM(Revenue) FROM orders", "Revenue"),
    ],
)
def test_a_query_that_stands_one_thing_in_for_another_is_uncertain(ask, chat, question, query, unasked):
    chat.script = [query]
    answer = ask(question)
    assert (answer.status, answer.value, answer.query) == ("uncertain", None, query)
    assert f"The query uses “{unasked}”" in answer.text
