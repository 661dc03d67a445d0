"""Puts an answer together from verbatim quotations, part by part."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sourcebook.answers.extractive.conflicts import newer_first, rival_of, with_dates
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.answers.extractive.quotations import (
    CONTINUED,
    Quotation,
    cut_to,
    length_of,
    quotations,
    quoting_hit,
)
from sourcebook.answers.relevance.candidates import Piece
from sourcebook.answers.relevance.excerpts import Excerpt, excerpts, whole_paragraph
from sourcebook.answers.relevance.judge import Judgement, judge, status_of
from sourcebook.backends.store.rows import Passage
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerPart, AnswerStatus, Gap, Hit
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.ranking import Found
from sourcebook.text.inline import without_addresses
from sourcebook.text.sentences import sentence_spans
from sourcebook.text.terms import words

NOT_COVERED = "The documents do not cover this."
UNCERTAIN = "I could not find a clear answer in the documents."
CLOSEST_EXCERPTS = "The closest excerpts:"
PARTLY_ANSWERED = "I could not answer every part of the question."
DISPUTED = "The sources disagree:"
CLOSEST = 3
LONGEST_ANSWER = 1500
FRAME_CHARS = 150
"""Kept free for the sentences around the quotations, such as where they go on."""
QUOTED_CHARS = LONGEST_ANSWER - FRAME_CHARS
ALSO_QUOTED_FROM = 0.07
"""Another passage is quoted too if its odds of answering are at least this share of the best one's."""


@dataclass(frozen=True, slots=True)
class _Part:
    inquiry: Inquiry
    status: AnswerStatus
    judgements: list[Judgement] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    @property
    def decision(self) -> AnswerPart:
        confidence = self.judgements[0].confidence if self.judgements else 0.0
        return AnswerPart(self.inquiry.typed, self.status, round(confidence, 3))


def quoted_answer(
    engine: Engine, inquiries: list[Inquiry], longest: int = LONGEST_ANSWER, *, is_vouched_for: bool = False
) -> Answer:
    """Answer each part. The answer is `answered` if any part is, and then it names those that are not.

    With `is_vouched_for`, the likeliest passage alone is the answer, whatever its confidence.
    """
    parts = [_judged(engine, inquiry) for inquiry in inquiries]
    if is_vouched_for:
        parts = [_vouched_for(part) for part in parts]
    answered = [part for part in parts if part.status == "answered"]
    missed = [part for part in parts if part.status != "answered"]
    quotable = longest - FRAME_CHARS
    closest = [pair for part in missed for pair in _closest(engine, part, len(missed), quotable)]
    status: AnswerStatus
    citations: list[Hit] = []
    if answered:
        status, paragraphs = "answered", [PARTLY_ANSWERED] if missed else []
        room = (quotable - sum(len(_admission(part)) for part in missed)) // len(answered)
        for part in parts:
            said, hits = _quoted(engine, part, room) if part in answered else ([_admission(part)], [])
            paragraphs, citations = paragraphs + said, citations + hits
    elif any(part.status == "uncertain" for part in parts):
        excerpts = [quotation.paragraph for quotation, _ in closest if quotation]
        status, paragraphs = "uncertain", [UNCERTAIN, *([CLOSEST_EXCERPTS, *excerpts] if excerpts else [])]
    else:
        status, paragraphs = "not_covered", [NOT_COVERED]
    text = "\n\n".join(dict.fromkeys(paragraphs))
    return Answer(
        status,
        text if len(text) <= longest else without_addresses(text),
        citations=list({(hit.citation, hit.quote): hit for hit in citations}.values()),
        closest=list({hit.citation: hit for _, hit in closest}.values()),
        gaps=[gap for part in parts for gap in part.gaps],
        parts=[part.decision for part in parts],
    )


def _judged(engine: Engine, inquiry: Inquiry) -> _Part:
    """Without its models, it cannot tell a miss from a hit, and so claims neither."""
    if inquiry.ranking.model_failed:
        return _Part(inquiry, "uncertain")
    try:
        judgements = judge(engine, inquiry.question, inquiry.found)
        status = status_of(engine.models, inquiry.question, judgements)
    except ModelError as error:
        return _Part(inquiry, "uncertain", gaps=[model_gap("The passages were not judged.", error)])
    is_chance = status == "answered" and _is_chance(inquiry, judgements[0])
    may_be_elsewhere = status == "not_covered" and inquiry.ranking.is_partial
    return _Part(inquiry, "uncertain" if is_chance or may_be_elsewhere else status, judgements)


def _vouched_for(part: _Part) -> _Part:
    return replace(part, status="answered", judgements=part.judgements[:1]) if part.judgements else part


def _is_chance(inquiry: Inquiry, best: Judgement) -> bool:
    """A question of stop words alone means nothing to the models, unless the quote has those very words."""
    asked = words(inquiry.question.text)
    return all(word.is_stop for word in asked) and not set(asked) & set(words(best.candidate.best.plain))


