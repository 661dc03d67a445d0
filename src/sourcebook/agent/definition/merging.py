"""Combines two edits of one text, line by line."""

from collections.abc import Iterator
from difflib import SequenceMatcher

YOURS, BETWEEN, THEIRS = "<<<<<<< your edit\n", "=======\n", ">>>>>>> on the disk\n"


def merged(base: str, yours: str, theirs: str) -> str:
    """Return `base` with both edits. Where they overlap, both versions stand between markers, as in Git."""
    original, *edits = ([f"{line}\n" for line in text.splitlines()] for text in (base, yours, theirs))
    return "".join(line for stretch in _stretches(original, *edits) for line in _combined(*stretch))


def _stretches(base: list[str], yours: list[str], theirs: list[str]) -> Iterator[list[list[str]]]:
    """Cut the three texts after each line that both edits kept, and before it."""
    in_yours, in_theirs = _kept_lines(base, yours), _kept_lines(base, theirs)
    texts, starts = (base, yours, theirs), (0, 0, 0)
    for at in sorted(in_yours.keys() & in_theirs.keys()):
        ends = at, in_yours[at], in_theirs[at]
        yield [text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)]
        yield [[base[at]]] * 3
        starts = at + 1, in_yours[at] + 1, in_theirs[at] + 1
    yield [text[start:] for text, start in zip(texts, starts, strict=True)]


def _kept_lines(base: list[str], edit: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, base, edit).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _combined(base: list[str], yours: list[str], theirs: list[str]) -> list[str]:
    if theirs in (base, yours):
        return yours
    return theirs if yours == base else [YOURS, *yours, BETWEEN, *theirs, THEIRS]
