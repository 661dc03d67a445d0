"""The one judgement of whether a passage answers a question, at two levels of strictness.

- *Related*: the reranker and the embedders find that it bears on the question. This is quick and lenient.
  It sets `low_confidence`, and picks the passages that agents and context packs are given.
- *Answers*: the entailment model also reads the passage's excerpts. This decides the status of an answer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from sourcebook.answers.question import Question
from sourcebook.answers.relevance.candidates import READ_CHARS, Candidate, gather_candidates
from sourcebook.answers.relevance.weights import ENGLISH, MULTILINGUAL, Weights
from sourcebook.backends.models.registry import Models
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerStatus
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.ranking import Found, Ranking
from sourcebook.search.reranking import model_texts, with_relevance
from sourcebook.text.languages import is_foreign

HYPOTHESIS = "This text answers the question: {}"
READ_FIRST, READ_AT_MOST = 2, 4
"""The later passages are read only if the first do not answer."""
RIVAL_SLACK = 1.0
"""One more passage is read in any case if it trails the best by at most this many logits."""
GREATEST_LEAD, LONE_LEAD = 3.0, 0.5
"""The only passage that there is gets an ordinary lead."""
POSSIBLE_FROM, FIRM_FROM = 0.25, 0.85
"""Between these confidences it is a close call, which a chat model's opinion can tip."""
ASSESSED = 50
"""Hits further down a page are flagged unread."""
OFF_TOPIC_BELOW = 0.15
"""A passage whose cosine with the question is lower is about something else altogether."""
LOGIT_SHARE = 0.03
"""What one of the reranker's logits is worth in relatedness, beside the cosine."""
COSINE_FLOOR = 0.3
"""Stands in for the related level where the user has turned the reranker off."""
NO_GROUND_TO_DENY = {"relevance": 0.0, "behind_first": 0.0, "lead": 0.0, "lacks_name": 0.0}
"""A low rank or an absent word makes an answer less likely, but does not show that there is none."""
_LEAST_PROBABILITY = 1e-6

Features = dict[str, float]


class _Reader(Protocol):
    multilingual: bool


@dataclass(frozen=True, slots=True)
class Judgement:
    candidate: Candidate
    features: Features
    weights: Weights
    cosine: float

    @property
    def confidence(self) -> float:
        """The probability that the candidate answers the question."""
        return probability(self.weights.features, self.features)

    @property
    def odds(self) -> float:
        return self.confidence / max(1 - self.confidence, _LEAST_PROBABILITY)

    @property
    def answers(self) -> bool:
        return self.confidence >= self.weights.answered_from

    @property
    def is_ruled_out(self) -> bool:
        """Whether the models are sure that it does not answer."""
        covered = probability(self.weights.features, self.features | NO_GROUND_TO_DENY)
        return covered < self.weights.not_covered_below or self.cosine < OFF_TOPIC_BELOW


def judge(engine: Engine, question: Question, found: list[Found]) -> list[Judgement]:
    """Judge as many of the ranked passages as it takes, and return them with the likeliest first."""
    judgements = read(engine, question, found[:READ_FIRST], found)
    further = found[READ_FIRST:READ_AT_MOST]
    if any(judgement.answers for judgement in judgements):
        further = _rival(found[:READ_FIRST], further)
    judgements += read(engine, question, further, found)
    primary = [judgement for judgement in judgements if not judgement.candidate.is_secondary]
    if any(judgement.answers for judgement in primary):
        judgements = primary
    return sorted(judgements, key=lambda judgement: -judgement.confidence)


def read(engine: Engine, question: Question, chosen: list[Found], ranked: list[Found]) -> list[Judgement]:
    """Have the models read the `chosen` passages, which are among the `ranked` ones."""
    if not chosen:
        return []
    models = engine.models
    gathered = gather_candidates(engine, question, chosen)
    hypothesis = HYPOTHESIS.format(question.text[:READ_CHARS])
    readings = models.entailment().read([(candidate.text, hypothesis) for candidate in gathered])
    cosines = _best_cosines(models, question.text, [candidate.found for candidate in gathered])
    return [
        Judgement(
            candidate,
            {
                "bias": 1.0,
                "over_contradiction": _log_ratio(reading.entailment, reading.contradiction),
                "over_neutral": _log_ratio(reading.entailment, reading.neutral),
                "relevance": candidate.found.relevance or 0.0,
                "behind_first": ranked[0].score - candidate.found.score,
                "lead": _lead(candidate.found, ranked),
                "lacks_name": float(candidate.lacks_name),
            },
            _weights(models.entailment()),
            cosine,
        )
        for candidate, reading, cosine in zip(gathered, readings, cosines, strict=True)
    ]


