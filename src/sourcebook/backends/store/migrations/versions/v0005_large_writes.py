"""The sizes of documents and namespaces, for quotas, and the work that a large write leaves for later."""

import sqlalchemy as sa
from alembic import op

from sourcebook.backends.store.migrations.rows import estimate_use

revision = "0005"
down_revision = "0004"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("documents", sa.Column("size", sa.BigInteger()))
    op.create_table(
        "namespaces",
        sa.Column("namespace", Text, primary_key=True),
        sa.Column("used", sa.BigInteger(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":  # A name may be too long to index whole.
        op.drop_constraint("namespaces_pkey", "namespaces")
        op.execute("CREATE UNIQUE INDEX namespaces_pkey ON namespaces (left(namespace, 200), md5(namespace))")
    estimate_use(op.get_bind())
    op.create_table(
        "term_parts",
        sa.Column("id", Id, primary_key=True),
        sa.Column("corpus_id", Id, nullable=False),
        sa.Column("document_id", Id),
        sa.Column("sign", Id, nullable=False),
        sa.Column("first_term", Text, nullable=False),
        sa.Column("last_term", Text, nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=False),
    )
    op.create_index("term_parts_by_sign", "term_parts", ["corpus_id", "sign"])
    op.create_index("term_parts_by_document", "term_parts", ["document_id"])
    op.create_table(
        "released_vectors",
        sa.Column("id", Id, primary_key=True),
        sa.Column("corpus_id", Id, nullable=False),
        sa.Column("vector_id", Id),
        sa.Column("text_hash", sa.LargeBinary(), nullable=False),
    )
    op.create_index("released_vectors_by_corpus", "released_vectors", ["corpus_id", "id"])
