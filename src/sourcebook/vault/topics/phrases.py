"""The noun phrases and names of one document, each with the evidence that it is one."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import regex

from sourcebook.vault.topics import vocabulary as words

MAX_WORDS = 4
MAX_WORD_CHARS = 40
QUOTES = 4
IN_HEADING, IN_TITLE = 1, 2

_TOKEN = regex.compile(r"\w+(?:[-./'’&]\w+)*(?:\+\+|#(?!\w))?|[^\w\s]")
_POSSESSIVE = regex.compile(r"['’]s\b")
_NAME_BY_SHAPE = regex.compile(r"\w_\w|\pL\p{Lu}|\pL\pL\d|\pL\pL\.\pL\pL")
_NOT_A_WORD = regex.compile(r"^[\d_]|^.$|\d{4}|\d\.\d|\.(?:com|org|net|html?)\b|^(?:\pL\.)+\pL$|/.*/")
_ADVERB = regex.compile(r"\p{Ll}{3,}(?<!pp|mi|mb|ep|oma|ip)ly$")
_NOT_A_HEAD = regex.compile(r"(?:[^e]ed|[a-z]{2}[^t]able|ible|ous|less|specific|like)$")
_PREDICATE = regex.compile(r"is|was|has|had|will|\p{Ll}{2,}(?:[^s]s|ed)")
_DEFINING = regex.compile(r"\)? (?:(?:is|are) (?:an?|the|used)|means|refers to|provides|allows|—|–) |: ")
_LEANING = regex.compile(
    r"(?i)(?:this|these|that|those|it|its|they|such|however|also|but|and|so|thus|therefore|otherwise|then|"
    r"for example|see|note|here|if|in)\b"
)


class Phrase(NamedTuple):
    label: str
    mentions: int
    whole: int
    """The mentions in which it is a noun phrase, and not a verb or part of a longer phrase."""
    named: float
    """The mentions in which it is written as a name. Opening a sentence as its subject counts for half."""
    lower: int
    placed: int
    """`IN_TITLE`, `IN_HEADING` or 0."""
    weight: float
    """How much the document is about it."""
    quotes: list[tuple[float, int]]
    """The sentences that say most about it, best first: each with its score and its number."""


class _Token(NamedTuple):
    text: str
    lower: str
    key: str
    """Empty for what no phrase holds."""
    is_capital: bool
    is_name: bool
    """By its shape, wherever it stands: `pg_dump`, `WAL`, `GiST`."""
    is_verb: bool
    is_head: bool


@dataclass(slots=True)
class _Tally:
    labels: list[str] = field(default_factory=list)
    whole: int = 0
    named: float = 0
    lower: int = 0
    quotes: dict[int, float] = field(default_factory=dict)


def find_phrases(
    sentences: Sequence[str], title: str, headings: Iterable[str], limit: int
) -> dict[str, Phrase]:
    """The `limit` weightiest, by key."""
    tallies: dict[str, _Tally] = {}
    for number, sentence in enumerate(sentences):
        _count(tallies, number, sentence)
    placed = {key: IN_HEADING for heading in headings for key in _subjects(heading)}
    placed |= dict.fromkeys(_subjects(title), IN_TITLE)
    found = [(key, _phrase(tally, key, placed.get(key, 0))) for key, tally in tallies.items() if tally.whole]
    return dict(sorted(found, key=lambda one: -one[1].weight)[:limit])


def _phrase(tally: _Tally, key: str, placed: int) -> Phrase:
    forms = Counter(tally.labels)
    label = max(forms, key=lambda form: (form.islower() and tally.lower > tally.named, forms[form]))
    specific = 1.6 if " " in key or tally.named > tally.lower else 1
    weight = math.log(1 + (tally.whole + len(tally.labels)) / 2) * specific * (1, 1.6, 3)[placed]
    best = sorted(tally.quotes.items(), key=lambda one: -one[1])[:QUOTES]
    quotes = [(round(score, 2), number) for number, score in best]
    return Phrase(label, len(tally.labels), tally.whole, tally.named, tally.lower, placed, weight, quotes)


def _count(tallies: dict[str, _Tally], number: int, sentence: str) -> None:
    tokens = _tokens(sentence)
    merit = sentence_merit(sentence) - number / (number + 20)
    for start, end in _runs(tokens):
        wholes = set(_wholes(tokens, start, end))
        for first in range(start, end):
            for last in range(first + 1, min(first + MAX_WORDS, end) + 1):
                span = tokens[first:last]
                tally = tallies.get(key := " ".join([token.key for token in span]))
                if tally is None:
                    tally = tallies[key] = _Tally()
                tally.labels.append(label := " ".join([token.text for token in span]))
                naming = _naming(span, first, tokens[last])
                tally.named += naming
                tally.lower += not naming and not span[-1].is_capital
                score = merit
                if (first, last) in wholes:
                    tally.whole += 1
                    score += 1 + _as_subject(sentence, label)
                tally.quotes[number] = max(score, tally.quotes.get(number, score))


def sentence_merit(sentence: str) -> float:
    """How well a sentence stands alone: 0 at best."""
    unfinished = sentence[-1] not in ".!。"
    return -(1.5 * bool(_LEANING.match(sentence)) + 1.5 * unfinished + (len(sentence) < 50))


def _as_subject(sentence: str, label: str) -> float:
    at = sentence.find(label)
    if not 0 <= at <= len("The "):
        return 0.5 * (at < 40)
    return 3 if _DEFINING.search(sentence, at + len(label), at + len(label) + 25) else 1.5


def _naming(span: list[_Token], position: int, following: _Token) -> float:
    if not all(token.is_capital or token.is_name for token in span):
        return 0
    if position > 1 or len(span) > 1 or span[0].is_name:
        return 1
    return 0.5 * (span[0].key == span[0].lower and bool(_PREDICATE.fullmatch(following.text)))


def _runs(tokens: list[_Token]) -> Iterator[tuple[int, int]]:
    """The stretches between punctuation, function words and verbs. `Create Table` keeps its verb."""
    start = 1
    for at in range(1, len(tokens)):
        token = tokens[at]
        is_verb = token.is_verb or tokens[at - 1].lower in words.BEFORE_A_VERB
        if not token.key or (is_verb and not token.is_name and not (token.is_capital and at > 1)):
            if start < at:
                yield start, at
            start = at + 1


def _wholes(tokens: list[_Token], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The noun phrase that a run is, if it is one, and the names in it."""
    before, after = tokens[start - 1], tokens[end]
    first = next((at for at in range(start, end) if tokens[at].lower not in words.MODIFIERS), end)
    last = end - (after.lower in words.DETERMINERS - {"that"} or not tokens[end - 1].is_head)
    is_led = before.lower in words.BEFORE_A_NOUN or before.is_verb or start == 1
    if first < last and tokens[last - 1].is_head and (is_led or last - first > 1):
        yield first, last
    opened = None
    for at in range(start, end + 1):
        if at < end and (tokens[at].is_name or tokens[at].is_capital):
            opened = opened or at
        elif opened:
            if at > 2 or _naming(tokens[opened:at], opened, tokens[at]):
                yield opened, at
            opened = None


