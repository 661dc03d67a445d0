"""`{success, data, error}`, and Sourcebook's errors under the codes that `rag_*` callers know."""

from typing import Any, Generic, TypeVar

from mcp import types
from typing_extensions import TypedDict

from sourcebook import errors
from sourcebook.interfaces.mcp import rules
from sourcebook.interfaces.mcp.tools import ToolSet, structured
from sourcebook.readers import formats
from sourcebook.settings import ALIASES, PREFIX

T = TypeVar("T")

_CODES = {
    errors.NotFoundError.code: "NOT_FOUND",
    errors.OutsideRootsError.code: "NOT_FOUND",
    errors.UnsupportedFormatError.code: "UNSUPPORTED_FORMAT",
    errors.TooLargeError.code: "SIZE_LIMIT_EXCEEDED",
    errors.MissingExtraError.code: "CONVERTER_UNAVAILABLE",
    errors.ModelError.code: "MODELS_NOT_CACHED",
    errors.ModelChangedError.code: "MODELS_NOT_CACHED",
    errors.FetchError.code: "FETCH_FAILED",
    "skipped": "FETCH_FAILED",
    errors.ScopeTokenError.code: "SCOPE_TOKEN_INVALID",
    errors.StoreError.code: "STORE_ERROR",
    errors.IndexUnavailableError.code: "STORE_ERROR",
    errors.SourcebookError.code: "INTERNAL_ERROR",
}
_BAD_INPUT = "PARSE_FAILED"


class RagError(TypedDict):
    code: str
    message: str


class Envelope(TypedDict, Generic[T]):
    success: bool
    data: T | None
    error: RagError | None


def success(data: object) -> Envelope[Any]:
    return {"success": True, "data": data, "error": None}


def failure(code: str, message: str) -> Envelope[Any]:
    """Return a failed envelope, translating Sourcebook's error `code` into the one that callers know."""
    for alias, (setting, _) in ALIASES.items():
        ours = PREFIX + setting.upper()
        if alias.startswith("RAG_MAX"):
            message = message.replace(ours, f"{alias} (or {ours})")
    if code == errors.UnsupportedFormatError.code:
        message += " Accepted: " + ", ".join(f".{kind}" for kind in formats()) + "."
    return {
        "success": False,
        "data": None,
        "error": {"code": _CODES.get(code, _BAD_INPUT), "message": message},
    }


def _as_result(error: errors.SourcebookError) -> types.CallToolResult:
    return structured(failure(error.code, str(error)))


TOOLS = ToolSet(rules.RAG, _as_result)
