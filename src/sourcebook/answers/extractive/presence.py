"""Whether a passage is about what the question is about: by its words, their other forms, or like words."""

import numpy as np

from sourcebook.answers.extractive.candidates import Source, Topic, held
from sourcebook.backends.models.registry import Models
from sourcebook.search.spelling import is_english
from sourcebook.text.bm25 import idf
from sourcebook.text.quantities import find_quantities, implied_quantities
from sourcebook.text.terms import Word, words

UNLIKE, ALIKE = 0.3, 0.7
"""The cosines between which one word stands in for another more and more."""
COMMON_SHARE = 0.05
MAX_WORDS = 60
_ACRONYM_LETTERS = range(2, 6)


def lacks_anchor(topic: Topic, source: Source) -> bool:
    """Whether the passage lacks a name, identifier or number that the question has."""
    return any(presence(topic, source, word) < 1 for word in topic.question.topic if _is_anchor(topic, word))


def worst_lack(models: Models, topic: Topic, source: Source, excerpt: str) -> float:
    """From 0 to 1: the most telling word that the passage lacks and the excerpt has nothing like."""
    lacking = {word: 1 - presence(topic, source, word) for word in topic.question.topic}
    loose = [word for word, lack in lacking.items() if lack and word not in topic.question.anchors][
        :MAX_WORDS
    ]
    offered = list(dict.fromkeys(word.text for word in words(excerpt) if not word.is_stop))[:MAX_WORDS]
    if loose and offered:
        vectors = models.likeness().embed_passages([*(word.text for word in loose), *offered])
        nearest = (vectors[: len(loose)] @ vectors[len(loose) :].T).max(axis=1)
        for word, unlikeness in zip(loose, np.clip((ALIKE - nearest) / (ALIKE - UNLIKE), 0, 1), strict=True):
            lacking[word] = min(lacking[word], float(unlikeness))
    heaviest = max(topic.weights.values(), default=1.0)
    return max((lack * topic.weights[word] / heaviest for word, lack in lacking.items()), default=0.0)


def presence(topic: Topic, source: Source, word: Word) -> float:
    """From 0 to 1: how much of a question's word the passage holds, in any spelling."""
    share = held(word, source.terms)
    if share == 1:
        return share
    chunk = source.found.passage.chunk
    text = " ".join([*chunk.headings, chunk.text])
    spelt_out = _states_number(text, word) or _spells_out(topic, text, word)
    return 1.0 if spelt_out or _is_its_subject(topic, source, word) else share


def _is_anchor(topic: Topic, word: Word) -> bool:
    """A word that neither the documents nor the dictionary know is a name typed in lower case."""
    unknown = word in topic.missing and word.text[0].isalpha() and not is_english(word.text)
    return unknown or word in topic.question.anchors


def _is_its_subject(topic: Topic, source: Source, word: Word) -> bool:
    """A manual about PostgreSQL need not say so in every passage."""
    common = idf(round(COMMON_SHARE * topic.corpus_chunks), topic.corpus_chunks)
    return word.text.isalpha() and topic.weights[word] < common and held(word, source.document_terms) == 1


def _states_number(text: str, word: Word) -> bool:
    """`ten` for `10`, and `fourth` for `q4`."""
    number = word.text.removeprefix("q")
    return number.isdigit() and any(
        str(quantity.number) == number for quantity in (*find_quantities(text), *implied_quantities(text))
    )


def _spells_out(topic: Topic, text: str, word: Word) -> bool:
    """`chief financial officer` for `CFO`. Two initials often match by chance, so are a last resort."""
    if not word.text.isalpha() or len(word.text) not in _ACRONYM_LETTERS:
        return False
    initials = "".join(part[0] for other in words(text) for part in other.sequence)
    telling = len(word.text) > 2 or word in topic.missing
    return word.text in initials and telling and (word in topic.question.anchors or not is_english(word.text))
