"""The results every interface returns. All are plain frozen dataclasses: `dataclasses.asdict` gives JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sourcebook.errors import ModelChangedError, ModelError

Metadata = dict[str, Any]
Mode = Literal["hybrid", "lexical", "semantic"]
Fusion = Literal["score", "rank"]
Scope = Literal["global", "session", "actor", "workflow"]
SCOPE_OWNERS: dict[Scope, str] = {"session": "session_id", "actor": "actor_id", "workflow": "root_id"}
"""The argument that names each scope's owner. `global` has none."""
AnswerStatus = Literal["answered", "uncertain", "not_covered", "direct", "refused"]
"""`direct` and `refused` come only from an agent."""
ClaimStatus = Literal["supported", "unsupported", "contradicted", "uncited", "bad_citation", "not_a_claim"]

ColumnType = Literal["text", "number", "date"]
CellValue = int | float | str | None
AnswerValue = int | float | str | list[Any] | None

Box = tuple[float, float, float, float]
"""Left, top, right, bottom, in points (pixels for an image) from the page's top left corner."""

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


@dataclass(frozen=True, slots=True)
class AnyOf:
    """A filter value that matches any of several: `filters={"year": AnyOf([2023, 2024])}`."""

    values: Sequence[Any]


@dataclass(frozen=True, slots=True)
class Where:
    """Conditions on whole documents. Times are ISO 8601 and inclusive; a bare date is that whole UTC day."""

    title: str | None = None
    doc_type: str | None = None
    """A document without a type is `other`."""
    ingested_after: str | None = None
    ingested_before: str | None = None
    prefix: str | None = None
    """What the document's id starts with."""


@dataclass(frozen=True, slots=True)
class Location:
    """Where text is in its source. Lines, slides, rows, messages and cells count from 1."""

    line: int | None = None
    slide: int | None = None
    sheet: str | None = None
    row: int | None = None
    anchor: str | None = None
    boxes: tuple[Box, ...] | None = None
    file: str | None = None
    """The attachment or archive member that holds the text. The other fields then count within it."""
    message: int | None = None
    """Which message of a mailbox holds the text, or the attachment."""
    cell: int | None = None
    """The cell of a notebook."""
    time: str | None = None
    """When the words start in a recording, as `HH:MM:SS`."""

    def describe(self, page: int | None = None) -> str:
        """Return the place in words, such as `page 7` or `sheet Fees, row 3`."""
        numbered = {
            "message": self.message,
            "file": self.file,
            "cell": self.cell,
            "time": self.time,
            "page": None if self.slide else page,
            "slide": self.slide,
            "sheet": self.sheet,
            "row": self.row,
            "line": None if self.row else self.line,
        }
        return ", ".join(f"{name} {value}" for name, value in numbered.items() if value)


@dataclass(frozen=True, slots=True)
class Span:
    """The location of a passage's text from offset `start` up to the next span."""

    start: int
    location: Location


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that could not be looked at, so a miss may not be a true miss."""

    kind: str
    source: str
    message: str

    @property
    def is_model_failure(self) -> bool:
        """Whether a model that embeds, reranks or judges could not be used."""
        return self.kind in (ModelError.code, ModelChangedError.code)

    def describe(self) -> str:
        return f"Gap ({self.kind}){f' {self.source}' if self.source else ''}: {self.message}"

    def affects(self, source: str | None) -> bool:
        """Return whether the gap names `source`, or is a model's failure, which affects every source."""
        return self.source == source or self.is_model_failure


@dataclass(frozen=True, slots=True)
class Problem:
    """An input that failed or was skipped. `code` is the matching error's code."""

    source: str
    reason: str
    code: str = "skipped"


@dataclass(frozen=True, slots=True)
class IngestReport:
    """What an ingest did. Every file it met is in exactly one list."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    redactions: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each document written with redaction on: how many secrets of each type were hidden."""


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Intake:
    """What became of one file or page. For a `duplicate`, `doc_id` is the document that has its bytes."""

    source: str
    status: Literal["added", "replaced", "duplicate", "failed"]
    doc_id: str | None = None
    problem: Problem | None = None


@dataclass(frozen=True, slots=True)
class PutResult:
    doc_id: str
    revision: int
    chunks: int
    created: bool


@dataclass(frozen=True, slots=True)
class BatchResult:
    documents: int
    chunks: int
    items: list[PutResult]


@dataclass(frozen=True, slots=True)
class Chunk:
    """One stored passage of a document."""

    ordinal: int
    citation: str
    pin: str
    text: str
    page: int | None
    headings: list[str]
    location: Location
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class Document:
    found: bool
    doc_id: str
    title: str = ""
    metadata: Metadata = field(default_factory=dict)
    revision: int = 0
    chunks: list[Chunk] = field(default_factory=list)
    source: str | None = None
    page_count: int | None = None
    ingested_at: str | None = None
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class DocumentSummary:
    doc_id: str
    title: str
    chunks: int
    revision: int
    metadata: Metadata
    source: str | None
    page_count: int | None
    ingested_at: str


