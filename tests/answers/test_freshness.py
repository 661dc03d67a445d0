"""A followed file that changed since the last sync is never cited as it was."""

import os
import shutil

import pytest

from sourcebook import Sourcebook
from sourcebook.backends.store.corpus import Corpus
from sourcebook.errors import ChangedFileError, StoreError
from sourcebook.ingest import change_detection, unindexed_files

QUESTION = "How soon are refunds paid?"
RULE = "Refunds are paid within {} days of the request."
CLAIM = RULE + " [docs/refunds.md#0]"


@pytest.fixture
def refunds(empty, tmp_path):
    folder = tmp_path.resolve() / "docs"
    folder.mkdir()
    (folder / "refunds.md").write_text(RULE.format(14))
    (folder / "rooms.md").write_text("Leave the meeting room tidy.")
    empty.add(folder)
    return folder / "refunds.md"


@pytest.fixture
def pin(empty, refunds):
    return empty.get("docs/refunds.md").chunks[0].pin


def named(result):
    return [(gap.kind, gap.source) for gap in result.gaps]


def test_ask_answers_from_the_file_as_it_is_now(empty, refunds):
    before = refunds.stat()
    refunds.write_text(RULE.format(30))
    os.utime(refunds, ns=(before.st_atime_ns, before.st_mtime_ns))  # As `rsync -t` and `cp -p` leave it.
    answer = empty.ask(QUESTION)
    assert (answer.status, answer.citations[0].quote, answer.gaps) == ("answered", RULE.format(30), [])
    assert empty.sync().updated == []


@pytest.mark.parametrize("citation", ["[docs/refunds.md#0]", "[docs/refunds.md]", "(Source: refunds.md)"])
def test_verify_checks_against_the_file_as_it_is_now(empty, refunds, citation):
    refunds.write_text(RULE.format(30))
    assert not empty.verify(f"{RULE.format(14)} {citation}").passed
    assert empty.verify(f"{RULE.format(30)} {citation}").passed


def test_an_uncited_claim_is_not_pointed_to_old_text(empty, refunds):
    refunds.write_text(RULE.format(30))
    assert empty.verify(RULE.format(14)).claims[0].supported_by is None


def test_resolve_and_read_see_the_edit(empty, refunds, pin):
    refunds.write_text(RULE.format(30))
    assert empty.resolve(pin).status == "changed"
    refunds.write_text(RULE.format(60))
    assert empty.read("docs/refunds.md#0")[0].text == RULE.format(60)


def test_search_names_the_file_or_reads_it_again(empty, refunds):
    refunds.write_text(RULE.format(30))
    assert named(empty.search(QUESTION, 1)) == [("changed_file", str(refunds))]
    refreshed = empty.search(QUESTION, 1, refresh=True)
    assert (refreshed.items[0].text, refreshed.gaps) == (RULE.format(30), [])


def test_a_deleted_file_is_not_cited(empty, refunds, pin):
    refunds.unlink()
    answer = empty.ask(QUESTION)
    assert answer.status == "not_covered" and "14 days" not in str(answer.closest)
    assert empty.resolve(pin).status == "deleted"


def test_a_deleted_file_costs_one_listing_of_its_folder(empty, refunds, monkeypatch):
    listed, walk = [], change_detection.walk
    monkeypatch.setattr(change_detection, "walk", lambda *given: listed.append(given[0]) or walk(*given))
    refunds.unlink()
    assert empty.search("refunds or rooms", mode="lexical", refresh=True).citations() == ["docs/rooms.md#0"]
    assert listed == [str(refunds.parent)]


def test_a_renamed_file_is_cited_by_its_new_name(empty, refunds):
    refunds.rename(refunds.with_name("money.md"))
    assert empty.ask(QUESTION).citations[0].citation == "docs/money.md#0"


def test_a_folder_out_of_reach_is_still_cited_and_a_gap_says_so(empty, refunds):
    shutil.move(refunds.parent, refunds.parent.with_name("unmounted"))
    answer = empty.ask(QUESTION)
    assert answer.citations[0].quote == RULE.format(14)
    assert named(answer) == [("missing_source", str(refunds.parent))]


def test_a_touched_file_needs_no_writing(empty, refunds, pin):
    refunds.write_text(RULE.format(14))
    reader = empty.handle(reread=False)
    assert reader.ask(QUESTION).citations[0].pin == pin and reader.resolve(pin).status == "current"


def assert_withheld(book, refunds, pin, cause):
    answer, verdict, resolution = book.ask(QUESTION), book.verify(CLAIM.format(14)), book.resolve(pin)
    assert (answer.status, verdict.passed, resolution.status) == ("uncertain", False, "changed")
    assert "14 days" not in str(answer)
    for result in (answer, verdict, resolution):
        [gap] = [gap for gap in result.gaps if gap.kind == "changed_file"]
        assert gap.source == str(refunds) and "was not used" in gap.message and cause in gap.message
    with pytest.raises(ChangedFileError, match=cause):
        book.read(pin)


@pytest.mark.parametrize("change", [lambda file: file.write_text(RULE.format(30)), os.unlink])
def test_a_caller_who_may_not_write_gets_no_old_text(empty, refunds, pin, change):
    change(refunds)
    assert_withheld(empty.handle(reread=False), refunds, pin, "may not write")
    assert empty.get("docs/refunds.md").revision == 1


def test_a_store_that_cannot_be_written_gives_no_old_text(empty, refunds, pin, monkeypatch):
    def refuse(_):
        raise StoreError("The disk is full.")

    refunds.write_text(RULE.format(30))
    monkeypatch.setattr(Corpus, "write", refuse)
    assert_withheld(empty, refunds, pin, "disk is full")


def test_a_search_withholds_a_changed_file_rather_than_wait_for_a_writer(empty, refunds):
    refunds.write_text(RULE.format(30))
    with Sourcebook(empty.path) as other, other.services.corpus.write():
        found = empty.search(QUESTION, mode="lexical", refresh=True)
    assert found.items == [] and "Another write is under way" in found.gaps[0].message
    assert empty.search(QUESTION, mode="lexical", refresh=True).items[0].text == RULE.format(30)


def test_a_file_that_cannot_be_read_again_gives_no_old_text(empty, refunds, pin):
    refunds.write_text(f"---\nderived_by: sourcebook\n---\n{RULE.format(30)}")
    assert_withheld(empty, refunds, pin, "never evidence")
    assert len(empty.sync().failed) == 1
    assert_withheld(empty, refunds, pin, "never evidence")


def test_many_changed_files_never_leave_old_text_in_a_result(empty, refunds):
    copies = [refunds.with_name(f"copy-{number}.md") for number in range(8)]
    for number, file in enumerate(copies):
        file.write_text(f"{RULE.format(14)} Office {number}.")
    empty.sync(embed=False)
    for file in (refunds, *copies):
        file.write_text("Ask the refunds desk.")
    found = empty.handle(reread=False).search(QUESTION, 1, mode="lexical", refresh=True)
    assert found.items == [] and {gap.kind for gap in found.gaps} == {"changed_file"}


def test_a_miss_says_when_the_folder_is_too_large_to_check(empty, refunds, monkeypatch):
    monkeypatch.setattr(unindexed_files, "MAX_DOCUMENTS", 1)
    assert named(empty.ask("How long is parental leave?")) == [("not_checked", str(refunds.parent))]
