"""Records that a corpus has been searched for secrets, and with which of the user's patterns."""

import json
from dataclasses import asdict

from sqlalchemy import bindparam, select

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.schema import properties
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer
from sourcebook.text.custom_patterns import CustomPattern

_VALUE = select(properties.c.value).where(properties.c.key == bindparam("name"))


def applied_to(view: View, corpus_id: int) -> tuple[CustomPattern, ...] | None:
    """Return the patterns that a corpus was last scanned with, or None if it has never been scanned."""
    value = view.connection.scalar(_VALUE, {"name": _key(corpus_id)})
    return None if value is None else tuple(CustomPattern(**fields) for fields in json.loads(value))


def record(writer: Writer, patterns: tuple[CustomPattern, ...]) -> None:
    value = json.dumps([asdict(pattern) for pattern in patterns])
    upsert(writer.connection, properties, [{"key": _key(writer.id), "value": value}])


def _key(corpus_id: int) -> str:
    return f"screened:{corpus_id}"
