"""Parses Rich Text Format into nested groups of control words and bytes."""

import re
from typing import NamedTuple

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.nesting import too_deep

_TOKEN = re.compile(
    rb"""(?sx) \\(?P<word>[a-zA-Z]{1,32})(?P<value>-?\d{1,10})?[ ]? | \\'(?P<hex>[0-9a-fA-F]{2})
    | \\(?P<escaped>[\\{}]) | \\(?P<symbol>.) | (?P<brace>[{}]) | (?P<text>[^\\{}]+)"""
)


class Word(NamedTuple):
    name: str
    value: int | None = None


class Group(list["Word | bytes | Group"]):
    """What stands between a pair of braces. Neighbouring bytes are joined, so that they decode together."""

    @property
    def name(self) -> str:
        """The control word that says what the group holds."""
        words = (item.name if isinstance(item, Word) else "" for item in self[:2])
        return next((name for name in words if name != "*"), "")

    @property
    def is_optional(self) -> bool:
        """Whether a reader that does not know the group must skip it."""
        return self[:1] == [Word("*")]

    @property
    def values(self) -> dict[str, int | None]:
        return {item.name: item.value for item in self if isinstance(item, Word)}

    @property
    def data(self) -> bytes:
        return b"".join(item for item in self if isinstance(item, bytes))

    @property
    def groups(self) -> list["Group"]:
        return [item for item in self if isinstance(item, Group)]


def parse(data: bytes, options: ReadOptions) -> Group:
    """Return the outermost group of bytes that start with one."""
    groups, text, at = [Group()], bytearray(), 1
    while token := _TOKEN.match(data, at):
        at = token.end()
        if token.lastgroup in ("text", "hex", "escaped"):
            plain = token["text"] or token["escaped"]
            text += plain.translate(None, b"\r\n") if plain else bytes.fromhex(token["hex"].decode())
            continue
        if text:
            groups[-1].append(bytes(text))
            text.clear()
        if token["brace"] == b"{":
            groups[-1].append(inner := Group())
            groups.append(inner)
            if len(groups) > options.max_nesting:
                raise too_deep(options)
        elif token["brace"]:
            closed = groups.pop()
            if not groups:
                return closed
        else:
            name = (token["word"] or token["symbol"]).decode("latin-1")
            groups[-1].append(word := Word(name, int(token["value"]) if token["value"] else None))
            if name == "bin":
                start, at = at, at + max(word.value or 0, 0)
                groups[-1].append(data[start:at].hex().encode())
    raise ReadError(f"It is cut short. {RESAVE}")
