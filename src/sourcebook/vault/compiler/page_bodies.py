"""Writes the bodies of the source, concept, entity and index pages. Every claim is a pinned quotation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice

from sourcebook.vault.markdown.markup import cite, escape, link
from sourcebook.vault.markdown.outline import outline
from sourcebook.vault.records import Manifest, Page
from sourcebook.vault.topics.analysis import Analysis, Quote
from sourcebook.vault.topics.contradictions import SourcedQuote
from sourcebook.vault.topics.phrases import sentence_merit
from sourcebook.vault.topics.selection import WikiTopic

SUMMARY_QUOTES, OPENING_QUOTES = 3, 12
TOPIC_QUOTES, TOPIC_SOURCES = 12, 30
RELATED = 8
QUESTIONS = 3
MAIN_TOPICS = 30

_GROUPS = {
    "concept": "Concepts",
    "entity": "Entities",
    "source": "Sources",
    "module": "Code",
    "output": "Saved answers",
    "memory_task": "Tasks",
}


class PageBodies:
    def __init__(
        self,
        sources: Mapping[str, Manifest],
        analyses: Mapping[str, Analysis],
        topics: Sequence[WikiTopic],
        contradictions: Iterable[tuple[SourcedQuote, SourcedQuote]],
    ) -> None:
        self._analyses = analyses
        titles = defaultdict(list)
        for source in sources.values():
            titles[source.title].append(source)
        self.labels = {
            source.source_id: title if len(alike) == 1 else f"{title} ({source.doc_id})"
            for title, alike in titles.items()
            for source in alike
        }
        """Each source's title, followed by its id if two sources share the title."""
        self._links = {name: link(f"sources/{name}", label) for name, label in self.labels.items()}
        self._topic_links = {topic.key: link(topic.path, topic.label) for topic in topics}
        self._topics: dict[str, list[WikiTopic]] = defaultdict(list)
        mentions = ((weight, name, topic) for topic in topics for name, weight in topic.weights.items())
        for _, name, topic in sorted(mentions, key=lambda mention: -mention[0]):
            self._topics[name].append(topic)
        self._disputed: dict[str, list[str]] = defaultdict(list)
        for pair in contradictions:
            for ours, theirs in (pair, pair[::-1]):
                line = f"{self._links[theirs.source_id]} disagrees with {_quoted(ours.quote)}"
                self._disputed[ours.source_id].append(line)

    def source(self, source: Manifest) -> str:
        name, analysis = source.source_id, self._analyses[source.source_id]
        own = self._topics[name]
        main = [topic for topic in own if name in topic.nominators]
        quotes = analysis.quotes
        opening = sorted(
            range(len(quotes))[:OPENING_QUOTES], key=lambda n: n / 2 - sentence_merit(quotes[n].text)
        )
        summary = sorted(opening[:SUMMARY_QUOTES])
        chosen = list(summary)
        for topic in main:
            chosen += islice((n for _, n in analysis.phrases[topic.key].quotes if n not in chosen), 1)
        asked = [topic for topic in main if topic.label.casefold() not in source.title.casefold()]
        lead = f"From {escape(source.doc_id)}."
        if analysis.module and analysis.module.language:
            lead += f" See its {link(f'code/{name}', 'symbols and imports')}."
        sections = {
            "Summary": (_quoted(quotes[number]) for number in summary),
            "Concepts": (self._topic_links[topic.key] for topic in own if topic.kind == "concept"),
            "Entities": (self._topic_links[topic.key] for topic in own if topic.kind == "entity"),
            "Claims": (_quoted(quotes[n]) for n in sorted(chosen[SUMMARY_QUOTES:]) or summary),
            "Disputed": self._disputed[name],
            "Sections": (f"{escape(heading)} {cite(pin)}" for heading, pin in analysis.sections),
            "Questions": (
                escape(f"What does {source.title} say about {topic.label}?") for topic in asked[:QUESTIONS]
            ),
        }
        return outline(source.title, lead, sections)

    def topic(self, topic: WikiTopic) -> str:
        related: dict[str, float] = defaultdict(float)
        for name, weight in islice(topic.weights.items(), RELATED):
            for other in self._topics[name][: 2 * RELATED]:
                related[other.key] += weight * other.weights[name]
        related.pop(topic.key, None)
        count = len(topic.weights)
        lead = f"{topic.kind.capitalize()}, from {count} source{'s' * (count > 1)}."
        sections = {
            "Claims": self._claims(topic),
            "Related": (self._topic_links[k] for k in sorted(related, key=lambda k: -related[k])[:RELATED]),
            "Sources": (self._links[name] for name in islice(topic.weights, TOPIC_SOURCES)),
        }
        return outline(topic.label, lead, sections)

    def _claims(self, topic: WikiTopic) -> Iterator[str]:
        """Yield the most informative sentences about the topic, favouring sources that focus on it."""
        most = max(topic.weights.values())
        scored = [
            (score + 4 * weight / most - place / 2, name, self._analyses[name].quotes[number])
            for name, weight in islice(topic.weights.items(), TOPIC_SOURCES)
            for place, (score, number) in enumerate(self._analyses[name].phrases[topic.key].quotes)
        ]
        distinct: dict[str, tuple[str, Quote]] = {}
        for _, name, quote in sorted(scored, key=lambda one: -one[0]):
            distinct.setdefault(quote.text, (name, quote))
        for name, quote in islice(distinct.values(), TOPIC_QUOTES):
            yield f"“{escape(quote.text)}” ({self._links[name]}) {cite(quote.pin)}"


def index_body(pages: Sequence[Page]) -> str:
    """Return the body of the index. The topics in `pages` must be in order of importance."""
    by_kind = sorted(pages, key=lambda page: page.kind)
    kinds = {kind: list(group) for kind, group in groupby(by_kind, key=lambda page: page.kind)}
    sections = {}
    for kind in ("concept", "entity"):
        if len(kinds.get(kind, ())) > MAIN_TOPICS:
            sections[f"Main {_GROUPS[kind].lower()}"] = kinds[kind][:MAIN_TOPICS]
    for kind, heading in _GROUPS.items():
        sections[heading] = sorted(kinds.get(kind, ()), key=lambda page: (page.title.casefold(), page.path))
    lead = f"Compiled from the documents by Sourcebook. See also the {link('graph/report', 'graph report')}."
    listed = {heading: [link(page.path, page.title) for page in group] for heading, group in sections.items()}
    return outline("Index", lead, listed)


def _quoted(quote: Quote) -> str:
    return f"“{escape(quote.text)}” {cite(quote.pin)}"
