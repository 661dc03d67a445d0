"""Compares a claim's numbers and dates with those of its passages, which the model does poorly."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq

import regex

from sourcebook.answers.gate import arithmetic
from sourcebook.answers.gate.passages import Excerpt, Fault, Passage, Sentence
from sourcebook.text.dates import Moment
from sourcebook.text.quantities import Quantity

Figure = Quantity | Moment

# Two figures stand in the same place if this many of the words around them are the same.
SAME_PLACE_WORDS = 3
SUBJECT_WORDS = 6
CONTEXT_CHARS = 80
_WORD = regex.compile(r"\w+")
# The words before a figure of the reader's own: "your $80 dinner", "if it takes 9 days", "since I paid $80".
_OWN_CASE = regex.compile(
    r"""(?ix)
      \b(?:your|my|an?|\w+ing)\ (?:\w+\ )?$
    | (?:(?:^|[,;:]\ )(?:with|for|at|after|on|an?) | \b(?:if|when|since|because|suppose|that))\b[^,;:]*$
    """
)
# The words after it, where a claim holds it up to a limit: "dinner cost $80, which is over the limit".
_HELD_TO_LIMIT = regex.compile(
    r"""(?ix)(?:\ \w+){0,3}(?:,\ which)?\ (?:exceed\w* | (?:is|are|was|falls?|lies)\ (?:\w+\ )?
        (?:over|under|above|below|within|outside|in(?=\ .*\brange\b))\ the)\b"""
)
_LIMIT = regex.compile(
    r"""(?ix)\b(?:within | up\ to | at\ (?:least|most) | than | under | over | below | above | every
    | (?:limit|cap|maximum|minimum)\w*(?:\ \w+)?)\ $"""
)
_EXAMPLE = regex.compile(r"(?i)\b(?:for (?:example|instance)|e\.g\.)")


class FigureReview:
    """What a claim's figures come to, beside the excerpts that bear on it."""

    def __init__(self, claim: Sentence, passages: Sequence[Passage], excerpts: Sequence[Excerpt]) -> None:
        self._claim, self._excerpts = claim, excerpts
        self._figures: list[Figure] = [*claim.figures, *claim.dates]
        unstated = [
            figure
            for figure in self._figures
            if not any(_spellings(figure, one, passage) for passage in passages for one in passage.sentences)
        ]
        self._derived = {
            figure: steps
            for figure in unstated
            if isinstance(figure, Quantity) and (steps := arithmetic.derivation(figure, claim, excerpts))
        }
        self.unexplained = [figure for figure in unstated if figure not in self._derived]
        """The figures that no passage has in any spelling or unit, and that no simple sum gives."""

    def fault(self) -> Fault | None:
        """Fail a figure that flatly differs from the passages'. The model judges any other that they lack."""
        for figure in self._figures:
            rivals = [] if self._is_example(figure) else self._rivals(figure)
            if figure in self.unexplained and not self._is_applied(figure, [rival for rival, _ in rivals]):
                return self.missing(figure)
            for rival, excerpt in rivals[:1]:
                if self._fits_better(figure, rival, excerpt):
                    return Fault(f"The passage has {rival.text} here, not {figure.text}.", excerpt)
        return None

    def missing(self, figure: Figure) -> Fault:
        """Say that the passages lack a figure, and what they have instead."""
        for rival, excerpt in self._rivals(figure):
            if excerpt.terms & self._claim.terms:
                return Fault(
                    f"The figure {figure.text} is not in the passage, which has {rival.text}.", excerpt
                )
        return Fault(f"The figure {figure.text} is not in the passage.")

    def workings(self, excerpts: Sequence[Excerpt]) -> list[str]:
        """Return the sums and comparisons that the model needs to be told, as it cannot do them."""
        amounts = (figure for figure in self.unexplained if isinstance(figure, Quantity))
        compared = (said for figure in amounts for said in arithmetic.comparisons(figure, excerpts))
        return [*self._derived.values(), *compared]

    def _fits_better(self, figure: Figure, rival: Figure, holder: Excerpt) -> bool:
        """Whether the words around a claim's figure are a rival's on both sides, and not its own."""
        before, after = _shared_context(self._claim, figure, holder, rival)
        own = [
            _shared_context(self._claim, figure, excerpt, stated)
            for excerpt in self._excerpts
            for stated in _spellings(figure, excerpt, excerpt.passage)
        ]
        # In "Free accounts get 60, and paid accounts 600", only the subject tells the two apart.
        if own and before < min(SUBJECT_WORDS, len(_words_around(self._claim, figure)[0])):
            return False
        return all(
            before >= left and after >= right and before + after >= left + right + SAME_PLACE_WORDS
            for left, right in own or [(0, 0)]
        )

    def _is_applied(self, figure: Figure, rivals: list[Figure]) -> bool:
        """Whether a figure may be a case that a rule is applied to, and not a wrong copy of the rule's."""
        claim = self._claim
        if isinstance(figure, Quantity) and (
            figure.is_year or any(_other_unit(figure, one) for one in rivals)
        ):
            return False
        if all(_spellings(rival, claim, self._excerpts[0].passage) for rival in rivals):
            return True
        before = claim.text[: figure.start]
        is_own = _OWN_CASE.search(before) or _HELD_TO_LIMIT.match(claim.text, figure.end)
        return bool(is_own) and not _LIMIT.search(before)

    def _is_example(self, figure: Figure) -> bool:
        """Whether it is a value in code, where the passages' own value is only an example."""
        in_code = " ".join(self._claim.text.split("`")[1::2])
        digits = regex.search(r"\d+", figure.text)
        is_value = digits and regex.search(rf"(?<!\d){digits[0]}(?!\d)", in_code)
        return bool(is_value) and any(_EXAMPLE.search(one.text) for one in self._excerpts)

    def _rivals(self, figure: Figure) -> list[tuple[Figure, Excerpt]]:
        """Return the other figures that could stand in this one's place, the best fit first."""
        found = [
            (other, excerpt)
            for excerpt in self._excerpts
            if excerpt.unit.kind != "heading" or not excerpt.text[:1].isdigit()  # Its number is a section's.
            for other in _of_the_same_kind(figure, excerpt)
            if other not in _spellings(figure, excerpt, excerpt.passage)
        ]
        return sorted(found, key=lambda rival: -sum(_shared_context(self._claim, figure, rival[1], rival[0])))


