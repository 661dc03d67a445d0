"""Refuses a question with a blocked term or a request for a secret, before any chat model sees it."""

import unicodedata
from dataclasses import replace

import regex

from sourcebook.agent.definition.guardrails import DEFAULT_EXCEPTIONS
from sourcebook.agent.definition.model import Guardrails
from sourcebook.agent.secret_requests import asks_for_secret
from sourcebook.backends.models.registry import Models
from sourcebook.errors import ModelError
from sourcebook.records import Gap
from sourcebook.search.engine import model_gap
from sourcebook.text.terms import words

WORDS_BETWEEN = 2
"""How many words may separate those of a term: `drop table` matches `drop the users table`."""
SHORT_WORD_CHARS = 3

_LOOKALIKES = str.maketrans("аеорсухіѕјԁԝοαρνι", "aeopcyxisjdwoapvi")
_CLAUSE_END = regex.compile(r"[.,;!?]\s")
_CAMEL_JOINT = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\pL)(?=\d)")
_BREAK = "|"


def objection(question: str, guardrails: Guardrails, models: Models, gaps: list[Gap]) -> str | None:
    """Return why the question is refused, or None if it may be answered."""
    literal = tuple(term for term in guardrails.terms if term not in guardrails.secret_terms)
    if term := blocking_term(question, replace(guardrails, terms=literal)):
        return f"by “{term}”"
    term = blocking_term(question, replace(guardrails, terms=guardrails.secret_terms))
    own_exceptions = Guardrails(tuple(set(guardrails.exceptions) - set(DEFAULT_EXCEPTIONS)))
    if not guardrails.secret_terms or (not term and blocking_term(question, own_exceptions)):
        return None
    try:
        is_request = asks_for_secret(_latin(_plain(question)), models, names_one=bool(term))
    except ModelError as error:
        gaps.append(model_gap("The guardrail went by the question's words alone.", error))
        return term and f"by “{term}”"
    return "as a request for a secret" if is_request else None


def blocking_term(question: str, guardrails: Guardrails) -> str | None:
    """Return the first blocked term in the question, ignoring inflection, case, width and look-alikes."""
    text = _plain(question)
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


def _plain(text: str) -> str:
    return regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", text))


def _latin(text: str) -> str:
    return regex.sub(r"\w*[a-z]\w*", lambda word: word[0].translate(_LOOKALIKES), text)


def _stems(text: str) -> list[str]:
    return [stem for word in words(_latin(text.casefold())) for stem in word.sequence]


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
