"""Writes the bodies of the source, concept, entity and index pages. Every claim is a pinned quotation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice

from sourcebook.vault.markdown.markup import cite, escape, link
from sourcebook.vault.markdown.outline import bullets, outline, titled
from sourcebook.vault.markdown.quotations import Quote, quoted
from sourcebook.vault.records import Manifest, Page
from sourcebook.vault.topics.analysis import CLAIM_CHARS, Analysis
from sourcebook.vault.topics.contradictions import SourcedQuote
from sourcebook.vault.topics.selection import Place, WikiTopic

SUMMARY_QUOTES, SOURCE_QUOTES, SUMMARY_ROWS = 2, 60, 30
CLAIMS, RELATED, QUESTIONS = 8, 8, 3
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
        self._topics: dict[str, list[WikiTopic]] = defaultdict(list)
        self._shown_on: dict[Place, list[WikiTopic]] = defaultdict(list)
        self._homes: dict[Place, WikiTopic] = {}
        for topic in topics:
            for name in topic.source_ids:
                self._topics[name].append(topic)
            for place in topic.places:
                self._shown_on[place].append(topic)
            self._homes |= dict.fromkeys(topic.sections, topic)
        self._disputed: dict[str, list[str]] = defaultdict(list)
        for pair in contradictions:
            for ours, theirs in (pair, pair[::-1]):
                claim = _claim(ours.quote.text, ours.quote.pin)
                line = f"{self._links[theirs.source_id]} disagrees with {claim}"
                self._disputed[ours.source_id].append(line)

    def source(self, source: Manifest) -> str:
        """A source's page quotes what no topic's page has under a heading of its own."""
        name, analysis = source.source_id, self._analyses[source.source_id]
        places = [Place(name, number) for number in range(len(analysis.quotes))]
        opening = next((list(run) for _, run in groupby(places, lambda one: self._quote(one).headings)), [])
        summary = opening[: SUMMARY_ROWS if opening and analysis.quotes[0].cells else SUMMARY_QUOTES]
        # A table stays whole, though some of its rows have pages of their own.
        left = {self._quote(place).pin for place in places if place not in self._homes}
        rest = [place for place in places[len(summary) :] if self._quote(place).pin in left]
        own = self._topics[name]
        asked = (t for t in dict.fromkeys(map(self._homes.get, places)) if t and name not in t.titled)
        lead = f"From {escape(source.doc_id)}."
        if analysis.module and analysis.module.language:
            lead, rest = f"{lead} See its {link(f'code/{name}', 'symbols and imports')}.", []
        further = {
            self._quote(place).headings[:1]: self._quote(place).pin for place in rest[:SOURCE_QUOTES:-1]
        }
        sections = {
            "Summary": self._sections(summary, "###", is_attributed=False),
            "Sections": self._sections(rest[: SOURCE_QUOTES + 1], "###", is_attributed=False),
            "Further sections": bullets(
                f"{escape(''.join(heading) or source.title)} {cite(pin)}"
                for heading, pin in islice(reversed(further.items()), SOURCE_QUOTES)
            ),
            "Claims": bullets(islice(self._claims(places, summary), CLAIMS)),
            "Disputed": bullets(self._disputed[name]),
            "Concepts": bullets(_link(topic) for topic in own if topic.kind == "concept"),
            "Entities": bullets(_link(topic) for topic in own if topic.kind == "entity"),
            "Questions": bullets(
                link(topic.path, f"What does {source.title} say about {topic.label}?")
                for topic in islice(asked, QUESTIONS)
            ),
        }
        return titled(source.title, lead, sections)

    def _claims(self, places: list[Place], summary: list[Place]) -> Iterator[str]:
        """Yield the opening paragraph of each section that is on a topic's page, or else of the source."""
        firsts = (next(run) for _, run in groupby(places, lambda place: self._quote(place).headings))
        for place in [one for one in firsts if one in self._homes and one not in summary] or summary[:1]:
            quote = self._quote(place)
            if not quote.cells and "\n" not in quote.markdown and len(quote.text) <= CLAIM_CHARS:
                heading = f"{escape(quote.headings[-1])}: " if quote.headings else ""
                yield heading + _claim(quote.text, quote.pin)

    def topic(self, topic: WikiTopic, prose: str = "") -> str:
        """A topic's page has the sections about it, and then what other sections say of it."""
        related = Counter(other for place in topic.places for other in self._shown_on[place])
        related.update(other for name in sorted(topic.titled) for other in self._topics[name])
        del related[topic]
        main = self._sections(topic.sections or topic.mentions, "##", topic=topic)
        sections = {
            "Elsewhere": self._sections(sorted(topic.mentions), "###") if topic.sections else "",
            "Related": bullets(_link(other) for other, _ in related.most_common(RELATED)),
            "Sources": bullets(self._links[name] for name in topic.source_ids),
        }
        return titled(topic.label, f"{prose}\n\n{main}".strip(), sections)

    def _sections(
        self,
        places: Sequence[Place],
        level: str,
        *,
        topic: WikiTopic | None = None,
        is_attributed: bool = True,
    ) -> str:
        """Quote the places, each under its headings. Its source's title says whose `Schedule` it is."""
        parts: list[str] = []
        for (name, headings), run in groupby(places, lambda one: (one.source_id, self._quote(one).headings)):
            is_own = not is_attributed or (topic and name in topic.titled and name == places[0].source_id)
            heading = " › ".join(headings if is_own else (self.labels[name], *headings))
            if heading and not (topic and heading == topic.label and not parts):
                parts.append(f"{level} {escape(heading)}")
            parts.append(quoted(map(self._quote, run), self._links[name] if is_attributed else ""))
        return "\n\n".join(parts)

    def _quote(self, place: Place) -> Quote:
        return self._analyses[place.source_id].quotes[place.number]


def index_body(pages: Sequence[Page]) -> str:
    """Return the body of the index. A long one opens with the topics that the most sources have."""
    by_kind = sorted(pages, key=lambda page: (page.kind, -len(page.source_ids), page.path))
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


def _link(topic: WikiTopic) -> str:
    return link(topic.path, topic.label)


def _claim(text: str, pin: str) -> str:
    return f"“{escape(text)}” {cite(pin)}"
