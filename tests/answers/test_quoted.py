"""`ask` without a chat model, on the real models."""

import re

import pytest
from support.manual import PAGES, ROOT, blocks
from support.pdfs import text_pdf

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.search.reranking import CONSIDERED
from sourcebook.settings import load_settings


def quotes(answer):
    return " ".join(hit.quote for hit in answer.citations)


@pytest.mark.parametrize(
    ("question", "doc_id", "words"),
    [
        ("How long do I have to submit an expense claim?", "expense-policy.md", "within 30 days"),
        ("api key rotation", "security.md", "every 180 days"),
        ("Are we allowed to deploy on a Friday?", "release-process.md", "do not deploy on Fridays"),
        ("How do I roll back a release?", "release-process.md", "opsctl release rollback"),
        ("How do I fail over the database?", "runbooks/database-failover.md", "opsctl db promote"),
        ("When does the Graphotter contract renew?", "vendors.csv", "2027-09-01"),
    ],
)
def test_an_answer_is_verbatim_cited_and_passes_the_gate(handbook, question, doc_id, words):
    answer = handbook.ask(question)
    assert (answer.status, answer.citations[0].doc_id) == ("answered", f"handbook/{doc_id}")
    assert words in quotes(answer)
    for hit in answer.citations:
        assert hit.quote in hit.text and hit.quote in answer.text and f"[{hit.citation}]" in answer.text
        assert handbook.resolve(hit.pin).status == "current"
    assert handbook.verify(answer.text).passed


def test_a_row_comes_with_its_header_and_its_own_row_number(handbook, handbook_folder):
    answer = handbook.ask("When does the Graphotter contract renew?")
    lines = (handbook_folder / "vendors.csv").read_text("utf-8").splitlines()
    assert "Renewal date" in answer.text
    assert lines[answer.citations[0].location.row - 1].startswith("Graphotter")


@pytest.mark.parametrize("question", ["What is a prime number?", "How long is parental leave?"])
def test_an_uncovered_question_is_refused_before_and_after_an_answer(handbook, question):
    before = handbook.ask(question)
    assert handbook.ask("What is the minimum password length?").status == "answered"
    assert handbook.ask(question) == before
    assert (before.status, before.citations) == ("not_covered", [])
    assert {"prime", "parental"} & set(before.missing_terms) and before.closest


@pytest.mark.parametrize(
    "question", ["When does our Salesforce contract renew?", "What was the mileage rate in 2019?"]
)
def test_another_company_or_year_is_not_answered(handbook, question):
    answer = handbook.ask(question)
    assert answer.status != "answered" and not answer.citations


def test_a_typo_is_repaired_and_reported(handbook):
    answer = handbook.ask("What is the minimum pasword length?")
    assert answer.corrections == {"pasword": "password"} and "16 characters" in quotes(answer)


def test_two_parts_are_answered_apart_and_the_uncovered_one_is_named(handbook):
    answer = handbook.ask("What is the minimum password length, and how long is parental leave?")
    assert [part.status for part in answer.parts] == ["answered", "not_covered"]
    assert answer.status == "answered" and "16 characters" in answer.text
    assert answer.text.endswith("I could not find an answer to “how long is parental leave”.")
    assert handbook.verify(answer.text).passed


def test_a_paraphrase_with_no_shared_keyword_is_answered(empty):
    empty.put("rota", "The on-call rota rotates every Monday at 10:00. Swaps need a team lead's approval.")
    question = "How often does pager duty change hands?"
    assert not empty.search(question, mode="lexical").items
    assert "every Monday" in quotes(empty.ask(question))


@pytest.fixture
def two_policies(empty):
    for name, days in (("a.pdf", 10), ("b.pdf", 30)):
        empty.put(name, f"Refunds are paid within {days} days of the request.", metadata={"days": days})
    return empty


def test_sources_that_disagree_are_both_quoted(two_policies):
    answer = two_policies.ask("How soon are refunds paid?")
    assert answer.text.startswith("The sources disagree:")
    assert {hit.doc_id for hit in answer.citations} == {"a.pdf", "b.pdf"}
    assert two_policies.verify(answer.text).passed


@pytest.mark.parametrize(
    ("dates", "leads"),
    [
        ({"a.pdf": "2025-03-01T09:00:00Z", "b.pdf": "2023"}, ["Dated 2025-03-01:", "Dated 2023:"]),
        ({"b.pdf": "March 3, 2024"}, ["Dated 2024-03-03:", "Undated:"]),
    ],
)
def test_sources_that_disagree_show_their_dates_the_newer_first(two_policies, dates, leads):
    for name, date in dates.items():
        two_policies.update(name, metadata={"date": date})
    answer = two_policies.ask("How soon are refunds paid?")
    assert answer.text.split("\n\n")[1::2] == leads
    assert answer.citations[0].doc_id == next(iter(dates))
    assert two_policies.verify(answer.text).passed
    assert not two_policies.verify(answer.text.replace("Dated 202", "Dated 201")).passed


