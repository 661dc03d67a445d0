"""Two ways to answer from a search result without a model on the server. `ask` and `verify` do more."""

import re

from sourcebook.limits import check_count
from sourcebook.records import SearchResult
from sourcebook.text.query import parse_query
from sourcebook.text.terms import words
from sourcebook.text.units import units

_NUMBERS = re.compile(r"\[(\d{1,9}(?:\s*[,;-]\s*\d{1,9})*)\]")
_CITATION = re.compile(r"(?<![^\s\[(,;])[^\s\[(,;]+#\d+(?![\w-])")
_BEFORE, _AFTER = r"(?<![^\s\[(,;`*\"'])", r"(?!\w)"


def extractive_answer(result: SearchResult, max_sentences: int = 3) -> str:
    """The sentences that hold most of the query's words, each followed by its `[n]` in `result.context()`.

    It is empty if no sentence holds any. Shared words do not prove that a sentence answers the question.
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
    """The `doc#n` ids and `[n]` markers in `answer` that name none of the result's hits."""
    # Known ids are taken out whole, since an id may hold spaces, commas and brackets.
    for citation in sorted(result.citations(), key=len, reverse=True):
        answer = re.sub(_BEFORE + re.escape(citation) + _AFTER, " ", answer)
    numbers = (int(number) for run in _NUMBERS.findall(answer) for number in re.findall(r"\d+", run))
    beyond = [f"[{number}]" for number in numbers if not 1 <= number <= len(result.items)]
    return list(dict.fromkeys(_CITATION.findall(answer) + beyond))
