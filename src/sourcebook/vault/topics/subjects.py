"""Finds what a heading is about, and the names in a sentence."""

from collections.abc import Iterator
from itertools import dropwhile

import regex

from sourcebook.text import english
from sourcebook.vault.topics.vocabulary import GENERIC, KINDS_OF_TEXT, key_of, word_key

MAX_WORDS = 6

_NUMBERING = regex.compile(
    r"^(?:\p{Lu}\p{Ll}+ (?=\d+[.:]))?(?:\d+|\p{Lu}(?=\.))(?:\.\w+)*(?:[.):]| ?[-–—]| ) *"
)
_STEP = regex.compile(r"(?i)step \d")
_PARTICIPLE = regex.compile(r"\pL{3,}[^e]ed")
_PARTS = regex.compile(r", (?:and )?| (?:and|&|/|[-–—]) |: ")
_ASIDE = regex.compile(r" ?\([^()]*\)")
_ABBREVIATED = regex.compile(r"((?:[\w-]+ ){2,6})\((\p{Lu}{2,6})s?\)")
_TOKEN = regex.compile(r"\w+(?:[-.&]\w+)*|[^\w\s]")
_NAME_BY_SHAPE = regex.compile(r"\pL\w*(?:_\pL|\p{Lu})")
_AUXILIARIES = frozenset({"is", "was", "has", "had", "will", "can", "must", "may"})
_INFLECTED = regex.compile(r"\p{Ll}{2,}(?:[^s]s|ed)")
_OBJECT_OPENERS = frozenset({"a", "an", "the", "your"})
_OPENERS = frozenset('.!?(|:;“"•—–-*>[')


def subjects_of(heading: str) -> list[str]:
    """Return what a heading names: `Handling an incident` gives `incident`, and `Pay and rest` gives both.

    A heading with more grammar than that, such as `Reading data from a pipe`, is its own subject. A step
    or an instruction, such as `Check the date`, has none: it belongs with the rest of its procedure.
    """
    if _STEP.match(heading):
        return []
    whole = _ASIDE.sub("", _NUMBERING.sub("", heading)).strip(" .:")
    whole = whole.capitalize() if whole.isupper() and " " in whole else whole
    if _is_instruction(whole.split()):
        return []
    parts = [_noun_phrase(part.split()) for part in _PARTS.split(whole)]
    if not all(parts):
        first = whole.partition(" ")[0].lower()
        parts = [] if first in english.PHRASE_BREAKS or "?" in whole else [whole]
    return [part for part in parts if can_be_topic(part) and not _PARTICIPLE.fullmatch(part)]


def _is_instruction(words: list[str]) -> bool:
    has_object = len(words) > 2 and words[1] in _OBJECT_OPENERS
    first = words[0].lower() if has_object else ""
    return first.isalpha() and not first.endswith("ing") and first not in english.PHRASE_BREAKS


def can_be_topic(label: str) -> bool:
    words = key_of(label).split()
    is_vague = all(word in GENERIC or word in english.PHRASE_BREAKS for word in words)
    return len(words) <= MAX_WORDS and label[:1].isalpha() and len(label) > 1 and not is_vague


def _noun_phrase(words: list[str]) -> str:
    """Drop a leading verb or preposition, its article and a final `policy`, to leave a noun phrase."""
    if len(words) > 2 and words[1].lower() in english.DETERMINERS:
        words = words[2:]
    words = list(dropwhile(lambda word: word.lower() in english.DETERMINERS, words))
    if len(words) > 1 and word_key(words[-1]) in KINDS_OF_TEXT:
        words.pop()
    return "" if any(word.lower() in english.PHRASE_BREAKS for word in words) else " ".join(words)


def abbreviations(text: str) -> Iterator[tuple[str, str]]:
    """Yield the keys of each abbreviation that the text spells out, as in `paid time off (PTO)`."""
    for before, short in _ABBREVIATED.findall(text) if ")" in text else ():
        words = key_of(before).split()[-len(short) :]
        if "".join(word[0] for word in words) == short.lower():
            yield key_of(short), " ".join(words)


def names_in(sentence: str) -> Iterator[tuple[str, bool]]:
    """Yield each name, and whether it is the sentence's subject. `the Data team` is one name."""
    tokens, at = [".", *_TOKEN.findall(sentence), ".", "."], 1
    while at < len(tokens):
        first = end = at
        while _is_capitalised(tokens[end]):
            end += 1
        at = end + 1
        if first == end or tokens[first - 1][0].isdigit():  # What follows a number is its unit.
            continue
        has_article = tokens[first - 1].lower() in english.DETERMINERS
        end += has_article and end - first == 1 and _is_noun(tokens[end])
        verb = tokens[end]
        is_verb = verb in _AUXILIARIES or (verb in english.VERBS and _INFLECTED.fullmatch(verb))
        opens = tokens[first - 1 - has_article] in _OPENERS
        is_subject = opens and bool(is_verb or (has_article and _INFLECTED.fullmatch(verb)))
        # Any word has a capital at the start of a sentence: `Open Ledgerfern`, `Laptops are`.
        if opens and not has_article and not _NAME_BY_SHAPE.match(tokens[first]):
            first += not is_subject or tokens[first].endswith(("s", "ing", "ly"))
        if can_be_topic(name := " ".join(tokens[first:end])):
            yield name, is_subject


def _is_capitalised(token: str) -> bool:
    is_name = token[0].isupper() or ("_" in token and token[0].isalpha())
    return is_name and token.lower() not in english.PHRASE_BREAKS


def _is_noun(token: str) -> bool:
    is_word = token.isalpha() and token not in english.PHRASE_BREAKS and token not in english.VERBS
    return (
        is_word
        and token not in KINDS_OF_TEXT
        and word_key(token) == token
        and not _INFLECTED.fullmatch(token)
    )
