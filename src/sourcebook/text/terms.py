"""The one analyser for documents and queries.

Text becomes a *sequence* of stems in reading order, in which a phrase is a run, plus *extras* that have no
position: whole identifiers, the halves of `camelCase` and `FY2022`, and character pairs in scripts written
without spaces. Stored chunks hold these terms, so a change here needs a store migration.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import regex
import Stemmer

from sourcebook.text.english import STOP_WORDS

MAX_TERM_CHARS = 120
BREAK = "|"

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_PIECE = rf"(?:[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--{_UNSPACED}]*)"
_JOINER = r"(?:[-_./:@\u2010\u2011]{1,3}|['’]|(?<=\d),(?=\d{3}(?!\d)))"
_SUFFIX = r"(?:(?:\+\+|#)(?!\w))?"
_TOKEN = regex.compile(rf"(?V1)(?:{_UNSPACED}\p{{M}}*)+|{_PIECE}(?:{_JOINER}{_PIECE})*{_SUFFIX}")
# The same tokens for ASCII text, several times faster.
_ASCII_TOKEN = re.compile(rf"[a-zA-Z0-9]++(?:{_JOINER}[a-zA-Z0-9]++)*+{_SUFFIX}", re.ASCII)
_IS_UNSPACED = regex.compile(rf"(?V1){_UNSPACED}")
_SEPARATORS = re.compile(r"[-_./:@'+#]+")
_SEPARATORS_TO_SPACES = str.maketrans(dict.fromkeys("-_./:@'+#", " "))
_PATH_SEPARATORS = re.compile(r"[/:@]+")
_PLURAL_ACRONYM = regex.compile(r"\p{Lu}+s")
_SYMBOL = regex.compile(r"[\p{So}\p{No}]")
_HALVES = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+")
# A quick test that most ids, dates, amounts and addresses pass: no part mixes cases, or letters and digits.
_HAS_NO_HALVES = re.compile(r"(?:(?:[0-9]++|[A-Z]?[a-z]++|[A-Z]++)(?:[-_./:@]++|\Z))++")
# Only marks that writers leave out freely: an Indic vowel sign or a kana voicing mark changes the word.
_OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}\u0435])\p{M}+|[\u00ad\u200c\u200d\u0640,]"
)
_LOOKALIKES = str.maketrans(
    {"’": "'", "\u2010": "-", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}
)
_SCRIPT = regex.compile(
    r"(?<russian>\p{Cyrillic})|(?<greek>\p{Greek})|(?<arabic>\p{Arabic})|(?<hindi>\p{Devanagari})"
    r"|(?<tamil>\p{Tamil})"
)
_stemmers = threading.local()  # A Snowball stemmer must not be shared between threads.


class Word(NamedTuple):
    """One written word or identifier, and the terms it is found by."""

    text: str
    """Folded, not stemmed."""
    sequence: tuple[str, ...]
    extras: tuple[str, ...]
    parts: tuple[str, ...] = ()
    """The parts and halves of an identifier: folded, not stemmed."""

    @property
    def is_stop(self) -> bool:
        return self.text in STOP_WORDS

    @property
    def is_code(self) -> bool:
        """Whether it has a digit or an underscore, and is more than a small number."""
        text = self.text
        return len(text) > 2 and not text.isalpha() and any(c.isdigit() or c == "_" for c in text)

    @property
    def is_identifier(self) -> bool:
        """Whether it is like `web-01` or `max_size`, whose parts alone do not name the same thing."""
        return self.is_code and self.text in self.extras

    @property
    def terms(self) -> tuple[str, ...]:
        return self.sequence + self.extras


def fold(text: str) -> str:
    """Remove the differences of case, width and accent that a searcher does not mean."""
    if text.isascii():
        return text.lower().replace(",", "")
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).casefold().translate(_LOOKALIKES)


def stem(word: str) -> str:
    """Return the stem of a folded word. The script picks the language; Latin script is stemmed as English."""
    script = None if word.isascii() else _SCRIPT.match(word)
    language = (script and script.lastgroup) or "english"
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word)) or word


def stems(folded_words: Iterable[str]) -> frozenset[str]:
    """Return the stems of a word list, for comparing with a text's terms."""
    return frozenset(map(stem, folded_words))


