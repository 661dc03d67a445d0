"""Scores by chunk id, and the order in which results are shown: by score, then `doc_id`, then ordinal.

The local indexes know no `doc_id`, so a chunk's place is read from the catalog only to break a tie.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Place, Posting

Scores = dict[int, float]


def best_of(reading: SearchSnapshot, scores: Scores, count: int) -> Scores:
    """Return the `count` chunks that would be shown first, in no order."""
    floor = last_of(scores.values(), count)
    best = at_least(scores, floor)
    if len(best) > count:
        tied = [chunk_id for chunk_id, score in best.items() if score == floor]
        tied.sort(key=_places(reading, tied).__getitem__)
        for chunk_id in tied[count - len(best) :]:
            del best[chunk_id]
    return best


def in_order(reading: SearchSnapshot, scores: Scores, count: int) -> Scores:
    """Return the `count` chunks that are shown first, in that order."""
    best = at_least(scores, last_of(scores.values(), count))
    sharing = Counter(best.values())
    places = _places(reading, [chunk_id for chunk_id, score in best.items() if sharing[score] > 1])
    return dict(sorted(best.items(), key=lambda item: (-item[1], places.get(item[0])))[:count])


def last_of(scores: Collection[float], need: int) -> float:
    """Return the lowest of the `need` best scores, or -inf if there are fewer."""
    return sorted(scores)[-need] if len(scores) >= need else -math.inf


def at_least(scores: Scores, floor: float) -> Scores:
    return {chunk_id: score for chunk_id, score in scores.items() if score >= floor}


def _places(reading: SearchSnapshot, ids: list[int]) -> Mapping[int, Place | Posting]:
    places = reading.places
    if unknown := [chunk_id for chunk_id in ids if chunk_id not in places]:
        places.update((posting.id, posting) for posting in reading.view.postings(unknown))
    return places
