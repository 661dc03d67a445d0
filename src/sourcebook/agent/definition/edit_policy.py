"""Stops an edit from changing what an agent runs or connects to, or from letting it act without a person.

Both checks compare the loaded definitions and not the text, so a different spelling cannot bypass them.
"""

import json
from collections.abc import Iterator, Sequence

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import (
    FETCH_TOOL,
    Definition,
    DefinitionProblem,
    PromptSkill,
    Server,
    ToolCall,
)
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.agent.definition.syntax import Keys
from sourcebook.errors import ForbiddenError

_FIX = "Make that change in the file on the disk."


class EditForbiddenError(ForbiddenError):
    """The edit may be made only on the disk. `problems` points at its place in the file, if that is known."""

    def __init__(self, message: str, source: SourceFile | None = None, keys: Keys = ()) -> None:
        super().__init__(f"{message} {_FIX}")
        self.problems: list[DefinitionProblem] = []
        if source and keys and keys[0] in source.parsed.data:
            line = source.parsed.line_of(keys)
            self.problems.append(DefinitionProblem(self.code, message, source.path, line, _FIX, tuple(keys)))


def check_files(before: Folder, after: Folder) -> None:
    """Raise `ForbiddenError` if the edit changes a server or the collection."""
    for path in before.files | after.files:
        if path in before.files and path in after.files and before.read(path) == after.read(path):
            continue
        old, new = _protected_values(before, path), _protected_values(after, path)
        if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
            message = f"An edit cannot add or change `{changed[0]}` in {path}."
            raise EditForbiddenError(message, SourceFile.read(after, path, []), (changed[0],))


def check_capabilities(
    before: Sequence[Definition], after: Sequence[Definition], edited: SourceFile | None
) -> None:
    """Raise `ForbiddenError` if a topology gains a capability, or a new one has any that no other had."""
    existing = {definition.topology: set(_capabilities(definition)) for definition in before}
    # Otherwise a new topology could take the name of the one that is served.
    if gone := existing.keys() - {definition.topology for definition in after}:
        raise EditForbiddenError(
            f"An edit cannot rename the topology `{gone.pop()}`.", edited, ("metadata", "name")
        )
    for definition in after:
        if gained := set(_capabilities(definition)) - existing.get(
            definition.topology, set().union(*existing.values())
        ):
            raise EditForbiddenError(
                f"An edit cannot give an agent {min(gained)}.", edited, ("implementation",)
            )


def _protected_values(folder: Folder, path: str) -> dict[str, object]:
    source = SourceFile.read(folder, path, []) if path in folder.files else None
    spec = source.validate(schemas.KINDS[folder.files[path]]) if source else None
    if isinstance(spec, schemas.WorkspaceFile | schemas.AgentsFrontmatter):
        return spec.model_dump(include={"mcp_servers", "collection"}, exclude_defaults=True)
    return {}


def _capabilities(definition: Definition) -> Iterator[str]:
    """Yield a description of each unattended tool, model provider and kind of memory access of the agent."""
    agents = list(definition.root.walk())
    models = [agent.model for agent in agents]
    uses = [("", skill) for agent in agents for skill in agent.skills]
    # A bound skill is called on every run, whether or not a model asks for it.
    uses += [(" on every run", binding.skill) for binding in definition.bindings]
    for when, skill in uses:
        for impl in (leaf.implementation for leaf in skill.leaves()):
            if isinstance(impl, PromptSkill):
                models.append(impl.model)
            elif isinstance(impl, ToolCall) and not _is_harmless(
                definition.servers.get(impl.server), impl.tool, is_bound=bool(when)
            ):
                fixed = f" with {json.dumps(impl.arguments, sort_keys=True)}" if impl.arguments else ""
                yield f"the tool `{impl.tool}` of `{impl.server}`{fixed}{when}"
    yield from (f"the model provider `{model.provider}`" for model in models if model.provider)
    if definition.reads_memory:
        yield "the reading of memory"
    if definition.writes_memory:
        yield "the writing of memory"


def _is_harmless(server: Server | None, tool: str, *, is_bound: bool) -> bool:
    """Return whether the tool only reads, or is sure not to run without a person.

    A fetch is never harmless, since it sends data out. Under `cautious`, a tool with no `effects` entry runs
    unattended if its server calls it read-only, and so does one that saves to memory.
    """
    if server is None or server.role == "web" or tool == FETCH_TOOL:
        return False
    if server.effects.get(tool) == "read" or server.searches_store(tool):
        return True
    tier, is_known_write = server.tier(tool), bool(server.effects.get(tool)) and server.role != "memory"
    return not is_bound and (is_known_write if tier == "cautious" else tier != "open")
