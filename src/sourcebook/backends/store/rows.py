"""The values that go into the catalog and come out of it, and how a row encodes them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from sourcebook.errors import InvalidArgumentError
from sourcebook.records import SCOPE_OWNERS, Location, Metadata, Scope, Span
from sourcebook.text.blocks import Unread
from sourcebook.text.chunking import NewChunk
from sourcebook.text.hashes import canonical_json, hash_of
from sourcebook.text.limits import check_name, check_scope

UPLOAD_PREFIX = "upload:"
PUT_PREFIX = "put:"
"""A document that has no source is known by this prefix and its id."""
HELD_OUT = "held out"
"""The recipe of a remote source's item that the user removed, and that syncs leave out."""
SNAPSHOT_ID_PREFIX = "snap_"
SNAPSHOT_PREFIX = "snapshot_"
"""What the name of a snapshot's collection starts with."""
ROW_BYTES = 2048
"""A quota counts this for each document and each chunk: its row, its vector and its index entries."""
LARGE_CHUNKS = 2000
"""A document with this many chunks is large: its rows are compressed, and its terms are counted in parts."""
_FACETS_IN_A_QUERY = 50


class CorpusKey(NamedTuple):
    """Identifies a corpus: the documents that are searched together and share ranking statistics."""

    namespace: str
    scope: Scope
    owner: str
    collection: str


def scope_owner(scope: str, **ids: str | None) -> str:
    """Return the id that owns a scope, from among `session_id`, `actor_id` and `root_id`."""
    argument = SCOPE_OWNERS.get(check_scope(scope))
    if argument and ids[argument] is None:
        raise InvalidArgumentError(f"The {scope} scope needs `{argument}`.")
    return check_name(argument, ids[argument]) if argument else ""


@dataclass(frozen=True, slots=True)
class NewDocument:
    doc_id: str
    chunks: Sequence[NewChunk]
    title: str = ""
    stated_title: str = ""
    """The title that vectors see. Never a file's name, so a copy or a rename is not embedded again."""
    metadata: Metadata = field(default_factory=dict)
    content_title: str = ""
    """The title that the file's content gives, whatever the user calls it."""
    source: str | None = None
    original: bytes | None = None
    format: str | None = None
    recipe: str | None = None
    """The options that the file was read with."""
    page_count: int | None = None
    unread: Sequence[Unread] = ()
    captured_at: str | None = None
    properties: Metadata | None = None
    """What the file says of itself. The `metadata` is this, overlaid with the user's labels."""
    link: str | None = None
    """The address of the version that was read. After a space comes what a line's number is appended with."""
    ingested_at: str | None = field(default=None, compare=False)
    """Now, unless it is a copy: relabelling a document must not change the date in its citations."""


class Names(NamedTuple):
    """What the rows of a document's chunks take from the document."""

    title: str
    stated_title: str
    file_name: str
    """It is indexed too, since it is often all that identifies a chunk."""


PLAIN_FIELDS = tuple(name for name in NewDocument.__slots__ if name not in ("chunks", "original", "unread"))
"""The fields that are stored as they are, each in the column of its name."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A stored chunk with what a hit needs of its document."""

    id: int
    doc_id: str
    ordinal: int
    revision: int
    title: str
    stated_title: str
    source: str | None
    captured_at: str | None
    metadata: Metadata
    """The document's, overlaid with the chunk's."""
    chunk: NewChunk
    terms: str
    link: str | None = None


class Place(NamedTuple):
    """Where a chunk is. Equal scores are shown in the order that places sort in."""

    doc_id: str
    ordinal: int


class Posting(NamedTuple):
    """What keyword ranking needs of a chunk. It starts as a `Place` does, and so sorts among places."""

    doc_id: str
    ordinal: int
    is_contents: bool
    id: int
    document_id: int
    facets: str
    length: int
    terms: str


@dataclass(frozen=True)
class Selection:
    """The chunks that a search may see. The default is all of them."""

    facets: tuple[tuple[str, ...], ...] = ()
    """A chunk must have one facet of every group."""
    documents: frozenset[int] | None = None
    without: tuple[str, ...] = ()
    """A chunk must have none of these facets."""

    def __bool__(self) -> bool:
        return self.tests_chunks or self.documents is not None

    def __and__(self, other: "Selection") -> "Selection":
        sets = [one.documents for one in (self, other) if one.documents is not None]
        documents = frozenset.intersection(*sets) if sets else None
        return Selection(self.facets + other.facets, documents, self.without + other.without)

    @property
    def tests_chunks(self) -> bool:
        return bool(self.facets or self.without)

    @property
    def is_intricate(self) -> bool:
        """Whether it is better tested by `admits` than by a database, which tries each facet on every row."""
        return bool(self.without) or sum(map(len, self.facets)) > _FACETS_IN_A_QUERY

    def admits(self, document_id: int, facets: str) -> bool:
        if self.documents is not None and document_id not in self.documents:
            return False
        if not self.tests_chunks:
            return True
        held, (unwanted, *groups) = facets.split(), self._sets
        return unwanted.isdisjoint(held) and not any(group.isdisjoint(held) for group in groups)

    @cached_property
    def _sets(self) -> list[frozenset[str]]:
        return list(map(frozenset, (self.without, *self.facets)))


def prefix_of(folder: str | os.PathLike[str]) -> str:
    """Return the prefix that the paths inside a folder, and no others, start with."""
    return os.fspath(folder).rstrip(os.sep) + os.sep


def numbered(name: str) -> Iterator[str]:
    """Yield `name`, and then `name (2)`, `name (3)` and so on, to choose a free one from."""
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def facet(key: str, value: object) -> str:
    """Return a fixed-width token for one metadata pair. 1 equals 1.0; neither equals "1" or true."""
    write = json.dumps if isinstance(value, str | int) else canonical_json  # The first is faster.
    return hash_of(write([key, value]))[:20]


def facets_of(metadata: Metadata) -> str:
    return " ".join(facet(*pair) for pair in metadata.items())


def chunk_size(chunk: NewChunk) -> int:
    return ROW_BYTES + byte_count(chunk.text) + byte_count(chunk.headings) + byte_count(chunk.metadata)


def byte_count(value: object) -> int:
    return len(str(value).encode(errors="replace")) if value else 0


def join_terms(terms: Iterable[str]) -> str:
    """Join terms with a space on both sides of each, so `str.count` finds terms and phrases exactly."""
    return f" {'  '.join(terms)} "


def terms_among(wanted: Iterable[str], joined: str) -> set[str]:
    """Return those of the terms that are in a text made by `join_terms`."""
    return {term for term in wanted if f" {term} " in joined}


_NOWHERE = Location()
_PLACES = tuple(place.name for place in fields(Location))


def encode_spans(spans: Iterable[Span]) -> list[list[Any]]:
    return [
        [span.start, {key: value for key in _PLACES if (value := getattr(span.location, key)) is not None}]
        for span in spans
    ]


def decode_spans(stored: list[list[Any]]) -> tuple[Span, ...]:
    return tuple([Span(start, _location(place)) for start, place in stored])


def _location(place: dict[str, Any]) -> Location:
    if "boxes" in place:
        place = place | {"boxes": tuple(map(tuple, place["boxes"])) or None}
    return Location(**place) if place else _NOWHERE