def test_sources_that_say_yes_and_no_are_both_quoted(empty):
    empty.put("old", "Dogs are allowed in the office.")
    empty.put("new", "Dogs are not allowed in the office.")
    answer = empty.ask("Are dogs allowed in the office?")
    assert answer.text.startswith("The sources disagree:") and len(answer.citations) == 2


def test_sources_that_agree_are_not_said_to_disagree(empty):
    empty.put("a", "Refunds are paid within 14 days of the request.")
    empty.put("b", "We pay refunds within two weeks of the request.")
    answer = empty.ask("How soon are refunds paid?")
    assert answer.status == "answered" and "disagree" not in answer.text


@pytest.mark.parametrize("within", [{"doc_id": "a.pdf"}, {"filters": {"days": 10}}])
def test_an_answer_stays_within_the_selection(two_policies, within):
    answer = two_policies.ask("How soon are refunds paid?", **within)
    assert [hit.doc_id for hit in answer.citations] == ["a.pdf"] and "30" not in answer.text


@pytest.mark.parametrize(
    "within", [{"doc_id": "A.pdf"}, {"filters": {"days": 11}}, {"doc_id": "a.pdf", "filters": {"days": 30}}]
)
def test_a_selection_of_nothing_is_not_passed_off_as_a_miss(two_policies, within):
    answer = two_policies.ask("How soon are refunds paid?", **within)
    assert (answer.status, [gap.kind for gap in answer.gaps]) == ("not_covered", ["not_searched"])


def test_an_empty_collection_or_folder_is_not_passed_off_as_a_miss(two_policies, tmp_path):
    question = "How soon are refunds paid?"
    (gap,) = two_policies.collection("polices").ask(question).gaps
    assert (gap.kind, gap.source) == ("not_searched", "polices") and "sourcebook add" in gap.message
    folder = tmp_path.resolve() / "nothing"
    folder.mkdir()
    (gap,) = two_policies.ask(question, folder=folder).gaps
    assert (gap.kind, gap.source) == ("not_searched", str(folder)) and "this folder" in gap.message


def test_copies_of_a_file_are_quoted_once(empty, tmp_path):
    for name in ("one.txt", "two.txt"):
        (tmp_path / name).write_text("Refunds are paid within 14 days of the request.")
        empty.add(tmp_path / name)
    assert len(empty.ask("How soon are refunds paid?").citations) == 1


def test_the_named_companys_report_answers(empty, tmp_path):
    for name, revenue in (("Norvale", "$412 million"), ("Quillon", "$87 million")):
        (tmp_path / f"{name}_2022.md").write_text(f"## Results\n\nTotal revenue for the year was {revenue}.")
        empty.add(tmp_path / f"{name}_2022.md")
    question = "What was Quillon's total revenue?"
    assert empty.search(question).items[0].doc_id == "Quillon_2022.md"
    assert [hit.doc_id for hit in empty.ask(question).citations] == ["Quillon_2022.md"]


def test_a_fact_in_a_pdf_is_cited_with_its_page(empty, tmp_path):
    subjects = ["unpacking", "mounting", "wiring", "cleaning", "storage", "recycling"]
    pages = [f"This page of the manual is about {subject} the unit." for subject in subjects]
    fact = "The pump's maximum operating pressure is 16 bar."
    (tmp_path / "pump.pdf").write_bytes(text_pdf(*pages, fact))
    empty.add(tmp_path / "pump.pdf")
    [hit] = empty.ask("What is the maximum operating pressure?").citations
    assert (hit.doc_id, hit.page, hit.quote) == ("pump.pdf", 7, fact) and hit.location.boxes


def test_a_long_procedure_is_quoted_to_its_last_step(empty, tmp_path):
    steps = [
        f"{n}. Close valve {n} fully, wait until its gauge reads zero, and note the time in the log."
        for n in range(1, 21)
    ]
    (tmp_path / "boiler.md").write_text("# Boiler\n\n## Draining the boiler\n\n" + "\n".join(steps))
    empty.add(tmp_path / "boiler.md")
    answer = empty.ask("How do I drain the boiler?")
    assert [line for hit in answer.citations for line in hit.quote.splitlines()] == steps


def test_an_answer_from_a_snapshot_leads_with_its_age(empty):
    saved = empty.snapshot("core-1", "The BGP hold time is 90 seconds.", captured_at="2020-01-01T00:00:00Z")
    answer = empty.collection(saved.collection).ask("What is the BGP hold time?")
    assert answer.status == "answered" and answer.text.startswith("Snapshot captured 2020-01-01")
    assert empty.resolve(answer.citations[0].pin).status == "current"
    assert empty.collection(saved.collection).verify(answer.text).passed
    assert empty.verify(answer.text).passed
    assert not empty.verify(answer.text.replace("2020-01-01", "2024-01-01")).passed
    assert not empty.namespace("other").verify(answer.text).passed


