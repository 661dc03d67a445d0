"""The parts of a question, each in one of its meanings, and the bookkeeping of which are accounted for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sourcebook.answers.tables.questions.fields import Field
from sourcebook.answers.tables.questions.periods import Period
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.vocabulary import Kind
from sourcebook.text.quantities import Quantity

Confirm = Callable[["Reading", list[Field]], None]
"""Raises `UnclearError` if a word that a query over these fields ignores may change its result."""

SLIGHT_DOUBT = 0.15
"""The least cost that makes a reading give way to another."""

_BEFORE_A_NOUN = frozenset({"of", "the", "our", "all", "these", "other", "single", "only"})


class UnclearError(Exception):
    """A question cannot be computed over a table. The message is a sentence for the user, or empty."""


class NoSingleValueError(UnclearError):
    """Every word is accounted for, and yet no one value is right, as for a sum of dollars and euros."""


class OtherSubjectError(NoSingleValueError):
    """The table is about something else than what is asked, so that its rows are no answer either."""


@dataclass(frozen=True, eq=False)
class Mention:
    """Some words of a question in one meaning."""

    kind: Kind
    text: str = ""
    operator: str = ""
    field: Field | None = None
    cells: tuple[str, ...] = ()
    quantity: Quantity | None = None
    period: Period | None = None
    cost: float = 0.0
    """How far-fetched this meaning is. The reading with the lowest sum is preferred."""
    is_guess: bool = False
    """Whether it was matched by meaning and not by spelling, which the answer then says."""
    is_owner: bool = False
    """Whether "'s" follows it. Ana's manager is not the manager Ana."""
    lead: tuple[str, ...] = ()
    """The filler words just before it, such as `by` or `between`."""

    @property
    def words(self) -> set[str]:
        return set(self.text.lower().split())

    @property
    def is_plural(self) -> bool:
        word = self.text.lower()
        return (word.endswith("s") and not word.endswith(("ss", "us"))) or word in ("people", "staff")

    @property
    def is_participle(self) -> bool:
        """Whether it names a column by a verb, as in "best rated" and "was formed"."""
        word = self.text.lower()
        return " " not in word and (word.endswith(("ed", "selling", "earning")) or word in ("paid", "sold"))

    @property
    def is_ordinal(self) -> bool:
        return (
            self.kind == "number"
            and self.text.lower().endswith(("st", "nd", "rd", "th"))
            and "thousand" not in self.text
        )

    @property
    def number(self) -> float:
        assert self.quantity
        size = float(self.quantity.number * self.quantity.scale)
        return -size if self.quantity.negative else size

    @property
    def column(self) -> Field:
        """The field of a mention whose kind always has one."""
        assert self.field
        return self.field


class Reading:
    """One meaning for each part of a question. The grammar takes parts away until none is left."""

    def __init__(
        self,
        text: str,
        parts: Sequence[Mention],
        schema: Schema,
        words: Sequence[str],
        confirm: Confirm | None,
    ) -> None:
        self.text, self.parts = text, parts
        self.mentions = [one for one in parts if one.kind not in ("filler", "unknown")]
        self.left = list(self.mentions)
        self.ignored = [one for one in parts if one.kind == "unknown"]
        """The words that the query makes no use of."""
        self.confirm = confirm
        self.schema = schema
        self.words = words
        """All the words of the question, in lower case."""
        self.conditioned: set[Field] = set()
        """The fields that conditions test."""
        self.is_understood = False
        """Whether every part has been accounted for. If it fails then, no other reading may replace it."""
        self.compared_with: Field | None = None
        """In "who earns more than Ana", the column that holds Ana."""

    def find(self, *kinds: Kind) -> list[Mention]:
        """Return the parts of these kinds that are left."""
        return [mention for mention in self.left if mention.kind in kinds]

    def take(self, *mentions: Mention | None) -> None:
        self.left = [mention for mention in self.left if mention not in mentions]

    def put_back(self, *mentions: Mention) -> None:
        self.left = [mention for mention in self.mentions if mention in self.left or mention in mentions]

    def take_first(self, kind: Kind) -> Mention | None:
        first = next(iter(self.find(kind)), None)
        self.take(first)
        return first

    def stand_in(self, mention: Mention, kind: Kind, operator: str = "") -> Mention:
        """Put a part of another kind in the place of one, as "how many" for the number in a statement."""
        other = self.mentions[self.position(mention)] = replace(mention, kind=kind, operator=operator)
        self.put_back(other)
        return other

    def before(self, mention: Mention, *kinds: Kind) -> Mention | None:
        """Return the part just before this one, if it is left and of one of the kinds."""
        return self._at(self.position(mention) - 1, kinds)

    def after(self, mention: Mention, *kinds: Kind) -> Mention | None:
        return self._at(self.position(mention) + 1, kinds)

    def head_after(self, mention: Mention) -> Mention | None:
        """Return the noun of the phrase after a part: `orders` in "how many different Acme orders"."""
        head = None
        for following in self.mentions[self.position(mention) + 1 :]:
            if following.lead and (
                head or (mention.kind != "ask" and not _BEFORE_A_NOUN.issuperset(following.lead))
            ):
                break
            if following.kind in ("amount", "label", "rows", "value"):
                if head and _ends_phrase(head, following):
                    break
                head = following
            elif head or following.kind not in ("distinct", "aggregate", "count", "number", "period", "not"):
                break
        return head

    def position(self, mention: Mention) -> int:
        return self.mentions.index(mention)

    def _at(self, position: int, kinds: Sequence[Kind]) -> Mention | None:
        found = self.mentions[position] if 0 <= position < len(self.mentions) else None
        return found if found and found.kind in kinds and found in self.left else None


def _ends_phrase(noun: Mention, following: Mention) -> bool:
    """Return whether a phrase ends at this noun. In "gold medals", that is the column Gold."""
    if noun.kind == "value" or following.kind == "value":
        return noun.kind != "value" and (noun.is_plural or noun.kind == "amount")
    return noun.kind == "amount" or (not following.is_plural and (noun.is_plural or following.is_guess))
