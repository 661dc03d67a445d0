"""Carries out a person's decision on a waiting call. Words can decline a call, but never confirm it."""

from typing import Literal, NamedTuple

from sourcebook.agent import tool_calls, tool_results
from sourcebook.agent.logs import RunLog
from sourcebook.agent.permissions import ServerTool
from sourcebook.agent.presentation import combine_answers
from sourcebook.agent.records import Pending
from sourcebook.agent.router import QuestionPart
from sourcebook.agent.run_state import RunState
from sourcebook.agent.waiting_calls import WaitingCall, asking_run
from sourcebook.errors import ModelError, NotFoundError, StoreError
from sourcebook.records import Answer, Gap
from sourcebook.search.engine import model_gap

Decision = Literal["confirmed", "declined"]

JUDGED_CHARS = 500
LIKELY, CERTAIN = 0.3, 0.9

_NOT_BY_TYPING = "A message cannot confirm a call. Confirm or decline it where it is shown."


class _Reply(NamedTuple):
    """How probable it is that a message says each of these. The default is that nothing is known."""

    yes: float = 0
    no: float = 0
    question: float = 0


def make(state: RunState, call: WaitingCall) -> Answer:
    """Make a confirmed call, if the agent may still make it on the server that it was shown for."""
    pending = call.pending
    _record(state, pending, "confirmed")
    if not (tool := _current_tool(state, call)):
        return Answer("uncertain", f"{pending.name} was not run: its server is down, or has changed since.")
    outcome = tool_calls.execute(state, state.definition.root, tool, pending.arguments)
    ending = {"failed": "failed", "unknown": "was sent"}.get(outcome.status, "ran")
    answer = tool_results.quote_whole(outcome.hit) or Answer("uncertain", f"{tool} {ending}. {outcome.text}")
    asked = f"Confirmed: {tool}"
    return combine_answers([(QuestionPart(asked, asked, "live"), answer)], [])


def decline(state: RunState, call: WaitingCall) -> Answer:
    _record(state, call.pending, "declined")
    return Answer("direct", f"Declined: {call.pending} was not run.")


def read_reply(state: RunState, message: str) -> tuple[list[str], bool]:
    """Act on a message sent while calls wait. Return what to tell the user, and whether to answer it too.

    A call that this conversation showed keeps waiting only after a clear yes or another question. A call of
    another conversation is declined only by a clear no.
    """
    agent = state.definition.id
    if not (waiting := [call.pending for call in state.waiting_calls.of(agent, state.owner)]):
        return [], True
    reply = _judge(state, message)
    shown = [one for one in waiting if any(str(one) in exchange.answer for exchange in state.history)]
    if reply.no < LIKELY and reply.question > CERTAIN:
        return [], True
    if shown and reply.yes > CERTAIN:
        state.pending += shown
        return [_NOT_BY_TYPING], False
    unwanted = shown or (waiting if reply.no > CERTAIN else [])
    taken = (state.waiting_calls.take(one.confirmation_id, agent, state.owner) for one in unwanted)
    said = [decline(state, call).text for call in taken if call]
    return said, not said or reply.no < LIKELY or reply.question > CERTAIN


def not_waiting(log: RunLog, confirmation_id: str) -> NotFoundError:
    """Return the error that says what became of a call. It never suggests repeating one that was made."""
    try:
        trace = log.get(asking_run(confirmation_id)).trace
    except (NotFoundError, StoreError):
        trace = []
    decided = {event.detail.get("confirmation_id"): event.detail.get("decision") for event in trace}
    if decided.get(confirmation_id) == "confirmed":
        return NotFoundError(
            "That call was confirmed already, and is not made again. The run log has its outcome."
        )
    if decided.get(confirmation_id) == "declined":
        return NotFoundError("That call was declined, and was not made.")
    return NotFoundError(
        "No call waits under that id. It may have expired: the run log shows whether it ran."
    )


def _judge(state: RunState, message: str) -> _Reply:
    said = message[:JUDGED_CHARS]
    pairs = [
        (
            f'The assistant asks: "Shall I go ahead?" The user replies: "{said}"',
            "The user tells the assistant to go ahead.",
        ),
        (f'The user says: "{said}"', "The user asks for information."),
    ]
    try:
        (yes, _, no), (question, *_) = state.book.services.models.entailment().judge(pairs)
    except ModelError as error:
        state.gaps.append(model_gap("The message could not be judged, so it counts as a no.", error))
        return _Reply()
    return _Reply(yes, no, question)


def _record(state: RunState, pending: Pending, decision: Decision) -> None:
    """Note the decision in this run and in the run that asked, before anything is called."""
    state.trace.note(
        "confirmation",
        state.definition.root.id,
        f"A person {decision} {pending.name}",
        decision=decision,
        confirmation_id=pending.confirmation_id,
        server=pending.server,
        tool=pending.tool,
    )
    try:
        log = RunLog(state.book.path, state.owner)
        state.typed_earlier.append(
            log.add_decision(asking_run(pending.confirmation_id), state.trace.events[-1])
        )
    except (NotFoundError, StoreError) as error:
        state.gaps.append(Gap(error.code, "run log", f"The run that asked does not show this. {error}"))


def _current_tool(state: RunState, call: WaitingCall) -> ServerTool | None:
    server = state.definition.servers.get(call.pending.server)
    tools = tool_calls.allowed_tools(state, server) if server and server.address == call.address else []
    return next(
        (one for one in tools if one.listing.name == call.pending.tool and not one.is_forbidden), None
    )
