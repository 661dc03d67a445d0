"""Gives a draft its verdict: resolves citations, judges each claim, and looks up those that lack a source."""

from collections.abc import Sequence
from dataclasses import replace

from sourcebook.answers.gate.computed import Recompute, recomputed
from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import Evidence, GivenEvidence, Library, Reference
from sourcebook.answers.gate.framing import admits_miss, assertion, is_bare_answer, lead_in
from sourcebook.answers.gate.judging import SAME_SUBJECT, Case, Finding, copy_finding, judge
from sourcebook.answers.gate.passages import Sentence, read_passage
from sourcebook.answers.gate.premise import rank_excerpts
from sourcebook.backends.models.registry import Models
from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.records import Claim, Verdict
from sourcebook.text.limits import check_text
from sourcebook.text.sentences import REFERS_BACK

PASSING = ("supported", "not_a_claim")
DRAFT_CHARS = 20_000
EVIDENCE_CHARS = 500_000
# Each takes the model up to a second or two.
REWORDED_CLAIMS = 250
# Each passage that is looked up for a claim costs a call of the model.
PASSAGES_LOOKED_UP = 2


def verify(
    draft: str,
    models: Models,
    *,
    library: Library | None = None,
    evidence: Sequence[Evidence] | None = None,
    require_citations: bool = True,
    attach_citations: bool = False,
    recompute: Recompute | None = None,
) -> Verdict:
    """Check every claim of a draft. It passes if none fails.

    With `evidence`, `[n]` is its nth item and nothing outside it can be cited; without `require_citations`,
    an uncited claim is checked against all of it. With `attach_citations`, a claim that another passage
    supports passes, and cites that one. Raises `ModelError` if a claim needs a model that cannot run. A
    quotation needs none, and with `recompute` neither does a computed answer that shows its query.
    """
    source = _checked_source(draft, library, evidence)
    parsed = Draft(draft, source)
    default = [] if require_citations else list(evidence or ())
    opened = [_open(parsed, at, default, evidence is not None) for at in range(len(parsed.statements))]
    cases = [case for case, _ in opened]
    reworded = sum(1 for case in cases if case.assertion and not copy_finding(case))
    if reworded > REWORDED_CLAIMS:
        raise TooLargeError(
            f"The draft has {reworded:,} claims that are not quotations; the limit is {REWORDED_CLAIMS}. "
            "Check it in parts."
        )
    settled = {at: claim for at, (_, claim) in enumerate(opened) if claim}
    for at, answer in recomputed(cases, recompute) if recompute else ():
        if at not in settled or settled[at].status == "uncited":
            claim = _claim(cases[at], Finding("supported", 1.0, "The query was run again, and gives this."))
            citations = list(dict.fromkeys(hit.citation for hit in answer.citations))
            settled[at] = replace(claim, citations=citations, quote=answer.citations[0].quote)
    claims = _judged(cases, settled, models)
    claims = _looked_up(claims, cases, source, models, attaches=attach_citations)
    if not any(claim.status == "supported" for claim in claims) and not any(
        map(admits_miss, parsed.statements)
    ):
        claims = [_bare_answer(claim) if is_bare_answer(claim.text) else claim for claim in claims]
    for entry in parsed.broken_entries():
        names = [reference.text for reference in entry.references]
        reason = _unresolved(entry.references[0], evidence is not None)
        line = draft[entry.start : entry.end]
        claims.append(Claim(line, "bad_citation", 0.0, names, None, reason, None, entry.start, entry.end))
    return Verdict(all(claim.status in PASSING for claim in claims), claims)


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


def _open(draft: Draft, at: int, default: list[Evidence], given: bool) -> tuple[Case, Claim | None]:
    """Return a statement with its passages, and its outcome if that is known without judging it."""
    statement = draft.statements[at]
    asserted = assertion(statement)
    if asserted and (opening := lead_in(statement)):
        # A fragment asserts what it says together with its lead-in, even if it is itself a copy.
        asserted = f"{opening} {asserted}"
        statement = replace(statement, plain=asserted)
    cited = {one: draft.passages(one, asserted or statement.plain) for one in draft.references(statement)}
    found = (
        dict.fromkeys(passage for passages in cited.values() for passage in passages) if cited else default
    )
    case = Case(statement, asserted, [read_passage(passage) for passage in found])
    broken = [reference for reference, passages in cited.items() if not passages]
    if broken and (asserted or statement.own):
        claim = _claim(case, Finding("bad_citation", 0.0, _unresolved(broken[0], given)))
        return case, replace(claim, citations=[*claim.citations, *(reference.text for reference in broken)])
    if asserted and any(statement.plain == passage.date_line for passage in found):
        return case, _claim(case, Finding("not_a_claim", 1.0, "It gives the cited document's date."))
    if not asserted:
        reason = "It says what could not be found." if admits_miss(statement) else "It states no fact."
        return case, _claim(case, copy_finding(case) or Finding("not_a_claim", 1.0, reason))
    return case, None if found else _claim(case, Finding("uncited", 0.0, "It cites no passage."))


