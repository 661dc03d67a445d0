"""The result of a run, and its entry in the run log."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from sourcebook.records import Answer, AnswerPart, AnswerStatus, Claim, Hit
from sourcebook.records import Exchange as Exchange

Origin = Literal["documents", "files", "memory", "live", "web", "tool"]


@dataclass(frozen=True, slots=True)
class Event:
    """One step of a run. It refers to passages by their pins, and never holds a passage or a draft."""

    kind: str
    agent: str
    at_ms: int
    duration_ms: int
    summary: str
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Pending:
    """A tool call that has not been made because it awaits a person's confirmation."""

    confirmation_id: str
    server: str
    tool: str
    arguments: dict[str, Any]
    reason: str

    @property
    def name(self) -> str:
        return f"{self.server}:{self.tool}"

    def __str__(self) -> str:
        return f"{self.name} {json.dumps(self.arguments, ensure_ascii=False)}"


@dataclass(frozen=True, slots=True)
class RunPart(AnswerPart):
    route: str
    sources: list[Origin]
    """Where its citations came from."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(Answer):
    """An `Answer` with its trace. A citation of a tool's result has `metadata.origin`, and is not stored."""

    parts: list[RunPart] = field(default_factory=list)  # type: ignore[assignment]
    run_id: str
    agent: str
    question: str
    started_at: str
    duration_ms: int
    model_calls: int
    claims: list[Claim]
    """The gate's findings on the sentences that a model wrote."""
    flags: list[str]
    """Why something was withheld, or which check objected."""
    pending: list[Pending]
    trace: list[Event]


@dataclass(frozen=True, slots=True)
class LoggedRun:
    """A run as the log keeps it."""

    run_id: str
    agent: str
    question: str
    status: AnswerStatus
    started_at: str
    duration_ms: int
    model_calls: int
    pins: list[str]
    trace: list[Event]


def origin_of(hit: Hit) -> Origin:
    """Return where a hit came from. Only tool results have revision 0, so a document cannot pose as one."""
    origin: Origin = "documents" if hit.revision else hit.metadata["origin"]
    return origin
