"""The remote sources that `sync` follows, the properties of documents, and the limits of tokens."""

import sqlalchemy as sa
from alembic import op

from sourcebook.backends.store.migrations.rows import follow_urls

revision = "0004"
down_revision = "0003"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("documents", sa.Column("link", Text))
    op.add_column("sources", sa.Column("properties", sa.JSON()))
    op.add_column("documents", sa.Column("properties", sa.JSON()))
    op.add_column("tokens", sa.Column("prefixes", sa.JSON()))
    op.add_column("tokens", sa.Column("tags", sa.JSON()))
    op.add_column("jobs", sa.Column("sender_limit", sa.JSON()))
    labelled = sa.text("CAST(metadata AS TEXT) != '{}'")
    op.create_index(
        "chunks_with_metadata",
        "chunks",
        ["corpus_id", "document_id"],
        sqlite_where=labelled,
        postgresql_where=labelled,
    )
    op.create_table(
        "remotes",
        sa.Column("corpus_id", Id, primary_key=True),
        sa.Column("url", Text, primary_key=True),
        sa.Column("kind", Text, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.Column("broken", sa.JSON(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("error", Text),
        sa.Column("synced_at", Text),
        sa.Column("tried_at", sa.Float(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":  # A URL may be too long to index whole.
        op.drop_constraint("remotes_pkey", "remotes")
        op.execute("CREATE UNIQUE INDEX remotes_pkey ON remotes (corpus_id, left(url, 200), md5(url))")
        op.execute("CREATE INDEX sources_by_root ON sources (corpus_id, left(root, 200))")
    else:
        op.create_index("sources_by_root", "sources", ["corpus_id", "root"])
    follow_urls(op.get_bind())
