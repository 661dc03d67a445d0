"""Held-out paths, the labels of vanished files, and a table for what each folder's readers were let in to."""

import sqlalchemy as sa
from alembic import op

from sourcebook.backends.store.migrations.rows import upgrade_rows

revision = "0003"
down_revision = "0002"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_KEYS = {"held_out": ["path"], "vanished": ["source"], "admissions": ["folder", "name"]}


def upgrade() -> None:
    _create("held_out")
    _create(
        "vanished",
        sa.Column("doc_id", Text),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("content_hash", Text),
    )
    _create("admissions")
    upgrade_rows(op.get_bind())


def _create(table: str, *columns: sa.schema.SchemaItem) -> None:
    """On PostgreSQL, a key's columns may be too long to index whole."""
    key = _KEYS[table]
    op.create_table(
        table,
        sa.Column("corpus_id", Id, primary_key=True),
        *(sa.Column(name, Text, primary_key=True) for name in key),
        *columns,
    )
    if op.get_bind().dialect.name == "postgresql":
        parts = ", ".join([*(f"left({name}, 200)" for name in key), *(f"md5({name})" for name in key)])
        op.drop_constraint(f"{table}_pkey", table)
        op.execute(f"CREATE UNIQUE INDEX {table}_pkey ON {table} (corpus_id, {parts})")
