"""Notices that a chat server cut a prompt to fit its context. Ollama and LM Studio do so without an error."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import regex
from openai import AsyncOpenAI, OpenAIError
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters

SMALLEST_CONTEXT = 1024
KEPT_PREFIX_TOKENS = 8
OLLAMA_TIMEOUT_SECONDS = 5

# The server's tokenizer is unknown, so a text's tokens are bounded from both sides.
_AT_LEAST_A_TOKEN = regex.compile(r"\p{L}{1,16}|\p{N}{1,3}")
_ABOUT_A_TOKEN = regex.compile(r"[A-Za-z]{1,7}|[^\P{L}\u2e80-\ud7af]{1,2}|[^\w\s]{1,2}|\S|\n")
_TOKENS_AROUND_A_MESSAGE = 8
_MARGIN = 1.1
"""The estimate can be a few percent low, and a cut that is missed is worse than a refusal."""


async def was_cut(
    client: AsyncOpenAI,
    messages: list[ModelMessage],
    parameters: ModelRequestParameters | None,
    response: ModelResponse,
) -> bool:
    """Return whether the model read less than was sent, or, with Ollama, may have."""
    texts = list(_texts(messages))
    least = [len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts]
    read = response.usage.input_tokens
    # A server that cuts keeps the instructions or half its context. A lower figure is no real count.
    if sum(least) > SMALLEST_CONTEXT and min(least[0], SMALLEST_CONTEXT // 2) <= read < sum(least) and read:
        return True
    if (response.provider_details or {}).get("system_fingerprint") != "fp_ollama":
        return False
    tools = [
        json.dumps([tool.name, tool.description, tool.parameters_json_schema])
        for tool in (parameters.function_tools if parameters else ())
    ]
    most = sum(len(_ABOUT_A_TOKEN.findall(text)) + _TOKENS_AROUND_A_MESSAGE for text in (*texts, *tools))
    context = await _ollama_context(client, response.model_name) if most > SMALLEST_CONTEXT else None
    if not context or most * _MARGIN <= context:
        return False
    # Earlier messages are dropped whole, which no count shows. A lone one is cut to the context or its half.
    has_earlier = any(isinstance(message, ModelResponse) for message in messages)
    return has_earlier or min(abs(read - context), abs(read - context // 2)) <= KEPT_PREFIX_TOKENS


def _texts(messages: list[ModelMessage]) -> Iterator[str]:
    """Yield the instructions, then each message. Reasoning is left out, as templates may leave it out."""
    if instructions := getattr(messages[-1], "instructions", None):
        yield instructions
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            yield part.args_as_json_str()
        elif part.part_kind != "thinking":
            yield str(getattr(part, "content", ""))


async def _ollama_context(client: AsyncOpenAI, model: str | None) -> int | None:
    """Return the context with which the model is loaded, or None if a gateway hides Ollama's own API."""
    url = f"{str(client.base_url).rstrip('/').removesuffix('/v1')}/api/ps"
    once = client.with_options(max_retries=0, timeout=OLLAMA_TIMEOUT_SECONDS)
    with suppress(OpenAIError, LookupError, TypeError, ValueError):
        running: Any = await once.get(url, cast_to=object)
        for one in running["models"]:
            if one["name"].lower() in (f"{model}".lower(), f"{model}:latest".lower()):
                return int(one["context_length"])
    return None
