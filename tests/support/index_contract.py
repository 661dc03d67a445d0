"""What every keyword and vector index must do, wherever it is kept: cost time, and change no result.

A subclass of `Contract` supplies the fixture `book`, whose corpus is as `fill` leaves it.
"""

import math
import shutil
from collections import Counter
from functools import partial
from random import Random

import numpy as np
import pytest
from support.corpora import WORDS, document, put_all, ranking
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus
from sourcebook.backends.store.indexes import kept_filters
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.schema import watermarks
from sourcebook.records import AnyOf

DOCUMENTS = {number: document(Random(number), number) for number in range(110)}
SEARCHES = [
    {"query": WORDS[0], "mode": "lexical"},
    {"query": " ".join(WORDS[5:160:20]), "mode": "lexical", "top_k": 30, "offset": 7},
    {"query": f'"{WORDS[1]} {WORDS[0]}" {WORDS[30]}', "mode": "lexical"},
    {"query": " ".join(WORDS[40:44]), "mode": "lexical", "filters": {"group": AnyOf([1, 2])}, "min_score": 3},
    {"query": WORDS[2], "mode": "lexical", "doc_id": "doc-0003"},
    {"query": WORDS[2], "mode": "lexical", "doc_id": "absent"},
    {"query": WORDS[2], "mode": "lexical", "filters": {"group": AnyOf([])}},
    {"query": " ".join(WORDS[9:12]), "mode": "semantic", "top_k": 100},
    {"query": WORDS[70], "mode": "semantic", "filters": {"group": 3}},
    {"query": " ".join(WORDS[20:23]), "mode": "hybrid", "top_k": 200},
]


def results(book):
    found = [book.search(**search) for search in SEARCHES]
    gaps = [(gap.kind, gap.source) for result in found for gap in result.gaps]
    assert gaps == [("not_searched", "absent"), ("not_searched", "filters")]
    return list(map(ranking, found))


def without_index(folder, documents):
    """The results of a new store that holds `documents` and scores every chunk."""
    with pytest.MonkeyPatch.context() as patch, Sourcebook(folder, embedder=Hashing()) as book:
        patch.setattr(corpus, "INDEX_FROM_CHUNKS", 10**9)
        put_all(book, documents.values())
        book.embed()
        found = results(book)
    assert not (folder / "index").exists()
    shutil.rmtree(folder)
    return found


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return without_index(tmp_path_factory.mktemp("plain"), DOCUMENTS)


def fill(book):
    put_all(book, DOCUMENTS.values())
    book.embed()
    assert len(positions(book)) == 2


def positions(book):
    """How far each index of the corpus has come. Only an update or a rebuild changes it."""
    files = [path.read_text() for path in book.services.corpus._folder.glob("*/current.json")]
    with book.services.corpus.read() as view:
        return sorted([*files, *map(str, view.connection.execute(view.rows(watermarks)))])


def assert_agree(found, expected, *, exact):
    """A graph may miss the odd neighbour. Keyword results are always exact."""
    for search, ours, theirs in zip(SEARCHES, found, expected, strict=True):
        if exact or search["mode"] == "lexical":
            assert ours == theirs
        else:
            passages = [{(citation, text) for citation, _, text in hits} for hits, *_ in (ours, theirs)]
            assert len(passages[0] & passages[1]) >= 0.9 * max(map(len, passages))


