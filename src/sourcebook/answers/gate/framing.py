"""Separates what a statement asserts from its framing: lead-ins, courtesies, attributions, honest misses."""

import regex

from sourcebook.answers.gate.passages import negates, without_markup
from sourcebook.answers.gate.statements import Statement
from sourcebook.text.english import CONVERSATION_WORDS, COURTESY_WORDS, STOP_WORDS
from sourcebook.text.terms import words

LONGEST_LABEL_WORDS = 6

_SOURCES = (
    r"(?-x:(?:(?:the|these|those|your|this|any of the|our) )?"
    r"(?:(?:provided|given|available|retrieved|supplied|indexed|cited|above) )*"
    r"(?:documents?|documentation|docs|sources?|passages?|context|excerpts?|texts?|information|handbook"
    r"|manual|knowledge base|corpus|search results|materials?)(?: \d+(?:(?:,| and|, and| &) \d+)*)?"
    r"(?: (?:provided|given|available|above|I (?:have|found|searched)))*)"
)
_OPENING = regex.compile(
    rf"""(?ix)^(?:
        (?:yes|no|sure|certainly|of\ course|sorry|unfortunately|I(?:'m|\ am)\ (?:sorry|afraid)
          |I\ apologi[sz]e|however|therefore|additionally|also|overall|finally|so
          |in\ (?:summary|short|addition|conclusion)) \s*[,!—–]\s*(?:but\s+)?
      | (?:hi|hello|hey)(?:\ \w+)?\s*[,!—–]\s*
      | (?:according\ to|based\ on|as\ (?:stated|mentioned|described|noted)\ in|per|from|in)
          \ {_SOURCES}\s*[,:]\s*
      | {_SOURCES}\ (?:also\ )?(?:say|state|mention|note|explain|indicate|suggest)s?(?:\ that|:)\s+
      | (?:step\ \d+|answer|note|summary)\s*[:.]\s+
    )+"""
)
_CLOSING = regex.compile(
    rf"(?i),? \(?(?:according to|as (?:stated|mentioned|described|noted) in) {_SOURCES}\)?(?=[.,]|$)"
)
_MISS = regex.compile(
    rf"""(?ix)^(?:
        (?:I\s*)?(?:(?:could|can|did|do)\s?(?:not|n't)|can't|(?:am\ |'m\ |was\ )?(?:unable|not\ able)\ to)
          \ (?:find|locate|answer|determine|tell|say|confirm|verify|see|know|provide\ an\ answer
              |have\ (?:(?:enough|any|that|this)\ )?information)\b
      | I\ (?:found|have|see)\ (?:no|nothing)\b
      | {_SOURCES}\ (?:
            (?:do|does|did)\s?(?:not|n't)(?:\ \w+ly|\ (?:seem|appear)\ to)?\ (?:say|mention|cover|contain
              |include|provide|specify|state|answer|address|discuss|describe|give|list)
          | (?:says?|contains?|has|have)\ (?:nothing|no\ information) | (?:is|are)\ silent)\b
      | (?:none\ of|nothing\ in|no)\ {_SOURCES}
          \ (?:say|mention|cover|contain|answer|address|discuss|state|specif)\w*
      | (?:there\ is\ )?(?:no|not\ enough|insufficient)\ (?:relevant\ )?(?:information|mention|answer)
          (?=\W*$|\ (?:about|on|of|in|regarding|to\ answer|was\ found|found)\b)
      | (?:(?:this|that|it)(?:\ question|\ topic)?\ is\ )?not[\ _](?:covered|found)(?=\W*$)
      | (?:(?!\b(?:and|but|is|are)\b)[^,;:]){{0,80}}?(?:\b(?:is|are)\s?)?(?:not|n't)
          \ (?:covered|mentioned|found|stated|specified|addressed|answered)\ (?:in|by)\ {_SOURCES}
    )"""
)
_VERB = r"\b(?:is|are|was|were|has|have|gets?|must|can|will)\b"
# Where a miss stops naming what was looked for and may start to assert something.
_TURN = regex.compile(
    rf"""(?ix)\s*(?:
        [;:(—–] | \s-\s
      | ,?\s(?:but|however|although|though|yet|because|since|except|so|beyond|besides|other\ than
          |apart\ from|only\ that|the\ fact\ that)\b
      | \s(?:that|why)\s(?=.*\d)
      | (?<=\bfind\ (?:it|this|that|anything)(?:\ in\ {_SOURCES})?),\s
      | ,\s(?=.*(?:{_VERB}|\d)|(?:and|which|where)\s(?:\w+\s){{2}})
      | (?<!\b(?:how|what|when|where|who|whether|if)\b.*)\sand\s(?=.*{_VERB})
    )[\s,]*(?:(?:but|however|and|that)\b[\s,]*)*"""
)
# The question that went unanswered, repeated in quotation marks, asserts nothing whatever it holds.
_UNANSWERED = regex.compile(
    r"(?i) (?:an|a clear) answer to “(?:\w+ )?(?:how|wh(?:at|ats|ich|o|om|ose|en|ere|y)|is|are|was|were"
    r"|do|does|did|can|could|should|must|will|has|have|for|in|on|at|about)\b[^“”]*”\.?"
)
_GREETING = regex.compile(
    r"(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening)|thanks|thank you),?(?: \p{Lu}\p{Ll}+){0,2}\W*"
)
_POLITE_IDIOM = regex.compile(r"(?i)\b(?:of course|feel free)\b")
# An offer may name any subject, as long as it has no second clause or figure that could state a fact.
_OFFER = regex.compile(
    r"""(?ix)(?:please\ |just\ )?(?:
        (?:let\ me\ know|tell\ me|feel\ free\ to\ ask)\ (?:if|whether|which|what)
      | I(?:'d\ be|'m|\ am|\ would\ be)\ (?:happy|glad|here)\ to
      | I\ can(?:\ also)?\ (?:help|look|search|draft|explain)
      | (?:I\ )?hope\ (?:this|that)\ (?:helps|answers|clarifies)
      | if\ you\ have\ (?:\w+\ ){0,2}questions,\ (?:just\ |please\ )?(?:ask|let\ me\ know)
      | good\ luck | got\ it
    )(?:(?:,\ or)?\ (?!(?:but|because|since|as|that|which|is|are|say|tell)\b)[a-z'.`-]+){0,12}\W*"""
)
_ASKS_READER = regex.compile(
    r"(?i)(?:(?:do|would) you (?:want|like|need)|(?:can|could) you|(?:shall|should) I) "
)
_BARE_ANSWER = regex.compile(r"(?i)\W*(?:yes|no)\W*")
_PRESENTS = regex.compile(
    r"(?i)\b(?:here(?:'s| is| are)|(?:is|are)(?: as follows|(?=\W*$))"
    r"|(?:you (?:can|should|need to|must) )?(?:follow|do|run|use|take) (?:these|this|the following))\b"
)
_ASSERTS = regex.compile(rf"(?i){_VERB}|\b(?:had|shall|may|cannot|should|never|always|not|no)\b|\d")
_TOPIC = regex.compile(
    r"(?i)\b(?:how|what|when|where|who|why|to)\b(?:[^,.\d]|\.\b)*|^\d+(?:\.\d+)*\.?\s|\bstep \d+"
)


