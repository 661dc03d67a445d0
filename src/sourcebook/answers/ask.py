"""Composes an answer from retrieved passages: a chat model's checked text, or else quotations."""

from dataclasses import replace

from sourcebook.answers.extractive.answer import UNCERTAIN, quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.errors import ChatError, InvalidArgumentError
from sourcebook.records import Answer, Gap
from sourcebook.search.engine import Engine
from sourcebook.settings import Settings
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.terms import words


def has_chat_model(settings: Settings) -> bool:
    return bool(settings.chat_url or settings.chat_model)


def compose_answer(engine: Engine, settings: Settings, question: str, inquiries: list[Inquiry]) -> Answer:
    """Answer from the passages that were found for each part of the question."""
    answer, gaps = None, list[Gap]()
    if has_chat_model(settings):
        from sourcebook.answers.generative import written_answer

        try:
            answer = written_answer(engine, settings, question, inquiries, gaps)
        except ChatError as error:
            gaps.append(Gap(error.code, "chat model", f"Answered without the chat model. {error}"))
    return with_notes(answer or quoted_answer(engine, inquiries), inquiries, gaps)


def check_question(question: str) -> None:
    if not words(check_text("The question", question, LIMITS["query_chars"])):
        raise InvalidArgumentError("The question has no words in it. Ask something about the documents.")


def with_notes(answer: Answer, inquiries: list[Inquiry], gaps: list[Gap]) -> Answer:
    """Add the searches' gaps, corrections and missing terms, and start with any cited snapshot's age."""
    if any(one.ranking.is_partial for one in inquiries):
        answer = _in_doubt(answer)
    notices = dict.fromkeys(hit.notice for hit in answer.citations if hit.notice)
    missing = (word.text for inquiry in inquiries for word in inquiry.topic.missing)
    return replace(
        answer,
        text="\n\n".join([*notices, answer.text]),
        missing_terms=list(dict.fromkeys(missing)),
        corrections={typed: used for one in inquiries for typed, used in one.ranking.corrections.items()},
        gaps=list(
            dict.fromkeys([*gaps, *answer.gaps, *(gap for one in inquiries for gap in one.ranking.gaps)])
        ),
    )


def _in_doubt(answer: Answer) -> Answer:
    """Turn `not_covered` into `uncertain`, because a withheld file may hold the answer."""
    parts = [replace(p, status="uncertain") if p.status == "not_covered" else p for p in answer.parts]
    if answer.status == "not_covered":
        answer = replace(answer, status="uncertain", text=UNCERTAIN)
    return replace(answer, parts=parts)
