"""What a question asks for: its parts, whether it wants steps, and the words an answer must be about."""

from dataclasses import dataclass

import regex

from sourcebook.text.terms import Word, content_terms, find_words, words

MAX_PARTS = 4
KINDS_OF_TEXT = content_terms(
    "document doc file page text section chapter policy runbook guide manual handbook report paper article "
    "contract agreement process procedure notes rules pdf"
)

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
_SUBJECT_BEFORE_VERB = regex.compile(r"(?i)\b(?:does|do|did|will) (?:the|my|our) ((?:[\w-]+ ){1,3})\w+\W*$")
_HOW_TO = regex.compile(
    r"(?i)\bhow (?:to|(?:do|can|should|would) (?:I|we|you|one))\b|\b(?:steps|procedure|command)\b"
)
_ASKS_FOR_FACT = regex.compile(r"(?i)(?:how (?:long|many|much|often|soon)|when|who)\b")
_ASKS_FOR_REMEDY = regex.compile(
    r"(?i)\b(?:fix|resolv|repair|mitigat|remed|troubleshoot|what (?:to do|now|(?:do|should|can) (?:I|we) do))"
)
PRONOUN = regex.compile(
    r"(?i)\b(?:it|its|they|them|their|that(?=\W*$)|(?<=\b(?:does|did|will|would) )th(?:at|is)(?= \w+\W*$))\b"
)
_POINTS_BACK = regex.compile(r"(?i)\b(?:that|this|those|these|ones?)\b")
_POSSESSIVE = regex.compile(r"['’]s$")
_NAME = regex.compile(r"\pL.*|\d{3,4}")
# Words that shape a question without saying what it is about.
_FRAMING = regex.compile(
    r"many|much|long|often|gets?|got|needs?|want|way|tell|know|find|make|use|means?|happens?|may|out|up|just"
    r"|really|actually|exactly|someone|something|anyone|things?"
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    wants_steps: bool
    wants_fact: bool
    """Whether it asks for one amount, time or person."""
    wants_remedy: bool
    """Whether it asks what to do, or only describes a problem."""
    topic: tuple[Word, ...]
    """The words that say what it is about."""
    anchors: tuple[Word, ...]
    """Those of them that have no synonym: names, identifiers and numbers."""

    @property
    def names(self) -> tuple[Word, ...]:
        """The anchors that an answer must be about. A small number is more often the asker's own figure."""
        return tuple(word for word in self.anchors if _NAME.fullmatch(word.text))

    def held_by(self, terms: set[str]) -> set[Word]:
        """Return the topic words that a text with these terms holds. An identifier must be there whole."""
        return {word for word in self.topic if terms.issuperset(_required_terms(word))}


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
    is_statement = not (_OPENS_QUESTION.match(text) or text.rstrip().endswith(("?", "？")))
    return Question(
        text,
        wants_steps,
        wants_fact=bool(_ASKS_FOR_FACT.match(text)),
        wants_remedy=wants_steps or is_statement or bool(_ASKS_FOR_REMEDY.search(text)),
        topic=tuple(dict.fromkeys(word for _, _, word in topic)),
        anchors=tuple(dict.fromkeys(anchors)),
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
    if PRONOUN.search(part) or _POINTS_BACK.search(part) or (len(own.topic) < 2 and not own.anchors):
        borrowed = _subject_of(first, names)
    else:
        borrowed = [word for word in names if _POSSESSIVE.search(written[word]) and not own.anchors]
    subject = " ".join(_POSSESSIVE.sub("", written[word]) for word in borrowed if word not in own.topic)
    return with_subject(part, subject) if subject else part


def with_subject(question: str, subject: str) -> str:
    """Put the subject in place of the question's pronoun, or else after the question."""
    if not (pronoun := PRONOUN.search(question)):
        return f"{question.rstrip('?')} ({subject})?"
    ending = "'s" if pronoun[0].lower() in ("its", "their") else ""
    return f"{question[: pronoun.start()]}{subject}{ending}{question[pronoun.end() :]}"


def _subject_of(question: Question, names: list[Word]) -> list[Word]:
    """Return the noun phrase that the question is about, as far as word order tells."""
    if phrase := _SUBJECT_BEFORE_VERB.search(question.text):
        topic = understand(phrase[1]).topic
        if topic and set(topic) >= set(names):
            return list(topic)
    return names or list(understand(_BEFORE_SUBJECT.sub("", question.text)).topic or question.topic)[-2:]


def _required_terms(word: Word) -> tuple[str, ...]:
    return (word.text,) if word.is_identifier else word.sequence


def _is_anchor(written: str, before: str, cased: bool) -> bool:
    if regex.search(r"\p{Sc}$", before):  # The asker's own amount, to be compared with a limit.
        return False
    opens_sentence = before.rstrip()[-1:] in ("", ".", "?", "!")
    capitals = written[1:] if opens_sentence else written
    return bool(regex.search(r"[\d_/.]", written)) or (cased and any(map(str.isupper, capitals)))
