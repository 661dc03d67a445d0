"""Answers one part of a question: in the model's words if they pass, else in quotations, else with a miss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sourcebook.agent import consulting, decisions, direct, results, tables
from sourcebook.agent.calls import Offer, plain_offers
from sourcebook.agent.decisions import Decision
from sourcebook.agent.records import origin_of
from sourcebook.agent.routing import Part
from sourcebook.agent.state import State
from sourcebook.agent.team import Team
from sourcebook.agent.work import Desk, Work
from sourcebook.answers import gate
from sourcebook.answers.asking import with_notes
from sourcebook.answers.gate.markers import find_markers
from sourcebook.answers.gate.verdict import DRAFT_CHARS
from sourcebook.answers.quoting.answer import NOT_COVERED, UNCERTAIN
from sourcebook.answers.writing import INSTRUCTIONS, Checker, gate_is_ready
from sourcebook.errors import ModelError
from sourcebook.models.chat import Turn
from sourcebook.records import Answer, Verdict
from sourcebook.search.engine import model_gap

WITHHELD = "I withheld my answer, because it did not pass a required check."

_DIRECTLY = "Answer briefly from general knowledge. You have read no documents for this: cite none."
_MISSES = {
    "memory": "I found nothing about this in memory.",
    "live": "I could not get this from a live system, and the documents cannot tell its present state.",
}


class _NoDraftError(Exception):
    """The model stopped answering between two drafts."""


def answer_part(state: State, part: Part) -> Answer:
    if part.route == "direct" and (answer := _direct(state, part)):
        return answer
    desk = Desk(state, replace(part, route="documents") if part.route == "direct" else part)
    work = Work(desk, state.definition.root)
    if part.route == "memory" and consulting.TO_REMEMBER.match(part.typed):
        offers = [offer for agent in work.agent.walk() for offer in Work(desk, agent).offers("memory")]
        outcome = consulting.remember(state, work.agent, offers or memory_offers(state), part.typed)
        if outcome and outcome.status in ("ok", "empty"):
            return results.quoted_whole(outcome.hit) or Answer("direct", "That is saved in memory.")
    work.gather(part.question, part.queries)
    if state.definition.reads_memory and part.route != "live" and not _has(desk, "memory"):
        recalled = consulting.consult(state, work.agent, memory_offers(state), part.question)
        if recalled and recalled.hit:
            desk.shown.add(recalled.hit)
    review = _Review(work)
    computed = review.unwritten(_computed(desk))
    answer = computed or review.written() or review.quoted()
    inquiries = [one.own.inquiry for one in desk.retrievals.values() if one.own]
    noted = with_notes(answer, inquiries, [])
    # A table need not hold the word `cheapest` to answer it.
    return replace(noted, missing_terms=[]) if computed else noted


def memory_offers(state: State) -> list[Offer]:
    """What `memory-reader` and `memory-writer` may use."""
    definition = state.definition
    is_bound = definition.reads_memory or definition.writes_memory
    servers = (server for server in definition.servers.values() if server.role == "memory" and is_bound)
    return [offer for server in servers for offer in plain_offers(state, server)]


def _has(desk: Desk, origin: str) -> bool:
    return any(origin_of(hit) == origin for hit in desk.shown.hits)


def _computed(desk: Desk) -> Answer | None:
    own = next((one.own for one in desk.retrievals.values() if one.own), None)
    if not own:
        return None
    state = desk.state
    try:
        answer = tables.compared(state.book._engine, own.inquiry)
    except ModelError as error:
        state.gaps.append(model_gap("The rows of a table were not compared.", error))
        return None
    if answer:
        pins = [hit.pin for hit in answer.citations]
        said = f"Compared the rows of {answer.citations[0].doc_id}"
        state.trace.note("table", state.definition.root.id, said, pins=pins)
    return answer


def _direct(state: State, part: Part) -> Answer | None:
    """None if it takes a model, and there is none."""
    definition, root = state.definition, state.definition.root
    if computed := direct.calculated(part.typed):
        return Answer("direct", computed)
    turns = [
        turn for one in state.history for turn in (Turn("user", one.question), Turn("assistant", one.answer))
    ]
    turns.append(Turn("user", part.question))
    objections: list[Decision] = []
    for _ in range(decisions.revisions_of(state, root) + 1):
        draft = state.reply(root.model, f"{root.prompt}\n\n{_DIRECTLY}".strip(), *turns)
        if not draft:
            break
        draft = draft[:DRAFT_CHARS]
        # A citation would make it look checked.
        for marker in reversed(find_markers(draft, lambda _: False)):
            draft = draft[: marker.start].rstrip(" ") + draft[marker.end :]
        objections = decisions.objections(
            state, root, "post_output", question=part.question, answer=draft, evidence=[]
        )
        if not objections:
            return Answer("direct", draft, written_by=state.model_name(root.model))
        turns += [Turn("assistant", draft), Turn("user", _told(objections))]
    state.flags += map(str, objections)
    greeted = direct.greeting(part.typed, definition.name, definition.topics)
    return Answer("direct", greeted) if greeted else None


def _told(objections: list[Decision]) -> str:
    return (
        f"A check failed your answer. Write it again. {' '.join(map(str, objections))}" if objections else ""
    )


class _Review(Checker):
    """The gate and the root agent's `post_output` skills, with each finding in the trace."""

    def __init__(self, work: Work) -> None:
        self._work, self._desk, self._state = work, work.desk, work.desk.state
        super().__init__(self._state.book.models, self._desk.shown, self._state.gaps)
        self._question = self._desk.part.question
        self._attempts = 0
        self._failed: Counter[str] = Counter()
        self._objections: list[Decision] = []

    def written(self) -> Answer | None:
        state, work, task = self._state, self._work, {"question": self._question}
        if state.chat(work.agent.model) and not gate_is_ready(self.models, self.gaps):
            state.failed_models.append(work.agent.model)
        first = Team(work).write(INSTRUCTIONS, task)
        if first is None or not self.shown.hits:
            return None

        def write(turns: Sequence[Turn]) -> str:
            if not turns:
                return first
            state.trace.note("revision", work.agent.id, "The draft went back with its faults")
            if (draft := work.rewrite(INSTRUCTIONS, task, turns)) is None:
                raise _NoDraftError
            return draft

        try:
            answer = self.answer(write, decisions.revisions_of(state, work.agent))
        except _NoDraftError:
            answer = None
        state.flags += map(str, self._objections)
        if self._failed:
            counts = ", ".join(f"{count} {status}" for status, count in self._failed.items())
            state.flags.append(f"[gate]: statements withheld: {counts}.")
        if answer and answer.status != "answered":
            return self._miss(doubted=True)
        state.claims += self.claims if answer else []
        return answer and replace(answer, written_by=state.model_name(work.agent.model))

    def quoted(self) -> Answer:
        """Without a model's words."""
        desk, state = self._desk, self._state
        if computed := self.unwritten(_computed(desk)):  # A child may have found the table since.
            return computed
        found = [one.own.quoted for one in desk.retrievals.values() if one.own]
        answer = next((one for one in found if one.status == "answered"), None)
        hits = [hit for hit in self.shown.hits if origin_of(hit) not in ("documents", "files")]
        try:
            answer = answer or results.quoted_results(self.models, self._question, hits)
            if (
                answer
                and not self._verified(
                    answer.text, list(map(gate.Evidence.from_hit, answer.citations))
                ).passed
            ):
                state.flags.append("[gate]: a quotation was withheld.")
                return Answer("uncertain", UNCERTAIN, closest=answer.citations)
        except ModelError as error:
            state.gaps.append(model_gap("Quotations were not checked.", error))
        return self.unwritten(answer) or self._miss(doubted=False)

    def unwritten(self, answer: Answer | None) -> Answer | None:
        """No model made it up, so only a clear `fail` withholds it: a broken judge is just flagged."""
        if not answer:
            return None
        for hit in answer.citations:
            self.shown.add(hit)
        self.objection(answer)
        self._state.flags += map(str, self._objections)
        return (
            Answer("uncertain", WITHHELD)
            if any(one.verdict == "fail" for one in self._objections)
            else answer
        )

    def verify(self, draft: str) -> Verdict:
        verdict = self._verified(draft, self.shown.evidence)
        # What a pruned draft lost is still to be flagged, but not what a revision mended.
        if not verdict.passed or self._attempts <= decisions.revisions_of(self._state, self._work.agent) + 1:
            self._failed = Counter(
                claim.status for claim in verdict.claims if claim.status not in gate.PASSING
            )
        return verdict

    def objection(self, answer: Answer) -> str:
        case = {"question": self._question, "answer": answer.text, "evidence": self._desk.evidence}
        self._objections = decisions.objections(self._state, self._work.agent, "post_output", **case)
        return _told(self._objections)

    def _verified(self, text: str, evidence: list[gate.Evidence]) -> Verdict:
        self._attempts += 1
        with self._state.trace.step("gate", self._work.agent.id, attempt=self._attempts) as step:
            verdict = gate.verify(text, self.models, evidence=evidence)
            counts = dict(Counter(claim.status for claim in verdict.claims))
            listed = ", ".join(f"{count} {status}" for status, count in counts.items())
            step.summary = f"{'Passed' if verdict.passed else 'Failed'}: {listed}"
            step.detail |= {"passed": verdict.passed, "claims": counts}
        return verdict

    def _miss(self, *, doubted: bool) -> Answer:
        """`doubted` says that the model read the passages and found no answer in them."""
        desk = self._desk
        if desk.part.route in _MISSES:
            has_failed = desk.part.route == "live" or not _has(desk, "memory")
            return Answer("uncertain" if has_failed else "not_covered", _MISSES[desk.part.route])
        found = next((one.own.quoted for one in desk.retrievals.values() if one.own), None)
        if found is None:
            return Answer("uncertain", UNCERTAIN)
        if found.status == "answered":
            return Answer("uncertain", UNCERTAIN, closest=found.citations)
        return replace(found, status="not_covered", text=NOT_COVERED) if doubted else found
