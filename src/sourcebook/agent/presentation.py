"""Combines the answers to a question's parts, labelling each with the source that it came from."""

from collections.abc import Iterable
from typing import TypeVar

from sourcebook.agent.records import Origin, Pending, RunPart, origin_of
from sourcebook.agent.router import QuestionPart
from sourcebook.answers.ask import joined_value
from sourcebook.answers.extractive.answer import PARTLY_ANSWERED
from sourcebook.records import Answer, AnswerStatus, Hit

T = TypeVar("T")

DIRECT_LABEL = "Not from the documents:"

_ORIGIN_LABELS: dict[Origin, str] = {
    "documents": "the documents",
    "files": "the files",
    "memory": "memory",
    "live": "live state",
    "web": "the web",
    "tool": "a tool",
}
_BEST_FIRST: tuple[AnswerStatus, ...] = ("answered", "refused", "direct", "uncertain", "not_covered")


def combine_answers(answers: list[tuple[QuestionPart, Answer]], pending: list[Pending]) -> Answer:
    """Return one answer with the best status of its parts.

    While a call awaits confirmation, `not_covered` becomes `uncertain`.
    """
    found = [answer for _, answer in answers]
    status = next(status for status in _BEST_FIRST if any(one.status == status for one in found))
    has_tools = any(origin_of(hit) != "documents" for one in found for hit in one.citations)
    paragraphs = [f"Not done yet: {call} needs a person's confirmation. {call.reason}" for call in pending]
    if status == "answered" and any(one.status in ("uncertain", "not_covered") for one in found):
        paragraphs.append(PARTLY_ANSWERED)
    paragraphs += [
        _paragraph(part, answer, is_alone=len(answers) == 1, is_labelled=has_tools or len(answers) > 1)
        for part, answer in answers
        if not pending or answer.status in ("answered", "direct")
    ]
    return Answer(
        "uncertain" if pending and status == "not_covered" else status,
        "\n\n".join(dict.fromkeys(paragraphs)),
        citations=list({(hit.citation, hit.quote): hit for one in found for hit in one.citations}.values()),
        closest=list({hit.citation: hit for one in found for hit in one.closest}.values()),
        missing_terms=_distinct(term for one in found for term in one.missing_terms),
        gaps=_distinct(gap for one in found for gap in one.gaps),
        corrections={typed: used for one in found for typed, used in one.corrections.items()},
        parts=[_run_part(part, answer) for part, answer in answers],
        written_by=next((one.written_by for one in found if one.written_by), None),
        value=joined_value(found),
        query=found[0].query if len(found) == 1 else None,
    )


def _paragraph(part: QuestionPart, answer: Answer, *, is_alone: bool, is_labelled: bool) -> str:
    if answer.status == "direct":
        return f"{DIRECT_LABEL} {answer.text}"
    if answer.status != "answered":
        return answer.text if is_alone else f"“{' '.join(part.typed.split())}”: {answer.text}"
    if not is_labelled:
        return answer.text
    return f"From {' and '.join(_distinct(map(_source_label, answer.citations)))}:\n{answer.text}"


def _source_label(hit: Hit) -> str:
    origin = origin_of(hit)
    server = origin if origin == "documents" else hit.metadata["server"]
    return _ORIGIN_LABELS[origin] if server == origin else f"{_ORIGIN_LABELS[origin]} ({server})"


def _run_part(part: QuestionPart, answer: Answer) -> RunPart:
    """Summarise a part. Its confidence comes from the search if there was one, and is otherwise 1 or 0."""
    confidence = (
        answer.parts[0].confidence if answer.parts else float(answer.status in ("answered", "direct"))
    )
    return RunPart(
        part.typed, answer.status, confidence, part.route, _distinct(map(origin_of, answer.citations))
    )


def _distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))
