"""Puts an answer together from verbatim quotations, part by part."""

from dataclasses import dataclass, field, replace

from sourcebook.answers.extractive.candidates import PASSAGES, Candidate, read_candidates
from sourcebook.answers.extractive.conflicts import rival_of
from sourcebook.answers.extractive.decision import Choice, best_of_each_passage, weigh
from sourcebook.answers.extractive.excerpts import continued_steps, whole_list
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.backends.store.rows import Passage
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerPart, AnswerStatus, Gap, Hit
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.hits import hit_of
from sourcebook.text.chunking import locate
from sourcebook.text.sentences import sentence_spans
from sourcebook.text.terms import words

NOT_COVERED = "The documents do not cover this."
UNCERTAIN = "I could not find a clear answer in the documents."
CLOSEST = 3
MAX_QUOTES = 3
ALSO_QUOTED_FROM = 0.15
"""Another excerpt is quoted too if it is at least this likely, relative to the best."""
NEIGHBOUR_QUOTED_FROM = 0.05
"""The same for one from the best excerpt's passage, which is useful context even if it is not the answer."""
STEPS_QUOTED_FROM = 0.02
ANSWER_CHARS = 600
"""No further excerpt is added past this length."""
MAX_STEP_PASSAGES = 4


@dataclass(slots=True)
class _Part:
    status: AnswerStatus
    confidence: float = 0.0
    quotes: list[tuple[str, Hit]] = field(default_factory=list)
    """What to show above each quotation (a table's header), and the hit that holds it."""
    closest: list[Hit] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    disputed: bool = False


def quoted_answer(engine: Engine, inquiries: list[Inquiry]) -> Answer:
    """It is `answered` if any part is, and then its text names the parts that are not."""
    parts = [_answer_part(engine, inquiry) for inquiry in inquiries]
    statuses = {part.status for part in parts}
    status: AnswerStatus = next((s for s in ("answered", "uncertain") if s in statuses), "not_covered")
    if status == "answered":
        paragraphs = (
            text for one, part in zip(inquiries, parts, strict=True) for text in _paragraphs(one, part)
        )
        text = "\n\n".join(dict.fromkeys(paragraphs))
    else:
        text = UNCERTAIN if status == "uncertain" else NOT_COVERED
    return Answer(
        status,
        text,
        citations=list({(hit.citation, hit.quote): hit for part in parts for _, hit in part.quotes}.values()),
        closest=list({hit.citation: hit for part in parts for hit in part.closest}.values()),
        gaps=[gap for part in parts for gap in part.gaps],
        parts=[
            AnswerPart(one.typed, p.status, round(p.confidence, 3))
            for one, p in zip(inquiries, parts, strict=True)
        ],
    )


def quoting_hit(hit: Hit, passage: Passage, start: int, end: int) -> Hit:
    """The hit with a slice of its text as the quote, and its location narrowed to that."""
    return replace(hit, quote=hit.text[start:end], location=locate(passage.chunk.spans, start, end))


def _answer_part(engine: Engine, inquiry: Inquiry) -> _Part:
    """Without its models, it cannot tell a miss from a hit, and so claims neither."""
    ranking, topic = inquiry.ranking, inquiry.topic
    undecided = _Part(
        "uncertain", closest=[engine.hit(found, ranking.query) for found in inquiry.found[:CLOSEST]]
    )
    if any(gap.source == "models" for gap in ranking.gaps):
        return undecided
    try:
        choices = weigh(engine.models, topic, read_candidates(engine, topic, inquiry.found[:PASSAGES]))
        return _decided(engine, inquiry, choices) if choices else _Part("not_covered")
    except ModelError as error:
        return replace(undecided, gaps=[model_gap("The passages were not judged.", error)])


def _decided(engine: Engine, inquiry: Inquiry, choices: list[Choice]) -> _Part:
    part = _Part(choices[0].status, choices[0].confidence)
    if part.status == "answered" and _is_chance(inquiry, choices[0].candidate):
        part.status = "uncertain"
    if part.status != "answered":
        nearest = [choice.candidate for choice in best_of_each_passage(choices).values()][:CLOSEST]
        part.closest = [_hit(engine, inquiry, c, c.excerpt.start, c.excerpt.end) for c in nearest]
        return part
    rival = rival_of(choices)
    part.disputed = rival is not None and rival.disputes
    quoted = choices[:1] if part.disputed else _worth_quoting(choices)
    if rival and all(choice is not rival.choice for choice in quoted):
        quoted.append(rival.choice)
    for candidate, start, end in _slices(quoted):
        part.quotes.append((candidate.excerpt.table_head, _hit(engine, inquiry, candidate, start, end)))
        if candidate.excerpt.has_steps and end == len(candidate.source.found.passage.chunk.text):
            part.quotes += (("", hit) for hit in _later_steps(engine, candidate.source.found.passage))
    return part


