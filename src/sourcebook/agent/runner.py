"""Runs an agent. The command line, the server and Python programs all use this entry point."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import partial
from typing import Self

from sourcebook.agent import confirmation, decisions, tool_selection
from sourcebook.agent.callers import definition_for, owner_of
from sourcebook.agent.connections import Connections
from sourcebook.agent.definition.loader import current
from sourcebook.agent.definition.model import Definition
from sourcebook.agent.definition.problems import DefinitionError
from sourcebook.agent.guardrails import objection
from sourcebook.agent.logs import RunLog, new_run_id
from sourcebook.agent.part_answer import answer_part, memory_tools
from sourcebook.agent.presentation import combine_answers
from sourcebook.agent.records import Exchange, Pending, Run
from sourcebook.agent.router import route_question
from sourcebook.agent.run_state import RunState
from sourcebook.agent.token_memory import TokenMemory
from sourcebook.agent.trace import Listener, Trace
from sourcebook.agent.waiting_calls import WaitingCall, WaitingCalls
from sourcebook.answers.ask import check_question
from sourcebook.answers.follow_ups import recent
from sourcebook.core.book import Sourcebook
from sourcebook.errors import StoreError
from sourcebook.records import Answer, Gap, IngestReport, Token
from sourcebook.text.sentences import sentences

KEPT_OUTCOMES = 100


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
        self._waiting_calls = WaitingCalls(book.path)
        self._outcomes: dict[tuple[str, str], Future[Run]] = {}
        """The latest decisions, by caller and call, oldest first."""
        self._deciding, self._refreshing = threading.Lock(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the agent's MCP servers."""
        self._connections.close()

    def reload(self, definition: Definition) -> None:
        """Use `definition` for later runs. A server is restarted only if its command or address differs."""
        self.definition = definition

    def refresh(self) -> list[Gap]:
        """Load the agent's files again if they have changed, as each run does.

        If they are invalid, the last valid definition stays in use, and the gap that is returned says so.
        """
        with self._refreshing:
            before = self.definition
            try:
                self.definition = current(before)
            except DefinitionError as error:
                message = (
                    f"Its files are invalid now, so their last valid version was used. {error.problems[0]}"
                )
                return [Gap(error.code, before.id, message)]
            if (before.docs, before.collection) != (self.definition.docs, self.definition.collection):
                self.sync(embed=False)
        return []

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
            question: The user's message. While a call waits, one that says no declines it.
            history: The earlier exchanges of the conversation, oldest first. The last six are used.
            token: The remote caller to run for, or None for the local operator. A token has its own
                namespace, memory and servers, and no access to the operator's files.
            listener: A function that is called with each step of the trace as it ends.
        """
        check_question(question)
        return self._run_traced(
            question, recent(history), token, listener, lambda state: _respond(state, question)
        )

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
            NotFoundError: If the call was already decided, has expired or belongs to another caller.
        """
        return self._decide(confirmation_id, token, listener, "Confirmed", confirmation.make)

    def decline(
        self, confirmation_id: str, *, token: Token | None = None, listener: Listener | None = None
    ) -> Run:
        """Withdraw a waiting call for good. The parameters and errors are those of `confirm`."""
        return self._decide(confirmation_id, token, listener, "Declined", confirmation.decline)

    def pending(self, *, token: Token | None = None) -> list[Pending]:
        """Return the calls that wait for `token`, or for the local operator, oldest first."""
        return [call.pending for call in self._waiting_calls.of(self.definition.id, owner_of(token))]

    def outcome(self, confirmation_id: str, *, token: Token | None = None) -> Run:
        """Return the run that `confirm` or `decline` gave, for a caller that lost it. Nothing is called.

        Args:
            confirmation_id: The id of the call. If it is being made, this waits for its end.
            token: The caller who decided on it, or None for the local operator.

        Raises:
            NotFoundError: If it is not among this runner's last 100 decisions.
        """
        with self._deciding:
            outcome = self._outcomes.get((owner_of(token), confirmation_id))
        if not outcome:
            raise confirmation.not_waiting(RunLog(self.book.path, owner_of(token)), confirmation_id)
        return outcome.result()

    def _decide(
        self,
        confirmation_id: str,
        token: Token | None,
        listener: Listener | None,
        verb: str,
        act: Callable[[RunState, WaitingCall], Answer],
    ) -> Run:
        owner, outcome = owner_of(token), Future[Run]()
        with self._deciding:
            if not (call := self._waiting_calls.take(confirmation_id, self.definition.id, owner)):
                raise confirmation.not_waiting(RunLog(self.book.path, owner), confirmation_id)
            self._outcomes = dict(
                [*self._outcomes.items(), ((owner, confirmation_id), outcome)][-KEPT_OUTCOMES:]
            )
        try:
            asked = f"{verb}: {call.pending.name}"
            outcome.set_result(self._run_traced(asked, (), token, listener, lambda state: act(state, call)))
        except BaseException as error:
            outcome.set_exception(error)
            raise
        return outcome.result()

    def _corpus(self, token: Token | None) -> Sourcebook:
        book = self.book.with_services(self.book.services.for_token(token)) if token else self.book
        definition = self.definition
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
        gaps = self.refresh()
        started, definition = datetime.now(UTC), definition_for(self.definition, owner_of(token))
        run_id, agent = new_run_id(started), definition.root.id
        trace = Trace(run_id, definition.id, listener)
        book = self._corpus(token)
        state = RunState(
            definition,
            book,
            self._connections,
            TokenMemory(self.book),
            self._waiting_calls,
            trace,
            token,
            question,
            history,
            gaps,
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
            RunLog(book.path, state.owner).append(run, state.typed_earlier)
        except StoreError as error:
            run.gaps.append(Gap(error.code, "run log", f"This run is not in the log. {error}"))
        return run


def _respond(state: RunState, message: str) -> Answer:
    said, needs_answer = confirmation.read_reply(state, message)
    if not needs_answer:
        return Answer("uncertain" if state.pending else "direct", "\n\n".join(said))
    answer = _answer(state, message)
    return replace(answer, text="\n\n".join([*said, answer.text]))


def _answer(state: RunState, question: str) -> Answer:
    definition, root = state.definition, state.definition.root
    refused = partial(
        objection, guardrails=definition.guardrails, models=state.book.services.models, gaps=state.gaps
    )
    reason = refused(question)
    state.trace.note("guardrail", root.id, f"BLOCKED {reason}" if reason else "passed", blocked=bool(reason))
    if reason:
        return Answer("refused", definition.guardrails.refusal)
    # What was refused must not reach the model as history either.
    state.history = [exchange for exchange in state.history if not refused(exchange.question)]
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
