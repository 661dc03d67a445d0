import subprocess
import sys

from support.processes import environment

from sourcebook import Sourcebook
from sourcebook.errors import StoreError


def test_searches_are_logged_and_counted_while_another_holds_the_write_lock(book):
    book.put("a", "The pump is primed.")
    with Sourcebook(book.path) as searcher, book.services.corpus.write():
        assert searcher.search("pump", mode="lexical", log=True).gaps == []
        assert [searcher.search_log.record([], 1.0, "q1", None) for _ in range(3)] == [1, 2, 3]
    assert book.search_log.record([], 1.0, "q1", None) == 4
    assert book.search_log.telemetry().query_count == 5


def test_a_program_that_never_closes_its_store_loses_no_entry(book):
    program = (
        "import sys, sourcebook; sourcebook.Sourcebook(sys.argv[1]).search_log.record([], 1, None, None)"
    )
    subprocess.run([sys.executable, "-c", program, book.path], env=environment(), check=True)
    assert book.search_log.telemetry().query_count == 1


def test_entries_that_cannot_be_written_are_a_gap_and_are_kept(book, monkeypatch):
    def gaps():
        found = book.search("pump", mode="lexical", log=True).gaps
        book.search_log.telemetry()
        return [gap.kind for gap in found]

    def full():
        raise StoreError("The disk is full.")

    book.put("a", "The pump is primed.")
    with monkeypatch.context() as patch:
        patch.setattr(book.services.store.database.unwritten_searches, "_write", full)
        gaps()
        assert gaps() == ["not_logged"]
    assert book.search_log.telemetry().query_count == 2
    assert gaps() == []
