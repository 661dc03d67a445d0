"""Finds sentences of different sources that say different things about one subject. It needs no model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from sourcebook.answers.gate.quantities import Quantity, find_quantities, unmatched
from sourcebook.vault.topics.analysis import Analysis, Quote
from sourcebook.vault.topics.frames import days_in, is_denial

MAX_VARIANTS = 3
"""A statement with more variants than this is a template, filled in for a different subject each time."""
MAX_HOLDERS = 40
"""A term of more sentences with figures than this does not bring two together."""

_FIGURE = re.compile(r"\d")
_BEFORE_A_LABEL = re.compile(
    r"(?:\b[A-Z]\w*|\b(?:version|release|section|chapter|page|step|level)s?) \(?$|\[$"
)


class Claim(NamedTuple):
    source_id: str
    quote: Quote


def find_contradictions(analyses: Mapping[str, Analysis]) -> list[tuple[Claim, Claim]]:
    claims = [Claim(name, quote) for name, one in analyses.items() for quote in one.quotes if quote.frame]
    pairs = dict.fromkeys([*_same_wording(claims), *_near_wording(claims)])
    found = [
        (a, b)
        for a, b in pairs
        if a.source_id != b.source_id and _differ(a.quote, b.quote) and not _are_cases(a, b, analyses)
    ]
    groups = nx.connected_components(nx.Graph([(a.quote.text, b.quote.text) for a, b in found]))
    templates = {text for group in groups if len(group) > MAX_VARIANTS for text in group}
    return sorted(pair for pair in found if pair[0].quote.text not in templates)


def _same_wording(claims: list[Claim]) -> Iterator[tuple[Claim, Claim]]:
    alike = defaultdict(list)
    for claim in claims:
        alike[claim.quote.frame].append(claim)
    for group in alike.values():
        if 1 < len(group) <= MAX_HOLDERS:
            yield from combinations(group, 2)


def _near_wording(claims: list[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Sentences with figures, of which one has all the terms of the other, and few more."""
    figured = [claim for claim in claims if _FIGURE.search(claim.quote.text)]
    terms = [set(claim.quote.frame.split()) for claim in figured]
    holders = defaultdict(list)
    for at, own in enumerate(terms):
        for term in own:
            holders[term].append(at)
    for at, own in enumerate(terms):
        rarest = min((holders[term] for term in own), key=len)
        for other in rarest if len(rarest) <= MAX_HOLDERS else ():
            if own < terms[other] and len(own) >= 0.6 * len(terms[other]):
                yield figured[min(at, other)], figured[max(at, other)]


def _differ(one: Quote, other: Quote) -> bool:
    if one.text == other.text:
        return False
    ours, theirs = (_figures(quote.text) for quote in (one, other))
    only_ours, only_theirs = unmatched(ours, theirs), unmatched(theirs, ours)
    if is_denial(one.text) != is_denial(other.text):
        return one.frame == other.frame and not only_ours and not only_theirs
    days = days_in(one.text), days_in(other.text)
    if all(days) and days[0].isdisjoint(days[1]):
        return True
    # Where two figures differ, one of them says which case is meant: "In 2022 we had 500 staff".
    if len(only_ours) != 1 or len(only_theirs) != 1:
        return False
    [a], [b] = only_ours, only_theirs
    return a.comparable_to(b) and not _is_label(a, one.text) and not _is_label(b, other.text)


def _is_label(figure: Quantity, text: str) -> bool:
    """Whether it names something, as in `Section 4`, and measures nothing."""
    return not figure.measure and bool(_BEFORE_A_LABEL.search(text, 0, figure.start))


def _figures(text: str) -> list[Quantity]:
    return [quantity for quantity in find_quantities(text) if not quantity.is_article]


def _are_cases(one: Claim, other: Claim, analyses: Mapping[str, Analysis]) -> bool:
    """A source that says both things is describing two cases."""
    return any(
        quote.text == theirs.quote.text
        for ours, theirs in ((one, other), (other, one))
        for quote in analyses[ours.source_id].quotes
    )
