"""What a corpus needs of a keyword or vector index, wherever that is kept."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from sourcebook.backends.store.indexes.tail import Tail
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View

if TYPE_CHECKING:
    from sourcebook.backends.store.vectors import Matrix

FLOAT32_ERROR = 1.001

Nearest = Callable[[int], tuple[list[int], float]]
"""Given a limit: the nearest chunks, and a cosine that the others do not reach (-inf if there are none)."""


class OutOfStepError(Exception):
    """An index does not hold what the snapshot expects: it has moved on since, or it has lost something."""


class Candidates(NamedTuple):
    ids: list[int]
    bounds: list[float]
    """For each of them, an exact score that neither it nor any chunk ranked after it exceeds."""
    matching: int
    is_exact: bool = False
    """Whether the bounds are the exact scores, so that no chunk need be read."""

    @property
    def ceiling(self) -> float:
        """No chunk left out can have a higher exact score."""
        return self.bounds[-1] if self.matching > len(self.ids) else -math.inf

    def reaching(self, score: float) -> list[int]:
        """Return those that may have this exact score, or a higher one."""
        return [at for at, bound in zip(self.ids, self.bounds, strict=True) if bound >= score]


class Copies(NamedTuple):
    """Exact vectors, as the catalog has them."""

    ids: list[int]
    matrix: "Matrix"
    contents: list[int]
    """Those of the chunks that are tables of contents."""


class Searcher(Protocol):
    """An index as it stood at the change `seq`. Its methods may raise `OutOfStepError`."""

    seq: int

    def fits(self, view: View) -> bool:
        """Return whether it can serve this snapshot.

        It can be ahead only of a catalog restored from a backup.
        """
        return self.seq <= view.seq


class KeywordSearcher(Searcher, Protocol):
    tail: Tail

    @abstractmethod
    def candidates(
        self,
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        """Return the best chunks outside the tail's documents, given each term's live weight."""

    def candidates_while(
        self,
        meanwhile: Callable[[], object],
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        """Return the `candidates`. An index that has to wait for a server calls `meanwhile` as it does."""
        return self.candidates(view, weights, phrases, selection, limit)


class VectorSearcher(Searcher, Protocol):
    """Holds every chunk with an id up to `last_id`, as embedded by the model with this `fingerprint`."""

    fingerprint: str
    last_id: int

    def fits(self, view: View) -> bool:
        return self.seq <= view.seq and self.fingerprint == view.fingerprint

    @abstractmethod
    def scan(self, view: View, query: "Matrix", selection: Selection) -> Nearest:
        """Begin a search for the nearest chunks.

        It may work in the background, and may propose deleted chunks unless it has `copies`.
        """

    def copies(self, ids: Collection[int]) -> Copies | None:
        """Return the vectors of those of these existing chunks that it holds, if it keeps them exactly."""
        return None


S = TypeVar("S", bound=Searcher)


class CorpusIndex(Protocol[S]):
    """One corpus's index. `update`, `verify` and `clear` are for the holder of the `lock`."""

    is_shared: bool
    """Whether it is on a server, and the same for every process that uses the catalog."""

    def exists(self) -> bool: ...

    def pin(self) -> S | None:
        """Return a searcher. Call this before taking the catalog snapshot, so that it is never ahead."""

    def lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Yield whether this caller is now the only writer. The lock is freed if its holder dies."""

    def update(self, view: View, pinned: S | None) -> bool:
        """Move from `pinned` toward the snapshot. Return false if there is another step to take."""

    def probe(self) -> None:
        """Raise if the server could not build the index now. It is cheap enough for a search."""

    def verify(self, view: View, pinned: S | None) -> None:
        """Run the checks that cost too much for every search, and raise if one fails."""

    def clear(self) -> None:
        """Make the next update start from nothing."""
