"""The catalog's tables. A change here needs a migration and a new `FORMAT_VERSION`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    cast,
    func,
    literal,
    literal_column,
)

from sourcebook.backends.store.compressed_columns import CompressibleJson, CompressibleText, FileBytes
from sourcebook.backends.store.paths import StoredPath

FORMAT_VERSION = "0005"

metadata = MetaData()

# SQLite numbers rows only through a column declared exactly INTEGER, which is 64 bits there.
Id = BigInteger().with_variant(Integer, "sqlite")
LONG = {"long": True}
"""Marks an indexed column whose values may be too long for PostgreSQL to index whole: see `long_keys`."""

properties = Table(
    "properties",
    metadata,
    Column("key", Text, primary_key=True, info=LONG),
    Column("value", Text, nullable=False),
)

embedding_models = Table(
    "embedding_models",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fingerprint", Text, nullable=False, unique=True),
)

# The bytes that each namespace holds, as `quota` counts them.
namespaces = Table(
    "namespaces",
    metadata,
    Column("namespace", Text, primary_key=True, info=LONG),
    Column("used", BigInteger, nullable=False),
)

corpora = Table(
    "corpora",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", Text, nullable=False, info=LONG),
    Column("scope", Text, nullable=False),
    Column("owner", Text, nullable=False, info=LONG),
    Column("collection", Text, nullable=False, info=LONG),
    Column("model_id", Id),
    Column("seq", BigInteger, nullable=False, default=0),
    Column("documents", BigInteger, nullable=False, default=0),
    Column("chunks", BigInteger, nullable=False, default=0),
    Column("tokens", BigInteger, nullable=False, default=0),
    UniqueConstraint("namespace", "scope", "owner", "collection"),
)

# A deleted document stays as a row with only its id, revision and `seq`. The rows above a given `seq` are
# therefore the change log since then, already compacted.
documents = Table(
    "documents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("corpus_id", Id, nullable=False),
    Column("doc_id", Text, nullable=False, info=LONG),
    Column("revision", BigInteger, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Column("chunks", Id, nullable=False),
    Column("title", Text),
    Column("stated_title", Text),
    Column("content_title", Text),
    Column("metadata", JSON(none_as_null=True)),
    Column("source", StoredPath, info=LONG),
    Column("original_id", Id),
    Column("format", Text),
    Column("recipe", Text),
    Column("chunker", Id),
    Column("page_count", Id),
    Column("unread", JSON(none_as_null=True)),
    Column("captured_at", Text),
    Column("ingested_at", Text),
    Column("link", Text),
    Column("properties", JSON(none_as_null=True)),
    Column("size", BigInteger),
    UniqueConstraint("corpus_id", "doc_id"),
    Index("documents_by_change", "corpus_id", "seq", "chunks"),
    Index("documents_by_source", "corpus_id", "source"),
    Index("documents_by_original", "original_id"),
)
Index(
    "documents_unread",
    documents.c.corpus_id,
    documents.c.doc_id,
    sqlite_where=documents.c.unread.is_not(None),
)

# A chunk never changes, apart from gaining its vector, and its id is never reused: indexes rely on both.
chunks = Table(
    "chunks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("corpus_id", Id, nullable=False),
    Column("document_id", Id, nullable=False),
    Column("ordinal", Id, nullable=False),
    Column("vector_id", Id),
    Column("text_hash", LargeBinary, nullable=False),
    Column("digest", Text, nullable=False),
    Column("is_contents", Boolean, nullable=False),
    Column("page", Id),
    Column("facets", Text, nullable=False),
    Column("length", Id, nullable=False),
    Column("terms", CompressibleText, nullable=False),
    Column("text", CompressibleText, nullable=False),
    Column("headings", JSON, nullable=False),
    Column("spans", CompressibleJson, nullable=False),
    Column("metadata", JSON, nullable=False),
    UniqueConstraint("document_id", "ordinal"),
    Index("chunks_by_corpus", "corpus_id", "id", "document_id", "facets"),
    Index("chunks_by_vector", "vector_id", "corpus_id"),
    Index("chunks_by_digest", "corpus_id", "digest"),
    sqlite_autoincrement=True,
)
HAS_METADATA = cast(chunks.c.metadata, Text) != literal_column("'{}'")
Index(
    "chunks_with_metadata",
    chunks.c.corpus_id,
    chunks.c.document_id,
    sqlite_where=HAS_METADATA,
    postgresql_where=HAS_METADATA,
)

terms = Table(
    "terms",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("chunks", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# The term counts of large documents, and whether `terms` includes them yet: see `term_counts`.
term_parts = Table(
    "term_parts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("corpus_id", Id, nullable=False),
    Column("document_id", Id),
    Column("sign", Id, nullable=False),
    Column("first_term", Text, nullable=False),
    Column("last_term", Text, nullable=False),
    Column("counts", LargeBinary, nullable=False),
    Index("term_parts_by_sign", "corpus_id", "sign"),
    Index("term_parts_by_document", "document_id"),
)

vectors = Table(
    "vectors",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", Text, nullable=False, info=LONG),
    Column("model_id", Id, nullable=False),
    Column("text_hash", LargeBinary, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    UniqueConstraint("namespace", "model_id", "text_hash"),
)

# The chunks of large documents that were deleted, until their vectors have been deleted too.
released_vectors = Table(
    "released_vectors",
    metadata,
    Column("id", Id, primary_key=True),
    Column("corpus_id", Id, nullable=False),
    Column("vector_id", Id),
    Column("text_hash", LargeBinary, nullable=False),
    Index("released_vectors_by_corpus", "corpus_id", "id"),
)

originals = Table(
    "originals",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", Text, nullable=False, info=LONG),
    Column("content_hash", Text, nullable=False),
    Column("data", FileBytes, nullable=False),
    UniqueConstraint("namespace", "content_hash"),
)

# The folders and single files that `sync` follows.
roots = Table(
    "roots",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("path", StoredPath, primary_key=True, info=LONG),
    Column("name", Text, nullable=False),
    Column("is_folder", Boolean, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("complete", Boolean, nullable=False),
    Column("error", Text),
)

# The repositories, sites, pages and buckets that `sync` follows.
remotes = Table(
    "remotes",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("url", Text, primary_key=True, info=LONG),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("state", JSON, nullable=False),
    Column("broken", JSON, nullable=False),
    Column("complete", Boolean, nullable=False),
    Column("error", Text),
    Column("synced_at", Text),
    Column("tried_at", Float, nullable=False),
)

# Every file, URL or upload that was read, or that failed.
sources = Table(
    "sources",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("source", StoredPath, primary_key=True, info=LONG),
    Column("root", StoredPath, info=LONG),
    Column("doc_id", Text),
    Column("labels", JSON, nullable=False),
    Column("stamp", Text),
    Column("device", Text),
    Column("content_hash", Text),
    Column("recipe", Text),
    Column("error", Text),
    Column("error_code", Text),
    Column("error_stamp", Text),
    Column("properties", JSON(none_as_null=True)),
)
Index("sources_by_root", sources.c.corpus_id, sources.c.root)
Index("sources_failed", sources.c.corpus_id, sources.c.source, sqlite_where=sources.c.error.is_not(None))

# The labels of followed files that are no longer there, for when they return.
vanished = Table(
    "vanished",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("source", StoredPath, primary_key=True, info=LONG),
    Column("doc_id", Text),
    Column("labels", JSON, nullable=False),
    Column("content_hash", Text),
)

# Files and folders that were removed from inside a followed folder, and that `sync` leaves out.
held_out = Table(
    "held_out",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("path", StoredPath, primary_key=True, info=LONG),
)

# What the readers of one folder added, and so see besides that folder.
admissions = Table(
    "admissions",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("folder", StoredPath, primary_key=True, info=LONG),
    Column("name", StoredPath, primary_key=True, info=LONG),
)

searches = Table(
    "searches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", Text, nullable=False, info=LONG),
    Column("at", Float, nullable=False),
    Column("latency_ms", Float, nullable=False),
    Column("sub_query_id", Text, info=LONG),
    Column("round", Id, nullable=False),
    Column("low_confidence", Boolean, nullable=False),
    Column("pins", JSON, nullable=False),
    Index("searches_by_sub_query", "namespace", "sub_query_id"),
)

# Vector memory. A vector that stands for a passage is deleted with that passage.
memories = Table(
    "memories",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("key", Text, primary_key=True, info=LONG),
    Column("family", Text, nullable=False, info=LONG),
    Column("chunk_id", Id, ForeignKey(chunks.c.id, ondelete="CASCADE")),
    Column("dimension", Id, nullable=False),
    Column("facets", Text, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index("memories_by_family", "corpus_id", "family"),
    Index("memories_by_chunk", "chunk_id"),
)
MEMORY_SIZE = sum(
    map(func.length, (*memories.c["key", "facets", "vector"], cast(memories.c.metadata, Text))),
    start=literal(256),
)
"""The bytes that a row counts towards a quota. A passage's vector is part of its document's size."""

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("namespace", Text, nullable=False),
    Column("read_only", Boolean, nullable=False),
    Column("name", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("prefixes", JSON(none_as_null=True)),
    Column("tags", JSON(none_as_null=True)),
)

# Work for whichever process takes it. `id` is the order of arrival, and `job_id` the name that callers know.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("corpus_id", Id, nullable=False),
    Column("source", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("stage", Text),
    Column("done", BigInteger, nullable=False, default=0),
    Column("total", BigInteger, nullable=False, default=0),
    Column("report", JSON(none_as_null=True)),
    Column("error", JSON(none_as_null=True)),
    Column("attempts", Id, nullable=False, default=0),
    Column("holder", Text),
    # When a lease or a pause before a retry ends; for a finished job, when it finished.
    Column("due", Float, nullable=False),
    # The chunks that it is to embed, and that other jobs therefore leave alone.
    Column("first_chunk", Id),
    Column("last_chunk", Id),
    # The prefixes and tags of the limited token that sent it.
    Column("sender_limit", JSON(none_as_null=True)),
    Index("jobs_by_status", "status", "due"),
    sqlite_autoincrement=True,
)

UNFINISHED = jobs.c.status.in_(("queued", "running"))

# Apart from its job, so that saving progress does not write a whole file again.
job_inputs = Table(
    "job_inputs",
    metadata,
    Column("job", Id, ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("sealed", Boolean, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Sources that were written or deleted while jobs waited. A job with an id below `before` must skip them.
overtaken = Table(
    "overtaken",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("source", StoredPath, primary_key=True, info=LONG),
    Column("before", Id, nullable=False),
)

# How far each remote index has followed a corpus.
watermarks = Table(
    "watermarks",
    metadata,
    Column("corpus_id", Id, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("state", JSON, nullable=False),
)
