"""Decides whether passages support a claim: it is a copy, or it passes the hard checks and the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import regex

from sourcebook.answers.gate import arithmetic, verbatim
from sourcebook.answers.gate.figures import FigureReview, respell
from sourcebook.answers.gate.passages import Excerpt, Fault, Passage, Sentence
from sourcebook.answers.gate.premise import Premise, build_premise, rank_excerpts
from sourcebook.answers.gate.scoring import Signals, dropped_condition, support
from sourcebook.answers.gate.statements import Statement
from sourcebook.backends.models.registry import Models
from sourcebook.records import ClaimStatus

if TYPE_CHECKING:
    from sourcebook.backends.models.pairs import Reading

CLAIM_CHARS = 1500
CLAIM_FIGURES = 30
# The model's time grows with its input, so it reads more of a passage only when a little left it in doubt.
PREMISE_TOKENS = (100, 220)
SURE_CONTRADICTION = 0.95
THRESHOLD = 0.5
# The model calls much unrelated text a contradiction, so an excerpt counts as one only if it is this alike.
SAME_SUBJECT = 0.4
NAMED_WORDS = 6
_WORD = regex.compile(r"\w[\w'-]*")


@dataclass(frozen=True)
class Case:
    """A statement of a draft, with the passages to judge it by."""

    statement: Statement
    assertion: str
    """What the statement asserts, without its framing."""
    passages: Sequence[Passage]
    antecedent: str = ""
    """An earlier sentence, already found to be supported, that the statement's "it" refers to."""


@dataclass(frozen=True, slots=True)
class Finding:
    status: ClaimStatus
    score: float
    reason: str
    excerpt: Excerpt | None = None
    """What supports or contradicts the claim, or else comes nearest to it."""
    signals: Signals | None = None
    """What the score was computed from, if the entailment model was needed."""


def judge(cases: Sequence[Case], models: Models) -> list[Finding]:
    """Return a finding for each case. The model gets their pairs together, to use all the cores."""
    checked = [_check(case, models) for case in cases]
    findings = {at: one for at, one in enumerate(checked) if isinstance(one, Finding)}
    doubtful = {at: one for at, one in enumerate(checked) if isinstance(one, _Question)}
    read: dict[int, Premise] = {}
    for tokens in PREMISE_TOKENS:
        premises = {at: question.premise(tokens) for at, question in doubtful.items()}
        new = {at: premise for at, premise in premises.items() if premise != read.get(at)}
        if not new:  # A draft of quotations must not even load the model.
            break
        pairs = [doubtful[at].pair(premise) for at, premise in new.items()]
        for at, reading in zip(new, models.entailment().read(pairs), strict=True):
            findings[at] = doubtful[at].weigh(reading)
            if reading.entailment >= THRESHOLD or reading.contradiction >= SURE_CONTRADICTION:
                del doubtful[at]
        read = premises
    return [findings[at] for at in range(len(cases))]


def copy_finding(case: Case) -> Finding | None:
    """Return the finding for a statement that repeats an excerpt, with or without its framing."""
    statement = case.statement
    row = statement.text if statement.kind == "row" else None
    for plain in dict.fromkeys(filter(None, (statement.plain, case.assertion))):
        if excerpt := verbatim.copied_from(plain, row, case.passages):
            return Finding("supported", 1.0, "The passage says this word for word.", excerpt)
    return None


def _check(case: Case, models: Models) -> "Finding | _Question":
    """Settle a case by the checks that need no entailment model, or else prepare it for the model."""
    if case.statement.kind == "code":
        source = verbatim.code_source(case.statement.text, case.statement.lead_in, case.passages)
        if isinstance(source, Fault):
            return Finding("unsupported", 0.0, source.reason)
        return Finding("supported", 1.0, "The passage has this code.", source)
    if fault := verbatim.link_fault(case.statement.text, case.passages):
        return Finding("unsupported", 0.0, fault.reason)
    if copied := copy_finding(case):
        return copied
    claim = Sentence(case.assertion)
    case = replace(case, passages=[passage.for_claim(claim.text) for passage in case.passages])
    if len(claim.text) > CLAIM_CHARS or len(claim.numbers) > CLAIM_FIGURES:
        limits = f"{CLAIM_CHARS:,} characters or {CLAIM_FIGURES} figures"
        return Finding("unsupported", 0.0, f"A sentence of over {limits} must be quoted whole, or split.")
    if not any(passage.excerpts for passage in case.passages):
        return Finding("unsupported", 0.0, "The passage is empty.")
    # This comes before the check of figures, because a true total stands in no passage.
    if computed := arithmetic.computed_check(claim.text, case.passages, models):
        check, row = computed
        return Finding(
            "supported" if check.is_supported else "contradicted",
            float(check.is_supported),
            check.reason,
            row,
        )
    question = _Question(case, claim, models)
    if failure := question.hard_failure():
        return failure
    is_latin = 2 * len(regex.findall(r"\p{Latin}", claim.text)) >= sum(map(str.isalpha, claim.text))
    if not is_latin and not models.entailment().multilingual:
        return Finding(
            "unsupported", 0.0, "The entailment model cannot read this script. Quote whole sentences."
        )
    return question


