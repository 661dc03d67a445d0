"""The catalog in a PostgreSQL database, which processes on many hosts can share."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import Format
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.database import BUSY_SECONDS, Database
from sourcebook.backends.store.long_keys import Compiler
from sourcebook.backends.store.patience import patience
from sourcebook.backends.store.privacy import protect_store
from sourcebook.errors import InvalidArgumentError, StoreError

_SCHEME = re.compile(r"(?i)\s*postgres(?:ql)?(?:\+\w+)?://")
_CONNECTION = {
    "application_name": "sourcebook",
    "connect_timeout": 10,
    # A server that vanishes without closing its connections is noticed within a minute.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SESSION = (
    f"SET lock_timeout = '{BUSY_SECONDS}s'",
    # So is a client, whose locks would otherwise hold up every other writer for hours.
    "SET tcp_keepalives_idle = 20",
    "SET tcp_keepalives_interval = 5",
    "SET tcp_keepalives_count = 3",
    # A plan that was kept from when a table was small would go on reading all of it.
    "SET plan_cache_mode = force_custom_plan",
    "SET jit = off",
)
_ADVICE = {
    "25006": "Name its primary server in SOURCEBOOK_DATABASE_URL, and a user who may write.",
    "25P03": "This process stalled in a write, and the write was undone. Repeat it.",
    "3F000": "Create the schema that `search_path` names.",
    "42501": "Grant its user the right to create and use tables there.",
    "53100": "Free some disk space on its server and retry; nothing already stored was lost.",
    "55P03": "Another process is writing to it. Retry when that one is done.",
}
_SIZE = (
    "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
    "WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))"
)


class Postgres(Database):
    """Here `folder` holds only caches. The server's administrator checks and wipes its files."""

    is_shared = True
    choose_another = (
        "Name an empty database in SOURCEBOOK_DATABASE_URL, or an empty schema by ending it with "
        "?options=-csearch_path%3DSCHEMA."
    )

    def __init__(self, folder: Path, url: str, pool: int, *, create: bool) -> None:
        given = _parameters(url)
        engine = create_engine(
            "postgresql+psycopg://",
            connect_args=_CONNECTION | given | {"client_encoding": "utf8"},
            isolation_level="AUTOCOMMIT",  # `_transaction` begins each one itself.
            pool_size=pool,
            max_overflow=-1,  # A thread may hold two at once, so a limit could leave every thread waiting.
            pool_use_lifo=True,
            use_native_hstore=False,
            json_serializer=_dump_json,
            json_deserializer=_load_json,
        )
        engine.dialect.statement_compiler = Compiler
        event.listen(engine, "connect", _configure)
        host = quote(given.get("host", ""), safe=":,")  # It may be the folder of a socket.
        port = f":{given['port']}" if "port" in given else ""
        location = f"postgresql://{host}{port}/{given.get('dbname', '')}"
        super().__init__(engine, folder, location, create=create)
        protect_store(folder)

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def write(self) -> AbstractContextManager[Connection]:
        brief = patience.get()
        timeout = f"; SET LOCAL lock_timeout = {brief * 1000:.0f}" if brief else ""
        return self._transaction(f"BEGIN ISOLATION LEVEL READ COMMITTED{timeout}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        """`begin` also tests the pooled connection, which saves the round trip of a ping."""
        with self._connect() as connection:
            try:
                connection.exec_driver_sql(begin)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                connection.rollback()  # The next statement connects anew.
                connection.exec_driver_sql(begin)
            yield connection
            connection.commit()  # Reads too: a rollback makes the driver forget its prepared statements.

    def scrub(self) -> bool:
        return True

    def damage(self) -> list[str]:
        return []

    def server_bytes(self) -> int:
        with self.read() as connection:
            return int(connection.exec_driver_sql(_SIZE).scalar_one())

    def _explain(self, error: BaseException) -> str:
        cause = str(error).partition("\n")[0].rstrip(".")  # Further lines may quote a row.
        advice = _ADVICE.get(getattr(error, "sqlstate", None) or "")
        if advice is None and isinstance(error, psycopg.OperationalError):
            advice = "Check that its server is running, and that SOURCEBOOK_DATABASE_URL is right."
        return f"{cause}. {advice or 'Run `sourcebook doctor`.'}"

    def _prepare(self) -> None:
        with self.read() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
        if encoding != "UTF8":
            raise StoreError(f"{self.location} is in {encoding}. Create the database with ENCODING 'UTF8'.")


def _parameters(url: str) -> dict[str, Any]:
    """Parse the URL as libpq does. Its errors quote their input, so they are never passed on."""
    scheme = _SCHEME.match(url)
    try:
        given = conninfo_to_dict(f"postgresql://{url[scheme.end() :].rstrip()}") if scheme else None
    except psycopg.Error:
        given = None
    # With a bare @ or / in it, part of a password is taken for the address, which messages show.
    if given is None or any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname")):
        raise InvalidArgumentError(
            "SOURCEBOOK_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
            "with any of @ / ? % in the password percent-encoded, and no ?parameter that libpq lacks."
        )
    if "dbname" in given:
        given["dbname"] = str(given["dbname"]).rstrip("/")
    return dict(given)


def _configure(connection: psycopg.Connection[Any], _record: Any) -> None:
    connection.adapters.register_dumper(str, _TextDumper)
    connection.adapters.register_loader("text", _TextLoader)
    connection.adapters.register_loader("text", _BinaryTextLoader)
    connection.execute("; ".join(_SESSION))
    connection.commit()


# PostgreSQL's text cannot hold U+0000. It is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002,
# which keeps both order and prefixes.


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace("\1\1", "\0").replace("\1\2", "\1")


class _BinaryTextLoader(_TextLoader):
    format = Format.BINARY


def _dump_json(value: Any) -> str:
    return without_nul(json.dumps(value))


def without_nul(written_json: str) -> str:
    return _replace_escapes(written_json, {r"\u0000": r"\u0001\u0001", r"\u0001": r"\u0001\u0002"})


def _load_json(data: bytes) -> Any:
    return json.loads(
        _replace_escapes(data.decode(), {r"\u0001\u0001": r"\u0000", r"\u0001\u0002": r"\u0001"})
    )


def _replace_escapes(text: str, escapes: dict[str, str]) -> str:
    if r"\u000" not in text:
        return text
    # An escaped backslash is matched too, so that it cannot be taken for the start of an escape.
    return re.sub("|".join(map(re.escape, ["\\\\", *escapes])), lambda m: escapes.get(m[0], m[0]), text)
