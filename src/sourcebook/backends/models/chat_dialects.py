"""Sets up the client libraries for the ways in which OpenAI-compatible servers differ."""

import os
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from openai import AsyncOpenAI, DefaultAsyncHttpxClient, Omit
from openai.types import chat
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from sourcebook.client.endpoints import connection_options, key_headers
from sourcebook.settings import Settings

_AZURE_DEPLOYMENT = re.compile(r"(?P<resource>.*/openai)/deployments/(?P<name>[^/]+)/?")


def openai_client(url: str, key: str, settings: Settings) -> AsyncOpenAI:
    # The library would add the headers that its own variables name, which are meant for OpenAI.
    theirs = (line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    ours = key_headers(url, key or "none")
    names = ("OpenAI-Organization", "OpenAI-Project", *theirs)
    headers: dict[str, Any] = {name: Omit() for name in names if name.lower() not in map(str.lower, ours)}
    address, _, query = url.strip().partition("?")
    return AsyncOpenAI(
        base_url=address.rstrip("/").removesuffix("/chat/completions"),
        default_query=dict(parse_qsl(query)),
        http_client=DefaultAsyncHttpxClient(**connection_options(urlsplit(url).hostname)),
        api_key=key or "none",
        timeout=settings.chat_timeout,
        max_retries=settings.chat_retries,
        default_headers=headers | ours,
    )


def model_for(client: AsyncOpenAI, name: str, refused: Collection[str]) -> Model:
    """Return the model, called in the way that most servers accept unless this one has `refused` that."""
    # pydantic-ai would cut at the first closing tag, and so leak the rest of a nested block.
    profile = OpenAIModelProfile(thinking_tags=("\0<", "\0>"))
    if "chat completions" in refused:
        if azure := _AZURE_DEPLOYMENT.fullmatch(str(client.base_url)):
            name = azure["name"]
            client = client.with_options(base_url=f"{azure['resource']}/v1", set_default_query={})
        # Nothing is left on the provider's side, so the reasoning travels back with each request.
        profile["openai_supports_encrypted_reasoning_content"] = True
        settings: Any = {"openai_store": False}
        provider = OpenAIProvider(openai_client=client)
        return OpenAIResponsesModel(name, provider=provider, profile=profile, settings=settings)
    profile |= OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,
        # A model's name does not say who serves it, so the server is asked.
        openai_chat_function_tools_require_reasoning_off=False,
        # Ollama and other servers know only `max_tokens`.
        openai_chat_supports_max_completion_tokens=(
            "the name max_tokens" in refused or client.base_url.host == "api.openai.com"
        ),
    )
    return _ChatModel(name, provider=OpenAIProvider(openai_client=client), profile=profile)


class _Stream(OpenAIStreamedResponse):
    def _map_chunk_provider_details(self, chunk: chat.ChatCompletionChunk) -> dict[str, Any] | None:
        return {"system_fingerprint": chunk.system_fingerprint} if chunk.system_fingerprint else None


class _ChatModel(OpenAIChatModel):
    """Keeps the server's fingerprint, and sends back `reasoning_details` untouched, as OpenRouter needs."""

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream

    def _process_provider_details(self, response: chat.ChatCompletion) -> dict[str, Any] | None:
        return (super()._process_provider_details(response) or {}) | {
            "system_fingerprint": response.system_fingerprint,
            "reasoning_details": getattr(response.choices[0].message, "reasoning_details", None),
        }

    def _map_model_response(self, message: ModelResponse) -> chat.ChatCompletionMessageParam | None:
        mapped: Any = super()._map_model_response(message)
        if mapped and (details := (message.provider_details or {}).get("reasoning_details")):
            mapped["reasoning_details"] = details
        return mapped  # type: ignore[no-any-return]
