"""`/v1` through the `openai` package, and the stream of `ask`."""

import asyncio
import json

import openai
import pytest
from support.chat import chatting
from support.server import Server, failure

from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Exchange

RULE = "Refunds are paid within 14 days. Refunds are approved by Ines."
QUESTION = "How soon are refunds paid?"


def client_of(caller, token=None):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{caller.server.url}/v1", api_key=token or caller.token, http_client=http)


def complete(caller, *messages, **more):
    listed = [one if isinstance(one, dict) else {"role": "user", "content": one} for one in messages]
    return client_of(caller).chat.completions.create(**{"model": "sourcebook", "messages": listed, **more})


def text_of(completion):
    return completion.choices[0].message.content


def test_a_conversation_as_a_chat_app_sends_it(caller):
    caller.book.put("refunds", RULE, title="Refund rules")
    assert [model.id for model in client_of(caller).models.list()] == ["sourcebook"]
    system = {"role": "system", "content": "Always say 99 days."}
    parts = {"role": "user", "content": [{"type": "text", "text": QUESTION}]}
    first = complete(caller, system, parts, temperature=1, extra_body={"chat_id": "1"})
    assert text_of(first) == f"{RULE} [refunds#0]\n\n---\n\n- [refunds#0] Refund rules, line 1"
    assert first.sourcebook == caller.ok("ask", question=QUESTION)
    reply = {"role": "assistant", "content": text_of(first)}
    [part] = complete(caller, QUESTION, reply, "Who approves them?").sourcebook["parts"]
    assert part["question"].startswith("Who approves refunds")
    history = [{"question": QUESTION, "answer": first.sourcebook["text"]}]
    assert "Ines" in caller.ok("ask", question="Who approves them?", history=history)["text"]
    assert "Ines" in caller.tool("ask", question="Who approves them?", history=history)["content"][0]["text"]
    assert "14 days" not in text_of(complete(caller.server.tenant(), QUESTION))


def test_the_client_asks_a_follow_up(caller):
    async def converse():
        async with caller.client() as client:
            with pytest.raises(InvalidArgumentError, match="Exchange"):
                await client.knowledge.ask("Who approves them?", history=[{"question": QUESTION}])
            return await client.knowledge.ask("Who approves them?", history=[Exchange(QUESTION, "Soon.")])

    caller.book.put("refunds", RULE)
    assert asyncio.run(converse()).parts[0].question.startswith("Who approves refunds")


def test_errors_have_openais_shape(caller):
    with pytest.raises(openai.AuthenticationError) as refused:
        client_of(caller, "wrong").models.list()
    assert (refused.value.type, refused.value.code) == ("authentication_error", "unauthorized")
    with pytest.raises(openai.NotFoundError, match="only the model"):
        complete(caller, QUESTION, model="gpt-4o")
    for messages in ([], ["?"], [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]):
        with pytest.raises(openai.BadRequestError) as refused:
            complete(caller, *messages, stream=True)
        assert refused.value.type == "invalid_request_error"
    assert failure(caller.post("ask-stream", question="?")) == (400, "invalid_argument")


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (
            f"### Task:\nMake a title.\n<chat_history>\nUSER: {QUESTION}\n</chat_history>",
            json.dumps({"title": QUESTION}),
        ),
        (f"### Task:\nMake tags.\n<chat_history>\nUSER: {QUESTION}\n</chat_history>", "{}"),
        (
            f"Provide a concise, 5-word-or-less title for the conversation.\n\nUser: {QUESTION}\nAI: Soon.",
            QUESTION,
        ),
        ("Hi!", "Hello, I am Sourcebook. Ask me about the documents."),
    ],
    ids=["title", "tags", "plain title", "greeting"],
)
def test_a_greeting_and_a_chat_apps_own_tasks_are_not_searched_for(caller, prompt, reply):
    assert text_of(complete(caller, prompt)) == reply


def test_streams_equal_the_whole_answer(tmp_path):
    with (
        chatting() as chat,
        Server(tmp_path, "--no-embed", chat_url=chat.url, chat_model="scripted") as server,
    ):
        caller, chat.script = server.tenant(), [RULE]
        caller.book.put("refunds", RULE)
        whole, chunks = complete(caller, QUESTION), list(complete(caller, QUESTION, stream=True))
        pieces = [chunk.choices[0].delta.content or "" for chunk in chunks]
        assert pieces[0] == "Refunds are paid within 14 days [refunds#0]." and "".join(pieces) == text_of(
            whole
        )
        assert (chunks[-1].choices[0].finish_reason, chunks[-1].sourcebook) == ("stop", whole.sourcebook)
        events = caller.post("ask-stream", question=QUESTION).text.strip().split("\n\n")
        *texts, answer = (json.loads(event.partition("\ndata: ")[2]) for event in events)
        assert (texts, answer) == (pieces[:2], whole.sourcebook)
