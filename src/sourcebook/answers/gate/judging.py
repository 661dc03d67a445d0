"""Decides whether passages support a claim: copied, or else past the hard checks and then entailed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import regex

from sourcebook.answers.gate import figures, negation, ranks, scoring, tables, verbatim, wording
from sourcebook.answers.gate.alignment import overlap
from sourcebook.answers.gate.reading import Fact, Fault, Passage, Reading, Token
from sourcebook.answers.gate.selection import Selection, select
from sourcebook.answers.gate.statements import Statement
from sourcebook.records import ClaimStatus

if TYPE_CHECKING:
    from sourcebook.backends.models.pairs import Entailment

CONTRADICTION = 0.5
# A model calls any unrelated text a contradiction, so only a passage on the claim's subject can be one.
ON_SUBJECT = 0.5
# A shared figure alone rules out a contradiction, which the weights reward, and makes entailment look likely.
CLEAR_ENTAILMENT = 0.85
NAMED_WORDS = 6
CLAIM_CHARS = 1500
CLAIM_FIGURES = 30


class Case(NamedTuple):
    statement: Statement
    assertion: str
    passages: Sequence[Passage]


@dataclass(frozen=True, slots=True)
class Finding:
    status: ClaimStatus
    score: float
    reason: str
    fact: Fact | None = None
    """The unit of evidence that supports or contradicts the claim."""
    features: Mapping[str, float] = field(default_factory=dict)
    """What the score was computed from; empty when a hard check decided."""


class _Open(NamedTuple):
    """A claim that only the model can settle."""

    claim: Reading
    passages: Sequence[Passage]
    selection: Selection

    @property
    def pairs(self) -> list[tuple[str, str]]:
        premises = dict.fromkeys((self.selection.narrow, self.selection.wide))
        return [(premise, self.claim.written) for premise in premises]


def judge(cases: Sequence[Case], model: "Entailment") -> list[Finding]:
    """A finding a case. The model is called once for all of them, so that they share the cores."""
    checked = [_check(case, model.multilingual) for case in cases]
    pairs = list(dict.fromkeys(pair for one in checked if isinstance(one, _Open) for pair in one.pairs))
    judged = dict(zip(pairs, model.judge(pairs).tolist(), strict=True))
    return [
        _weigh(one, [judged[pair] for pair in one.pairs]) if isinstance(one, _Open) else one
        for one in checked
    ]


def copy_finding(case: Case) -> Finding | None:
    statement = case.statement
    for plain in dict.fromkeys(filter(None, (statement.plain, case.assertion))):
        if fact := verbatim.copied_from(replace(statement, plain=plain), case.passages):
            return Finding("supported", 1.0, "The passage says this word for word.", fact)
    return None


def _check(case: Case, multilingual: bool) -> Finding | _Open:
    passages = case.passages
    if case.statement.kind == "code":
        source = verbatim.code_source(case.statement.text, passages)
        if isinstance(source, Fault):
            return Finding("unsupported", 0.0, source.reason)
        return Finding("supported", 1.0, "The passage has this code word for word.", source)
    if copied := copy_finding(case):
        return copied
    claim = Reading(case.assertion)
    if len(claim.text) > CLAIM_CHARS or len(claim.numbers) > CLAIM_FIGURES:
        limits = f"{CLAIM_CHARS:,} characters or {CLAIM_FIGURES} figures"
        return Finding("unsupported", 0.0, f"A sentence of over {limits} must be quoted whole, or split.")
    selection = select(claim, passages)
    if selection is None:
        return Finding("unsupported", 0.0, "The passage is empty.")
    if fault := _first_fault(case.assertion, claim, passages, selection.facts):
        disputes = fault.against is not None and overlap(claim, selection.facts) >= ON_SUBJECT
        status: ClaimStatus = "contradicted" if disputes else "unsupported"
        return Finding(status, 0.0, fault.reason, fault.against if disputes else None)
    if not multilingual and len(regex.findall(r"\p{Latin}", claim.text)) * 2 < sum(
        map(str.isalpha, claim.text)
    ):
        return Finding(
            "unsupported", 0.0, "The entailment model cannot read this script. Quote whole sentences."
        )
    return _Open(figures.respelled(claim, selection.facts), passages, selection)


def _first_fault(text: str, claim: Reading, passages: Sequence[Passage], facts: list[Fact]) -> Fault | None:
    return (
        verbatim.inline_code_fault(text, passages)
        or verbatim.quotation_fault(claim, passages)
        or figures.missing_figure(claim, passages, facts)
        or verbatim.identifier_fault(claim, passages)
        or tables.table_fault(claim, passages, facts)
        or ranks.rank_fault(claim, passages, facts)
        or figures.misplaced_figure(claim, passages, facts)
        or figures.trend_fault(claim, facts)
        or negation.negation_fault(claim, facts)
        or wording.obligation_fault(claim, facts)
        or wording.swap_fault(claim, passages, facts)
        or wording.opposite_fault(claim, facts)
    )


def _weigh(case: _Open, judged: list[list[float]]) -> Finding:
    claim, passages, selection = case
    values = scoring.features(claim, passages, selection, judged)
    score = scoring.probability(values)
    best, entailed = selection.facts[0], max(row[0] for row in judged)
    if min(row[2] for row in judged) >= CONTRADICTION:
        # However many words match, what the model reads as a contradiction never passes.
        score = min(score, entailed)
        if overlap(claim, selection.facts) >= ON_SUBJECT:
            return Finding("contradicted", score, "The passage says otherwise.", best, values)
    lacking = scoring.novel_words(claim, passages)
    if entailed < CLEAR_ENTAILMENT and _rests_on_figure(claim, lacking):
        score = min(score, scoring.THRESHOLD * entailed)
    if score >= scoring.THRESHOLD:
        return Finding("supported", score, "The passage supports this.", best, values)
    novel = dict.fromkeys(token.text for token in lacking)
    detail = f" It does not mention: {', '.join(list(novel)[:NAMED_WORDS])}." if novel else ""
    return Finding("unsupported", score, f"The passage does not say this.{detail}", None, values)


def _rests_on_figure(claim: Reading, lacking: Sequence[Token]) -> bool:
    """Whether it states an amount, and most of its other words are among those that the passages lack."""
    words = [
        token
        for token in claim.tokens
        if token.terms
        and not any(one.start < token.end and token.start < one.end for one in claim.quantities)
    ]
    has_amount = any(not one.is_year for one in claim.quantities)
    return has_amount and 2 * sum(token in lacking for token in words) > len(words)