def status_of(models: Models, question: Question, judgements: list[Judgement]) -> AnswerStatus:
    """`not_covered` needs every passage to be ruled out, by models that know its language."""
    if any(judgement.answers for judgement in judgements):
        return "answered"
    if not judgements:
        return "not_covered"
    texts = [question.text, *(judgement.candidate.text for judgement in judgements)]
    is_sure = all(judgement.is_ruled_out for judgement in judgements) and _can_read(
        texts, models.entailment(), models.likeness()
    )
    return "not_covered" if is_sure else "uncertain"


def is_firm(answer: Answer) -> bool:
    return answer.status == "answered" and all(part.confidence >= FIRM_FROM for part in answer.parts)


def relatedness(models: Models, query: str, found: list[Found]) -> list[float]:
    """Score how far each of these reranked passages bears on the query."""
    logits = (item.relevance or 0.0 for item in found)
    return list(map(_relatedness, _best_cosines(models, query, found), logits))


def _relatedness(cosine: float, logit: float) -> float:
    """A reranker that says yes by itself is believed."""
    return 1.0 + logit if logit > 0 else cosine + LOGIT_SHARE * logit


def related_texts(models: Models, query: str, texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that bear on the query, best first."""
    short = [text[:READ_CHARS] for text in texts]
    logits = models.reranker().score(query, short).tolist()
    scores = list(map(_relatedness, _cosines(models, query, short), logits))
    related = (at for at, score in enumerate(scores) if score >= _weights(models.reranker()).related_from)
    return sorted(related, key=lambda at: -scores[at])


def assess(engine: Engine, ranking: Ranking) -> tuple[Ranking, list[bool]]:
    """Return the ranking with a logit for each of its first passages, and whether each passage is related."""
    related: list[bool] = []
    try:
        if ranking.found and not ranking.model_failed:
            head = with_relevance(engine.models, ranking.text, ranking.found[:ASSESSED])
            ranking = replace(ranking, found=head + ranking.found[ASSESSED:])
            scores = relatedness(engine.models, ranking.text, head)
            related = [_is_related(engine, ranking, *pair) for pair in zip(head, scores, strict=True)]
    except ModelError as error:
        ranking = replace(ranking, gaps=[*ranking.gaps, model_gap("The hits were not judged.", error)])
    return ranking, related + [False] * (len(ranking.found) - len(related))


def _is_related(engine: Engine, ranking: Ranking, found: Found, score: float) -> bool:
    """In a language that the models do not know, a match by keyword or by the user's embedder is trusted."""
    models, chunk = engine.models, found.passage.chunk
    if chunk.is_contents or score >= _weights(models.reranker()).related_from:
        return not chunk.is_contents
    has_match = not models.has_default_embedder or bool(engine.hit(found, ranking.query).matched_terms)
    return has_match and not _can_read([ranking.text, chunk.text], models.reranker(), models.likeness())


def _best_cosines(models: Models, query: str, found: list[Found]) -> list[float]:
    """Either embedder may see a likeness that the other misses."""
    cosines = _cosines(models, query, model_texts(found))
    return [max(cosine, item.cosine or cosine) for cosine, item in zip(cosines, found, strict=True)]


def _cosines(models: Models, query: str, texts: Sequence[str]) -> list[float]:
    vectors = models.likeness().embed_passages(texts) @ models.likeness().embed_query(query)
    return [float(cosine) for cosine in vectors]


def _lead(found: Found, ranked: list[Found]) -> float:
    """Return how far a passage is ahead of every other. One that stands out is more often the answer."""
    others = [other.score for other in ranked if other is not found]
    return min(max(found.score - max(others), 0.0), GREATEST_LEAD) if others else LONE_LEAD


def _rival(read_already: list[Found], others: list[Found]) -> list[Found]:
    """Return the most relevant of the other passages, if it is close enough to answer better or disagree."""
    floor = max(found.relevance or 0.0 for found in read_already) - RIVAL_SLACK
    close = [found for found in others if found.relevance is not None and found.relevance >= floor]
    return sorted(close, key=lambda found: -(found.relevance or 0.0))[:1]


def _can_read(texts: Sequence[str], *readers: _Reader) -> bool:
    return all(reader.multilingual for reader in readers) or not any(map(is_foreign, texts))


def _weights(reader: _Reader) -> Weights:
    return MULTILINGUAL if reader.multilingual else ENGLISH


def probability(weights: Features, features: Features) -> float:
    return 1 / (1 + math.exp(-sum(weight * features[name] for name, weight in weights.items())))


def _log_ratio(one: float, other: float) -> float:
    return math.log(max(one, _LEAST_PROBABILITY) / max(other, _LEAST_PROBABILITY))
