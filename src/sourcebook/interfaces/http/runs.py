"""`/api/v2/agent`: runs of the agent that the server was started with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import Field

from sourcebook.agent.logs import KEPT_RUNS
from sourcebook.agent.providers import model_name
from sourcebook.agent.records import LoggedRun, Pending, Run
from sourcebook.agent.runner import Runner
from sourcebook.errors import NotFoundError
from sourcebook.interfaces.http.bodies import Body, Conversation
from sourcebook.interfaces.http.routing import Requester, router

routes = router("/api/v2/agent")


class Confirmation(Body):
    confirmation_id: str


class RunsBody(Body):
    last: int = Field(default=20, ge=1, le=KEPT_RUNS)


class TraceBody(Body):
    run_id: str


@dataclass(frozen=True)
class AgentDescription:
    id: str
    name: str
    topics: list[str]
    model: str | None


@dataclass(frozen=True)
class Runs:
    runs: list[LoggedRun]


@dataclass(frozen=True)
class PendingCalls:
    pending: list[Pending]


async def _served_agent(request: Request) -> Runner:
    runner: Runner | None = request.app.state.runner
    if runner is None:
        raise NotFoundError("This server runs no agent. Start it with `sourcebook serve --agent DIR`.")
    return runner


ServedAgent = Annotated[Runner, Depends(_served_agent)]


@routes.post("/describe")
async def describe_agent(runner: ServedAgent, caller: Requester) -> AgentDescription:
    """The agent's name and topics, and its chat model if it has one."""
    await caller.pools.reading.run(runner.refresh)
    definition = runner.definition
    model = model_name(definition.root.model, runner.book.settings)
    return AgentDescription(definition.id, definition.name, list(definition.topics), model)


@routes.post("/run")
async def run_agent(body: Conversation, runner: ServedAgent, caller: Requester) -> Run:
    """An answer with its trace. A call that needs a person is not made, and is listed in `pending`."""
    history = body.exchanges()
    return await caller.pools.answering.run(lambda: caller.tenant.agent(runner).run(body.question, history))


@routes.post("/confirm")
async def confirm_call(body: Confirmation, runner: ServedAgent, caller: Requester) -> Run:
    """Make a pending call, once. Only the token that it was shown to may, within ten minutes."""
    return await caller.pools.answering.run(lambda: caller.tenant.agent(runner).confirm(body.confirmation_id))


@routes.post("/decline")
async def decline_call(body: Confirmation, runner: ServedAgent, caller: Requester) -> Run:
    """Withdraw a pending call, so that it can never be made."""
    return await caller.pools.reading.run(lambda: caller.tenant.agent(runner).decline(body.confirmation_id))


@routes.post("/outcome")
async def call_outcome(body: Confirmation, runner: ServedAgent, caller: Requester) -> Run:
    """What `confirm` or `decline` returned, if that reply was lost. Nothing is called."""
    return await caller.pools.answering.run(lambda: caller.tenant.agent(runner).outcome(body.confirmation_id))


@routes.post("/pending")
async def pending_calls(runner: ServedAgent, caller: Requester) -> PendingCalls:
    """The calls that wait for this caller's decision, oldest first."""
    return PendingCalls(await caller.pools.reading.run(lambda: caller.tenant.agent(runner).pending()))


@routes.post("/runs")
async def list_runs(runner: ServedAgent, caller: Requester, body: RunsBody | None = None) -> Runs:
    """This caller's latest runs, newest first."""
    count = (body or RunsBody()).last
    return Runs(await caller.pools.reading.run(lambda: caller.tenant.agent(runner).last_runs(count)))


@routes.post("/trace")
async def run_trace(body: TraceBody, runner: ServedAgent, caller: Requester) -> LoggedRun:
    """One of this caller's runs."""
    return await caller.pools.reading.run(lambda: caller.tenant.agent(runner).logged_run(body.run_id))
