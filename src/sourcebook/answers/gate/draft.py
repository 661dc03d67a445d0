"""Reads a draft into statements, and finds the passages that their citations point at."""

from collections.abc import Sequence

import regex

from sourcebook.answers.gate.evidence import Evidence, GivenEvidence, Library, Reference
from sourcebook.answers.gate.markers import Marker, find_markers
from sourcebook.answers.gate.passages import normalise
from sourcebook.answers.gate.source_list import Entry, find_source_list
from sourcebook.answers.gate.statements import Statement, split_statements

CONTEXT_CHARS = 16
_AGE = regex.compile(r"— (?:today|\d+ days? ago)")


class Draft:
    def __init__(self, text: str, library: Library) -> None:
        self._library = library
        self._numbers_are_given = isinstance(library, GivenEvidence)
        self._sources = find_source_list(text, lambda reference: library.passages(reference, ""))
        body = text[: self._sources.start]
        markers = find_markers(body, lambda reference: bool(library.passages(reference, "")))
        cited = {
            passage
            for marker in markers
            for reference in self._followed(marker.references)
            for passage in self.passages(reference, _line_before(body, marker))
        }
        self.body = body
        """The draft without its source list."""
        self.markers = _without_copied(body, markers, cited)
        self.statements = split_statements(_without_notices(body, cited), self.markers)

    def references(self, statement: Statement) -> list[Reference]:
        """Return a statement's citations, with `[n]` looked up, or else the unnumbered source list."""
        unnumbered = [
            one for entry in self._sources.entries if entry.number is None for one in entry.references
        ]
        return self._followed(statement.references) or unnumbered

    def passages(self, reference: Reference, claim: str) -> list[Evidence]:
        return self._library.passages(reference, claim)

    def broken_entries(self) -> list[Entry]:
        """Return the lines of the source list that point nowhere and that no claim cites."""
        cited = {reference for statement in self.statements for reference in self.references(statement)}
        return [
            entry
            for entry in self._sources.entries
            if any(one not in cited and not self.passages(one, "") for one in entry.references)
        ]

    def _followed(self, references: Sequence[Reference]) -> list[Reference]:
        if self._numbers_are_given:
            return list(references)
        return list(dict.fromkeys(target for one in references for target in self._sources.follow(one)))


def _without_copied(body: str, markers: list[Marker], cited: set[Evidence]) -> list[Marker]:
    """Drop each `[12]` or `(setup.md)` that was copied from a document with the words before it."""
    texts = [normalise(passage.text) for passage in cited]

    def is_copied(marker: Marker) -> bool:
        before = _line_before(body, marker)[-CONTEXT_CHARS:]
        after = "" if before.strip() else body[marker.end : marker.end + CONTEXT_CHARS]
        written = normalise(before + body[marker.start : marker.end] + after)
        return bool(before.strip() or after.strip()) and any(written in text for text in texts)

    return [marker for marker in markers if not is_copied(marker)] or markers[-1:]


def _without_notices(body: str, cited: set[Evidence]) -> str:
    """Blank the notice of each cited snapshot. Its time must be right; its age grows once it is saved."""
    notices = {_AGE.sub("", passage.notice) for passage in cited if passage.notice}
    lines = body.split("\n")
    return "\n".join(" " * len(line) if _AGE.sub("", line.strip()) in notices else line for line in lines)


def _line_before(body: str, marker: Marker) -> str:
    return body[body.rfind("\n", 0, marker.start) + 1 : marker.start]
