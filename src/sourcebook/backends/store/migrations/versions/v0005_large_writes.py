"""The size of each document, and the use of each namespace, for quotas."""

import sqlalchemy as sa
from alembic import op

from sourcebook.backends.store.migrations.rows import estimate_use

revision = "0005"
down_revision = "0004"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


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
