"""Decides whether a tool call is allowed or needs confirmation.

Models and documents cannot influence this.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import regex

from sourcebook.agent.definition.model import FETCH_TOOL, Server
from sourcebook.agent.records import Origin
from sourcebook.text.english import ACTION_WORDS, DESTRUCTIVE_VERBS, READING_VERBS
from sourcebook.text.terms import stem

if TYPE_CHECKING:
    from mcp import types


def _stems(name: str) -> list[str]:
    """Return the stems of the words in a name such as `get_status` or `getStatus`."""
    name = regex.sub(r"(?i)(?<!\pL)re[_-]?(?:build[_-]?)?index", "reindex", name)
    return [stem(word.lower()) for word in regex.findall(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})", name)]


_DESTRUCTIVE = frozenset(map(stem, DESTRUCTIVE_VERBS))
_ACTION_ARGUMENTS = frozenset(map(stem, ACTION_WORDS))
_READ_VERBS = frozenset(map(stem, READING_VERBS))


@dataclass(frozen=True)
class ServerTool:
    """One tool of one server, as the server lists it."""

    server: Server
    listing: "types.Tool"

    def __str__(self) -> str:
        return f"{self.server.id}:{self.listing.name}"

    @property
    def origin(self) -> Origin:
        return "web" if self.listing.name == FETCH_TOOL else self.server.role or "tool"

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.listing.input_schema.get("properties") or {})

    @property
    def effect(self) -> str | None:
        """What the operator, or else the server, declares that the tool does. None if neither does."""
        name, hints = self.listing.name, self.listing.annotations
        if effect := self.server.effects.get(name):
            return effect
        if hints and hints.read_only_hint is not None:
            return "read" if hints.read_only_hint else "write"
        return "read" if self.server.role == "web" and name == FETCH_TOOL else None

    @property
    def reads(self) -> bool:
        """Whether the tool is declared read-only. A destructive name overrides that declaration."""
        return self.effect == "read" and not self._is_destructive

    @property
    def how_to_declare(self) -> str:
        return f"If it only reads, add `{self.listing.name}: read` to the `effects` of its server."

    @property
    def is_getter(self) -> bool:
        """Whether the name starts with a reading verb, as `list_snapshots` and `get_deploy` do."""
        stems = _stems(self.listing.name)
        return bool(stems) and stems[0] in _READ_VERBS and not {"and", "or"} & set(stems)

    @property
    def _is_destructive(self) -> bool:
        hints, effect = self.listing.annotations, self.server.effects.get(self.listing.name, "")
        named = _stems(effect) + ([] if self.is_getter else _stems(self.listing.name))
        return bool(
            _DESTRUCTIVE.intersection(named)
            or (hints and hints.destructive_hint and not hints.read_only_hint)
        )

    @property
    def is_forbidden(self) -> bool:
        name = self.listing.name
        return self.server.tier(name) == "readonly" and self.server.effects.get(name) != "read"

    def confirmation_reason(self, arguments: dict[str, Any], *, saves_user_text: bool = False) -> str | None:
        """Return why a person must confirm this call, or None if it needs no confirmation.

        `saves_user_text` is true if the call only saves the user's own words to memory.
        """
        tier = self.server.tier(self.listing.name)
        if tier == "strict":
            return "Its permission is `strict`."
        # A tool such as `manage_pod` is told what to do by an argument.
        actions = (
            str(value) for key, value in arguments.items() if _ACTION_ARGUMENTS.intersection(_stems(key))
        )
        if self._is_destructive or _DESTRUCTIVE.intersection(_stems(" ".join(actions))):
            return "It deletes, reindexes, crawls or takes a snapshot."
        if arguments.get("include_linked") or arguments.get("scope_token"):
            return "It crawls linked pages."
        if tier != "cautious" or self.reads or saves_user_text:
            return None
        if self.effect:
            return "It changes something, and its permission is `cautious`."
        return f"It is not known to only read, and its permission is `cautious`. {self.how_to_declare}"
