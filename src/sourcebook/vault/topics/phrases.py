"""Extracts the noun phrases and names of one document, with the counts that support each."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from sourcebook.text import english
from sourcebook.vault.topics.vocabulary import word_key

MAX_WORDS = 4
MAX_WORD_CHARS = 40
QUOTES = 4
IN_HEADING, IN_TITLE = 1, 2

_TOKEN = regex.compile(r"\w+(?:[-./'’&]\w+)*(?:\+\+|#(?!\w))?|[^\w\s]")
_ASCII_TOKEN = re.compile(_TOKEN.pattern, re.ASCII)  # The same tokens, several times faster.
_POSSESSIVE = re.compile(r"['’]s\b")
_NAME_BY_SHAPE = regex.compile(r"\w_\w|\pL\p{Lu}(?!\w*-\p{Ll}{4})|\pL\pL\d|\pL\pL\.\pL\pL")
_NOT_A_WORD = regex.compile(r"^[\d_]|^.$|\d{4}|\d\.\d|\.(?:com|org|net|html?)\b|^(?:\pL\.)+\pL$|/.*/")
_ADVERB = regex.compile(r"\p{Ll}{3,}(?<!pp|mi|mb|ep|oma|ip)ly$")
_NOT_A_HEAD = regex.compile(r"(?:[^e]ed|[a-z]{2}[^t]able|ible|ous|less|specific|like)$")
_COMPOUND_MODIFIER = re.compile(r"^non-|-(?:specific|based|like|only|related|compatible|style|defined)$")
_PREDICATE = regex.compile(r"is|was|has|had|will|\p{Ll}{2,}(?:[^s]s|ed)")
_DEFINING = re.compile(r"(?: \([^()]+)?\)? (?:(?:is|are) (?:an?|the|used)|means|refers to|defines|[—–]) ")
_NEEDS_CONTEXT = re.compile(
    r"(?i)(?:this|these|that|those|it|its|they|such|however|also|but|and|so|thus|therefore|otherwise|then|"
    r"for example|note|here|if|in)\b"
)
_POINTER = re.compile(
    r"(?i)\(?(?:(?:also |please )?(?:see|refer to|consult)|for [^,]{1,80},? (?:see|refer to))\b"
)
_ROW_START = 2  # After the opening break and the bar.
_OPENERS = frozenset('.(|:“"•—–')
_BEFORE_AN_OBJECT = english.DETERMINERS - {"that"}

TokenRange = tuple[int, int]


class Phrase(NamedTuple):
    label: str
    mentions: int
    whole: int
    """How many mentions are a whole noun phrase, and not a verb or part of a longer phrase."""
    named: float
    """How many mentions are written as a name. A capital at the start of a sentence counts for less."""
    lower: int
    placed: int
    """`IN_TITLE`, `IN_HEADING` or 0."""
    weight: float
    """How much the document is about it."""
    quotes: list[tuple[float, int]]
    """The most informative sentences about it, best first, as pairs of score and sentence number."""


class _Token(NamedTuple):
    text: str
    lower: str
    key: str
    """The word's key, or "" for a token that cannot be part of a phrase."""
    is_capital: bool
    is_name: bool
    """Whether its shape alone makes it a name: `pg_dump`, `WAL`, `GiST`."""
    is_verb: bool
    is_head: bool


class _Sentence(NamedTuple):
    text: str
    tokens: list[_Token]
    runs: list[TokenRange]
    wholes: set[TokenRange]


