"""Records a run's steps as events for the caller and the log, and as OpenTelemetry spans."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import trace

from sourcebook.agent.records import Event

Listener = Callable[[Event], None]
_tracer = trace.get_tracer("sourcebook.agent")


@dataclass(slots=True)
class Step:
    """The summary and details of a step, which are filled in while it runs."""

    summary: str = ""
    detail: dict[str, Any] = field(default_factory=dict)


class Trace:
    """The steps of one run. They run on several threads, so each span names its parent explicitly."""

    def __init__(self, run_id: str, agent: str, listener: Listener | None) -> None:
        self.run_id = run_id
        self.events: list[Event] = []
        self._listener = listener
        self._start = time.monotonic()
        attributes = {"gen_ai.agent.id": agent, "sourcebook.run_id": run_id}
        self.span = _tracer.start_span(f"invoke_agent {agent}", attributes=attributes)

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._start) * 1000)

    def note(self, kind: str, agent: str, summary: str, **detail: Any) -> None:
        with self.step(kind, agent, **detail) as step:
            step.summary = summary

    @contextmanager
    def step(self, kind: str, agent: str, **detail: Any) -> Iterator[Step]:
        step, at_ms = Step(detail=detail), self.elapsed_ms
        with _tracer.start_span(kind, trace.set_span_in_context(self.span)) as span:
            yield step
            plain = {key: value for key, value in step.detail.items() if isinstance(value, str | int | float)}
            span.set_attributes({f"sourcebook.{key}": value for key, value in plain.items()})
            span.set_attribute("gen_ai.agent.id", agent)
        event = Event(kind, agent, at_ms, self.elapsed_ms - at_ms, step.summary, step.detail)
        self.events.append(event)
        if self._listener:
            self._listener(event)
