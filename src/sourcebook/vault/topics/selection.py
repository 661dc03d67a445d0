"""Chooses the topics, and the quotations on each one's page.

A topic depends only on the passages that name it, so a change to any other passage leaves its page alone.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, dropwhile, groupby, zip_longest
from typing import Literal, NamedTuple

from sourcebook.text.cells import amounts_in
from sourcebook.vault.graph.records import Node
from sourcebook.vault.markdown.quotations import Quote
from sourcebook.vault.names import slug, unique
from sourcebook.vault.topics.analysis import Analysis
from sourcebook.vault.topics.subjects import MAX_WORDS, can_be_topic, subjects_of
from sourcebook.vault.topics.vocabulary import key_of

MAX_SECTION_QUOTES, MAX_MENTIONS, MAX_JUDGED = 40, 12, 6
TOPICS_PER_QUOTE = 3
"""With its source's page, a changed figure rewrites at most four pages."""
FORM_SOURCES = 3
"""A heading that this many sources have, over text that seldom uses its words, is part of a form."""
MIN_COMPARED_ROWS = 5

Judge = Callable[[str, Sequence[str]], list[bool]]
"""Says of each text whether it bears on a topic."""


class Place(NamedTuple):
    source_id: str
    number: int
    """The quote's position in its source."""


@dataclass(slots=True, eq=False)
class WikiTopic:
    key: str
    label: str
    kind: Literal["concept", "entity"]
    sections: list[Place] = field(default_factory=list)
    """What stands under a title or heading that names it, and the rows that it opens."""
    mentions: list[Place] = field(default_factory=list)
    titled: set[str] = field(default_factory=set)
    """The sources whose title names it."""
    is_described: bool = False
    """Whether it is the subject of a sentence."""
    dominates_a_sheet: bool = False
    slug: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.slug}"

    @property
    def path(self) -> str:
        return f"{'concepts' if self.kind == 'concept' else 'entities'}/{self.slug}.md"

    @property
    def places(self) -> list[Place]:
        return self.sections + self.mentions

    @property
    def source_ids(self) -> list[str]:
        return sorted({place.source_id for place in self.places})


def choose_topics(
    analyses: Mapping[str, Analysis], judge: Judge | None, earlier: Iterable[Node] = ()
) -> list[WikiTopic]:
    """Return the topics in order of their keys. One that is among the `earlier` nodes keeps its address.

    Without a judge, a doubtful mention is left out.
    """
    topics = _Selection(analyses).choose(judge)
    known = {_merged(key_of(node.label)): node for node in earlier if node.type in ("concept", "entity")}
    taken: set[str] = set()
    for topic in sorted(topics, key=lambda topic: _merged(topic.key) not in known):
        name = slug(topic.label)
        if node := known.get(_merged(topic.key)):
            topic.kind, name = "concept" if node.type == "concept" else "entity", node.id.partition(":")[2]
        topic.slug = unique(name, taken.__contains__)
        taken.add(topic.slug)
    return topics


def _merged(key: str) -> str:
    """`StatefulSet` and `stateful set` are one topic."""
    return key.replace(" ", "")


