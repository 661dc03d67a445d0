"""Finds the list of sources at the end of a draft, through which its `[n]` markers resolve."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

from sourcebook.answers.gate.evidence import Evidence, Reference
from sourcebook.answers.gate.framing import is_small_talk
from sourcebook.answers.gate.markers import is_unmistakable, parse_references
from sourcebook.text.terms import content_terms

_TITLE = regex.compile(r"(?i)[#*_\s]*(?:sources?|references?|citations?)[*_:\s]*")
_RULE = regex.compile(r"[-*_\s]*")
_ENTRY = regex.compile(r"\s*(?:[-*]\s+)?\[\^?(?P<number>[0-9]{1,4})\]:?\s+(?P<rest>.+)")
_TITLED_ENTRY = regex.compile(r"\s*(?:(?P<number>[0-9]{1,4})[.)]|[-*•])\s+(?P<rest>.+)")
_ONE_LINE = regex.compile(r"(?i)[*_\s]*sources?[*_]*:[*_\s]*(?P<rest>\S.*)")
_PARTS = regex.compile(r"\((?P<part>(?:[^()]|\([^()]*\))+)\)|\[(?P<part>[^\[\]]+)\]|(?P<part>[^\s()\[\],]+)")
_PLACE_WORDS = content_terms("p pp page pages line lines slide sheet row cell message time section ingested")


@dataclass(frozen=True, slots=True)
class Entry:
    start: int
    end: int
    number: int | None
    references: tuple[Reference, ...]


@dataclass(frozen=True, slots=True)
class SourceList:
    start: int
    """Where the list begins, and so where the draft's claims end."""
    entries: tuple[Entry, ...]

    def follow(self, reference: Reference) -> tuple[Reference, ...]:
        """Return what a numbered marker stands for. Any other reference stands for itself."""
        listed = (entry for entry in self.entries if entry.number == reference.number)
        entry = next(listed, None) if reference.number is not None else None
        return entry.references if entry else (reference,)


def find_source_list(draft: str, look_up: Callable[[Reference], list[Evidence]]) -> SourceList:
    """Find the closing lines that only name sources. A line that says more is left as a claim."""
    lines = [line for line in regex.finditer(r"[^\n]+", draft) if not _RULE.fullmatch(line[0])]
    while lines and is_small_talk(lines[-1][0]):
        lines.pop()
    titled = max((at for at, line in enumerate(lines) if _TITLE.fullmatch(line[0])), default=len(lines))
    start = len(draft)
    entries: list[Entry] = []
    for at in reversed(range(1, len(lines))):
        line = lines[at]
        if at == titled and entries:
            start = line.start()
            break
        found = _ENTRY.fullmatch(line[0]) or _ONE_LINE.fullmatch(line[0])
        found = found or (_TITLED_ENTRY.fullmatch(line[0]) if at > titled else None)
        references = _named(found["rest"].strip().rstrip("."), look_up) if found else ()
        if not found or not references:
            break
        number = found.groupdict().get("number")
        start = line.start()
        entries.insert(0, Entry(start, line.end(), int(number) if number else None, references))
    return SourceList(start, tuple(entries))


def _named(text: str, look_up: Callable[[Reference], list[Evidence]]) -> tuple[Reference, ...]:
    """Return the sources in `doc#2`, `Title (doc#2, p. 4)` or a file's name or title."""
    readings = [parse_references(part) for part in (text, *(m["part"] for m in _PARTS.finditer(text)))]
    readings = [reading for reading in readings if reading and all(one.name for one in reading)]
    # A passage is more exact than its document, and parentheses close the form that Sourcebook prints.
    readings.sort(key=lambda reading: reading[0].ordinal is None)
    likely = [reading for at, reading in enumerate(readings) if at == 0 or is_unmistakable(reading[0])]
    pinned = [reading for reading in likely if reading[0].ordinal is not None]
    for reading in pinned or likely:
        passages = [passage for reference in reading for passage in look_up(reference)]
        if passages:
            known = [f"{one.citation} {one.context} {' '.join(one.names)} {one.text}" for one in passages]
            extra = content_terms(text) - content_terms(" ".join([*known, *(one.text for one in reading)]))
            return reading if all(term.isdigit() for term in extra - _PLACE_WORDS) else ()
    # Nothing resolves, so the claims that cite this line will fail.
    return next((reading for reading in reversed(pinned or likely) if is_unmistakable(reading[0])), ())
