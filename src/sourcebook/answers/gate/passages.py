"""Claims and passages in the form that the gate compares: sentences with their words and figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from sourcebook.answers.gate.evidence import Evidence
from sourcebook.text.dates import Moment, find_moments
from sourcebook.text.english import FORBIDDING_WORDS, NEGATORS, SCALES
from sourcebook.text.inline import links_in, without_addresses
from sourcebook.text.marks import current
from sourcebook.text.measures import Measure, measure_named
from sourcebook.text.quantities import Quantity, find_quantities, implied_quantities
from sourcebook.text.tables import split_row
from sourcebook.text.terms import content_terms
from sourcebook.text.units import Unit, units

LONGEST_SENTENCE_CHARS = 700
PREFIX_LETTERS = 5
_PIECE = regex.compile(r"(?s)\S.{0,500}(?:(?<=[,;:])(?!\S)|$)|\S.{0,500}(?<=\S)(?!\S)|\S{500}")
_TYPOGRAPHY = str.maketrans("‘’“”‐‑０１２３４５６７８９％", "''\"\"--0123456789%", "\u00ad\u200b")
_SCALE_NOTE = regex.compile(rf"(?i)(?<![\d.] ?)\b({'|'.join(SCALES)})s\b")
_SCHEME = regex.compile(r"^[a-z]+:(?://)?(?:www\.)?")
_MARKUP = regex.compile(
    r"""(?x)
      (?P<code>`)`?(?P<words>[^`\n]+)``?
    | (?<![\w*])(?P<mark>\*{1,3}|_{1,2})(?=\S)(?P<words>[^*\n]{1,300}?)(?<=\S)(?P=mark)(?![\w*])
    """
)


def normalise(text: str) -> str:
    """Return the text on one line, with plain quotation marks, hyphens and digits."""
    return " ".join(text.translate(_TYPOGRAPHY).split())


def without_markup(text: str) -> str:
    """Remove emphasis and the targets of links. Code keeps one pair of backticks."""
    return _MARKUP.sub(
        lambda match: f"`{match['words']}`" if match["code"] else match["words"], without_addresses(text)
    )


def bare(text: str) -> str:
    """Remove what two copies of a sentence may differ in: case, markup, spacing and a closing full stop."""
    return without_markup(normalise(text)).replace("`", "").replace("**", "").casefold().rstrip(".。")


def negates(lead_in: str) -> bool:
    """Whether a lead-in denies or forbids what follows. A condition or a purpose does neither."""
    clause = bare(lead_in).rpartition(", ")[2]
    said = regex.findall(r"\w+", regex.sub(r"n't|(?<=can)not", " not", clause))
    return not clause.startswith(("if ", "when ", "to ", "so ")) and not (
        NEGATORS | FORBIDDING_WORDS
    ).isdisjoint(said)


class Sentence:
    """A claim, or a sentence of a passage. The offsets of its figures are into `text`."""

    def __init__(self, text: str) -> None:
        self.text = without_markup(normalise(text))

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems of its content words, cut short so that `approval` matches `approver`."""
        terms = content_terms(self.text)
        return frozenset(term[:PREFIX_LETTERS] if term.isalpha() else term for term in terms)

    @cached_property
    def dates(self) -> list[Moment]:
        """Its dates and times of day."""
        return find_moments(self.text)

    @cached_property
    def numbers(self) -> list[Quantity]:
        """Every written number, including the parts of dates."""
        return find_quantities(self.text)

    @cached_property
    def implied_numbers(self) -> list[Quantity]:
        """The numbers that it gives in other words, such as "twice" or "an hour"."""
        return list(implied_quantities(self.text))

    @cached_property
    def figures(self) -> list[Quantity]:
        """The amounts and years that it states."""
        return [
            number
            for number in self.numbers
            if not number.is_article
            and (number.is_year or not any(date.start <= number.start < date.end for date in self.dates))
        ]


class Excerpt(Sentence):
    """A part of a passage that can be quoted: a sentence, list item, table row, heading or code block.

    Its text, cells and figures leave out what is struck out, so that no claim can rest on that.
    """

    def __init__(self, passage: "Passage", position: int, unit: Unit, columns: list[str]) -> None:
        self.links = links_in(unit.text)
        plain = unit.plain
        for address, words in {link.address: link.words for link in self.links}.items():
            if address in passage.spelt_out:
                plain = plain.replace(words, f"{words} ({address})", 1)
        super().__init__(current(plain))
        self.passage, self.position, self.unit = passage, position, unit
        self.cells = list(map(current, split_row(unit.text))) if unit.kind == "row" else []
        self.columns = columns if self.cells else []
        """For a row, the names in its table's header."""

    @cached_property
    def bare(self) -> str:
        return bare(self.unit.plain)

    @property
    def quote(self) -> str:
        return self.passage.evidence.text[self.unit.start : self.unit.end]


class Passage:
    """One piece of evidence, cut into excerpts."""

    def __init__(self, evidence: Evidence, spelt_out: frozenset[str] = frozenset()) -> None:
        self.evidence = evidence
        self.spelt_out = spelt_out
        """The addresses that its excerpts show after their links' words. All others are left out."""
        self.context = Sentence(current(evidence.context))
        self.excerpts: list[Excerpt] = []
        headers: dict[int, list[str]] = {}
        for unit in _short_units(evidence.text.replace("\r", " ")):
            if unit.kind == "header":
                headers[unit.block] = list(split_row(unit.text.partition("\n")[0]))
            self.excerpts.append(Excerpt(self, len(self.excerpts), unit, headers.get(unit.block, [])))
        self.sentences: list[Sentence] = [self.context, *self.excerpts]

    def for_claim(self, claim: str) -> "Passage":
        """Return the passage with the addresses that a claim names spelt out."""
        addresses = {link.address for excerpt in self.excerpts for link in excerpt.links}
        named = frozenset(one for one in addresses if _SCHEME.sub("", one).rstrip("/") in claim)
        return Passage(self.evidence, named) if named else self

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(sentence.terms for sentence in self.sentences))

    @cached_property
    def text(self) -> str:
        """The title, headings and text on one line, with their markup but without what is struck out."""
        return normalise(f"{current(self.evidence.context)} ¶ {current(self.evidence.text)}")

    @cached_property
    def scales(self) -> frozenset[int]:
        """What a note such as "(Dollars in millions)" says that its bare figures are multiplied by."""
        return frozenset(SCALES[name.lower()] for name in _SCALE_NOTE.findall(self.text))

    @cached_property
    def measures(self) -> frozenset[Measure]:
        """The units that it names anywhere. Its bare figures are presumably in one of them."""
        return frozenset(filter(None, map(measure_named, set(regex.findall(r"\pL{2,}|[$€£¥%]", self.text)))))


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a claim fails a check that the model cannot overrule."""

    reason: str
    against: Excerpt | None = None
    """The excerpt that says otherwise, if there is one."""


@lru_cache(maxsize=64)
def read_passage(evidence: Evidence) -> Passage:
    return Passage(evidence)


def _short_units(text: str) -> Iterator[Unit]:
    """Yield the units of a text. A sentence too long for the model to read with others comes in pieces."""
    for unit in units(text):
        if unit.kind not in ("sentence", "item") or len(unit.text) <= LONGEST_SENTENCE_CHARS:
            yield unit
            continue
        for piece in _PIECE.finditer(unit.text):
            start, end = unit.start + piece.start(), unit.start + piece.end()
            yield Unit("sentence", start, end, piece[0], piece[0], unit.block)
