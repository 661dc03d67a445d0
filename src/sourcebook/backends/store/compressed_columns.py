"""Column types that read a compressed value as if it were plain. SQL sees only the compressed bytes."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import JSON, Dialect, LargeBinary, Text, TypeDecorator

from sourcebook.backends.store.compression import text_of
from sourcebook.backends.store.originals import Original, file_bytes


class _SqliteText(TypeDecorator[str]):
    impl, cache_ok = Text, True

    def result_processor(self, _dialect: Dialect, _coltype: object) -> Callable[[Any], Any]:
        return text_of


class _SqliteJson(TypeDecorator[Any]):
    impl, cache_ok = JSON, True

    def bind_processor(self, _dialect: Dialect) -> Callable[[Any], Any]:
        return lambda value: value if isinstance(value, bytes) else json.dumps(value)

    def result_processor(self, _dialect: Dialect, _coltype: object) -> Callable[[Any], Any]:
        return lambda stored: json.loads(text_of(stored))


# Any column of SQLite can hold bytes. PostgreSQL compresses long rows itself.
CompressibleText = Text().with_variant(_SqliteText(), "sqlite")
CompressibleJson = JSON().with_variant(_SqliteJson(), "sqlite")


class FileBytes(TypeDecorator[bytes]):
    impl, cache_ok = LargeBinary, True

    def process_bind_param(self, value: bytes | None, _dialect: Dialect) -> bytes | None:
        return value and Original.of(value).stored

    def process_result_value(self, value: bytes | None, _dialect: Dialect) -> bytes | None:
        return value and file_bytes(value)
