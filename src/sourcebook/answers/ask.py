"""Composes an answer: a value computed from a table, a chat model's checked text, or else quotations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sourcebook.answers.extractive.answer import (
    LONGEST_ANSWER,
    NOT_COVERED,
    PARTLY_ANSWERED,
    UNCERTAIN,
    quoted_answer,
)
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.follow_ups import recent, standalone
from sourcebook.answers.overviews import overview
from sourcebook.answers.question import split_parts
from sourcebook.answers.relevance.judge import is_firm
from sourcebook.answers.tables.answering import TableQuestion
from sourcebook.answers.tables.routing import quotes_rows
from sourcebook.errors import ChatError, InvalidArgumentError
from sourcebook.records import Answer, AnswerStatus, AnswerValue, Exchange, Gap
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within
from sourcebook.settings import Settings
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.terms import words

_NOT_COVERED_BY_SELECTION = "The documents do not cover this within your selection."


def compose_answer(
    engine: Engine,
    settings: Settings,
    question: str,
    within: Within,
    history: Sequence[Exchange] = (),
    on_text: Callable[[str], object] | None = None,
) -> Answer:
    """Answer each part of the question from a table, or else from the passages that are found for it.

    `on_text` is given the answer's text in pieces, each as soon as it is certain.
    """
    sent = 0

    def show(text: str) -> None:
        nonlocal sent
        if on_text and len(text) > sent:
            on_text(text[sent:])
            sent = len(text)

    asked = standalone(question, recent(history))
    composer = None
    if asked.doc_id and within.doc_id is None:
        composer = _Composer(engine, settings, asked.question, replace(within, doc_id=asked.doc_id))
    if not composer or not (composer.is_answered or asked.is_about_document):
        composer = _Composer(engine, settings, asked.question, within)
    answer = with_notes(composer.written(show), composer.inquiries, composer.gaps)
    show(answer.text)
    return answer


class _Composer:
    """Computes or quotes an answer, which a chat model may then rewrite. The model is used until it fails."""

    def __init__(self, engine: Engine, settings: Settings, question: str, within: Within) -> None:
        self._engine, self._settings, self._within = engine, settings, within
        self._uses_chat = bool(settings.chat_url or settings.chat_model)
        self.gaps: list[Gap] = []
        self.inquiries: list[Inquiry] = []
        self._quoted: dict[str, tuple[Answer, Inquiry | None]] = {}
        """By question, what a chat model may rewrite."""
        self._parts = parts = split_parts(question)
        self._room = _room_for_each([typed for typed, _ in parts])
        on_tables = [TableQuestion(engine, *part, within, self.gaps) for part in parts]
        computed = list(map(self._from_tables, on_tables))
        is_about_a_table = any(one.is_about_a_table for one in on_tables)
        if len(parts) > 1 and not (any(computed) or self._uses_chat):
            self._answers = [self._from_passages(parts, LONGEST_ANSWER)]
            if not (is_about_a_table and any(map(quotes_rows, self._answers[0].citations))):
                return
        self._answers = [self._for_part(*each) for each in zip(parts, on_tables, computed, strict=True)]

    @property
    def is_answered(self) -> bool:
        return any(answer.status == "answered" for answer in self._answers)

    def written(self, show: Callable[[str], None]) -> Answer:
        """Return the whole answer. `show` is given its text so far, unless its opening is still in doubt."""
        typed, answers = [typed for typed, _ in self._parts], self._answers
        is_steady = (len(answers) == 1 or all(map(is_firm, answers))) and not any(
            hit.notice for answer in answers for hit in answer.citations + answer.closest
        )
        done: list[Answer] = []

        def show_part(text: str) -> None:
            if is_steady and text:
                show(_joined_text(typed, [*(answer.text for answer in done), text]))

        for (_, question), answer in zip(self._parts, answers, strict=False):
            quoted, inquiry = self._quoted.get(question, (None, None))
            write = partial(self._rewritten, question, answer, inquiry, show_part)
            done.append((self._by_chat(write) if answer is quoted else None) or answer)
        return _joined(typed, done)

    def _from_tables(self, part: TableQuestion) -> Answer | None:
        def by_model() -> Answer | None:
            from sourcebook.backends.models.chat import Chat

            chat = Chat(self._settings, self.gaps)
            answer = part.by_model(chat.reply, self._settings.chat_revisions)
            return answer and replace(answer, written_by=chat.name)

        return part.by_planner(lookups=True) or self._by_chat(by_model)

    def _for_part(self, part: tuple[str, str], on_tables: TableQuestion, computed: Answer | None) -> Answer:
        question = part[1]

        def quoted() -> Answer:
            self._quoted[question] = self._from_passages([part], self._room), self.inquiries[-1]
            return self._quoted[question][0]

        if computed or not (found := overview(self._engine, question, self._within)):
            return on_tables.settle(computed, quoted)
        self.inquiries += found.inquiries
        self._quoted[question] = found.answer, found.inquiry
        return found.answer

    def _from_passages(self, parts: list[tuple[str, str]], room: int) -> Answer:
        self._engine.models.load_ahead()
        inquiries = [retrieve(self._engine, *part, self._within) for part in parts]
        self.inquiries += inquiries
        return quoted_answer(self._engine, inquiries, room)

    def _rewritten(
        self, question: str, quoted: Answer, inquiry: Inquiry | None, show: Callable[[str], None]
    ) -> Answer:
        from sourcebook.answers.generative import Writer
        from sourcebook.backends.models.chat import Chat

        chat = Chat(self._settings, self.gaps)
        writer = Writer(self._engine, chat, question, inquiry, self._room, self.gaps)
        return writer.answer(quoted, self._settings.chat_revisions, show)

    def _by_chat(self, write: Callable[[], Answer | None]) -> Answer | None:
        try:
            return write() if self._uses_chat else None
        except ChatError as error:
            self._uses_chat = False
            self.gaps.append(Gap(error.code, "chat model", f"Answered without the chat model. {error}"))
            return None


def _room_for_each(questions: list[str]) -> int:
    """Parts that are answered one by one share what their headings leave, unless those are very long."""
    if len(questions) == 1:
        return LONGEST_ANSWER
    headings = "\n\n".join([PARTLY_ANSWERED, _joined_text(questions, [""] * len(questions))])
    return max(LONGEST_ANSWER - len(headings), LONGEST_ANSWER * 3 // 4) // len(questions)


def _joined(questions: list[str], answers: list[Answer]) -> Answer:
    """Return one answer for several parts, each under the words that asked for it."""
    if len(answers) == 1:
        return answers[0]
    statuses = {answer.status for answer in answers}
    order: tuple[AnswerStatus, ...] = ("answered", "uncertain", "not_covered")
    opening = [PARTLY_ANSWERED] if "answered" in statuses and len(statuses) > 1 else []
    return Answer(
        next(status for status in order if status in statuses),
        "\n\n".join([*opening, _joined_text(questions, [answer.text for answer in answers])]),
        citations=[hit for answer in answers for hit in answer.citations],
        closest=[hit for answer in answers for hit in answer.closest],
        gaps=[gap for answer in answers for gap in answer.gaps],
        parts=[part for answer in answers for part in answer.parts],
        corrections={typed: used for answer in answers for typed, used in answer.corrections.items()},
        written_by=next((answer.written_by for answer in answers if answer.written_by), None),
        value=joined_value(answers),
    )


def _joined_text(questions: list[str], texts: list[str]) -> str:
    """Return the texts that are there so far, under their questions if there are several."""
    if len(questions) == 1:
        return texts[0]
    return "\n\n".join(
        f"“{' '.join(one.split())}”\n\n{text}" for one, text in zip(questions, texts, strict=False)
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
    """Turn `not_covered` into `uncertain`, because what could not be searched may hold the answer."""
    parts = [replace(p, status="uncertain") if p.status == "not_covered" else p for p in answer.parts]
    if answer.status == "not_covered":
        answer = replace(answer, status="uncertain", text=UNCERTAIN)
    return replace(answer, parts=parts)