def _judged(cases: list[Case], settled: dict[int, Claim], models: Models) -> list[Claim]:
    """Judge the cases that are not settled. One that says "it" waits for the sentence that it refers to."""
    claims = dict(settled)
    antecedents: dict[int, int] = {}
    for at in range(1, len(cases)):
        if cases[at - 1].statement.kind in ("sentence", "item") and REFERS_BACK.match(cases[at].assertion):
            antecedents[at] = antecedents.get(at - 1, at - 1)

    def in_context(at: int) -> Case:
        # The model takes the antecedent as true, so one that failed must not be given to it.
        if at in antecedents and claims[antecedents[at]].status == "supported":
            return replace(cases[at], antecedent=cases[antecedents[at]].assertion)
        return cases[at]

    for refers_back in (False, True):
        turn = [at for at in range(len(cases)) if at not in claims and (at in antecedents) == refers_back]
        findings = judge([in_context(at) for at in turn], models)
        claims |= {at: _claim(cases[at], finding) for at, finding in zip(turn, findings, strict=True)}
    return [claims[at] for at in range(len(cases))]


def _looked_up(
    claims: list[Claim], cases: list[Case], library: Library, models: Models, *, attaches: bool
) -> list[Claim]:
    """Name the passage that supports a claim whose citation is missing or wrong, or that contradicts it.

    Unless it `attaches` that passage, the claim stays failed, and one that its own citation contradicts is
    not looked up.
    """
    results = list(claims)
    untried = {
        # Beside a citation that points nowhere, the others have not been tried yet.
        at: _other_passages(
            replace(case, passages=[]) if attaches and claim.status == "bad_citation" else case,
            library,
            models,
        )
        for at, (claim, case) in enumerate(zip(claims, cases, strict=True))
        if claim.status not in PASSING and (attaches or claim.status != "contradicted") and case.assertion
    }
    while tries := {at: others.pop(0) for at, others in untried.items() if others}:
        for (at, case), finding in zip(tries.items(), judge(list(tries.values()), models), strict=True):
            claim, citation = claims[at], case.passages[0].evidence.citation
            quote = finding.excerpt.quote if finding.excerpt else None
            if finding.status == "supported" and attaches:
                results[at] = _claim(case, finding)
                del untried[at]
            elif finding.status == "supported":
                reason = f"{claim.reason} It is supported by [{citation}]."
                quote = quote if claim.status == "uncited" else claim.quote
                results[at] = replace(claim, supported_by=citation, quote=quote, reason=reason)
                del untried[at]
            elif finding.status == "contradicted" and claim.status == "uncited":
                reason = f"{claim.reason} It is contradicted by [{citation}]. {finding.reason}"
                results[at] = replace(claim, citations=[citation], quote=quote, reason=reason)
                if not attaches:
                    del untried[at]
    return results


def _other_passages(case: Case, library: Library, models: Models) -> list[Case]:
    """Return the case with each of the passages on its subject that it does not cite, the likeliest first."""
    cited = {passage.evidence.citation for passage in case.passages}
    others = [read_passage(one) for one in library.related(case.assertion) if one.citation not in cited]
    likeness = rank_excerpts(Sentence(case.assertion), others, models.likeness()) if others else {}
    on_subject = dict.fromkeys(one.passage for one in likeness if likeness[one] >= SAME_SUBJECT)
    return [replace(case, passages=[passage]) for passage in on_subject][:PASSAGES_LOOKED_UP]


def _unresolved(reference: Reference, given: bool) -> str:
    if given:
        return f"[{reference.text}] is not among the passages given."
    if reference.number is not None:
        return f"[{reference.text}] is not in a source list at the end of the draft."
    if reference.digest:
        return f"The passage [{reference.text}] has changed or is gone. `sourcebook resolve` says which."
    return f"[{reference.text}] is not in the documents."


def _bare_answer(claim: Claim) -> Claim:
    return replace(claim, status="unsupported", score=0.0, reason="No supported sentence backs this answer.")


def _claim(case: Case, finding: Finding) -> Claim:
    """Return the claim as callers see it. The passage that holds its quote is its first citation."""
    statement, excerpt = case.statement, finding.excerpt
    passages = [
        *([excerpt.passage] if excerpt else []),
        *(case.passages if finding.status != "not_a_claim" else []),
    ]
    return Claim(
        statement.text,
        finding.status,
        round(finding.score, 4),
        citations=list(dict.fromkeys(passage.evidence.citation for passage in passages)),
        quote=excerpt.quote if excerpt else None,
        reason=finding.reason,
        start=statement.start,
        end=statement.end,
    )