def test_a_miss_lists_what_could_not_be_read(empty, tmp_path):
    (tmp_path / "leave.pdf").write_bytes(b"%PDF-1.7 cut off")
    empty.add([tmp_path / "leave.pdf"])
    answer = empty.ask("How long is parental leave?")
    assert (answer.status, [gap.kind for gap in answer.gaps]) == (
        "not_covered",
        ["not_searched", "failed_file"],
    )


@pytest.fixture
def followed(empty, tmp_path):
    folder = tmp_path.resolve() / "policies"
    (folder / "old").mkdir(parents=True)
    (folder / "refunds.md").write_text("Refunds are paid within 14 days of the request.")
    for number in range(CONSIDERED + 10):  # A search itself rereads the files that it considers.
        (folder / f"room-{number}.md").write_text(f"Leave room {number} tidy for visiting parents.")
    empty.add(folder)
    return folder


def test_a_miss_names_the_files_that_came_or_changed_since_the_sync(empty, followed):
    question = "How long is parental leave?"
    assert not empty.ask(question).gaps
    (followed / "old" / "leave.md").write_text("Parental leave lasts 20 weeks.")
    (followed / "refunds.md").write_text("Parental leave is paid in full.")
    gaps = {gap.kind: gap for gap in empty.ask(question).gaps}
    assert gaps.keys() == {"new_file", "changed_file"}
    assert "policies/old/leave.md" in gaps["new_file"].message and "sync" in gaps["new_file"].message
    assert gaps["changed_file"].source == str(followed / "refunds.md")
    assert not empty.ask(question, doc_id="policies/room-1.md").gaps
    empty.sync()
    answer = empty.ask(question)
    assert "20 weeks" in answer.text and not answer.gaps


def test_only_a_miss_names_the_files_that_no_reader_takes(empty, followed):
    for name in (
        "leave.pdf.gz",
        "face.woff2",
        "libz.so.1",
        ".hidden.zip",
        *(f"old/mail-{n}.pst" for n in range(6)),
    ):
        (followed / name).write_bytes(b"\0")
    empty.sync()
    assert not empty.ask("How soon are refunds paid?").gaps
    for question in ("How long is parental leave?", "How soon are refunds paid? Who is the auditor?"):
        [gap] = empty.ask(question).gaps
        assert gap.kind == "unsupported_format" and "and 2 more" in gap.message
        assert "'policies/leave.pdf.gz', 'policies/old/mail-0.pst'" in gap.message
    (followed / ".sourcebookignore").write_text("*.gz\nold/\n")
    assert not empty.ask("How long is parental leave?").gaps


def test_a_miss_names_or_counts_each_changed_file_once(empty, followed):
    for file in followed.glob("*.md"):
        file.write_text("Rewritten.")
    *named, rest = empty.ask("How long is parental leave?", filters={"team": "none"}).gaps[1:]
    assert len(named) == 20 and f"And {CONSIDERED - 9} more" in rest.message
    for number in range(30):
        (followed / f"extra-{number}.md").write_text("Nothing much.")
    empty.sync()
    for file in followed.glob("*.md"):
        file.write_text("Written a third time.")
    *named, rest = empty.ask("Who wrote the rewritten opera?").gaps
    reread = sum(
        hit.text.startswith("Written") for name in empty.documents() for hit in empty.get(name.doc_id).chunks
    )
    assert len({gap.source for gap in named}) == len(named) == 20
    assert f"And {CONSIDERED + 41 - reread - len(named)} more" in rest.message


def test_a_miss_says_that_a_folder_has_gone(empty, followed):
    followed.rename(followed.with_name("moved"))
    for _ in ("before a sync", "and after"):
        gaps = empty.ask("How long is parental leave?").gaps
        assert [gap.source for gap in gaps if gap.kind == "missing_source"] == [str(followed)]
        empty.sync()


def test_a_miss_in_one_folder_names_no_file_of_another(empty, followed):
    (followed / "leave.rar").write_bytes(b"\0")
    (followed / "old" / "parking.md").write_text("The car park opens at seven.")
    empty.sync()
    (followed / "new.md").write_text("Parental leave lasts 20 weeks.")
    assert not empty.ask("How long is parental leave?", folder=followed / "old").gaps


@pytest.mark.parametrize("model", ["embedding_model", "rerank_model", "entailment_model"])
def test_a_missing_model_is_never_passed_off_as_a_miss(handbook, tmp_path, model):
    settings = load_settings(offline=True, **{model: str(tmp_path / "absent")})
    with Sourcebook(handbook.path, settings=settings) as book:
        answer = book.ask("What is the minimum password length?")
    assert (answer.status, answer.closest[0].doc_id) == ("uncertain", "handbook/security.md")
    assert "model_unavailable" in [gap.kind for gap in answer.gaps]


