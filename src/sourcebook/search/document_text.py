"""A document as one text, in which every offset has a passage and a place in the source.

That text is the file's own, if it is Markdown, plain text or code and its original was kept. Otherwise it is
the passages without what they repeat, so a secret that was redacted from them cannot come back.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, islice
from typing import NamedTuple

from sourcebook.backends.store import stored_text
from sourcebook.backends.store.rows import Passage, Selection, decode_spans
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import ReadError
from sourcebook.readers import ReadOptions, is_plain_text
from sourcebook.readers.base import decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.records import Location
from sourcebook.text.chunking import locate
from sourcebook.text.splitting import DEFAULT_OVERLAP

_FENCE = "```"
_HEADER_END = "---|\n"
_WORD = re.compile(r"[^\W_]+")
_INSIDE_A_WORD = re.compile(r"(?a)(?<=\w)\w")
_OPENING_WORDS = 6
_LONGEST_OVERLAP = 10_000
_SHORTEST_OVERLAP = 20
"""Between ready-made chunks, which have no line numbers to confirm a shorter one."""

_composed = partial(unicodedata.normalize, "NFC")


class Start(NamedTuple):
    """Where a passage's own text begins in the document."""

    offset: int
    ordinal: int
    repeated: int = 0
    """How many of its first characters were left out, because the passage before it has them."""


class DocumentText:
    """Passages and lines are looked up on first need, so use it while its view is open."""

    def __init__(self, view: View, doc_id: str, text: str, starts: list[Start] | None = None) -> None:
        """`starts` is None if `text` is the file's own."""
        self.doc_id, self.text = doc_id, text
        self._view, self._starts = view, starts

    @cached_property
    def passages(self) -> list[Passage]:
        return self._view.passages_of(self.doc_id)

    @cached_property
    def line_starts(self) -> list[int]:
        lines = self.text.removesuffix("\n").split("\n")
        return list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))

    @cached_property
    def starts(self) -> list[Start]:
        return list(self._aligned()) if self._starts is None else self._starts

    def place(self, offset: int) -> tuple[Passage, Location]:
        """Return the passage at an offset, and the place in the source."""
        start = self.starts[bisect_right(self.starts, offset, key=lambda one: one.offset) - 1]
        passage = self.passages[start.ordinal]
        spans, text = passage.chunk.spans, passage.chunk.text
        if self._starts is None:
            return passage, replace(locate(spans), line=bisect_right(self.line_starts, offset))
        inside = offset - start.offset + start.repeated
        location = locate(spans, inside, inside)
        if location.line is None:
            return passage, location
        block = max((span.start for span in spans if span.start <= inside), default=inside)
        # The fence around a file's code is ours, so it is no line of the source.
        is_fenced = passage.source is not None and text.startswith(_FENCE, block)
        below = max(text.count("\n", block, inside) - is_fenced, 0)
        return passage, replace(location, line=location.line + below)

    def _aligned(self) -> Iterator[Start]:
        """Find where each passage begins in the file's own text."""
        offset, last_line, previous = 0, 0, ""
        for passage in self.passages:
            spans, text = passage.chunk.spans, passage.chunk.text
            line = min(locate(spans).line or 1, len(self.line_starts))
            if previous and line > last_line:
                line -= text.count("\n", _repeated_header(previous, text), spans[0].start)
                has_fence = text.startswith(_FENCE) and _FENCE in self._line(line - 1)
                offset = max(offset, self.line_starts[max(line - has_fence, 1) - 1])
            elif previous:  # A long paragraph goes on, and all its parts have the number of its first line.
                words = (word[0] for word in islice(_WORD.finditer(text), _OPENING_WORDS))
                opening = re.compile(r"[\W_]{1,40}".join(words))
                found = opening.search(self.text, offset + 1, offset + 20 * len(previous))
                offset = found.start() if found else offset
            yield Start(offset, passage.ordinal)
            last_line, previous = max((span.location.line or 0 for span in spans), default=0), text

    def _line(self, number: int) -> str:
        return self.text[self.line_starts[number - 1] : self.line_starts[number]] if number > 0 else ""


def texts_of(
    view: View, listed: Sequence[stored_text.Listed], selection: Selection, options: ReadOptions
) -> Iterator[DocumentText]:
    """Yield the text of each of these documents that has passages, without any that are not selected."""
    for batch in stored_text.in_batches([one for one in listed if one.chunks]):
        plain = [one for one in batch if one.original_id is not None and is_plain_text(one.format or "")]
        originals, own = stored_text.originals_of(view, plain), {}
        for one in plain:
            with suppress(ReadError):  # Its encoding is no longer set, but its passages were decoded.
                own[one.id] = _composed(without_controls(decode(originals[one.original_id], options)))
        rows = stored_text.chunk_rows(view, [one for one in batch if one.id not in own], selection)
        for one in batch:
            if one.id in own:
                yield DocumentText(view, one.doc_id, own[one.id])
            else:
                yield DocumentText(view, one.doc_id, *_joined(rows[one.id], is_put=one.source is None))


def _joined(rows: Sequence[AnyRow], *, is_put: bool) -> tuple[str, list[Start]]:
    parts: list[str] = []
    starts, length, previous, last_line = [], 0, "", 0
    for _, _, ordinal, stored, *encoded in rows:
        text = _composed(stored)
        spans = decode_spans(encoded[0]) if is_put else ()
        joint, repeated = "\n", _repeated_header(previous, text)
        if spans and (line := spans[0].location.line):
            body = text[spans[0].start :]
            shared = _overlap(previous, body, lines=last_line - line) if line <= last_line else 0
            # Text is cut inside a line at a space, if it has any.
            joint = "\n" * (line - last_line) or " " * (not shared and " " in previous)
            repeated, last_line = spans[0].start + shared, line + body.count("\n")
        elif (
            is_put
            and text[:_SHORTEST_OVERLAP] in previous
            and (shared := _overlap(previous, text)) >= _SHORTEST_OVERLAP
        ):
            joint, repeated = "", shared
        joint = joint if parts else ""
        starts.append(Start(length + len(joint), ordinal, repeated))
        parts.append(joint + text[repeated:])
        length, previous = length + len(parts[-1]), text
    return "".join(parts), starts


def _repeated_header(previous: str, text: str) -> int:
    """Return the length of the caption and header with which a passage continues a table."""
    head, found, _ = text.partition(_HEADER_END)
    return len(head + found) if found and head + found in previous else 0


def _overlap(previous: str, text: str, lines: int | None = None) -> int:
    """Return the length of a run of words that ends `previous` and starts `text`, with `lines` line breaks.

    Text that repeats itself has many such runs, so the longest within the default overlap goes first.
    """
    first = (text[:_SHORTEST_OVERLAP].split() or [text])[0]
    for reach in (DEFAULT_OVERLAP, _LONGEST_OVERLAP):
        at = max(len(previous) - min(reach, len(text)) - 1, 0)
        while (at := previous.find(first, at + 1)) > 0:
            run = previous[at:]
            fits = text.startswith(run) and lines in (None, run.count("\n"))
            if fits and not (_INSIDE_A_WORD.match(previous, at) or _INSIDE_A_WORD.match(text, len(run))):
                return len(run)
    return 0
