"""Finds sentences in different sources that contradict each other. It needs no model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from sourcebook.text.contradictions import compare_statements
from sourcebook.vault.topics.analysis import Analysis, Claim

MAX_VARIANTS = 3
"""A statement with more variants than this is a template, filled in for a different subject each time."""
MAX_SENTENCES_PER_TERM = 40
"""A term or frame that occurs in more sentences than this is too common to pair them."""

_FIGURE = re.compile(r"\d")


class SourcedQuote(NamedTuple):
    source_id: str
    quote: Claim


def find_contradictions(analyses: Mapping[str, Analysis]) -> list[tuple[SourcedQuote, SourcedQuote]]:
    claims = [SourcedQuote(name, claim) for name, analysis in analyses.items() for claim in analysis.claims]
    pairs = dict.fromkeys([*_same_wording(claims), *_near_wording(claims)])
    found = [
        (a, b)
        for a, b in pairs
        if a.source_id != b.source_id
        and compare_statements(a.quote.text, b.quote.text) == "contradictory"
        and not _are_cases(a, b, analyses)
    ]
    groups = nx.connected_components(nx.Graph([(a.quote.text, b.quote.text) for a, b in found]))
    templates = {text for group in groups if len(group) > MAX_VARIANTS for text in group}
    return sorted(pair for pair in found if pair[0].quote.text not in templates)


def _same_wording(claims: list[SourcedQuote]) -> Iterator[tuple[SourcedQuote, SourcedQuote]]:
    alike = defaultdict(list)
    for claim in claims:
        alike[claim.quote.frame].append(claim)
    for group in alike.values():
        if 1 < len(group) <= MAX_SENTENCES_PER_TERM:
            yield from combinations(group, 2)


def _near_wording(claims: list[SourcedQuote]) -> Iterator[tuple[SourcedQuote, SourcedQuote]]:
    """Pair sentences with figures where one has all the terms of the other and only a few more."""
    figured = [claim for claim in claims if _FIGURE.search(claim.quote.text)]
    postings = defaultdict(list)
    for at, claim in enumerate(figured):
        for term in set(claim.quote.frame.split()):
            postings[term].append(at)
    for at, claim in enumerate(figured):
        own = set(claim.quote.frame.split())
        rarest = min(map(postings.__getitem__, own), key=len)
        for other in rarest if len(rarest) <= MAX_SENTENCES_PER_TERM else ():
            theirs = figured[other].quote.frame
            is_longer = len(theirs) > len(claim.quote.frame)
            if is_longer and own < (terms := set(theirs.split())) and len(own) >= 0.6 * len(terms):
                yield figured[min(at, other)], figured[max(at, other)]


def _are_cases(one: SourcedQuote, other: SourcedQuote, analyses: Mapping[str, Analysis]) -> bool:
    """Return whether one source makes both statements, in which case they describe two different cases."""
    return any(
        quote.text == theirs.quote.text
        for ours, theirs in ((one, other), (other, one))
        for quote in analyses[ours.source_id].claims
    )