def test_a_search_can_carry_the_same_decision(handbook):
    assert (
        handbook.search("What is the minimum password length?", assess=True).items[0].low_confidence is False
    )
    hits = handbook.search("What is a prime number?", assess=True).items
    assert {hit.low_confidence for hit in hits} == {True}


@pytest.mark.parametrize(
    ("question", "error"), [(" ?", InvalidArgumentError), ("why " * 2000, TooLargeError)], ids=range(2)
)
def test_a_question_that_cannot_be_asked(handbook, question, error):
    with pytest.raises(error):
        handbook.ask(question)


@pytest.mark.parametrize("text", ["# Only a heading", "```\n```", "| a |\n|---|", "- ", "...", "#  \n\n| |"])
def test_odd_passages_do_not_break_an_answer(empty, text):
    empty.put("odd", text)
    assert empty.ask("How long is parental leave?").status != "answered"


def test_a_bare_list_item_comes_with_its_list_and_heading(handbook):
    answer = handbook.ask("What is not reimbursed?")
    assert answer.text.startswith("## What we do not reimburse") and "lounge" in quotes(answer)
    assert handbook.verify(answer.text).passed


def test_figures_about_different_things_are_both_quoted_but_not_called_a_dispute(empty):
    empty.put("fr", "The Paris office has 40 desks.")
    empty.put("de", "The Berlin office has 55 desks.")
    answer = empty.ask("How many desks does the office have?")
    assert len(answer.citations) == 2 and "disagree" not in answer.text


def test_two_sections_that_differ_are_both_quoted_unless_the_question_picks_one(empty):
    sections = [("Summary", 14), ("Wholesale", 30)]
    text = "\n\n".join(f"## {name}\n\nRefunds are paid within {days} days." for name, days in sections)
    empty.add_bytes("returns.md", text.encode())
    answer = empty.ask("How soon are refunds paid?")
    assert "14" in quotes(answer) and "30" in quotes(answer) and "disagree" not in answer.text
    assert "14" not in quotes(empty.ask("How soon are wholesale refunds paid?"))


def test_twin_sentences_in_one_passage_are_both_quoted(empty):
    empty.put("one", "Refunds are paid within 14 days. Keep the receipt. Refunds are paid within 30 days.")
    answer = empty.ask("How soon are refunds paid?")
    assert "14" in quotes(answer) and "30" in quotes(answer)


def test_stop_words_alone_are_not_answered_by_chance(empty):
    empty.put("zh", "产品保修期为两年。退货需要原始发票。")
    assert empty.ask("🙂 a").status != "answered"


@pytest.mark.parametrize(
    ("question", "hosts"),
    [
        ("How much RAM does web-02 have?", ["web-02"]),
        ("Which rack is db-02 in?", ["db-02"]),
        ("How much RAM do db-01 and web-01 have?", ["db-01", "web-01"]),
    ],
)
def test_only_the_rows_that_a_question_names_are_quoted(empty, question, hosts):
    rows = {"db-01": "B4 | 512", "db-02": "C2 | 384", "web-01": "A1 | 128", "web-02": "A1 | 256"}
    lines = (f"| {host} | {facts} |" for host, facts in rows.items())
    empty.put("hosts", "\n".join(["| Host | Rack | RAM (GB) |", "|---|---|---|", *lines]))
    quoted = quotes(empty.ask(question))
    assert [host for host in rows if host in quoted] == hosts


def test_the_manuals_mcp_example_shows_the_real_answer(handbook):
    question = re.search(r"Ask: \*(.*?)\*", PAGES["docs/mcp.md"])[1]
    assert handbook.ask(question).text == blocks("docs/mcp.md", "text")[0].strip()


def test_a_plain_word_names_a_row_by_its_first_cell(empty):
    empty.add(ROOT / "calibration/documents/appliance/programmes.md")
    assert quotes(empty.ask("how much water does eco use")) == "| Eco | 50 °C | 205 minutes | 9.4 litres |"


def test_a_long_paragraph_is_quoted_with_the_conclusion_that_reverses_it(empty):
    paragraph = (
        "The vendor ships the gateway with StrictCookies set to yes, which makes it reject every cookie "
        "that was issued by another host, so that a stolen session cannot be replayed from elsewhere. "
        "However, the check has some problems in practice, notably a very short lifetime for each cookie, "
        "and it broke a large number of the older clients that our customers still run. "
        "Our own build therefore turns the whole thing off."
    )
    empty.put("gateway", paragraph)
    answer = empty.ask("What does StrictCookies do when set to yes?")
    assert (answer.status, quotes(answer)) == ("answered", paragraph)
