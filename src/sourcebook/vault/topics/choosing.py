"""Decides which phrases get a page, by weighing each source's phrases against the whole corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sourcebook.vault.names import slug, unique
from sourcebook.vault.topics.analysis import Analysis
from sourcebook.vault.topics.phrases import IN_TITLE, Phrase
from sourcebook.vault.topics.vocabulary import GENERIC

MIN_NOMINATED = 3
MAX_SOURCES = 12
"""Of a topic, beyond those that are mainly about it."""
WHOLE_SHARE = 0.25
"""A phrase that stands by itself more seldom than this is a verb, a modifier or a fragment."""
NAMED_SHARE = 0.8

Kind = Literal["concept", "entity"]


@dataclass(slots=True)
class Topic:
    key: str
    kind: Kind
    label: str
    weights: dict[str, float]
    """How much each of its sources is about it, the most first."""
    score: float = 0.0
    nominators: set[str] = field(default_factory=set)
    slug: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.slug}"

    @property
    def path(self) -> str:
        return f"{'concepts' if self.kind == 'concept' else 'entities'}/{self.slug}.md"


def choose_topics(analyses: Mapping[str, Analysis]) -> list[Topic]:
    """Each source nominates the concepts and the entities that set it apart. The most important first."""
    uses: dict[str, dict[str, Phrase]] = defaultdict(dict)
    for source_id, analysis in analyses.items():
        for key, phrase in analysis.phrases.items():
            uses[key][source_id] = phrase
    sentences = sum(len(analysis.quotes) for analysis in analyses.values())
    needed = max(1, round(math.log10(sentences + 1) * 1.5 - 1.5))
    topics = {key: topic for key, used in uses.items() if (topic := _topic(key, used, needed, len(analyses)))}
    for source_id, analysis in analyses.items():
        own = sorted(
            (topics[k] for k in analysis.phrases if k in topics), key=lambda t: -t.weights[source_id]
        )
        room = MIN_NOMINATED + int(math.sqrt(len(analysis.quotes)) / 3 + len(analysis.quotes) / 100)
        for kind in ("concept", "entity"):
            for topic in [topic for topic in own if topic.kind == kind][:room]:
                topic.nominators.add(source_id)
                topic.score += topic.weights[source_id]
    chosen = [topic for topic in topics.values() if topic.nominators]
    taken = set[tuple[str, str]]()
    for topic in sorted(chosen, key=lambda topic: (len(topic.label), topic.key)):
        ranked = sorted(topic.weights.items(), key=lambda one: -one[1])
        topic.weights = {
            s: w for at, (s, w) in enumerate(ranked) if at < MAX_SOURCES or s in topic.nominators
        }
        topic.slug = unique(slug(topic.label), lambda name, kind=topic.kind: (kind, name) in taken)  # type: ignore[misc]
        taken.add((topic.kind, topic.slug))
    return sorted(chosen, key=lambda topic: (-round(topic.score, 6), topic.key))


def _topic(key: str, used: dict[str, Phrase], needed: int, corpus: int) -> Topic | None:
    """`needed` is how often a phrase must stand by itself. A heading counts for it too."""
    _, mentions, wholes, named, lower, placed, *_ = zip(*used.values(), strict=True)
    whole, parts = sum(wholes), key.split()
    if whole + sum(placed) < needed or whole < WHOLE_SHARE * sum(mentions) or GENERIC.issuperset(parts):
        return None
    is_name = sum(named) > NAMED_SHARE * (sum(named) + sum(lower)) and 2 * sum(named) >= min(needed, 2)
    # An everyday word is a concept only where it heads something; in a large corpus, a whole document.
    if not is_name and len(parts) == 1 and max(placed) < (IN_TITLE if corpus > 100 else needed > 1):
        return None
    if not is_name and not any(placed) and whole < 2 * needed - 1:
        return None
    labels = Counter[str]()
    for phrase in used.values():
        labels[phrase.label] += phrase.mentions
    label = max(labels, key=lambda form: (not is_name and not form[0].isupper(), labels[form]))
    rarity = math.log(1 + corpus / len(used))
    weights = {source_id: phrase.weight * rarity for source_id, phrase in used.items()}
    return Topic(key, "entity" if is_name else "concept", label, weights)
