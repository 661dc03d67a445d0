"""Records the last purge of each corpus, so that every replica can rebuild its own index files."""

from sqlalchemy import Text, cast, literal, select

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.schema import corpora, properties
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer

_KEY_PREFIX = "purged:"

LAST_PURGE = (
    select(properties.c.value)
    .where(properties.c.key == literal(_KEY_PREFIX) + cast(corpora.c.id, Text))
    .scalar_subquery()
)
"""For a row of `corpora`: the change number of its last purge, as text, or NULL."""


def record(writer: Writer) -> None:
    upsert(writer.connection, properties, [{"key": f"{_KEY_PREFIX}{writer.id}", "value": str(writer.seq)}])


def last(view: View) -> int:
    """Return the change number of the last purge, or 0. An older index may hold purged text."""
    return int(view.connection.scalar(select(LAST_PURGE).where(corpora.c.id == view.id)) or 0)