def find_phrases(
    sentences: Sequence[str], title: str, headings: Iterable[str], limit: int
) -> dict[str, Phrase]:
    """Return the `limit` phrases with the highest weight, by key."""
    read = list(map(_sentence, sentences))
    mentions: dict[str, list[tuple[int, TokenRange]]] = {
        _key(sentence.tokens, start, last): []
        for sentence in read
        for first, last in sorted(sentence.wholes)
        for start in (
            first,
            max(first, last - 2),
        )  # `unused replication slot` mentions its last two words too.
    }
    openers = {key.partition(" ")[0] for key in mentions}
    for number, (_, tokens, runs, _) in enumerate(read):
        for start, end in runs:
            for first in (at for at in range(start, end) if tokens[at].key.partition(" ")[0] in openers):
                for last in range(first + 1, min(first + MAX_WORDS, end) + 1):
                    if (key := _key(tokens, first, last)) in mentions:
                        mentions[key].append((number, (first, last)))
    placed = {key: IN_HEADING for heading in headings for key in _subjects(heading)}
    placed |= dict.fromkeys(_subjects(title), IN_TITLE)
    weights = {
        key: math.log(1 + len(found)) * (1.6 if " " in key else 1) * (1, 1.6, 3)[placed.get(key, 0)]
        for key, found in mentions.items()
        if found
    }
    # Among equals, a name is likelier to matter than a plain word.
    kept = sorted(
        weights, key=lambda k: (-weights[k], read[(m := mentions[k][0])[0]].tokens[m[1][0]].text.islower())
    )
    return {key: _phrase(read, mentions[key], placed.get(key, 0), weights[key]) for key in kept[:limit]}


def _phrase(
    read: list[_Sentence], mentions: list[tuple[int, TokenRange]], placed: int, weight: float
) -> Phrase:
    forms: dict[str, int] = {}
    scores: dict[int, float] = {}
    whole, named, lower = 0, 0.0, 0
    for number, (first, last) in mentions:
        text, tokens, _, wholes = read[number]
        form = " ".join([token.text for token in tokens[first:last]])
        forms[form] = forms.get(form, 0) + 1
        named += (name_score := _name_score(tokens, first, last))
        lower += not name_score and not tokens[last - 1].is_capital
        whole += (is_whole := (first, last) in wholes)
        score = (
            sentence_merit(text)
            - number / (number + 20)
            + (is_whole and 1 + _as_subject(text, form, tokens[last]))
        )
        scores.setdefault(number, score)
    label = max(forms, key=lambda form: (form.islower() and lower > named, forms[form]))
    quotes = [(round(scores[n], 2), n) for n in sorted(scores, key=lambda n: -scores[n])[:QUOTES]]
    weight *= (0.6 + 0.4 * whole / len(mentions)) * (1.6 if named > lower and " " not in label else 1)
    return Phrase(label, len(mentions), whole, named, lower, placed, round(weight, 3), quotes)


def _sentence(text: str) -> _Sentence:
    tokens = _tokens(text)
    runs = list(_runs(tokens))
    wholes = {name for run in runs for name in _names(tokens, *run)}
    if text[0] == "|":
        # A cell may run a term into its description, so a row gives only names. An identifier must open it:
        # further on it is a type or a value, which fills a column and is the subject of nothing.
        wholes = {span for span in wholes if span[0] == _ROW_START or not tokens[span[0]].text.islower()}
    else:
        wholes.update(filter(None, (_noun_phrase(tokens, *run) for run in runs)))
    return _Sentence(text, tokens, runs, wholes)


def _key(tokens: list[_Token], first: int, last: int) -> str:
    return tokens[first].key if last == first + 1 else " ".join([token.key for token in tokens[first:last]])


@lru_cache(maxsize=10_000)
def sentence_merit(sentence: str) -> float:
    """Score how well a sentence can be understood alone. The best score is 0."""
    unfinished = sentence[-1] not in ".!。"
    context_penalty = 4 if _POINTER.match(sentence) else 1.5 * bool(_NEEDS_CONTEXT.match(sentence))
    return -(context_penalty + 1.5 * unfinished + (len(sentence) < 50))


def _as_subject(sentence: str, form: str, following: _Token) -> float:
    """Score a phrase as the subject. A definition such as `Write-Ahead Logging (WAL) is a` scores most."""
    at = sentence.find(form)
    opens = 0 <= at <= len("The ")
    if (opens or following.text == ")") and _DEFINING.match(sentence, at + len(form)):
        return 5
    is_modifier = following.key and not following.is_verb and not _is_plural(following)
    return 1.5 if opens and not is_modifier else 0.5 * (0 <= at < 40)


