"""Checks a chat model's draft as it is written, and keeps the statements that pass, with citations."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten

import regex

from sourcebook.answers import gate
from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import GivenEvidence
from sourcebook.answers.gate.framing import admits_miss, is_bare_answer
from sourcebook.answers.gate.passages import bare
from sourcebook.answers.gate.statements import Statement
from sourcebook.answers.prompt_context import NOT_FOUND, PromptPassages
from sourcebook.backends.models.registry import Models
from sourcebook.errors import TooLargeError
from sourcebook.records import Claim, Gap, Hit
from sourcebook.text.sentences import REFERS_BACK
from sourcebook.text.terms import content_terms

READ_CHARS = 8000
BOUNDARY_REACH = 40
"""A sentence is known to have ended within so many characters."""
FEEDBACK_CHARS = 200
MAX_FAULTS = 4
"""A model that has failed or repeated itself this often has lost its way, and the rest is not read."""

REJECTED = Gap(
    "draft_rejected", "chat model", "It wrote no answer that passed the checks, so it was not used."
)
_REMOVED = Gap("claims_removed", "chat model", "Statements that the passages do not support were removed.")
_SHORTENED = Gap("truncated", "chat model", "Its answer was too long, and the end was left out.")

# What may still become a marker, a word, a row, a fence or a step's number.
_UNFINISHED = regex.compile(r"(?m)(?:^(?:[^\pL\n]*\S*|[ \t]*[|`~].*)|[\[(【][^\])】\n]*|(?<!\S)\S*)\Z")
_BOUNDARY = regex.compile(r"[.!?。\n]")
_NUMBERED = regex.compile(r"\d+[.)]")
_LABELS = regex.compile(r"^\W*(?:Question:.*?(?:Answer:|$)|Answer:)\** *")
# The gate checks the statement after a verdict, but cannot tell whether the verdict follows from it.
_YES, _PAUSE = "(?:yes|no|sure|certainly|of course)", r"(?: ?[,;:!—–]| - |\.?$)"
_VERDICT = regex.compile(
    rf"(?i)(?:^\*\*{_YES}\*\*{_PAUSE}|^\*\*{_YES}{_PAUSE}\*\*|(?<=^[#* ]*){_YES}{_PAUSE}) *(?P<first>\w*)"
)
_CLOSING_MARK = regex.compile(r"[.!?:。]?\Z")
# With the passage's number gone, these words would point at nothing.
_ATTRIBUTION = regex.compile(
    r"(?i)^(?:according to|based on|as \w+ in|per|from|in)(?: the)?(?: \w+ed| given)?(?: passages?[ \d]*)?, "
    r"(?P<first>\w*)|^(?:the )?passage[ \d]* (?:states|says|mentions) that (?P<first>\w*)"
    r"|,? \(?(?:according to|as \w+ in)(?: the)?(?: passages?[ \d]*)?\)?(?=\W*$)| \(\)"
)

Answers = Callable[[str, Hit], bool]
"""Whether a text that a passage supports answers the question."""


@dataclass(frozen=True, slots=True)
class _Block:
    """What passes or fails as one: a sentence, or a list, table or command with its lead-in."""

    gap: str
    text: str
    claims: list[Claim]
    citations: list[str]


@dataclass
class CheckedDraft:
    """`text` only ever grows, so it can be shown at once. It stays empty until the question is answered."""

    models: Models
    shown: PromptPassages
    answers: Answers
    room: int = sys.maxsize
    """The most characters that `text` may have."""
    failed: list[Claim] = field(default_factory=list)
    admits_miss: bool = False
    """Whether it says anywhere that the passages leave something open."""
    is_full: bool = False
    """Whether a statement passed that there was no room for."""

    def __post_init__(self) -> None:
        self._kept: list[_Block] = []
        self._held: list[_Block] = []
        """Supported by one passage, but not yet an answer."""
        self._last: _Block | None = None
        self._read, self._length, self._repeats = "", 0, 0

    @property
    def text(self) -> str:
        return _text_of(self._kept)

    @property
    def claims(self) -> list[Claim]:
        return [claim for block in self._kept for claim in block.claims]

    @property
    def citations(self) -> list[Hit]:
        quotes = [(claim.citations[0], claim.quote) for claim in self.claims if claim.status == "supported"]
        # A claim may need more passages than the one that holds its quote.
        quotes += [
            (name, None) for block in self._kept for name in block.citations if name not in dict(quotes)
        ]
        hits = (self.shown.quoting(*one) for one in quotes)
        return list({(hit.citation, hit.quote): hit for hit in hits}.values())

    @property
    def is_over(self) -> bool:
        """Whether the rest of the draft is not read."""
        return self.is_full or len(self.failed) + self._repeats >= MAX_FAULTS

    @property
    def feedback(self) -> str:
        """One plain sentence on the first failure. A small model would repeat anything more structured."""
        claim = self.failed[0]
        instead = f", but “{_short(claim.quote)}”" if claim.quote and claim.status == "contradicted" else ""
        return f"Answer again in the passages' own words: they do not say “{_short(claim.text)}”{instead}."

    @property
    def gaps(self) -> list[Gap]:
        """What the reader should know of the parts that were not kept."""
        if not self.text:
            return [REJECTED]
        return [gap for gap, holds in ((_REMOVED, self.failed), (_SHORTENED, self.is_full)) if holds]

    def read(self, draft: str, *, is_whole: bool) -> None:
        """Check what is new in the draft so far. A block is complete once the next one has begun."""
        if len(draft) > READ_CHARS and not self.is_over:
            self.read(draft[:READ_CHARS], is_whole=False)
            self.failed.append(_failure(draft[len(self._read) : READ_CHARS], "It is too long."))
            self._repeats = MAX_FAULTS
        # Parsing the whole draft again for each word would be slow.
        news, self._length = draft[max(self._length - BOUNDARY_REACH, 0) :], len(draft)
        if self.is_over or not (is_whole or _BOUNDARY.search(news)):
            return
        draft = self._without_echoes(draft if is_whole else _UNFINISHED.sub("", draft, count=1))
        if not (draft.startswith(self._read) or self._read.startswith(draft)):  # The model began again.
            self._read, self._held, self._last = "", [], None
        blocks = _blocks(Draft(draft, GivenEvidence(self.shown.evidence)).statements)
        for statements in blocks if is_whole else blocks[:-1]:
            start, end = statements[0].start, statements[-1].end
            if start >= len(self._read) and not self.is_over:
                breaks = draft.count("\n", len(self._read), start) if self._read else 2
                self._check(draft[start:end], statements, "\n" * min(breaks, 2) or " ")
                self._read = draft[:end]

    def _without_echoes(self, draft: str) -> str:
        """Blank the prompt's own lines, which a small model repeats: the question and the headings."""
        shown = zip(self.shown.evidence, self.shown.hits, strict=True)
        paths = [bare(evidence.context or hit.doc_id).split(" > ") for evidence, hit in shown]
        return "\n".join(_without_path(_LABELS.sub("", line), paths) for line in draft.split("\n"))

    def _check(self, written: str, statements: list[Statement], gap: str) -> None:
        if all(is_bare_answer(one.plain) for one in statements):
            return
        before, self._last = self._last, None
        self.admits_miss |= any(map(admits_miss, statements))
        said = {bare(claim.text) for block in self._kept + self._held for claim in block.claims}
        if said.issuperset(bare(one.text) for one in statements):
            self._repeats += 1
            return
        claims = self._verified(written, statements[0], before)
        if failed := [claim for claim in claims if claim.status not in gate.PASSING]:
            self.failed += failed
            return
        texts = {one.citation: one.text for one in self.shown.evidence}
        citations = list(dict.fromkeys(name for claim in claims for name in _used(claim, texts)))
        # After a list or table, or in place of a dropped block, a mere space could join two paragraphs.
        gap = (
            gap if before and self._kept + self._held and before is (self._kept + self._held)[-1] else "\n\n"
        )
        block = _Block(gap, _cited(written, statements, claims, texts), claims, citations)
        if citations and not self._only_names_source(block):
            self._last = block
            self._keep_if_answering(block)
        elif self._kept and admits_miss(statements[0]) and block.text != NOT_FOUND:
            self._keep([block])  # It names the part that stays open. Other filler is dropped.

    def _verified(self, written: str, first: Statement, before: _Block | None) -> list[Claim]:
        """Return the block's claims. One that says "it" is read after the sentence that it refers to."""
        context = ""
        if (
            first.kind == "sentence"
            and self._read
            and REFERS_BACK.match(first.plain)
            and not admits_miss(first)
        ):
            if not before:
                return [_failure(first.text, "What it refers to was removed.")]
            context = f"{before.text}\n\n"
            written += "" if first.own or "\n" in written else f" {_markers(before.citations)}"
        try:
            verdict = gate.verify(
                context + written, self.models, evidence=self.shown.evidence, attach_citations=True
            )
        except TooLargeError as error:
            return [_failure(first.text, str(error))]
        return [claim for claim in verdict.claims if claim.start >= len(context)]

    def _only_names_source(self, block: _Block) -> bool:
        """The gate finds it true that "this is covered in the leave policy", but it tells nothing."""
        said = content_terms(" ".join(claim.text for claim in block.claims))
        cited = [one for one in self.shown.evidence if one.citation in block.citations]
        named = content_terms(" ".join(one.context for one in cited))
        return bool(said & named) and (said - named).isdisjoint(
            content_terms(" ".join(one.text for one in cited))
        )

    def _keep_if_answering(self, block: _Block) -> None:
        """Each passage must earn its place: what it supports is held back until that answers the question."""
        if any(name in kept.citations for kept in self._kept for name in block.citations):
            self._keep([block])
            return
        self._held = [one for one in self._held if one.citations[0] in block.citations] + [block]
        text = "\n".join(claim.text for one in self._held for claim in one.claims)
        if self.answers(text, self.shown.quoting(*_source(block))):
            self._keep(self._held)

    def _keep(self, blocks: list[_Block]) -> None:
        self.is_full = len(_text_of(self._kept + blocks)) > self.room
        self._kept, self._held = self._kept + ([] if self.is_full else blocks), []


