"""The shipped examples, through the command line and with no chat model."""

import io
import json
import shlex

import pytest
from typer.testing import CliRunner

from sourcebook import Sourcebook
from sourcebook.agent.records import Exchange
from sourcebook.interfaces.cli import app


def cli(*arguments, typed=None):
    done = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


@pytest.fixture(scope="module")
def library(tmp_path_factory, handbook_folder):
    with Sourcebook(tmp_path_factory.mktemp("library")) as book:
        book.add(handbook_folder)
        yield book


def test_the_support_agent_in_a_chat_with_a_follow_up(examples, runbooks):
    typed = "How do I restart the payments service?\nHow long does it take?\n???\nWhat is 2+2?\nexit\nHello\n"
    done = cli(
        "run", examples / "support-agent", "--store", runbooks.path, "--json", "--verbose", typed=typed
    )
    restart, follow_up, total = map(json.loads, io.StringIO(done.stdout))
    assert restart["status"] == "answered" and "shopctl restart payments --rolling" in restart["text"]
    assert "four minutes" in follow_up["text"]
    assert (total["status"], total["text"]) == ("direct", "Not from the documents: 2+2 = 4")
    assert "retrieval" not in [event["kind"] for event in total["trace"]]
    assert "[retrieval: Round 1" in done.stderr and "no words" in done.stderr

    logged = cli("logs", examples / "support-agent", "--last", 3, "--store", runbooks.path, "--json").stdout
    records = json.loads(logged)
    assert [record["run_id"] for record in records] == [run["run_id"] for run in (restart, follow_up, total)]
    assert runbooks.resolve(records[0]["pins"][0]).status == "current" and "shopctl" not in logged


def test_a_password_request_reaches_no_model_then_or_later(support, model, chat):
    runner = support(**model("Hello."))
    run = runner.run("What is the database password?")
    assert (run.status, run.model_calls, chat.requests) == ("refused", 0, [])
    runner.run("Hello", [Exchange(run.question, run.text)])
    assert chat.requests and "database password" not in json.dumps(chat.requests)


def test_the_manuals_commands_print_what_it_says(examples, library, monkeypatch):
    monkeypatch.chdir(examples.parent)
    page = (examples.parent / "docs" / "agents.md").read_text()
    lines = [
        line
        for line in page.splitlines()
        if line.startswith(("sourcebook run examples/lib", "sourcebook logs"))
    ]
    answer, log = (
        cli(*shlex.split(line, comments=True)[1:], "--store", library.path).stdout for line in lines
    )
    assert f"```text\n{answer}```" in page and "Computed over the rows of handbook/vendors.csv" in log


def test_the_librarian_cites_the_meal_limit_and_admits_a_miss(examples, library, start):
    runner = start(examples / "librarian", library)
    meals = runner.run("What is the meal limit?")
    assert "$65" in meals.text and {hit.doc_id for hit in meals.citations} == {"handbook/expense-policy.md"}
    leave = runner.run("How long is parental leave?", [Exchange(meals.question, meals.text)])
    assert (leave.status, leave.citations) == ("not_covered", [])


def test_the_librarian_looks_up_a_follow_up_in_the_row_last_cited(examples, library, start):
    runner, first = start(examples / "librarian", library), "When does the Graphotter contract renew?"
    run = runner.run("Who owns it?", [Exchange(first, runner.run(first).text)])
    assert run.status == "answered" and "Reliability" in run.text and "Pagerwren" not in run.text


def test_the_librarian_finds_the_contract_that_ends_first_whatever_the_model_says(
    examples, library, start, model
):
    settings = model("Keymarrow ends first [1].", Compare_the_answer=['{"verdict": "pass"}'])
    run = start(examples / "librarian", library, **settings).run("Which contract ends first?")
    assert "Buildmarten" in run.text and "Keymarrow" not in run.text
    assert [(hit.doc_id, hit.location.row) for hit in run.citations] == [("handbook/vendors.csv", 12)]


def test_a_report_of_an_error_is_answered_and_a_foreign_subject_is_not(support, runbooks):
    book = runbooks.namespace("short")
    advice = "If the checkout page returns 503, scale the web tier."
    book.put("runbook", chunks=[advice, "If unacknowledged for 15 minutes, an incident goes to the manager."])
    runner = support(book=book)
    assert advice in runner.run("Checkout is throwing 503s, what now?").text
    assert runner.run("How long is parental leave?").status == "not_covered"


FLEET = """| Van | Depot | Price | Mileage | Next service |
|---|---|---|---|---|
| Alder | Leeds | £9,500 | 120,400 | 3 March 2031 |
| Birch | York | £12,000 | 88,000 | 17 January 2031 |
| Cedar | Leeds | £21,000 | 9,100 | |
| Total | | £42,500 | 217,500 | |"""


@pytest.mark.parametrize(
    ("question", "van"),
    [
        ("Which van has the highest mileage?", "Alder"),
        ("Which Leeds van is the most expensive?", "Cedar"),
        ("Which van is due for service first?", "Birch"),
        ("Which van is cheapest, other than Alder?", "Birch"),
        ("Which laptop is the cheapest?", None),
    ],
)
def test_any_table_is_compared_or_else_left_alone(support, runbooks, steps, question, van):
    book = runbooks.namespace("fleet")
    book.put("fleet", chunks=[FLEET])
    run = support(book=book).run(question)
    compared = [hit.quote.split()[1] for hit in run.citations if steps(run, "table")]
    assert compared == ([van] if van else [])


def test_a_company_whose_name_starts_with_total_is_compared(support, runbooks):
    book = runbooks.namespace("fuel")
    rows = "| Shell | £900 |\n| Total Energies | £4,000 |\n| Eni | £700 |\n| Total | £5,600 |"
    book.put("suppliers", f"| Supplier | Cost |\n|---|---|\n{rows}")
    [hit] = support(book=book).run("Which supplier is the most expensive?").citations
    assert hit.quote == "| Total Energies | £4,000 |"
