"""What the vault's tools share: camelCase arguments, indented JSON, and the local operator as sole caller."""

from functools import partial
from typing import Annotated

from pydantic import Field
from pydantic.alias_generators import to_camel

from sourcebook.errors import NotFoundError
from sourcebook.interfaces.mcp import rules
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.tools import ToolSet, indented
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import pruned_graph

TOOLS = ToolSet(rules.VAULT, spelling=to_camel)
tool = partial(TOOLS.tool, audience="local", present=indented)

Text = Annotated[str, Field(min_length=1)]
DocId = Annotated[str | None, Field(description="Use only this document: its docId or sourceId.")]


def vault_of(call: Call) -> Vault:
    call.book.wait_for_sync()
    return Vault(call.local_book)


def compiled(call: Call) -> Vault:
    """Return the vault for a tool that may compile it first. Raise if a read-only server would have to."""
    vault = vault_of(call)
    if call.caller.read_only and pruned_graph(vault) is None:
        raise NotFoundError("Nothing is compiled, and this server is read-only. Run `sourcebook compile`.")
    return vault
