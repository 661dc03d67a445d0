"""Finds the citations in a draft, and tells them from other things in brackets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

import regex

from sourcebook.answers.gate.evidence import Reference
from sourcebook.text.passages import parse_citation

LONGEST_RANGE = 20
CODE = regex.compile(
    r"(?ms)^[ \t]*(?P<fence>`{3,}|~{3,})[^\n`]*\n.*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?P<ticks>`{1,2})[^`\n]+(?P=ticks)"
)
QUOTATION = regex.compile(r'“(?P<words>[^“”\n]+)”|(?<![\w"])"(?P<words>[^"\s][^"\n]*)"(?!\w)')

_BRACKETS = regex.compile(
    r"""(?x)
      \[\[(?P<inside>[^\[\]\n]++)\]\]
    | `\[(?P<inside>[^\[\]`\n]++)\]`
    | \\\[(?P<inside>[^\[\]\\\n]+\#[0-9a-f~]+)\\\]
    | \[(?P<inside>(?:[^\[\]\n]++|\[[^\[\]\n]*+\])++)\](?P<link>\([^()\s]*(?:[/\#][^()\s]*|\.[a-z]{2,4})\))?
    | 【(?P<inside>[^【】†\n]++)(?:†(?:source|L[\dL-]+))?】
    | (?<!\S)\((?P<aside>(?:[^()\[\n]++|\([^()\n]*+\))++)\)
    """
)
# `*Source: handbook.pdf — "Meals"*`, on a line of its own or after a paragraph's last sentence.
_SOURCE_NOTE = regex.compile(
    r"(?im)(?:^[ \t>]*(?:[—–-] )?|(?<=[.!?] ))[*_]{0,2}sources?[*_]{0,2}:[*_]{0,2} +(?P<inside>[^\n]+)"
)
_CITATION_AS_CODE = regex.compile(r"`\[[^\[\]`]+#[0-9]+(?:~[0-9a-f]{8})?\]`")
_SEE = regex.compile(r"(?i)^see (?:also )?")
_LABEL = regex.compile(
    r"(?i)^(?:sources?|refs?|citations?|see|from)\s*:\s*|^(?:source|passage|doc(?:ument)?)s? (?=\d)"
)
_NUMBERS = regex.compile(r"\^?(?P<first>[0-9]{1,4})(?:\s*[-–]\s*(?P<last>[0-9]{1,4}))?")
_PLACE = regex.compile(
    r"(?i),?(?<!\s)\s++(?:(?:p\.|page)\s*(?P<page>[0-9]{1,6})|(?:pp\.|lines?|slide|row|cell|message|time)\s*[0-9][0-9:–-]*)$"
)
_INGESTED = r" [—–-]+ ingested \d{4}-\d\d-\d\d"
_SEARCH_CITATION = regex.compile(
    rf"(?=.*{_INGESTED}\Z)"  # Or a text without this ending is tried again from each § in it.
    r"(?P<title>.+?)(?: §\s*(?P<section>.+?))?(?:,? p\.\s?(?P<page>[0-9]{1,6}))?" + _INGESTED
)
_FILE = regex.compile(r"(?P<name>\S.*?\w\.[A-Za-z][A-Za-z0-9]{1,7})(?:\s*[§#>]\s*(?P<section>.+)|:\d+)?")
_NAMED_SECTION = regex.compile(
    r"""(?x)(?P<name>.+?)(?:
        (?:\ [—–-]+|[,:])\ (?:[Ss]ection:?\ )?["“](?P<section>[^"“”]+)["”]
      | ,\ [Ss]ection:?\ (?P<section>.+)
      | (?<=\w\.[A-Za-z]\w{1,4})\ [—–-]+\ (?P<section>.+)
    )"""
)
_SEPARATOR = regex.compile(
    r"(?<=\S)(?:\s*+[,;]\s*+(?:and )?| and )"
    r"(?!\s*+(?:pp?\.|page |lines? |slide |row |cell |message |time |§|[Ss]ection|\0))"
)
_LIST_OF_NUMBERS = regex.compile(r"[\d\s,;–^-]*")
_END_OF_CITATION = regex.compile(
    r"(?r)\#\d+|~[0-9a-f]{8}|\w\.[A-Za-z]\w{1,4}|p\. ?\d+|ingested [\d-]{10}|\S[\"”]"  # Matched backwards.
)
_ENDS_CLAUSE = regex.compile(r"[ \t]*(?:[.,;:!?|)](?!\w)|\[|$)", regex.MULTILINE)


@dataclass(frozen=True, slots=True)
class Marker:
    start: int
    end: int
    references: tuple[Reference, ...]


def find_markers(draft: str, resolves: Callable[[Reference], bool]) -> list[Marker]:
    """Return the citations that stand outside code and quotations.

    What can only be a citation is one even when it points nowhere. A bare name in brackets, or anything in
    parentheses, is one only if it `resolves`.
    """
    visible = _blank(QUOTATION, _blank(CODE, draft))
    markers: list[Marker] = []
    links: list[Marker] = []
    for match in _BRACKETS.finditer(visible):
        inside = draft[slice(*match.span("aside" if match["aside"] else "inside"))].strip()
        inside = _SEE.sub("", inside) if match["aside"] else inside
        if match[0].startswith("[[") and resolves(Reference(inside, name=inside.partition("|")[2])):
            # In `[[page|Title]]` the title goes unchecked as a claim, so it must name a document.
            inside = inside.partition("|")[2]
        references = parse_references(inside)
        whole = Reference(inside, None, *passage) if (passage := parse_citation(inside)) else None
        if whole and len(references) > 1 and resolves(whole):
            # One id that reads like a group: `notes.md, old#0`.
            references = (whole,)
        is_link = match["link"] and all(one.ordinal is None for one in references)
        if linked := _linked(match, references, resolves):
            links.append(Marker(match.start(), match.end(), linked))
        elif references and _is_citation(match, inside, references, resolves):
            (links if is_link else markers).append(Marker(match.start(), match.end(), references))
    # A draft that cites passages by their ids has its links from the sentences that it quotes.
    if not any(one.ordinal is not None for marker in markers for one in marker.references):
        markers += links
    return sorted([*markers, *_source_notes(draft, visible, markers, resolves)], key=lambda one: one.start)


def _source_notes(
    draft: str, visible: str, bracketed: list[Marker], resolves: Callable[[Reference], bool]
) -> Iterator[Marker]:
    """Yield each `Source: …` that names documents and says nothing else."""
    for match in _SOURCE_NOTE.finditer(visible):
        references = parse_references(draft[slice(*match.span("inside"))].strip().rstrip("*_."))
        overlaps = any(one.start < match.end() and match.start() < one.end for one in bracketed)
        if references and not overlaps and all(is_unmistakable(one) or resolves(one) for one in references):
            yield Marker(match.start(), match.end(), references)


def parse_references(text: str) -> tuple[Reference, ...]:
    references: list[Reference] = []
    for piece in _pieces(_LABEL.sub("", text.strip())):
        piece = _LABEL.sub("", piece.strip().strip("`*"))
        if piece.startswith("#") and references and references[-1].ordinal is not None:
            piece = f"{references[-1].name}{piece}"
        references += _parse(piece) if piece else ()
    return tuple(references)


def is_unmistakable(reference: Reference) -> bool:
    """Whether its form alone shows it to be a citation."""
    if reference.number is not None or reference.ordinal is not None:
        return True
    return bool(_SEARCH_CITATION.fullmatch(reference.text) or _FILE.fullmatch(reference.name or ""))


def _pieces(group: str) -> Iterator[str]:
    """Split a group of citations. Ids may hold commas, so it is cut only where a citation can end."""
    start, numbered = 0, len(group) - len(_LIST_OF_NUMBERS.sub("", group, 1))
    for cut in _SEPARATOR.finditer(_blank(QUOTATION, group)):
        end = cut.start()
        if (end <= numbered and group[end - 1].isdecimal()) or _END_OF_CITATION.match(group, 0, end):
            yield group[start:end]
            start = cut.end()
    yield group[start:]


def _parse(text: str) -> Iterator[Reference]:
    place = _PLACE.search(text)
    body = text[: place.start()] if place else text
    named = Reference(text, name=body, page=int(place["page"]) if place and place["page"] else None)
    if numbers := _NUMBERS.fullmatch(body):
        first, last = int(numbers["first"]), int(numbers["last"] or numbers["first"])
        if last - first < LONGEST_RANGE:
            yield from (Reference(str(number), number=number) for number in range(first, last + 1))
    elif passage := parse_citation(body):
        yield Reference(body, name=passage[0], ordinal=passage[1], digest=passage[2])
    elif found := _SEARCH_CITATION.fullmatch(text):
        page = int(found["page"]) if found["page"] else None
        yield Reference(text, name=found["title"], section=found["section"], page=page)
    elif file := _NAMED_SECTION.fullmatch(body) or _FILE.fullmatch(body):
        yield replace(named, name=file["name"].strip("`*"), section=file["section"])
    else:
        yield named


def _linked(
    match: regex.Match[str], references: tuple[Reference, ...], resolves: Callable[[Reference], bool]
) -> tuple[Reference, ...]:
    """Return the target of `[Title](file.md)`. Its words go unchecked, so they must name a document too."""
    if not match["link"] or not all(one.name and one.ordinal is None for one in references):
        return ()
    target = parse_references(unquote(match["link"][1:-1]))
    return target if all(map(resolves, (*references, *target))) else ()


def _is_citation(
    match: regex.Match[str],
    inside: str,
    references: tuple[Reference, ...],
    resolves: Callable[[Reference], bool],
) -> bool:
    numbers = [reference.number for reference in references if reference.number is not None]
    if _LABEL.match(inside):
        # `(Passage 2)` may name a part of the text. Left in the claim, its number must occur there.
        return not (match["aside"] and numbers) or all(map(resolves, references))
    if match["aside"]:
        return not numbers and all(is_unmistakable(one) and resolves(one) for one in references)
    if match["link"] and not numbers and references[0].ordinal is None:
        return False
    glued = match.start() > 0 and regex.match(r"[\w\p{Pc}]", match.string[match.start() - 1])
    if glued and match.string[match.start() - 1].isascii():
        # `within 14 days[1].` cites; `argv[0]`, `argv[1] is` and `row[name]` do not.
        cites = 0 not in numbers and all(map(is_unmistakable, references))
        return cites and bool(
            references[0].ordinal is not None or _ENDS_CLAUSE.match(match.string, match.end())
        )
    if len(numbers) > 1 and 0 in numbers:
        return False
    return all(is_unmistakable(one) or resolves(one) for one in references)


def _blank(pattern: regex.Pattern[str], text: str) -> str:
    return pattern.sub(
        lambda match: match[0] if _CITATION_AS_CODE.fullmatch(match[0]) else "\0" * len(match[0]), text
    )
