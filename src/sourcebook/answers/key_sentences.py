"""Summarises passages by quoting those of their excerpts that stand best for the whole."""

from itertools import groupby

from sourcebook.answers.extractive.quotations import Quotation, cut_to, length_of, quotations
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.answers.relevance.candidates import READ_CHARS, Piece
from sourcebook.answers.relevance.excerpts import excerpts
from sourcebook.backends.models.registry import Models
from sourcebook.backends.store.rows import Passage
from sourcebook.text.terms import words

PASSAGES_READ = 40
"""Of a longer document, the opening and about so many passages are read, at even distances."""
LARGEST_SHARE = 0.6
"""No one excerpt may take more of the room."""
OPENING_BONUS = 0.15
"""Added to the cosine for opening a section: writers put the point first."""
LEAD_BONUS, LEAD_EXCERPTS = 0.3, 4
"""Added for opening the document, and halved every so many excerpts from there."""
FEWEST_WORDS = 4
"""An excerpt with less prose, such as a stray figure or a block of settings, says nothing on its own."""
REPEAT_PENALTY = 0.5
"""The weight of an excerpt's likeness to the nearest one that is already chosen."""
SECTION_PENALTY = 0.2
"""Subtracted for each excerpt that is already chosen from the same section."""


def key_sentences(models: Models, passages: list[Passage], room: int) -> list[Quotation]:
    """Return quotations that fit in `room` characters, in reading order."""
    step = -(-len(passages) // PASSAGES_READ)
    read = [one for at, one in enumerate(passages) if at < LEAD_EXCERPTS or not at % step]
    blocks = [block for passage in read for block in _blocks(passage)]
    blocks = list(filter(_says_something, blocks)) or blocks
    whole = quotations(piece for block in blocks for piece in block)
    short = [block for block in blocks if length_of(quotations(block)) <= LARGEST_SHARE * room]
    if length_of(whole) <= room or not short:
        return cut_to(room, whole)[0]
    texts = [" ".join(piece.excerpt.plain for piece in block)[:READ_CHARS] for block in short]
    vectors = models.likeness().embed_passages(texts)
    sections = [(block[0].passage.chunk.headings, block[0].excerpt.heading) for block in short]
    centre = vectors.mean(axis=0)
    worth = vectors @ centre / float(centre @ centre) ** 0.5
    for at, section in enumerate(sections):
        worth[at] += OPENING_BONUS * (section not in sections[:at]) + LEAD_BONUS / 2 ** (at / LEAD_EXCERPTS)
    chosen: list[int] = []

    def gain(at: int) -> float:
        nearest = max((float(vectors[at] @ vectors[other]) for other in chosen), default=0.0)
        neighbours = sum(sections[other] == sections[at] for other in chosen)
        return float(worth[at]) - REPEAT_PENALTY * nearest - SECTION_PENALTY * neighbours

    def quoted(places: list[int]) -> list[Quotation]:
        return quotations(piece for at in sorted(places) for piece in short[at])

    left = list(range(len(short)))
    while left := [at for at in left if at not in chosen and length_of(quoted([*chosen, at])) <= room]:
        best = max(left, key=gain)
        if chosen and gain(best) <= 0:
            break
        chosen.append(best)
    return quoted(chosen)


def _says_something(block: list[Piece]) -> bool:
    passage, first = block[0]
    if passage.ordinal and not first.start and passage.chunk.text[0].islower():
        return False  # The end of a sentence from the page before.
    prose = (unit.plain for piece in block for unit in piece.excerpt.units if unit.kind != "code")
    return len(words(" ".join(prose))) >= FEWEST_WORDS


def _blocks(passage: Passage) -> list[list[Piece]]:
    """Return each excerpt that may be quoted. A table's rows stay together: one alone is no summary."""
    text = passage.chunk.text
    screened = without_instructions(text)
    pieces = [
        Piece(passage, one)
        for one in excerpts(text)
        if screened[one.start : one.end] == text[one.start : one.end] and one.units[-1].kind != "heading"
    ]
    runs = groupby(pieces, key=lambda piece: piece.excerpt.units[0].block if piece.excerpt.is_row else piece)
    return [list(run) for _, run in runs]
