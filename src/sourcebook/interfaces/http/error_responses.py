"""Turns every failure into `{error: {code, message}}`, with its HTTP status."""

import json
import logging
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sourcebook import errors
from sourcebook.agent.definition import DefinitionError
from sourcebook.agent.definition.edit_policy import EditForbiddenError
from sourcebook.agent.definition.editor import EditConflictError
from sourcebook.agent.definition.model import DefinitionProblem
from sourcebook.errors import SourcebookError

OPENAI_PREFIX = "/v1"

_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_STATUSES: dict[type[SourcebookError], int] = {
    errors.InvalidArgumentError: 400,
    errors.FetchError: 400,
    errors.ScopeTokenError: 400,
    errors.ReadError: 400,
    DefinitionError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.OutsideRootsError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ChangedFileError: 409,
    EditConflictError: 409,
    errors.TooLargeError: 413,
    errors.RateLimitError: 429,
    errors.ChatError: 503,
    errors.ModelError: 503,
    errors.MissingExtraError: 503,
    errors.StoreError: 503,
    errors.QuotaError: 507,
}
_ROUTING = {
    404: ("not_found", "There is no such route. /openapi.json lists them."),
    405: ("method_not_allowed", "This route takes another method; see the Allow header."),
    413: (errors.TooLargeError.code, None),
}
_MAX_FAULTS = 3
_MAX_NAME_CHARS = 80

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ErrorDetail:
    """`problems` comes only with a refused edit of an agent, and the three before it with `conflict`."""

    code: str
    message: str
    doc_id: str | None = None
    current_revision: int | None = None
    expected_revision: int | None = None
    problems: list[DefinitionProblem] | None = None


@dataclass(frozen=True)
class ErrorResponse:
    error: ErrorDetail


OPENAPI_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorResponse} for status in _STATUSES.values()
}


def install(app: FastAPI) -> None:
    for kind in (SourcebookError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _handle)


def response_to(error: Exception, path: str = "") -> Response:
    """Under `/v1`, the error also has the fields that OpenAI's clients expect."""
    status, fields, headers = _described(error)
    if f"{path}/".startswith(f"{OPENAI_PREFIX}/"):
        kind = _OPENAI_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
        fields |= {"type": kind, "param": None}
    return Response(json.dumps({"error": fields}), status, headers, "application/json")


def _described(error: Exception) -> tuple[int, dict[str, object], dict[str, str]]:
    if isinstance(error, RequestValidationError):
        faults = [_fault(fault) for fault in error.errors()[:_MAX_FAULTS]]
        error = errors.InvalidArgumentError(" ".join(dict.fromkeys(faults)))
    if isinstance(error, HTTPException):
        code, message = _ROUTING.get(error.status_code, (errors.InvalidArgumentError.code, None))
        return (
            error.status_code,
            {"code": code, "message": message or error.detail},
            dict(error.headers or {}),
        )
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), None)
    if status is None or not isinstance(error, SourcebookError):
        return 500, {"code": errors.ServerError.code, "message": "The server failed. Its log says why."}, {}
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, errors.UnauthorizedError) else {}
    if isinstance(error, errors.RateLimitError):
        headers["Retry-After"] = str(error.retry_after)
    details = vars(error) if isinstance(error, errors.ConflictError) else {}
    if isinstance(error, DefinitionError | EditForbiddenError):
        details = {"problems": list(map(asdict, error.problems))}
    return status, {"code": error.code, "message": str(error), **details}, headers


async def _handle(request: Request, error: Exception) -> Response:
    response = response_to(error, request.scope["path"])
    if response.status_code == 500 and isinstance(error, SourcebookError):  # Uvicorn logs the others.
        log.error("%s", error)
    return response


def _fault(fault: dict[str, Any]) -> str:
    """Describe an invalid field without quoting its value, which may be a password or megabytes long."""
    place = ".".join(str(part)[:_MAX_NAME_CHARS] for part in fault["loc"][1:])
    if not place:
        return "The body must be a JSON object, sent with `Content-Type: application/json`."
    if fault["type"] == "extra_forbidden":
        return f"`{place}` is not a field of this operation."
    return f"`{place}`: {fault['msg']}."
