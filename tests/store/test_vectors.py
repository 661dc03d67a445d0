from concurrent.futures import ThreadPoolExecutor

import pytest
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.core.embedding import SMALL_BACKLOG
from sourcebook.errors import ModelChangedError, ModelError

TEXTS = ["red fox", "blue whale", "green frog"]


def test_unchanged_text_is_never_embedded_twice(book, embedder):
    book.put("a", chunks=[*TEXTS, TEXTS[0]])
    assert book.embed() == 3
    book.put("a", chunks=["new text", *reversed(TEXTS)], metadata={"edited": True})
    book.put("copy", chunks=TEXTS)
    assert book.embed() == 1
    session = book.scope("session", session_id="s")
    session.put("a", chunks=TEXTS)
    assert session.embed() == 0
    book.reindex()
    assert [embedder.seen.count(text) for text in TEXTS] == [1, 1, 1]
    assert session.search("whale", mode="semantic").items[0].text == "blue whale"


def test_a_shared_vector_lives_until_its_last_passage_goes(book):
    book.put_many({"doc_id": doc_id, "text": "red fox"} for doc_id in "ab")
    book.put("other", "blue whale")
    book.embed()
    book.delete("a")
    assert book.search("fox", 1, mode="semantic").citations() == ["b#0"]
    book.delete("b")
    book.put("c", "red fox")
    assert book.embed() == 1


def test_namespaces_share_no_vectors(book, embedder):
    with Sourcebook(book.path, namespace="other", embedder=embedder) as tenant:
        for handle in (book, tenant):
            handle.put("a", chunks=TEXTS)
            assert handle.embed() == 3


def test_a_change_of_model_is_explained_and_mended_and_loses_nothing(tmp_path):
    previous = Hashing(384)
    with Sourcebook(tmp_path, embedder=previous) as book:
        book.put("a", chunks=TEXTS)
        book.embed()
        pins = [chunk.pin for chunk in book.get("a").chunks]
    for model in (Hashing(256), Hashing(384, seed=1), Hashing(384, seed=2)):
        with Sourcebook(tmp_path, embedder=model) as book, Sourcebook(tmp_path, embedder=previous) as old:
            before = old.search("whale", mode="semantic")
            with pytest.raises(ModelChangedError, match="sourcebook reindex"):
                book.search("whale", mode="semantic")
            hybrid = book.search("whale")
            assert (hybrid.citations(), [gap.kind for gap in hybrid.gaps]) == (["a#1"], ["model_changed"])
            assert (old.stats().pending_vectors, old.search("whale", mode="semantic")) == (0, before)
            book.reindex()
            mended = book.search("whale", mode="semantic")
            assert (mended.citations()[0], mended.total, mended.gaps) == ("a#1", 3, [])
            assert [book.resolve(pin).status for pin in pins] == ["current"] * 3
        previous = model


def test_a_failed_change_of_model_keeps_the_old_vectors(book, embedder):
    def fails_on_documents(texts):
        if TEXTS[0] in texts:
            raise ConnectionError("down")
        return Hashing(16)(texts)

    book.put("a", chunks=TEXTS)
    book.embed()
    with Sourcebook(book.path, embedder=fails_on_documents) as other, pytest.raises(ModelError, match="down"):
        other.reindex()
    embedder.seen.clear()
    book.reindex()
    assert not set(TEXTS) & set(embedder.seen)
    assert book.search("whale", mode="semantic").total == 3


def test_an_emptied_corpus_takes_a_new_model(book):
    book.put("a", "red fox")
    book.embed()
    book.delete("a")
    with Sourcebook(book.path, embedder=Hashing(16)) as other:
        other.put("b", "blue whale")
        assert other.search("whale", mode="semantic").citations() == ["b#0"]


def test_a_search_embeds_a_small_backlog_and_reports_a_large_one(book):
    book.put("small", chunks=TEXTS)
    assert book.search("whale", mode="semantic").gaps == []
    book.put("large", chunks=[f"otter {number}" for number in range(SMALL_BACKLOG + 1)])
    result = book.search("otter", top_k=10)
    assert [gap.kind for gap in result.gaps] == ["pending_vectors"]
    assert "large#0" in result.citations()
    book.embed()
    assert book.search("otter").gaps == []


def test_a_search_embeds_nothing_for_a_reader_or_beside_a_writer(book):
    book.put("small", chunks=TEXTS)
    with book.services.corpus.write(), ThreadPoolExecutor(1) as pool:
        beside = pool.submit(book.search, "whale").result(30)
    for result in (beside, book.handle(reread=False).search("whale")):
        assert result.items and [gap.kind for gap in result.gaps] == ["pending_vectors"]
    assert book.stats().pending_vectors == len(TEXTS)


def test_a_large_backlog_elsewhere_leaves_a_narrowed_search_whole(book):
    book.put("large", chunks=[f"otter {number}" for number in range(SMALL_BACKLOG + 1)])
    book.put("small", chunks=TEXTS)
    result = book.search("whale", mode="semantic", doc_id="small")
    assert (len(result.items), result.gaps) == (len(TEXTS), [])


def test_the_few_embedded_passages_do_not_crowd_out_matches_among_the_rest(book):
    book.put("small", chunks=TEXTS)
    book.embed()
    book.put("large", chunks=[f"otter {number}" for number in range(SMALL_BACKLOG + 1)])
    assert book.search("where would an otter sleep").items[0].doc_id == "large"


def test_text_deleted_while_it_is_embedded_is_not_served(tmp_path):
    def deleting(texts):
        if "red fox" in texts:
            book.delete("a")
        return Hashing()(texts)

    with Sourcebook(tmp_path, embedder=deleting) as book:
        book.put_many([{"doc_id": "a", "text": "red fox"}, {"doc_id": "b", "text": "blue whale"}])
        assert book.search("fox", mode="semantic").citations() == ["b#0"]
