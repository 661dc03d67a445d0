"""Finds the statements of a draft that repeat a computed answer, which no passage holds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import Evidence, GivenEvidence
from sourcebook.answers.gate.judging import Case
from sourcebook.answers.gate.passages import normalise
from sourcebook.answers.tables.presentation import COMPUTED_FROM
from sourcebook.records import Answer

Recompute = Callable[[str], Answer | None]
"""Returns the answer that a block of SQL gives."""

MAX_QUERIES = 10


def recomputed(cases: Sequence[Case], recompute: Recompute) -> Iterator[tuple[int, Answer]]:
    """Yield the index of each statement that stands where it does in the answer to a query beside it.

    The query's own statement must cite a row that takes part.
    """
    queries = (
        at
        for at, (before, case) in enumerate(pairwise(cases), 1)
        if case.passages
        and case.statement.kind == "code"
        and before.statement.plain.startswith(COMPUTED_FROM)
    )
    for at in islice(queries, MAX_QUERIES):
        answer = recompute(cases[at].statement.text)
        cited = {passage.evidence.citation for passage in cases[at].passages}
        if not answer or cited.isdisjoint(hit.citation for hit in answer.citations):
            continue
        expected = Draft(
            answer.text, GivenEvidence(list(map(Evidence.from_hit, answer.citations)))
        ).statements
        start = at - next(place for place, one in enumerate(expected) if one.kind == "code")
        same = [
            place
            for place, one in enumerate(expected, start)
            if 0 <= place < len(cases) and normalise(one.plain) == normalise(cases[place].statement.plain)
        ]
        if at in same:
            is_headed = start > 0 and _is_its_question(cases[start - 1].statement.plain, answer)
            yield from ((place, answer) for place in [start - 1] * is_headed + same)


def _is_its_question(statement: str, answer: Answer) -> bool:
    """In an answer to several questions, each stands above its part in quotation marks."""
    asked = statement.removeprefix("“").removesuffix("”")
    return statement == f"“{asked}”" and f"```sql\n-- {asked}" in answer.text
