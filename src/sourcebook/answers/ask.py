"""`ask`: a chat model's checked answer if one is configured and has one, else quotations."""

from dataclasses import replace
from pathlib import Path

from sourcebook.answers.extractive.answer import UNCERTAIN, quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.extractive.question import split_parts
from sourcebook.backends.store.gaps import bounded
from sourcebook.backends.store.rows import Selection, facet_groups
from sourcebook.errors import ChatError, InvalidArgumentError
from sourcebook.records import Answer, Gap
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within
from sourcebook.settings import Settings
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.terms import words

_EMPTY_COLLECTION = (
    "This collection holds no text, so nothing was searched. "
    "Check the names of the collection and namespace, or run `sourcebook add PATH`."
)
_EMPTY_FOLDER = (
    "No text was read from this folder, so nothing was searched. "
    "Check the path, and run `sourcebook add` on it to see which files are skipped or fail."
)


def ask(engine: Engine, settings: Settings, question: str, within: Within) -> Answer:
    check_question(question)
    has_chat = settings.chat_url or settings.chat_model
    if not has_chat:
        engine.models.load_span_finder_ahead()
    inquiries = [retrieve(engine, typed, standalone, within) for typed, standalone in split_parts(question)]
    found_any = any(inquiry.found for inquiry in inquiries)
    answer, gaps = None, [] if found_any else _nothing_selected(engine, within)
    if has_chat:
        from sourcebook.answers.generative import written_answer

        try:
            answer = written_answer(engine, settings, question, inquiries, gaps)
        except ChatError as error:
            gaps.append(Gap(error.code, "chat model", f"Answered without the chat model. {error}"))
    answer = with_notes(answer or quoted_answer(engine, inquiries), inquiries, gaps)
    return with_unseen(engine, answer, within)


def with_unseen(engine: Engine, answer: Answer, within: Within) -> Answer:
    """A miss, whole or in part, gains the files that were not searched as they now are."""
    statuses = {answer.status, *(part.status for part in answer.parts)}
    if statuses == {"answered"} or within.doc_id is not None:
        return answer
    from sourcebook.ingest.unindexed_files import unseen_gaps

    told = {(gap.kind, gap.source) for gap in answer.gaps}
    unseen = unseen_gaps(engine.corpus, within.source_prefix or "")
    further = bounded([gap for gap in unseen if (gap.kind, gap.source) not in told])
    return replace(answer, gaps=[*answer.gaps, *further])


def _nothing_selected(engine: Engine, within: Within) -> list[Gap]:
    """A mistyped collection, folder, id or filter must not pass for a question that is not covered."""
    with engine.corpus.read() as view:
        if within.source_prefix is not None:
            if not view.selected_ids(Selection((), view.document_ids(None, within.source_prefix)), limit=1):
                return [Gap("not_searched", str(Path(within.source_prefix)), _EMPTY_FOLDER)]
        elif not view.size()[1]:
            return [Gap("not_searched", view.key.collection, _EMPTY_COLLECTION)]
        if within.doc_id is None and not within.filters:
            return []
        documents = view.document_ids(within.doc_id, within.source_prefix)
        if view.selected_ids(Selection(facet_groups(within.filters or {}), documents), limit=1):
            return []
    named = {"that id": within.doc_id is not None, "that metadata": within.filters}
    what = " and ".join(name for name, given in named.items() if given)
    message = f"No document has {what}, so nothing was searched. See `sourcebook list --json`."
    return [Gap("not_searched", within.doc_id or "filters", message)]


def check_question(question: str) -> None:
    if not words(check_text("The question", question, LIMITS["query_chars"])):
        raise InvalidArgumentError("The question has no words in it. Ask something about the documents.")


def with_notes(answer: Answer, inquiries: list[Inquiry], gaps: list[Gap]) -> Answer:
    """The answer led by the age of any snapshot it cites, and with what its searches noticed."""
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
    """Nothing is called "not covered" while a file that may cover it is withheld."""
    parts = [replace(p, status="uncertain") if p.status == "not_covered" else p for p in answer.parts]
    if answer.status == "not_covered":
        answer = replace(answer, status="uncertain", text=UNCERTAIN)
    return replace(answer, parts=parts)
