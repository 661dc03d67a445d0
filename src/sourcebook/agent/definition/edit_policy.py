"""What an edit may not do: change what is run or connected to, or put a further tool within an agent's reach.

Both checks compare what the files mean once they are loaded, so no spelling gets past them.
"""

import json
from collections.abc import Iterator, Sequence

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import (
    FETCH_TOOL,
    Definition,
    Prompted,
    Server,
    ToolCall,
)
from sourcebook.agent.definition.source import Source
from sourcebook.errors import ForbiddenError

_FIX = "Make that change in the file on the disk."


def check_files(before: Folder, after: Folder) -> None:
    """Servers, the collection and a skill's tool call stay as the operator wrote them."""
    for path in after.files:
        if path in before.files and before.read(path) == after.read(path):
            continue
        old, new = _fixed(before, path), _fixed(after, path)
        if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
            raise ForbiddenError(f"An edit cannot add or change `{changed[0]}` in {path}. {_FIX}")


def check_reach(before: Sequence[Definition], after: Sequence[Definition]) -> None:
    """A topology gains nothing, and a new one has only what another has."""
    held = {one.topology: set(_reach(one)) for one in before}
    # Otherwise a new topology could take the name of the one that is served.
    if gone := held.keys() - {one.topology for one in after}:
        raise ForbiddenError(f"An edit cannot rename the topology `{gone.pop()}`. {_FIX}")
    for one in after:
        if gained := set(_reach(one)) - held.get(one.topology, set().union(*held.values())):
            raise ForbiddenError(f"An edit cannot give an agent {min(gained)}. {_FIX}")


def _fixed(folder: Folder, path: str) -> dict[str, object]:
    source = Source.read(folder, path, []) if path in folder.files else None
    spec = source.checked(schemas.KINDS[folder.files[path]]) if source else None
    if isinstance(spec, schemas.SkillFile) and isinstance(spec.implementation, schemas.McpTool):
        return {"implementation": spec.implementation.model_dump()}
    if isinstance(spec, schemas.WorkspaceFile | schemas.AgentsFrontmatter):
        return spec.model_dump(include={"mcp_servers", "collection"}, exclude_defaults=True)
    return {}


def _reach(definition: Definition) -> Iterator[str]:
    agents = list(definition.root.walk())
    models = [agent.model for agent in agents]
    uses = [("", skill) for agent in agents for skill in agent.skills]
    # A bound skill is called on every run, whether or not a model asks for it.
    uses += [(" on every run", binding.skill) for binding in definition.bindings]
    for when, skill in uses:
        for how in (leaf.implementation for leaf in skill.leaves()):
            if isinstance(how, Prompted):
                models.append(how.model)
            elif isinstance(how, ToolCall) and not _only_reads(definition.servers.get(how.server), how.tool):
                fixed = f" with {json.dumps(how.arguments, sort_keys=True)}" if how.arguments else ""
                yield f"the tool `{how.tool}` of `{how.server}`{fixed}{when}"
    yield from (f"the model provider `{model.provider}`" for model in models if model.provider)
    if definition.reads_memory:
        yield "the reading of memory"
    if definition.writes_memory:
        yield "the writing of memory"


def _only_reads(server: Server | None, tool: str) -> bool:
    """The operator declared this of the tool, or it is the store's search. A fetch sends something out."""
    if server is None or server.role == "web" or tool == FETCH_TOOL:
        return False
    return server.effects.get(tool) == "read" or server.searches_store(tool)
