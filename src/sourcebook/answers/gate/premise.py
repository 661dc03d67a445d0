"""Chooses the parts of the passages that bear on a claim, and writes them out for the entailment model."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

import regex

from sourcebook.answers.gate.passages import Excerpt, Passage, Sentence
from sourcebook.backends.models.vectors import Embedder
from sourcebook.text.marks import current
from sourcebook.text.sentences import REFERS_BACK

# Only so many excerpts, those with most of the claim's words, are also compared with it by meaning.
CANDIDATES = 24
# How much an excerpt's words that no chosen excerpt has count, beside its likeness to the claim.
NEW_WORDS_WEIGHT = 2.0
NEIGHBOUR_BONUS = 0.1
LONGEST_EXCERPT_CHARS = 900
_ITEM_LABEL = regex.compile(r"`[^`]+`|[^:`]{1,40}(?=: )")
_YEAR = regex.compile(r"\d{4}")
_TOKEN = regex.compile(r"\w{1,10}|[^\w\s]")


@dataclass(frozen=True)
class Premise:
    """What the model reads of the passages."""

    excerpts: list[Excerpt]
    """The best match for the claim comes first."""
    text: str


def rank_excerpts(claim: Sentence, passages: Sequence[Passage], embedder: Embedder) -> dict[Excerpt, float]:
    """Return the likeliest excerpts in the order in which to read them, each with its likeness to the claim.

    After the best match come those that add the claim's other words, so that a claim drawn from two
    sentences gets both.
    """
    excerpts = [one for passage in passages for one in _without_other_entries(claim, passage)]
    shared = {one: claim.terms & one.terms for one in excerpts}
    holders = Counter(term for terms in shared.values() for term in terms)
    weights = {term: math.log(1 + len(excerpts) / holders.get(term, 1)) for term in claim.terms}
    total = math.fsum(weights.values()) or 1.0

    def share(terms: Iterable[str]) -> float:
        return math.fsum(weights[term] for term in terms) / total

    candidates = sorted(excerpts, key=lambda one: -share(shared[one]))[:CANDIDATES]
    texts = [one.text[:LONGEST_EXCERPT_CHARS] for one in candidates]
    vectors = embedder.embed_passages([claim.text, *texts])
    likeness: dict[Excerpt, float] = dict(zip(candidates, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    ranked: dict[Excerpt, float] = {}
    missing = set(claim.terms)

    def worth(one: Excerpt) -> float:
        adjoins = any(
            other.passage is one.passage and abs(other.position - one.position) == 1 for other in ranked
        )
        words = share(shared[one]) + NEW_WORDS_WEIGHT * share(shared[one] & missing)
        return (likeness[one] + words) / (
            2 if one.unit.kind in ("heading", "header") else 1
        ) + NEIGHBOUR_BONUS * adjoins

    while candidates:
        best = max(candidates, key=worth)
        candidates.remove(best)
        ranked[best] = likeness[best]
        missing -= shared[best]
    return ranked


def build_premise(claim: Sentence, ranked: Iterable[Excerpt], tokens: int) -> Premise:
    """Take excerpts in order while they fit in about so many tokens. The first is taken whatever its size."""
    chosen: dict[Excerpt, str] = {}
    for excerpt in ranked:
        if chosen and excerpt.unit.kind in ("heading", "header"):  # They come with what stands under them.
            continue
        more = chosen | {one: _as_prose(one, claim) for one in (excerpt, *_introductions(excerpt))}
        if not chosen or len(_TOKEN.findall(" ".join(more.values()))) <= tokens:
            chosen = more
    passages = list(dict.fromkeys(one.passage for one in chosen))
    in_order = sorted(chosen, key=lambda one: (passages.index(one.passage), one.position))
    parts = []
    for passage, excerpts in groupby(in_order, lambda one: one.passage):
        parts += [*_titles(passage), *(chosen[one] for one in excerpts)]
    return Premise(list(chosen), " ".join(parts))


def _without_other_entries(claim: Sentence, passage: Passage) -> list[Excerpt]:
    """If the claim names a table row or a labelled list item, leave out the others.

    The model readily gives an entry the property of a neighbour that it reads beside it.
    """
    labels = {one: label for one in passage.excerpts if (label := Sentence(_label(one))).terms}
    named = {one: label for one, label in labels.items() if label.terms <= claim.terms}
    kinds = {one.unit.kind for one in named}

    def is_meant(label: Sentence) -> bool:
        # "Service revenues" does not also name the row "Revenues".
        is_part = any(label.terms < other.terms for other in named.values())
        return not is_part or claim.text.casefold().count(label.text.casefold()) > 1

    others = {
        one for one in labels if one.unit.kind in kinds and not (one in named and is_meant(labels[one]))
    }
    return [one for one in passage.excerpts if one not in others]


def _label(excerpt: Excerpt) -> str:
    if excerpt.cells:
        return excerpt.cells[0]
    label = _ITEM_LABEL.match(excerpt.text) if excerpt.unit.kind == "item" else None
    return label[0] if label else ""


def _introductions(excerpt: Excerpt) -> list[Excerpt]:
    """Return what an excerpt cannot be read without: its heading, its lead-in, or what its "it" refers to."""
    before = excerpt.passage.excerpts[: excerpt.position][::-1]
    found = [one for one in before if one.unit.kind == "heading"][:1]
    if excerpt.unit.kind in ("item", "code"):
        found += [one for one in before if one.unit.plain == excerpt.unit.lead_in][:1]
    elif excerpt.unit.kind == "row":
        caption = next((one for one in before if one.unit.kind not in ("item", "row", "header")), None)
        if caption and (caption.text.endswith(":") or len(caption.text) < 80):
            found.append(caption)
    elif REFERS_BACK.match(excerpt.text):
        found += before[:1]
    return found


def _titles(passage: Passage) -> list[str]:
    path = passage.context.text[:LONGEST_EXCERPT_CHARS]
    return [f"{', '.join(dict.fromkeys(path.split(' > ')))}:"] if path else []


def _as_prose(excerpt: Excerpt, claim: Sentence) -> str:
    text = _row_as_prose(excerpt) if len(excerpt.cells) > 1 and excerpt.columns else excerpt.text
    if len(text) > LONGEST_EXCERPT_CHARS:
        starts = range(0, len(text) - LONGEST_EXCERPT_CHARS // 2, LONGEST_EXCERPT_CHARS // 2)
        windows = (text[start : start + LONGEST_EXCERPT_CHARS] for start in starts)
        text = max(windows, key=lambda window: len(Sentence(window).terms & claim.terms))
    if excerpt.unit.kind == "heading":
        return f"{text.rstrip(':')}:"
    if _follows_sublist(excerpt):  # Or the model would read it as one more item of the sublist.
        text = f"{current(excerpt.unit.lead_in)} {text}"
    return text if regex.search(r"[.!?:;,]\W?$", text) else f"{text}."


def _follows_sublist(excerpt: Excerpt) -> bool:
    items = [one.unit for one in excerpt.passage.excerpts[: excerpt.position] if one.unit.kind == "item"]
    lead_in = excerpt.unit.lead_in
    return bool(lead_in) and lead_in in {one.lead_in for one in items} and lead_in != items[-1].lead_in


def _row_as_prose(row: Excerpt) -> str:
    (kind, name), *others = zip_longest(row.columns, row.cells, fillvalue="")
    values = ", ".join(_cell_as_prose(column, cell) for column, cell in others if cell)
    # Above a row of years stands a caption such as "Year ended 31 December", and not what the rows are.
    is_by_year = any(_YEAR.fullmatch(column) for column in row.columns)
    return Sentence(f"{name}: {values}" if is_by_year else f"For {kind} {name}: {values}").text


def _cell_as_prose(column: str, cell: str) -> str:
    if _YEAR.fullmatch(column):
        return f"in {column} it was {cell}"
    return f"{column} is {cell}" if column else cell
