"""`/api/v2/agent-files`: the operator edits the served agent."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends
from pydantic import Field

from sourcebook.agent.definition.editor import (
    AgentFile,
    EditableFile,
    MergedFile,
    delete_file,
    list_files,
    merge_file,
    read_file,
    save_file,
)
from sourcebook.agent.runner import Runner
from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.operator_access import Operator
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.interfaces.http.runs import ServedAgent

routes = router("/api/v2/agent-files")


class AgentFileBody(bodies.Body):
    path: str = Field(description="Within the agent's folder.")


class EditBody(AgentFileBody):
    text: str | None = None
    data: dict[str, Any] | None = Field(
        default=None, description="In place of `text`. Only what differs is rewritten."
    )


class SaveAgentFileBody(EditBody):
    version: str | None = Field(description="The one that was read, or null for a new file.")


class MergeAgentFileBody(EditBody):
    base: str = Field(description="The text that was read, before the edit.")


class DeleteAgentFileBody(AgentFileBody):
    version: str = Field(description="The one that was read.")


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
    return await caller.pools.writing.run(lambda: save_file(runner.definition.directory, **body.model_dump()))


@routes.post("/merge")
async def merge_agent_file(runner: EditedAgent, body: MergeAgentFileBody, caller: Requester) -> MergedFile:
    """Combine an edit with what was saved meanwhile. Nothing is written."""
    return await caller.pools.writing.run(
        lambda: merge_file(runner.definition.directory, **body.model_dump())
    )


@routes.post("/delete")
async def delete_agent_file(runner: EditedAgent, body: DeleteAgentFileBody, caller: Requester) -> AgentFiles:
    """Delete a file, if the agent stays valid without it, and list the others."""
    directory, served = runner.definition.directory, runner.definition.topology
    await caller.pools.writing.run(lambda: delete_file(directory, **body.model_dump(), served=served))
    return await list_agent_files(runner, caller)
