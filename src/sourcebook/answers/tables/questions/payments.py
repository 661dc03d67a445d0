"""Tells money that comes in from money that goes out, and a price from a total.

A column that is just called Amount fits any word for a payment, so the rest of its table must not say
otherwise. Neither the entailment model nor the embedding model can judge that from a table's names.
"""

from sourcebook.answers.tables.questions.fields import Field
from sourcebook.answers.tables.questions.mentions import Mention, OtherSubjectError, Reading
from sourcebook.answers.tables.questions.vocabulary import CONCEPTS, LESS_USUAL, PEOPLE, key_of, keys_of

_GIFTS = frozenset(keys_of("donation donor pledge grant funder contribution sponsor sponsorship"))
"""Nothing is bought with them, so they are nobody's spending and no charge."""
_PAYERS = frozenset(keys_of("customer client buyer guest tenant subscriber donor"))
_PAYEES = frozenset(keys_of("vendor supplier merchant payee purchase"))
_PAY = frozenset(keys_of("pay paid"))
_FIRST_PERSON = frozenset({"we", "i", "our", "my", "us", "me"})


def check_direction(reading: Reading, field: Field) -> None:
    """Refuse to take what customers paid for what "we spent", or what vendors were paid for "revenue"."""
    if not field.is_money or "revenue" not in field.concepts:
        return
    schema = reading.schema
    names = schema.title_words.union(*(one.words[:1] for one in schema.fields if one.role == "text"))
    has_payers, has_payees = bool(names & _PAYERS), bool(names & _PAYEES)
    is_income = "cost" not in field.concepts or (has_payers and not has_payees)
    for word in _loose_words(reading, field):
        key = key_of(word.text)
        is_outlay = _usually(key, "cost") and not _usually(key, "revenue")
        if is_outlay and names & _GIFTS and not has_payees and key not in _PAY:
            raise OtherSubjectError(f"Its amounts are gifts, which “{word.text}” does not describe.")
        if is_outlay and is_income and not _usually(key, "price") and _is_said_of_us(reading, word):
            raise OtherSubjectError(
                f"{field.name} is money that came in, and “{word.text}” asks what went out."
            )
        is_takings = "revenue" in CONCEPTS[key] and "cost" not in CONCEPTS[key]
        is_outgoing = has_payees and not has_payers and "cost" in field.concepts
        if is_takings and is_outgoing and (_is_said_of_us(reading, word) or not _names_a_party(reading)):
            raise OtherSubjectError(
                f"{field.name} is money that went out, and “{word.text}” asks what came in."
            )


def asks_for_a_price(reading: Reading, field: Field) -> bool:
    """Return whether it asks what one thing costs, as "what do we charge" does, and so for no sum."""
    is_present = not {"do", "does"}.isdisjoint(reading.words)
    return "did" not in reading.words and any(
        _usually(key_of(word.text), "price") or (is_present and key_of(word.text) == "cost")
        for word in _loose_words(reading, field)
        if not (word.is_plural or word.is_participle)
    )


def _loose_words(reading: Reading, field: Field) -> list[Mention]:
    """Return the known words that are taken for the field without spelling it, or are passed over."""
    loose = (one for one in reading.parts if (one.field is field and one.is_guess) or one in reading.ignored)
    return [one for one in loose if key_of(one.text) in CONCEPTS]


def _usually(key: str, concept: str) -> bool:
    return concept in CONCEPTS[key] and (key, concept) not in LESS_USUAL


def _is_said_of_us(reading: Reading, word: Mention) -> bool:
    """True of "did we spend" and "our total costs", and not of "were we paid" or "our customers spend"."""
    if word.lead[-1:] in (("we",), ("i",)):
        return {"were", "was", "are", "am"}.isdisjoint(word.lead) or key_of(word.text) not in _PAY
    is_personal = not _FIRST_PERSON.isdisjoint(reading.words[2:])  # "Tell me" says nothing.
    return is_personal and key_of(word.text) not in _PAY and not _names_a_party(reading)


def _names_a_party(reading: Reading) -> bool:
    fields = (one.field for one in reading.mentions if one.field)
    return "who" in reading.words or any(one.concepts & PEOPLE or _PAYERS & {*one.words} for one in fields)