def _text_of(blocks: list[_Block]) -> str:
    return "".join(block.gap + block.text for block in blocks).lstrip()


def _without_path(line: str, paths: list[list[str]]) -> str:
    """Remove as much of a path of headings as the line opens with."""
    steps = line.lstrip("#> ").split(" > ")
    said = list(map(bare, steps))
    copied = max((at for path in paths for at in range(len(path) + 1) if said[:at] == path[:at]), default=0)
    return " > ".join(steps[copied:]) if copied else line


def _short(text: str) -> str:
    return shorten(text, FEEDBACK_CHARS, placeholder="…").rstrip(".")


def _source(block: _Block) -> tuple[str, str | None]:
    return next((one.citations[0], one.quote) for one in block.claims if one.status == "supported")


def _blocks(statements: Sequence[Statement]) -> list[list[Statement]]:
    blocks: list[list[Statement]] = []
    for statement in statements:
        if blocks and _belongs(statement, blocks[-1]):
            blocks[-1].append(statement)
        else:
            blocks.append([statement])
    return blocks


def _belongs(statement: Statement, block: list[Statement]) -> bool:
    """A procedure without one of its steps would mislead, and so would a list without its lead-in."""
    last, items = block[-1], [one for one in block if one.kind == "item"]
    if last.kind == "heading" or last.text.rstrip("*_").endswith(":") or statement.kind in ("row", "code"):
        return True
    if statement.kind == "item":
        return bool(items and (statement.lead_in or _NUMBERED.match(items[0].text)))
    return bool(items) and statement.block == last.block


