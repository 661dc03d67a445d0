"""Leaves out ruby, the small phonetic guide over Japanese and Chinese words, which would break them up."""

import re
from bisect import bisect_left
from statistics import median

from sourcebook.readers.pdf.characters import Characters

LARGEST = 0.65
NEAR = 0.4
"""Ruby's height, and its distance from the word under it, as shares of that word's height."""

PHONETIC = re.compile("[\u3041-\u30ff\u3105-\u312f]")
_BASE = re.compile("[\u3005\u3400-\u9fff]")


def drop_ruby(characters: Characters) -> None:
    text = characters.text
    places = [found.start() for found in _BASE.finditer(text)]
    if not places:
        return
    direction = int(median(characters.face(at)[0] for at in places[:: len(places) // 9 + 1]))
    bases = sorted((characters.extent(at, direction) for at in places), key=lambda extent: extent[2])
    tops = [top for _, _, top, _ in bases]

    def is_ruby(at: int) -> bool:
        left, right, top, bottom = characters.extent(at, direction)
        height = bottom - top
        under = bases[bisect_left(tops, top + height / 4) : bisect_left(tops, bottom + height)]
        return any(
            height < LARGEST * (size := foot - head)
            and abs(head - bottom) < NEAR * size
            and start - size < left < right < end + size
            for start, end, head, foot in under
        )

    letters = list(text)
    for found in PHONETIC.finditer(text):
        if is_ruby(found.start()):
            letters[found.start()] = "\0"
    # The line breaks that PDFium puts around ruby go with it, where the line runs on.
    dropped: set[int] = set()
    for found in re.finditer(r"\s*\0[\s\0]*", "".join(letters)):
        start, end = found.span()
        inside = start > 0 and end < len(text)
        runs_on = inside and _follows(characters, start - 1, end, direction)
        dropped.update(range(start, end) if runs_on else range(start + 1, end))
        letters[start] = "\0"
    characters.rearrange(
        [None if letters[at] == "\0" else at for at in range(len(text)) if at not in dropped]
    )


def _follows(characters: Characters, one: int, other: int, direction: int) -> bool:
    _, right, top, bottom = characters.extent(one, direction)
    left, _, _, foot = characters.extent(other, direction)
    return max(abs(foot - bottom) / NEAR, abs(left - right)) < bottom - top
