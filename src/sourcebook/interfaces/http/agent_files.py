"""`/api/v2/agent-files`: the operator edits the served agent."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends
from pydantic import Field

from sourcebook.agent.definition import load
from sourcebook.agent.definition.editor import AgentFile, EditableFile, list_files, read_file, save_file
from sourcebook.agent.runner import Runner
from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.operator_access import Operator
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.interfaces.http.runs import ServedAgent

routes = router("/api/v2/agent-files")


class AgentFileBody(bodies.Body):
    path: str = Field(description="Within the agent's folder.")


class SaveAgentFileBody(AgentFileBody):
    text: str | None = None
    data: dict[str, Any] | None = Field(
        default=None, description="In place of `text`. Only what differs is rewritten."
    )
    version: str | None = Field(description="The one that was read, or null for a new file.")


@dataclass(frozen=True)
class AgentFiles:
    items: list[AgentFile]


async def _agent_for_operator(_: Operator, runner: ServedAgent) -> Runner:
    return runner


EditedAgent = Annotated[Runner, Depends(_agent_for_operator)]


@routes.post("/list")
async def list_agent_files(runner: EditedAgent, caller: Requester) -> AgentFiles:
    """The files that define the agent."""
    return AgentFiles(await caller.pools.writing.run(lambda: list_files(runner.definition.directory)))


@routes.post("/read")
async def read_agent_file(runner: EditedAgent, body: AgentFileBody, caller: Requester) -> EditableFile:
    """A file as text and as data, with its JSON Schema and its problems."""
    return await caller.pools.writing.run(lambda: read_file(runner.definition.directory, body.path))


@routes.post("/save")
async def save_agent_file(runner: EditedAgent, body: SaveAgentFileBody, caller: Requester) -> EditableFile:
    """Write a file, if the agent stays valid and gains no power. Later runs use it."""

    def save() -> EditableFile:
        served = runner.definition
        draft = save_file(served.directory, **body.model_dump())
        runner.reload(load(served.directory, served.topology))
        return draft

    return await caller.pools.writing.run(save)