@lru_cache(maxsize=100_000)
def analyse(token: str) -> Word:
    """Return the terms of one token, as `find_words` cuts them."""
    text = fold(token)
    if token.isascii() and token.isalpha() and token[1:] == text[1:]:  # Most words: no parts, no halves.
        return Word(text, (stem(text)[:MAX_TERM_CHARS],), (), (text,))
    if _IS_UNSPACED.match(text):
        characters = regex.findall(r"\X", text)
        return Word(text, tuple(characters), tuple(a + b for a, b in pairwise(characters)))
    text = text.removesuffix("'s")
    parts = [part for part in _SEPARATORS.split(text) if part]
    halves = chain.from_iterable(map(_halves, _SEPARATORS.split(token)))
    return Word(text, _tidy(map(stem, parts)), _extras(token), (*parts, *halves))


@lru_cache(maxsize=50_000)
def _extras(token: str) -> tuple[str, ...]:
    text = fold(token).removesuffix("'s")
    extras = [text] if _SEPARATORS.search(text) and "'" not in text else []
    if extras and ("/" in text or ":" in text or "@" in text):
        # `192.0.2.0/24` is also found by `192.0.2.0`, and `docs/on-call.md` by `on-call.md`.
        extras += filter(_SEPARATORS.search, _PATH_SEPARATORS.split(text))
    if not _HAS_NO_HALVES.fullmatch(token):
        extras += (stem(half) for part in _SEPARATORS.split(token) for half in _halves(part))
    is_tidy = len(token) <= MAX_TERM_CHARS and token.isascii()
    return tuple(dict.fromkeys(extras)) if is_tidy else _tidy(dict.fromkeys(extras))


def _halves(part: str) -> tuple[str, ...]:
    """Return the folded halves of `camelCase` or `FY2022`."""
    halves = _HALVES.findall(part)
    if 1 < len(halves) <= 6 and "," not in part and not _PLURAL_ACRONYM.fullmatch(part):
        return tuple(fold(half) for half in halves if len(half) > 1)
    return ()


def _tidy(terms: Iterable[str]) -> tuple[str, ...]:
    """Remove empty terms and the spaces that folding can add (`ﷺ`), since spaces separate stored terms."""
    return tuple(filter(None, ("".join(term.split())[:MAX_TERM_CHARS] for term in terms)))


def words(text: str) -> list[Word]:
    """Return the words of a text, in order."""
    if text.isascii():
        return list(map(analyse, _ASCII_TOKEN.findall(text)))
    tokens = []
    # No token holds white space, so one curly quote need not slow a whole passage.
    for is_ascii, pieces in groupby(text.split(), str.isascii):
        run = " ".join(pieces)
        tokens += _ASCII_TOKEN.findall(run) if is_ascii else _TOKEN.findall(_compose(run))
    return list(map(analyse, tokens))


def find_words(text: str) -> Iterator[tuple[int, int, Word]]:
    """Yield the words of a text with their offsets in it."""
    for match in _TOKEN.finditer(text):
        yield match.start(), match.end(), analyse(_compose(match[0]))


def _compose(text: str) -> str:
    # Symbols are kept out of it: NFKC would glue the letters of `™` to the word before.
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _SYMBOL.sub(r" \g<0> ", text))


def index_terms(*texts: str) -> list[str]:
    """Return all terms of a passage and its context. `BREAK` stops phrases at the end of a text."""
    terms: list[str] = []
    extras: list[str] = []
    for text in filter(None, texts):
        if text.isascii():
            # What `analyse` gives, without making a `Word` of each: most of a table's values occur once.
            tokens = _ASCII_TOKEN.findall(text)
            folded = fold(" ".join([*tokens, ""])).replace("'s ", " ")
            terms += map(_term_of_part, folded.translate(_SEPARATORS_TO_SPACES).split())
            extras += chain.from_iterable(map(_extras, tokens))
            has_words = bool(tokens)
        else:
            found = words(text)
            terms += (term for word in found for term in word.sequence)
            extras += (term for word in found for term in word.extras)
            has_words = bool(found)
        terms += [BREAK] * has_words
    return terms + extras


@lru_cache(maxsize=50_000)
def _term_of_part(part: str) -> str:
    return (part if part.isdigit() else stem(part))[:MAX_TERM_CHARS]


def content_terms(text: str) -> set[str]:
    """Return the distinct terms of a text's words, stop words left out."""
    return {term for word in words(text) if not word.is_stop for term in word.terms}
