"""Word classes that stand in for a part-of-speech tagger, and the key that merges inflections."""

import re
from functools import lru_cache

from sourcebook.answers.gate.measures import CARDINALS, MONTHS, ORDINALS, SCALES
from sourcebook.text.stop_words import STOP_WORDS
from sourcebook.text.terms import fold, stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _inflected(verbs: str) -> set[str]:
    forms = set()
    for verb in verbs.split():
        root = verb.removesuffix("e")
        changed = re.sub(r"(?<![aeiou])y$", "i", root)
        forms |= {verb, f"{verb}s", f"{changed}es", f"{changed}ed", f"{root}ing"}
    return forms


DETERMINERS = _words(
    "a an the this that these those each every any some no its their our your his her my another"
)
BEFORE_A_SINGULAR = _words("a an this each every another")
BEFORE_A_NOUN = DETERMINERS | _words(
    "of in on at by for from with about into per via during between without under "
    "der die das den dem des ein eine einer einen le la les un une du el los las una del il het"
)
BEFORE_A_VERB = _words(
    "to can cannot could may might must shall should will would not never always also then i you we they it "
    "he she which who don't doesn't please"
)
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")

VERBS = frozenset(
    _inflected(
        "accept achieve add affect allow appear apply ask assume attempt avoid become begin behave believe "
        "belong bring cause choose come compare consider consist contain continue convert correspond create "
        "decide define denote depend describe determine differ disable discuss employ enable ensure exceed "
        "exist expect explain fail find follow generate get give go happen hold identify ignore improve "
        "include indicate involve keep know let look maintain make mean modify need obtain occur offer omit "
        "operate perform prefer prevent produce provide put raise receive recommend reduce refer reflect "
        "relate remain remove replace represent require retrieve return say see seem sell send show specify "
        "suppose take tell treat try understand use want"
    )
    | _words(
        "became began built came chosen found gave given goes got held kept known made meant paid said seen "
        "sent shown sold taken told took went written based called named located founded occurred occurring "
        "omitted referred getting ended"
    )
)
"""Those that are seldom nouns."""

BREAKS = (
    STOP_WORDS
    | BEFORE_A_NOUN
    | BEFORE_A_VERB
    | {*CARDINALS, *SCALES, *MONTHS, "hundred"}
    | _words(
        "above across after again against all almost along already although among around because before "
        "behind below besides beyond both down due either else enough etc even ever except few fewer further "
        "hence here however instead just least less like many more most much neither none now off often once "
        "only other others otherwise out over own rather same several since still though through throughout "
        "thus therefore together too toward towards twice unless unlike until up upon versus very well "
        "whatever whenever whereas whether whichever while within yes yet itself themselves yourself "
        "anything everything nothing something anyone everyone someone nobody sometimes perhaps regardless "
        "e.g i.e vs inc co corp ltd llc gmbh it's that's there's let's you'll "
        "able additional appropriate available certain different entire equivalent existing important "
        "multiple necessary particular possible previous similar specific suitable useful various whole "
        "und oder aber ist sind war waren wird werden wurde wurden hat haben hatte nicht auch als wie mit "
        "von vom zu zum zur im auf aus bei nach für über unter durch sich sie er es dass einem eines kann um "
        "et ou est sont dans pour par sur avec que qui au aux ce cette ne pas se de en y por para con al su "
        "di che è não em os da na een van и в на с не что по из к это как для от"
    )
)
"""No phrase holds one of these."""

_ENDINGS = re.compile(r"(?:ies|ie)$|(?:(?<=ss|ch|sh|us)|(?<=x))es?$|(?<![siu])s$")


@lru_cache(maxsize=100_000)
def key_of(word: str) -> str:
    """The same for singular and plural. A stemmer would also merge `operator` with `operation`."""
    folded = fold(word).replace("-", " ")
    if not folded.isascii():
        return stem(folded)
    if word[:-1].isupper() and len(word) > 2:
        return folded.removesuffix("s") if word[-1] == "s" else folded
    return _ENDINGS.sub(lambda end: "y" * (end[0][0] == "i"), folded) if len(folded) > 3 else folded


MODIFIERS = frozenset(ORDINALS) | _words(
    "new old current next last actual simple normal regular ordinary common general special main good "
    "better best large larger small smaller single separate individual optional original true false empty "
    "valid invalid total significant short long high higher low lower later earlier prior exact extra full "
    "maximum minimum"
)
"""They may open a name, but alone or at the end they name nothing."""

GENERIC = frozenset(
    map(
        key_of,
        _words(
            "abstract acknowledgment addition amount answer appendix approach argument author availability "
            "background basic behavior behaviour bit case caution change chapter code compatibility concept "
            "conclusion content copyright date day default definition description detail difference "
            "discussion documentation effect end example exhibit fact feature figure footnote form hour id "
            "idea release test "
            "implementation information instance interface introduction issue item kind limitation line "
            "list look lot matter minute month name note number option order output input overview page "
            "parameter part people person place point preface problem purpose question reason reference "
            "result section set situation source start step subject summary support synopsis term text thing "
            "time tip title today topic type usage value version warning way week work year"
        )
        | WEEKDAYS
        | MODIFIERS,
    )
)
"""What documents on any subject speak of. A phrase needs one word that is not among them."""