def _cited(written: str, statements: list[Statement], claims: list[Claim], texts: Mapping[str, str]) -> str:
    """Return a block with the citations that support it, in place of whatever the model cited."""
    text, end, offset, owed = "", 0, statements[0].start, list[str]()
    for statement, claim, following in zip(statements, claims, [*statements[1:], None], strict=False):
        text += written[end : statement.start - offset].replace("> ", "")
        end, names = statement.end - offset, _used(claim, texts)
        if statement.kind in ("sentence", "item", "heading"):
            said = _VERDICT.sub(_capitalised, _ATTRIBUTION.sub(_capitalised, statement.text))
            at = len(_CLOSING_MARK.sub("", said, count=1))
            text += f"{said[:at]} {_markers(names)}{said[at:]}" if names else said
            continue
        # On the same line, a marker would break the table or the code fence.
        text, owed = text + statement.text, owed + names
        if owed and not (following and following.kind == "row"):
            text, owed = f"{text}\n\n{_markers(owed)}" + "\n" * bool(following), []
    return text


def _capitalised(opening: regex.Match[str]) -> str:
    first = opening["first"] or ""
    return first.capitalize() if first.isalpha() and first.islower() else first


def _used(claim: Claim, texts: Mapping[str, str]) -> list[str]:
    """Return the passages that hold a claim's quote, or words of it that the quoted passage lacks."""
    if claim.status != "supported":
        return []
    first, *others = claim.citations
    lacking = content_terms(claim.text) - content_terms(texts[first])
    return [first, *(name for name in others if lacking & content_terms(texts[name]))]


def _markers(citations: list[str]) -> str:
    return "".join(f"[{name}]" for name in dict.fromkeys(citations))


def _failure(text: str, reason: str) -> Claim:
    return Claim(text, "unsupported", 0.0, [], None, reason, None, 0, len(text))
