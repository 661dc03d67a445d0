"""The features that pick an excerpt, and those that decide whether it answers. docs/ask.md explains them."""

import math

from sourcebook.answers.extractive.candidates import READ_CHARS, Candidate, Topic, context
from sourcebook.answers.extractive.presence import lacks_anchor, worst_lack
from sourcebook.backends.models.registry import Models

Features = dict[str, float]

LARGE_CORPUS = 1000
_LOGIT_SCALE = 5
_MARGIN_SCALE = 10
_RELATED_COSINE = 0.25
_COSINE_SCALE = 0.2


def choice_features(topic: Topic, candidates: list[Candidate]) -> list[Features]:
    """Compared between the candidates of one question."""
    sources = {candidate.source.found.passage.id: candidate.source for candidate in candidates}
    lacking = {key: lacks_anchor(topic, source) for key, source in sources.items()}
    return [
        {
            "relevance": candidate.relevance / _LOGIT_SCALE,
            "search_score": candidate.source.found.score,
            "holds_span": float(candidate.holds_span),
            "span_belief": candidate.holds_span * sigmoid(candidate.source.span_margin / 3),
            "lacks_anchor": float(lacking[candidate.source.found.passage.id]),
            "shows_how": float(
                topic.question.wants_steps and (candidate.excerpt.has_steps or "```" in candidate.quote)
            ),
        }
        for candidate in candidates
    ]


def coverage_features(models: Models, topic: Topic, candidate: Candidate) -> Features:
    """Of one candidate, on the same scale for every question.

    Among thousands of passages a true answer nearly always shares the question's words and scores well;
    in one short note it often does neither, and likeness of meaning has to tell. `size` blends the two.
    Sharing no word suggests a rewording, where sharing only some suggests a detail that is missing.
    """
    question, source, excerpt = topic.question.text, candidate.source, candidate.excerpt
    said = excerpt.unit.plain if excerpt.unit.kind == "row" else " ".join(candidate.quote.split())
    text = f"{context(source.found.passage)}. {'' if excerpt.lead in said else excerpt.lead} {said}"[
        :READ_CHARS
    ]
    [span] = models.span_finder().find(question, [text])
    asked, offered = models.likeness().embed_passages([question, text])
    likeness = (float(asked @ offered) - _RELATED_COSINE) / _COSINE_SCALE
    reworded = topic.share(source.terms) == 0
    size = min(1.0, math.log(topic.corpus_chunks + 1) / math.log(LARGE_CORPUS))
    margins = [max(-1.0, min(1.0, margin / _MARGIN_SCALE)) for margin in (source.span_margin, span.margin)]
    return {
        "bias": 1.0,
        "size": size,
        "relevance_if_large": candidate.relevance / _LOGIT_SCALE * size,
        "relevance_if_small": candidate.relevance / _LOGIT_SCALE * (1 - size) * (not reworded),
        "likeness_if_small": likeness * (1 - size),
        "reworded_if_small": reworded * (1 - size),
        "likeness_if_reworded": likeness * reworded * (1 - size),
        "span_margin": sum(margins) / len(margins),
        "holds_span": float(candidate.holds_span),
        "is_row": float(excerpt.unit.kind == "row"),
        "worst_lack": worst_lack(models, topic, source, text),
        "lacks_anchor": float(lacks_anchor(topic, source)),
    }


def sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(-value))
