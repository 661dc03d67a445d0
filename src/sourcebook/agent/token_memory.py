"""Built-in memory for a token, used in place of a memory server that cannot keep its callers apart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sourcebook.agent.definition.model import Server, string_argument_schema
from sourcebook.core.book import Sourcebook
from sourcebook.text.hashes import hash_of

if TYPE_CHECKING:
    from mcp import types

NAMESPACE_PREFIX = "memory:"
RECALLED_NOTES = 10


@dataclass(frozen=True)
class TokenMemory:
    """Provides the tools `recall` and `remember`, through the same interface as `Connections`.

    Each token's notes are in a separate namespace, so a search of the documents never finds them.
    """

    book: Sourcebook

    def tools(self, server: Server, seconds: float) -> list["types.Tool"]:
        from mcp import types

        return [
            types.Tool(
                name=name,
                description=description,
                input_schema=string_argument_schema(argument),
            )
            for name, argument, description in (
                ("recall", "query", "Search what the user has said before."),
                ("remember", "text", "Keep a note of what the user says."),
            )
        ]

    def call(
        self, server: Server, tool: str, arguments: dict[str, Any], seconds: float
    ) -> "types.CallToolResult":
        from mcp import types

        book = self.book.namespace(NAMESPACE_PREFIX + server.owner)
        if tool == "remember":
            note = arguments["text"]
            book.put(hash_of(note), note, "Note")
            text = "That is saved in memory."
        else:
            text = "\n\n".join(hit.text for hit in book.search(arguments["query"], RECALLED_NOTES).items)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
