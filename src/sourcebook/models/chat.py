"""The one chat client: any OpenAI-compatible server, through pydantic-ai."""

import asyncio
import math
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar
from urllib.parse import urlsplit

from sourcebook.errors import ChatError, InvalidArgumentError, MissingExtraError
from sourcebook.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.models.openai import OpenAIChatModel

T = TypeVar("T")

_REASONING_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning|thought|scratchpad)\b[^<>]*>", re.IGNORECASE)
_REFUSALS = (400, 404, 413, 422, 500, 501)
_STATUS_ADVICE = {
    401: "Check SOURCEBOOK_CHAT_API_KEY.",
    403: "Check SOURCEBOOK_CHAT_API_KEY.",
    404: "Check SOURCEBOOK_CHAT_MODEL, and that SOURCEBOOK_CHAT_URL ends in /v1.",
    429: "It is rate-limited: try again later.",
}


class ChatRefusedError(ChatError):
    """The server is up, and would not take this request: it may take one without tools, or a shorter one."""


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


def without_reasoning(reply: str) -> str:
    """Drop reasoning blocks, nested or unclosed. Some servers send only the closing tag."""
    reply = reply.encode(errors="replace").decode()  # JSON can carry half a character.
    kept, depth, position = "", 0, 0
    for tag in _REASONING_TAG.finditer(reply):
        if tag[1]:
            kept, depth = (kept if depth else ""), max(depth - 1, 0)
        else:
            kept, depth = kept + ("" if depth else reply[position : tag.start()]), depth + 1
        position = tag.end()
    return (kept + ("" if depth else reply[position:])).strip()


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """On a loop of its own, since the caller's thread may already be running one. Ctrl-C cancels it."""
    from anyio.from_thread import start_blocking_portal

    with start_blocking_portal() as portal:
        return portal.call(work)


class Chat:
    """Talks only to `chat_url`: no default host, and no key or header from another tool's variables.

    `options` are pydantic-ai's model settings. No request outlasts `deadline`, a `time.monotonic` value.
    """

    def __init__(
        self, settings: Settings, options: Mapping[str, Any] | None = None, deadline: float = math.inf
    ) -> None:
        if not settings.chat_url or not settings.chat_model:
            raise InvalidArgumentError(
                "A chat model needs both SOURCEBOOK_CHAT_URL (ending in /v1) and SOURCEBOOK_CHAT_MODEL. "
                "Set both, or neither to get quoted answers."
            )
        if not settings.chat_url.lower().startswith(("http://", "https://")):
            raise InvalidArgumentError("SOURCEBOOK_CHAT_URL must be like http://localhost:11434/v1.")
        try:
            import pydantic_ai.models.openai  # noqa: F401
        except ImportError as error:
            raise MissingExtraError.for_extra("agent", "A chat model") from error
        self.name = settings.chat_model
        self._url = settings.chat_url
        self._settings = settings
        self._options: Any = {"temperature": 0, **(options or {})}
        self._deadline = deadline

    def reply(self, instructions: str, turns: Sequence[Turn]) -> str:
        """The next message, without its reasoning."""
        response = wait_for(lambda: self.request(_messages(instructions, turns)))
        return without_reasoning(response.text or "")

    def _client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient, Omit

        key = self._settings.chat_api_key
        return AsyncOpenAI(
            base_url=self._url,
            http_client=DefaultAsyncHttpxClient(verify=_certificates()),
            api_key=key.get_secret_value() if key else "none",
            timeout=self._settings.chat_timeout,
            max_retries=self._settings.chat_retries,
            default_headers={"OpenAI-Organization": Omit(), "OpenAI-Project": Omit()},  # type: ignore[dict-item]
        )

    def _model(self, client: "AsyncOpenAI") -> "OpenAIChatModel":
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        # pydantic-ai would cut at the first closing tag, and so leak the rest of a nested block.
        profile = OpenAIModelProfile(
            thinking_tags=("\0<", "\0>"),
            # Ollama and other servers know only `max_tokens`.
            openai_chat_supports_max_completion_tokens=urlsplit(self._url).hostname == "api.openai.com",
        )
        return OpenAIChatModel(self.name, provider=OpenAIProvider(openai_client=client), profile=profile)

    async def request(
        self, messages: list["ModelMessage"], parameters: "ModelRequestParameters | None" = None
    ) -> "ModelResponse":
        """Time-outs, 429 and 5xx are retried `chat_retries` times."""
        from openai import OpenAIError
        from pydantic_ai import exceptions
        from pydantic_ai.direct import model_request

        server = f"The chat server at {urlsplit(self._url).netloc.rpartition('@')[2]}"
        # The client's time-out restarts with every byte, so a server that trickles needs this one too.
        patience = (self._settings.chat_timeout + 10) * (self._settings.chat_retries + 1)
        patience = min(patience, self._deadline - time.monotonic())
        try:
            async with self._client() as client, asyncio.timeout(patience):
                return await model_request(
                    self._model(client),
                    messages,
                    model_settings=self._options,
                    model_request_parameters=parameters,
                )
        except exceptions.ModelHTTPError as error:
            advice = _STATUS_ADVICE.get(error.status_code, "See its log.")
            kind = ChatRefusedError if error.status_code in _REFUSALS else ChatError
            raise kind(f"{server} answered {error.status_code}: {str(error.body)[:200]}. {advice}") from error
        except (exceptions.ModelAPIError, TimeoutError) as error:
            cause = (str(error) or "timed out").splitlines()[0][:120]
            raise ChatError(
                f"{server} gave no usable answer ({cause}). Check SOURCEBOOK_CHAT_URL and that it is "
                "running; if it is slow, raise SOURCEBOOK_CHAT_TIMEOUT."
            ) from error
        except (exceptions.AgentRunError, OpenAIError, ValueError, LookupError) as error:
            raise ChatError(f"{server} did not send a chat completion. Check SOURCEBOOK_CHAT_URL.") from error


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes longer than all the rest of a request to a local server."""
    import httpx

    return httpx.create_ssl_context()


def _messages(instructions: str, turns: Sequence[Turn]) -> list["ModelMessage"]:
    from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart

    return [
        ModelRequest([SystemPromptPart(instructions)]),
        *(
            ModelRequest([UserPromptPart(text)]) if role == "user" else ModelResponse([TextPart(text)])
            for role, text in turns
        ),
    ]