@dataclass(frozen=True, slots=True)
class Entry:
    """A document, or a source that failed and has no `doc_id`. `error` is why its last read failed."""

    doc_id: str | None
    alias: str
    title: str
    source: str | None
    metadata: Metadata
    chunks: int = 0
    page_count: int | None = None
    ingested_at: str | None = None
    content_hash: str | None = None
    has_original: bool = False
    error: str | None = None
    unread: list[str] = field(default_factory=list)
    """The pages or parts that could not be read, and why."""


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    citation: str
    page: int | None


@dataclass(frozen=True, slots=True)
class DocumentPage:
    items: list[DocumentSummary]
    next_cursor: str | None


@dataclass(frozen=True, slots=True)
class Stats:
    documents: int
    chunks: int
    terms: int
    tokens: int
    postings: int
    avg_chunk_tokens: float
    pending_vectors: int
    embedding_model: str | None
    disk_bytes: int | None
    """The size of the whole store. It is None for a server's remote callers."""
    limits: dict[str, int]
    gaps: list[Gap]
    strategy: str = "bm25"
    used_bytes: int | None = None
    """What the whole namespace counts towards its quota. It is None for a limited token."""
    quota_bytes: int | None = None
    """None if the namespace has no quota."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A retrieved passage. In an answer's citations, `quote` is the verbatim part that answers."""

    doc_id: str
    ordinal: int
    revision: int
    citation: str
    pin: str
    title: str
    text: str
    score: float
    source: str | None
    headings: list[str]
    page: int | None
    location: Location
    matched_terms: list[str]
    scope: Scope
    metadata: Metadata
    quote: str | None = None
    notice: str | None = None
    """A snapshot's age, or for a pin that `read` followed, what became of the pinned passage."""
    low_confidence: bool | None = None
    """In a search with `assess`: whether the passage was judged not to bear on the query."""
    relevance: float | None = None
    """If it was reranked: the reranker's probability that it is relevant to the query."""
    link: str | None = None
    """For a file of a repository: its address at the commit that was read, and at the passage's line."""

    def reference(self) -> str:
        """Return a readable reference, such as `Title (doc#2, p. 4)`."""
        page = f", p. {self.page}" if self.page else ""
        return f"{self.title or self.doc_id} ({self.citation}{page})"


@dataclass(frozen=True, slots=True)
class SearchResult:
    """One page of hits. `total` counts the matches after filtering."""

    items: list[Hit]
    terms: list[str]
    total: int
    scanned: int
    corpus_chunks: int
    next_offset: int | None
    corrections: dict[str, str]
    gaps: list[Gap]

    def citations(self) -> list[str]:
        """Return the hits' citations, best first."""
        return [hit.citation for hit in self.items]

    def context(self, max_chars: int = 6000) -> str:
        """Return the hits as numbered passages for a prompt: as many whole ones as fit in `max_chars`."""
        text = ""
        for number, hit in enumerate(self.items, 1):
            longer = f"{text}\n\n[{number}] {hit.reference()}\n{hit.text}".lstrip()
            if len(longer) > max_chars:
                break
            text = longer
        return text


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A stretch of a document's text. `citation` is the passage that was made from it."""

    citation: str
    text: str
    headings: list[str]
    page: int | None
    location: Location
    notice: str | None
    """A snapshot's age."""


@dataclass(frozen=True, slots=True)
class GrepMatch(Excerpt):
    """A line that matches, or the lines of a phrase that wraps, with the lines around it."""

    doc_id: str
    pin: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True, slots=True)
class GrepResult:
    """One page of matches. `total` and `counts`, which is by document, cover the other pages too."""

    items: list[GrepMatch]
    total: int
    counts: dict[str, int]
    next_offset: int | None
    gaps: list[Gap]
    notice: str | None = None
    """Set if the pattern matched only as plain text."""


@dataclass(frozen=True, slots=True)
class SubQuery:
    """What an agent says of a search for the search log: which sub-query it serves, and in which round."""

    id: str | None = None
    round: int | None = None


@dataclass(frozen=True, slots=True)
class GradedHit:
    hit: Hit
    entry: Entry
    copies: list[str]
    """The citations of this passage in files with identical bytes."""


@dataclass(frozen=True, slots=True)
class GradedResult:
    items: list[GradedHit]
    corpus_chunks: int
    gaps: list[Gap]
    round: int = 1
    """For a logged search: how many searches its sub-query has had, with this one."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """An earlier question of the conversation, and the text that answered it."""

    question: str
    answer: str


@dataclass(frozen=True, slots=True)
class AnswerPart:
    """The decision on one part of a question."""

    question: str
    status: AnswerStatus
    confidence: float


@dataclass(frozen=True, slots=True)
class Answer:
    """An answer. Only the status `answered` has citations, and then each statement in `text` ends in one."""

    status: AnswerStatus
    text: str
    citations: list[Hit] = field(default_factory=list)
    closest: list[Hit] = field(default_factory=list)
    missing_terms: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    corrections: dict[str, str] = field(default_factory=dict)
    parts: list[AnswerPart] = field(default_factory=list)
    written_by: str | None = None
    """The chat model that wrote `text`, or None when it is made of quotations."""
    value: AnswerValue = None
    """The result, if it was computed from a table: a number, a string, or a list of those or of rows."""
    query: str | None = None
    """The SQL that computed `value`, which `Sourcebook.sql` can run again."""


@dataclass(frozen=True, slots=True)
class TableColumn:
    """A date is ISO 8601 text in SQL, and a percentage is the number before its sign."""

    name: str
    type: ColumnType
    unit: str
    """A currency sign, `%` or a unit such as `kg`, if the cells have one."""
    examples: list[CellValue]


@dataclass(frozen=True, slots=True)
class TableSource:
    """A table's name in SQL, and where it comes from. `citation` is the passage in which it begins."""

    name: str
    doc_id: str
    revision: int
    citation: str


