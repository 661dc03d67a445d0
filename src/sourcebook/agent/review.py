"""What may be shown for a part: the model's words if they pass, else quotations, else a miss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sourcebook.agent import decisions, results, tables
from sourcebook.agent.decisions import Decision
from sourcebook.agent.records import origin_of
from sourcebook.agent.team import Team
from sourcebook.agent.work import Work
from sourcebook.answers import gate
from sourcebook.answers.extractive.answer import NOT_COVERED, UNCERTAIN
from sourcebook.answers.generative import INSTRUCTIONS, Checker, gate_is_ready
from sourcebook.backends.models.chat import Turn
from sourcebook.errors import ModelError, TooLargeError
from sourcebook.records import Answer, Gap, Verdict
from sourcebook.search.engine import model_gap

GROUNDING_CHECK = "grounding-check"
WITHHELD = "I withheld my answer, because it did not pass a required check."

_MISSES = {
    "memory": "I found nothing about this in memory.",
    "live": "I could not get this from a live system, and the documents cannot tell its present state.",
}


class Review(Checker):
    """The gate and the root agent's `post_output` skills, with each finding in the trace."""

    def __init__(self, work: Work) -> None:
        self._work, self._desk, self._state = work, work.desk, work.desk.state
        super().__init__(self._state.book.models, self._desk.shown, self._state.gaps)
        self._question = self._desk.part.question
        self._attempts = 0
        self._failed: Counter[str] = Counter()
        """By status, the failures of the last draft that had any."""
        self._objections: list[Decision] = []

    def computed(self) -> Answer | None:
        """A comparison of a table's rows."""
        state, rounds = self._state, self._desk.own_rounds
        try:
            answer = tables.compared(state.book._engine, rounds[0].inquiry) if rounds else None
        except ModelError as error:
            self.gaps.append(model_gap("The rows of a table were not compared.", error))
            return None
        if not answer:
            return None
        said = f"Compared the rows of {answer.citations[0].doc_id}"
        state.trace.note("table", self._work.agent.id, said, pins=[hit.pin for hit in answer.citations])
        # No passage states the opening sentence, so the gate is given the rows under it.
        return self._unwritten(answer, answer.text.partition("\n\n")[2])

    def written(self) -> Answer | None:
        state, work, task = self._state, self._work, {"question": self._question}
        if state.chat(work.agent.model) and not gate_is_ready(self.models, self.gaps):
            state.failed_models.append(work.agent.model)
        first = Team(work).write(INSTRUCTIONS, task)
        if first is None or not self.shown.hits:
            return None

        def write(turns: Sequence[Turn]) -> str | None:
            if not turns:
                return first
            state.trace.note("revision", work.agent.id, "The draft went back with its faults")
            return work.rewrite(INSTRUCTIONS, task, turns)

        answer = self.answer(write, decisions.revisions_of(state, work.agent))
        state.flags += map(str, self._objections)
        if self._failed and (self.is_pruned or not answer):
            state.flags.append(f"[gate]: statements withheld: {_listed(self._failed)}.")
        if not answer or answer.status != "answered":
            return answer and self._miss(doubted=True)
        state.claims += self.claims
        return replace(answer, written_by=state.model_name(work.agent.model))

    def quoted(self) -> Answer:
        """Without a model's words."""
        if self._work.agent.children and (computed := self.computed()):  # A child may have found a table.
            return computed
        found = (one.quoted for one in self._desk.own_rounds if one.quoted.status == "answered")
        hits = [hit for hit in self.shown.hits if origin_of(hit) not in ("documents", "files")]
        try:
            answer = next(found, None) or results.quoted_results(self.models, self._question, hits)
        except ModelError as error:
            answer = None
            self.gaps.append(model_gap("What the tools returned was not read.", error))
        return self._unwritten(answer, answer.text) if answer else self._miss(doubted=False)

    def verify(self, draft: str) -> Verdict:
        verdict = self._verified(draft, self.shown.evidence)
        failed = Counter[str](claim.status for claim in verdict.claims if claim.status not in gate.PASSING)
        self._failed = failed or self._failed
        return verdict

    def objection(self, answer: Answer) -> str:
        case = {"question": self._question, "answer": answer.text, "evidence": self._desk.evidence}
        self._objections = decisions.objections(self._state, self._work.agent, "post_output", **case)
        return decisions.feedback(self._objections) if self._objections else ""

    def _unwritten(self, answer: Answer, quotations: str) -> Answer:
        """Quotations, if the gate and the required checks let them through."""
        for hit in answer.citations:
            self.shown.add(hit)
        evidence = list(dict.fromkeys(map(gate.Evidence.from_hit, answer.citations)))
        try:
            if not self._verified(quotations, evidence).passed:
                self._state.flags.append("[gate]: a quotation was withheld.")
                return Answer("uncertain", UNCERTAIN, closest=answer.citations)
        except (ModelError, TooLargeError) as error:
            self.gaps.append(
                Gap(error.code, "models", f"The quotations did not go through the gate. {error}")
            )
        self.objection(answer)
        self._state.flags += map(str, self._objections)
        # The gate has just settled what a grounding check asks, so only that one may go without a verdict.
        is_failed = any(one.verdict == "fail" or one.skill != GROUNDING_CHECK for one in self._objections)
        return Answer("uncertain", WITHHELD) if is_failed else answer

    def _verified(self, text: str, evidence: list[gate.Evidence]) -> Verdict:
        self._attempts += 1
        with self._state.trace.step("gate", self._work.agent.id, attempt=self._attempts) as step:
            verdict = gate.verify(text, self.models, evidence=evidence)
            counts = Counter[str](claim.status for claim in verdict.claims)
            step.summary = f"{'Passed' if verdict.passed else 'Failed'}: {_listed(counts)}"
            step.detail |= {"passed": verdict.passed, "claims": dict(counts)}
        return verdict

    def _miss(self, *, doubted: bool) -> Answer:
        """`doubted` says that the model read the passages and found no answer in them."""
        desk = self._desk
        if desk.part.route in _MISSES:
            is_sure = desk.part.route == "memory" and desk.holds("memory")
            return Answer("not_covered" if is_sure else "uncertain", _MISSES[desk.part.route])
        if not desk.own_rounds:
            said = "Nothing was searched: no agent used a search skill, and no tool or model gave an answer."
            gaps = [Gap("not_searched", self._state.definition.id, said)]
            return Answer("uncertain", "I have no answer to this.", gaps=gaps)
        own = desk.own_rounds[0]
        found, topic = own.quoted, own.inquiry.topic
        if found.status == "answered":
            return Answer("uncertain", UNCERTAIN, closest=found.citations)
        # Every round is spent, and no document holds any word of the question. A gap leaves that in doubt.
        is_foreign = topic.missing and topic.missing == topic.question.topic
        if doubted or (is_foreign and not (found.gaps or own.inquiry.ranking.gaps)):
            return replace(found, status="not_covered", text=NOT_COVERED)
        return found


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts.items())
