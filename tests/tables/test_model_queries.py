"""`ask` over tables with a chat model, which is scripted."""

import json

import pytest

from sourcebook import Sourcebook
from sourcebook.settings import load_settings

QUESTION = "What is the total revenue from Globex?"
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


def test_a_failed_query_goes_back_with_the_reason(ask, chat):
    chat.script = ["SELECT SUM(Sales) FROM orders", GOOD]
    assert ask(QUESTION).query == GOOD
    assert "no such column: Sales" in chat.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "gaps"),
    [
        ("SELECT 999", ["draft_rejected"]),
        ("SELECT 999 FROM orders LIMIT 1", ["draft_rejected"]),
        ("SELECT 'Nothing is owed' FROM orders LIMIT 1", ["draft_rejected"]),
        ("NONE", []),
        (400, ["chat_failed"]),
    ],
)
def test_without_a_usable_query_the_planner_answers(ask, chat, reply, gaps):
    chat.script = [reply]
    answer = ask(QUESTION)
    assert (answer.value, answer.written_by, [gap.kind for gap in answer.gaps]) == (700.5, None, gaps)
