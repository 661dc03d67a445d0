"""The meanings of the words that say what to compute, such as "total", "cheapest" and "more than"."""

from collections.abc import Iterator, Sequence

from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field
from sourcebook.answers.tables.questions.mentions import SLIGHT_DOUBT, Mention
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.vocabulary import (
    ADJECTIVES,
    BIRTH_WORDS,
    OPERATORS,
    TOKEN,
    Kind,
    Scale,
    graded,
)

Phrase = tuple[str, ...]

_COMPUTING = ("count", "aggregate", "extreme", "than", "difference")
_ABOUT_THE_LAYOUT = frozenset({"list", "listed", "row", "chart", "table"})
_SIGNS: dict[Kind, tuple[str, str]] = {
    "extreme": ("MIN", "MAX"),
    "compare": ("<", ">"),
    "ask": ("how much", "how much"),
}


def _grades(adjective: str, scales: list[Scale]) -> dict[Phrase, tuple[Kind, list[Scale]]]:
    opposite = [Scale(scale.concept, not scale.is_greater) for scale in scales]
    return {
        (graded(adjective, "est"),): ("extreme", scales),
        ("most", adjective): ("extreme", scales),
        ("least", adjective): ("extreme", opposite),
        (graded(adjective, "er"),): ("compare", scales),
        ("more", adjective): ("compare", scales),
        ("less", adjective): ("compare", opposite),
        ("how", adjective): ("ask", scales),
    }


GRADES = {phrase: grade for pair in ADJECTIVES.items() for phrase, grade in _grades(*pair).items()}
GRADES |= {("first",): ("extreme", ADJECTIVES["early"]), ("last",): ("extreme", ADJECTIVES["late"])}


def computing_phrases(question: str) -> set[str]:
    """Return the phrases in a question that ask for a count, a sum, a ranking or a comparison."""
    words = TOKEN.findall(question.lower())
    phrases = [tuple(words[at : at + size]) for size in (1, 2) for at in range(len(words))]
    ranks_by_date = {"next"}.intersection(words[-1:])  # "Which is due next?"
    return ranks_by_date | {
        " ".join(phrase)
        for phrase in phrases
        if any(kind in _COMPUTING or operator == "how much" for kind, operator in OPERATORS.get(phrase, ()))
        or (phrase in GRADES and GRADES[phrase][0] != "ask")
    }


def operator_meanings(schema: Schema, phrase: Phrase, question: Sequence[str]) -> Iterator[Mention]:
    """Yield a phrase's meanings. An adjective has one for each column that it can measure."""
    for kind, operator in OPERATORS.get(phrase, ()):
        yield Mention(kind, operator=operator, cost=SLIGHT_DOUBT * (kind in ("aggregate", "neighbour")))
    if phrase not in GRADES:
        return
    kind, scales = GRADES[phrase]
    for concept, is_greater in scales:
        operator = _SIGNS[kind][is_greater]
        is_by_order = phrase in (("first",), ("last",)) and (
            not schema.times or _ABOUT_THE_LAYOUT.intersection(question)
        )
        fields = [ROW_ORDER] if is_by_order else _measured_by(schema, concept)
        if concept == "date" and any(scale.concept == "age" for scale in scales):
            fields = _dates_that_give_an_age(schema, question)
        for field in fields:
            is_other_time = field is not None and field.is_time and field is not schema.main_time
            yield Mention(kind, operator=operator, field=field, cost=SLIGHT_DOUBT * is_other_time)
        if fields and concept != "duration":  # "Oldest" is about an age if there is one, and else a date.
            return


def _dates_that_give_an_age(schema: Schema, question: Sequence[str]) -> list[Field]:
    """A person's age follows only from a date of birth, and nothing's age from a deadline."""
    if schema.lists_people or tuple(question[:2]) in (("who", "is"), ("who", "was")):
        return [field for field in schema.times if BIRTH_WORDS.intersection(field.words)]
    return [field for field in schema.times if "end" not in field.concepts]


def _measured_by(schema: Schema, concept: str) -> Sequence[Field | None]:
    if concept in ("", "frequency"):
        return [FREQUENCY if concept else None]
    if concept == "date":
        return schema.times
    amounts = [field for field in schema.amounts if concept in field.concepts]
    if concept in ("price", "money") and not amounts:
        return [field for field in schema.amounts if field.concepts & {"cost", "money"}]
    return amounts
