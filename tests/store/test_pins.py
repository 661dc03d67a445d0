"""Where a pin leads after its document is edited, renamed or deleted."""

import pytest

from sourcebook.errors import NotFoundError

REFUNDS = "## Refunds\n\nAsk at the desk. Refunds take 14 days.\n\nKeep the receipt."
SHIPPING = "## Shipping\n\n" + "Parcels leave the warehouse every morning. " * 12


def pin_of(book, doc_id, words):
    return next(chunk.pin for chunk in book.get(doc_id).chunks if words in chunk.text)


@pytest.mark.parametrize(
    "edited",
    [
        f"# Policy\n\n{SHIPPING}\n\n{REFUNDS}",
        f"# Policy\n\n## Scope\n\nAll shops.\n\n{REFUNDS}",
        f"# Policy\n\n{REFUNDS} Copies will do.\n\nAsk twice.",
        f"A preface.\n\n# Policy\n\n{REFUNDS}",
    ],
    ids=["long section above", "short section above", "text below", "text above the title"],
)
def test_a_passage_is_found_when_its_file_is_cut_differently(book, edited):
    book.add_bytes("policy.md", f"# Policy\n\n{REFUNDS}".encode(), embed=False)
    pin = pin_of(book, "policy.md", "14 days")
    book.add_bytes("policy.md", edited.encode(), embed=False)
    assert book.resolve(pin).status == "moved"
    assert any("Refunds take 14 days." in hit.text for hit in book.read(pin, neighbours=1))


@pytest.mark.parametrize("joint", [" ", "\n", "\n\n"])
def test_a_passage_that_was_cut_in_two_is_found_where_it_starts(book, joint):
    book.put("a", chunks=[f"It opens at nine.{joint}It shuts at five."])
    pin = pin_of(book, "a", "nine")
    book.put("a", chunks=["New.", "Newer. It opens at nine.", "It shuts at five. Newest."])
    assert (book.resolve(pin).status, book.resolve(pin).citation) == ("moved", "a#1")


@pytest.mark.parametrize(
    "edited",
    ["Refunds take 30 days.", "It is false that Refunds take 14 days.", "Refunds take 14 days or more."],
)
def test_an_edited_sentence_has_changed(book, edited):
    book.put("a", "Refunds take 14 days.")
    pin = pin_of(book, "a", "14")
    book.put("a", edited)
    assert book.resolve(pin).status == "changed"


def test_a_pin_holds_whichever_unicode_form_its_id_has(book):
    book.put("caf\u00e9", "It opens at nine.")
    pin = pin_of(book, "cafe\u0301", "nine").replace("\u00e9", "e\u0301")
    assert (book.resolve(pin).status, book.read(pin)[0].doc_id) == ("current", "caf\u00e9")


def test_a_deleted_documents_pin_is_not_read_from_a_copy(book):
    for doc_id in ("old", "copy"):
        book.put(doc_id, "Refunds take 14 days.")
    pin = pin_of(book, "old", "14")
    book.delete("old")
    assert "another document, 'copy'" in book.resolve(pin).notice
    with pytest.raises(NotFoundError, match=r"'old' was deleted.*read 'copy#0'"):
        book.read(pin)


def test_a_deleted_documents_pin_is_not_read_from_the_one_that_took_its_id(book):
    book.put("policy", "Refunds take 14 days.")
    pin = pin_of(book, "policy", "14")
    book.delete("policy")
    book.put("policy", "Dogs stay outside.")
    with pytest.raises(NotFoundError, match="no longer has that passage"):
        book.read(pin)