class Contract:
    exact = True
    """Whether the vector index finds every neighbour."""

    def test_scores_are_textbook_bm25_and_cosine(self, book):
        texts = {f"{d['doc_id']}#{n}": text for d in DOCUMENTS.values() for n, text in enumerate(d["chunks"])}
        counts = {citation: Counter(text.split()) for citation, text in texts.items()}
        lengths = {citation: count.total() + 1 for citation, count in counts.items()}  # One end-of-text mark.
        mean, query, bm25 = sum(lengths.values()) / len(texts), WORDS[3:90:17], Counter()
        for word in query:
            holders = {citation: count[word] for citation, count in counts.items() if count[word]}
            weight = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
            for citation, n in holders.items():
                bm25[citation] += weight * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * lengths[citation] / mean))
        vectors = np.array(Hashing()([" ".join(query), *texts.values()]))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines = Counter(dict(zip(texts, vectors[1:] @ vectors[0], strict=True)))
        for mode, scores in (("lexical", bm25), ("semantic", cosines)):
            hits = book.search(" ".join(query), 50, mode=mode).items
            last = scores.most_common(50 if self.exact or mode == "lexical" else 55)[-1][1]
            assert len(hits) == 50
            assert hits[-1].score >= last - 1e-5
            assert [hit.score for hit in hits] == pytest.approx([scores[h.citation] for h in hits], abs=1e-5)
        assert book.search(" ".join(query), mode="lexical").total == len(bm25)

    def test_comparisons_members_and_limits_select_before_ranking(self, book, tmp_path):
        """Each must rank as the exact match that selects the same passages."""
        labelled = [
            one
            | {
                "metadata": one["metadata"]
                | {"date": f"202{number % 4}-06-01", "tags": ["all", f"t{number % 4}"]}
            }
            | {
                "chunks": [
                    {"text": text, "metadata": {"part": at % 3}} for at, text in enumerate(one["chunks"])
                ]
            }
            for number, one in DOCUMENTS.items()
        ]
        put_all(book, labelled)
        book.embed()
        limited = book.with_services(book.services.limited(Limit(tags=("t1",))))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(kept_filters, "MAX_CHUNKS", 10)
            for mode in ("lexical", "semantic"):
                search = partial(book.search, " ".join(WORDS[9:12]), 20, mode=mode)
                for filters, exact in (
                    ({"tags": "t1"}, {"group": 1}),
                    ({"date>": "2020", "date<=": "2022-06"}, {"group": AnyOf([1, 2])}),
                    ({"part>=": 1, "group!=": 0}, {"part": AnyOf([1, 2]), "group": AnyOf([1, 2, 3])}),
                    ({"part!=": 1}, {"part": AnyOf([0, 2])}),
                ):
                    ours, theirs = (search(filters=one).citations() for one in (filters, exact))
                    assert len(ours) == 20
                    is_exact = self.exact or mode == "lexical"
                    assert ours == theirs if is_exact else len(set(ours) & set(theirs)) >= 18
                assert {hit.metadata["group"] for hit in limited.search(WORDS[9], mode=mode).items} == {1}
        with Sourcebook(tmp_path / "alone") as alone:
            put_all(alone, labelled[1::4])
            ours, theirs = (one.search(" ".join(WORDS[9:12]), 20, mode="lexical") for one in (limited, alone))
            assert ranking(ours) == ranking(theirs)

    def test_a_sound_index_is_used_as_it_is(self, book, expected):
        before = positions(book)
        assert_agree(results(book), expected, exact=self.exact)
        assert positions(book) == before

    def test_results_do_not_depend_on_edit_history(self, book, tmp_path):
        random, documents = Random(1), dict(DOCUMENTS)
        # A lag that is tolerated, one that is caught up, and one that shifts the mean length and rebuilds.
        for edits, longest, lags in ((8, 60, True), (30, 8, False), (70, 150, False)):
            before = positions(book)
            for number in random.sample(sorted(documents), 3):
                book.delete(documents.pop(number)["doc_id"])
            edited = {n: document(random, n, longest=longest) for n in random.sample(range(130), edits)}
            documents |= edited
            put_all(book, edited.values())
            if not lags:
                book.embed()
            assert_agree(results(book), without_index(tmp_path / "plain", documents), exact=self.exact)
            assert (positions(book) == before) is lags

    def test_pages_of_tied_chunks_join_into_one_search(self, book):
        ids = [f"tie-{number:03}" for number in range(320)]
        put_all(book, ({"doc_id": doc_id, "text": "zebra"} for doc_id in Random(2).sample(ids, len(ids))))
        book.embed()
        for mode in ("lexical", "semantic", "hybrid"):
            paged = [hit.doc_id for at in (0, 7, 14) for hit in book.search("zebra", 7, at, mode).items]
            assert paged == [hit.doc_id for hit in book.search("zebra", 21, mode=mode).items]
            assert paged == (ids[:21] if self.exact or mode == "lexical" else sorted(set(paged) & set(ids)))

    def test_a_deletion_is_served_neither_before_nor_after_it_is_indexed(self, book):
        text, before = DOCUMENTS[7]["chunks"][0], positions(book)
        book.delete("doc-0007")
        for _ in range(2):
            for mode in ("lexical", "semantic", "hybrid"):
                hits = book.search(text, 100, mode=mode).items
                assert len(hits) == 100
                assert "doc-0007" not in {hit.doc_id for hit in hits}
            book.embed()
        assert positions(book) != before

    def test_a_corpus_can_be_emptied_and_filled_again(self, book, expected):
        for one in DOCUMENTS.values():
            book.delete(one["doc_id"])
        book.embed()
        assert book.search(WORDS[0]).items == []
        fill(book)
        assert_agree(results(book), expected, exact=self.exact)

    def test_the_vector_index_follows_a_change_of_model(self, book):
        options = {"collection": book.services.corpus.key.collection, "settings": book.settings}
        with Sourcebook(book.path, embedder=Hashing(16), **options) as other:
            other.reindex()
            text = DOCUMENTS[50]["chunks"][0]
            assert other.search(text, 1, mode="semantic").citations() == ["doc-0050#0"]
