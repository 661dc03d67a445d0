"""The English that the planner knows: words that compute, words that say nothing, and kinds of column."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from sourcebook.text.english import MONTHS
from sourcebook.text.terms import fold, stem

Kind = Literal[
    "amount",  # A column of numbers.
    "label",  # Any other column.
    "value",  # Cells of a column.
    "rows",  # A noun for the rows, such as "orders".
    "number",
    "period",
    "count",
    "aggregate",
    "extreme",
    "compare",
    "than",
    "neighbour",
    "same",
    "difference",
    "share",
    "each",
    "distinct",
    "not",
    "or",
    "ask",
    "filler",
    "unknown",  # A word that stands for nothing in the table, and may be harmless.
]

TOKEN = re.compile(r"[^\W_]+|[<>]=?|[%#=]")
_POSSESSIVE = re.compile(r"['’]s\b")

_OTHER_FORMS = (
    "sept=september qty=quantity amt=amount dept=department avg=average pts=points pos=position hrs=hours "
    "yr=year annual=year annually=year yearly=year monthly=month quarterly=quarter daily=day sold=sell "
    "spent=spend bought=buy won=win lost=loss lose=loss drawn=draw drew=draw"
)
_SPELLED_OUT = {name[:3]: name for name in MONTHS} | dict(pair.split("=") for pair in _OTHER_FORMS.split())


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    """Return the form in which a word of a question is compared with those of columns and cells."""
    folded = fold(word)
    return stem(_SPELLED_OUT.get(folded, folded)) if folded.isalpha() else folded


def keys_of(text: str) -> tuple[str, ...]:
    words = TOKEN.findall(_POSSESSIVE.sub("", text).replace("&", " and "))
    # The numbers in a column of ids would only crowd the words out of the cache.
    return tuple([word if word.isdigit() and word.isascii() else key_of(word) for word in words])


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each line gives a kind, an operator, and the phrases that stand for them.
_OPERATORS: list[tuple[Kind, str, str]] = [
    (
        "count",
        "",
        "how many, number of, count, no of, # of, how often, headcount, amount of, often, frequently",
    ),
    ("aggregate", "SUM", "total, sum, combined, altogether, together, overall, add up, added up, totals"),
    ("aggregate", "AVG", "average, avg, mean, averaged"),
    ("aggregate", "MEDIAN", "median"),
    ("extreme", "MAX", "most, maximum, max, top, peak, best"),
    ("extreme", "MIN", "least, fewest, minimum, min, bottom, worst"),
    (
        "compare",
        ">",
        "more, over, above, exceed, exceeds, exceeded, exceeding, >, after, better, in excess of",
    ),
    ("compare", "<", "less, fewer, under, below, <, before, prior to, worse"),
    ("compare", ">=", "at least, >=, since, no less, no fewer, on or after, a minimum of"),
    ("compare", "<=", "at most, <=, up to, until, no more, on or before, a maximum of"),
    ("than", "", "than, compared to, compared with"),
    ("neighbour", "+", "after, next, next after, below, following, behind, follows"),
    ("neighbour", "-", "before, previous, previous to, above, prior to, preceding, ahead of"),
    ("same", "", "same, as many"),
    ("difference", "", "difference, gap"),
    ("difference", "change", "change, changed, increase, increased, grow, grew, growth"),
    ("extreme", "ALL", "rank, sort"),
    ("share", "", "percentage, percent, share, proportion, %"),
    ("each", "", "per, each, every, breakdown, break down, broken down, grouped, split"),
    ("distinct", "", "different, distinct, unique"),
    ("not", "", "not, no, non, t, without, excluding, except, other than, besides, outside, apart from"),
    ("not", "", "missing, out of"),
    ("or", "", "or, vs, versus"),
    ("ask", "which", "which, what, whats, list, name, show, find, give, tell"),
    ("ask", "who", "who, whom, everyone, everybody"),
    ("ask", "when", "when"),
    ("ask", "where", "where"),
    ("ask", "how much", "how much"),
]
OPERATORS: dict[tuple[str, ...], list[tuple[Kind, str]]] = {}
for _kind, _operator, _phrases in _OPERATORS:
    for _phrase in _phrases.split(", "):
        OPERATORS.setdefault(tuple(_phrase.split()), []).append((_kind, _operator))

ABOUT_TIME = _words("after before since until prior")
ABOUT_QUALITY = _words("best worst better worse top bottom")
ABOUT_COUNTS = _words("most least fewest more less fewer")


class Scale(NamedTuple):
    """What an adjective measures, and which way it points. An empty concept means any amount."""

    concept: str
    is_greater: bool


def _scales(**adjectives: str) -> dict[str, list[Scale]]:
    return {
        adjective: [Scale(scale[1:], scale[0] == "+") for scale in scales.split()]
        for names, scales in adjectives.items()
        for adjective in names.split("_")
    }


ADJECTIVES = _scales(
    high_large_big_great="+",
    low_small="-",
    expensive_costly_pricey_dear="+price",
    cheap_affordable="-price",
    old="+age -date",
    young="-age +date",
    new_recent_recently_late="+date",
    early_soon="-date",
    long="+duration +length",
    short="-duration -length -height",
    heavy="+weight",
    light="-weight",
    tall="+height",
    fast_quick="+speed -duration",
    slow="-speed +duration",
    common_frequent_popular_busy="+frequency",
    profitable="+profit",
    populous_populated="+population",
    valuable="+money",
)


def graded(adjective: str, suffix: str) -> str:
    """Return the form in -er or -est."""
    root = re.sub(r"e?y$", "i", adjective).removesuffix("e")
    return f"{root}g{suffix}" if adjective == "big" else root + suffix


FUNCTION_WORDS = _words(
    "a an the this that these those any all of in on at by for from to into with as and between during "
    "through across among within against is are was were be been being do does did has have had having didn "
    "doesn don isn aren wasn weren haven hasn s there it its they them their he his him she her we our us "
    "me you please which who where when what whose but"
)
FILE_WORDS = _words("column table chart sheet spreadsheet file data csv tsv xlsx xls list")
FILLERS = (
    FUNCTION_WORDS
    | FILE_WORDS
    | _words(
        "only just also still currently exactly equal = ever so far entire whole other one single grand "
        "listed shown recorded according look read check calculate compute know want appear appears "
        "appeared located based named called get gets got make makes made take takes took place placed come "
        "comes came go goes went work works worked working live lives use uses used send sent held "
        "play plays played compete competed competing participated finish finished occur occurred happen "
        "happened exist either represented ranked directly immediately right level levels figure figures see"
    )
)
"""They join the parts of a question, and never change which rows are meant."""

MEASURE_VERBS = frozenset(
    keys_of(
        "win score earn receive generate bring collect achieve reach sell buy spend pay paid cost award give "
        "given order produce"
    )
)
"""They may name a column, or only go with one, as in "how many points did X score"."""

RECORD_NOUNS = frozenset(keys_of("contract claim deal case request report"))
"""After the table's own name, as in "vendor contracts", they too are its rows."""

