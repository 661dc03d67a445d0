"""`/api/v2/agent-files`: the operator edits the served agent."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends
from pydantic import Field

from sourcebook.agent.definition import load
from sourcebook.agent.definition.editor import AgentFile, EditableFile, list_files, read_file, save_file
from sourcebook.agent.runner import Runner
from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.operator import Operator
from sourcebook.interfaces.http.routing import Caller, router
from sourcebook.interfaces.http.runs import ServedAgent

routes = router("/api/v2/agent-files")


class Named(bodies.Body):
    path: str = Field(description="Within the agent's folder.")


class Edit(Named):
    text: str | None = None
    data: dict[str, Any] | None = Field(
        default=None, description="In place of `text`. Only what differs is rewritten."
    )
    version: str | None = Field(description="The one that was read, or null for a new file.")


@dataclass(frozen=True)
class AgentFiles:
    items: list[AgentFile]


async def _edited(_: Operator, runner: ServedAgent) -> Runner:
    return runner


Edited = Annotated[Runner, Depends(_edited)]


@routes.post("/list")
async def list_agent_files(runner: Edited, caller: Caller) -> AgentFiles:
    """The files that define the agent."""
    return AgentFiles(await caller.lanes.writing.run(lambda: list_files(runner.definition.directory)))


@routes.post("/read")
async def read_agent_file(runner: Edited, body: Named, caller: Caller) -> EditableFile:
    """A file as text and as data, with its JSON Schema and its problems."""
    return await caller.lanes.writing.run(lambda: read_file(runner.definition.directory, body.path))


@routes.post("/save")
async def save_agent_file(runner: Edited, body: Edit, caller: Caller) -> EditableFile:
    """Write a file, if the agent stays valid and gains no power. Later runs use it."""

    def save() -> EditableFile:
        served = runner.definition
        draft = save_file(served.directory, **body.model_dump())
        runner.reload(load(served.directory, served.topology))
        return draft

    return await caller.lanes.writing.run(save)
