"""Bearer tokens. The catalog keeps only their hashes, so a copy of it lets nobody in."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import bindparam, delete, exists, func, insert, or_, select

from sourcebook.backends.store.database import Database, upsert
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.schema import properties, tokens
from sourcebook.backends.store.view import AnyRow
from sourcebook.backends.store.writer import TIME_FORMAT
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.records import Token
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import LIMITS, check_name, check_text, normal_id

PREFIX = "sbk_"
_SECRET_BYTES = 32
_ID_BYTES = 6

_FIELDS = tokens.c[*Token.__slots__]
_BY_HASH = PreparedQuery(select(*_FIELDS).where(tokens.c.hash == bindparam("hash")))
_CLOSED = {"key": "tokens_required", "value": "true"}
"""The property that a revocation leaves behind, so that revoking the last token does not let everyone in."""
_IS_CLOSED = properties.c.key == _CLOSED["key"]
_ANY = exists(select(tokens.c.id))
_REQUIRED = select(or_(_ANY, exists().where(_IS_CLOSED)))


def _names(kind: str, given: Iterable[str]) -> list[str]:
    """A blank one is refused: it is usually an unset variable, and must not leave the token unlimited."""
    return sorted({check_name(kind, name) for name in ([given] if isinstance(given, str) else given)})


def _token(row: AnyRow) -> Token:
    return replace(Token(*row), prefixes=tuple(row.prefixes or ()), tags=tuple(row.tags or ()))


class TokenStore:
    """The tokens of every namespace of a store. A change holds from the next request, in every process."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        namespace: str,
        *,
        read_only: bool = False,
        name: str = "",
        prefixes: Iterable[str] = (),
        tags: Iterable[str] = (),
    ) -> str:
        """Create a token and return its secret, which cannot be retrieved later.

        Args:
            namespace: All that the token can see.
            read_only: Whether it may not write.
            name: A note on who holds it.
            prefixes: Limit it to the ids under any of these. `hr` covers `hr/pay.md`, not `hr-secret/pay.md`.
            tags: Limit it to the documents with any of these among their `tags`.
        """
        secret = PREFIX + secrets.token_hex(_SECRET_BYTES)
        row = {
            "id": secrets.token_hex(_ID_BYTES),
            "hash": hash_of(secret),  # It is 256 random bits, so a slow or salted hash would add nothing.
            "namespace": check_name("namespace", namespace),
            "read_only": read_only,
            "name": check_text("name", name, LIMITS["title_chars"]),
            "created_at": datetime.now(UTC).strftime(TIME_FORMAT),
            "prefixes": list(map(normal_id, _names("prefix", prefixes))),
            "tags": _names("tag", tags),
        }
        with self._database.write() as connection:
            connection.execute(insert(tokens), row)
        return secret

    def list(self) -> list[Token]:
        query = select(*_FIELDS).order_by(tokens.c.namespace, tokens.c.created_at, tokens.c.id)
        with self._database.read() as connection:
            return [_token(row) for row in connection.execute(query)]

    def revoke(self, id_or_token: str) -> Token:
        given = check_text("The token", id_or_token).strip()
        named = or_(tokens.c.id == given, tokens.c.hash == hash_of(given))
        with self._database.write() as connection:
            row = connection.execute(delete(tokens).where(named).returning(*_FIELDS)).first()
            if row is None:
                raise NotFoundError("There is no such token. `sourcebook token list` shows the ids.")
            upsert(connection, properties, [_CLOSED])
        return _token(row)

    def find(self, secret: str) -> Token | None:
        with self._database.read() as connection:
            row = _BY_HASH.first(connection, hash=hash_of(secret))
        return _token(row) if row else None

    def exist(self) -> bool:
        with self._database.read() as connection:
            return bool(connection.scalar(select(_ANY)))

    def count_namespaces(self) -> int:
        """Return how many namespaces have a token."""
        with self._database.read() as connection:
            return connection.execute(select(func.count(tokens.c.namespace.distinct()))).scalar_one()

    def required(self) -> bool:
        """Return whether callers need a token: from the first one that is created until `allow_anonymous`."""
        with self._database.read() as connection:
            return bool(connection.scalar(_REQUIRED))

    def allow_anonymous(self) -> None:
        """Let servers that start from now on admit this machine without a token."""
        with self._database.write() as connection:
            connection.execute(delete(properties).where(_IS_CLOSED))
            if connection.scalar(select(_ANY)):
                raise InvalidArgumentError(
                    "The store still has tokens. Revoke them first: `sourcebook token list` shows their ids."
                )
