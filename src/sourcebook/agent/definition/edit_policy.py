"""Stops an edit from changing what an agent runs or connects to, or from giving it more tools.

Both checks compare the loaded definitions and not the text, so a different spelling cannot bypass them.
"""

import json
from collections.abc import Iterator, Sequence

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import (
    FETCH_TOOL,
    Definition,
    PromptSkill,
    Server,
    ToolCall,
)
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.errors import ForbiddenError

_FIX = "Make that change in the file on the disk."


def check_files(before: Folder, after: Folder) -> None:
    """Raise `ForbiddenError` if the edit changes a server, the collection or a skill's tool call."""
    for path in after.files:
        if path in before.files and before.read(path) == after.read(path):
            continue
        old, new = _protected_values(before, path), _protected_values(after, path)
        if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
            raise ForbiddenError(f"An edit cannot add or change `{changed[0]}` in {path}. {_FIX}")


def check_capabilities(before: Sequence[Definition], after: Sequence[Definition]) -> None:
    """Raise `ForbiddenError` if a topology gains a capability, or a new one has any that no other had."""
    existing = {definition.topology: set(_capabilities(definition)) for definition in before}
    # Otherwise a new topology could take the name of the one that is served.
    if gone := existing.keys() - {definition.topology for definition in after}:
        raise ForbiddenError(f"An edit cannot rename the topology `{gone.pop()}`. {_FIX}")
    for definition in after:
        if gained := set(_capabilities(definition)) - existing.get(
            definition.topology, set().union(*existing.values())
        ):
            raise ForbiddenError(f"An edit cannot give an agent {min(gained)}. {_FIX}")


def _protected_values(folder: Folder, path: str) -> dict[str, object]:
    source = SourceFile.read(folder, path, []) if path in folder.files else None
    spec = source.validate(schemas.KINDS[folder.files[path]]) if source else None
    if isinstance(spec, schemas.SkillFile) and isinstance(spec.implementation, schemas.McpTool):
        return {"implementation": spec.implementation.model_dump()}
    if isinstance(spec, schemas.WorkspaceFile | schemas.AgentsFrontmatter):
        return spec.model_dump(include={"mcp_servers", "collection"}, exclude_defaults=True)
    return {}


def _capabilities(definition: Definition) -> Iterator[str]:
    """Yield a description of each tool, model provider and kind of memory access that the agent has."""
    agents = list(definition.root.walk())
    models = [agent.model for agent in agents]
    uses = [("", skill) for agent in agents for skill in agent.skills]
    # A bound skill is called on every run, whether or not a model asks for it.
    uses += [(" on every run", binding.skill) for binding in definition.bindings]
    for when, skill in uses:
        for impl in (leaf.implementation for leaf in skill.leaves()):
            if isinstance(impl, PromptSkill):
                models.append(impl.model)
            elif isinstance(impl, ToolCall) and not _only_reads(
                definition.servers.get(impl.server), impl.tool
            ):
                fixed = f" with {json.dumps(impl.arguments, sort_keys=True)}" if impl.arguments else ""
                yield f"the tool `{impl.tool}` of `{impl.server}`{fixed}{when}"
    yield from (f"the model provider `{model.provider}`" for model in models if model.provider)
    if definition.reads_memory:
        yield "the reading of memory"
    if definition.writes_memory:
        yield "the writing of memory"


def _only_reads(server: Server | None, tool: str) -> bool:
    """Return whether the tool is declared read-only or is the store's search. A fetch sends data out."""
    if server is None or server.role == "web" or tool == FETCH_TOOL:
        return False
    return server.effects.get(tool) == "read" or server.searches_store(tool)