ROW_NOUNS = frozenset(keys_of("row record entry line item time transaction thing instance occasion"))

COUNTED_NOUNS = ROW_NOUNS | frozenset(keys_of("order ticket job visit booking"))
"""Their total is how many there are, even where each has an amount."""

NARROW_PRICES = frozenset(keys_of("rent fare"))
"""A column called Rent holds a price, but not every price is a rent."""
BIRTH_WORDS = frozenset(keys_of("birth born dob birthday birthdate"))

# Words with a concept in common can stand for each other, and words with different concepts never do. The
# embedding model judges the rest: it finds "profit" as close to "revenue" as "turnover" is.
_CONCEPTS = {
    "money": "amount total value money worth dollars euros",
    "revenue": "revenue sales income turnover bring bill invoice | sell earn make made spend pay paid",
    "cost": "cost spend expense expenditure pay paid charge fee bill invoice",
    "price": "price charge fee fare rent | cost pay",
    "salary": "salary wage pay paid earn make payroll compensation | income",
    "profit": "profit",
    "margin": "margin",
    "tax": "tax vat",
    "bonus": "bonus",
    "commission": "commission",
    "discount": "discount",
    "budget": "budget",
    "balance": "balance owe outstanding",
    "refund": "refund",
    "debit": "debit withdrawal | spend",
    "quantity": "quantity units stock inventory hand pieces volume sell | buy",
    "stock": "stock inventory hand",
    "reorder": "reorder",
    "age": "age",
    "duration": "duration time hours days minutes seconds weeks tenure term",
    "length": "length distance miles km",
    "weight": "weight weigh kg lbs tonnage mass",
    "height": "height elevation altitude",
    "speed": "speed",
    "population": "population inhabitants residents people",
    "attendance": "attendance attend crowd spectators people",
    "rating": "rating rated score stars grade",
    "rank": "rank position place seed standing finish",
    "start": "start begin hire join",
    "end": "end expire expiry finish due deadline renew",
    "person": "name person people employee staff worker member player athlete competitor participant",
    "agent": "rep representative salesperson seller agent owner assignee",
    "manager": "manager supervisor boss",
    "gender": "gender sex men women male female",
    "customer": "customer client buyer account",
    "vendor": "vendor supplier provider merchant payee",
    "company": "company business firm organization organisation customer client vendor supplier",
    "contract": "contract agreement subscription licence license",
    "department": "department team division",
    "product": "product item sku article goods",
    "category": "category type kind class",
    "role": "role job title position occupation",
    "city": "city town",
    "country": "country nation nationality",
    "region": "region territory area",
    "place": "location place site venue office address",
}
CONCEPTS: dict[str, set[str]] = {}
LESS_USUAL: set[tuple[str, str]] = set()
"""The pairs of a word and a concept in which the word stands after the bar."""
for _concept, _members in _CONCEPTS.items():
    LESS_USUAL |= {(key, _concept) for key in keys_of(_members.partition("|")[2])}
    for _key in keys_of(_members):
        CONCEPTS.setdefault(_key, set()).add(_concept)

PAYMENTS = _words("revenue cost price salary")
"""A column that is just called Amount or Total may hold any of these."""
MONEY = PAYMENTS | _words("money profit tax bonus commission discount budget balance refund debit")
PEOPLE = _words("person agent doer manager customer vendor")
PLACES = _words("place city country region")
THINGS = PLACES | _words("company department product category role")

RATE_WORDS = frozenset(
    keys_of(
        "price rate ratio percent percentage pct % average mean median per each unit margin density age "
        "rating score temperature height speed max maximum min minimum limit"
    )
)
"""An amount with one of these in its name does not add up."""
LEVEL_WORDS = frozenset(
    keys_of("balance stock inventory headcount employees staff customers users subscribers members mrr arr")
)
"""In a table with a row for each date, these are counted anew each time."""
IDENTIFIER_WORDS = frozenset(keys_of("id no number num nr # code zip phone ref key version"))
CELL_CODES = {
    key_of(word): keys_of(codes)
    for words, codes in (
        ("women woman female", "f female"),
        ("men man male", "m male"),
        ("win", "w"),
        ("loss", "l"),
    )
    for word in words.split()
}
YES, NO = _words("yes y true x ✓"), _words("no n false")
