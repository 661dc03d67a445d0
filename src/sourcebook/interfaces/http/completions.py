"""`/v1`: `ask` in the form of OpenAI's chat completions, for chat apps and OpenAI's client libraries."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel
from pydantic_core import to_json

from sourcebook.agent.direct_answers import greeting
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.interfaces.http.chat_app_tasks import reply_to_task
from sourcebook.interfaces.http.error_responses import OPENAI_PREFIX, response_to
from sourcebook.interfaces.http.events import EVENT_STREAM, stream_answer
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.records import Answer, Exchange
from sourcebook.text.passages import context_of

MODEL = "sourcebook"
NOTES_RULE = "\n\n---\n\n"
"""Stands between an answer and the notes on its sources and gaps."""

routes = router(OPENAI_PREFIX)


class ContentPart(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else []
        return (
            self.content
            if isinstance(self.content, str)
            else "\n".join(one.text for one in parts if one.text)
        )


class CompletionRequest(BaseModel):
    """Chat apps send many more fields, such as `temperature` and `tools`. They are ignored."""

    model: str
    messages: list[Message]
    stream: bool | None = None


@dataclass(frozen=True)
class Model:
    id: str = MODEL
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = MODEL


@dataclass(frozen=True)
class ModelList:
    data: list[Model]
    object: Literal["list"] = "list"


@routes.get("/models")
async def list_models() -> ModelList:
    """The one model, `sourcebook`."""
    return ModelList([Model()])


@routes.get("/models/{model}")
async def get_model(model: str) -> Model:
    """Some apps ask for a model before they use it."""
    _check_model(model)
    return Model()


@routes.post("/chat/completions", responses=EVENT_STREAM)
async def chat_completion(body: CompletionRequest, caller: Requester) -> Response:
    """Answer the last message from the documents. The field `sourcebook` holds the whole result of `ask`."""
    _check_model(body.model)
    question, history = _conversation(body.messages)
    reply = reply_to_task(question) or greeting(question, "Sourcebook", ())

    async def ask(on_text: Callable[[str], None] | None = None) -> Answer:
        if reply is None:
            return await caller.pools.answering.run(
                lambda: caller.tenant.ask(question, history=history, on_text=on_text)
            )
        if on_text:
            on_text(reply)
        return Answer("direct", reply)

    completion = _Completion()
    if body.stream:
        return await stream_answer(ask, completion.events)
    return Response(completion.whole(await ask()), media_type="application/json")


def _check_model(name: str) -> None:
    if name != MODEL:
        raise NotFoundError(f"This server has only the model `{MODEL}`. Ask for that.")


def _conversation(messages: list[Message]) -> tuple[str, list[Exchange]]:
    """Return the last question and the exchanges before it. A system prompt cannot change what is checked."""
    history, question = [], ""
    for message in messages:
        if message.role == "user":
            question = message.text
        elif message.role == "assistant" and question and message.text:
            history.append(Exchange(question, message.text.rsplit(NOTES_RULE, 1)[0]))
            question = ""
    if not question.strip():
        raise InvalidArgumentError("`messages` must end with a user's question in text. Images are not read.")
    return question, history


@dataclass
class _Completion:
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))
    has_begun: bool = False

    def whole(self, answer: Answer) -> bytes:
        message = {"role": "assistant", "content": answer.text + _notes(answer)}
        return self._json("chat.completion", {"message": message, "finish_reason": "stop"}, sourcebook=answer)

    def events(self, item: str | Answer | Exception) -> bytes:
        if isinstance(item, Exception):
            return format_sse_event(data_str=bytes(response_to(item, OPENAI_PREFIX).body).decode())
        if isinstance(item, Answer):
            notes = self.events(text) if (text := _notes(item)) else b""
            return notes + self._chunk({}, "stop", sourcebook=item) + format_sse_event(data_str="[DONE]")
        role, self.has_begun = {} if self.has_begun else {"role": "assistant"}, True
        return self._chunk(role | {"content": item})

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None, **more: Any) -> bytes:
        chunk = self._json("chat.completion.chunk", {"delta": delta, "finish_reason": finish_reason}, **more)
        return format_sse_event(data_str=chunk.decode())

    def _json(self, kind: str, choice: dict[str, Any], **more: Any) -> bytes:
        head = {"id": self.id, "object": kind, "created": self.created, "model": MODEL}
        return to_json({**head, "choices": [{"index": 0, **choice}], **more})


def _notes(answer: Answer) -> str:
    """A chat app shows only the text, so that must say where each citation is, and what was not looked at."""
    cited = {
        hit.citation: hit
        for hit in reversed(answer.citations + answer.closest)
        if hit.citation in answer.text
    }
    lines = [
        f"[{hit.citation}] "
        + ", ".join(filter(None, [context_of(hit.title, hit.headings), hit.location.describe(hit.page)]))
        for hit in sorted(cited.values(), key=lambda hit: answer.text.index(hit.citation))
    ]
    lines += (gap.describe() for gap in answer.gaps)
    return NOTES_RULE + "\n".join(f"- {' '.join(line.split())}" for line in lines) if lines else ""
