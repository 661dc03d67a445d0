"""`/api/v2/agent`: runs of the agent that the server was started with."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import Field

from sourcebook.agent.callers import owner_of
from sourcebook.agent.logs import KEPT_RUNS, RunLog
from sourcebook.agent.providers import model_name
from sourcebook.agent.records import Exchange, Record, Run
from sourcebook.agent.runner import Runner
from sourcebook.errors import NotFoundError, SourcebookError
from sourcebook.interfaces.http.bodies import Body
from sourcebook.interfaces.http.routing import router
from sourcebook.interfaces.http.thread_pools import Lanes
from sourcebook.interfaces.tenants.host import LOCAL
from sourcebook.interfaces.tenants.sanitizer import Veil
from sourcebook.records import Token

routes = router("/api/v2/agent")


class Earlier(Body):
    question: str
    answer: str


class Question(Body):
    question: str
    history: list[Earlier] = Field(default_factory=list, description="Oldest first. The server keeps none.")


class Confirmation(Body):
    confirmation_id: str


class Latest(Body):
    last: int = Field(default=20, ge=1, le=KEPT_RUNS)


class OneRun(Body):
    run_id: str


@dataclass(frozen=True)
class Described:
    id: str
    name: str
    topics: list[str]
    model: str | None


@dataclass(frozen=True)
class Runs:
    runs: list[Record]


@dataclass(frozen=True)
class _Visit:
    runner: Runner
    token: Token | None
    lanes: Lanes
    veil: Veil

    @property
    def log(self) -> RunLog:
        return RunLog(self.runner.book.path, owner_of(self.token))

    async def run(self, method: Any, *arguments: Any) -> Run:
        def veiled() -> Run:
            try:
                done: Run = method(*arguments, token=self.token)
            except SourcebookError as error:
                raise self.veil.error(error) from None
            return self.veil.over(done)

        return await self.lanes.answering.run(veiled)


async def _visit(request: Request) -> _Visit:
    runner = getattr(request.app.state, "runner", None)
    if runner is None:
        raise NotFoundError("This server runs no agent. Start it with `sourcebook serve --agent DIR`.")
    token, veil = request.state.token, Veil(request.state.tenant._corpus)
    return _Visit(runner, None if token is LOCAL else token, request.app.state.lanes, veil)


Visit = Annotated[_Visit, Depends(_visit)]


@routes.post("/describe")
async def describe_agent(visit: Visit) -> Described:
    """The agent's name and topics, and its chat model if it has one."""
    definition = visit.runner.definition
    model = model_name(definition.root.model, visit.runner.book.settings)
    return Described(definition.id, definition.name, list(definition.topics), model)


@routes.post("/run")
async def run_agent(body: Question, visit: Visit) -> Run:
    """An answer with its trace. A call that needs a person is not made, and is listed in `pending`."""
    history = [Exchange(one.question, one.answer) for one in body.history]
    return await visit.run(visit.runner.run, body.question, history)


@routes.post("/confirm")
async def confirm_call(body: Confirmation, visit: Visit) -> Run:
    """Make a pending call, once. Only the token that it was shown to may, within ten minutes."""
    return await visit.run(visit.runner.confirm, body.confirmation_id)


@routes.post("/runs")
async def list_runs(visit: Visit, body: Latest | None = None) -> Runs:
    """This caller's latest runs, newest first."""
    return Runs(await visit.lanes.reading.run(partial(visit.log.last, (body or Latest()).last)))


@routes.post("/trace")
async def run_trace(body: OneRun, visit: Visit) -> Record:
    """One of this caller's runs."""
    return await visit.lanes.reading.run(partial(visit.log.get, body.run_id))
