"""The one chat client: any OpenAI-compatible server, through pydantic-ai."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar
from urllib.parse import urlsplit

from sourcebook.backends.models.reasoning import has_reasoning, settled_text, without_reasoning
from sourcebook.client.endpoints import reason_in
from sourcebook.errors import ChatError, InvalidArgumentError, MissingExtraError
from sourcebook.records import Gap
from sourcebook.settings import Settings

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters

T = TypeVar("T")

BRIEF_TOKENS = 256
DRAFT_TOKENS = 2048
REASONING_TOKENS = 16_384
"""Servers count reasoning against the limit, so a model that ran out while reasoning gets this many."""

_REFUSALS = (400, 404, 413, 422, 500, 501)
# What a server may refuse, and how it says so. The first that matches is done without.
_OBJECTIONS = {
    "chat completions": re.compile(r"(?i)v1/responses|responses api"),
    "the name max_tokens": re.compile(r"(?i)use \W*max_completion_tokens"),
    # vLLM refuses a limit that does not fit the context beside the prompt. Without one it takes what is left.
    "max_tokens": re.compile(r"max_(?:completion_)?tokens|context length"),
    "temperature": re.compile("temperature"),
    "stream": re.compile(r"(?i)\bstream"),
}
_TOO_LONG = re.compile(r"(?i)context[ _](?:length|size|window)|prompt is too long")
_MORE_CONTEXT = (
    "Give the model a longer context; for Ollama, start it with OLLAMA_CONTEXT_LENGTH=16384 or more."
)
_STATUS_ADVICE = {
    401: "Check SOURCEBOOK_CHAT_API_KEY.",
    402: "Check the account's credit.",
    403: "Check SOURCEBOOK_CHAT_API_KEY.",
    404: "Check SOURCEBOOK_CHAT_MODEL, and that SOURCEBOOK_CHAT_URL ends in /v1.",
    429: "It is rate-limited: try again later.",
}


class ChatRefusedError(ChatError):
    """The server is up, and would not take this request: it may take one without tools, or a shorter one."""


class PromptTooLongError(ChatRefusedError):
    """The prompt does not fit the server's context. If the server cut it to fit, the reply is not used."""


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """On a loop of its own, since the caller's thread may already be running one. Ctrl-C cancels it."""
    from anyio.from_thread import start_blocking_portal

    with start_blocking_portal() as portal:
        return portal.call(work)


