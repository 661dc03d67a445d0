"""Composes an answer: a value computed from a table, a chat model's checked text, or else quotations."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sourcebook.answers.extractive.answer import NOT_COVERED, PARTLY_ANSWERED, UNCERTAIN, quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.question import split_parts
from sourcebook.answers.tables.answering import TableQuestion
from sourcebook.answers.tables.routing import quotes_rows
from sourcebook.errors import ChatError, InvalidArgumentError
from sourcebook.records import Answer, AnswerStatus, AnswerValue, Gap
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within
from sourcebook.settings import Settings
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.terms import words

_NOT_COVERED_BY_SELECTION = "The documents do not cover this within your selection."


def compose_answer(engine: Engine, settings: Settings, question: str, within: Within) -> Answer:
    """Answer each part of the question from a table, or else from the passages that are found for it."""
    composer = _Composer(engine, settings, within)
    parts = split_parts(question)
    on_tables = [TableQuestion(engine, *part, within, composer.gaps) for part in parts]
    computed = list(map(composer.from_tables, on_tables))
    answer = composer.from_passages(question, parts) if len(parts) > 1 and not any(computed) else None
    if not answer or (
        any(map(quotes_rows, answer.citations)) and any(one.is_about_a_table for one in on_tables)
    ):
        answers = [
            one.settle(found, partial(composer.from_passages, part[1], [part]))
            for part, one, found in zip(parts, on_tables, computed, strict=True)
        ]
        answer = _joined([typed for typed, _ in parts], answers)
    return with_notes(answer, composer.inquiries, composer.gaps)


class _Composer:
    """Uses the chat model if there is one, until it fails."""

    def __init__(self, engine: Engine, settings: Settings, within: Within) -> None:
        self._engine, self._settings, self._within = engine, settings, within
        self._uses_chat = bool(settings.chat_url or settings.chat_model)
        self.gaps: list[Gap] = []
        self.inquiries: list[Inquiry] = []

    def from_tables(self, part: TableQuestion) -> Answer | None:
        def by_model() -> Answer | None:
            from sourcebook.backends.models.chat import Chat

            chat = Chat(self._settings, self.gaps)
            answer = part.by_model(chat.reply, self._settings.chat_revisions)
            return answer and replace(answer, written_by=chat.name)

        # A chat model reads a single row out in a sentence, which suits better than a query.
        return part.by_planner(lookups=not self._uses_chat) or self._by_chat(by_model)

    def from_passages(self, question: str, parts: list[tuple[str, str]]) -> Answer:
        if not self._uses_chat:
            self._engine.models.load_entailment_ahead()
        inquiries = [retrieve(self._engine, *part, self._within) for part in parts]
        self.inquiries += inquiries

        def write() -> Answer | None:
            from sourcebook.answers.generative import written_answer

            return written_answer(self._engine, self._settings, question, inquiries, self.gaps)

        return self._by_chat(write) or quoted_answer(self._engine, inquiries)

    def _by_chat(self, write: Callable[[], Answer | None]) -> Answer | None:
        try:
            return write() if self._uses_chat else None
        except ChatError as error:
            self._uses_chat = False
            self.gaps.append(Gap(error.code, "chat model", f"Answered without the chat model. {error}"))
            return None


def _joined(questions: list[str], answers: list[Answer]) -> Answer:
    """Return one answer for several parts, each under the words that asked for it."""
    if len(answers) == 1:
        return answers[0]
    statuses = {answer.status for answer in answers}
    order: tuple[AnswerStatus, ...] = ("answered", "uncertain", "not_covered")
    paragraphs = [PARTLY_ANSWERED] if "answered" in statuses and len(statuses) > 1 else []
    paragraphs += (
        f"“{' '.join(one.split())}”\n\n{answer.text}" for one, answer in zip(questions, answers, strict=True)
    )
    return Answer(
        next(status for status in order if status in statuses),
        "\n\n".join(paragraphs),
        citations=[hit for answer in answers for hit in answer.citations],
        closest=[hit for answer in answers for hit in answer.closest],
        gaps=[gap for answer in answers for gap in answer.gaps],
        parts=[part for answer in answers for part in answer.parts],
        corrections={typed: used for answer in answers for typed, used in answer.corrections.items()},
        written_by=next((answer.written_by for answer in answers if answer.written_by), None),
        value=joined_value(answers),
    )


def joined_value(answers: list[Answer]) -> AnswerValue:
    """Return the value of a question's only part, or a list with that of each part if any has one."""
    values = [answer.value for answer in answers]
    return values[0] if len(values) == 1 else values if any(value is not None for value in values) else None


def check_question(question: str) -> None:
    if not words(check_text("The question", question, LIMITS["query_chars"])):
        raise InvalidArgumentError("The question has no words in it. Ask something about the documents.")


def with_notes(answer: Answer, inquiries: list[Inquiry], gaps: list[Gap]) -> Answer:
    """Add the searches' gaps, corrections and missing terms, and start with any cited snapshot's age."""
    if any(one.ranking.is_partial for one in inquiries):
        answer = _in_doubt(answer)
    if answer.text == NOT_COVERED and any(one.is_narrowed for one in inquiries):
        answer = replace(answer, text=_NOT_COVERED_BY_SELECTION)
    notices = dict.fromkeys(hit.notice for hit in answer.citations if hit.notice)
    missing = (term for inquiry in inquiries for term in inquiry.missing_terms)
    return replace(
        answer,
        text="\n\n".join([*notices, answer.text]),
        # A table can give the `cheapest` row without holding that word.
        missing_terms=list(dict.fromkeys(missing)) if answer.query is None else [],
        corrections=answer.corrections
        | {typed: used for one in inquiries for typed, used in one.ranking.corrections.items()},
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