class _Question:
    """A claim in other words than its passages', with the excerpts that bear on it."""

    def __init__(self, case: Case, claim: Sentence, models: Models) -> None:
        self._claim, self._passages, self._antecedent = claim, case.passages, case.antecedent
        self._topic = Sentence(f"{case.antecedent} {claim.text}")
        self._likeness = rank_excerpts(self._topic, case.passages, models.likeness())
        excerpts = self.premise(PREMISE_TOKENS[-1]).excerpts
        self._best = excerpts[0]
        self._filled = verbatim.filled_placeholders(claim.text, case.passages)
        # The claim with its placeholders put back, so that their values are not taken for wrong names.
        self._unfilled = Sentence(verbatim.replace_words(claim.text, self._filled))
        self._figures = FigureReview(self._unfilled, case.passages, excerpts)
        self._rankings = [
            *arithmetic.trend(claim, self._best),
            *arithmetic.rankings(claim.text, self._best),
        ]
        self._dropped_condition = dropped_condition(claim, self._best)
        self._new_terms = claim.terms.difference(*(passage.terms for passage in case.passages))

    def hard_failure(self) -> Finding | None:
        """Return the finding if a quotation, identifier, figure or negation is plainly wrong."""
        fault = (
            verbatim.quotation_fault(self._unfilled, self._passages)
            or verbatim.identifier_fault(self._unfilled, self._passages)
            or self._figures.fault()
            or verbatim.negation_fault(self._claim, self._best)
        )
        return self._failure(0.0, fault) if fault else None

    def premise(self, tokens: int) -> Premise:
        return build_premise(self._topic, self._likeness, tokens)

    def pair(self, premise: Premise) -> tuple[str, str]:
        """Return the premise and the hypothesis as the model is to read them."""
        values = {placeholder: word for word, placeholder in self._filled.items()}
        given = (
            self._antecedent,
            verbatim.replace_words(premise.text, values),
            *self._figures.workings(premise.excerpts),
            *self._rankings,
        )
        claimed = (self._antecedent, respell(self._claim, premise.excerpts))
        return " ".join(filter(None, given)), " ".join(filter(None, claimed))

    def weigh(self, reading: "Reading") -> Finding:
        """Return the finding, given how the model read the pair."""
        signals = Signals(
            reading,
            likeness=self._likeness[self._best],
            new_words=len(self._new_terms) / max(len(self._claim.terms), 1),
            has_new_figure=bool(self._figures.unexplained),
            drops_condition=bool(self._dropped_condition),
        )
        score = support(signals)
        if score >= THRESHOLD:
            return Finding("supported", score, "The passage supports this.", self._best, signals)
        is_contradicted = reading.contradiction >= THRESHOLD and self._is_on_subject(self._best)
        fault = Fault(self._reason(is_contradicted), self._best if is_contradicted else None)
        return replace(self._failure(score, fault), signals=signals)

    def _reason(self, is_contradicted: bool) -> str:
        """Explain a failure. The model gives no reasons, so this is the likeliest one that can be named."""
        if self._figures.unexplained:
            return self._figures.missing(self._figures.unexplained[0]).reason
        if self._rankings:
            return f"The passage does not say this. By its table, {' '.join(self._rankings)}"
        if self._dropped_condition and not is_contradicted:
            return f'It leaves out the condition "{self._dropped_condition}".'
        if replaced := verbatim.replaced_words(self._claim, self._best):
            return 'The passage has "{1}" where the claim has "{0}".'.format(*replaced)
        if is_contradicted:
            return "The passage says otherwise."
        new = dict.fromkeys(
            one for one in _WORD.findall(self._claim.text) if Sentence(one).terms & self._new_terms
        )
        named = ", ".join(list(new)[:NAMED_WORDS])
        return "The passage does not say this." + (f" It does not mention: {named}." if named else "")

    def _failure(self, score: float, fault: Fault) -> Finding:
        if fault.against and self._is_on_subject(fault.against):
            return Finding("contradicted", score, fault.reason, fault.against)
        return Finding(
            "unsupported", score, fault.reason, self._best if self._is_on_subject(self._best) else None
        )

    def _is_on_subject(self, excerpt: Excerpt) -> bool:
        return self._likeness.get(excerpt, 0) >= SAME_SUBJECT
