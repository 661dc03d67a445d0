"""English word lists, in lower case and unstemmed. `terms.stems` turns a list into index terms.

Search rankings depend on `STOP_WORDS`, and the fitted weights of `ask` on it and on the number words.
Measure both again after changing one of those.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _numbered(names: str, first: int, step: int = 1) -> dict[str, int]:
    return {name: first + at * step for at, name in enumerate(names.split())}


def _inflected(verbs: str) -> set[str]:
    forms = set()
    for verb in verbs.split():
        root = verb.removesuffix("e")
        changed = re.sub(r"(?<![aeiou])y$", "i", root)
        forms |= {verb, f"{verb}s", f"{changed}es", f"{changed}ed", f"{root}ing"}
    return forms


# Numbers and dates

CARDINALS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    0,
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
IMPLIED_NUMBERS = ORDINALS | {
    "once": 1,
    "single": 1,
    "twice": 2,
    "both": 2,
    "double": 2,
    "pair": 2,
    "dozen": 12,
}
"""Words that give a number without being one."""

MONTHS = _numbered("january february march april may june july august september october november december", 1)
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")

# Function words

STOP_WORDS = _words(
    "a an the this that these those some any such "
    "i me my we our ours you your he him his she her it its they them their there "
    "am is are was were be been being do does did doing done have has had having "
    "can could shall should will would might "
    "and or but if then than so as nor not no also "
    "of in on at by for from to into onto with about "
    "what which who whom whose when where why how "
    "don't doesn't didn't isn't aren't wasn't can't won't i'm i've i'd you're we're whats please"
)
"""They are indexed, so that phrases match, but a query that has other words ignores them."""

NEGATORS = _words(
    "not no never none neither nor nothing nobody nicht kein keine nie pas jamais nunca nao niet geen"
)
"""Includes the commonest ones of other languages, where the entailment model is of little help."""

FORBIDDING_WORDS = _words("avoid forbidden prohibited banned excluded")

MODALS = _words("must shall should ought may might")

NEGATIVE_ADJECTIVES = {"optional": "required", "disabled": "enabled"} | dict.fromkeys(
    ("forbidden", "prohibited", "banned", "disallowed"), "allowed"
)
"""Each means "not" followed by the word that it maps to."""

SYNONYMS = {"permitted": "allowed", "mandatory": "required", "compulsory": "required"}

# Word classes, which stand in for a part-of-speech tagger

DETERMINERS = _words(
    "a an the this that these those each every any some no its their our your his her my another"
)
BEFORE_A_NOUN = DETERMINERS | _words(
    "of in on at by for from with about into per via during between without under "
    "der die das den dem des ein eine einer einen le la les un une du el los las una del il het"
)
BEFORE_A_VERB = _words(
    "to can cannot could may might must shall should will would not never always also then i you we they it "
    "he she which who don't doesn't please"
)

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
"""Verbs that are seldom used as nouns, in all their forms."""

FOREIGN_FUNCTION_WORDS = _words(
    "der die das den dem des ein eine einen einer einem eines und oder aber ist sind war waren wird werden "
    "wurde wurden hat haben hatte nicht auch als wie wo wann wer welche ich wir mein meine mit von vom zu "
    "zum zur im auf aus bei nach für über unter durch sich sie er es dass kann muss darf um "
    "le la les un une du et ou est sont dans pour par sur avec que qui quel quelle combien je mon au aux ce "
    "cette ne pas se de en el los las del una y por para con al su mi como cuando puedo "
    "il di che è non per della sono não em os da na uma een van het ik hoe "
    "и в на с не что по из к это как для от"
)
"""The commonest words of German, French, Spanish, Italian, Portuguese, Dutch and Russian."""

PHRASE_BREAKS = (
    STOP_WORDS
    | FOREIGN_FUNCTION_WORDS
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
    )
)
"""Words that are never part of a key phrase."""

MODIFIERS = frozenset(ORDINALS) | _words(
    "new old current next last actual simple normal regular ordinary common general special main good "
    "better best large larger small smaller single separate individual optional original true false empty "
    "valid invalid total significant short long high higher low lower later earlier prior exact extra full "
    "maximum minimum"
)
"""Adjectives that may open a name, but name nothing when they stand alone or at the end."""

GENERIC_NOUNS = _words(
    "abstract acknowledgment addition amount answer appendix approach argument author availability "
    "background basic behavior behaviour bit case caution change chapter code compatibility concept "
    "conclusion content copyright date day default definition description detail difference "
    "discussion documentation effect end example exhibit fact feature figure footnote form hour id "
    "idea implementation information instance interface introduction issue item kind limitation line "
    "list look lot matter minute month name note number option order output input overview page "
    "parameter part people person place point preface problem purpose question reason reference "
    "release result section set situation source start step subject summary support synopsis term test "
    "text thing time tip title today topic type usage value version warning way week work year"
)
"""Nouns that occur in documents on any subject."""

# Words with which a request names what it wants

HEALTH_WORDS = _words("status state health healthy running online offline up down degraded reachable ok")
PRESENT_STATE_WORDS = _words("right now moment current currently today latest live whether")
SAVING_WORDS = _words("add remember record save store write")
FREE_TEXT_WORDS = _words("q query question text search topic keywords prompt content fact note memory")
"""A tool's parameter with one of these in its name takes free text."""
PAGE_REQUEST_WORDS = _words(
    "summarise summarize summary fetch read open show give tell say page site link url content text please"
)
"""They ask for a web page as a whole, and say nothing about which part of it is meant."""

# Words in the names of tools and of their arguments

DESTRUCTIVE_VERBS = _words(
    "clear crawl del delete destroy drop erase flush forget prune purge reindex remove rm snapshot terminate "
    "truncate unlink wipe"
)
READING_VERBS = _words("describe fetch find get list lookup query read recall retrieve search show view")
ACTION_WORDS = _words("action cmd command method mode op operation verb")
"""An argument with one of these in its name tells a tool what to do."""

# Words of small talk

COURTESY_WORDS = _words(
    "hi hello hey thanks thank welcome sorry apologies apologise apologize sure okay ok certainly absolutely "
    "hope happy glad pleasure luck cheers regards bye goodbye great nice hesitate let let's question "
    "i i'm i'll i've i'd me rephrase rephrasing"
)
"""A sentence is small talk only if it has one of these."""

CONVERSATION_WORDS = _words(
    "help helps helped helpful assist assistance ask asking asked know need want like else anything more "
    "something further other additional questions detail details clarify clarification clears explain answer "
    "answers reach reaching out up get getting touch back here today day morning afternoon evening good best "
    "kind very much again just try may one moment look looked looking check checked checking see find found "
    "search searched dig deeper documents docs you'd you'll it's that's confusion patience waiting useful "
    "all now take quick understand documentation"
)
"""Besides those and the stop words, small talk has only these."""
