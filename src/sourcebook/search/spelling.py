"""Corrects a query's words that are in no document and one edit away from a word that is."""

import string
from collections import defaultdict

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Selection
from sourcebook.search.lexical import Bm25, match
from sourcebook.search.scores import in_order
from sourcebook.text.languages import english_frequency, has_foreign_grammar, is_english
from sourcebook.text.passages import context_of
from sourcebook.text.query import parse_query
from sourcebook.text.terms import Word, find_words, stem, words

MAX_REPAIRS = 8
_LENGTHS = range(4, 31)
_SHORTEST_NAME = 5
_STEMS_TRIED = 4
_PASSAGES_READ = 20
_SHORTEST_FOREIGN = 8
"""No dictionary tells a typo from a real word in another language, but a long word has few neighbours."""
_SLIP_ODDS = 25
"""A word can lose a letter or swap two in few ways, and gain or change one in 25 times as many."""
_HELD_ODDS = 10
"""How much likelier it is that a word was meant if the documents hold it."""


def repair(reading: SearchSnapshot, text: str, known_terms: set[str]) -> tuple[str, dict[str, str]]:
    """Return the corrected query, and the replacement of each misspelt word. `known_terms` are kept."""
    found = [
        (a, b, w) for a, b, w in find_words(text) if _is_plain(text[a:b], w) and w.terms[0] not in known_terms
    ]
    held = reading.view.frequencies({word.sequence[0] for _, _, word in found})
    unknown = [word.text for _, _, word in found if word.sequence[0] not in held]
    typed = list(dict.fromkeys(unknown))[:MAX_REPAIRS]
    corrections = {word: corrected for word in typed if (corrected := _nearest(reading, word))}
    if corrections and has_foreign_grammar(text):
        corrections = {
            word: corrected
            for word, corrected in corrections.items()
            if len(word) >= _SHORTEST_FOREIGN and not is_english(corrected)
        }
    for start, end, word in reversed(found):
        if corrected := corrections.get(word.text):
            text = (
                text[:start] + (corrected.capitalize() if text[start].isupper() else corrected) + text[end:]
            )
    return text, corrections


def _is_plain(written: str, word: Word) -> bool:
    """Return whether a word may be corrected. Numbers, identifiers, acronyms and short names may not."""
    if word.is_stop or len(word.terms) != 1 or not word.text.isalpha() or len(word.text) not in _LENGTHS:
        return False
    return written.islower() or (written[1:].islower() and len(written) >= _SHORTEST_NAME)


def _nearest(reading: SearchSnapshot, typed: str) -> str | None:
    edits = _edits(typed)
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for edit in edits:
        spellings[stem(edit)].add(edit)
    held = reading.view.frequencies(spellings)
    # A real word that the documents lack is a gap to report: `prime` must not become `price`.
    if not held or is_english(typed):
        return None
    odds = {term: count * max(edits[edit] for edit in spellings[term]) for term, count in held.items()}
    # A typo is seldom in the first letter.
    for term in sorted(held, key=lambda term: (term[0] != typed[0], -odds[term], term))[:_STEMS_TRIED]:
        if written := _written_form(reading, spellings[term]):
            unheld = [edit for edit in edits if stem(edit) not in held and edit[0] == typed[0]]
            return _likeliest(written, unheld, edits) if is_english(written) else written
    return None


def _likeliest(held: str, unheld: list[str], edits: dict[str, int]) -> str:
    """`dedline` is `deadline`, even where the documents have only `decline`."""
    slips = sorted(word for word in unheld if edits[word] > edits[held])
    odds = {word: english_frequency(word) * edits[word] for word in [held, *slips]}
    odds[held] *= _HELD_ODDS
    return max(odds, key=odds.__getitem__)


def _written_form(reading: SearchSnapshot, spellings: set[str]) -> str | None:
    """Return the spelling of a stem that the passages use. The catalog's vocabulary holds only stems."""
    bm25 = Bm25(reading.view, parse_query(min(spellings)))
    in_focus = Selection(documents=reading.view.document_ids(None, None))
    ids = list(in_order(reading, match(reading, bm25, in_focus, _PASSAGES_READ).best, _PASSAGES_READ))
    for passage in reading.view.passages(ids):
        text = f"{passage.chunk.text} {context_of(passage.title, passage.chunk.headings)}"
        if written := next((word.text for word in words(text) if word.text in spellings), None):
            return written
    return min((spelling for spelling in spellings if ids and is_english(spelling)), default=None)


def _edits(word: str) -> dict[str, int]:
    """Return each spelling one edit away, in the word's own alphabet, with the odds of that typo."""
    block = ord(max(word)) // 128 * 128
    letters = (
        string.ascii_lowercase if not block else filter(str.islower, map(chr, range(block, block + 128)))
    )
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    pieces = [(head + letter, tail) for letter in letters for head, tail in splits]
    gained_or_changed = [head + tail[1:] for head, tail in [*splits, *pieces]]
    lost = [head + tail for head, tail in pieces]
    swapped = [head + tail[1::-1] + tail[2:] for head, tail in splits]
    doubled = [head + tail[1:] for head, tail in splits if head and tail.startswith(head[-1])]
    edits = dict.fromkeys(gained_or_changed, 1) | dict.fromkeys([*lost, *swapped, *doubled], _SLIP_ODDS)
    return {edit: odds for edit, odds in edits.items() if edit != word}
