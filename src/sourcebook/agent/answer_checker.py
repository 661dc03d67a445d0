"""Decides what is shown for a part: the model's answer if it passes its checks, else quotations or a miss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sourcebook.agent import decisions, tool_results
from sourcebook.agent.agent_task import AgentTask
from sourcebook.agent.decisions import DecisionResult
from sourcebook.agent.records import origin_of
from sourcebook.agent.team import Team
from sourcebook.answers import gate
from sourcebook.answers.extractive.answer import NOT_COVERED, UNCERTAIN
from sourcebook.answers.generative import INSTRUCTIONS, Checker, gate_is_ready
from sourcebook.answers.tables.answering import TableQuestion
from sourcebook.backends.models.chat import Turn
from sourcebook.errors import ModelError, TooLargeError
from sourcebook.records import Answer, Gap, Verdict
from sourcebook.search.engine import model_gap
from sourcebook.search.request import Within

GROUNDING_CHECK = "grounding-check"
WITHHELD = "I withheld my answer, because it did not pass a required check."

_MISSES = {
    "memory": "I found nothing about this in memory.",
    "live": "I could not get this from a live system, and the documents cannot tell its present state.",
}


class AnswerChecker(Checker):
    """Runs the gate and the root agent's `post_output` skills, and records their findings in the trace."""

    def __init__(self, agent_task: AgentTask) -> None:
        self._task, self._context, self._state = agent_task, agent_task.context, agent_task.context.state
        super().__init__(self._state.book.models, self._context.shown, self._state.gaps)
        self._question = self._context.part.question
        self._attempts = 0
        self._failed: Counter[str] = Counter()
        """The failed claims of the last draft that had any, counted by status."""
        self._objections: list[DecisionResult] = []
        self._put_to_tables: TableQuestion | None = None

    def computed(self) -> Answer | None:
        """Return an answer computed from a table's rows, or None if there is none."""
        state, question = self._state, self._table_question
        if not question:
            return None
        quoted = self._context.user_rounds[0].quoted
        # A single row is looked up only if it was not quoted, and no chat model can read it out.
        lookups = quoted.status != "answered" and not state.chat(self._task.agent.model)
        answer = question.by_planner(lookups=lookups) or self._by_model(question)
        if not answer or question.settle(answer, lambda: quoted) is not answer:
            return None
        message = f"Computed over the rows of {answer.citations[0].doc_id}"
        state.trace.note("table", self._task.agent.id, message, pins=[hit.pin for hit in answer.citations])
        for hit in answer.citations:
            self.shown.add(hit)
        return self._if_checks_pass(answer)

    def _by_model(self, question: TableQuestion) -> Answer | None:
        state, model = self._state, self._task.agent.model
        if not state.chat(model):
            return None
        answer = question.by_model(
            lambda instructions, turns: state.reply(model, instructions, *turns),
            state.settings.chat_revisions,
        )
        return answer and replace(answer, written_by=state.model_name(model))

    def without_sample_rows(self, answer: Answer) -> Answer:
        """Replace an answer that only quotes some rows where the question is about many."""
        question = self._table_question
        return question.checked(answer) if question and answer.value is None else answer

    @property
    def _table_question(self) -> TableQuestion | None:
        rounds = self._context.user_rounds
        if rounds and not self._put_to_tables:
            engine = self._state.book.services.engine()
            self._put_to_tables = TableQuestion(engine, self._question, self._question, Within(), self.gaps)
        return self._put_to_tables

    def written(self) -> Answer | None:
        """Return the model's answer, revised until it passes, or None if it wrote none that does."""
        state, agent_task, task = self._state, self._task, {"question": self._question}
        if state.chat(agent_task.agent.model) and not gate_is_ready(self.models, self.gaps):
            state.failed_models.append(agent_task.agent.model)
        first = Team(agent_task).write(INSTRUCTIONS, task)
        if first is None or not self.shown.hits:
            return None

        def write(turns: Sequence[Turn]) -> str | None:
            if not turns:
                return first
            state.trace.note("revision", agent_task.agent.id, "The draft went back with its faults")
            return agent_task.rewrite(INSTRUCTIONS, task, turns)

        answer = self.answer(write, decisions.max_revisions(state, agent_task.agent))
        state.flags += map(str, self._objections)
        if self._failed and (self.is_pruned or not answer):
            state.flags.append(f"[gate]: statements withheld: {_format_counts(self._failed)}.")
        if not answer or answer.status != "answered":
            return answer and self._miss(model_declined=True)
        state.claims += self.claims
        return replace(answer, written_by=state.model_name(agent_task.agent.model))

    def quoted(self) -> Answer:
        """Return an answer made of quotations, or a miss. No text from a model is used."""
        if self._task.agent.children and (computed := self.computed()):  # A child may have found a table.
            return computed
        found = (search.quoted for search in self._context.user_rounds if search.quoted.status == "answered")
        hits = [hit for hit in self.shown.hits if origin_of(hit) not in ("documents", "files")]
        try:
            answer = next(found, None) or tool_results.quote_relevant(self.models, self._question, hits)
        except ModelError as error:
            answer = None
            self.gaps.append(model_gap("What the tools returned was not read.", error))
        return self._check_quotations(answer) if answer else self._miss(model_declined=False)

    def verify(self, draft: str) -> Verdict:
        verdict = self._run_gate(draft, self.shown.evidence)
        failed = Counter[str](claim.status for claim in verdict.claims if claim.status not in gate.PASSING)
        self._failed = failed or self._failed
        return verdict

    def objection(self, answer: Answer) -> str:
        case = {"question": self._question, "answer": answer.text, "evidence": self._context.evidence}
        self._objections = decisions.failed_checks(self._state, self._task.agent, "post_output", **case)
        return decisions.feedback(self._objections) if self._objections else ""

    def _check_quotations(self, answer: Answer) -> Answer:
        """Return a quoted answer if it passes the gate and the required checks, or else withhold it."""
        for hit in answer.citations:
            self.shown.add(hit)
        evidence = list(dict.fromkeys(map(gate.Evidence.from_hit, answer.citations)))
        try:
            if not self._run_gate(answer.text, evidence).passed:
                self._state.flags.append("[gate]: a quotation was withheld.")
                return Answer("uncertain", UNCERTAIN, closest=answer.citations)
        except (ModelError, TooLargeError) as error:
            self.gaps.append(
                Gap(error.code, "models", f"The quotations did not go through the gate. {error}")
            )
        return self._if_checks_pass(answer)

    def _if_checks_pass(self, answer: Answer) -> Answer:
        """Withhold a quoted or computed answer that fails a required check."""
        self.objection(answer)
        self._state.flags += map(str, self._objections)
        # Such an answer is grounded by how it was made, so only the grounding check may lack a verdict.
        is_failed = any(
            check.verdict == "fail" or check.skill != GROUNDING_CHECK for check in self._objections
        )
        return Answer("uncertain", WITHHELD) if is_failed else answer

    def _run_gate(self, text: str, evidence: list[gate.Evidence]) -> Verdict:
        self._attempts += 1
        with self._state.trace.step("gate", self._task.agent.id, attempt=self._attempts) as step:
            verdict = gate.verify(text, self.models, evidence=evidence)
            counts = Counter[str](claim.status for claim in verdict.claims)
            step.summary = f"{'Passed' if verdict.passed else 'Failed'}: {_format_counts(counts)}"
            step.detail |= {"passed": verdict.passed, "claims": dict(counts)}
        return verdict

    def _miss(self, *, model_declined: bool) -> Answer:
        """Return the answer for a miss. `model_declined` means that the model read the passages in vain."""
        context = self._context
        if context.part.route in _MISSES:
            is_sure = context.part.route == "memory" and context.has_hits_from("memory")
            return Answer("not_covered" if is_sure else "uncertain", _MISSES[context.part.route])
        if not context.user_rounds:
            message = (
                "Nothing was searched: no agent used a search skill, and no tool or model gave an answer."
            )
            gaps = [Gap("not_searched", self._state.definition.id, message)]
            return Answer("uncertain", "I have no answer to this.", gaps=gaps)
        found = context.user_rounds[0].quoted
        if found.status == "answered":
            return Answer("uncertain", UNCERTAIN, closest=found.citations)
        return replace(found, status="not_covered", text=NOT_COVERED) if model_declined else found


def _format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts.items())
