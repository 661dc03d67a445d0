"""A token's own memory, which stands in for a memory server that cannot keep its callers apart."""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sourcebook.agent.definition.model import Server, one_text
from sourcebook.core.book import Sourcebook

if TYPE_CHECKING:
    from mcp import types

NAMESPACE_PREFIX = "memory:"
RECALLED_NOTES = 10


@dataclass(frozen=True)
class Notes:
    """Offers `recall` and `remember` in the way that `Connections` offers a server's tools.

    Each token's notes have a namespace of their own, so no search of the documents meets them.
    """

    book: Sourcebook

    def tools(self, server: Server, seconds: float) -> list["types.Tool"]:
        from mcp import types

        return [
            types.Tool(
                name=name,
                description=description,
                input_schema=one_text(argument),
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
            book.put(hashlib.sha256(note.encode()).hexdigest(), note, "Note")
            text = "That is saved in memory."
        else:
            text = "\n\n".join(hit.text for hit in book.search(arguments["query"], RECALLED_NOTES).items)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
