"""Builds SQL conditions on the documents table, from a `Where`, a prefix or row ids."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    ColumnElement,
    and_,
    cast,
    column,
    func,
    select,
    true,
    type_coerce,
)

from sourcebook.backends.store.schema import documents
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Where
from sourcebook.text.limits import check_text

LAST_CHARACTER = "\U0010ffff"


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """Match a prefix by a range. Unlike LIKE, that is case-sensitive, has no wildcards and uses an index."""
    return and_(column >= prefix, column < prefix + LAST_CHARACTER) if prefix else true()


def conditions_of(where: Where | None, dialect: str) -> Iterator[ColumnElement[bool]]:
    if where is None:
        return
    if where.title is not None:
        yield documents.c.title == check_text("title", where.title)
    if where.doc_type is not None:
        yield _has_type(check_text("doc_type", where.doc_type), dialect)
    if where.ingested_after is not None:
        yield documents.c.ingested_at >= _stamp("ingested_after", where.ingested_after, time.min)
    if where.ingested_before is not None:
        yield documents.c.ingested_at <= _stamp("ingested_before", where.ingested_before, time.max)


def is_among(ids: Iterable[int], dialect: str) -> ColumnElement[bool]:
    """Match documents by row id. The ids go as one parameter, since the number of parameters is limited."""
    if dialect == "sqlite":
        return documents.c.id.in_(select(column("value")).select_from(func.json_each(json.dumps(list(ids)))))
    return documents.c.id.in_(select(func.unnest(cast(list(ids), ARRAY(BigInteger)))))


def _has_type(wanted: str, dialect: str) -> ColumnElement[bool]:
    metadata: ColumnElement[Any] = documents.c.metadata
    if dialect == "sqlite":
        # Older SQLite ends a JSON string at U+0000, so both sides are spelled as on PostgreSQL, without it.
        # Escaped backslashes go first, so that none is taken for the start of an escape.
        for old, new in ((r"\\", r"\u005c"), (r"\u0001", r"\u0001\u0002"), (r"\u0000", r"\u0001\u0001")):
            metadata = func.replace(metadata, old, new)
        wanted = wanted.replace("\1", "\1\2").replace("\0", "\1\1")
    return func.coalesce(type_coerce(metadata, JSON)["doc_type"].as_string(), "other") == wanted


def _stamp(name: str, given: str, time_of_day: time) -> str:
    """Return a time in the catalog's format, which sorts by time. One without a zone is taken as UTC."""
    text = check_text(name, given).strip()
    try:
        if len(text) <= len("YYYY-MM-DD"):
            moment = datetime.combine(date.fromisoformat(text), time_of_day)
        elif (moment := datetime.fromisoformat(text)).tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(
            f"{name} is not a time: {text[:80]!r}. Write it like 2026-03-01 or 2026-03-01T09:30:00Z."
        ) from error
    return moment.isoformat(timespec="seconds") + "Z"
