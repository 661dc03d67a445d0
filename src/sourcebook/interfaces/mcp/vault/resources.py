"""The `swarmvault://` resources. A page or session that does not exist reads as a sentence that says so."""

from collections.abc import Callable

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.tools import Resource, indented_json
from sourcebook.interfaces.mcp.vault.decorator import TOOLS, vault_of
from sourcebook.interfaces.mcp.vault.graph import NO_GRAPH
from sourcebook.vault import Vault, sources
from sourcebook.vault.compiler.current import pruned_graph
from sourcebook.vault.layout import SCHEMA_FILE
from sourcebook.vault.packs.builder import list_context_packs
from sourcebook.vault.storage import sessions
from sourcebook.vault.tasks.ledger import list_tasks
from sourcebook.vault.wiki import page_reader

SCHEME = "swarmvault://"
MARKDOWN = "text/markdown"


def _json(name: str, description: str, value: Callable[[Vault], object]) -> Resource:
    return Resource(
        SCHEME + name, "application/json", description, lambda c: indented_json(value(vault_of(c)))
    )


def _files(
    noun: str, read: Callable[[Vault, str], str | None], names: Callable[[Vault], list[str]]
) -> Resource:
    def text(call: Call, name: str) -> str:
        found = read(vault_of(call), name)
        return f"{noun.title()} not found: {name}" if found is None else found

    description = f"A {noun} as its file has it, frontmatter included."
    return Resource(f"{SCHEME}{noun}s/", MARKDOWN, description, text, lambda call: names(vault_of(call)))


def _schema(call: Call) -> str:
    return vault_of(call).schema_text() or f"This vault has no {SCHEMA_FILE}, and needs none."


TOOLS.resources += [
    _json("config", "The vault's settings.", lambda vault: vault.config),
    _json("manifests", "Every source.", sources.list_sources),
    _json("graph", "The whole graph.", lambda vault: pruned_graph(vault) or NO_GRAPH),
    _json("context-packs", "The saved context packs.", list_context_packs),
    _json("tasks", "The tasks.", list_tasks),
    _json("memory-tasks", "The tasks, under their other name.", list_tasks),
    _json("sessions", "The names of the session records.", sessions.list_sessions),
    Resource(f"{SCHEME}schema", MARKDOWN, "The vault's own notes on how it is kept.", _schema),
    _files("session", sessions.read_session, sessions.list_sessions),
    _files(
        "page", page_reader.page_text, lambda vault: [page.path for page in page_reader.list_pages(vault)]
    ),
]
