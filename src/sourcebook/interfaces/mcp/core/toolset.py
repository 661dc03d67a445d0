"""What the core tools share."""

from typing import Annotated, Any

from pydantic import Field

from sourcebook.interfaces.mcp import rules
from sourcebook.interfaces.mcp.core.results import (
    ToolPassage,
)
from sourcebook.interfaces.mcp.size_limits import fitting
from sourcebook.interfaces.mcp.tools import OR_ITS_JSON, ToolSet
from sourcebook.records import Gap

TOOLS = ToolSet(rules.CORE)

UNFINISHED = ("incomplete", "pending_vectors")
"""The kinds of gap which say that indexing is still running."""

Number = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]
Prefix = Annotated[str, Field(description="Only documents whose ids start with this, such as a folder.")]
Filters = Annotated[
    dict[str, Any] | None,
    OR_ITS_JSON,
    Field(description='Only this metadata: {"tags":"db","date>=":"2025-01"}'),
]


def bounded(passages: list[ToolPassage]) -> tuple[list[ToolPassage], list[Gap]]:
    shown = fitting(passages)
    if len(shown) == len(passages):
        return shown, []
    message = (
        f"{len(shown):,} of {len(passages):,} passages fit. The next is {passages[len(shown)]['citation']}."
    )
    return shown, [Gap("truncated", "result", message)]
