"""Searches the documents for one part of a question, in a limited number of graded rounds."""

import json
from dataclasses import dataclass, field, replace

import regex

from sourcebook.agent.definition.model import AgentNode
from sourcebook.agent.run_state import RunState
from sourcebook.answers.extractive.answer import quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.follow_ups import Standalone
from sourcebook.answers.overviews import overview
from sourcebook.answers.prompt_context import PromptPassages, planted_gap
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.answers.question import understand
from sourcebook.answers.relevance.judge import assess
from sourcebook.backends.models.chat import Turn
from sourcebook.core.book import Sourcebook
from sourcebook.records import Answer, Hit
from sourcebook.search.engine import Engine
from sourcebook.search.ranking import Found
from sourcebook.search.request import Within
from sourcebook.text.sentences import sentences
from sourcebook.text.terms import content_terms

TOP_K = 4
QUERY_CHARS = 300
SNAPSHOTS_TRIED = 20
"""How many of the newest snapshots are considered."""

_REWORD = """\
A search of the documents found no answer to the question. Write one other query for it, with synonyms or \
the terms that a manual would use. Do not answer it. Reply with one line, in the form `query: your words`."""
_REPORTS_CODE = regex.compile(
    r"""(?ix)\b(?:(?:is|are|was|keeps?|started)\ )?
    (?:throw|giv|show|return|spitt?|rais|fail|crash)(?:e?s|ing)\ (?:(?:out|with|me|us|an?)\ )*(?=\S*\d{3})
    | (?<=\d{3}\S*)\W+(?:what\ now|what\ (?:do|should)\ (?:I|we)\ do|(?:please\ )?help|any\ ideas?)\W*$"""
)
"""Matches the filler in “X is throwing 503, what now?”. Only X and the code will be in a runbook."""
_JUDGEMENTS = {"answered": "good", "uncertain": "weak", "not_covered": "poor"}


@dataclass(frozen=True, slots=True)
class SearchRound:
    query: str
    inquiry: Inquiry
    quoted: Answer
    """What `ask` would answer. Its status is the grade of the round."""
    hits: list[Hit]
    """The hits that are relevant enough to show to the model."""
    is_overview: bool = False
    """Whether `quoted` is a summary or a comparison."""


