"""Bounds what one request or file may add to the store, in proportion to its own size.

Overlap, tiny passages, compression and whatever each passage repeats all multiply an input. They are
counted together, in characters, while the passages are made, so that a refusal comes before the work.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

from sourcebook.errors import TooLargeError
from sourcebook.records import Metadata
from sourcebook.text.chunking import NewChunk
from sourcebook.text.limits import LIMITS

PASSAGE_CHARS = 256
"""What a passage counts for besides its text, since it has a vector and rows of its own."""
KEY_CHARS = 10
"""A passage holds a short hash for each key of its metadata, and none of the document's values."""
FREE_CHARS = 2**18
"""So that a small input may be cut in any way."""

Part = Literal["text", "passages", "title", "headings", "metadata"]

_PUT_CAUSES: dict[Part, str] = {
    "text": "Its chunks repeat most of each other. Lower chunk_overlap, or raise chunk_size",
    "passages": "Its chunks are very short. Make them longer, or overlap them less, or send fewer at once",
    "title": "Each chunk repeats the title. Shorten it, or make the chunks longer",
    "metadata": "Each chunk repeats the metadata's keys. Use fewer, or make the chunks longer",
}
_FILE_CAUSES: dict[Part, str] = {
    "text": "It is highly compressed, or repeats long column names or links. Unpack it or shorten those",
    "passages": "It has very many short sections. Join them",
    "title": "Each passage repeats its title and name. Shorten them",
    "headings": "Each passage repeats long headings or names of its parts. Shorten them",
    "metadata": "Each passage repeats the metadata's keys. Use fewer",
}


@dataclass(slots=True)
class Allowance:
    """Raises `TooLargeError` once more has been taken than `growth` times the input's `size`.

    Up to a document's limit on chunks, the `own_passages` that an author made are free, however short.
    """

    size: int
    growth: float
    own_passages: int
    subject: str
    causes: dict[Part, str]
    _taken: Counter[Part] = field(default_factory=Counter)

    @classmethod
    def of_request(cls, size: int, own_passages: int) -> Self:
        return cls(size, LIMITS["put_growth"], own_passages, "The request", _PUT_CAUSES)

    @classmethod
    def of_file(cls, size: int, growth: float) -> Self:
        causes = {part: f"{said}, or raise SOURCEBOOK_MAX_FILE_GROWTH" for part, said in _FILE_CAUSES.items()}
        return cls(size, growth, LIMITS["chunks"], "It", causes)

    def admit(self, chunks: Iterable[NewChunk], title: str, metadata: Metadata) -> Iterator[NewChunk]:
        """Yield the chunks of a document with this title and metadata, for as long as they fit."""
        for chunk in chunks:
            places = (span.location for span in chunk.spans)
            names = sum(len(at.file or "") + len(at.sheet or "") + len(at.anchor or "") for at in places)
            self._taken["passages"] += PASSAGE_CHARS
            self._taken["headings"] += names + sum(map(len, chunk.headings))
            self._taken["metadata"] += KEY_CHARS * len(chunk.metadata)
            self._taken["text"] += len(chunk.text)
            self.take_labels(1, title, metadata)
            yield chunk

    def take_labels(self, passages: int, title: str, metadata: Metadata) -> None:
        """Count a title and metadata once for each of so many passages."""
        self._taken["title"] += passages * len(title)
        self.take("metadata", passages * KEY_CHARS * len(metadata))

    def take(self, part: Part, chars: int) -> None:
        self._taken[part] += chars
        free = FREE_CHARS + PASSAGE_CHARS * min(self.own_passages, LIMITS["chunks"])
        if self._taken.total() > self.growth * self.size + free:
            [(largest, _)] = self._taken.most_common(1)
            raise TooLargeError(
                f"{self.subject} would become passages of over {self.growth:g} times its size, which is the "
                f"limit. {self.causes[largest]}."
            )
