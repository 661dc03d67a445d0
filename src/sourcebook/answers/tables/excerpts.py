"""Slices of a document's passages: single ones, and the many rows of a table."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, compress
from operator import add
from typing import NamedTuple, Self, overload

import regex

_LINE = regex.compile(r"\S(?:[^\n]*\S)?")


class Excerpt(NamedTuple):
    """A row or a paragraph, and the slice `start:end` of the passage with this index in which it begins."""

    text: str
    passage: int
    start: int
    end: int


class Excerpts(Sequence[Excerpt]):
    """A list that keeps each field apart, since a table may have a million rows."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        passages: Iterable[int] = (),
        starts: Iterable[int] = (),
        ends: Iterable[int] = (),
    ) -> None:
        self.texts = list(texts)
        self._places = array("i", passages), array("i", starts), array("i", ends)

    @classmethod
    def of_lines(cls, block: str, passage: int, start: int) -> Self:
        """Return the lines of a table that begins at `start` of a passage, without the space around them."""
        lines = block.removesuffix("\n").split("\n")
        starts = list(accumulate([len(line) + 1 for line in lines[:-1]], initial=start))
        if lines != list(map(str.strip, lines)):
            found = list(_LINE.finditer(block))
            lines, starts = [line[0] for line in found], [start + line.start() for line in found]
        return cls(lines, [passage] * len(lines), starts, map(add, starts, map(len, lines)))

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Excerpt]:
        return map(Excerpt, self.texts, *self._places)

    @overload
    def __getitem__(self, at: int) -> Excerpt: ...

    @overload
    def __getitem__(self, at: slice) -> "Excerpts": ...

    def __getitem__(self, at: int | slice) -> "Excerpt | Excerpts":
        passages, starts, ends = self._places
        if isinstance(at, slice):
            return Excerpts(self.texts[at], passages[at], starts[at], ends[at])
        return Excerpt(self.texts[at], passages[at], starts[at], ends[at])

    def append(self, excerpt: Excerpt) -> None:
        self.texts.append(excerpt.text)
        for own, value in zip(self._places, excerpt[1:], strict=True):
            own.append(value)

    def extend(self, other: "Excerpts") -> None:
        self.texts += other.texts
        for own, more in zip(self._places, other._places, strict=True):
            own.extend(more)

    def without(self, indexes: Collection[int]) -> "Excerpts":
        if not indexes:
            return self
        kept = [at not in indexes for at in range(len(self))]
        return Excerpts(compress(self.texts, kept), *(compress(own, kept) for own in self._places))
