"""Reads the numbers in a text with their scales and units, and says when two of them agree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import regex

from sourcebook.text.english import CARDINALS, IMPLIED_NUMBERS, SCALES, SHORT_SCALES
from sourcebook.text.measures import CURRENCIES, MEASURES, Measure, convert, measure_named

YEARS = range(1900, 2101)
LONGEST_QUANTITY_CHARS = 120
# A round number with "about" or "over" may stand this far from the figure it rounds, and no farther.
ROUNDING_SHARE = Fraction(1, 5)
# A conversion is seldom exact, so it may be rounded by this much without such a word: 5 miles is 8 km.
CONVERSION_SHARE = Fraction(1, 50)

_WORD = rf"(?:{'|'.join(sorted(CARDINALS, key=len, reverse=True))})\b"
_QUANTITY = regex.compile(
    rf"""(?ix)
    (?P<hedge>~|\b(?:about|around|roughly|approximately|nearly|almost|over|under|(?:more|less)\ than)\ )?
    (?P<minus>(?<![\w)%.,-])[-−](?=[\d$€£¥]))?
    (?:(?P<currency>(?:US)?\$|[€£¥]|\b(?:USD|EUR|GBP|JPY))\ ?(?P<minus>-)?\(?)?
    (?:
        (?<!(?-i:[A-Za-z_\d])|\d\.|[A-Za-z][A-Za-z\d]*[-/.]|\#)
        (?: (?P<whole>\d+\ )?(?P<top>[1-7])/(?P<bottom>[2348])(?![\d/])
          | (?P<grouped>\d{{1,3}}(?:[,'\u00a0\u202f\u2009]\d{{3}})++(?:\.\d+)?)(?!\d)
          | (?P<european>\d{{1,3}}(?:\.\d{{3}})++,\d+|(?<!\d,)\d++,\d{{1,2}}(?!,?\d))
          | (?P<digits>\d++(?:\.\d++)?+|(?<![\w.)])\.\d++)(?!\.\d) )
      | \b(?P<words>(?:{_WORD}|a(?=\ (?:hundred|{"|".join(SCALES)})))
            (?:[ -]hundred\b(?:\ and(?=\ {_WORD}))?|\ thousand(?=\ {_WORD})|(?<=ty|hundred|and)[ -]{_WORD})*)
    )
    (?:\)?[ -]?(?P<scale>{"|".join(SCALES)})s?\b
      | (?P<short>(?(currency)(?:mm|mn|bn|[kmb])|(?:bn|k|(?-i:M))))\b)?
    (?:st\b|nd\b|rd\b|th\b|x\b)?
    (?=(?P<gap>\)?[ -]?(?:(?:business|working|calendar|consecutive|full|more|additional|degrees?)\ )?)
       (?P<unit>%|per\ ?cent(?:age)?\b|basis\ points?|°\ ?[CF]\b|[$€£](?!\d)|[A-Za-zµμ]+\b(?!\d))?)
    """
)
_IMPLIED = regex.compile(
    rf"(?i)\b(?:(?P<word>{'|'.join(IMPLIED_NUMBERS)})|(?:an?|each|every|per) (?P<unit>\pL+)|half)\b"
)
_RANGE = regex.compile(r" ?(?:-|–|to|and|or) ?")


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number found at `start:end` of a text, with its scale and unit."""

    start: int
    end: int
    text: str
    number: Fraction
    """The number as written, without its sign or scale."""
    step: Fraction = Fraction(1)
    """The place value of its last written digit: 1/100 for `3.14`."""
    scale: int = 1
    measure: Measure | None = None
    negative: bool = False
    hedged: bool = False
    """Whether a word such as `about` or `over` stands before it."""

    @property
    def is_year(self) -> bool:
        return self.text.isdigit() and len(self.text) == 4 and int(self.number) in YEARS

    @property
    def is_article(self) -> bool:
        """Whether it is the word `one`, which often states no figure, as in `one of them`."""
        return self.text.lower() == "one"

    def comparable_to(self, other: "Quantity") -> bool:
        """Whether both are the same kind of figure, such as two years or two lengths."""
        both = self.measure and other.measure
        kinds = {one.measure.dimension if one.measure else None for one in (self, other)}
        return self.is_year == other.is_year and (len(kinds) == 1 or (not both and self.scale == other.scale))

    def agrees_with(self, stated: "Quantity", table_scales: Collection[int] = ()) -> bool:
        """Whether this is `stated`, perhaps converted or rounded. Signs are compared by the caller.

        `table_scales` are the multipliers that a note such as `in millions` gives to bare figures.
        """
        for scale in {stated.scale, *(table_scales if stated.scale == 1 else ())}:
            amount = stated.number * scale
            exact = (
                convert(amount, stated.measure, self.measure) if self.measure and stated.measure else amount
            )
            if exact is None:
                return False
            off = abs(exact / self.scale - self.number)
            is_near = exact != amount and off <= min(self.step / 2, self.number * CONVERSION_SHARE)
            if is_near or self._rounds(exact / self.scale, stated, scale):
                return True
        return False

    def _rounds(self, exact: Fraction, stated: "Quantity", scale: int) -> bool:
        off = abs(exact - self.number)
        if not off or self.is_year:
            return not off
        if self.hedged and not stated.hedged:
            whole = str(self.number)
            step = Fraction(10) ** (len(whole) - len(whole.rstrip("0"))) if self.step == 1 else self.step
            return off < step and off <= exact * ROUNDING_SHARE
        # Only an amount may be rounded unannounced: version 3.1 is not version 3.14.
        is_shorter = bool(self.scale > 1 or self.measure) and self.step * self.scale > stated.step * scale
        return is_shorter and self.number >= 10 * self.step and off <= self.step / 2


def find_quantities(text: str) -> list[Quantity]:
    """Return the quantities in a text, skipping digits in identifiers such as `KC-46A` or `10.0.0.1`."""
    found = [quantity for match in _QUANTITY.finditer(text) if (quantity := _quantity(match))]
    for at in reversed(range(len(found) - 1)):
        low, high = found[at], found[at + 1]
        # In `5 to 7 million` and `10-15%` the first number shares what follows the second.
        bare = low.scale == 1 and not low.is_year and low.number < high.number
        if bare and _RANGE.fullmatch(text, low.end, high.start) and low.measure in (None, high.measure):
            found[at] = replace(low, scale=high.scale, measure=high.measure)
    return found


def unmatched(ours: list[Quantity], theirs: list[Quantity]) -> list[Quantity]:
    """Return those of `ours` that agree with none of `theirs`, whichever of the two is rounded."""
    return [a for a in ours if not any(a.agrees_with(b) or b.agrees_with(a) for b in theirs)]


def implied_quantities(text: str) -> Iterator[Quantity]:
    """Yield the numbers that a text gives in other words: `twice`, `an hour`, `half`, `Q3`, `FY2022`."""
    for match in _IMPLIED.finditer(text):
        place = (match.start(), match.end(), match[0])
        if match["word"]:
            yield Quantity(*place, Fraction(IMPLIED_NUMBERS[match["word"].lower()]))
        elif not match["unit"]:
            yield Quantity(*place, Fraction(50), measure=MEASURES["%"])
            yield Quantity(*place, Fraction(1, 2))
        elif measure := measure_named(match["unit"]):
            yield Quantity(*place, Fraction(1), measure=measure)
    for match in regex.finditer(r"(?<=[A-Za-z][-/.]?|#)[0-9]{1,9}(?:\.[0-9]{1,9})?(?![.,]?\d)", text):
        yield Quantity(match.start(), match.end(), match[0], Fraction(match[0]))


def _quantity(match: regex.Match[str]) -> Quantity | None:
    if len(match[0]) > LONGEST_QUANTITY_CHARS:
        return None
    word, attached = match["unit"] or "", not match["gap"]
    unit = regex.sub(r"(?i)per ?cent(age)?", "%", word).replace("° ", "°")
    measure = MEASURES["bp"] if unit.lower().startswith("basis") else measure_named(unit)
    if len(word) == 1 and word.isalpha() and (word.isupper() or match["gap"] not in ("", " ")):
        measure = MEASURES.get(f"°{word.lower()}") if "degree" in match["gap"] else None
    if attached and word[:1].isalpha() and not measure and word != "m":
        return None
    end = match.end("unit") if measure or (attached and word) else match.end()
    if match["currency"] and not (measure and measure.dimension in CURRENCIES):
        measure, end = MEASURES[match["currency"].lower()], match.end()
    number, step = _number(match)
    scale = SCALES.get((match["scale"] or "").lower()) or SHORT_SCALES.get((match["short"] or "").lower(), 1)
    start = match.end("hedge") if match["hedge"] else match.start()
    signed, hedged = bool(match["minus"]), bool(match["hedge"])
    return Quantity(start, end, match.string[start:end], number, step, scale, measure, signed, hedged)


def _number(match: regex.Match[str]) -> tuple[Fraction, Fraction]:
    if match["words"]:
        return Fraction(_spelled(match["words"].lower())), Fraction(1)
    if match["top"]:
        step = Fraction(1, int(match["bottom"]))
        return int(match["whole"] or 0) + int(match["top"]) * step, step
    written = match["european"].replace(".", "").replace(",", ".") if match["european"] else None
    digits = written or regex.sub(r"[^\d.]", "", match["grouped"] or match["digits"])
    return Fraction(digits), Fraction(1, 10 ** len(digits.partition(".")[2]))


def _spelled(words: str) -> int:
    thousands = value = 0
    for word in regex.split(r"[ -]", words):
        if word == "hundred":
            value *= 100
        elif word == "thousand":
            thousands, value = value * 1000, 0
        else:
            value += 1 if word == "a" else CARDINALS.get(word, 0)
    return thousands + value
