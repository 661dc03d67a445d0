"""Searches the documents for one part of a question, judging each round and counting them."""

import json
from dataclasses import dataclass, field, replace

import regex

from sourcebook.agent.definition.model import Agent
from sourcebook.agent.state import State
from sourcebook.answers.extractive.answer import quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.extractive.question import understand
from sourcebook.answers.prompt_context import Shown, planted_gap
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.backends.models.chat import Turn
from sourcebook.core.book import Sourcebook
from sourcebook.records import Answer, Hit
from sourcebook.search.engine import Found
from sourcebook.search.request import Within
from sourcebook.text.sentences import sentences
from sourcebook.text.terms import content_terms

TOP_K = 4
QUERY_CHARS = 300
SNAPSHOTS_TRIED = 20
"""The newest this many are looked at."""
WORDS_HELD = 2 / 3

_REWORD = """\
A search of the documents found no answer to the question. Write one other query for it, with synonyms or \
the terms that a manual would use. Do not answer it. Reply with one line, in the form `query: your words`."""
_REPORTS_CODE = regex.compile(
    r"""(?ix)\b(?:(?:is|are|was|keeps?|started)\ )?
    (?:throw|giv|show|return|spitt?|rais|fail|crash)(?:e?s|ing)\ (?:(?:out|with|me|us|an?)\ )*(?=\S*\d{3})
    | (?<=\d{3}\S*)\W+(?:what\ now|what\ (?:do|should)\ (?:I|we)\ do|(?:please\ )?help|any\ ideas?)\W*$"""
)
"""In “X is throwing 503, what now?”, only X and the code are likely to be in a runbook."""
_JUDGEMENTS = {"answered": "good", "uncertain": "weak", "not_covered": "poor"}


@dataclass(frozen=True, slots=True)
class Round:
    query: str
    inquiry: Inquiry
    quoted: Answer
    """What `ask` would answer, whose status is the judgement."""
    hits: list[Hit]
    """Those that are answer material."""


@dataclass
class Retrieval:
    """One agent's searches for one part. What they find goes into `shown`."""

    state: State
    agent: Agent
    shown: Shown
    tool: str
    """As `server:tool`, which a model may give as its source."""
    rounds: dict[str, list[Round]] = field(default_factory=dict)
    """By sub-query."""
    own: Round | None = None
    """The best round in the user's own words. A model's may be about something else, so none is quoted."""

    @property
    def missed(self) -> bool:
        return any(all(one.quoted.status != "answered" for one in its) for its in self.rounds.values())

    def pursue(self, question: str, rewrites: tuple[str, ...]) -> None:
        """Searches until a round is good or the rounds are spent. Several `rewrites` are sub-queries."""
        book = self.state.book
        snapshot = _snapshot_for(book, question)
        attempts = [(question, book), *([(question, snapshot)] if snapshot else [])]
        if names_snapshot(question):
            attempts.reverse()
        attempts += [(plainer, book)] if (plainer := _plainer(question)) != question.strip() else []
        for query, where in attempts:
            if self._is_open(question):
                found = self._search(question, query, where)
                if not self.own or found.quoted.status == "answered":
                    self.own = found
        for sub_query in rewrites if len(rewrites) > 1 else [question]:
            wording = sub_query if len(rewrites) > 1 else next(iter(rewrites), None)
            while self._is_open(sub_query):
                if not wording or self._earlier(wording):
                    wording = self._reworded(sub_query)
                if not wording or self._earlier(wording):
                    break
                self._search(sub_query, wording, book)

    def search(self, query: str) -> Round | None:
        """The model's own search. It counts against the nearest sub-query; None if that is spent."""
        if earlier := self._earlier(query):
            return earlier
        terms = content_terms(query)
        nearest = max(self.rounds, key=lambda one: len(terms & content_terms(one)), default=query)
        if len(self.rounds.get(nearest, ())) >= self.state.settings.max_rounds:
            return None
        return self._search(nearest, query, self.state.book)

    def _is_open(self, sub_query: str) -> bool:
        done = self.rounds.get(sub_query, [])
        is_good = any(one.quoted.status == "answered" for one in done)
        return not is_good and len(done) < self.state.settings.max_rounds

    def _earlier(self, query: str) -> Round | None:
        done = (one for its in self.rounds.values() for one in its)
        return next((one for one in done if content_terms(one.query) == content_terms(query)), None)

    def _reworded(self, sub_query: str) -> str | None:
        tried = [one.query for one in self.rounds.get(sub_query, ())]
        asked = json.dumps({"question": sub_query, "tried": tried}, ensure_ascii=False)
        reply = self.state.reply(self.agent.model, _REWORD, Turn("user", asked), temperature=0, brief=True)
        line = regex.search(r"(?i)\bquery\W*:(.+)", reply or "")
        query = line[1].strip(' \t\r`"*') if line else ""
        return query if is_faithful(query, asked) else None

    def _search(self, sub_query: str, query: str, book: Sourcebook) -> Round:
        state, engine, done = self.state, book._engine, self.rounds.setdefault(sub_query, [])
        with state.trace.step("retrieval", self.agent.id, query=query, round=len(done) + 1) as step:
            inquiry = retrieve(engine, query, query, Within())
            hits = [engine.hit(found, inquiry.ranking.query) for found in inquiry.found]
            quoted = quoted_answer(engine, [replace(inquiry, found=list(map(_screened, inquiry.found)))])
            stored = {hit.citation: hit for hit in hits}
            quoted = replace(
                quoted,
                citations=[self._restored(hit, stored) for hit in quoted.citations],
                closest=[self._restored(hit, stored) for hit in quoted.closest],
            )
            # The judge knows only English, so a passage with the query's very words is material regardless.
            material = [
                (hit, found.passage)
                for hit, found in zip(hits[: state.definition.top_k or TOP_K], inquiry.found, strict=False)
                if quoted.status != "not_covered" or holds_words(hit, query)
            ]
            for hit, passage in material:
                self.shown.add(hit, passage, self.tool)
                state.seen.add("documents")
            judgement, pins = _JUDGEMENTS[quoted.status], [hit.pin for hit, _ in material]
            step.summary = f"Round {len(done) + 1}, “{query}”: {judgement}, {len(pins)} passages"
            step.detail |= {"judgement": judgement, "pins": pins}
        done.append(Round(query, inquiry, quoted, [hit for hit, _ in material]))
        return done[-1]

    def _restored(self, hit: Hit, stored: dict[str, Hit]) -> Hit:
        """A hit on a screened passage, with the stored text and so the stored pin."""
        whole = stored.get(hit.citation, hit)
        if whole.text != hit.text:
            self.state.gaps.append(planted_gap(hit.citation))
        return replace(hit, text=whole.text, pin=whole.pin)


