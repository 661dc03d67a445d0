"""Removes the failed claims from a chat model's draft, and recognises a draft that only admits a miss."""

import regex

from sourcebook.answers.gate.framing import admits_miss, assertion
from sourcebook.answers.gate.markers import find_markers
from sourcebook.answers.gate.statements import split_statements
from sourcebook.answers.gate.verdict import DRAFT_CHARS, PASSING
from sourcebook.records import Claim, Verdict

_INTRODUCES = regex.compile(r"(?s)#.*|.*:\**|\|.*\n.*|\*\*.*\*\*")
_CUT = "\0"


def is_honest_miss(draft: str) -> bool:
    """Whether a draft says that it found no answer, and asserts nothing else. Needs no model."""
    if len(draft) > DRAFT_CHARS:
        return False
    statements = split_statements(draft, find_markers(draft, lambda _: False))
    return any(map(admits_miss, statements)) and not any(map(assertion, statements))


def prune(draft: str, verdict: Verdict) -> str:
    """Return the draft without its failed claims, or "" if no supported claim is left.

    A lead-in, heading or table header goes when all that it introduced has gone. A marker that closed a
    dropped claim moves to the claim before it, if that one relied on it.
    """
    claims = verdict.claims
    if not any(claim.status == "supported" for claim in claims):
        return ""
    dropped = [claim.status not in PASSING for claim in claims]
    for at in reversed(range(len(claims))):
        dropped[at] = dropped[at] or _is_orphaned(claims, dropped, at)
    pieces, end = [], 0
    for at, claim in enumerate(claims):
        pieces += [draft[end : claim.start], _CUT if dropped[at] else draft[claim.start : claim.end]]
        if not dropped[at]:
            pieces.append(_rescued_markers(draft, claims, dropped, at))
        end = claim.end
    return _closed_up("".join([*pieces, draft[end:]]))


def _is_orphaned(claims: list[Claim], dropped: list[bool], at: int) -> bool:
    if claims[at].status != "not_a_claim" or not _INTRODUCES.fullmatch(claims[at].text):
        return False
    ends = (other for other in range(at + 2, len(claims)) if claims[other].status == "not_a_claim")
    stop = next(ends, len(claims))
    return at + 1 < stop and all(dropped[at + 1 : stop])


def _rescued_markers(draft: str, claims: list[Claim], dropped: list[bool], at: int) -> str:
    if claims[at].status != "supported" or _markers(draft, claims[at]):
        return ""
    for other in range(at + 1, len(claims)):
        if not dropped[other]:
            break
        if (markers := _markers(draft, claims[other])) and set(claims[at].citations) <= set(
            claims[other].citations
        ):
            return f" {markers}"
    return ""


def _markers(draft: str, claim: Claim) -> str:
    text = draft[claim.start : claim.end]
    return "".join(text[marker.start : marker.end] for marker in find_markers(text, lambda _: False))


def _closed_up(text: str) -> str:
    """Remove each cut with the white space around it, and leave all other white space as it is."""
    text = regex.sub(rf"(?m)^[ \t>]*(?:{_CUT}[ \t\r]*)+(?:\n|\Z)", _CUT, text)
    text = regex.sub(rf"\n\n{_CUT}[{_CUT}\n]*", "\n\n", text)
    return regex.sub(rf"(?m)[ ]*(?:{_CUT}[ ]*)+$|(?<=^|\n){_CUT}+(?=[ ]+[-*\d])|{_CUT}[ ]?", "", text).strip()
