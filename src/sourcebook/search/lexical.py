"""Exact BM25 from live statistics, so that a ranking depends on the documents and not on their history."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Posting, Selection, join_terms
from sourcebook.backends.store.view import View
from sourcebook.search.scores import Scores, at_least, best_of, last_of
from sourcebook.text.bm25 import CONTENTS_WEIGHT, idf, saturate
from sourcebook.text.query import Query


class Matches(NamedTuple):
    best: Scores
    """In no order."""
    total: int
    scanned: int


class Bm25:
    def __init__(self, view: View, query: Query) -> None:
        holding, chunks = view.frequencies(query.terms), view.ranked_size[0]
        self.weights = {term: idf(holding[term], chunks) for term in query.terms if term in holding}
        self.phrases = query.phrases
        self.has_identifier = any(word.is_code and word.text in self.weights for word in query.searched)
        self._whole_weight = sum(self.weights.get(term, idf(0, chunks)) for term in query.terms)
        self.mean_length = view.mean_length
        self._needles = [(join_terms([term]), weight) for term, weight in self.weights.items()]
        self._phrase_needles = [join_terms(phrase) for phrase in query.phrases]

    def coverage(self, postings: Iterable[Posting]) -> float:
        """Return how much of the query the best of these chunks holds, where 1 is each term once.

        That is its score, or the weight of the terms in it if more, so that a long chunk is not underrated.
        """
        best = max((max(self.score(one), self._weight_in(one)) for one in postings), default=0.0)
        return best / self._whole_weight if best else 0.0

    def _weight_in(self, posting: Posting) -> float:
        return sum(weight for needle, weight in self._needles if needle in posting.terms)

    def holds_phrases(self, posting: Posting) -> bool:
        return all(needle in posting.terms for needle in self._phrase_needles)

    def score(self, posting: Posting) -> float:
        """Return the chunk's BM25 score, which is zero if it does not match."""
        if self.phrases and not self.holds_phrases(posting):
            return 0.0
        total = 0.0
        for needle, weight in self._needles:
            if count := posting.terms.count(needle):
                total += weight * saturate(count, posting.length, self.mean_length)
        return total * CONTENTS_WEIGHT if posting.is_contents else total


def match(
    reading: SearchSnapshot,
    bm25: Bm25,
    selection: Selection,
    need: int,
    min_score: float | None = None,
    *,
    count_unfiltered: bool = True,
    meanwhile: Callable[[], object] = lambda: None,
) -> Matches:
    """Return the `need` best keyword matches, with the number of matches after and before filtering.

    Counting those before filtering takes a second search, which `count_unfiltered` can turn off.
    `meanwhile` is other work, to be done if an index server keeps the search waiting.
    """
    view, index = reading.view, reading.keywords
    if not bm25.weights:
        return Matches({}, 0, 0)
    unfiltered = view.within_limit
    if unfiltered:
        selection &= unfiltered
    scores, total, scanned = _unindexed(reading, bm25, selection)

    def bar() -> float:
        """Return the score that a chunk needs. Counting the matches above `min_score` needs all of them."""
        return last_of(scores.values(), need) if min_score is None else min_score

    if index:
        limit = need + need // 2 + 10
        found = index.candidates_while(meanwhile, view, bm25.weights, bm25.phrases, selection, limit)
        while True:
            if found.is_exact:
                scores.update(zip(found.ids, found.bounds, strict=True))
            else:
                # Reading a chunk is the cost, and the first few past the page most often rule out the rest.
                _rescore(reading, bm25, found.ids[: need + need // 8 + 2], scores)
                _rescore(reading, bm25, found.reaching(bar()), scores)
            if found.ceiling < bar() or found.ceiling == -math.inf:
                break
            limit *= 4
            found = index.candidates(view, bm25.weights, bm25.phrases, selection, limit)
        total += found.matching
        if count_unfiltered and selection != unfiltered:
            found = index.candidates(view, bm25.weights, bm25.phrases, unfiltered, 1)
        scanned += found.matching
    if min_score is not None:
        scores = at_least(scores, min_score)
        total = len(scores)
    return Matches(best_of(reading, scores, need), total, scanned)


def _rescore(reading: SearchSnapshot, bm25: Bm25, ids: list[int], scores: Scores) -> None:
    for posting in reading.view.postings([at for at in ids if at not in scores]):
        scores[posting.id], reading.places[posting.id] = bm25.score(posting), posting


def _unindexed(reading: SearchSnapshot, bm25: Bm25, selection: Selection) -> Matches:
    """Return all the matches that the index lacks."""
    view, index, unfiltered = reading.view, reading.keywords, reading.view.within_limit
    scores, scanned = Scores(), 0
    for posting in index.tail.postings(view) if index else view.postings_since(0):
        if unfiltered.admits(posting.document_id, "") and (score := bm25.score(posting)):
            scanned += 1
            if selection.admits(posting.document_id, posting.facets):
                scores[posting.id], reading.places[posting.id] = score, posting
    return Matches(scores, len(scores), scanned)
