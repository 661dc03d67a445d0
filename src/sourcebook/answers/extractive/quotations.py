"""Turns excerpts into cited quotations that fit a length."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sourcebook.answers.relevance.candidates import Piece
from sourcebook.backends.store.rows import Passage
from sourcebook.records import Hit
from sourcebook.search.hits import quoting
from sourcebook.text.inline import without_addresses
from sourcebook.text.passages import citation_of
from sourcebook.text.units import units

CONTINUED = "I could not provide an answer this long in full. It continues in"


@dataclass(frozen=True, slots=True)
class Quotation:
    passage: Passage
    start: int
    end: int
    table_head: str = ""
    """For table rows, the caption and header to show above them."""

    @property
    def marker(self) -> str:
        return f"[{citation_of(self.passage.doc_id, self.passage.ordinal)}]"

    @property
    def paragraph(self) -> str:
        return self.table_head + cited(self.passage.chunk.text[self.start : self.end], self.marker)


def cited(quote: str, marker: str) -> str:
    """Return a quote followed by its marker, which would break a table or a code fence on the same line."""
    gap = "\n\n" if quote.endswith(("|", "```")) or "\n" in quote else " "
    return f"{quote}{gap}{marker}"


def quoting_hit(hit: Hit, passage: Passage, start: int, end: int) -> Hit:
    """Return the hit with a slice of its text as the quote, and its location narrowed to that."""
    return quoting(hit, passage, start, end)


def quotations(pieces: Iterable[Piece]) -> list[Quotation]:
    """Return a quotation for each run of neighbouring excerpts."""
    found: list[Quotation] = []
    for passage, excerpt in pieces:
        last = found[-1] if found else None
        is_next = last and last.passage.id == passage.id and last.end <= excerpt.start
        if last and is_next and not passage.chunk.text[last.end : excerpt.start].strip():
            found[-1] = replace(last, end=excerpt.end)
            continue
        # A caption that was just quoted as a sentence is not repeated.
        has_caption = last and last.passage.chunk.text[: last.end].endswith(excerpt.caption)
        caption = f"{excerpt.caption}\n\n" if excerpt.caption and not has_caption else ""
        header = f"{excerpt.header}\n" if excerpt.header else ""
        found.append(Quotation(passage, excerpt.start, excerpt.end, caption + header))
    return found


def length_of(quoted: Iterable[Quotation]) -> int:
    """Links' addresses do not count, since an answer that needs the room leaves them out."""
    return sum(len(without_addresses(quotation.paragraph)) + 2 for quotation in quoted)


def cut_to(room: int, quoted: list[Quotation]) -> tuple[list[Quotation], list[Quotation]]:
    """Split the quotations into those that fit in `room` characters and the rest, between two sentences."""
    fitting = next(count for count in range(len(quoted), -1, -1) if length_of(quoted[:count]) <= max(room, 0))
    shown, rest = quoted[:fitting], quoted[fitting:]
    if not rest:
        return shown, rest
    first, text = rest[0], rest[0].passage.chunk.text
    inside = (unit.end for unit in units(text) if first.start < unit.end < first.end)
    ends = [end for end in inside if length_of([*shown, replace(first, end=end)]) <= room]
    if not ends and not shown:
        limit = first.end - (len(first.paragraph) + 2 - room)
        space = text.rfind(" ", first.start, max(limit, 0))
        ends = [space if space > 0 else limit]
    if not ends or ends[-1] <= first.start:
        return shown, rest
    resumed = len(text) - len(text[ends[-1] :].lstrip())
    return [*shown, replace(first, end=ends[-1])], [replace(first, start=resumed), *rest[1:]]
