"""Fixed limits on what callers pass in, and the checks that refuse what is past them."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import cast, get_args

from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.records import Exchange, Metadata, Scope

LIMITS = {
    "doc_id_chars": 2048,
    "title_chars": 2048,
    "text_bytes": 2 * 1024 * 1024,
    "chunks": 10_000,
    "put_growth": 10,
    "metadata_bytes": 16 * 1024,
    "metadata_depth": 32,
    "batch_documents": 100,
    "query_chars": 4096,
    "top_k": 1000,
    "list_limit": 1000,
    "grep_context": 50,
    "grep_matches": 10_000,
    "grep_seconds": 10,
    "vector_dimensions": 16_384,
    "sql_chars": 20_000,
    "sql_rows": 100_000,
    "sql_result_chars": 20_000_000,
    "sql_seconds": 10,
    "sql_memory_mb": 256,
}
DEFAULT_SQL_ROWS = 1000


def check_text(name: str, value: object, max_chars: int | None = None) -> str:
    """Return `value` if it is a string that can be stored, and otherwise raise an error that names it."""
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{name} must be a string, not {type(value).__name__}.")
    if max_chars is not None and len(value) > max_chars:
        raise TooLargeError(f"{name} has {len(value):,} characters; the limit is {max_chars:,}. Shorten it.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgumentError(
            f"{name} is not valid Unicode at position {error.start}. Decode it with its real encoding."
        ) from error
    return value


def check_history(history: Sequence[Exchange]) -> Sequence[Exchange]:
    if not isinstance(history, Sequence) or not all(isinstance(one, Exchange) for one in history):
        raise InvalidArgumentError("history must be a list of Exchange(question, answer), oldest first.")
    return history


def check_name(name: str, value: object) -> str:
    """Return `value` if it is valid as a document id, namespace, owner or collection, or else raise."""
    text = check_text(name, value, LIMITS["doc_id_chars"])
    if not text.strip() or any(unicodedata.category(character) == "Cc" for character in text):
        raise InvalidArgumentError(f"{name} must not be blank or hold control characters: {text[:80]!r}.")
    return text


def check_title(value: object) -> str:
    """Return a title without the space around it. One in which nothing can be seen is empty."""
    title = check_text("title", value, LIMITS["title_chars"]).strip()
    return title if any(character.isprintable() for character in title.replace(" ", "")) else ""


def trim_labels(metadata: Metadata) -> Metadata:
    """Drop the space around a type and a version, which no filter would match. A blank one becomes None."""
    labels = {key: metadata.get(key) for key in ("doc_type", "version")}
    return metadata | {
        key: text.strip() or None for key, text in labels.items() if isinstance(text, str) and text
    }


def normal_id(doc_id: str) -> str:
    """Return the id in NFC, so that `café` names one document however its accent was composed."""
    return unicodedata.normalize("NFC", doc_id)


def check_count(name: str, value: object, low: int, high: int = 2**31) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not low <= value <= high:
        raise InvalidArgumentError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return value


def check_metadata(name: str, value: object) -> Metadata:
    """Return a copy of a JSON object as it will read back from the store, or raise if it is not one."""
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InvalidArgumentError(f"{name} must be a mapping with string keys.")
    _check_shape(name, value)
    try:
        encoded = json.dumps(dict(value), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{name} must hold only JSON values: {error}.") from error
    if len(encoded) > LIMITS["metadata_bytes"]:
        raise _too_many_bytes(name)
    copy: Metadata = json.loads(encoded)
    return copy


def _check_shape(name: str, value: object) -> None:
    """Refuse too large or deep a value before encoding it, since repeated parts can expand vastly."""
    room, waiting = LIMITS["metadata_bytes"], [(value, 1)]
    while waiting:
        item, depth = waiting.pop()
        if isinstance(item, str | Mapping | list | tuple) and (room := room - len(item)) < 0:
            raise _too_many_bytes(name)
        if isinstance(item, Mapping | list | tuple):
            if depth > LIMITS["metadata_depth"]:
                raise TooLargeError(
                    f"{name} is nested over {LIMITS['metadata_depth']} levels deep. Flatten it."
                )
            parts = (*item, *item.values()) if isinstance(item, Mapping) else item
            waiting += [(part, depth + 1) for part in parts]


def _too_many_bytes(name: str) -> TooLargeError:
    return TooLargeError(
        f"{name} takes over {LIMITS['metadata_bytes']:,} bytes as JSON. Move long values into the text."
    )


def check_choice(name: str, value: object, choices: object) -> None:
    """Raise unless `value` is one of the values of the `Literal` type `choices`."""
    if value not in get_args(choices):
        raise InvalidArgumentError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}.")


def check_scope(name: object) -> Scope:
    check_choice("scope", name, Scope)
    return cast("Scope", name)