def _name_score(tokens: list[_Token], first: int, last: int) -> float:
    token = tokens[first]
    if last - first > 1:
        return all(one.is_capital or one.is_name for one in tokens[first:last])
    if token.is_name or not token.is_capital or token.is_verb:
        return token.is_name
    if tokens[first - 1].text not in _OPENERS:
        return 1
    following = tokens[last]
    if _is_plural(token) or not _PREDICATE.fullmatch(following.text):
        return 0
    return 0.5 if following.is_verb or not following.key else 0.25  # `Book flights` or `Acme builds`


def _runs(tokens: list[_Token]) -> Iterator[TokenRange]:
    """Yield the spans between punctuation, function words and verbs. `CREATE TABLE` keeps its verb."""
    start = 1
    for at, (before, token) in enumerate(pairwise(tokens), 1):
        is_verb = token.is_verb or before.lower in english.BEFORE_A_VERB
        in_a_name = token.is_name or (token.is_capital and before.text not in _OPENERS)
        if not token.key or (is_verb and not in_a_name):
            if start < at:
                yield start, at
            start = at + 1


def _noun_phrase(tokens: list[_Token], start: int, end: int) -> TokenRange | None:
    """Trim a run's vague modifiers and a last word that acts as a verb. Return None if nothing is left."""
    before, first = tokens[start - 1], start
    while first < end and tokens[first].lower in english.MODIFIERS and not tokens[first + 1].is_capital:
        first += 1
    last = end - (tokens[end].lower in _BEFORE_AN_OBJECT or not tokens[end - 1].is_head)
    # A plural in the middle is a verb: `the workshop repairs traps`.
    last = next((at for at in range(first + 1, last - 1) if _is_plural(tokens[at])), last)
    # So is one that ends the run after a singular: `this command conforms`.
    last -= before.lower in english.BEFORE_A_SINGULAR and last - first > 1 and _is_plural(tokens[last - 1])
    if first >= last or not tokens[last - 1].is_head:
        return None
    if last - first == 1:
        return (first, last) if before.lower in english.BEFORE_A_NOUN or start == 1 else None
    return None if any("_" in token.text for token in tokens[first:last]) else (first, last)


def _is_plural(token: _Token) -> bool:
    return token.lower.endswith("sses") or (token.lower.endswith("s") and not token.key.endswith("s"))


def _names(tokens: list[_Token], start: int, end: int) -> Iterator[TokenRange]:
    """Yield each identifier and each span of capitalised words."""
    opened = 0
    for at in range(start, end + 1):
        token = tokens[at]
        stands_alone = at < end and token.is_name and not token.text.isalpha()
        if at < end and not stands_alone and (token.is_name or token.is_capital):
            opened = opened or at
        elif opened:
            if _name_score(tokens, opened, at) and not _COMPOUND_MODIFIER.search(tokens[at - 1].lower):
                yield opened, at
            opened = 0
        if stands_alone:
            yield at, at + 1


def _subjects(heading: str) -> Iterator[str]:
    """Yield the keys of what a heading names. Its capitals mean nothing, and its first word may be a verb."""
    tokens = _tokens(heading)
    for start, end in _runs(tokens):
        for first in range(start, max(end - 1, start + 1)):
            for last in range(min(first + 2, end), end + 1):
                yield _key(tokens, first, last)
        yield from (token.key for token in tokens[start:end] if token.is_name)


def _tokens(text: str) -> list[_Token]:
    """Tokenise the text with a break at each end, so that every word has two neighbours."""
    pattern = _ASCII_TOKEN if text.isascii() else _TOKEN
    return list(map(_token, (".", *pattern.findall(_POSSESSIVE.sub(" its", text)), ".")))


@lru_cache(maxsize=100_000)
def _token(text: str) -> _Token:
    lower = text.lower().replace("’", "'")
    is_name = bool(_NAME_BY_SHAPE.search(text))
    is_word = text[0].isalpha() and len(text) <= MAX_WORD_CHARS and not _NOT_A_WORD.search(text)
    is_modifier = _COMPOUND_MODIFIER.search(lower) if is_name else _ADVERB.search(text)
    is_break = not is_word or lower in english.PHRASE_BREAKS or bool(is_modifier)
    is_head = is_name or not (lower in english.MODIFIERS or _NOT_A_HEAD.search(text))
    key = "" if is_break else word_key(text)
    return _Token(text, lower, key, text[0].isupper(), is_name, lower in english.VERBS, is_head)
