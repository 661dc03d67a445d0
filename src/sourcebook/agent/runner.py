"""Runs an agent: the one entry for the command line, the server and Python."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from typing import Self

from sourcebook.agent import calls, decisions, results, tool_selection
from sourcebook.agent.callers import definition_for, owner_of
from sourcebook.agent.connections import Connections
from sourcebook.agent.definition.model import Definition
from sourcebook.agent.guardrails import blocking_term
from sourcebook.agent.logs import RunLog, new_run_id
from sourcebook.agent.notes import Notes
from sourcebook.agent.part_answer import answer_part, memory_offers
from sourcebook.agent.permissions import Confirmations
from sourcebook.agent.presentation import joined
from sourcebook.agent.records import Exchange, Run
from sourcebook.agent.router import Part, plan
from sourcebook.agent.state import State
from sourcebook.agent.trace import Listener, Trace
from sourcebook.answers.ask import check_question
from sourcebook.core.book import Sourcebook
from sourcebook.errors import StoreError
from sourcebook.records import Answer, Gap, IngestReport, Token
from sourcebook.text.limits import check_text
from sourcebook.text.sentences import sentences

REMEMBERED_EXCHANGES = 6
EXCHANGE_CHARS = 4000


class Runner:
    """Threads may share it. Closing it stops the agent's MCP servers, and leaves `book` open.

    A `token` runs the agent for a remote caller: in that token's namespace, with a memory and servers of its
    own, and without the operator's files.
    """

    def __init__(self, definition: Definition, book: Sourcebook) -> None:
        self.definition = definition
        self.book = book
        self._connections = Connections(book.path)
        self._confirmations = Confirmations()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connections.close()

    def reload(self, definition: Definition) -> None:
        """Later runs use `definition`. A server that is running stays as it was started."""
        self.definition = definition

    def sync(self, embed: bool = True) -> IngestReport:
        """Bring the agent's own documents up to date in the store."""
        docs = self.definition.docs
        return self._corpus(None).add(docs, embed) if docs else IngestReport()

    def run(
        self,
        question: str,
        history: Sequence[Exchange] = (),
        *,
        token: Token | None = None,
        listener: Listener | None = None,
    ) -> Run:
        """`listener` is told of each step as it ends."""
        check_question(question)
        recent = [
            Exchange(
                *(check_text("The history", text)[:EXCHANGE_CHARS] for text in (one.question, one.answer))
            )
            for one in history[-REMEMBERED_EXCHANGES:]
        ]
        # What was refused must not reach the model as history either.
        allowed = [one for one in recent if not blocking_term(one.question, self.definition.guardrails)]
        return self._traced(question, allowed, token, listener, lambda state: _answer(state, question))

    def confirm(
        self, confirmation_id: str, *, token: Token | None = None, listener: Listener | None = None
    ) -> Run:
        """Make, once and exactly as shown, a call from a run's `pending`. Only a person should lead here."""
        pending, tool, *_ = self._confirmations.take(confirmation_id, owner_of(token))
        asked = f"Confirmed: {tool}"

        def make(state: State) -> Answer:
            state.trace.note("confirmation", state.definition.root.id, f"A person confirmed {tool}")
            outcome = calls.execute(state, state.definition.root, tool, pending.arguments)
            unquoted = Answer(
                "uncertain", f"{tool} {'failed' if outcome.status == 'failed' else 'ran'}. {outcome.text}"
            )
            return joined([(Part(asked, asked, "live"), results.quoted_whole(outcome.hit) or unquoted)], [])

        return self._traced(asked, (), token, listener, make)

    def _corpus(self, token: Token | None) -> Sourcebook:
        book, definition = self.book.namespace(token.namespace) if token else self.book, self.definition
        book = book.collection(definition.collection) if definition.collection else book
        return book.focus(definition.docs) if definition.docs else book

    def _traced(
        self,
        question: str,
        history: Sequence[Exchange],
        token: Token | None,
        listener: Listener | None,
        work: Callable[[State], Answer],
    ) -> Run:
        started, definition = datetime.now(UTC), definition_for(self.definition, owner_of(token))
        run_id, agent = new_run_id(started), definition.root.id
        trace = Trace(run_id, definition.id, listener)
        book = self._corpus(token)
        state = State(
            definition, book, self._connections, Notes(self.book), self._confirmations, trace, token, history
        )
        with trace.span:
            trace.note("run.started", agent, f"{definition.name} started")
            answer = work(state)
            said = f"{answer.status} after {trace.elapsed_ms:,} ms and {state.model_calls} model calls"
            trace.note("run.finished", agent, said, status=answer.status, duration_ms=trace.elapsed_ms)
        answer = replace(answer, gaps=list(dict.fromkeys([*state.gaps, *answer.gaps])))
        run = Run(
            **{field.name: getattr(answer, field.name) for field in fields(answer)},
            run_id=run_id,
            agent=definition.id,
            question=question,
            started_at=f"{started:%Y-%m-%dT%H:%M:%SZ}",
            duration_ms=trace.elapsed_ms,
            model_calls=state.model_calls,
            claims=state.claims,
            flags=list(dict.fromkeys(state.flags)),
            pending=state.pending,
            trace=trace.events,
        )
        try:
            RunLog(book.path, state.owner).append(run)
        except StoreError as error:
            run.gaps.append(Gap(error.code, "run log", f"This run is not in the log. {error}"))
        return run


def _answer(state: State, question: str) -> Answer:
    definition, root = state.definition, state.definition.root
    term = blocking_term(question, definition.guardrails)
    said = f"BLOCKED by “{term}”" if term else "passed"
    state.trace.note("guardrail", root.id, said, blocked=bool(term))
    if term:
        return Answer("refused", definition.guardrails.refusal)
    if objections := decisions.objections(state, root, "pre_input", question=question):
        state.flags += map(str, objections)
        first = objections[0]
        unchecked = f"I cannot take this question, because the check {first.skill} gave no verdict."
        return Answer(
            "refused", first.suggested_response or first.reasoning if first.verdict == "fail" else unchecked
        )
    answers = [(part, answer_part(state, part)) for part in plan(state, question)]
    tells_something = any(not sentence.endswith("?") for sentence in sentences(question))
    if (
        definition.writes_memory
        and tells_something
        and not any(tool_selection.TO_REMEMBER.match(part.typed) for part, _ in answers)
    ):
        # Never the answer, which may come from the documents.
        tool_selection.remember(state, root, memory_offers(state), question)
    return joined(answers, state.pending)
