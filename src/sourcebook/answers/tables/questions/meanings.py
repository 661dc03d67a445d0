"""Matches words to a table's columns and cells: by spelling first, and else by meaning."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from sourcebook.answers.tables.questions.fields import Field, spaced
from sourcebook.answers.tables.questions.judge import Judge
from sourcebook.answers.tables.questions.mentions import SLIGHT_DOUBT, Mention
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.vocabulary import (
    CELL_CODES,
    CONCEPTS,
    IDENTIFIER_WORDS,
    LESS_USUAL,
    MONEY,
    NARROW_PRICES,
    PAYMENTS,
    PEOPLE,
    RECORD_NOUNS,
    ROW_NOUNS,
    THINGS,
    TOKEN,
    YES,
    key_of,
    keys_of,
)
from sourcebook.text.english import NEGATORS
from sourcebook.text.measures import measure_named
from sourcebook.text.terms import stem

PART_OF_NAME, PART_OF_CELL, SAME_CONCEPT, ALIKE = 0.3, 0.5, 0.6, 0.9
"""The costs of the ways to match. A whole name or cell costs nothing."""
IN_TITLE, GENERAL_NOUN = -0.2, 0.2
"""The costs of a noun for the rows."""

COLUMN_COSINE = 0.62
CELL_COSINE = 0.7
PART_COSINE = 0.4
TOPIC_COSINE = 0.3
CELL_MARGIN = 0.05
MAX_CATEGORIES = 30
MAX_CODES = 5
MAX_MATCHED_CELLS = 300

_BETWEEN_ITEMS = re.compile(r"[,;/+]|^(?i:at|vs\.?|very|strongly) ")
_OPPOSITE_PREFIXES = ("un", "in", "non", "dis", "re")


def column_mention(field: Field, cost: float = 0.0, *, is_guess: bool = False) -> Mention:
    return Mention("amount" if field.is_numeric else "label", field=field, cost=cost, is_guess=is_guess)


def named_columns(
    schema: Schema, keys: tuple[str, ...], *, whole_only: bool, is_plural: bool
) -> Iterator[Mention]:
    """Yield the columns whose name is these words, or has them."""
    for field in (*schema.fields, *(one for one in schema.derived if one.role == "time_unit")):
        if keys == field.all_words or "".join(keys) == "".join(field.words):  # "Pay out" is the Payout.
            yield column_mention(field, PART_OF_NAME if field.role == "time_unit" else 0)
        elif not whole_only and len(set(keys)) == len(keys) and set(keys) <= set(field.words):
            # A name's last word says what it is, so "cost" is more likely Unit cost than Cost centre.
            is_last = field.words[-1] in keys
            names_things = field.words[-1] in IDENTIFIER_WORDS or field.words[-1] in ("name", "titl")
            if is_last or names_things or field.is_numeric or not is_plural:
                # A column of yes and no adds a condition, so a part of its name is weaker evidence.
                yield column_mention(
                    field, PART_OF_NAME + SLIGHT_DOUBT * ((not is_last) + 2 * (field.role == "flag"))
                )
        elif not whole_only and field.words == (f"{keys[-1]}er",) and len(keys) == 1:
            yield column_mention(field, PART_OF_NAME)  # Who "owns" it is its Owner.
        elif not whole_only and keys == field.all_words[len(field.words) :]:
            yield column_mention(field, PART_OF_CELL)


def named_cells(
    schema: Schema, keys: tuple[str, ...], question: str, *, whole_only: bool
) -> Iterator[Mention]:
    """Yield, for each column, the cells that are these words, or else those that have them."""
    words = " ".join(keys)
    for field in schema.fields:
        if field.role not in ("text", "flag"):
            continue
        if cells := field.cells_by_words.get(words):
            # `C`, `C++` and `C#` have the same words.
            typed = max(
                (cell.lower() for cell in cells if cell.lower() in question.lower()), key=len, default=""
            )
            cells = [cell for cell in cells if typed in ("", cell.lower())]
            listing = _cells_that_list(field, words) if field.distinct_share < 1 else []
            yield Mention("value", field=field, cells=(*cells, *listing))
        elif cells := _coded_cells(field, words):
            yield Mention("value", field=field, cells=tuple(cells), cost=PART_OF_NAME, is_guess=True)
        elif not whole_only and not (words.replace(" ", "").isdigit() and len(words) != 4):
            holding = dict.fromkeys(islice(field.cells_containing(words), MAX_MATCHED_CELLS + 1))
            cells = [cell for cell in holding if _is_short_form(keys, question, cell, field)]
            if not cells and len(keys) == 1 and len(field.cells_by_words) <= MAX_MATCHED_CELLS:
                cells = [
                    cell
                    for cell in field.columns[0].values
                    if _initials(cell) in (words, words.removesuffix("a"))
                ]
            if cells and len(holding) <= MAX_MATCHED_CELLS:
                yield Mention("value", field=field, cells=tuple(cells), cost=PART_OF_CELL, is_guess=True)


def _cells_that_list(field: Field, words: str) -> list[str]:
    """Return the cells that have some words as one of several items: "billing" in `urgent, billing`."""
    holding = dict.fromkeys(islice(field.cells_containing(words), MAX_MATCHED_CELLS))
    return [
        cell
        for cell in holding
        if len(items := _BETWEEN_ITEMS.split(cell)) > 1 and words in (" ".join(keys_of(one)) for one in items)
    ]


def _coded_cells(field: Field, word: str) -> list[str]:
    """Return the cells that begin with a usual code for a word, such as `F` for "women"."""
    codes = CELL_CODES.get(word, ())
    if not codes or len({words.partition(" ")[0] for words in field.cells_by_words}) > MAX_CODES:
        return []
    return [
        cell
        for words, cells in field.cells_by_words.items()
        if words.partition(" ")[0] in codes
        for cell in cells
    ]


def _is_short_form(keys: tuple[str, ...], question: str, cell: str, field: Field) -> bool:
    """Return whether some words stand for a cell that has them, as "Acme" does for Acme Corp."""
    parts = [TOKEN.findall(part) for part in re.split(r"[,;(/]", cell.lower())]
    part = next(
        (part for part in parts if set(keys) <= set(map(key_of, part))), [w for part in parts for w in part]
    )
    typed = set(TOKEN.findall(question.lower()))
    # "Races" is not Walker Racing, but "filters" are the Air Filter and the Oil Filter.
    is_spelled_alike = all(
        w in typed or key_of(w) != stem(w) or (f"{w}s" in typed and field.concepts & THINGS)
        for w in part
        if key_of(w) in keys
    )
    return len(part) <= 2 * len(keys) + 2 and NEGATORS.isdisjoint(part) and bool(is_spelled_alike)


def _initials(cell: str) -> str:
    words = cell.split()
    return "".join(word[0] for word in words).lower() if len(words) > 1 and cell.istitle() else ""


def named_rows(schema: Schema, word: str, before: str) -> Iterator[Mention]:
    """Yield the meaning of a word as a name for the rows, such as "orders" in orders.csv."""
    key, by_words = key_of(word), {field.words: field for field in schema.fields}
    is_amount = any(field.words[-1:] == (key,) for field in schema.amounts)
    if key in schema.title_words and is_amount and not word.endswith("s"):
        return  # In budget.xlsx, "the budget" is that column.
    if key in schema.title_words and (key,) not in by_words:
        # Where an order has several lines, the rows are not the orders.
        names = key, _initials(spaced(schema.table.title).title())
        ids = (by_words.get((name, suffix)) for name in names for suffix in ("id", "no", "number"))
        repeated = next((field for field in ids if field and field.distinct_share < 1), None)
        yield column_mention(repeated, IN_TITLE) if repeated else Mention("rows", cost=IN_TITLE)
    elif key in ROW_NOUNS | schema.caption_words | schema.title_words or (
        key in RECORD_NOUNS and before in schema.title_words
    ):
        yield Mention("rows", cost=GENERAL_NOUN)


def same_concept(schema: Schema, word: str) -> Iterator[Mention]:
    """Yield the columns that hold what a word stands for, such as Salary for "earn"."""
    key, unit = key_of(word), measure_named(word)
    if key in NARROW_PRICES - schema.title_words or word.endswith("ly"):  # "Weekly" is no duration.
        return
    concepts = CONCEPTS.get(key, set())
    usual = {concept for concept in concepts if (key, concept) not in LESS_USUAL}
    for field in (*schema.fields, *schema.derived):
        if unit and not field.is_money and field.units and unit not in field.units:
            continue  # Days are not Hours.
        shared = (concepts & field.concepts) - (set() if field.role == "amount" else MONEY)
        if "money" in concepts and field.is_money:
            is_stock_value = len(field.columns) > 1 and key in ("valu", "worth")
            doubts = -1 if is_stock_value else 2 * (field is not schema.main_amount)
        elif shared:
            # A column called Amount fits any payment, unless the table's name says which it is.
            doubts = (not shared & usual or field.concepts >= PAYMENTS) - bool(shared & usual & schema.topic)
            doubts += 2 * (len(field.columns) > 1 and "price" in concepts)  # What one of them costs.
        else:
            continue
        # A name with other words, such as Shipping cost, is narrower than what was asked for.
        name = takewhile(lambda word: word != "per", field.words)
        doubts += len(field.columns) == 1 and not (CONCEPTS.keys() | schema.title_words).issuperset(name)
        yield column_mention(field, SAME_CONCEPT + SLIGHT_DOUBT * doubts, is_guess=True)
    if (not unit and (concepts & schema.topic) - MONEY) or ("person" in concepts and schema.lists_people):
        yield Mention("rows", cost=SAME_CONCEPT - SLIGHT_DOUBT)


def opposites(schema: Schema, word: str) -> Iterator[Mention]:
    """Yield the meaning of a word such as "unpaid", where Paid is a cell or a column of yes and no."""
    for field in schema.fields if word.startswith("un") else ():
        if field.role == "flag" and key_of(word[2:]) in field.words:
            cells = [cell for cell in field.columns[0].values if cell.lower() in YES]
        else:
            cells = field.cells_by_words.get(key_of(word[2:]), []) if field.role == "text" else []
        if cells:
            yield Mention("value", operator="not", field=field, cells=tuple(cells), cost=PART_OF_NAME)


def alike(schema: Schema, word: str, judge: Judge) -> Iterator[Mention]:
    """Yield what the embedding model finds a word to mean: a column, a category, or the rows."""
    concepts = CONCEPTS.get(key_of(word))
    names = [spaced(field.name) for field in schema.fields]
    cosines = judge.similarity(word, names)
    for field, cosine in zip(schema.fields, cosines, strict=True):
        if (
            cosine >= COLUMN_COSINE
            and not (concepts and field.concepts)
            and not field.is_period
            and not _is_opposite(word, field.name)
        ):
            yield column_mention(field, ALIKE + 1 - cosine, is_guess=True)
    for field in schema.fields:
        cells = list(field.columns[0].values) if len(field.columns[0].values) <= MAX_CATEGORIES else []
        if field.role == "text" and len(cells) > 1 and field.distinct_share < 1:
            (best, cell), (second, _), *_ = sorted(
                zip(judge.similarity(word, cells), cells, strict=True), reverse=True
            )
            if best >= CELL_COSINE and best - second >= CELL_MARGIN and not _is_opposite(word, cell):
                yield Mention("value", field=field, cells=(cell,), cost=ALIKE + 1 - best, is_guess=True)
    parts = [
        one
        for one, cosine in zip(schema.fields, cosines, strict=True)
        if one.adds_up and not one.is_period and cosine >= PART_COSINE
    ]
    if len(parts) > 1 and (total := schema.main_amount) and total.words == ("total",) and not concepts:
        # Under Gold, Silver, Bronze and Total, the "medals" are the total.
        yield column_mention(total, ALIKE + 0.3, is_guess=True)
    yield from alike_rows(schema, word, judge)


def alike_rows(schema: Schema, word: str, judge: Judge, cost: float = ALIKE + 0.4) -> Iterator[Mention]:
    """Yield the meaning of a word as a noun for the rows. Where a title names them, it is judged later."""
    concepts, names = CONCEPTS.get(key_of(word), set()), [spaced(field.name) for field in schema.fields]
    # In a list of staff, "contractors" are more likely some of them than all.
    is_staff_list = schema.lists_people and schema.with_concept("salary", "gender")
    may_be_rows = (not concepts or concepts & (PEOPLE | THINGS)) and not is_staff_list
    texts = [", ".join(names), *names]
    if schema.title or (may_be_rows and max(judge.similarity(word, texts)) >= TOPIC_COSINE):
        yield Mention("rows", cost=cost, is_guess=True)


def _is_opposite(word: str, other: str) -> bool:
    """Embeddings put "unpaid" next to "paid", and "reopened" next to "open"."""
    keys = key_of(word), key_of(other.replace(" ", ""))
    is_prefixed = any(a == prefix + b for a, b in (keys, keys[::-1]) for prefix in _OPPOSITE_PREFIXES)
    return is_prefixed or not NEGATORS.isdisjoint(other.lower().split())
