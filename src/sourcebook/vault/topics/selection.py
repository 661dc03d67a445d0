"""Decides which phrases get a page, by weighing each source's phrases against the whole corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import Literal

from sourcebook.vault.names import slug, unique
from sourcebook.vault.topics.analysis import Analysis
from sourcebook.vault.topics.phrases import IN_TITLE, Phrase
from sourcebook.vault.topics.vocabulary import GENERIC

MIN_NOMINATED = 3
TOPIC_LIMIT_FACTOR = 5
"""The limit on topics is this times the square root of the sentence count, as vocabulary grows so."""
MAX_SOURCES = 8
"""How many sources a topic lists, besides those that are mainly about it."""
WHOLE_SHARE = 0.25
"""A phrase that stands alone less often than this is a verb, a modifier or a fragment."""
NAMED_SHARE = 0.8
INSIDE_SHARE = 0.85

Kind = Literal["concept", "entity"]


@dataclass(slots=True)
class WikiTopic:
    key: str
    kind: Kind
    label: str
    mentions: int
    weights: dict[str, float]
    """How much each of its sources is about it, highest first."""
    score: float = 0.0
    nominators: set[str] = field(default_factory=set)
    slug: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.slug}"

    @property
    def path(self) -> str:
        return f"{'concepts' if self.kind == 'concept' else 'entities'}/{self.slug}.md"


def choose_topics(analyses: Mapping[str, Analysis]) -> list[WikiTopic]:
    """Return the topics, most important first. Each source nominates those that distinguish it."""
    uses: dict[str, dict[str, Phrase]] = defaultdict(dict)
    for source_id, analysis in analyses.items():
        for key, phrase in analysis.phrases.items():
            uses[key][source_id] = phrase
    sentences = sum(len(analysis.quotes) for analysis in analyses.values())
    needed = max(1, round(math.log10(sentences + 1) * 1.5 - 1.5))
    corpus = float(f"{len(analyses):.2g}")  # Rounded, so that one more document shifts no other's weights.
    in_lower_case = Counter(chain.from_iterable(one.lower_words.split() for one in analyses.values()))
    topics = {
        key: topic
        for key, used in uses.items()
        if (topic := _topic(key, used, needed, corpus)) and not _is_plain_word(topic, in_lower_case)
    }
    for key in _fragments(topics):
        del topics[key]
    for source_id, analysis in analyses.items():
        own = sorted(
            (topics[k] for k in analysis.phrases if k in topics), key=lambda t: -t.weights[source_id]
        )
        room = MIN_NOMINATED + int(math.sqrt(len(analysis.quotes)) / 3 + len(analysis.quotes) / 100)
        for kind in ("concept", "entity"):
            for topic in [topic for topic in own if topic.kind == kind][:room]:
                topic.nominators.add(source_id)
                topic.score += topic.weights[source_id]
    ranked = sorted(topics.values(), key=lambda topic: (-round(topic.score, 6), topic.key))
    chosen = [topic for topic in ranked if topic.nominators][: int(TOPIC_LIMIT_FACTOR * math.sqrt(sentences))]
    taken: dict[Kind, set[str]] = defaultdict(set)
    for topic in sorted(chosen, key=lambda topic: (len(topic.label), topic.key)):
        by_weight = sorted(topic.weights.items(), key=lambda one: -one[1])
        topic.weights = {
            s: w for at, (s, w) in enumerate(by_weight) if at < MAX_SOURCES or s in topic.nominators
        }
        topic.slug = unique(slug(topic.label), taken[topic.kind].__contains__)
        taken[topic.kind].add(topic.slug)
    return chosen


def _fragments(topics: Mapping[str, WikiTopic]) -> set[str]:
    """Return the keys of the topics that rarely occur outside one longer topic."""
    found = set()
    for topic in topics.values():
        parts = topic.key.split()
        for first, last in combinations(range(len(parts) + 1), 2):
            inner = topics.get(" ".join(parts[first:last]), topic)
            if inner is not topic and inner.mentions > 1 and topic.mentions >= INSIDE_SHARE * inner.mentions:
                found.add(inner.key)
    return found


def _is_plain_word(topic: WikiTopic, in_lower_case: Counter[str]) -> bool:
    """Return whether an entity is a common word that happened to be capitalised, as in `the Data team`."""
    is_capitalised = topic.kind == "entity" and topic.label.istitle()
    return is_capitalised and 2 * in_lower_case[topic.label.lower()] >= len(topic.weights)


def _topic(key: str, used: dict[str, Phrase], needed: int, corpus: float) -> WikiTopic | None:
    """Return the phrase as a topic if it qualifies.

    `needed` is how often it must stand alone or in a heading.
    """
    if sum(phrase.whole + phrase.placed for phrase in used.values()) < needed - 1:
        return None
    _, mentions, wholes, named, lower, placed, *_ = zip(*used.values(), strict=True)
    whole, parts = sum(wholes), key.split()
    if whole < WHOLE_SHARE * sum(mentions) or GENERIC.issuperset(parts):
        return None
    labels = Counter[str]()
    for phrase in used.values():
        labels[phrase.label] += phrase.mentions
    # `COPY` is a name even where `copy` is a word too.
    share = NAMED_SHARE / (1 + max(labels, key=labels.__getitem__).isupper())
    is_name = sum(named) > share * (sum(named) + sum(lower)) and 2 * sum(named) >= min(needed, 2)
    # An everyday word is a concept only where it heads something; in a large corpus, a whole document.
    if not is_name and len(parts) == 1 and max(placed) < (IN_TITLE if corpus > 100 else needed > 1):
        return None
    if whole + sum(placed) < (needed if any(placed) else 2 * needed - 1) - 2 * (is_name and needed < 4):
        return None
    if not is_name and whole + sum(placed) < 2 and len(parts) != 2:
        return None
    label = max(labels, key=lambda form: (form.islower() != is_name, labels[form]))
    rarity = math.log(1 + corpus / len(used))
    weights = {source_id: phrase.weight * rarity for source_id, phrase in used.items()}
    return WikiTopic(key, "entity" if is_name else "concept", label, sum(mentions), weights)
