"""Slugs, ids and times, as they appear in file names."""

import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count

import regex

from sourcebook.backends.store.derived_files import document_key
from sourcebook.text.passages import name_of

SLUG_CHARS = 80
SLUG_BYTES = 160
"""With a stamp, a number and an extension, a name stays under the 255 bytes that file systems allow."""

_SEPARATORS = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_WINDOWS_DEVICE = regex.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9]")


def slug(text: str) -> str:
    """Return a file name of letters and digits, normalised so that no file system merges two names."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    name = _SEPARATORS.sub("-", folded).strip("-")[:SLUG_CHARS]
    name = name.encode()[:SLUG_BYTES].decode(errors="ignore").strip("-") or "item"
    return f"{name}-item" if _WINDOWS_DEVICE.fullmatch(name) else name


def unique(name: str, taken: Callable[[str], bool]) -> str:
    """Return the first of `name`, `name-2`, `name-3` and so on that is not taken."""
    return next(candidate for n in count(1) if not taken(candidate := name if n == 1 else f"{name}-{n}"))


@lru_cache(maxsize=100_000)
def source_id_of(doc_id: str) -> str:
    """Return a document's source id, such as `on-call-5f1d02c7`. It depends only on the `doc_id`."""
    return f"{slug(name_of(doc_id))}-{document_key(doc_id)}"


def now() -> str:
    return iso(datetime.now(UTC))


def iso(time: datetime) -> str:
    """Format a time as ISO 8601 in UTC, with milliseconds."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def stamp(time: str) -> str:
    """Convert a time from `now` to a form that is valid in a file name."""
    return time.replace(":", "-").replace(".", "-")
