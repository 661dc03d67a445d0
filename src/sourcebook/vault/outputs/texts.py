"""Renders an answer as Markdown in which each statement ends with its pin and quoted markup is escaped."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sourcebook.records import Answer, Hit
from sourcebook.text.passages import context_of
from sourcebook.text.tables import parse_table
from sourcebook.text.units import units
from sourcebook.vault.markdown.markup import cite, escape, link
from sourcebook.vault.markdown.outline import bullets, fenced, titled
from sourcebook.vault.names import source_id_of

CLOSEST = "Closest passages, not offered as the answer"

_LIST_MARKER = re.compile(r"(?:[-*+]|\d+[.)]) +")
_FENCES = re.compile(r"\A.*\n|\n[ \t]*(?:`{3,}|~{3,})\Z")


class CitedText(NamedTuple):
    text: str
    hits: list[Hit]


def statements(answer: Answer) -> list[CitedText]:
    """Split the answer's text after each run of citations."""
    hits = {f"[{hit.citation}]": hit for hit in answer.citations}
    if not hits:
        return [CitedText(answer.text, [])]
    marker = "|".join(map(re.escape, hits))
    found, start = [], 0
    for run in re.finditer(rf"(?:(?:{marker})[ \t]*)+([.,;:!?]?)", answer.text):
        cited = [hits[one] for one in dict.fromkeys(re.findall(marker, run[0]))]
        found.append(CitedText(answer.text[start : run.start()].strip() + run[1], cited))
        start = run.end()
    rest = answer.text[start:].strip()
    return [*found, CitedText(rest, [])] if rest else found


def page_body(question: str, answer: Answer, picture: str = "") -> str:
    """Return the body of a saved answer. `picture` is Markdown to place above the answer."""
    body = "\n\n".join([picture, *map(_cited, statements(answer))]).strip()
    return titled(question, body, {"Sources": _sources(answer.citations), **_caveats(answer)})


def report(question: str, answer: Answer) -> str:
    """Return the answer followed by each cited passage in full."""
    passages = {hit.pin: hit for hit in answer.citations}.values()
    sections = {
        "Answer": "\n\n".join(map(_cited, statements(answer))),
        "Evidence": "\n\n".join(
            f"### {escape(place_of(hit))}\n\n{_cited(CitedText(hit.text, [hit]))}" for hit in passages
        ),
        "Sources": _sources(answer.citations),
    }
    return titled(question, _attribution(answer), sections | _caveats(answer))


def slides(question: str, answer: Answer) -> str:
    """Return a Marp deck with a title, a slide for each statement and the sources. Marp has no wiki links."""
    deck = [f"# {escape(question)}\n\n{_attribution(answer)}"]
    for statement in statements(answer):
        heading = escape(place_of(statement.hits[0])) if statement.hits else "Answer"
        deck.append(f"## {heading}\n\n{_cited(statement)}")
    sources = bullets(dict.fromkeys(escape(hit.reference()) for hit in answer.citations))
    closing = {"Sources": sources, **_caveats(answer)}
    return "\n\n---\n\n".join([*deck, *(f"## {name}\n\n{text}" for name, text in closing.items() if text)])


def place_of(hit: Hit) -> str:
    return context_of(hit.title or hit.doc_id, hit.headings[-1:]) + f", p. {hit.page}" * bool(hit.page)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _attribution(answer: Answer) -> str:
    if answer.status != "answered":
        return "No answer was found."
    if answer.written_by:
        return f"Written by {escape(answer.written_by)}, and checked against the passages it cites."
    return "Quoted from the documents."


def _sources(hits: Sequence[Hit]) -> str:
    links = (link(f"sources/{source_id_of(hit.doc_id)}", hit.title or hit.doc_id) for hit in hits)
    return bullets(dict.fromkeys(links))


def _caveats(answer: Answer) -> dict[str, str]:
    closest = answer.closest if answer.status == "uncertain" else []
    return {
        CLOSEST: bullets(f"{escape(hit.quote or hit.text)} {cite(hit.pin)}" for hit in closest),
        "Gaps": bullets(escape(f"{gap.source}: {gap.message}") for gap in answer.gaps),
    }


def _cited(statement: CitedText) -> str:
    text = "\n\n".join(_blocks(statement.text))
    # A pin on the same line would break a table or a fence.
    gap = "\n\n" if text.endswith((" |", "```")) else " "
    return f"{text}{gap}{' '.join(cite(hit.pin) for hit in statement.hits)}".strip()


def _blocks(text: str) -> Iterator[str]:
    """Yield the text's blocks escaped, keeping the structure of tables, lists and code."""
    for _, block in groupby(units(text), lambda unit: unit.block):
        found = list(block)
        first, whole = found[0], text[found[0].start : found[-1].end]
        if first.kind in ("header", "row"):
            yield _table(whole)
        elif first.kind == "code":
            yield fenced(_FENCES.sub("", whole))
        elif first.kind == "heading":
            yield f"**{escape(first.plain)}**"
        elif first.kind == "item" and (marker := _LIST_MARKER.match(whole)):
            yield marker[0] + escape(whole[marker.end() :])
        else:
            yield escape(whole)


def _table(text: str) -> str:
    found = parse_table(text, 0, len(text))
    header = found.header or ("",) * len(found.rows[0].cells)
    return table(list(map(escape, header)), (list(map(escape, row.cells)) for row in found.rows))