def assertion(statement: Statement) -> str:
    """Return what a statement asserts, which is empty if it states no fact."""
    if statement.kind in ("code", "row"):
        return statement.plain
    text = _unframed(statement.plain)
    while miss := _MISS.match(text):
        turn = None if _UNANSWERED.fullmatch(text, miss.end()) else _TURN.search(text, miss.end())
        text = _OPENING.sub("", text[turn.end() :]) if turn else ""
    if statement.kind == "header" or is_small_talk(text) or _is_label(statement, text):
        return ""
    return _CLOSING.sub("", text)


def admits_miss(statement: Statement) -> bool:
    """Whether a statement says that something could not be found."""
    return statement.kind not in ("code", "row") and bool(_MISS.match(_unframed(statement.plain)))


def is_small_talk(text: str) -> bool:
    """Whether a text is a greeting, thanks or an offer of help, and has no word for anything else."""
    said = {word.text for word in words(_POLITE_IDIOM.sub("please", text))}
    is_polite = (
        bool(said & COURTESY_WORDS or _POLITE_IDIOM.search(text))
        and said <= COURTESY_WORDS | CONVERSATION_WORDS | STOP_WORDS
    )
    return (
        not said
        or is_polite
        or is_bare_answer(text)
        or any(one.fullmatch(text.strip()) for one in (_GREETING, _OFFER))
    )


def is_bare_answer(text: str) -> bool:
    return bool(_BARE_ANSWER.fullmatch(text))


def lead_in(item: Statement) -> str:
    """Return the lead-in that a list item completes, or nothing if the item is a sentence of its own."""
    text = _unframed(item.lead_in) if item.kind == "item" else ""
    if negates(text) and not _MISS.match(text):
        return text
    is_sentence = item.plain.endswith((".", "!", "?")) or regex.search(_VERB, item.plain)
    return "" if is_sentence or len(text.split()) < 2 or _PRESENTS.search(text) else text


def _unframed(text: str) -> str:
    return _OPENING.sub("", without_markup(text.replace("’", "'")))


def _is_label(statement: Statement, text: str) -> bool:
    """Whether this is a heading, lead-in or question that names a topic and states nothing about it."""
    if text.endswith("?"):
        return bool(_ASKS_READER.match(text)) or not regex.search(r"[\d,;:]|\bthat\b|^Did you know\b", text)
    is_bold_line = regex.fullmatch(r"\*\*[^*]+\*\*", statement.plain)
    if not (statement.kind == "heading" or text.endswith(":") or (is_bold_line and not text.endswith("."))):
        return False
    rest = _TOPIC.sub("", _PRESENTS.sub("", text))
    return not _ASSERTS.search(rest) and len(rest.split()) <= LONGEST_LABEL_WORDS