class Chat:
    """Talks only to `chat_url`: no default host, and no key or header from another tool's variables.

    `options` are pydantic-ai's model settings. No request outlasts `deadline`, a `time.monotonic` value.
    `gaps` is told of a reply that was cut off.
    """

    def __init__(
        self,
        settings: Settings,
        gaps: list[Gap],
        options: Mapping[str, Any] | None = None,
        deadline: float = math.inf,
    ) -> None:
        if not settings.chat_url or not settings.chat_model:
            raise InvalidArgumentError(
                "A chat model needs both SOURCEBOOK_CHAT_URL (ending in /v1) and SOURCEBOOK_CHAT_MODEL. "
                "Set both, or neither to get quoted answers."
            )
        if not _is_web_url(settings.chat_url):
            raise InvalidArgumentError("SOURCEBOOK_CHAT_URL must be like http://localhost:11434/v1.")
        try:
            import pydantic_ai.models.openai  # noqa: F401
        except ImportError as error:
            raise MissingExtraError.for_extra("agent", "A chat model") from error
        self.name = settings.chat_model
        self._url = settings.chat_url
        self._key = settings.chat_api_key.get_secret_value().strip() if settings.chat_api_key else ""
        self._server = f"The chat server at {urlsplit(self._url).netloc.rpartition('@')[2]}"
        self._settings, self._gaps, self._deadline = settings, gaps, deadline
        self._options = {"temperature": 0, **(options or {})}
        self._limit: int | None = self._options.pop("max_tokens", settings.chat_max_tokens)
        self._refused: set[str] = set()

    def reply(self, instructions: str, turns: Sequence[Turn], *, brief: bool = False) -> str:
        """The next message, without its reasoning. Of a `brief` one, only the first few lines are wanted."""
        response = wait_for(lambda: self.request(_messages(instructions, turns), brief=brief))
        return without_reasoning(response.text or "")

    def stream(self, instructions: str, turns: Sequence[Turn]) -> Generator[str, None, None]:
        """Yield the next message so far, each time it grows. The last value is what `reply` returns.

        A value that does not start with the one before replaces it: that was reasoning whose opening tag
        the server left out, or a reply that broke off and was asked for again. Closing the generator ends
        the request.
        """
        from anyio.from_thread import start_blocking_portal

        texts: SimpleQueue[str | None] = SimpleQueue()
        with start_blocking_portal() as portal:
            request = portal.start_task_soon(
                partial(self.request, _messages(instructions, turns), on_text=texts.put)
            )
            request.add_done_callback(lambda _: texts.put(None))
            shown = ""
            for text in map(settled_text, iter(texts.get, None)):
                if not shown.startswith(text):
                    yield (shown := text)
            if (whole := without_reasoning(request.result().text or "")) != shown or not whole:
                yield whole

    async def request(
        self,
        messages: list["ModelMessage"],
        parameters: "ModelRequestParameters | None" = None,
        *,
        brief: bool = False,
        on_text: Callable[[str], None] | None = None,
    ) -> "ModelResponse":
        """Time-outs, 429 and 5xx are retried `chat_retries` times. `on_text` is given the text so far."""
        most = self._limit or REASONING_TOKENS
        tokens = min(BRIEF_TOKENS, most) if brief else self._limit or DRAFT_TOKENS
        response = await self._accepted(messages, parameters, tokens, on_text)
        if tokens < most and "max_tokens" not in self._refused and _ran_out_reasoning(response):
            response = await self._accepted(messages, parameters, most, on_text)
        ending = (response.provider_details or {}).get("finish_reason") or response.finish_reason
        if ending in ("error", "content_filter"):
            raise ChatError(f"{self._server} broke off its reply ({ending}). Ask again, or in other words.")
        if response.finish_reason == "length" and not brief:
            fix = "Raise SOURCEBOOK_CHAT_MAX_TOKENS, the agent's `max_tokens` or the server's context."
            if not without_reasoning(response.text or ""):
                raise ChatError(f"{self.name} ran out of tokens before it answered. {fix}")
            self._gaps.append(Gap("truncated", "chat model", f"A reply was cut off. {fix}"))
        return response

    async def _accepted(
        self,
        messages: list["ModelMessage"],
        parameters: "ModelRequestParameters | None",
        tokens: int,
        on_text: Callable[[str], None] | None,
    ) -> "ModelResponse":
        """Sent again without an option that the server objects to. The user's own limit always holds."""
        from openai import OpenAIError
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import AgentRunError, ModelHTTPError

        from sourcebook.backends.models.chat_context import was_cut
        from sourcebook.backends.models.chat_dialects import model_for, openai_client

        wanted = {**self._options, "max_tokens": tokens}
        options: Any = {name: value for name, value in wanted.items() if name not in self._refused}
        # The client's time-out restarts with every byte, so a server that trickles needs this one too.
        patience = (self._settings.chat_timeout + 10) * (self._settings.chat_retries + 1)
        patience = min(patience, self._deadline - time.monotonic())
        try:
            async with (
                openai_client(self._url, self._key, self._settings) as client,
                asyncio.timeout(patience),
            ):
                model, response = model_for(client, self.name, self._refused), None
                if model.profile.get("thinking_enabled_by_default"):
                    options.pop("temperature", None)  # The library would drop it too, and print a warning.
                if on_text and "stream" not in self._refused:
                    response = await _streamed(model, messages, options, on_text)
                    self._refused |= set() if response else {"stream"}
                response = response or await model_request(
                    model, messages, model_settings=options, model_request_parameters=parameters
                )
                if await was_cut(client, messages, parameters, response):
                    raise PromptTooLongError(
                        f"{self._server} has too short a context to read the whole prompt. {_MORE_CONTEXT}"
                    )
                return response
        except (AgentRunError, OpenAIError, TimeoutError, ValueError, LookupError) as error:
            said = (
                str(error.body)
                if isinstance(error, ModelHTTPError) and error.status_code in (400, 404)
                else ""
            )
            kept = self._refused | ({"max_tokens"} if self._limit else set())
            refused = [name for name, words in _OBJECTIONS.items() if name not in kept and words.search(said)]
            if not refused:
                raise self._failure(error) from error
        self._refused.add(refused[0])
        return await self._accepted(messages, parameters, tokens, on_text)

    def _failure(self, error: Exception) -> ChatError:
        from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError

        body = getattr(error, "body", None)
        if isinstance(error, ModelHTTPError):
            advice = _STATUS_ADVICE.get(error.status_code, "See its log.")
            kind = ChatRefusedError if error.status_code in _REFUSALS else ChatError
            if kind is ChatRefusedError and _TOO_LONG.search(str(body)):
                kind, advice = PromptTooLongError, _MORE_CONTEXT
            return kind(
                f"{self._server} answered {error.status_code}: {reason_in(body, self._key)}. {advice}"
            )
        # Once its provider has begun, OpenRouter reports a failure with the status 200.
        if isinstance(body, dict) and body.get("error"):
            return ChatError(f"{self._server} failed: {reason_in(body['error'], self._key)}. Ask again.")
        if isinstance(error, ModelAPIError | TimeoutError) and body is None:
            return ChatError(
                f"{self._server} gave no usable answer ({reason_in(error, self._key) or 'timed out'}). Check "
                "SOURCEBOOK_CHAT_URL and that it is running; if it is slow, raise SOURCEBOOK_CHAT_TIMEOUT."
            )
        return ChatError(f"{self._server} did not send a chat completion. Check SOURCEBOOK_CHAT_URL.")


async def _streamed(
    model: "Model", messages: list["ModelMessage"], options: Any, on_text: Callable[[str], None]
) -> "ModelResponse | None":
    """Return None if the server sent no stream, or only a part of one: it may still send a whole reply."""
    from pydantic_ai.direct import model_request_stream
    from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior

    stream = None
    try:
        async with model_request_stream(model, messages, model_settings=options) as stream:
            async for _ in stream:
                on_text(stream.get().text or "")
            return stream.get()
    except UnexpectedModelBehavior:
        return None
    except ModelAPIError:
        if stream is None:
            raise
        return None


def _is_web_url(text: str) -> bool:
    try:
        url = urlsplit(text)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.hostname)


def _ran_out_reasoning(response: "ModelResponse") -> bool:
    """Reasoning comes in a field of its own, between tags, or not at all."""
    text = response.text or ""
    return response.finish_reason == "length" and bool(
        response.thinking or not text.strip() or has_reasoning(text)
    )


def _messages(instructions: str, turns: Sequence[Turn]) -> list["ModelMessage"]:
    from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart

    return [
        ModelRequest([SystemPromptPart(instructions)]),
        *(
            ModelRequest([UserPromptPart(text)]) if role == "user" else ModelResponse([TextPart(text)])
            for role, text in turns
        ),
    ]