class _Selection:
    def __init__(self, analyses: Mapping[str, Analysis]) -> None:
        self._analyses = {name: one for name, one in sorted(analyses.items()) if any(one.words)}
        self._topics: dict[str, WikiTopic] = {}
        self._spelled_out = {k: v for one in self._analyses.values() for k, v in one.abbreviations.items()}
        self._names = {label for one in self._analyses.values() for label in one.names}
        self._depths: dict[tuple[str, Place], int] = {}
        """How deep the heading is that puts a place under a topic. A title is at 0."""

    def choose(self, judge: Judge | None) -> list[WikiTopic]:
        for name, analysis in self._analyses.items():
            self._add_headings(name, analysis)
        self._drop_form_headings()
        for name, analysis in self._analyses.items():
            self._add_names(name, analysis)
        self._find_mentions()
        topics = [topic for _, topic in sorted(self._topics.items()) if self._has_support(topic)]
        for topic in topics:
            self._settle_mentions(topic, judge)
        topics = list(filter(self._has_support, topics))
        self._share_out(topics)
        return list(filter(self._has_support, topics))

    def _quote(self, place: Place) -> Quote:
        return self._analyses[place.source_id].quotes[place.number]

    def _topic(self, label: str, kind: Literal["concept", "entity"]) -> WikiTopic:
        key = self._spelled_out.get(key := key_of(label), key)
        shown = label[0].upper() + label[1:] if kind == "concept" and label.islower() else label
        return self._topics.setdefault(_merged(key), WikiTopic(key, shown, kind))

    def _put_under(self, topic: WikiTopic, place: Place, depth: int) -> None:
        if (topic.key, place) not in self._depths:
            topic.sections.append(place)
        self._depths[topic.key, place] = depth

    def _add_headings(self, name: str, analysis: Analysis) -> None:
        # Code before any word of text, such as front matter, does not say what the title's subject is.
        quotes = dropwhile(lambda one: not one[1].headings and one[1].is_code, enumerate(analysis.quotes))
        for headings, run in groupby(quotes, lambda one: one[1].headings):
            places = [Place(name, number) for number, _ in run]
            for depth, heading in enumerate([analysis.title, *headings]):
                for topic in (self._topic(subject, "concept") for subject in subjects_of(heading)):
                    topic.titled.update([name] * (depth == 0))
                    for place in places:
                        self._put_under(topic, place, depth)

    def _drop_form_headings(self) -> None:
        """`Impact` heads a part of every runbook, and is the subject of none."""
        for key, topic in list(self._topics.items()):
            using = {name for name, at in topic.sections if topic.key in self._analyses[name].words[at]}
            if (count := len(topic.source_ids)) >= FORM_SOURCES and 2 * len(using) <= count:
                del self._topics[key]

    def _add_names(self, name: str, analysis: Analysis) -> None:
        plain_words = set(analysis.lower_words.split())
        for label, is_subject in analysis.names.items():
            if label.lower() not in plain_words or not label.isalpha():
                topic = self._topic(label, "entity")
                # A heading's capitals say nothing, but a sentence about it shows that it is a name.
                if is_subject and not topic.is_described and key_of(label) == topic.key:
                    topic.is_described, topic.kind, topic.label = True, "entity", label
        rows = ((Place(name, number), quote) for number, quote in enumerate(analysis.quotes) if quote.cells)
        for (headings, _), run in groupby(rows, lambda row: (row[1].headings, row[1].header)):
            table = dict(run)
            dominant = () if headings else _dominant_rows(table)
            for place, quote in table.items():
                # A sheet lists things. A table in a text as often lists cases: `Domestic`, `Over $500`.
                label = quote.cells[0]
                is_identifier = " " not in label and not label.isalpha()
                if can_be_topic(label) and (is_identifier or label in self._names or not headings):
                    topic = self._topic(label, "entity")
                    topic.dominates_a_sheet |= place in dominant
                    self._put_under(topic, place, len(headings) + 1)

    def _find_mentions(self) -> None:
        phrases = {topic.key: topic for topic in self._topics.values()}
        phrases |= {short: phrases[key] for short, key in self._spelled_out.items() if key in phrases}
        beginnings = {" ".join(key.split()[:n]) for key in phrases for n in range(1, MAX_WORDS + 1)}
        for name, analysis in self._analyses.items():
            for number, text in enumerate(analysis.words):
                place = Place(name, number)
                for key in dict.fromkeys(_phrases_in(text.split(), phrases, beginnings)):
                    topic, said = phrases[key], analysis.quotes[number].text
                    # Lower case makes a name or an abbreviation another word: `Go`, `IT`.
                    if key != topic.key:
                        is_meant = key.upper() in said
                    else:
                        is_meant = topic.kind == "concept" or " " in key or topic.label in said
                    if is_meant and (topic.key, place) not in self._depths:
                        topic.mentions.append(place)

    def _has_support(self, topic: WikiTopic) -> bool:
        if topic.titled and len(topic.source_ids) == 1:
            return False  # The source's own page says it all.
        if not topic.sections and not topic.is_described:
            return False
        return topic.dominates_a_sheet or len({self._quote(place).pin for place in topic.places}) > 1

    def _settle_mentions(self, topic: WikiTopic, judge: Judge | None) -> None:
        """Keep the mentions that name the topic soonest. An everyday word is ambiguous, and is judged."""
        distinct = {self._quote(place).text: place for place in reversed(topic.mentions)}

        def words_before(place: Place) -> int:
            return self._analyses[place.source_id].words[place.number].partition(topic.key)[0].count(" ")

        best = sorted(distinct.values(), key=lambda place: (words_before(place), place))[:MAX_MENTIONS]
        # Within the source that heads a section with it, a word keeps its sense.
        own = {place.source_id for place in topic.sections}
        is_word = topic.kind == "concept" and topic.label.isalpha() and topic.label.istitle()
        doubtful = [place for place in best if is_word and place.source_id not in own]
        topic.mentions = [place for place in best if place not in doubtful]
        if judge and (doubtful := doubtful[:MAX_JUDGED]):
            # The first section's title and headings say in which sense the word is meant.
            first = topic.sections[0]
            sense = ": ".join([self._analyses[first.source_id].title, *self._quote(first).headings])
            verdicts = judge(sense, [self._quote(place).text for place in doubtful])
            topic.mentions += compress(doubtful, verdicts)

    def _share_out(self, topics: list[WikiTopic]) -> None:
        """Give each quote to the topics that it is most about: by its nearest heading, then by mention."""
        claims = [(-self._depths[t.key, p], t.key, p, t) for t in topics for p in t.sections]
        claims += [(1, topic.key, place, topic) for topic in topics for place in topic.mentions]
        for topic in topics:
            topic.sections, topic.mentions = [], []
        shown = Counter[Place]()
        for rank, _, place, topic in sorted(claims, key=lambda claim: claim[:3]):
            # A title's topic leaves to a heading's topic what stands under that heading.
            room = TOPICS_PER_QUOTE if rank or self._quote(place).cells else 1
            places = topic.mentions if rank == 1 else topic.sections
            if shown[place] < room and len(places) < MAX_SECTION_QUOTES:
                places.append(place)
                shown[place] += 1
        for topic in topics:
            topic.sections.sort(key=lambda place: (place.source_id not in topic.titled, place))


