"""Puts a claim to the tables of its passages, of which a stored passage often holds only a part."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from sourcebook.answers.gate.passages import Excerpt, Passage
from sourcebook.answers.tables.claims import ClaimCheck, check_claim, ranking_facts
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.extraction import PassageText, extract_tables
from sourcebook.answers.tables.routing import prose_states_it
from sourcebook.answers.tables.similarity import similarity_of
from sourcebook.backends.models.registry import Models


def computed_check(
    claim: str, passages: Sequence[Passage], models: Models
) -> tuple[ClaimCheck, Excerpt] | None:
    """Return what a table makes of the claim, with a cited row that took part. Support goes first."""
    with_rows = [passage for passage in passages if any(one.cells for one in passage.excerpts)]
    if not with_rows or prose_states_it(claim, (one.evidence.text for one in passages), needs_figure=False):
        return None
    tables = {table: passage for passage in reversed(with_rows) for table in _whole_tables(passage)}
    checks = (
        (check_claim(claim, table, similarity_of(models)), passage) for table, passage in tables.items()
    )
    found = [(check, _row_of(check, passage)) for check, passage in checks if check]
    return max(found, key=lambda pair: pair[0].is_supported, default=None)


def rankings(claim: str, row: Excerpt) -> Iterator[str]:
    """If a claim ranks the rows of the table that this row is in, say how they do rank."""
    for table in (_whole_tables(row.passage) or _tables_in(row.passage)) if row.cells else ():
        if any(one.text == row.unit.text for one in table.written.rows):
            yield from ranking_facts(claim, table)


def _whole_tables(passage: Passage) -> list[DataTable]:
    """Return none for a hit whose document is not at hand, since its table may go on."""
    stored = passage.evidence.stored_tables
    return stored() if stored else _tables_in(passage)


@lru_cache(maxsize=16)
def _tables_in(passage: Passage) -> list[DataTable]:
    return [
        DataTable(table) for table in extract_tables([PassageText(passage.evidence.text)]) if table.header
    ]


def _row_of(check: ClaimCheck, passage: Passage) -> Excerpt:
    rows = {one.unit.text: one for one in passage.excerpts if one.cells}
    return next((rows[text] for text in check.rows if text in rows), next(iter(rows.values())))
