"""The chat client against servers that behave as their makers document."""

# ruff: noqa: F811

import asyncio
import json

import pytest
from pydantic_ai import Agent
from pydantic_ai.models.function import FunctionModel
from support.chat import chat, ended, tool_call  # noqa: F401

from sourcebook.backends.models.chat import Chat, PromptTooLongError, Turn
from sourcebook.settings import Settings

AZURE = "/openai/deployments/ours?api-version=2024-10-21"
NO_TOOLS_HERE = 400, "Function tools with reasoning_effort are not supported here. Use /v1/responses instead."


@pytest.fixture
def connect(chat):
    def connected(*script, path="/v1", name="scripted", **settings):
        chat.script = script
        url = chat.url.removesuffix("/v1") + path
        return Chat(Settings(chat_url=url, chat_model=name, chat_api_key="key", **settings), [])

    return connected


def with_a_tool(model):
    async def turn(messages, info):
        return await model.request(messages, info.model_request_parameters)

    def look_up():
        return "14 days"

    return asyncio.run(Agent(FunctionModel(turn), tools=[look_up]).run("Well?")).output


def responded(*output):
    fixed = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "completed"}
    body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": output}
    return json.dumps(body | fixed).encode()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("path", "name", "responses", "sent_name"),
    [("/v1", "gpt-6-astra", "/v1/responses", "gpt-6-astra"), (AZURE, "any", "/openai/v1/responses", "ours")],
)
def test_tools_go_through_the_responses_api_where_the_server_says_so(
    connect,
    chat,
    path,
    name,
    responses,
    sent_name,
):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "look_up", "arguments": "{}"}
    text = {"type": "output_text", "text": "It is.", "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [text]}
    model = connect(NO_TOOLS_HERE, responded(reasoning, call), responded(message), path=path, name=name)
    assert with_a_tool(model) == "It is."
    last = chat.requests[-1]
    assert (chat.paths[1:], last["model"], last["store"]) == ([responses] * 2, sent_name, False)
    assert "sealed" in str(last["input"]) and "14 days" in str(last["input"])


def test_azure_gets_its_version_its_header_and_the_limit_under_the_name_that_it_wants(connect, chat):
    refusal = 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    model = connect(refusal, "It is.", path=AZURE, chat_max_tokens=50)
    assert model.reply("Be brief.", [Turn("user", "Well?")]) == "It is."
    assert chat.paths[1] == "/openai/deployments/ours/chat/completions?api-version=2024-10-21"
    assert chat.headers[1]["api-key"] == "key"
    assert (chat.requests[1].get("max_tokens"), chat.requests[1]["max_completion_tokens"]) == (None, 50)


def test_reasoning_details_go_back_as_they_came(connect, chat):
    details = [{"type": "reasoning.encrypted", "data": "sealed", "format": "google-gemini-v1", "index": 0}]
    first = ended("tool_calls", None, tool_calls=[tool_call("look_up", {})], reasoning_details=details)
    assert with_a_tool(connect(first, "It is.")) == "It is."
    assert chat.requests[1]["messages"][1]["reasoning_details"] == details


def small_context(fingerprint):
    """Holds 4,096 tokens, here words. It drops the oldest messages, then halves what is still too long."""

    def reply(request):
        system, *rest = (len(message["content"].split()) for message in request["messages"])
        while len(rest) > 1 and system + sum(rest) > 4096:
            rest.pop(0)
        read = system + sum(rest) if system + sum(rest) <= 4096 else 2050
        usage = {"prompt_tokens": read, "completion_tokens": 2, "total_tokens": read + 2}
        more = {"usage": usage, "system_fingerprint": fingerprint}
        return json.dumps(json.loads(ended("stop", "It is.")) | more).encode()

    return reply


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("server", "texts", "fits"),
    [
        ("other", ["word " * 4000], True),
        ("other", ["word " * 4200], False),
        ("other", ["word " * 4000, "word " * 100, "Again."], False),
        ("fp_ollama", ["word, " * 4000], True),
        ("fp_ollama", ["word " * 3000, "word", "Again."], True),
        ("fp_ollama", ["Which?", "word", "- " * 4093], False),
        ("fp_ollama", ["- " * 4200], False),
    ],
    ids=range(7),
)
def test_a_reply_to_a_prompt_that_was_cut_is_never_used(connect, chat, server, texts, fits, streams):
    chat.pages["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": 4096}]}
    model = connect(small_context(server))
    turns = [Turn("assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]

    def ask():
        return list(model.stream("Be brief.", turns))[-1] if streams else model.reply("Be brief.", turns)

    if fits:
        assert ask() == "It is."
    else:
        with pytest.raises(PromptTooLongError, match="OLLAMA_CONTEXT_LENGTH"):
            ask()


def test_a_refused_prompt_gets_the_same_error(connect):
    with pytest.raises(PromptTooLongError, match="longer context"):
        connect((400, "the request exceeds the available context size")).reply("", [Turn("user", "Well?")])
