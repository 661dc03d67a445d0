"""Filters that match a member of a list, or compare dates and numbers."""

import pytest

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError
from sourcebook.text.filters import from_text

DOCUMENTS = {
    "a": {"date": "2024-12-31", "tags": ["db", "ops"], "size": 9, "<odd>": "a>b"},
    "b": {"date": "2025-01-01T00:30:00+01:00", "tags": "db, web", "size": "10"},
    "c": {"date": "March 3, 2025", "tags": ["dbx"], "size": 10.5, "owners": ["ann", 7]},
    "d": {"date": "2026", "version": "1.10"},
}


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as opened:
        opened.put_many({"doc_id": name, "text": "valve", "metadata": one} for name, one in DOCUMENTS.items())
        yield opened


def found(book, *typed):
    filters = from_text(typed)
    searched = sorted(hit.doc_id for hit in book.search("valve", 50, mode="lexical", filters=filters).items)
    assert searched == [match.doc_id for match in book.grep("valve", filters=filters).items]
    assert searched == [item.doc_id for item in book.list(filters=filters).items]
    return "".join(searched)


def test_members_dates_and_numbers(book):
    expected = {
        "tags=db": "ab",
        "tags=db;tags=ops": "a",
        "tags!=db": "cd",
        "owners=7": "c",
        "date>=2025-01-01": "bcd",
        "date >= 2025;date<2026": "bc",
        "date>2025": "d",
        "date<=2025-01": "ab",
        "date=2025-01-01": "b",
        "date=2025": "bc",
        "date!=2025": "ad",
        "date<2024-12-31T23:45:00Z": "ab",
        "size>9": "bc",
        "size<=10": "ab",
        "size>-1e3;size!=9": "bc",
        "version=1.10": "d",
        "<odd>=a>b": "a",
    }
    assert {typed: found(book, *typed.split(";")) for typed in expected} == expected


def test_a_filter_follows_each_write(book):
    assert found(book, "tags=ops") == "a"
    book.update("d", metadata={"tags": ["ops"]})
    book.delete("a")
    assert found(book, "tags=ops") == "d"


def test_a_passages_own_metadata_overrides_its_documents(book):
    chunks = [{"text": "pump", "metadata": own} for own in ({"size": 1}, {}, {"size": 30, "state": "old"})]
    book.put("e", chunks=chunks, metadata={"size": 20})
    for filters, ordinals in (({"size>": 10}, [1, 2]), ({"size<": 10}, [0]), ({"state!=": "old"}, [0, 1])):
        assert [hit.ordinal for hit in book.search("pump", mode="lexical", filters=filters).items] == ordinals


def test_a_filter_that_cannot_work_says_so(book):
    def said(filters):
        [gap] = book.search("valve", mode="lexical", filters=filters).gaps
        return gap.message

    assert "No document has the metadata 'tag'" in said({"tag": "db"})
    assert "leaves nothing out" in said({"tag!=": "db"})
    assert "3 of 3 documents with 'tags'" in said({"tags>": 3})
    with pytest.raises(InvalidArgumentError, match="No document has the metadata 'tag'"):
        book.list(filters={"tag": "db"})
    for bound in ("yesterday", "03/04/2025", "2025-13", True, [2025]):
        with pytest.raises(InvalidArgumentError, match="Give a number, or a date"):
            book.search("valve", filters={"date>=": bound})
    with pytest.raises(InvalidArgumentError, match="quote the filter: 'date>=2025-01-01'"):
        from_text(["date"])
