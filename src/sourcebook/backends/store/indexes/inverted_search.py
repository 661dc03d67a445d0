"""One state of the keyword index: how it is searched, and how the next one is written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from sourcebook.backends.store.indexes import array_file
from sourcebook.backends.store.indexes.array_file import Array
from sourcebook.backends.store.indexes.protocols import Candidates, KeywordSearcher
from sourcebook.backends.store.indexes.segment import Segment, fit_together, hashes_of, merged, pieces_of
from sourcebook.backends.store.indexes.segment_search import SegmentSearcher
from sourcebook.backends.store.indexes.tail import Tail
from sourcebook.backends.store.rows import Posting, Selection
from sourcebook.backends.store.view import View

_KEPT_SELECTIONS = 16
_MERGE_RATIO = 8
"""New chunks are merged with a segment of up to this many times their number, so that few are small."""
_FEW_CHUNKS = 256
"""Fewer count as this many, since every segment slows a search and a small merge is quick."""
_ANY_MATCH = float(np.finfo(np.float64).tiny)


class InvertedSearcher(KeywordSearcher):
    """Every change up to `seq` and none after. `deleted` numbers rows through all the segments."""

    def __init__(self, seq: int, segments: dict[str, SegmentSearcher], deleted: Array) -> None:
        self.seq, self.segments, self._deleted = seq, segments, deleted
        self.tail = Tail(seq)
        self._outdated: tuple[int, list[Array]] = -1, []
        self._selected = lru_cache(_KEPT_SELECTIONS)(partial(_selected, list(segments.values())))

    @property
    def dead_share(self) -> float:
        return len(self._deleted) / max(sum(one.size for one in self.segments.values()), 1)

    def candidates(
        self,
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        hashes, factors, mean_length = hashes_of(weights), np.array(list(weights.values())), view.mean_length
        outdated, selected = self._outdated_rows(view), self._selected(selection) if selection else None
        ids, best, matching, bar = [np.zeros(0, np.int64)], [np.zeros(0)], 0, _ANY_MATCH
        for at, one in enumerate(self.segments.values()):
            entries = one.entries(hashes)
            scores = one.scores(entries, factors, mean_length)
            scores[outdated[at]] = 0
            if selected:
                scores *= selected[at]
            for phrase in phrases:
                scores *= one.with_phrase(phrase)
            matching += int(np.count_nonzero(scores.view(np.int64)))  # Integers are counted faster.
            # Any `limit` rows set a bar for the best, and a rare term's rows set a high one.
            if bar == _ANY_MATCH and (
                samples := [one.segment.rows[run] for run in entries if run.stop - run.start >= limit]
            ):
                bar = max(bar, _last_of(scores.take(min(samples, key=len)), limit))
            rows = (scores >= bar).nonzero()[0]
            ids.append(one.segment.ids[rows])
            best.append(scores[rows])
            if len(rows) >= limit:
                bar = _last_of(best[-1], limit)
        scores = np.concatenate(best)
        top = (scores >= bar).nonzero()[0]
        top = top[scores[top].argsort()[: -limit - 1 : -1]]
        return Candidates(np.concatenate(ids)[top].tolist(), scores[top].tolist(), matching, is_exact=True)

    def write_next(self, folder: Path, view: View) -> list[str]:
        """Write what the snapshot adds, and return the next state's files as `opened` takes them."""
        state = {"seq": np.array([view.seq]), "deleted": np.flatnonzero(self._are_outdated(view))}
        kept = {name: one.segment for name, one in self.segments.items()}
        run, size = list[Segment](), sum(self.tail.changes(view).values())
        for name, last in reversed(list(kept.items())):
            if len(last.ids) > _MERGE_RATIO * max(size, _FEW_CHUNKS) or not fit_together([last, *run]):
                break
            run, size = [kept.pop(name), *run], size + len(last.ids)
        runs = _runs(run, pieces_of(view.postings_since(self.seq)))
        return [
            array_file.save(folder, state),
            *kept,
            *(array_file.save(folder, merged(run)._asdict()) for run in runs),
        ]

    def _are_outdated(self, view: View) -> Array:
        """Return for each row of all the segments whether its chunk is gone from the snapshot."""
        changed = np.array(list(self.tail.changes(view)), np.int64)
        flags = np.concatenate(
            [np.zeros(0, bool), *(np.isin(one.segment.documents, changed) for one in self.segments.values())]
        )
        flags[self._deleted] = True
        return flags

    def _outdated_rows(self, view: View) -> list[Array]:
        seq, rows = self._outdated
        if seq != view.seq:
            ends = np.cumsum([one.size for one in self.segments.values()], dtype=np.intp)
            rows = list(map(np.flatnonzero, np.split(self._are_outdated(view), ends)))
            self._outdated = view.seq, rows
        return rows


def empty() -> InvertedSearcher:
    return InvertedSearcher(0, {}, np.zeros(0, np.intp))


def in_memory(seq: int, postings: Iterable[Posting]) -> InvertedSearcher | None:
    """Index these chunks without writing a file, or return None if they are too many for one segment."""
    runs = list(islice(_runs([], pieces_of(postings)), 2))
    if len(runs) > 1:
        return None
    segments = {"selected": SegmentSearcher(merged(runs[0]))} if runs else {}
    return InvertedSearcher(seq, segments, np.zeros(0, np.intp))


def opened(folder: Path, names: list[str], sound: Mapping[str, SegmentSearcher]) -> InvertedSearcher:
    """Open the files of one state, apart from the segments that are open already and known to be `sound`."""
    commit, *rest = names
    segments = {
        name: sound.get(name) or SegmentSearcher(Segment(**array_file.load(folder / name))) for name in rest
    }
    state = array_file.load(folder / commit)
    return InvertedSearcher(int(state["seq"][0]), segments, state["deleted"].copy())


def _runs(run: list[Segment], pieces: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Go on from `run` with the pieces, and yield as many at a time as make one segment."""
    for piece in pieces:
        if run and not fit_together([*run, piece]):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _selected(segments: list[SegmentSearcher], selection: Selection) -> list[Array]:
    """Return for each segment's rows whether they are selected."""
    documents = None if selection.documents is None else np.array(list(selection.documents), np.int64)
    masks = []
    for one in segments:
        tests = [~one.with_any(selection.without), *map(one.with_any, selection.facets)]
        if documents is not None:
            tests.append(np.isin(one.segment.documents, documents))
        masks.append(np.logical_and.reduce(tests))
    return masks


def _last_of(scores: Array, count: int) -> float:
    """Return the lowest of the `count` highest scores."""
    return float(np.partition(scores, -count)[-count])