def _subjects(heading: str) -> Iterator[str]:
    """The keys of what a heading names. Its capitals mean nothing, and its first word may be a verb."""
    tokens = _tokens(heading)
    for start, end in _runs(tokens):
        for first in range(start, max(end - 1, start + 1)):
            for last in range(min(first + 2, end), end + 1):
                yield " ".join(token.key for token in tokens[first:last])
        yield from (token.key for token in tokens[start:end] if token.is_name)


def _tokens(text: str) -> list[_Token]:
    """Between two breaks, so that every word has neighbours."""
    return list(map(_token, (".", *_TOKEN.findall(_POSSESSIVE.sub(" its", text)), ".")))


@lru_cache(maxsize=100_000)
def _token(text: str) -> _Token:
    lower = text.lower().replace("’", "'")
    is_name = bool(_NAME_BY_SHAPE.search(text))
    is_word = text[0].isalpha() and len(text) <= MAX_WORD_CHARS and not _NOT_A_WORD.search(text)
    is_break = not is_word or lower in words.BREAKS or (not is_name and bool(_ADVERB.search(text)))
    is_head = is_name or not (lower in words.MODIFIERS or _NOT_A_HEAD.search(text))
    key = "" if is_break else words.key_of(text)
    return _Token(text, lower, key, text[0].isupper(), is_name, lower in words.VERBS, is_head)