def holds_words(hit: Hit, question: str) -> bool:
    topic, held = understand(question).topic, content_terms(" ".join([hit.title, *hit.headings, hit.text]))
    return bool(topic) and sum(bool(held & set(word.terms)) for word in topic) >= WORDS_HELD * len(topic)


def is_faithful(query: str, asked: str) -> bool:
    """Whether a model's wording can be a query. One with a figure of its own is an answer in disguise."""
    figures = set(regex.findall(r"\d+", query)) - set(regex.findall(r"\d+", asked))
    return bool(content_terms(query)) and len(query) <= QUERY_CHARS and not figures


def names_snapshot(question: str) -> bool:
    return bool(regex.search(r"(?i)\b(?:snapshots?|captured?)\b", question))


def _plainer(question: str) -> str:
    """Without the story around it, which can drown it, and with an error code as documents write it."""
    asked = [sentence for sentence in sentences(question) if sentence.endswith("?")]
    stands_alone = len(asked) == 1 and len(understand(asked[0]).topic) > 1
    bare = _REPORTS_CODE.sub("", asked[0] if stands_alone else question.strip())
    return regex.sub(r"\b(\d{3})['’]?s\b", r"\1", bare)


def _snapshot_for(book: Sourcebook, question: str) -> Sourcebook | None:
    """The snapshot that holds most of the question's words; of equals, the newest."""
    wanted, best, most = content_terms(question), None, 0
    for snapshot in book.snapshots()[:SNAPSHOTS_TRIED]:
        its = book.collection(snapshot.collection)
        texts = (hit.text for hit in its.search(question, 1, mode="lexical", correct=False).items)
        if (held := len(wanted & content_terms(" ".join([snapshot.title, *texts])))) > most:
            best, most = its, held
    return best if most > 1 or names_snapshot(question) else None


def _screened(found: Found) -> Found:
    chunk = found.passage.chunk
    return replace(
        found, passage=replace(found.passage, chunk=replace(chunk, text=without_instructions(chunk.text)))
    )
