"""Defines the evidence that claims are checked against, and how a citation finds it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from sourcebook.records import Hit
from sourcebook.text.filters import DATE
from sourcebook.text.passages import context_of, digest_of, parse_citation
from sourcebook.text.periods import date_line

if TYPE_CHECKING:
    from sourcebook.answers.tables.data_table import DataTable

StoredTables = Callable[[], list["DataTable"]]


@dataclass(frozen=True)
class Evidence:
    citation: str
    text: str
    context: str = ""
    """The title and heading path."""
    names: tuple[str, ...] = ()
    """Other things a draft may call it: its pin, document id, file name or title."""
    page: int | None = None
    notice: str | None = None
    """A snapshot's warning about its age, which a draft may repeat."""
    stored_tables: StoredTables | None = None
    """For a stored passage: returns the whole tables of which it holds a part."""
    date_line: str = ""
    """How an answer gives its document's date, which the text need not hold."""

    @classmethod
    def from_hit(cls, hit: Hit, stored_tables: StoredTables | None = None) -> "Evidence":
        names = tuple(name for name in (hit.pin, hit.doc_id, hit.source, hit.title) if name)
        return cls(
            hit.citation,
            hit.text,
            context_of(hit.title, hit.headings),
            names,
            hit.page,
            hit.notice,
            stored_tables,
            date_line(hit.metadata.get(DATE)),
        )


@dataclass(frozen=True)
class Reference:
    """One citation as a draft wrote it: a number, a passage, or a document with perhaps a section or page."""

    text: str
    number: int | None = None
    name: str | None = None
    """A document's id, file name or title."""
    ordinal: int | None = None
    digest: str | None = None
    section: str | None = None
    page: int | None = None

    def names(self, *candidates: str | None) -> bool:
        """Whether `name` is one of these ids, paths or titles, or the end of such a path."""
        wanted = _comparable(self.name or "")
        return any(f"/{_comparable(name)}".endswith(f"/{wanted}") for name in candidates if name)

    def admits(self, page: int | None, context: str, text: str) -> bool:
        """Whether a passage stands on the page and in the section named.

        A reader cannot always tell a heading from the text under it, so the section may be named in either.
        """
        in_section = not self.section or _comparable(self.section) in _comparable(f"{context} {text}")
        return in_section and (self.page is None or page is None or page == self.page)


class Library(Protocol):
    def passages(self, reference: Reference, claim: str) -> list[Evidence]:
        """Return what a citation points at, if anything. For a document, that is its best few passages."""

    def related(self, claim: str) -> list[Evidence]:
        """Return the passages most likely to bear on a claim whose citation is missing or wrong."""


class GivenEvidence:
    """A library of just the passages given, in which `[n]` is the nth."""

    def __init__(self, items: Sequence[Evidence]) -> None:
        self._items = list(items)

    def passages(self, reference: Reference, claim: str) -> list[Evidence]:
        if reference.number is not None:
            return self._items[reference.number - 1 : reference.number] if reference.number else []
        return [item for item in self._items if _is_named(item, reference)]

    def related(self, claim: str) -> list[Evidence]:
        return self._items


def _is_named(item: Evidence, reference: Reference) -> bool:
    doc_id, ordinal, _ = parse_citation(item.citation) or (item.citation, None, None)
    if reference.ordinal is None:
        return reference.names(doc_id, *item.names) and reference.admits(item.page, item.context, item.text)
    unchanged = reference.digest in (None, digest_of(item.text)) or reference.text in item.names
    return (doc_id, ordinal) == (reference.name, reference.ordinal) and unchanged


def _comparable(name: str) -> str:
    return " ".join(name.replace("\\", "/").removeprefix("./").casefold().split())