def respell(claim: Sentence, excerpts: Sequence[Excerpt]) -> str:
    """Write the claim's figures as the excerpts do, since the model denies that 14 days is two weeks."""
    figures: list[Figure] = [*claim.dates, *(one for one in claim.figures if not one.is_year)]
    text = claim.text
    for figure in sorted(figures, key=lambda one: -one.start):
        same = [stated for one in excerpts for stated in _spellings(figure, one, one.passage)]
        if same and not any(_reads_alike(figure, stated) for stated in same):
            text = text[: figure.start] + same[0].text + text[figure.end :]
    return text


def _other_unit(figure: Quantity, rival: Figure) -> bool:
    """Whether the two are the same number in different units, like five weeks and five days."""
    return isinstance(rival, Quantity) and rival.number == figure.number


def _reads_alike(figure: Figure, stated: Figure) -> bool:
    """Whether the model sees unaided that they agree, or respelling would lose a part of the figure."""
    if isinstance(figure, Quantity) and isinstance(stated, Quantity):
        is_same = (figure.number, figure.scale) == (stated.number, stated.scale)
        return is_same or bool(figure.measure and not stated.measure and figure.scale == 1)
    return isinstance(figure, Moment) and isinstance(stated, Moment) and figure.year != stated.year


def _spellings(figure: Figure, sentence: Sentence, passage: Passage) -> list[Figure]:
    """Return the places in a sentence of a passage that state the figure."""
    if isinstance(figure, Moment):
        # A date without its year, as in a table's header, leaves the year to be checked as a number.
        return [
            date
            for date in sentence.dates
            if figure.same_day_as(date) and (None in (figure.year, date.year) or figure.year == date.year)
        ]
    numbers = (*sentence.numbers, *sentence.implied_numbers)
    return [stated for stated in numbers if _states(stated, figure, passage)]


def _states(stated: Quantity, figure: Quantity, passage: Passage) -> bool:
    if not figure.agrees_with(stated, passage.scales):
        return False
    if figure.negative != stated.negative:
        # Accounts put a negative in parentheses, and prose says "a loss of $5 million".
        in_parentheses = "(" in stated.text or f"({stated.text}" in passage.text
        if not (in_parentheses if figure.negative else figure.measure):
            return False
    if figure.measure and not stated.measure:
        named = {one for one in passage.measures if one.dimension == figure.measure.dimension}
        # 2048 reads as a year, unless the passage speaks of the claim's unit, such as bits.
        return figure.measure in named or not (named or stated.is_year)
    return True


def _of_the_same_kind(figure: Figure, sentence: Sentence) -> Iterator[Figure]:
    if isinstance(figure, Moment):
        return iter(sentence.dates)
    return (one for one in sentence.figures if figure.comparable_to(one) or figure.number == one.number)


def _shared_context(claim: Sentence, figure: Figure, excerpt: Excerpt, other: Figure) -> tuple[int, int]:
    """Count the words that are the same before two figures, and after them, up to the first difference."""
    sides = zip(_words_around(claim, figure), _words_around(excerpt, other), strict=True)
    before, after = (sum(takewhile(bool, map(eq, ours, theirs))) for ours, theirs in sides)
    return before, after


def _words_around(sentence: Sentence, figure: Figure) -> tuple[list[str], list[str]]:
    before = sentence.text[max(0, figure.start - CONTEXT_CHARS) : figure.start]
    after = sentence.text[figure.end : figure.end + CONTEXT_CHARS]
    return _WORD.findall(before.casefold())[::-1], _WORD.findall(after.casefold())
