"""Request bodies. They fix names and types; sizes and meanings are checked by the library."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sourcebook.records import Exchange, Fusion, Metadata, Mode, Scope
from sourcebook.text.filters import from_text
from sourcebook.text.limits import DEFAULT_SQL_ROWS, LIMITS

TopK = Annotated[int, Field(ge=1, le=LIMITS["top_k"])]
Revision = Annotated[int, Field(ge=0, description="0 only creates; N acts only on revision N.")]
Filters = Annotated[
    dict[str, Any] | None,
    Field(description='Conditions on metadata, which must all hold: `{"tags": "db", "date>=": "2025-01"}`.'),
]
DocId = Annotated[str, Field(min_length=1, examples=["policy:refunds"])]
Vector = Annotated[list[float], Field(min_length=1)]


class Body(BaseModel):
    # A misspelt `expected_revision` that was ignored would overwrite another writer's work.
    model_config = ConfigDict(extra="forbid", strict=True)


class Scoped(Body):
    """Which of the namespace's corpora a request is about."""

    scope: Scope | None = Field(default=None, description="`global` unless given.")
    session_id: str | None = None
    actor_id: str | None = None
    root_id: str | None = Field(default=None, description="The owner of a `workflow` scope.")


class ChunkItem(Body):
    text: str
    page: int | None = Field(default=None, ge=1)
    metadata: Metadata | None = None


def _as_chunk(given: object) -> object:
    return {"text": given} if isinstance(given, str) else given


class DocumentItem(Body):
    """Give exactly one of `text` and `chunks`."""

    doc_id: DocId
    text: str | None = None
    chunks: list[Annotated[ChunkItem, BeforeValidator(_as_chunk)]] | None = None
    title: str | None = None
    metadata: Metadata | None = None
    chunk_size: int | None = Field(default=None, ge=1)
    chunk_overlap: int | None = Field(default=None, ge=0)
    expected_revision: Revision | None = None


class PutDocument(DocumentItem, Scoped):
    pass


class PutBatch(Scoped):
    documents: list[DocumentItem]


class Get(Scoped):
    doc_id: DocId
    include_chunks: bool = True


class List(Scoped):
    prefix: str | None = None
    cursor: str | None = None
    limit: int = Field(default=100, ge=1, le=LIMITS["list_limit"])
    filters: Filters = None


class Delete(Scoped):
    doc_id: DocId
    expected_revision: Revision | None = None


class DeletePrefix(Scoped):
    prefix: str = Field(min_length=1)


class Filtered(Scoped):
    filters: Filters = None
    text_filters: dict[str, str] | list[str] = Field(
        default_factory=list,
        description="As `filters`, or as typed: `date>=2025`. `2024` matches the string and the number.",
    )
    doc_id: str | None = None

    def arguments(self, *without: str) -> dict[str, Any]:
        """Return the fields as keyword arguments for the library."""
        given = self.model_dump(exclude={*Scoped.model_fields, "text_filters", *without})
        return given | {"filters": (self.filters or {}) | from_text(self.text_filters)}


class Search(Filtered):
    query: str = Field(examples=["refund fees"])
    top_k: TopK = 5
    offset: int = Field(default=0, ge=0)
    min_score: float | None = None
    mode: Mode = "lexical"
    rerank: bool = False
    fusion: Fusion = "score"
    correct: bool = Field(default=False, description="Repair typos from the corpus's own words.")
    refresh: bool = Field(default=False, description="First read again the hits' files that have changed.")


class Grep(Filtered):
    pattern: str = Field(description="A regular expression in RE2's syntax.", examples=["ERR-[0-9]+"])
    literal: bool = False
    ignore_case: bool | None = Field(default=None, description="By default, unless it has a capital letter.")
    context: int = Field(default=0, ge=0, le=LIMITS["grep_context"])
    prefix: str = ""
    limit: int = Field(default=100, ge=0, le=LIMITS["top_k"])
    offset: int = Field(default=0, ge=0)


class HistoryItem(Body):
    question: str
    answer: str


class Conversation(Body):
    question: str
    history: list[HistoryItem] = Field(
        default_factory=list, description="Oldest first. The server keeps none."
    )

    def exchanges(self) -> list[Exchange]:
        return [Exchange(one.question, one.answer) for one in self.history]


class Ask(Filtered, Conversation):
    def arguments(self, *without: str) -> dict[str, Any]:
        return super().arguments(*without) | {"history": self.exchanges()}


class Verify(Scoped):
    draft: str
    evidence: list[str] | None = Field(default=None, description="Check against these texts, not the corpus.")


class Tables(Scoped):
    doc_id: DocId | None = Field(default=None, description="Only the tables of this document.")


class Sql(Scoped):
    query: str = Field(description="One SELECT statement, in SQLite's dialect.")
    max_rows: int = Field(default=DEFAULT_SQL_ROWS, ge=1, le=LIMITS["sql_rows"])


class Resolve(Scoped):
    pin: str = Field(examples=["policy:refunds#0~9f2c1a7e"])
    quote: str | None = Field(default=None, description="Words to look for if the passage has changed.")


class Ingest(Scoped):
    title: str | None = None
    doc_type: str | None = None
    version: str | None = None
    redact: bool | None = None
    passwords: list[str] = Field(default=[], description="For encrypted files. They are never stored.")
    embed: bool = Field(default=True, description="Whether the job also makes the vectors.")


class AddUrl(Ingest):
    url: str
    scope_token: str | None = Field(
        default=None, description="From `preview-url`, to add the linked pages too."
    )
    site: bool = Field(default=False, description="Add every page under the URL's path.")
    metadata: Metadata | None = None


class PreviewUrl(Scoped):
    url: str
    site: bool = Field(default=False, description="List the pages under the URL's path, and not its links.")


class Remove(Scoped):
    target: str = Field(min_length=1, description="A `doc_id`, or the `source` of a `failed_file` gap.")


class GetJob(Scoped):
    job_id: str


class VectorKey(Scoped):
    key: str = Field(min_length=1)


class SetVector(VectorKey):
    vector: Vector
    metadata: Metadata | None = None


class SearchVectors(Scoped):
    vector: Vector
    top_k: TopK = 5
    filters: Filters = None
    prefix: str = ""


class Indexed(Scoped):
    index: str = Field(min_length=1)
    model: str


class SetPassages(Indexed):
    doc_id: DocId
    revision: int = Field(ge=1)
    first_ordinal: int = Field(default=0, ge=0)
    vectors: list[Vector]


class SearchPassages(Indexed):
    vector: Vector
    top_k: TopK = 5
    filters: Filters = None
    doc_id: str | None = None
