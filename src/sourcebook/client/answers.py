"""Builds and checks answers from a search result by words alone. `ask` and `verify` check meaning."""

import re

from sourcebook.records import SearchResult
from sourcebook.text.limits import check_count
from sourcebook.text.query import parse_query
from sourcebook.text.terms import words
from sourcebook.text.units import units

_NUMBERS = re.compile(r"\[(\d{1,9}(?:\s*[,;-]\s*\d{1,9})*)\]")
_CITATION = re.compile(r"(?<![^\s\[(,;])[^\s\[(,;]+#\d+(?![\w-])")
_BEFORE, _AFTER = r"(?<![^\s\[(,;`*\"'])", r"(?!\w)"


def extractive_answer(result: SearchResult, max_sentences: int = 3) -> str:
    """Return the sentences that hold most of the query's words, or nothing if none holds any.

    Each is followed by its hit's `[n]` in `result.context()`. Shared words do not prove that a sentence
    answers the question.

    Args:
        result: The search result to quote from.
        max_sentences: The most sentences to return.
    """
    check_count("max_sentences", max_sentences, 1)
    query = parse_query(" ".join(result.corrections.get(term, term) for term in result.terms), phrases=False)
    found: dict[str, tuple[int, int]] = {}
    for number, hit in enumerate(result.items, 1):
        for sentence in (unit.plain for unit in units(hit.text) if unit.kind not in ("heading", "header")):
            if covered := len(query.found_in({term for word in words(sentence) for term in word.terms})):
                found.setdefault(sentence, (covered, number))
    # The sort is stable: among equals, the better hit and the earlier sentence come first.
    best = sorted(found, key=lambda sentence: -found[sentence][0])[:max_sentences]
    return " ".join(f"{sentence} [{found[sentence][1]}]" for sentence in best)


def unretrieved_citations(answer: str, result: SearchResult) -> list[str]:
    """Return the `doc#n` ids and `[n]` markers in an answer that name no hit.

    Args:
        answer: A text that was written from the result, usually by a model.
        result: The search result that the writer was given.
    """
    # Known ids are taken out whole, since an id may hold spaces, commas and brackets.
    for citation in sorted(result.citations(), key=len, reverse=True):
        answer = re.sub(_BEFORE + re.escape(citation) + _AFTER, " ", answer)
    numbers = (int(number) for run in _NUMBERS.findall(answer) for number in re.findall(r"\d+", run))
    beyond = [f"[{number}]" for number in numbers if not 1 <= number <= len(result.items)]
    return list(dict.fromkeys(_CITATION.findall(answer) + beyond))
