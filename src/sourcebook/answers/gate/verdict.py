"""From a draft to its verdict: resolves citations, judges each claim, and re-points those that fail."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import Evidence, GivenEvidence, Library, Reference
from sourcebook.answers.gate.framing import assertion
from sourcebook.answers.gate.judging import Case, Finding, copy_finding, judge
from sourcebook.answers.gate.reading import Reading, read_passage
from sourcebook.answers.gate.selection import roots
from sourcebook.answers.gate.statements import Statement
from sourcebook.backends.models.registry import Models
from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.records import Claim, Verdict
from sourcebook.text.limits import check_text

if TYPE_CHECKING:
    from sourcebook.backends.models.pairs import Entailment

PASSING = ("supported", "not_a_claim")
DRAFT_CHARS = 20_000
EVIDENCE_CHARS = 500_000
OTHER_PASSAGES = 2
# Another passage is worth a model call only if it has this share of the claim's words.
LEAST_OVERLAP = 0.5


def verify(
    draft: str,
    models: Models,
    *,
    library: Library | None = None,
    evidence: Sequence[Evidence] | None = None,
    require_citations: bool = True,
) -> Verdict:
    """Check every claim of a draft. It passes if none fails, and it supports something or admits a miss.

    With `evidence`, `[n]` is its nth item and nothing outside it can be cited; without `require_citations`,
    an uncited claim is checked against all of it. Raises `ModelError` if the entailment model cannot run.
    """
    source = _checked_source(draft, library, evidence)
    model = models.entailment()
    parsed = Draft(draft, source)
    uncited = [] if require_citations else list(evidence or ())
    opened = [_open(parsed, statement, uncited, evidence is not None) for statement in parsed.statements]
    findings = iter(judge([case for case, claim in opened if claim is None], model))
    claims = [claim or _claim(case, next(findings)) for case, claim in opened]
    claims = _repointed(claims, [case for case, _ in opened], source, model)
    for entry in parsed.broken_entries():
        names = [reference.text for reference in entry.references]
        reason = _unresolved(entry.references[0], evidence is not None)
        line = draft[entry.start : entry.end]
        claims.append(Claim(line, "bad_citation", 0.0, names, None, reason, None, entry.start, entry.end))
    admits = any(assertion(statement)[1] for statement in parsed.statements)
    says_something = admits or any(claim.status == "supported" for claim in claims)
    return Verdict(says_something and all(claim.status in PASSING for claim in claims), claims)


def _checked_source(draft: str, library: Library | None, evidence: Sequence[Evidence] | None) -> Library:
    if not check_text("The draft", draft, DRAFT_CHARS).strip():
        raise InvalidArgumentError("The draft is empty. Give the text to check.")
    if evidence is not None:
        size = sum(len(item.text) for item in evidence)
        if size > EVIDENCE_CHARS:
            raise TooLargeError(
                f"The evidence has {size:,} characters; the limit is {EVIDENCE_CHARS:,}. "
                "Add it to a store and cite it there."
            )
        return GivenEvidence(evidence)
    if library is None:
        raise InvalidArgumentError("A draft needs `evidence` or a `library` to be checked against.")
    return library


def _open(
    draft: Draft, statement: Statement, uncited: list[Evidence], given: bool
) -> tuple[Case, Claim | None]:
    """A statement with its passages, and its outcome if that is known without judging it."""
    asserted, admits = assertion(statement)
    cited = {one: draft.passages(one, asserted or statement.plain) for one in draft.references(statement)}
    found = (
        dict.fromkeys(passage for passages in cited.values() for passage in passages) if cited else uncited
    )
    case = Case(statement, asserted, [read_passage(passage) for passage in found])
    broken = [reference for reference, passages in cited.items() if not passages]
    if broken and (asserted or statement.own):
        claim = _claim(case, Finding("bad_citation", 0.0, _unresolved(broken[0], given)))
        return case, replace(claim, citations=[*claim.citations, *(reference.text for reference in broken)])
    if not asserted:
        reason = "It says what could not be found." if admits else "It states no fact."
        return case, _claim(case, copy_finding(case) or Finding("not_a_claim", 1.0, reason))
    return case, None if found else _claim(case, Finding("uncited", 0.0, "It cites no passage."))


def _unresolved(reference: Reference, given: bool) -> str:
    if given:
        return f"[{reference.text}] is not among the passages given."
    if reference.number is not None:
        return f"[{reference.text}] is not in a source list at the end of the draft."
    if reference.digest:
        return f"The passage [{reference.text}] has changed or is gone. `sourcebook resolve` says which."
    return f"[{reference.text}] is not in the documents."


def _claim(case: Case, finding: Finding) -> Claim:
    """The passage that holds the quote comes first among the citations."""
    statement, fact = case.statement, finding.fact
    passages = [
        *([fact.passage] if fact else []),
        *(case.passages if finding.status != "not_a_claim" else []),
    ]
    citations = list(dict.fromkeys(passage.evidence.citation for passage in passages))
    quote = fact.quote if fact else None
    score = round(finding.score, 4)
    return Claim(
        statement.text,
        finding.status,
        score,
        citations,
        quote,
        finding.reason,
        None,
        statement.start,
        statement.end,
    )


def _repointed(claims: list[Claim], cases: list[Case], library: Library, model: "Entailment") -> list[Claim]:
    """Failed claims stay failed, but name a passage that does support them."""
    tries = [
        (at, case._replace(passages=[read_passage(other)]))
        for at, (claim, case) in enumerate(zip(claims, cases, strict=True))
        if claim.status not in PASSING and case.assertion
        for other in _other_passages(case, library)
    ]
    result = list(claims)
    for (at, case), finding in zip(tries, judge([case for _, case in tries], model), strict=True):
        if finding.status == "supported" and result[at].supported_by is None:
            citation = case.passages[0].evidence.citation
            reason = f"{result[at].reason} It is supported by [{citation}]."
            result[at] = replace(result[at], supported_by=citation, reason=reason)
    return result


def _other_passages(case: Case, library: Library) -> list[Evidence]:
    wanted = roots(Reading(case.assertion).terms)
    tried = {passage.evidence.citation for passage in case.passages}
    others = (other for other in library.related(case.assertion) if other.citation not in tried)
    overlap = {other: len(wanted & roots(read_passage(other).terms)) for other in others}
    likely = [other for other, count in overlap.items() if count >= max(1, LEAST_OVERLAP * len(wanted))]
    return sorted(likely, key=lambda other: -overlap[other])[:OTHER_PASSAGES]
