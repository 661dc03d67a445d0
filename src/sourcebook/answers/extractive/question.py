"""What a question asks for: its parts, whether it wants steps, and the words an answer must be about."""

from dataclasses import dataclass

import regex

from sourcebook.text.terms import Word, find_words, words

MAX_PARTS = 4

_ASKS = r"(?:how|what|whats|which|who|whom|whose|when|where|why)\b"
_INVERTS = r"(?:is|are|was|were|do|does|did|can|could|should|must|will|has|have)\b"
_SUBJECT = r"(?:I|we|you|it|its|they|there|the|a|an|my|our|this|that)\b"
_OPENS_QUESTION = regex.compile(rf"(?i)(?:(?:in|for|at|on|by|to) )?(?:{_ASKS}|{_INVERTS})")
_BETWEEN_PARTS = regex.compile(
    rf"""(?ix)
      # What is quoted is mentioned, not asked.
      (?:"[^"]*"|“[^”]*”|`[^`]*`)(*SKIP)(*FAIL)
      # These carry on a clause: `and has a fault`, `if it fires and is a SEV1`, `that is old and which is`.
    | \s+and\s+(?:
          ha(?:s|ve)\ (?:an?|the)\b
        | (?<=\w\ (?:if|when|that|which|who)\ .*)(?:(?:is|are|was|were)\ an?|which\ {_INVERTS})\b
        | (?<=\w\ {_ASKS}\ to\ .*){_ASKS}\ to\b
      )(?<!,\s+and\s.*)(*SKIP)(*FAIL)
    | (?<=[?？])\s+(?:(?:and|also),?\s+(?=\w)|(?={_ASKS}|{_INVERTS}|\w[^.!?]*[?？]))
    | (?:[,;]?\s+and(?:\ also)?\s+|;\s+)(?={_ASKS}|{_INVERTS}\ {_SUBJECT})
    | ,\s+and\s+(?={_INVERTS})
    | (?<!^when\b.*),\s+(?=(?:{_ASKS}|{_INVERTS})[^,?]*,\s+and\s+{_ASKS})
    """
)
_BEFORE_SUBJECT = regex.compile(r"(?i)^(?:.*\b(?:the|an?|my|our|your)|who \w+) ")
_HOW_TO = regex.compile(
    r"(?i)\bhow (?:to|(?:do|can|should|would) (?:I|we|you|one))\b|\b(?:steps|procedure|command)\b"
)
_PRONOUN = regex.compile(r"(?i)\b(?:it|its|they|them|their|that(?=\W*$))\b")
_POINTS_BACK = regex.compile(r"(?i)\b(?:that|this|those|these|ones?)\b")
_POSSESSIVE = regex.compile(r"['’]s$")
# Words that shape a question without saying what it is about.
_FRAMING = regex.compile(
    r"many|much|long|often|gets?|got|needs?|want|way|tell|know|find|make|use|means?|happens?|may|out|up|just"
    r"|really|actually|exactly|someone|something|anyone|things?"
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    wants_steps: bool
    topic: tuple[Word, ...]
    """The words that say what it is about."""
    anchors: tuple[Word, ...]
    """Those of them that have no synonym: names, identifiers and numbers."""


def understand(text: str) -> Question:
    found = [(start, text[start:end], word) for start, end, word in find_words(text) if word.terms]
    topic = [
        (start, written, word)
        for start, written, word in found
        if not word.is_stop and not _FRAMING.fullmatch(word.text)
    ]
    # In a question typed in capitals or in title case, a capital says nothing.
    cased = any(written.islower() for _, written, _ in found)
    anchors = [word for start, written, word in topic if _is_anchor(written, text[:start], cased)]
    wants_steps = bool(_HOW_TO.search(text))
    return Question(
        text, wants_steps, tuple(dict.fromkeys(word for _, _, word in topic)), tuple(dict.fromkeys(anchors))
    )


def split_parts(text: str) -> list[tuple[str, str]]:
    """Each part as it was typed, and as a question that stands alone."""
    parts = [part.strip() for part in _BETWEEN_PARTS.split(text.strip())]
    stands_alone = all(len(words(part)) > 1 for part in parts) and any(not w.is_stop for w in words(parts[0]))
    asks_first = _OPENS_QUESTION.match(parts[0]) or parts[0].endswith(("?", "？"))
    if not 1 < len(parts) <= MAX_PARTS or not stands_alone or not asks_first:
        return [(text, text)]
    first = understand(parts[0])
    return [(parts[0], parts[0]), *((part, completed(part, first)) for part in parts[1:])]


def completed(part: str, first: Question) -> str:
    """`and when do they expire` borrows its subject from the first part."""
    own = understand(part)
    written = {word: first.text[start:end] for start, end, word in find_words(first.text)}
    names = [word for word in first.anchors if not word.text.isdigit()]
    if _PRONOUN.search(part) or _POINTS_BACK.search(part) or (len(own.topic) < 2 and not own.anchors):
        borrowed = names or list(understand(_BEFORE_SUBJECT.sub("", first.text)).topic or first.topic)[-2:]
    else:
        borrowed = [word for word in names if _POSSESSIVE.search(written[word]) and not own.anchors]
    subject = " ".join(_POSSESSIVE.sub("", written[word]) for word in borrowed if word not in own.topic)
    if subject and _PRONOUN.search(part):
        return _PRONOUN.sub(lambda _: subject, part, count=1)
    return f"{part.rstrip('?')} ({subject})?" if subject else part


def _is_anchor(written: str, before: str, cased: bool) -> bool:
    if regex.search(r"\p{Sc}$", before):  # The asker's own amount, to be compared with a limit.
        return False
    opens_sentence = before.rstrip()[-1:] in ("", ".", "?", "!")
    capitals = written[1:] if opens_sentence else written
    return bool(regex.search(r"[\d_/.]", written)) or (cased and any(map(str.isupper, capitals)))
