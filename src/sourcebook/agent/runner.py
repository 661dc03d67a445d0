"""Runs an agent. The command line, the server and Python programs all use this entry point."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from typing import Self

from sourcebook.agent import decisions, tool_calls, tool_results, tool_selection
from sourcebook.agent.callers import definition_for, owner_of
from sourcebook.agent.connections import Connections
from sourcebook.agent.definition.model import Definition
from sourcebook.agent.guardrails import blocking_term
from sourcebook.agent.logs import RunLog, new_run_id
from sourcebook.agent.part_answer import answer_part, memory_tools
from sourcebook.agent.permissions import Confirmations
from sourcebook.agent.presentation import combine_answers
from sourcebook.agent.records import Exchange, Run
from sourcebook.agent.router import QuestionPart, route_question
from sourcebook.agent.run_state import RunState
from sourcebook.agent.token_memory import TokenMemory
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
    """Answers questions with an agent. It is a context manager, and threads may share it.

    Args:
        definition: The agent, from `sourcebook.agent.definition.load`.
        book: The knowledge base that the agent searches. Closing the runner leaves it open.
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
        """Stop the agent's MCP servers."""
        self._connections.close()

    def reload(self, definition: Definition) -> None:
        """Use `definition` for later runs. A server that is already running is not restarted."""
        self.definition = definition

    def sync(self, embed: bool = True) -> IngestReport:
        """Add the agent's documents folder to the store, or bring it up to date.

        Args:
            embed: Whether to compute the vectors now. Keyword search works without them.
        """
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
        """Answer a question, and record the run in the log.

        Args:
            question: The user's message.
            history: The earlier exchanges of the conversation, oldest first. The last six are used.
            token: The remote caller to run for, or None for the local operator. A token has its own
                namespace, memory and servers, and no access to the operator's files.
            listener: A function that is called with each step of the trace as it ends.
        """
        check_question(question)
        recent = [
            Exchange(
                *(
                    check_text("The history", text)[:EXCHANGE_CHARS]
                    for text in (exchange.question, exchange.answer)
                )
            )
            for exchange in history[-REMEMBERED_EXCHANGES:]
        ]
        # What was refused must not reach the model as history either.
        allowed = [
            exchange
            for exchange in recent
            if not blocking_term(exchange.question, self.definition.guardrails)
        ]
        return self._run_traced(question, allowed, token, listener, lambda state: _answer(state, question))

    def confirm(
        self, confirmation_id: str, *, token: Token | None = None, listener: Listener | None = None
    ) -> Run:
        """Make a tool call from a run's `pending`, once and exactly as it was shown.

        Call this only when a person has approved the call.

        Args:
            confirmation_id: The id of the pending call.
            token: The caller whose run requested the call, or None for the local operator.
            listener: A function that is called with each step of the trace as it ends.

        Raises:
            NotFoundError: If the call was already made, has expired or belongs to another caller.
        """
        pending, tool, *_ = self._confirmations.take(confirmation_id, owner_of(token))
        asked = f"Confirmed: {tool}"

        def make(state: RunState) -> Answer:
            state.trace.note("confirmation", state.definition.root.id, f"A person confirmed {tool}")
            outcome = tool_calls.execute(state, state.definition.root, tool, pending.arguments)
            unquoted = Answer(
                "uncertain", f"{tool} {'failed' if outcome.status == 'failed' else 'ran'}. {outcome.text}"
            )
            return combine_answers(
                [(QuestionPart(asked, asked, "live"), tool_results.quote_whole(outcome.hit) or unquoted)], []
            )

        return self._run_traced(asked, (), token, listener, make)

    def _corpus(self, token: Token | None) -> Sourcebook:
        book, definition = self.book.namespace(token.namespace) if token else self.book, self.definition
        if token and token.read_only:  # Reading a changed file again is a write.
            book = book.with_services(replace(book.services, may_reread=False))
        book = book.collection(definition.collection) if definition.collection else book
        return book.focus(definition.docs, shared=True) if definition.docs else book

    def _run_traced(
        self,
        question: str,
        history: Sequence[Exchange],
        token: Token | None,
        listener: Listener | None,
        produce: Callable[[RunState], Answer],
    ) -> Run:
        started, definition = datetime.now(UTC), definition_for(self.definition, owner_of(token))
        run_id, agent = new_run_id(started), definition.root.id
        trace = Trace(run_id, definition.id, listener)
        book = self._corpus(token)
        state = RunState(
            definition,
            book,
            self._connections,
            TokenMemory(self.book),
            self._confirmations,
            trace,
            token,
            history,
        )
        with trace.span:
            trace.note("run.started", agent, f"{definition.name} started")
            answer = produce(state)
            summary = f"{answer.status} after {trace.elapsed_ms:,} ms and {state.model_calls} model calls"
            trace.note("run.finished", agent, summary, status=answer.status, duration_ms=trace.elapsed_ms)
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


def _answer(state: RunState, question: str) -> Answer:
    definition, root = state.definition, state.definition.root
    term = blocking_term(question, definition.guardrails)
    summary = f"BLOCKED by “{term}”" if term else "passed"
    state.trace.note("guardrail", root.id, summary, blocked=bool(term))
    if term:
        return Answer("refused", definition.guardrails.refusal)
    if objections := decisions.failed_checks(state, root, "pre_input", question=question):
        state.flags += map(str, objections)
        first = objections[0]
        unchecked = f"I cannot take this question, because the check {first.skill} gave no verdict."
        return Answer(
            "refused", first.suggested_response or first.reasoning if first.verdict == "fail" else unchecked
        )
    answers = [(part, answer_part(state, part)) for part in route_question(state, question)]
    has_statement = any(not sentence.endswith("?") for sentence in sentences(question))
    if (
        definition.writes_memory
        and has_statement
        and not any(tool_selection.REMEMBER_REQUEST.match(part.typed) for part, _ in answers)
    ):
        # Only the user's message is saved. The answer may contain text from the documents.
        tool_selection.remember(state, root, memory_tools(state), question)
    return combine_answers(answers, state.pending)