def _is_chance(inquiry: Inquiry, best: Candidate) -> bool:
    """A question of stop words alone means nothing to the models, unless the quote has those very words."""
    asked = words(inquiry.typed)
    return (
        all(word.is_stop for word in asked)
        and not inquiry.topic.weights
        and not set(asked) & set(words(best.quote))
    )


def _worth_quoting(choices: list[Choice]) -> list[Choice]:
    kept = choices[:1]
    for choice in choices[1 : 3 * MAX_QUOTES]:
        quote, near = choice.candidate.quote, choice.candidate.source is kept[0].candidate.source
        likely = choice.odds >= (NEIGHBOUR_QUOTED_FROM if near else ALSO_QUOTED_FROM)
        fits = (
            len(kept) < MAX_QUOTES
            and sum(len(one.candidate.quote) for one in [*kept, choice]) <= ANSWER_CHARS
        )
        is_new = not any(quote in other.candidate.quote for other in kept)
        # A row beside the right one is about something else, so it must stand by itself.
        is_context = near and choice.candidate.excerpt.unit.kind != "row"
        if likely and fits and is_new and (is_context or choice.status != "not_covered"):
            kept.append(choice)
    return kept if any(one.candidate.excerpt.has_steps for one in kept) else kept + _procedure(choices)


def _procedure(choices: list[Choice]) -> list[Choice]:
    """For a how-to whose best excerpt only says when or why: the steps in the same chapter."""

    def chapter(choice: Choice) -> tuple[str, tuple[str, ...]]:
        passage = choice.candidate.source.found.passage
        return passage.doc_id, passage.chunk.headings[:1]

    likely = (choice for choice in choices if choice.odds >= STEPS_QUOTED_FROM)
    return [c for c in likely if c.candidate.excerpt.has_steps and chapter(c) == chapter(choices[0])][:1]


def _slices(choices: list[Choice]) -> list[tuple[Candidate, int, int]]:
    """The best passage first, and in reading order within one. Neighbours become one quote."""
    order = [choice.candidate.source.found.passage.id for choice in choices]
    slices: list[tuple[Candidate, int, int]] = []
    for candidate in sorted(
        (c.candidate for c in choices),
        key=lambda c: (order.index(c.source.found.passage.id), _extent(c)),
    ):
        text = candidate.source.found.passage.chunk.text
        start, end = _extent(candidate)
        if (
            slices
            and slices[-1][0].source is candidate.source
            and text[slices[-1][2] : start] in ("", " ", "\n")
        ):
            first, start, stop = slices.pop()
            candidate, end = first, max(stop, end)
        slices.append((candidate, start, end))
    return slices


def _extent(candidate: Candidate) -> tuple[int, int]:
    bare = candidate.excerpt.start, candidate.excerpt.end
    start, end = whole_list(candidate.source.found.passage.chunk.text, *bare)
    return (start, end) if end - start <= ANSWER_CHARS else bare


def _hit(engine: Engine, inquiry: Inquiry, candidate: Candidate, start: int, end: int) -> Hit:
    found = candidate.source.found
    return quoting_hit(engine.hit(found, inquiry.ranking.query), found.passage, start, end)


def _later_steps(engine: Engine, passage: Passage) -> list[Hit]:
    """The rest of a procedure that runs on past its passage."""
    with engine.corpus.read() as view:
        following = view.passages_of(passage.doc_id, passage.ordinal + 1, passage.ordinal + MAX_STEP_PASSAGES)
    hits = []
    for later in following:
        same_section = (later.revision, later.chunk.headings) == (passage.revision, passage.chunk.headings)
        end = continued_steps(later.chunk.text) if same_section else 0
        if end:
            hits.append(quoting_hit(hit_of(later, engine.corpus.key.scope), later, 0, end))
        if end < len(later.chunk.text):
            break
    return hits


def _paragraphs(inquiry: Inquiry, part: _Part) -> list[str]:
    if part.status != "answered":
        typed = " ".join(inquiry.typed.replace("“", '"').replace("”", '"').split())
        question = typed[slice(*sentence_spans(typed)[0])].rstrip("?.")
        return [
            f"I could not find {'a clear' if part.status == 'uncertain' else 'an'} answer to “{question}”."
        ]
    paragraphs = ["The sources disagree:"] if part.disputed else []
    for head, hit in part.quotes:
        quote = hit.quote or ""
        # A marker on the same line would break a table or a code fence.
        gap = "\n\n" if quote.endswith(("|", "```")) or "\n" in quote else " "
        paragraphs.append(f"{head}{quote}{gap}[{hit.citation}]")
    return paragraphs
