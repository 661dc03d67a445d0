"""When a scripted chat model changes the status of an answer. The judge and the gate are real."""

import pytest

from sourcebook import Sourcebook
from sourcebook.settings import load_settings

NOT_FOUND = "I could not find this in the documents."
DOCUMENTS = {
    "refunds": "Refunds are paid within 14 days of the request. A refund needs the original receipt.",
    "bags": "Each passenger may check one bag of up to 23 kg.",
    "pets": "Animals travel in the hold, in a crate that the owner provides.",
    "delay": "If a flight is delayed by more than three hours, passengers get a meal voucher.",
    "deposit": "The security sum goes back to the card on the day after the trip.",
    "seats": "Seats can be chosen at check-in.",
}
CLOSE_CALL, IN_THE_HOLD = "my dog is coming along, where does he sit", "Animals travel in the hold"
FAR_OFF = "we have been sitting here since noon and the kids are starving"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("airline")
    with Sourcebook(path) as book:
        book.put_many([{"doc_id": name, "text": text} for name, text in DOCUMENTS.items()])
    return path


@pytest.fixture
def book(store, chat):
    with Sourcebook(store, settings=load_settings(chat_url=chat.url, chat_model="scripted")) as book:
        yield book


def prompts(chat):
    return [request["messages"][-1]["content"] for request in chat.requests]


def test_a_close_call_is_quoted_when_the_model_agrees(book, chat):
    chat.script, pieces = [f"{IN_THE_HOLD}."], []
    answer = book.ask(CLOSE_CALL, on_text=pieces.append)
    assert (answer.status, answer.written_by, pieces) == ("answered", None, [answer.text])
    assert answer.text == f"{DOCUMENTS['pets']} [pets#0]" and not answer.gaps
    assert answer.parts[0].confidence < 0.61


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (CLOSE_CALL, f"{IN_THE_HOLD}. Dogs fly for $90."),
        (CLOSE_CALL, f"The passages do not say where a dog sits. {IN_THE_HOLD}."),
        (CLOSE_CALL, f"{IN_THE_HOLD}. {DOCUMENTS['seats']}"),
        (FAR_OFF, DOCUMENTS["delay"]),
        ("can I pick a window seat", "Yes, you can pick a seat."),
    ],
    ids=["invents", "admits a miss", "another passage too", "the judge disagrees", "only an echo"],
)
def test_a_model_that_always_answers_is_not_believed(book, chat, question, reply):
    chat.script, pieces = [reply], []
    answer = book.ask(question, on_text=pieces.append)
    assert (answer.status, answer.written_by, pieces) == ("uncertain", None, [answer.text])
    assert [gap.kind for gap in answer.gaps] == ["draft_rejected"]


def test_a_model_that_declines_the_other_passages_is_believed(book, chat):
    chat.script = [DOCUMENTS["delay"], NOT_FOUND]
    assert book.ask(FAR_OFF).text.endswith("a meal voucher [delay#0].")
    assert ["voucher" in prompt for prompt in prompts(chat)] == [True, False]


def test_a_model_that_declines_the_quotations_can_mend_the_answer(book, chat):
    chat.script = [lambda request: DOCUMENTS["deposit"] if "security sum" in str(request) else NOT_FOUND]
    answer = book.ask("How soon are deposits refunded?")
    assert answer.written_by and [hit.doc_id for hit in answer.citations] == ["deposit"]
    assert ["security sum" in prompt for prompt in prompts(chat)[:2]] == [False, True]


def test_what_the_judge_rules_out_never_replaces_an_answer(book, chat):
    chat.script = [NOT_FOUND, DOCUMENTS["bags"], NOT_FOUND]
    assert book.ask("How soon are refunds paid?").text == f"{DOCUMENTS['refunds']} [refunds#0]"


@pytest.mark.parametrize(
    ("question", "status"), [("where do cats go", "uncertain"), ("How soon are refunds paid?", "answered")]
)
def test_a_denial_puts_only_a_close_call_in_doubt(book, chat, question, status):
    chat.script = [NOT_FOUND]
    answer = book.ask(question)
    assert (answer.status, answer.parts[0].status, answer.written_by) == (status, status, None)
    assert answer.parts[0].confidence > 0.61 and bool(answer.closest) != bool(answer.citations)
    assert all(hit.quote in answer.text for hit in answer.closest + answer.citations)
