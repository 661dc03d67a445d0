import pytest

from sourcebook import ConflictError, Sourcebook
from sourcebook.errors import InvalidArgumentError, NotFoundError, TooLargeError
from sourcebook.records import Where
from sourcebook.text.limits import LIMITS
from sourcebook.text.splitting import chunk_text


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def texts(book, doc_id):
    return [chunk.text for chunk in book.get(doc_id).chunks]


def test_a_write_replaces_the_whole_document_and_raises_its_revision(book):
    first = book.put("policy:refunds", chunks=["old one", "old two"], title="Old", metadata={"a": 1})
    second = book.put("policy:refunds", "new")
    assert (first.revision, first.chunks, first.created) == (1, 2, True)
    assert (second.revision, second.chunks, second.created) == (2, 1, False)
    stored = book.get("policy:refunds")
    assert (stored.title, stored.metadata, [c.citation for c in stored.chunks]) == (
        "",
        {},
        ["policy:refunds#0"],
    )
    assert book.search("old", mode="lexical").items == []
    assert book.get("policy:refunds", include_chunks=False).chunks == []


def test_compare_and_set(book):
    book.put("a", "one", expected_revision=0)
    for stale in (0, 2):
        with pytest.raises(ConflictError) as caught:
            book.put("a", "lost", expected_revision=stale)
        assert (caught.value.doc_id, caught.value.current_revision) == ("a", 1)
        with pytest.raises(ConflictError):
            book.delete("a", expected_revision=stale)
    assert texts(book, "a") == ["one"]
    assert book.put("a", "two", expected_revision=1).revision == 2


def test_a_stale_revision_never_succeeds_across_a_delete(book):
    book.put("a", "one")
    assert book.delete("a", expected_revision=1) is True
    assert (book.delete("a"), book.get("a").found) == (False, False)
    with pytest.raises(ConflictError, match="does not exist"):
        book.put("a", "stale", expected_revision=1)
    again = book.put("a", "two", expected_revision=0)
    assert (again.created, again.revision) == (True, 2)
    with pytest.raises(ConflictError):
        book.put("a", "stale", expected_revision=1)


@pytest.mark.parametrize(
    "spoiler",
    [
        {"doc_id": "kept", "text": "x", "expected_revision": 7},
        {"doc_id": "new", "text": "twice"},
        {"doc_id": "b", "text": "x", "titel": "typo"},
    ],
)
def test_a_batch_is_all_or_nothing(book, spoiler):
    book.put("kept", "before")
    with pytest.raises((ConflictError, InvalidArgumentError)):
        book.put_many([{"doc_id": "new", "text": "after"}, spoiler])
    assert [summary.doc_id for summary in book.documents()] == ["kept"]
    assert (book.stats().chunks, book.stats().terms) == (1, 1)


def test_a_batch_reports_each_item(book):
    result = book.put_many(iter([{"doc_id": "b", "chunks": ["x", "y"]}, {"doc_id": "a", "text": "z"}]))
    assert (result.documents, result.chunks, [item.doc_id for item in result.items]) == (2, 3, ["b", "a"])


def test_caller_chunks_are_kept_exactly(book):
    odd = "  spaced\x00 text\r\n"
    book.put(
        "a",
        chunks=[{"text": odd, "page": 4, "metadata": {"k": "chunk"}}],
        title="T",
        metadata={"k": 0, "d": [1]},
    )
    [hit] = book.search("spaced").items
    assert (hit.text, hit.metadata, hit.reference()) == (odd, {"k": "chunk", "d": [1]}, "T (a#0, p. 4)")


def test_text_is_split_as_the_preview_says_and_located_by_line(book):
    text = "\n\n".join(f"Paragraph {number} is about pumps." for number in range(30))
    book.put("a", text, chunk_size=100, chunk_overlap=10)
    assert texts(book, "a") == chunk_text(text, 100, 10)
    lines = text.split("\n")
    assert all(c.text.split("\n")[0] in lines[c.location.line - 1] for c in book.get("a").chunks)


