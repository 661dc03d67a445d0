"""Cuts a question into parts, and lists the readings that their possible meanings allow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise, product

from sourcebook.answers.tables.questions import meanings, vocabulary
from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field, Schema
from sourcebook.answers.tables.questions.meanings import PART_OF_CELL, PART_OF_NAME, Similarity
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.periods import find_periods
from sourcebook.answers.tables.questions.vocabulary import (
    ADJECTIVES,
    FILLERS,
    FUNCTION_WORDS,
    OPERATORS,
    TOKEN,
    Kind,
    Scale,
    graded,
    key_of,
)
from sourcebook.text.english import ORDINALS, PHRASE_BREAKS, VERBS
from sourcebook.text.quantities import Quantity, find_quantities

MAX_WORDS = 60
MAX_PART_WORDS = 14
MAX_MEANINGS = 5
MAX_READINGS = 600
BESIDE_ITS_COLUMN = -0.35
"""The cost of naming a value next to its column, as in "the Sales department"."""

_GRADES: dict[tuple[str, ...], tuple[Kind, list[Scale]]] = {}
for _adjective, _scales in ADJECTIVES.items():
    _reversed = [Scale(scale.concept, not scale.is_greater) for scale in _scales]
    _GRADES |= {
        (graded(_adjective, "est"),): ("extreme", _scales),
        ("most", _adjective): ("extreme", _scales),
        ("least", _adjective): ("extreme", _reversed),
        (graded(_adjective, "er"),): ("compare", _scales),
        ("more", _adjective): ("compare", _scales),
        ("less", _adjective): ("compare", _reversed),
        ("how", _adjective): ("ask", _scales),
    }
_GRADES |= {("first",): ("extreme", ADJECTIVES["early"]), ("last",): ("extreme", ADJECTIVES["late"])}
NEVER_GUESSED = PHRASE_BREAKS | VERBS
_BEFORE_A_NAME = frozenset({"in", "the", "from", "for"})


def computing_phrases(question: str) -> set[str]:
    """Return the phrases in a question that ask for a count, a sum, a ranking or a comparison."""
    words = TOKEN.findall(question.lower())
    phrases = [tuple(words[at : at + size]) for size in (1, 2) for at in range(len(words))]
    computing = ("count", "aggregate", "extreme", "than", "difference")
    return {
        " ".join(phrase)
        for phrase in phrases
        if any(kind in computing or operator == "how much" for kind, operator in OPERATORS.get(phrase, ()))
        or _GRADES.get(phrase, ("",))[0] in ("extreme", "compare")
    }


class Tagger:
    """Finds what each part of one question can mean in one table."""

    def __init__(self, question: str, schema: Schema, similarity: Similarity | None) -> None:
        self._text = re.sub(r"(?<=[^\W\d]) ?['’]s\b", lambda match: " " * len(match[0]), question)
        self._schema, self._similarity = schema, similarity
        self._tokens = list(re.finditer(f"{TOKEN.pattern}|&", self._text))
        self._words = [token[0].lower().replace("&", "and") for token in self._tokens]
        self._keys = tuple(map(key_of, self._words))
        self._literals = self._find_literals()

    def readings(self) -> list[tuple[float, Reading]]:
        """Return the readings with their costs, the likeliest first."""
        if len(self._words) > MAX_WORDS:
            raise UnclearError("The question is too long to be computed.")
        parts = list(self._parts())
        parts = [(text, found or self._guess(text)) for text, found in parts]
        if unknown := [f"“{text}”" for text, found in parts if not found]:
            raise UnclearError(f"Nothing in the table matches {', '.join(unknown[:4])}.")
        options = [
            [replace(one, text=text) for one in sorted(found, key=lambda one: one.cost)[:MAX_MEANINGS]]
            for text, found in parts
        ]
        readings = map(self._reading, islice(product(*options), MAX_READINGS))
        return sorted(readings, key=lambda pair: pair[0])

    def _reading(self, chosen: tuple[Mention, ...]) -> tuple[float, Reading]:
        mentions, lead = [], list[str]()
        for mention in chosen:
            if mention.kind == "filler":
                lead += mention.text.lower().replace("&", "and").split()
            else:
                mentions.append(replace(mention, lead=tuple(lead)))
                lead = []
        cost = sum(mention.cost for mention in chosen)
        for first, second in pairwise(mentions):
            is_pair = first.field is second.field and (first.kind == "value") != (second.kind == "value")
            cost += BESIDE_ITS_COLUMN if is_pair and first.field else 0
        return cost, Reading(mentions, self._schema, self._words)

    def _parts(self) -> Iterator[tuple[str, list[Mention]]]:
        """Yield the longest run of words that means something, from left to right."""
        start = 0
        while start < len(self._words):
            for end in range(min(start + MAX_PART_WORDS, len(self._words)), start, -1):
                if (found := self._meanings(start, end)) or end == start + 1:
                    yield self._text[self._tokens[start].start() : self._tokens[end - 1].end()], found
                    start = end
                    break

    def _meanings(self, start: int, end: int) -> list[Mention]:
        words, keys = tuple(self._words[start:end]), self._keys[start:end]
        general = [*self._operators(words), *self._literals.get((start, end), ())]
        if self._is_abbreviation(start, end):
            return list(meanings.named_cells(self._schema, keys, self._text, whole_only=False)) or list(
                meanings.named_columns(self._schema, keys, whole_only=False, is_plural=False)
            )
        is_plain = all(word in FUNCTION_WORDS for word in words) or words in (("no",), ("t",))
        is_loose = words[0] in FUNCTION_WORDS or words[-1] in FUNCTION_WORDS or words in OPERATORS
        cells = list(
            meanings.named_cells(
                self._schema,
                keys,
                self._text,
                whole_only=is_loose or (len(words) == 1 and words[0] in FILLERS),
            )
        )
        if is_plain:
            if cells and self._is_name(start, end, cells):
                return cells
            cells = []
        named = [
            *meanings.named_columns(
                self._schema,
                keys,
                whole_only=is_loose and words != ("total",),
                is_plural=words[-1].endswith("s"),
            ),
            *cells,
        ]
        if is_plain and len(words) == 1:
            named = [replace(one, cost=1) for one in named]
        if len(words) == 1:
            named += list(self._word_meanings(start, named))
        is_in_title = len(words) == 1 and not words[0].isalpha() and keys[0] in self._schema.title_words
        if is_in_title and not self._schema.times:  # The 2024 of sales_2024.csv.
            return [Mention("filler")]
        if words == ("out", "of") or words == ("amount", "of"):
            general.append(Mention("filler", cost=PART_OF_NAME))
        return general + named

    def _is_abbreviation(self, start: int, end: int) -> bool:
        """Return whether a function word is really a name, as in "in IT" or "from the us"."""
        written, before = self._tokens[start][0], self._words[start - 1] if start else ""
        is_capitals = len(written) > 1 and written.isupper() and not self._text.isupper()
        is_name = is_capitals or (written == "us" and before in ("the", "of", "in"))
        return end == start + 1 and self._words[start] in FUNCTION_WORDS and is_name

    def _word_meanings(self, at: int, named: list[Mention]) -> Iterator[Mention]:
        word, key, schema = self._words[at], self._keys[at], self._schema
        is_named = any(one.cost < PART_OF_NAME for one in named)
        is_noun = bool(named) and at > 0 and self._words[at - 1] in ("the", "a", "an")
        if (
            self._similarity
            and not schema.title
            and named
            and all(one.is_guess for one in named)
            and self._guess(word)
        ):
            yield from meanings.alike_rows(schema, word, self._similarity, PART_OF_CELL)
        is_value = any(field.role == "text" and key in field.cells_by_words for field in schema.fields)
        if word in FUNCTION_WORDS:
            yield Mention("filler", cost=0.15 * ((word,) in OPERATORS))
            return
        yield from meanings.named_rows(schema, key)
        yield from meanings.opposites(schema, word)
        if not is_named or is_value:
            yield from meanings.same_concept(schema, key) if word != "total" else ()
        if word in FILLERS and not is_value:
            yield Mention("filler", cost=PART_OF_CELL)
        elif key in vocabulary.MEASURE_VERBS | vocabulary.TIME_VERBS and not is_value and not is_noun:
            yield Mention(
                "verb", operator="time" if key in vocabulary.TIME_VERBS else "amount", cost=PART_OF_CELL
            )
        if word in ("i", "my") and not schema.with_concept(*vocabulary.PEOPLE - {"vendor", "customer"}):
            # "How much do I get?" asks about a rule, and "how much did I spend?" about records.
            yield from [Mention("filler")] if not {"do", "am"} & set(self._words) else ()

    def _is_name(self, start: int, end: int, cells: list[Mention]) -> bool:
        """Return whether a word such as `IT`, `US` or `No` is meant as a cell."""
        written, before = self._tokens[start][0], self._keys[start - 1] if start else ""
        is_marked = (
            start > 0 and not written.islower() and not self._text.isupper() and not self._text.istitle()
        )
        follows_column = any(before in one.column.words for one in cells)
        return (
            is_marked or end > start + 1 or follows_column or (before in _BEFORE_A_NAME and len(written) == 2)
        )

    def _guess(self, word: str) -> list[Mention]:
        is_word = (
            word.isalpha()
            and len(word) > 2
            and word.lower() not in NEVER_GUESSED
            and (word.lower(),) not in _GRADES
        )
        return (
            list(meanings.alike(self._schema, word.lower(), self._similarity))
            if self._similarity and is_word
            else []
        )

    def _operators(self, words: tuple[str, ...]) -> Iterator[Mention]:
        for kind, operator in OPERATORS.get(words, ()):
            yield Mention(kind, operator=operator, cost=0.15 * (kind in ("aggregate", "neighbour")))
        if words not in _GRADES:
            return
        kind, scales = _GRADES[words]
        for concept, is_greater in scales:
            operator = {"extreme": ("MIN", "MAX"), "compare": ("<", ">")}.get(kind, ("how much",) * 2)[
                is_greater
            ]
            if concept == "frequency":
                yield Mention(kind, operator=operator, field=FREQUENCY)
            elif not concept:
                yield Mention(kind, operator=operator)
            fields = self._scale_fields(concept, words)
            yield from (Mention(kind, operator=operator, field=f, cost=cost) for f, cost in fields)
            if fields and concept != "duration":
                return

    def _scale_fields(self, concept: str, words: tuple[str, ...]) -> list[tuple[Field, float]]:
        """Return the columns that an adjective can measure, with their costs."""
        schema = self._schema
        if concept != "date":
            amounts = [field for field in schema.amounts if concept in field.concepts]
            if concept in ("price", "money") and not amounts:
                amounts = [field for field in schema.amounts if field.concepts & {"cost", "money"}]
            return [(field, 0) for field in amounts]
        by_order = words in (("first",), ("last",))
        if by_order and (not schema.times or {"list", "listed", "row", "chart", "table"} & set(self._words)):
            return [(ROW_ORDER, 0)]
        return [(field, 0.15 * (field is not schema.main_time)) for field in schema.times]

    def _find_literals(self) -> dict[tuple[int, int], list[Mention]]:
        """Return the numbers and periods, by the range of words that each covers."""
        found: defaultdict[tuple[int, int], list[Mention]] = defaultdict(list)

        def add(start: int, end: int, mention: Mention) -> None:
            covered = [
                at for at, token in enumerate(self._tokens) if token.start() < end and start < token.end()
            ]
            found[covered[0], covered[-1] + 1].append(mention)

        has_dates = any(field.role == "date" for field in self._schema.times)
        for start, end, period in find_periods(self._text):
            if has_dates or (self._schema.times and period.months >= 12):
                add(start, end, Mention("period", period=period))
        for quantity in (*find_quantities(self._text), *self._ordinals()):
            # The unit in "48 hours" may also name a column, so it is left as a word where one has it.
            unit = re.search(r"(?<= )[^\W\d]+$", quantity.text)
            names_column = (
                unit and quantity.measure and any(key_of(unit[0]) in f.all_words for f in self._schema.fields)
            )
            end = quantity.start + unit.start() if unit and names_column else quantity.end
            start = quantity.start
            if hedge := re.search(
                r"(?i)\b(?:about|around|roughly|approximately|nearly|almost) $", self._text[:start]
            ):
                start = hedge.start()
            quantity = replace(quantity, hedged=hedge is not None)
            add(start, end, Mention("number", quantity=quantity, cost=0.15 * quantity.is_year))
        return found

    def _ordinals(self) -> Iterator[Quantity]:
        for token, word in zip(self._tokens, self._words, strict=True):
            if word in ORDINALS:
                yield Quantity(token.start(), token.end(), word, Fraction(ORDINALS[word]))
