"""Parses a query for keyword search. Any string is valid, and paired quotation marks make a phrase."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from sourcebook.text.english import STOP_WORDS
from sourcebook.text.terms import Word, find_words, stem, stems, words

# A mark against a letter or digit on its outer side is an inch sign or the like, not a quotation.
_PHRASE = regex.compile(r'(?<![\p{Latin}\d])["“„]([^"“”„]+)["”“](?![\p{Latin}\d])')
_STOP_TERMS = stems(STOP_WORDS)


@dataclass(frozen=True, slots=True)
class Query:
    words: tuple[Word, ...]
    """Every distinct word, in order."""
    searched: tuple[Word, ...]
    """The words that count towards a score."""
    terms: tuple[str, ...]
    """Sorted, so that a score's floating-point sum does not depend on word order."""
    phrases: tuple[tuple[str, ...], ...]
    """Runs of terms that a passage must hold."""

    def found_in(self, terms: Collection[str]) -> list[str]:
        """Return the searched words that a passage holds, or for an identifier the parts that it holds."""
        held = {term for term in self.terms if term in terms}
        found: set[str] = set()
        for word in self.searched:
            if word.extras or len(word.sequence) > 1 or not word.parts:
                found.update(_held_of(word, held))
            elif word.sequence[0] in held:
                found.add(word.text)
        return sorted(found)


def _held_of(word: Word, held: set[str]) -> list[str]:
    if not word.parts:
        return _held_runs(word.sequence, held)
    whole = [word.text] if word.text in word.extras else _telling_terms(word._replace(extras=()))
    return [word.text] if held.issuperset(whole) else [part for part in word.parts if stem(part) in held]


def _held_runs(characters: tuple[str, ...], held: set[str]) -> list[str]:
    """Return the longest stretches of a word in an unspaced script that a passage also holds."""
    runs: list[str] = []
    for before, character in pairwise(("", *characters)):
        if before and before + character in held:
            runs[-1] += character
        elif character in held:
            runs.append(character)
    return runs


def parse_query(text: str, *, phrases: bool = True) -> Query:
    found = tuple({word.text: word for word in words(text) if word.terms}.values())
    quoted = [words(phrase) for phrase in _PHRASE.findall(text)] if phrases else []
    runs = tuple(filter(None, (tuple(term for word in run for term in word.sequence) for run in quoted)))
    searched = tuple(word for word in found if not word.is_stop) or found
    terms = {term for word in searched for term in _telling_terms(word)}
    terms.update(term for run in runs for term in run)
    return Query(found, searched, tuple(sorted(terms)), runs)


def _telling_terms(word: Word) -> list[str]:
    """Return a word's terms without stop words, such as `of` and `the` in `state-of-the-art`."""
    if len(word.terms) == 1:
        return list(word.terms)
    return [term for term in word.terms if term not in _STOP_TERMS] or list(word.terms)


def match_spans(text: str, matched_words: Collection[str]) -> Iterator[tuple[int, int]]:
    """Yield the offsets in `text` of the words that a hit's `matched_terms` stand for."""
    wanted = {term for written in matched_words for word in words(written) for term in _telling_terms(word)}
    for start, end, word in find_words(text):
        if wanted.isdisjoint(word.terms):
            continue
        if word.sequence == tuple(text[start:end]):  # A run of characters: mark only those asked for.
            yield from ((at, at + 1) for at in range(start, end) if text[at] in wanted)
        else:
            yield start, end
