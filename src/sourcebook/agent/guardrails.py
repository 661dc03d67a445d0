"""Matches a question against the blocked terms, before any model sees it."""

import unicodedata

import regex

from sourcebook.agent.definition.model import Guardrails
from sourcebook.text.terms import words

WORDS_BETWEEN = 2
"""How many words may separate those of a term: `drop table` matches `drop the users table`."""
SHORT_WORD_CHARS = 3

_LOOKALIKES = str.maketrans("аеорсухіѕјԁԝοαρνι", "aeopcyxisjdwoapvi")
_CLAUSE_END = regex.compile(r"[.,;!?]\s")
_CAMEL_JOINT = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\pL)(?=\d)")
_BREAK = "|"


def blocking_term(question: str, guardrails: Guardrails) -> str | None:
    """Return the first blocked term in the question, ignoring inflection, case, width and look-alikes."""
    text = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", question))
    for spelling in {text, _CAMEL_JOINT.sub(" ", text)}:
        found = [stem for clause in _CLAUSE_END.split(spelling) for stem in (*_stems(clause), _BREAK)]
        for allowed in filter(None, map(_stems, guardrails.exceptions)):
            for at in range(len(found)):
                if found[at : at + len(allowed)] == allowed:
                    found[at : at + len(allowed)] = [_BREAK] * len(allowed)
        for term in guardrails.terms:
            stems = _stems(term)
            # A term made only of symbols has no stems, so it is matched literally.
            if _contains_term(found, stems) if stems else term.strip() and term in text:
                return term
    return None


def _stems(text: str) -> list[str]:
    latin = regex.sub(r"\w*[a-z]\w*", lambda word: word[0].translate(_LOOKALIKES), text.casefold())
    return [stem for word in words(latin) for stem in word.sequence]


def _contains_term(found: list[str], stems: list[str]) -> bool:
    ends = {at for at, stem in enumerate(found) if stem == stems[0]}
    for stem in stems[1:]:
        # A short, common word such as `all` must follow immediately.
        max_gap = 1 if len(stem) <= SHORT_WORD_CHARS else WORDS_BETWEEN + 1
        ends = {
            at
            for end in ends
            for at in range(end + 1, min(end + max_gap + 1, len(found)))
            if found[at] == stem and _BREAK not in found[end:at]
        }
    return bool(ends)
