"""The base class of the indexes on servers: a watermark in the catalog, and one writer at a time.

A server cannot be pinned. So whatever it answers is checked against the watermark and the snapshot.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple
from urllib.parse import SplitResult, urlsplit

from sqlalchemy import Connection, bindparam, delete, func, select

from sourcebook.backends.store.database import Database, upsert
from sourcebook.backends.store.indexes.generations import Generations
from sourcebook.backends.store.indexes.protocols import S
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.schema import watermarks
from sourcebook.backends.store.view import View
from sourcebook.errors import InvalidArgumentError

CONNECT_SECONDS = 3
ANSWER_SECONDS = 15
WRITE_SECONDS = 120
_LOCK_POLL_SECONDS = 0.1

_WATERMARK = PreparedQuery(
    select(*watermarks.c["corpus_id", "seq", "state"]).where(
        watermarks.c.corpus_id == bindparam("corpus"), watermarks.c.name == bindparam("index")
    )
)


class Watermark(NamedTuple):
    """Every change up to `seq` is written and visible. `state` is the index's own."""

    corpus_id: int
    seq: int
    state: dict[str, Any]


class RemoteIndex(ABC, Generic[S]):
    is_shared = True
    NAME: ClassVar[str]

    def __init__(self, database: Database, key: CorpusKey, folder: Path) -> None:
        self._database, self._key, self._folder = database, key, folder
        self._pinned: tuple[Watermark, S] | None = None

    @abstractmethod
    def _searcher(self, mark: Watermark) -> S: ...

    def exists(self) -> bool:
        return self.pin() is not None

    def pin(self) -> S | None:
        with self._database.read() as connection:
            return self.pin_in(View(connection, self._key))

    def pin_in(self, view: View) -> S | None:
        """Return a searcher for the watermark that this snapshot holds."""
        row = _WATERMARK.first(view.connection, corpus=view.id, index=self.NAME)
        if row is None:
            return None
        mark, pinned = Watermark(*row), self._pinned
        if pinned is None or pinned[0] != mark:
            pinned = self._pinned = mark, self._searcher(mark)
        return pinned[1]

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool]:
        if not self._database.is_shared:
            with Generations(self._folder).lock(wait=wait) as held:
                yield held
            return
        name = repr(self._key._asdict() | {"index": self.NAME})
        attempt = select(func.pg_try_advisory_xact_lock(func.hashtextextended(name, 0)))
        with self._database.write() as connection:
            # Polled, since a feed may take longer than the catalog lets a statement wait.
            while not (held := connection.scalar(attempt)) and wait:
                time.sleep(_LOCK_POLL_SECONDS)
            yield bool(held)

    def clear(self) -> None:
        with self._database.write() as connection:
            corpus_id = View(connection, self._key).id
            connection.execute(delete(watermarks).filter_by(corpus_id=corpus_id, name=self.NAME))

    def _advance(self, connection: Connection, mark: Watermark) -> None:
        upsert(connection, watermarks, [mark._asdict() | {"name": self.NAME}])


def server_url(variable: str, given: str) -> SplitResult:
    """Parse an index server's URL. The error does not quote it, since it may hold a password."""
    try:
        url = urlsplit(given.strip())
        has_whole_login = "@" not in url.path and (url.username is None) == (url.password is None)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and has_whole_login:
            return url
    except ValueError:
        pass
    raise InvalidArgumentError(
        f"{variable} must look like http://HOST:PORT or https://USER:PASSWORD@HOST:PORT, "
        "with any of @ / ? # , % in the password percent-encoded."
    )


def without_password(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