def test_white_space_does_not_count_towards_the_chunk_limit(book):
    assert book.put("a", "one" + " " * 300_000 + "two", chunk_size=10).chunks == 2


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"doc_id": ""}, InvalidArgumentError, "blank"),
        ({"doc_id": "a\nb"}, InvalidArgumentError, "control"),
        ({"doc_id": 7}, InvalidArgumentError, "string"),
        ({"doc_id": "x" * 2049}, TooLargeError, "2,048"),
        ({"text": None}, InvalidArgumentError, "exactly one"),
        ({"chunks": ["x"]}, InvalidArgumentError, "exactly one"),
        ({"text": b"bytes"}, InvalidArgumentError, "string"),
        ({"text": "half \ud83d"}, InvalidArgumentError, "Unicode"),
        ({"text": "é" * (LIMITS["text_bytes"] // 2 + 1)}, TooLargeError, "bytes"),
        ({"text": "x" * 400_001, "chunk_size": 40}, TooLargeError, "10,000 chunks"),
        ({"chunk_size": 10, "chunk_overlap": 10}, InvalidArgumentError, "chunk_overlap"),
        ({"text": None, "chunks": ["x"], "chunk_size": 5}, InvalidArgumentError, "chunk_size"),
        ({"text": None, "chunks": ["x"] * 10_001}, TooLargeError, "10,000 chunks"),
        ({"text": None, "chunks": [" "]}, InvalidArgumentError, "no text"),
        ({"text": None, "chunks": [{"text": "x", "page": 0}]}, InvalidArgumentError, "page"),
        ({"metadata": {"k": "x" * 17_000}}, TooLargeError, "16,384"),
        ({"metadata": {"k": float("nan")}}, InvalidArgumentError, "JSON"),
        ({"metadata": {1: "x"}}, InvalidArgumentError, "string keys"),
        ({"metadata": nested(40)}, TooLargeError, "nested"),
        ({"expected_revision": True}, InvalidArgumentError, "expected_revision"),
    ],
)
def test_bad_documents_are_refused_by_name(book, arguments, error, words):
    with pytest.raises(error, match=words):
        book.put(**{"doc_id": "a", "text": "text"} | arguments)
    assert book.stats().documents == 0


@pytest.mark.parametrize(
    "batch", [None, {"doc_id": "a"}, [{"doc_id": str(n), "text": "x"} for n in range(101)]]
)
def test_bad_batches_are_refused(book, batch):
    with pytest.raises(InvalidArgumentError, match="batch"):
        book.put_many(batch)


def test_listing_pages_in_id_order_and_takes_a_prefix_literally(book):
    ids = ["a%1", "a%2", "a%😀", "A%3", "a_1", "ab", "b"]
    book.put_many({"doc_id": doc_id, "text": "x"} for doc_id in ids)
    assert [summary.doc_id for summary in book.documents()] == sorted(ids)
    first = book.list("a%", limit=2)
    last = book.list("a%", first.next_cursor, limit=2)
    assert [summary.doc_id for summary in first.items + last.items] == ["a%1", "a%2", "a%😀"]
    assert last.next_cursor is None
    with pytest.raises(InvalidArgumentError, match="limit"):
        book.list(limit=1001)


def test_stats_follow_writes_and_deletes(book):
    book.put("a", chunks=["red fox", "red hen"])
    book.put("b", "blue whale")
    book.delete("b")
    stats = book.stats()
    assert (stats.documents, stats.chunks, stats.terms, stats.postings) == (1, 2, 3, 4)
    assert (stats.pending_vectors, stats.strategy, stats.limits) == (2, "bm25", LIMITS)
    assert stats.avg_chunk_tokens == stats.tokens / 2
    book.delete("a")
    assert (book.stats().tokens, book.stats().terms, book.stats().postings) == (0, 0, 0)


def test_corpora_share_neither_documents_nor_statistics(book, embedder):
    book.put("a", "shared word")
    before = book.search("shared", mode="lexical").items
    with Sourcebook(book.path, namespace="other", embedder=embedder) as tenant:
        others = [
            tenant,
            book.collection("notes"),
            book.scope("session", session_id="1"),
            book.scope("session", session_id="2"),
            book.scope("actor", actor_id="1"),
            book.scope("workflow", root_id="1"),
        ]
        for number, other in enumerate(others):
            assert not other.get("a").found
            other.put("a", f"shared {number}", expected_revision=0)
        for number, other in enumerate(others):
            assert [hit.text for hit in other.search("shared").items] == [f"shared {number}"]
        assert others[2].search("shared").items[0].scope == "session"
    assert book.search("shared", mode="lexical").items == before


def test_a_scope_needs_its_owner(book):
    with pytest.raises(InvalidArgumentError, match="root_id"):
        book.scope("workflow", session_id="s")
    with pytest.raises(InvalidArgumentError, match="global, session"):
        book.scope("team")


def test_a_pin_follows_its_passage(book):
    book.put("C#.md", chunks=["first", "second"])
    pin = book.get("C#.md").chunks[1].pin

    def state():
        found = book.resolve(pin)
        return found.status, found.citation

    assert state() == ("current", "C#.md#1")
    book.put("C#.md", chunks=["new", "first", "second"])
    assert state() == ("moved", "C#.md#2")
    assert [hit.text for hit in book.read(pin)] == ["second"]
    book.put("C#.md", chunks=["first", "edited"])
    with pytest.raises(NotFoundError, match="no longer"):
        book.read(pin)
    book.put("renamed", "second")
    assert state() == ("changed", None)
    book.delete("C#.md")
    assert state() == ("moved", "renamed#0")
    book.delete("renamed")
    assert state() == ("deleted", None)
    with pytest.raises(InvalidArgumentError, match="not a pin"):
        book.resolve("C#.md#1")


def test_a_citation_is_read_with_its_neighbours(book):
    book.put("a#1", chunks=["zero", "one", "two", "three"])
    assert [hit.text for hit in book.read("a#1#0", neighbours=1)] == ["zero", "one"]
    with pytest.raises(NotFoundError):
        book.read("a#1#4", neighbours=1)


def test_a_type_is_matched_whole_whatever_characters_it_holds(book):
    types = ["a", "a\0", "a\0b", "a\1\1", "a\\u0000", "a\\\0"]
    for number, doc_type in enumerate(types):
        book.put(str(number), "word", metadata={"doc_type": doc_type})
    found = [book.search("word", mode="lexical", where=Where(doc_type=one)).citations() for one in types]
    assert found == [[f"{number}#0"] for number in range(len(types))]


def test_unchanged_chunks_are_found_by_the_title_they_have_now(book):
    def found(word):
        return [hit.text for hit in book.search(word, mode="lexical", correct=False).items]

    book.put("a", chunks=["pump seal", "valve"], title="Walrus")
    book.put("a", chunks=["gasket", "pump seal"], title="Walrus")
    assert (found('"pump seal"'), found("valve"), len(found("walrus"))) == (["pump seal"], [], 2)
    book.put("a", chunks=["gasket", "pump seal"], title="Narwhal")
    assert (found("walrus"), len(found("narwhal"))) == ([], 2)
