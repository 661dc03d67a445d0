"""The chat client against the replies that real servers are known to give."""

import json
from itertools import pairwise

import pytest
from support.chat import chat, chatting, ended  # noqa: F401

from sourcebook.backends.models.chat import DRAFT_TOKENS, REASONING_TOKENS, Chat, Turn
from sourcebook.backends.models.reasoning import settled_text, without_reasoning
from sourcebook.errors import ChatError
from sourcebook.settings import Settings

KEY = "key-for-tests"
PROMPT = "Be brief.", [Turn("user", "Well?")]


@pytest.fixture(params=["whole", "streamed"])
def server(chat, request):  # noqa: F811
    """`ask` scripts the replies, and returns the text with the kinds of its gaps."""

    def ask(*script, **settings):
        chat.script, gaps = script, []
        given = Settings(chat_url=chat.url, chat_model="scripted", chat_api_key=f"{KEY}\n", **settings)
        model = Chat(given, gaps)
        text = model.reply(*PROMPT) if request.param == "whole" else list(model.stream(*PROMPT))[-1]
        return text, [gap.kind for gap in gaps]

    chat.ask, chat.sent = ask, lambda option: [request.get(option) for request in chat.requests]
    return chat


def test_a_model_that_runs_on_is_cut_off_once_and_that_is_a_gap(server):
    assert server.ask(ended("length", "and so on")) == ("and so on", ["truncated"])
    assert server.sent("max_tokens") == [DRAFT_TOKENS]


@pytest.mark.parametrize(
    "cut",
    [
        ended("length", "", reasoning="Let me see"),
        ended("length", "It i", reasoning_content="Let me see"),
        ended("length", "<think>Let me see"),
        ended("length", None),
    ],
    ids=["field", "other field", "tag", "hidden"],
)
def test_a_model_that_reasons_is_given_room(server, cut):
    assert server.ask(cut, "It is.") == ("It is.", [])
    assert server.sent("max_tokens") == [DRAFT_TOKENS, REASONING_TOKENS]


def test_the_users_limit_is_neither_raised_nor_dropped(server):
    with pytest.raises(ChatError, match="CHAT_MAX_TOKENS"):
        server.ask(ended("length", "<think>Let me see"), chat_max_tokens=50)
    with pytest.raises(ChatError, match="answered 400"):
        server.ask((400, "max_tokens is too large"), chat_max_tokens=50)
    assert server.sent("max_tokens") == [50, 50]


def test_an_option_that_the_server_refuses_is_left_out(server):
    refusals = (400, "This model's maximum context length is 2048"), (400, "'temperature' does not support 0")
    assert server.ask(*refusals, "It is.") == ("It is.", [])
    assert (server.sent("max_tokens"), server.sent("temperature")) == (
        [DRAFT_TOKENS, None, None],
        [0, 0, None],
    )


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (json.dumps({"error": {"code": 502, "message": "provider down"}}).encode(), "502.*provider down"),
        (ended("error", "It i"), "broke off"),
        (ended("content_filter", ""), "content_filter"),
        (402, "credit"),
        ((400, "maximum context length is 2048"), "context length"),
        ((401, f"{KEY} is wrong"), "CHAT_API_KEY"),
    ],
    ids=range(6),
)
def test_a_failure_is_named_without_the_key(server, reply, said):
    with pytest.raises(ChatError, match=said) as failure:
        server.ask(reply)
    assert KEY not in str(failure.value)


def test_headers_meant_for_openai_are_not_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer theirs\nX-Team: theirs")
    server.ask("It is.")
    assert server.headers[0].get_all("Authorization") == [f"Bearer {KEY}"]
    assert "theirs" not in str(server.headers[0])


def test_a_local_server_is_not_called_through_a_proxy(server, monkeypatch):
    with chatting() as proxy:
        proxy.script = ["From the proxy."]
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert server.ask("It is.") == ("It is.", [])


def stream(server, *script):
    server.script = script
    return Chat(Settings(chat_url=server.url, chat_model="scripted"), []).stream(*PROMPT)


def test_text_arrives_before_the_reply_ends_and_closing_ends_the_request(chat):  # noqa: F811
    def pieces():
        yield from ("<thi", "nk>Hm.</th", "ink>It is.")
        chat.closing.wait()

    texts = stream(chat, pieces())
    assert next(texts) == "It is."
    texts.close()


@pytest.mark.parametrize("first", [iter(["It was", None]), (400, "stream_options is unknown"), "It is."])
def test_a_stream_that_breaks_or_is_not_offered_is_asked_for_whole(chat, first):  # noqa: F811
    chat.streams = False
    assert list(stream(chat, first, "It is."))[-1] == "It is."
    assert [bool(request.get("stream")) for request in chat.requests] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "Wrap the plan in `<thinking>` tags.",
        "Wrap the plan in <thinking> tags, and end it with </thinking> as usual.",
        "End it with `</think>`. Then answer.",
        'Write "<reasoning>" first, as in <thought>why</thought>.',
        "Like this:\n```xml\n<thinking>\nplan\n</thinking>\n```\nThen answer.",
        "Keep a < b.",
    ],
)
@pytest.mark.parametrize("reasoning", ["", "<think>A `tick. <think>Deeper</think> still.</think>\n"])
def test_a_tag_that_is_talked_about_stays_wherever_the_reply_is_split(reasoning, text):
    reply = reasoning + text
    assert without_reasoning(reply) == text
    so_far = [*(settled_text(reply[:end]) for end in range(len(reply))), text]
    assert all(later.startswith(earlier) for earlier, later in pairwise(so_far))