@dataclass(frozen=True, slots=True)
class TableInfo(TableSource):
    """A table that can be queried. `title` is its caption, or else the heading or sheet above it."""

    title: str
    row_count: int
    columns: list[TableColumn]
    notes: list[str]
    """The rows that were left out, and what was doubtful in a column."""


@dataclass(frozen=True, slots=True)
class TableListing:
    items: list[TableInfo]


@dataclass(frozen=True, slots=True)
class SqlResult:
    columns: list[str]
    rows: list[list[CellValue]]
    truncated: bool
    """Whether the query gave more rows than were returned."""
    tables: list[TableSource]
    """The tables that the query read."""
    notes: list[str]
    """The rows that were left out of those tables, and what was doubtful in the columns that were used."""
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Claim:
    """One statement of a draft, and the result of checking it."""

    text: str
    status: ClaimStatus
    score: float
    citations: list[str]
    quote: str | None
    reason: str
    supported_by: str | None = None
    """For a miscited or uncited claim: the citation of a passage that does support it."""
    start: int = 0
    end: int = 0
    """`draft[start:end]` is the claim with its citation markers."""
    pins: dict[str, str] = field(default_factory=dict)
    """The pin of each stored passage in `citations` and `supported_by`, by its citation."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result of checking a draft. It has `passed` if no claim failed."""

    passed: bool
    claims: list[Claim]
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Resolution:
    """Whether a pinned passage is still in the documents, and its `citation` if it is."""

    status: Literal["current", "moved", "changed", "deleted"]
    citation: str | None
    notice: str | None = None
    """If the words are no longer in the very passage that was pinned: what became of it."""
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Saved output of a live system. It is searched only in its own `collection`."""

    snapshot_id: str
    title: str
    collection: str
    source: str
    capture_ts: str
    devices: list[str]
    commands: list[str]
    chunks: int
    redaction_counts: dict[str, int]
    age: str
    stale: bool


@dataclass(frozen=True, slots=True)
class Telemetry:
    """All-time figures of the search log."""

    query_count: int
    mean_latency_ms: float
    re_retrieval_rate: float
    """The share of sub-queries that needed more than one round."""
    low_confidence_rate: float
    """The share of searches with a flagged hit."""


@dataclass(frozen=True, slots=True)
class Health:
    """What `doctor` found. `problems` need action; `notes` do not."""

    healthy: bool
    problems: list[Gap]
    notes: list[Gap]
    repaired: list[str]


@dataclass(frozen=True, slots=True)
class SourceStatus:
    """A folder, file, repository, site, page or bucket that `sync` follows."""

    source: str
    kind: Literal["folder", "file", "git", "site", "crawl", "page", "bucket"]
    documents: int
    synced_at: str | None
    """When a remote source was last read whole."""
    error: str | None
    """Why its last sync failed, or that it has not finished."""
    broken: list[Problem]
    """The items that it lists, but that could not be fetched or read."""


@dataclass(frozen=True, slots=True)
class LinkedPage:
    url: str
    title: str | None


@dataclass(frozen=True, slots=True)
class UrlPreview:
    """What a crawl would fetch. A target that is not HTML has no links or token; `message` says so."""

    url: str
    title: str | None
    content_type: str
    linked_pages: list[LinkedPage]
    truncated: bool
    scope_token: str | None
    message: str | None = None


@dataclass(frozen=True, slots=True)
class Token:
    """What is known of a bearer token. The token itself is not kept."""

    id: str
    namespace: str
    read_only: bool
    name: str
    created_at: str
    prefixes: tuple[str, ...] = ()
    """If there are any, it reaches only the ids under one of them."""
    tags: tuple[str, ...] = ()
    """If there are any, it reaches only the documents with one of them."""


@dataclass(frozen=True, slots=True)
class Job:
    """An ingest that runs in the background. It is `done` of `total` steps into its `stage`."""

    job_id: str
    source: str
    status: Literal["queued", "running", "done", "failed"]
    stage: str | None = None
    done: int = 0
    total: int = 0
    report: IngestReport | None = None
    error: Problem | None = None


@dataclass(frozen=True, slots=True)
class StoredVector:
    key: str
    vector: list[float]
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class VectorMatch:
    key: str
    score: float
    metadata: Metadata