def _quoted(engine: Engine, part: _Part, room: int) -> tuple[list[str], list[Hit]]:
    """Return the paragraphs that answer a part, and their hits."""
    best, *others = part.judgements
    rival = rival_of(engine.models, part.inquiry.question, part.judgements)
    pieces = list(best.candidate.pieces)
    for other in [rival.judgement] if rival else others:
        more = pieces + [piece for piece in other.candidate.pieces if piece not in pieces]
        if rival or (_is_likely_too(other, best) and length_of(quotations(more)) <= room):
            pieces = more
    pieces = _with_whole_paragraphs(pieces, room)
    if _is_doubted(best) or not best.answers:
        # A model that doubts the passage cannot be trusted to have picked its best part.
        passage = best.candidate.found.passage
        prose = (one for one in excerpts(passage.chunk.text) if one.plain and not one.is_row)
        pieces = _with_if_room(pieces, passage, prose, room)
    shown, rest = cut_to(room, quotations(pieces))
    if rival and rival.disputes:
        shown = newer_first(shown)
        paragraphs = [DISPUTED, *with_dates(shown)]
    else:
        paragraphs = [quotation.paragraph for quotation in shown]
    if rest:
        paragraphs.append(f"{CONTINUED} {''.join(dict.fromkeys(quotation.marker for quotation in rest))}")
    return paragraphs, [_hit(engine, part.inquiry, quotation) for quotation in shown + rest]


def _is_likely_too(other: Judgement, best: Judgement) -> bool:
    """Another document's passage that the reranker doubts would only pad an answer that it accepts."""
    is_elsewhere = other.candidate.found.passage.doc_id != best.candidate.found.passage.doc_id
    is_padding = is_elsewhere and _is_doubted(other) and not _is_doubted(best)
    return other.odds >= ALSO_QUOTED_FROM * best.odds and not (other.candidate.lacks_name or is_padding)


def _is_doubted(judgement: Judgement) -> bool:
    return (judgement.candidate.found.relevance or 0.0) < 0


def _with_whole_paragraphs(pieces: list[Piece], room: int) -> list[Piece]:
    """Complete each paragraph while there is room, because its conclusion may reverse its opening."""
    shown = _in_reading_order(pieces)
    for passage, excerpt in pieces:
        shown = _with_if_room(shown, passage, whole_paragraph(passage.chunk.text, excerpt), room)
    return shown


def _with_if_room(pieces: list[Piece], passage: Passage, more: Iterable[Excerpt], room: int) -> list[Piece]:
    added = (Piece(passage, excerpt) for excerpt in more)
    longer = _in_reading_order(pieces + [piece for piece in added if piece not in pieces])
    return longer if length_of(quotations(longer)) <= room else pieces


def _in_reading_order(pieces: list[Piece]) -> list[Piece]:
    """Keep the likeliest passage first, and put each passage's excerpts in their own order."""
    order = [piece.passage.id for piece in pieces]
    return sorted(pieces, key=lambda piece: (order.index(piece.passage.id), piece.excerpt.start))


def _closest(engine: Engine, part: _Part, parts: int, quotable: int) -> list[tuple[Quotation | None, Hit]]:
    """Return the best excerpt of each of the likeliest passages, or the passages if none was judged."""
    inquiry = part.inquiry
    if not part.judgements:
        return [(None, engine.hit(found, inquiry.ranking.query)) for found in inquiry.found[:CLOSEST]]
    likeliest = [judgement.candidate for judgement in part.judgements[: max(CLOSEST // parts, 1)]]
    room, closest = quotable // parts, list[tuple[Quotation | None, Hit]]()
    for at, candidate in enumerate(likeliest):
        # The likelier excerpt may take more than an equal share of the room.
        share = room * 2 // (len(likeliest) - at + 1)
        whole = quotations(_with_whole_paragraphs([Piece(candidate.found.passage, candidate.best)], share))
        shown, _ = cut_to(share, whole)
        closest.append((shown[0] if shown else None, _hit(engine, inquiry, (shown or whole)[0])))
        room -= length_of(shown)
    return closest


def _hit(engine: Engine, inquiry: Inquiry, quotation: Quotation) -> Hit:
    passage = quotation.passage
    found = next((one for one in inquiry.found if one.passage.id == passage.id), Found(passage, 0.0))
    hit = engine.hit(replace(found, passage=passage), inquiry.ranking.query)
    return quoting_hit(hit, passage, quotation.start, quotation.end)


def _admission(part: _Part) -> str:
    typed = " ".join(part.inquiry.typed.replace("“", '"').replace("”", '"').split())
    question = typed[slice(*sentence_spans(typed)[0])].rstrip("?.")
    return f"I could not find {'a clear' if part.status == 'uncertain' else 'an'} answer to “{question}”."
