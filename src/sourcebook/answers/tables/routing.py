"""Decides which tables a question may be about, and whether a quotation will do as its answer."""

import re
from collections.abc import Iterable
from itertools import islice

from sourcebook.answers.tables.presentation import MAX_QUOTED_ROWS
from sourcebook.answers.tables.questions.fields import spaced
from sourcebook.answers.tables.questions.operators import computing_phrases
from sourcebook.answers.tables.questions.vocabulary import (
    CONCEPTS,
    FILLERS,
    ROW_NOUNS,
    TOKEN,
    key_of,
    keys_of,
)
from sourcebook.answers.tables.stored_table import StoredTable
from sourcebook.records import Hit
from sourcebook.search.ranking import Found
from sourcebook.text.cells import plain_cell
from sourcebook.text.quantities import find_quantities
from sourcebook.text.units import units

MAX_CANDIDATES = 8
PASSAGES_READ = 8

_ASKS_FOR_A_FIGURE = frozenset({"how many", "how much", "how often", "often", "number of", "amount of"})
_ABOUT_A_LIMIT = frozenset({"max", "maximum", "min", "minimum"})
_MAY_BE_STATED = _ABOUT_A_LIMIT | {"total", "mean", "first", "last"}
"""These words are also used of a figure in one row: "the maximum for the Pro plan"."""
_ASKS_FOR_A_LIST = re.compile(
    r"(?i)\W*(?:list\b|which (?:\w+ )?\w\w+[^\Wsu]s (?:do|did|does|are|were|have|had)\b)"
)
_NEIGHBOUR = re.compile(
    r"""(?ix)\b(?:(?:c[ao]mes?|is|was|listed|released|ranked|finished)(?:\ \w+ly|\ right|\ just)?
    \ (?:after|before|above|below|behind|next)|(?:follow|preced|succeed)(?:e?s|ed))\b"""
)
_ASKS_FOR_A_ROW = re.compile(r"(?i)\W*(?:who|which)\b")
_COUNTED = re.compile(r"(?i)\b(?:how many|number of) (\w+)")


def asks_about_many_rows(question: str) -> bool:
    """Return whether a question asks for a computation, or for a list such as "which vendors"."""
    return bool(computing_phrases(question) or _ASKS_FOR_A_LIST.match(question))


def subject_keys(text: str) -> set[str]:
    """Return the words of a question that say what it is about, without those that say what to compute."""
    empty = (
        FILLERS | {"how", "i", "my"} | {word for phrase in computing_phrases(text) for word in phrase.split()}
    )
    names = re.findall(r"\b[A-Z]{2,}\b", text) if not text.isupper() else []
    return {key_of(word) for word in TOKEN.findall(text) if word.lower() not in empty or word in names}


def candidates(question: str, tables: dict[str, StoredTable], found: list[Found]) -> dict[str, float]:
    """Return the likeliest tables for a question, best first, each with the share of its words that it has.

    A large table can fill every place in a search, so a table also counts if its name or header fits.
    """
    asked, scores = subject_keys(question) - ROW_NOUNS, {}
    for name, table in tables.items():
        ranks = [
            at
            for at, one in enumerate(found)
            if one.passage.doc_id == table.doc_id and one.passage.ordinal in table.ordinals
        ]
        known = _label_keys(table)
        concepts = {concept for key in known for concept in CONCEPTS.get(key, ())}
        alike = {key for key in asked if not concepts.isdisjoint(CONCEPTS.get(key, ()))}
        known |= {key for at in ranks for key in keys_of(found[at].passage.chunk.text)}
        share = len(asked & known) / len(asked) if asked else float(table.is_sheet)
        if table.written.header and (ranks or (table.is_sheet and (share or alike or len(tables) == 1))):
            fitting = len(asked & known | alike)
            scores[name] = (fitting, share, table.is_sheet, -min(ranks, default=len(found)))
    return {
        name: scores[name][1]
        for name in sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_CANDIDATES]
    }


