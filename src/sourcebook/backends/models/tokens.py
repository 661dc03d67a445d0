"""Text to model input: token ids, and windows over long text."""

import math
import re
from dataclasses import dataclass

from sourcebook.backends.models.files import CONFIG, ModelFiles
from sourcebook.backends.models.vocabulary import open_tokenizer

SURROGATE = re.compile("[\ud800-\udfff]")
DEFAULT_WINDOW = 512


@dataclass(frozen=True, slots=True)
class Input:
    """One model call."""

    ids: list[int]
    types: list[int]


class Tokens:
    def __init__(self, files: ModelFiles) -> None:
        self._tokenizer = open_tokenizer(files)
        config = files.json(CONFIG)
        positions = config.get("max_position_embeddings", DEFAULT_WINDOW)
        # RoBERTa and its kin number positions from 2.
        self.window: int = positions - 2 if config.get("pad_token_id") == 1 else positions
        self._typed = config.get("type_vocab_size", 0) > 1
        self._learn_template()

    def _learn_template(self) -> None:
        """Where the special tokens go, read off an encoded sample."""
        (first,), (second,) = self.encode("a")[-1:], self.encode("b")[-1:]
        single = self._tokenizer.encode("a", padding=None, truncation=None).ids
        pair = self._tokenizer.encode(("a", "b"), padding=None, truncation=None).ids
        self._opening = single[: single.index(first) + 1 - len(self.encode("a"))]
        self._closing = single[single.index(first) + 1 :]
        self._between = pair[pair.index(first) + 1 : pair.index(second) + 1 - len(self.encode("b"))]

    def encode(self, text: str) -> list[int]:
        """The ids of a text alone. A `[SEP]` that the user wrote is text like any other."""
        return self._tokenizer.encode(
            SURROGATE.sub("\ufffd", text),
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids

    def room(self, window: int, *, paired: bool) -> int:
        """How many tokens of text fit in a call of `window` tokens."""
        return window - len(self._opening) - len(self._closing) - (len(self._between) if paired else 0)

    def single(self, ids: list[int]) -> Input:
        whole = [*self._opening, *ids, *self._closing]
        return Input(whole, [0] * len(whole))

    def pair(self, first: list[int], second: list[int]) -> Input:
        head = [*self._opening, *first, *self._between]
        tail = [*second, *self._closing]
        types = [0] * len(head) + [int(self._typed)] * len(tail)
        return Input(head + tail, types)


def windows(length: int, room: int, overlap: int = 0) -> list[slice]:
    """The fewest slices of about equal size, each within `room`, that cover `length` tokens."""
    if length <= room:
        return [slice(0, length)]
    count = math.ceil((length - overlap) / (room - overlap))
    starts = [index * (length - overlap) // count for index in range(count + 1)]
    return [slice(starts[index], starts[index + 1] + overlap) for index in range(count)]
