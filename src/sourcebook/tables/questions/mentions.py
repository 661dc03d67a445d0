"""The parts of a question, each in one of its meanings, and the bookkeeping of which are accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sourcebook.tables.questions.fields import Field, Schema
from sourcebook.tables.questions.periods import Period
from sourcebook.tables.questions.vocabulary import Kind
from sourcebook.text.quantities import Quantity


class UnclearError(Exception):
    """A question cannot be computed over a table. The message is a sentence for the user, or empty."""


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
    lead: tuple[str, ...] = ()
    """The filler words just before it, such as `by` or `between`."""

    @property
    def words(self) -> set[str]:
        return set(self.text.lower().split())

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

    def __init__(self, mentions: Sequence[Mention], schema: Schema, words: Sequence[str]) -> None:
        self.mentions = list(mentions)
        self.left = list(mentions)
        self.schema = schema
        self.words = words
        """All the words of the question, in lower case."""

    def find(self, *kinds: Kind) -> list[Mention]:
        """Return the parts of these kinds that are left."""
        return [mention for mention in self.left if mention.kind in kinds]

    def take(self, *mentions: Mention | None) -> None:
        self.left = [mention for mention in self.left if mention not in mentions]

    def take_first(self, kind: Kind) -> Mention | None:
        first = next(iter(self.find(kind)), None)
        self.take(first)
        return first

    def stand_in(self, mention: Mention, kind: Kind, operator: str = "") -> Mention:
        """Put a part of another kind in the place of one, as "how many" for the number in a statement."""
        other = self.mentions[self.position(mention)] = replace(mention, kind=kind, operator=operator)
        self.left = [one for one in self.mentions if one in self.left or one is other]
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
            if head and following.lead:
                break
            if following.kind in ("amount", "label", "rows", "value"):
                # In "gold medals" and "customer orders", the column says more than a general noun.
                head = head if head and head.kind == "amount" else following
            elif head or following.kind not in ("distinct", "aggregate", "count", "number", "period", "not"):
                break
        return head

    def position(self, mention: Mention) -> int:
        return self.mentions.index(mention)

    def _at(self, position: int, kinds: Sequence[Kind]) -> Mention | None:
        found = self.mentions[position] if 0 <= position < len(self.mentions) else None
        return found if found and found.kind in kinds and found in self.left else None
