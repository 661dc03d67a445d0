"""Jobs that any process can take, watermarks for remote indexes, and what PostgreSQL needs of the layout."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

# A * marks a column that may be too long to index whole.
_LONG_KEYS = {
    "properties_pkey": ("properties", "*key"),
    "corpora_namespace_scope_owner_collection_key": ("corpora", "*namespace scope *owner *collection"),
    "documents_corpus_id_doc_id_key": ("documents", "corpus_id *doc_id"),
    "vectors_namespace_model_id_text_hash_key": ("vectors", "*namespace model_id text_hash"),
    "originals_namespace_content_hash_key": ("originals", "*namespace content_hash"),
    "roots_pkey": ("roots", "corpus_id *path"),
    "sources_pkey": ("sources", "corpus_id *source"),
    "memories_pkey": ("memories", "corpus_id *key"),
    "overtaken_pkey": ("overtaken", "corpus_id *source"),
}
_LONG_INDEXES = {
    "documents_by_source": ("documents", "corpus_id *source", ""),
    "documents_unread": ("documents", "corpus_id *doc_id", "WHERE unread IS NOT NULL"),
    "sources_failed": ("sources", "corpus_id *source", "WHERE error IS NOT NULL"),
    "searches_by_sub_query": ("searches", "*namespace *sub_query_id", ""),
    "memories_by_family": ("memories", "corpus_id *family", ""),
    # The first layout's also holds `facets`, which grow with a chunk's metadata.
    "chunks_by_corpus": ("chunks", "corpus_id id document_id", ""),
}
# On SQLite, `chunks_by_vector` serves: every index there ends with the row's id.
_PENDING_INDEX = "CREATE INDEX chunks_pending ON chunks (corpus_id, id) WHERE vector_id IS NULL"
_INTERRUPTED = "The server stopped before this job was finished. Send it again."


def upgrade() -> None:
    _replace_jobs()
    op.create_table(
        "job_inputs",
        sa.Column("job", Id, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "overtaken",
        sa.Column("corpus_id", Id, primary_key=True),
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("before", Id, nullable=False),
    )
    op.create_table(
        "watermarks",
        sa.Column("corpus_id", Id, primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        _match_sqlite_types()
        _index_heads()
        op.execute(_PENDING_INDEX)


def _replace_jobs() -> None:
    """The earlier jobs keep their outcomes. The input of an unfinished one was never stored."""
    old = sa.Table("jobs", sa.MetaData(), autoload_with=op.get_bind())
    rows = [row._asdict() for row in op.get_bind().execute(sa.select(old).order_by(old.c.touched))]
    op.drop_table("jobs")
    jobs = op.create_table(
        "jobs",
        sa.Column("id", Id, primary_key=True),
        sa.Column("job_id", sa.Text(), nullable=False, unique=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("corpus_id", Id, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text()),
        sa.Column("done", sa.BigInteger(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True)),
        sa.Column("error", sa.JSON(none_as_null=True)),
        sa.Column("attempts", Id, nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("due", sa.Float(), nullable=False),
        sa.Column("first_chunk", Id),
        sa.Column("last_chunk", Id),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_status", "jobs", ["status", "due"])
    for row in rows:
        row.update(kind="read", corpus_id=0, attempts=1, due=row.pop("touched"))
        if row["status"] in ("queued", "running"):
            error = {"source": row["source"], "reason": _INTERRUPTED, "code": "interrupted"}
            row.update(status="failed", error=error)
    op.bulk_insert(jobs, rows)


def _match_sqlite_types() -> None:
    """Text sorts by its bytes, whatever the database's locale, and every integer has 64 bits."""
    inspector = sa.inspect(op.get_bind())
    for table in set(inspector.get_table_names()) - {"alembic_version"}:
        for column in inspector.get_columns(table):
            if wider := {"TEXT": 'text COLLATE "C"', "INTEGER": "bigint"}.get(str(column["type"])):
                op.execute(f'ALTER TABLE {table} ALTER COLUMN "{column["name"]}" TYPE {wider}')


def _index_heads() -> None:
    for name, (table, columns) in _LONG_KEYS.items():
        hashes = ", ".join(f"md5({column[1:]})" for column in columns.split() if column[0] == "*")
        op.drop_constraint(name, table)
        op.execute(f"CREATE UNIQUE INDEX {name} ON {table} ({_heads(columns)}, {hashes})")
    for name, (table, columns, rows) in _LONG_INDEXES.items():
        op.drop_index(name)
        op.execute(f"CREATE INDEX {name} ON {table} ({_heads(columns)}) {rows}")


def _heads(columns: str) -> str:
    return ", ".join(f"left({column[1:]}, 200)" if column[0] == "*" else column for column in columns.split())