def prose_states_it(text: str, passages: Iterable[str], *, needs_figure: bool) -> bool:
    """Return whether a sentence has all the words of a text, and so may state what a table only implies."""
    phrases = computing_phrases(text) - _ASKS_FOR_A_FIGURE - _ABOUT_A_LIMIT
    wanted = subject_keys(text) | {key for phrase in phrases for key in keys_of(phrase)}
    for unit in (
        unit for passage in passages for unit in units(passage) if unit.kind in ("sentence", "item")
    ):
        figures = [one for one in find_quantities(unit.plain) if not one.is_article]
        # One word is too little, unless it is what a figure counts: "we have 60 employees".
        said = (
            unit.plain
            if len(wanted) > 1
            else " ".join(word for one in figures for word in unit.plain[one.end :].split()[:2])
        )
        if wanted and wanted <= set(keys_of(said)) and (figures or not needs_figure):
            return True
    return False


def quotes_rows(hit: Hit) -> bool:
    return (hit.quote or "").lstrip().startswith("|")


def are_sample_rows(question: str, quoted: list[Hit], table: StoredTable) -> bool:
    """Return whether quoted rows are only some of those on which the answer to a question depends."""
    rows = [line for hit in quoted for line in (hit.quote or "").splitlines()]
    if not asks_about_many_rows(question):
        return _miss_the_question(question, rows, table)
    label, *columns = table.written.header or ("",)
    stated = set(keys_of(spaced(" ".join([*columns, rows[0]]))))
    # A row whose column is called "Maximum size" states a maximum, and needs no computing.
    unstated = {
        one for one in computing_phrases(question) - _ASKS_FOR_A_FIGURE if not stated.issuperset(keys_of(one))
    }
    if unstated - _MAY_BE_STATED:
        return True
    counted = set(keys_of(match[1])) if (match := _COUNTED.search(question)) else set()
    if not table.is_sheet and not unstated and (counted & stated or not counted):
        return False  # As in "How many days do managers get?"
    counts_rows = counted & set(keys_of(spaced(f"{table.file_name} {label}"))) or len(rows) > 1
    return bool(counted - stated and counts_rows) or not _singles_out(question, rows, table)


def _miss_the_question(question: str, rows: list[str], table: StoredTable) -> bool:
    """Return whether nothing in a question that computes nothing picks the quoted rows from the others."""
    if len(rows) >= len(table.written.rows) or (not table.is_sheet and table.has_prose):
        return False
    asked, said = subject_keys(question) - ROW_NOUNS, set(keys_of(rows[0]))
    # No row says what "came after" another, least of all the one that the question names.
    neighbour = _NEIGHBOUR.search(question)
    if neighbour and key_of(neighbour[0].split()[-1]) not in said | _label_keys(table):
        return not table.has_prose
    # In a text, rows are often rules, of which a question may pick several by meaning.
    if not (table.is_sheet or _ASKS_FOR_A_ROW.match(question)):
        return False
    if asked <= _label_keys(table) - said:
        return True
    # Words that the row does not share may have picked it by meaning, as "hotels" does Lodging.
    is_picked = _singles_out(question, rows, table) if asked & said else len(rows) == 1
    return not table.has_prose and (len(rows) > MAX_QUOTED_ROWS or not is_picked)


def _singles_out(question: str, rows: list[str], table: StoredTable) -> bool:
    """Return whether no other rows of the table have the words that the question shares with the first."""
    asked = subject_keys(question)
    words = [word for word in TOKEN.findall(rows[0].lower()) if key_of(word) in asked]
    holding = (
        text for text in map(str.lower, table.written.rows.texts) if all(map(text.__contains__, words))
    )
    whole_words = (text for text in holding if set(words) <= set(TOKEN.findall(text)))
    return bool(words) and next(islice(whole_words, len(rows), None), None) is None


def _label_keys(table: StoredTable) -> set[str]:
    written = table.written
    labels = map(plain_cell, [written.heading, written.caption, *written.header])
    return set(keys_of(spaced(" ".join([table.file_name, *labels]))))