def _phrases_in(words: list[str], phrases: Mapping[str, WikiTopic], beginnings: set[str]) -> Iterator[str]:
    """Yield the phrases that the words hold, but no concept that is part of a longer one."""
    covered = 0
    for first, word in enumerate(words):
        found, phrase, end = "", word, first + 1
        while phrase in beginnings:
            if phrase in phrases and phrases[phrase].kind == "entity":
                yield phrase
            if phrase in phrases and phrases[phrase].kind == "concept" and end > covered:
                found, covered = phrase, end
            phrase, end = f"{phrase} {words[end] if end < len(words) else ''}", end + 1
        if found:
            yield found


def _dominant_rows(table: Mapping[Place, Quote]) -> set[Place]:
    """Return the rows that outweigh all the others together in some column of numbers.

    A sheet is largely about such a row, even if nothing else names it. Ids and years never add up that way.
    """
    found = set()
    for column in zip_longest(*(row.cells for row in table.values()), fillvalue=""):
        amounts = amounts_in(column)
        sizes = {
            place: abs(amounts[cell]) for place, cell in zip(table, column, strict=True) if cell in amounts
        }
        if len(sizes) >= MIN_COMPARED_ROWS and 2 * max(sizes.values()) > sum(sizes.values()):
            found.add(max(sizes, key=sizes.__getitem__))
    return found