@dataclass
class Retrieval:
    """One agent's searches for one part of a question. The passages found are added to `shown`."""

    state: RunState
    agent: AgentNode
    shown: PromptPassages
    tool: str
    """The search tool as `server:tool`, which a model may cite as its source."""
    rounds: dict[str, list[SearchRound]] = field(default_factory=dict)
    """The rounds so far, by sub-query."""
    user_round: SearchRound | None = None
    """The best round in the user's own words. A model's query may be off topic, so it is never quoted."""

    @property
    def missed(self) -> bool:
        return any(
            all(past.quoted.status != "answered" for past in rounds_so_far)
            for rounds_so_far in self.rounds.values()
        )

    def run_rounds(self, question: str, rewrites: tuple[str, ...], follow_up: Standalone | None) -> None:
        """Search until a round answers or the rounds run out. Several `rewrites` are separate sub-queries.

        A follow-up's document is searched first, and that round is kept if it answers or no other may.
        """
        book = self.state.book
        snapshot = _snapshot_for(book, question)
        attempts = [(question, book), *([(question, snapshot)] if snapshot else [])]
        if names_snapshot(question):
            attempts.reverse()
        attempts += [(simplified, book)] if (simplified := _simplified(question)) != question.strip() else []
        if follow_up and follow_up.doc_id:
            first = self._search(question, question, book, follow_up.doc_id)
            if first.quoted.status == "answered" or follow_up.is_about_document:
                self.user_round = first
                return
            self.rounds[question].pop()
        for query, where in attempts:
            if self._needs_round(question):
                found = self._search(question, query, where)
                if not self.user_round or found.quoted.status == "answered":
                    self.user_round = found
        if not (self.user_round and self.user_round.is_overview):
            self._run_rewrites(question, rewrites)

    def _run_rewrites(self, question: str, rewrites: tuple[str, ...]) -> None:
        for sub_query in rewrites if len(rewrites) > 1 else [question]:
            wording = sub_query if len(rewrites) > 1 else next(iter(rewrites), None)
            while self._needs_round(sub_query):
                if not wording or self._earlier_round(wording):
                    wording = self._reworded(sub_query)
                if not wording or self._earlier_round(wording):
                    break
                self._search(sub_query, wording, self.state.book)

    def search(self, query: str) -> SearchRound | None:
        """Run a model's search as a round of the closest sub-query. Return None if it has none left."""
        if earlier := self._earlier_round(query):
            return earlier
        terms = content_terms(query)
        nearest = max(self.rounds, key=lambda past: len(terms & content_terms(past)), default=query)
        if len(self.rounds.get(nearest, ())) >= self.state.settings.max_rounds:
            return None
        return self._search(nearest, query, self.state.book)

    def _needs_round(self, sub_query: str) -> bool:
        done = self.rounds.get(sub_query, [])
        is_good = any(past.quoted.status == "answered" for past in done)
        return not is_good and len(done) < self.state.settings.max_rounds

    def _earlier_round(self, query: str) -> SearchRound | None:
        done = (past for rounds_so_far in self.rounds.values() for past in rounds_so_far)
        return next((past for past in done if content_terms(past.query) == content_terms(query)), None)

    def _reworded(self, sub_query: str) -> str | None:
        tried = [past.query for past in self.rounds.get(sub_query, ())]
        asked = json.dumps({"question": sub_query, "tried": tried}, ensure_ascii=False)
        reply = self.state.reply(self.agent.model, _REWORD, Turn("user", asked), temperature=0, brief=True)
        line = regex.search(r"(?i)\bquery\W*:(.+)", reply or "")
        query = line[1].strip(' \t\r`"*') if line else ""
        return query if is_faithful(query, asked) else None

    def _search(self, sub_query: str, query: str, book: Sourcebook, doc_id: str | None = None) -> SearchRound:
        state, engine, done = self.state, book.services.engine(), self.rounds.setdefault(sub_query, [])
        with state.trace.step("retrieval", self.agent.id, query=query, round=len(done) + 1) as step:
            within = Within(doc_id=doc_id)
            found = self._overview(engine, query, within) or self._passages(engine, query, within)
            if found.hits:
                state.origins_read.add("documents")
            judgement, pins = _JUDGEMENTS[found.quoted.status], [hit.pin for hit in found.hits]
            step.summary = f"Round {len(done) + 1}, “{query}”: {judgement}, {len(pins)} passages"
            step.detail |= {"judgement": judgement, "pins": pins}
        done.append(found)
        return found

    def _overview(self, engine: Engine, query: str, within: Within) -> SearchRound | None:
        found = overview(engine, query, within)
        hits = found.answer.citations if found else []
        if not found or not hits or any(hit.quote != without_instructions(hit.quote or "") for hit in hits):
            return None
        for hit in hits:
            self.shown.add_quoted(hit, self.tool)
        distinct = list({hit.citation: hit for hit in hits}.values())
        return SearchRound(query, found.inquiries[0], found.answer, distinct, is_overview=True)

    def _passages(self, engine: Engine, query: str, within: Within) -> SearchRound:
        inquiry = retrieve(engine, query, query, within)
        hits = [engine.hit(found, inquiry.ranking.query) for found in inquiry.found]
        quoted = quoted_answer(engine, [replace(inquiry, found=list(map(_screened, inquiry.found)))])
        stored = {hit.citation: hit for hit in hits}
        quoted = replace(
            quoted,
            citations=[self._with_stored_text(hit, stored) for hit in quoted.citations],
            closest=[self._with_stored_text(hit, stored) for hit in quoted.closest],
        )
        best = inquiry.found[: self.state.definition.top_k or TOP_K]
        keeps = [True] * len(best)
        if quoted.status == "not_covered":
            _, keeps = assess(engine, replace(inquiry.ranking, found=best))
        relevant = [(hit, found.passage) for hit, found, keep in zip(hits, best, keeps, strict=False) if keep]
        for hit, passage in relevant:
            self.shown.add(hit, passage, self.tool)
        return SearchRound(query, inquiry, quoted, [hit for hit, _ in relevant])

    def _with_stored_text(self, hit: Hit, stored: dict[str, Hit]) -> Hit:
        """Return the hit with its stored text and pin, which screening for injected instructions changed."""
        whole = stored.get(hit.citation, hit)
        if whole.text != hit.text:
            self.state.gaps.append(planted_gap(hit.citation))
        return replace(hit, text=whole.text, pin=whole.pin)


def is_faithful(query: str, asked: str) -> bool:
    """Return whether a model's rewording can be a query. One that adds a number is really an answer."""
    figures = set(regex.findall(r"\d+", query)) - set(regex.findall(r"\d+", asked))
    return bool(content_terms(query)) and len(query) <= QUERY_CHARS and not figures


def names_snapshot(question: str) -> bool:
    return bool(regex.search(r"(?i)\b(?:snapshots?|captured?)\b", question))


def _simplified(question: str) -> str:
    """Return the question without its surrounding story, and with error codes as documents write them."""
    asked = [sentence for sentence in sentences(question) if sentence.endswith("?")]
    stands_alone = len(asked) == 1 and len(understand(asked[0]).topic) > 1
    bare = _REPORTS_CODE.sub("", asked[0] if stands_alone else question.strip())
    return regex.sub(r"\b(\d{3})['’]?s\b", r"\1", bare)


def _snapshot_for(book: Sourcebook, question: str) -> Sourcebook | None:
    """Return the snapshot that contains the most words of the question. The newest wins a tie."""
    wanted, best, most = content_terms(question), None, 0
    for snapshot in book.snapshots()[:SNAPSHOTS_TRIED]:
        captured = book.collection(snapshot.collection)
        texts = (hit.text for hit in captured.search(question, 1, mode="lexical", correct=False).items)
        if (matched := len(wanted & content_terms(" ".join([snapshot.title, *texts])))) > most:
            best, most = captured, matched
    return best if most > 1 or names_snapshot(question) else None


def _screened(found: Found) -> Found:
    chunk = found.passage.chunk
    return replace(
        found, passage=replace(found.passage, chunk=replace(chunk, text=without_instructions(chunk.text)))
    )
