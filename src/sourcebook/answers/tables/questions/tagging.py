"""Cuts a question into parts, and lists the readings that their possible meanings allow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, product

from sourcebook.answers.tables.questions import meanings, vocabulary
from sourcebook.answers.tables.questions.judge import Judge, unmatched
from sourcebook.answers.tables.questions.literals import find_literals
from sourcebook.answers.tables.questions.meanings import ALIKE, PART_OF_CELL, PART_OF_NAME
from sourcebook.answers.tables.questions.mentions import SLIGHT_DOUBT, Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.operators import GRADES, operator_meanings
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.vocabulary import FILLERS, FUNCTION_WORDS, OPERATORS, TOKEN, key_of
from sourcebook.text import english
from sourcebook.text.measures import measure_named

MAX_WORDS = 60
MAX_PART_WORDS = 14
MAX_MEANINGS = 5
MAX_UNKNOWN = 3
MAX_READINGS = 600
BESIDE_ITS_COLUMN = -0.35
"""The cost of a value next to its column, as in "the Sales department" and "50% complete"."""
NAMES_THE_TABLE = -0.5
IGNORED = 1.45
"""The cost of making no use of a word, which is more than that of any match for it."""

_POSSESSIVE = r"(?<=[^\W\d])\ ?['’]s\b"
_NOT_READ = re.compile(
    rf"""(?ix) {_POSSESSIVE} | \b(?:thanks|thank\ you|thx)\W*$
    | ^(?:(?:hi|hey|hello|ok|so|please)\W+)*
       (?:(?:can|could|would)\ (?:you|i\ (?:get|have|see))\b | do\ you\ know\b
        | (?:i|we)(?:\ need|\ want|\ would\ like|['’]d\ like)\b)?"""
)
_BEFORE_A_NAME = frozenset({"in", "the", "from", "for"})


class Tagger:
    """Finds what each part of one question can mean in one table."""

    def __init__(self, question: str, schema: Schema, judge: Judge | None) -> None:
        self._text = _NOT_READ.sub(lambda match: " " * len(match[0]), question)
        self._schema, self._judge = schema, judge
        self._tokens = list(re.finditer(f"{TOKEN.pattern}|&", self._text))
        if not 0 < len(self._tokens) <= MAX_WORDS:
            raise UnclearError(f"Only a question of up to {MAX_WORDS} words is computed.")
        self._words = tuple(token[0].lower().replace("&", "and") for token in self._tokens)
        self._keys = tuple(map(key_of, self._words))
        self._owners = {match.start() for match in re.finditer(_POSSESSIVE, question)}
        """The offsets at which a word with "'s" ends."""
        self._literals: defaultdict[tuple[int, int], list[Mention]] = defaultdict(list)
        for start, end, mention in find_literals(self._text, schema):
            covered = [at for at, one in enumerate(self._tokens) if one.start() < end and start < one.end()]
            if covered:
                self._literals[covered[0], covered[-1] + 1].append(mention)

    def readings(self) -> list[tuple[float, Reading]]:
        """Return the readings with their costs, the likeliest first."""
        parts = [(text, found or self._guess(text)) for text, found in self._parts()]
        unknown = [text for text, found in parts if all(one.cost > ALIKE for one in found)]
        if len(unknown) > MAX_UNKNOWN or not all(found for _, found in parts):
            raise unmatched([text for text, found in parts if not found] or unknown)
        options = [
            [replace(one, text=text) for one in sorted(found, key=lambda one: one.cost)[:MAX_MEANINGS]]
            for text, found in parts
        ]
        return sorted(map(self._reading, islice(product(*options), MAX_READINGS)), key=lambda pair: pair[0])

    def known_parts(self) -> list[list[Mention]]:
        """Return the meanings that each part has by spelling or by concept."""
        return [found for _, found in self._parts()]

    def _reading(self, chosen: tuple[Mention, ...]) -> tuple[float, Reading]:
        parts, lead = [], list[str]()
        for mention in chosen:
            parts.append(replace(mention, lead=tuple(lead)))
            is_lead = mention.kind in ("filler", "unknown")
            lead = [*lead, *mention.text.lower().replace("&", "and").split()] if is_lead else []
        confirm = self._judge.confirm if self._judge else None
        reading = Reading(self._text, parts, self._schema, self._words, confirm)
        cost = sum(mention.cost for mention in chosen)
        cost += BESIDE_ITS_COLUMN * sum(_belong_together(*pair) for pair in pairwise(reading.mentions))
        return cost, reading

    def _parts(self) -> Iterator[tuple[str, list[Mention]]]:
        """Yield the longest run of words that means something, from left to right."""
        start = 0
        while start < len(self._words):
            for end in range(min(start + MAX_PART_WORDS, len(self._words)), start, -1):
                if (found := self._meanings(start, end)) or end == start + 1:
                    first, last = self._tokens[start].start(), self._tokens[end - 1].end()
                    yield self._text[first:last], self._as_owners(found) if last in self._owners else found
                    start = end
                    break

    def _as_owners(self, found: list[Mention]) -> list[Mention]:
        """Where a name is in two columns, "Ana's salary" is that of the row which is called Ana."""
        names = self._schema.name_field
        return [
            replace(one, is_owner=True, cost=one.cost + SLIGHT_DOUBT * (one.field is not names))
            if one.kind == "value"
            else one
            for one in found
        ]

    def _meanings(self, start: int, end: int) -> list[Mention]:
        schema, words, keys = self._schema, self._words[start:end], self._keys[start:end]
        is_word = len(words) == 1
        if self._names_the_table(start, end):
            return [Mention("filler", cost=NAMES_THE_TABLE)]
        is_abbreviation = is_word and self._is_abbreviation(start)
        is_loose = (
            not FUNCTION_WORDS.isdisjoint((words[0], words[-1])) or words in OPERATORS
        ) and not is_abbreviation
        is_filler = is_word and words[0] in FILLERS and not is_abbreviation
        cells = list(meanings.named_cells(schema, keys, self._text, whole_only=is_loose or is_filler))
        whole_only, is_plural = is_loose and words != ("total",), words[-1].endswith("s")
        columns = list(meanings.named_columns(schema, keys, whole_only=whole_only, is_plural=is_plural))
        is_plain = FUNCTION_WORDS.issuperset(words) or words in (("no",), ("t",))
        if is_abbreviation or (is_plain and cells and self._is_name(start, end, cells)):
            return cells or columns
        if any(not one.cost and one.kind == "amount" for one in columns):
            columns = [one for one in columns if not one.cost or one.kind != "amount"]
        if any(one.column.words[-1:] == keys[-1:] for one in columns):
            cells = [one for one in cells if not one.is_guess]  # Under Team, "team" is not the Shark Team.
        if words == ("headcount",) and columns:
            return columns
        if words == ("times",) and self._words[start - 1] in ("many", "of", "most"):
            return [Mention("rows")]
        named = [replace(one, cost=float(is_word)) for one in columns] if is_plain else [*columns, *cells]
        other = list(self._word_meanings(start, named)) if is_word else []
        if words in (("out", "of"), ("amount", "of")):
            other.append(Mention("filler", cost=PART_OF_NAME))
        return [*operator_meanings(schema, words, self._words), *self._literals[start, end], *named, *other]

    def _names_the_table(self, start: int, end: int) -> bool:
        """Return whether some words are like "orders.csv", "staff sheet", or the 2024 of sales_2024.csv."""
        title, (*name, last) = self._schema.title_words, self._keys[start:end]
        if not name:
            return last in title and not last.isalpha() and not self._schema.times
        return title.issuperset(name) and self._words[end - 1] in vocabulary.FILE_WORDS

    def _is_abbreviation(self, at: int) -> bool:
        """Return whether a function word is really a name, as in "in IT" or "from the us"."""
        written, before = self._tokens[at][0], self._words[at - 1] if at else ""
        is_capitals = len(written) > 1 and written.isupper() and not self._text.isupper()
        is_country = written == "us" and before in ("the", "of", "in")
        return self._words[at] in FUNCTION_WORDS and (is_capitals or is_country)

    def _is_name(self, start: int, end: int, cells: list[Mention]) -> bool:
        """Return whether a word such as `No` or `A` is meant as a cell."""
        written, before = self._tokens[start][0], self._keys[start - 1] if start else ""
        is_marked = start > 0 and not (written.islower() or self._text.isupper() or self._text.istitle())
        follows_column = any(before in one.column.words for one in cells)
        return (
            is_marked or end > start + 1 or follows_column or (before in _BEFORE_A_NAME and len(written) == 2)
        )

    def _word_meanings(self, at: int, named: list[Mention]) -> Iterator[Mention]:
        """Yield the meanings of one word, other than the columns and cells that it spells."""
        word, key, schema = self._words[at], self._keys[at], self._schema
        before = self._words[at - 1] if at else ""
        if word in FUNCTION_WORDS:
            # A later "who" may open a clause, but the first word says what kind of answer is wanted.
            if at or word not in ("who", "when", "where", "which"):
                yield Mention("filler", cost=SLIGHT_DOUBT * ((word,) in OPERATORS))
            return
        if self._judge and not schema.title and named and all(one.is_guess for one in named):
            # It is part of some cells, but with no title to tell, it may as well be what the rows are.
            yield from (
                meanings.alike_rows(schema, word, self._judge, PART_OF_CELL) if _may_guess(word) else ()
            )
        # In hiring.csv, "how many did we hire" asks for the rows that say Hired.
        is_state = (before == "we" or word.endswith("ed")) and any(
            one.cells and not one.cost for one in named
        )
        yield from meanings.named_rows(schema, word, key_of(before)) if not is_state else ()
        yield from meanings.opposites(schema, word) if not named else ()
        exact = {one.kind for one in named if one.cost < PART_OF_NAME}
        if word != "total" and not exact - {"value"}:
            yield from meanings.same_concept(schema, word)
        is_category = any(one.kind == "value" and one.column.distinct_share < 1 for one in named)
        is_amount = any(one.cost < PART_OF_NAME and one.column.role == "amount" for one in named)
        if "value" not in exact and not is_amount and word in FILLERS:
            yield Mention("filler", cost=PART_OF_CELL)
        elif not is_category and not (named and before in ("the", "a", "an")):
            if key in vocabulary.MEASURE_VERBS:
                yield Mention("unknown", cost=meanings.SAME_CONCEPT + SLIGHT_DOUBT)
            elif named and (word in english.VERBS or word.endswith("ed")):
                yield Mention("unknown", cost=IGNORED)
        # "How much do I get?" asks about a rule, and "how much did I spend?" about one person's records.
        is_personal = not schema.with_concept("person", "agent") and {"do", "am"}.isdisjoint(self._words)
        if word in ("i", "my") and is_personal:
            yield Mention("filler")

    def _guess(self, word: str) -> list[Mention]:
        """Match a word by meaning. A name can only be a cell: Portugal is not the column Country."""
        lower = word.lower()
        if not self._judge or not word.isalpha() or (lower,) in GRADES or (lower,) in OPERATORS:
            return []
        found = list(meanings.alike(self._schema, lower, self._judge)) if _may_guess(lower) else []
        if word.istitle() and not self._text.istitle() and word != self._tokens[0][0]:
            return [one for one in found if one.kind == "value"]
        return found if _changes_the_result(lower) else [*found, Mention("unknown", cost=IGNORED)]


def _changes_the_result(word: str) -> bool:
    """Return whether a word is a quantity, a time or a negation, so that no model need be asked."""
    kinds = (english.IMPLIED_NUMBERS, english.MODIFIERS, english.NEGATORS, english.MONTHS, english.WEEKDAYS)
    is_figure = (
        word in ("number", "consecutive") or key_of(word) in vocabulary.RATE_WORDS or measure_named(word)
    )
    return bool(is_figure) or word in ("i", "my") or any(word in kind for kind in kinds)


def _may_guess(word: str) -> bool:
    is_known = word in english.PHRASE_BREAKS or word in english.VERBS
    return word.isalpha() and len(word) > 2 and not (is_known or (word,) in GRADES or (word,) in OPERATORS)


def _belong_together(first: Mention, second: Mention) -> bool:
    if first.kind == "number":
        return second.kind == "amount" and not second.lead and not second.is_guess
    return (
        first.field is not None
        and not first.is_owner
        and first.field is second.field
        and (first.kind == "value") != (second.kind == "value")
    )
