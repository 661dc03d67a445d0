"""Decides what is shown for a part: the model's answer if it passes its checks, else quotations or a miss."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sourcebook.agent import decisions, tool_results
from sourcebook.agent.agent_task import AgentTask
from sourcebook.agent.decisions import DecisionResult
from sourcebook.agent.records import origin_of
from sourcebook.agent.team import Team
from sourcebook.answers import gate
from sourcebook.answers.checked_draft import CheckedDraft
from sourcebook.answers.extractive.answer import UNCERTAIN
from sourcebook.answers.generative import gate_is_ready
from sourcebook.answers.prompt_context import INSTRUCTIONS
from sourcebook.answers.second_opinion import is_answer
from sourcebook.answers.tables.answering import TableQuestion
from sourcebook.backends.models.chat import Turn
from sourcebook.errors import ModelError, TooLargeError
from sourcebook.records import Answer, Claim, Gap, Hit
from sourcebook.search.engine import model_gap
from sourcebook.search.request import Within

GROUNDING_CHECK = "grounding-check"
WITHHELD = "I withheld my answer, because it did not pass a required check."

_MISSES = {
    "memory": "I found nothing about this in memory.",
    "live": "I could not get this from a live system, and the documents cannot tell its present state.",
}


class AnswerChecker:
    """Runs the gate and the root agent's `post_output` skills, and records their findings in the trace."""

    def __init__(self, agent_task: AgentTask) -> None:
        self._task, self._context, self._state = agent_task, agent_task.context, agent_task.context.state
        self.models, self.shown, self.gaps = self._state.book.models, self._context.shown, self._state.gaps
        self._question = self._context.part.question
        self._attempts = 0
        self._objections: list[DecisionResult] = []
        self._put_to_tables: TableQuestion | None = None

    def computed(self) -> Answer | None:
        """Return an answer computed from a table's rows, or None if there is none."""
        state, question = self._state, self._table_question
        if not question:
            return None
        quoted = self._context.user_rounds[0].quoted
        # A single row is looked up only if it was not quoted.
        answer = question.by_planner(lookups=quoted.status != "answered") or self._by_model(question)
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
        is_settled = answer.value is not None or any(one.is_overview for one in self._context.user_rounds)
        return question.checked(answer) if question and not is_settled else answer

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

        draft, failed = self._best_draft(first, partial(agent_task.rewrite, INSTRUCTIONS, task))
        self.gaps += draft.gaps
        state.flags += map(str, self._objections)
        if withheld := Counter[str](claim.status for claim in (draft.failed if draft.text else failed)):
            state.flags.append(f"[gate]: statements withheld: {_format_counts(withheld)}.")
        if not draft.text:
            return None
        state.claims += draft.claims
        return Answer(
            "answered", draft.text, draft.citations, written_by=state.model_name(agent_task.agent.model)
        )

    def _best_draft(
        self, first: str, rewrite: Callable[[list[Turn]], str | None]
    ) -> tuple[CheckedDraft, list[Claim]]:
        """Return the latest draft with an answer that the checks accept, and the claims that failed last."""
        best, failed, turns = (
            CheckedDraft(self.models, self.shown, self._answers),
            list[Claim](),
            list[Turn](),
        )
        text: str | None = first
        for left in reversed(range(decisions.max_revisions(self._state, self._task.agent) + 1)):
            if text is None:
                break
            draft = CheckedDraft(self.models, self.shown, self._answers)
            with self._gate_step() as claims:
                draft.read(text, is_whole=True)
                claims += draft.claims + draft.failed
            objection = self._objection(draft.text) if draft.text else ""
            best, failed = draft if draft.text and not objection else best, draft.failed or failed
            if not (left and (objection or draft.failed)):
                break
            self._state.trace.note("revision", self._task.agent.id, "The draft went back with its faults")
            turns += [Turn("assistant", text), Turn("user", objection or draft.feedback)]
            text = rewrite(turns)
        return best, failed

    def _answers(self, text: str, source: Hit) -> bool:
        """A passage must answer the user's question, or a query that the model derived from it.

        A tool's result was fetched for this very question.
        """
        rounds = [
            search
            for retrieval in self._context.retrievals.values()
            for searches in retrieval.rounds.values()
            for search in searches
            if any(hit.citation == source.citation for hit in search.hits)
        ]
        engine = self._state.book.services.engine()
        return not rounds or any(
            one.is_overview or is_answer(engine, one.inquiry, text, source) for one in rounds
        )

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
        return self._check_quotations(answer) if answer else self._miss()

    def _objection(self, answer: str) -> str:
        case = {"question": self._question, "answer": answer, "evidence": self._context.evidence}
        self._objections = decisions.failed_checks(self._state, self._task.agent, "post_output", **case)
        return decisions.feedback(self._objections) if self._objections else ""

    def _check_quotations(self, answer: Answer) -> Answer:
        """Return a quoted answer if it passes the gate and the required checks, or else withhold it."""
        for hit in answer.citations:
            self.shown.add(hit)
        evidence = list(dict.fromkeys(map(gate.Evidence.from_hit, answer.citations)))
        try:
            with self._gate_step() as claims:
                verdict = gate.verify(answer.text, self.models, evidence=evidence)
                claims += verdict.claims
            if not verdict.passed:
                self._state.flags.append("[gate]: a quotation was withheld.")
                return Answer("uncertain", UNCERTAIN, closest=answer.citations)
        except (ModelError, TooLargeError) as error:
            self.gaps.append(
                Gap(error.code, "models", f"The quotations did not go through the gate. {error}")
            )
        return self._if_checks_pass(answer)

    def _if_checks_pass(self, answer: Answer) -> Answer:
        """Withhold a quoted or computed answer that fails a required check."""
        self._objection(answer.text)
        self._state.flags += map(str, self._objections)
        # Such an answer is grounded by how it was made, so only the grounding check may lack a verdict.
        is_failed = any(
            check.verdict == "fail" or check.skill != GROUNDING_CHECK for check in self._objections
        )
        return Answer("uncertain", WITHHELD) if is_failed else answer

    @contextmanager
    def _gate_step(self) -> Iterator[list[Claim]]:
        """Record in the trace the claims that are added to the list."""
        self._attempts += 1
        with self._state.trace.step("gate", self._task.agent.id, attempt=self._attempts) as step:
            claims: list[Claim] = []
            yield claims
            counts = Counter[str](claim.status for claim in claims)
            passed = all(status in gate.PASSING for status in counts)
            step.summary = f"{'Passed' if passed else 'Failed'}: {_format_counts(counts) or 'no answer'}"
            step.detail |= {"passed": passed, "claims": dict(counts)}

    def _miss(self) -> Answer:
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
        return found


def _format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts.items())
