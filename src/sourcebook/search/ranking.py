"""The outcome of a search, before it is turned into hits."""

from dataclasses import dataclass, field

from sourcebook.backends.store import sources
from sourcebook.backends.store.rows import Passage
from sourcebook.records import Gap
from sourcebook.text.query import Query


@dataclass(frozen=True, slots=True)
class Found:
    """A ranked passage."""

    passage: Passage
    score: float
    relevance: float | None = None
    """The cross-encoder's logit, if the passage was reranked."""
    cosine: float | None = None
    """Its cosine with the query by the rescoring model, if it was rescored."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A search's outcome, with the details that answering needs besides the hits."""

    text: str
    """The query after typo repair."""
    query: Query
    typed: Query
    found: list[Found]
    total: int
    scanned: int
    corpus_chunks: int
    weights: dict[str, float]
    """The BM25 weight of each query term that the corpus holds."""
    coverage: float
    """For the reranker: how much of the query one of the first passages holds. See `Bm25.coverage`."""
    has_identifier: bool
    """Whether the query has an identifier or code that the documents hold."""
    corrections: dict[str, str]
    gaps: list[Gap]
    files: dict[str, sources.Source] = field(default_factory=dict)
    is_partial: bool = False
    """Whether it may lack a good passage: one not yet read or embedded, or of a file that has changed."""

    @property
    def model_failed(self) -> bool:
        """Whether the embedder or the reranker failed, so that the ranking is weaker than was asked for."""
        return any(gap.is_model_failure for gap in self.gaps)
