"""A segment of the keyword index: for each term, the chunks that hold it, how often, and where."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from sourcebook.backends.store.indexes.array_file import Array
from sourcebook.backends.store.rows import Posting

MAX_ROWS = 2**16
"""So that a row's number takes two bytes, and a segment's scores fit in a core's cache."""
MAX_TOKENS = 2**23
"""It bounds the memory that a merge takes."""
_TOKENS_A_PIECE = 250_000
_LOW = 2**32 - 1


class Segment(NamedTuple):
    # For each chunk, or row:
    ids: Array
    documents: Array
    is_contents: Array
    # For each term, sorted by its hash. Its entries run from its start to the next term's.
    hashes: Array
    entry_starts: Array
    # For each entry, which is a term in a chunk:
    rows: Array
    kinds: Array
    # For each kind of entry, the term's count and the chunk's length: all that BM25 asks of an entry.
    pairs: Array
    # For each token, in the order of the entries:
    positions: Array

    @property
    def counts(self) -> Array:
        return self.pairs >> 32

    @property
    def lengths(self) -> Array:
        return self.pairs & _LOW

    def position_starts(self) -> Array:
        """Work out where each term's positions start, which only phrases and merges need."""
        starts = np.zeros(len(self.kinds) + 1, np.int32)
        self.counts.astype(np.int32)[self.kinds].cumsum(out=starts[1:])
        return starts[self.entry_starts]


def hashes_of(terms: Iterable[str]) -> Array:
    return np.frombuffer(
        b"".join([hashlib.blake2b(term.encode(), digest_size=8).digest() for term in terms]), "<u8"
    )


def facet_terms(facets: Iterable[str]) -> list[str]:
    """Return facets as terms that no text has."""
    return [f" {facet}" for facet in facets]


def ranges(starts: Array, sizes: Array) -> Array:
    """Return `size` consecutive numbers from each start on, as one array."""
    sizes = sizes.astype(np.int32)
    numbers = np.repeat(starts.astype(np.int32) - (sizes.cumsum(dtype=np.int32) - sizes), sizes)
    numbers += np.arange(len(numbers), dtype=np.int32)
    return numbers


def fit_together(segments: Sequence[Segment]) -> bool:
    rows, tokens = sum(len(one.ids) for one in segments), sum(len(one.positions) for one in segments)
    return rows <= MAX_ROWS and tokens <= MAX_TOKENS


def pieces_of(postings: Iterable[Posting]) -> Iterator[Segment]:
    """Yield small segments, since a term in a dictionary takes ten times the memory of one in an array."""
    batch, tokens = [], 0
    for posting in postings:
        batch.append(posting)
        tokens += posting.length + posting.facets.count(" ")
        if tokens >= _TOKENS_A_PIECE or len(batch) >= MAX_ROWS // 16:
            yield _inverted(batch)
            batch, tokens = [], 0
    if batch:
        yield _inverted(batch)


def _inverted(postings: list[Posting]) -> Segment:
    vocabulary, numbers, sizes = defaultdict[str, int](count().__next__), list[int](), []
    for posting in postings:
        held = posting.terms.split() + facet_terms(posting.facets.split())
        numbers += map(vocabulary.__getitem__, held)
        sizes.append(len(held))
    hashes, ranks = np.unique(hashes_of(vocabulary), return_inverse=True)
    # Sorts the tokens by term, and those of one term in reading order.
    keys = np.sort(ranks[numbers] << 32 | np.arange(len(numbers)))
    terms, tokens = keys >> 32, keys & _LOW
    rows = np.repeat(np.arange(len(postings)), sizes)[tokens]
    firsts = np.flatnonzero(np.diff(terms << 32 | rows, prepend=-1))
    lengths = np.array([posting.length for posting in postings], np.int64)
    pairs, kinds = np.unique(
        np.diff(firsts, append=len(keys)) << 32 | lengths[rows[firsts]], return_inverse=True
    )
    return Segment(
        ids=np.array([posting.id for posting in postings], np.int64),
        documents=np.array([posting.document_id for posting in postings], np.int64),
        is_contents=np.array([posting.is_contents for posting in postings], bool),
        hashes=hashes,
        entry_starts=terms[firsts].searchsorted(np.arange(len(hashes) + 1)).astype(np.int32),
        rows=rows[firsts].astype(np.uint16),
        kinds=_narrowed(kinds),
        pairs=pairs,
        positions=_narrowed(tokens - (np.cumsum(sizes) - sizes)[rows]),
    )


def merged(parts: Sequence[Segment]) -> Segment:
    """Join segments that `fit_together`. Their rows keep their order."""
    hashes, pairs = _union(one.hashes for one in parts), _union(one.pairs for one in parts)
    terms = [hashes.searchsorted(one.hashes) for one in parts]

    def by_term(starts: list[Array], values: list[Array]) -> tuple[Array, Array]:
        """Put each term's values from all the parts together. Return the new starts and values."""
        sizes = np.zeros(len(hashes) + 1, np.int32)
        for own, its_starts in zip(terms, starts, strict=True):
            sizes[own + 1] += np.diff(its_starts)
        joined_starts = sizes.cumsum(dtype=np.int32)
        joined, free = np.empty(joined_starts[-1], np.result_type(*values)), joined_starts.copy()
        for own, its_starts, its_values in zip(terms, starts, values, strict=True):
            joined[ranges(free[own], np.diff(its_starts))] = its_values
            free[own] += np.diff(its_starts)
        return joined_starts, joined

    entries, first_rows = (
        [one.entry_starts for one in parts],
        accumulate((len(one.ids) for one in parts), initial=0),
    )
    entry_starts, rows = by_term(
        entries, [one.rows + first for one, first in zip(parts, first_rows, strict=False)]
    )
    _, kinds = by_term(entries, [_narrowed(pairs.searchsorted(one.pairs))[one.kinds] for one in parts])
    _, positions = by_term([one.position_starts() for one in parts], [one.positions for one in parts])
    return Segment(
        ids=np.concatenate([one.ids for one in parts]),
        documents=np.concatenate([one.documents for one in parts]),
        is_contents=np.concatenate([one.is_contents for one in parts]),
        hashes=hashes,
        entry_starts=entry_starts,
        rows=rows,
        kinds=kinds,
        pairs=pairs,
        positions=positions,
    )


def _union(arrays: Iterable[Array]) -> Array:
    """`np.unique` would build a hash table, which is many times slower."""
    values = np.sort(np.concatenate(list(arrays)))
    distinct = np.ones(len(values), bool)
    distinct[1:] = values[1:] != values[:-1]
    return values[distinct]


def _narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
