"""Weighs an answer that a chat model finds where the judge did not.

The gate shows that a sentence is true to its passage, but not that it answers, and a weak model writes
something from any passage. So a model is believed only once it has shown that it can say no. Any other can
only tip a close call.
"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from sourcebook.answers.checked_draft import CheckedDraft
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.answers.gate.passages import bare
from sourcebook.answers.prompt_context import INSTRUCTIONS, NOT_FOUND, PromptPassages
from sourcebook.answers.relevance.judge import POSSIBLE_FROM, Judgement, read
from sourcebook.backends.models.chat import Chat
from sourcebook.records import Answer, Hit
from sourcebook.search.engine import Engine
from sourcebook.search.ranking import Found
from sourcebook.text.terms import content_terms

FURTHER_CHARS, CONTROL_CHARS = 8000, 2000
"""The first leaves room for a reply in a context of 4,096 tokens."""


def declines(reply: str) -> bool:
    """Whether a model says that it found nothing, in the words that it was told to use."""
    return bare(reply).startswith(bare(NOT_FOUND))


def confidence_in(engine: Engine, inquiry: Inquiry, draft: CheckedDraft) -> float | None:
    """Return how likely the judge finds it that a draft answers, or None if it offers no answer at all."""
    if not draft.text or draft.admits_miss:
        return None
    said = "\n".join(claim.text for claim in draft.claims)
    judged = judged_in_place(engine, inquiry, said, draft.citations[0])
    return next((one.confidence for one in judged if not one.is_ruled_out), None)


def agrees_with_judge(quoted: Answer, draft: CheckedDraft, confidence: float) -> bool:
    """Whether a draft invents nothing, and draws only on the passage that the judge nearly accepted.

    A sentence that echoes the question seems to answer it, so the draft's own confidence is not enough.
    """
    part, cited = quoted.parts[0], {hit.citation for hit in draft.citations}
    if draft.failed or cited != {hit.citation for hit in quoted.closest[:1]}:
        return False
    if any(_is_echo(claim.text, part.question, draft.citations[0].text) for claim in draft.claims):
        return False
    return min(confidence, part.confidence) >= POSSIBLE_FROM


def _is_echo(statement: str, question: str, passage: str) -> bool:
    """Whether it only turns the question into a verdict, in words that the passage lacks.

    The gate passes such a sentence too easily when the passage is on a nearby subject.
    """
    said = content_terms(statement) - content_terms("yes no not cannot")
    return said <= content_terms(question) and not said <= content_terms(passage)


def can_say_no(engine: Engine, chat: Chat, inquiry: Inquiry, draft: CheckedDraft) -> bool:
    """Whether the model declines the next best passages, from other sections than those that it cited."""
    cited = {(hit.doc_id, tuple(hit.headings)) for hit in draft.citations}
    others = (one for one in inquiry.found if (one.passage.doc_id, one.passage.chunk.headings) not in cited)
    shown = PromptPassages.of_hits(engine.corpus, [], best_hits(engine, inquiry, others, CONTROL_CHARS))
    reply = ""
    if shown.hits:
        with closing(chat.stream(INSTRUCTIONS, [shown.asking(inquiry.question.text)])) as replies:
            for reply in replies:
                if len(reply) > len(NOT_FOUND):
                    break
    return declines(reply)


def best_hits(engine: Engine, inquiry: Inquiry, found: Iterable[Found], room: int) -> list[Hit]:
    """Return the first of the passages, as many as fit in `room` characters."""
    hits = []
    for one in found:
        if (room := room - len(one.passage.chunk.text)) < 0:
            break
        hits.append(engine.hit(one, inquiry.ranking.query))
    return hits


def is_answer(engine: Engine, inquiry: Inquiry, text: str, source: Hit) -> bool:
    return any(one.answers for one in judged_in_place(engine, inquiry, text, source))


def judged_in_place(engine: Engine, inquiry: Inquiry, text: str, source: Hit) -> list[Judgement]:
    """Judge a text as if it stood in place of its source's own."""
    same = [found for found in inquiry.found if found.passage.doc_id == source.doc_id]
    if not same or inquiry.ranking.model_failed:
        return []
    found = next((one for one in same if one.passage.ordinal == source.ordinal), same[0])
    written = replace(found, passage=replace(found.passage, chunk=replace(found.passage.chunk, text=text)))
    ranked = [written if one is found else one for one in inquiry.found]
    return read(engine, inquiry.question, [written], ranked)
