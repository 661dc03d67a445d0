"""Writes a computed result as an answer: the value, the query that made it, and citations to its rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sourcebook.answers.extractive.quotations import quotations, quoting_hit
from sourcebook.answers.relevance.candidates import Piece
from sourcebook.answers.relevance.excerpts import excerpts
from sourcebook.answers.tables.excerpts import Excerpt
from sourcebook.answers.tables.questions.queries import Result
from sourcebook.answers.tables.stated_rows import StatedRow
from sourcebook.answers.tables.stored_table import StoredTable
from sourcebook.backends.store.corpus import Corpus
from sourcebook.records import Answer, CellValue, Hit
from sourcebook.search.hits import hit_of
from sourcebook.text.cells import is_currency
from sourcebook.text.tables import markdown_header, markdown_row

COMPUTED_FROM = "Computed from"
MAX_CITATIONS = 40
"""Each quotes one run of neighbouring rows."""
MAX_SHOWN_ROWS = 25
MAX_QUOTED_ROWS = 5


class UsedRows(NamedTuple):
    table: StoredTable
    rows: Sequence[int]


def present(corpus: Corpus, result: Result, used: Sequence[UsedRows], question: str = "") -> Answer:
    """Return the answer for a result that was computed from these rows.

    A planned query shows its question, from which `verify` can make the whole answer again.
    """
    citations, sentences = list[Hit](), []
    for table, rows in used:
        deciding = rows[: result.deciding_rows] or rows
        runs = list(_runs(table, deciding, MAX_CITATIONS // len(used) or 1))
        citations += _hits(corpus, table, runs)
        cited, whole = sum(map(len, runs)), len(table.data.rows)
        share = f"all {whole:,}" if len(rows) == whole else f"{len(rows):,} of the {whole:,}"
        where = f"{table.doc_id}, {table.written.heading}" if table.written.heading else table.doc_id
        is_partly_cited = cited < len(deciding)
        sentences.append(f"{share} rows of {where}" + f" (the first {cited:,} are cited)" * is_partly_cited)
    markers = "".join(dict.fromkeys(f"[{hit.citation}]" for hit in citations))
    table = used[0].table
    notes = dict.fromkeys([*result.notes, *(note for one in used for note in one.table.data.notes(one.rows))])
    comment = f"-- {' '.join(question.replace('`', ' ').split())}\n" if question else ""
    paragraphs = [
        summary(result),
        _quoted_rows(table, used[0].rows[: result.deciding_rows]),
        f"{COMPUTED_FROM} {' and '.join(sentences)}. {markers}",
        f"```sql\n{comment}{result.sql}\n```",
        " ".join(notes),
    ]
    text = "\n\n".join(filter(None, paragraphs))
    return Answer("answered", text, citations, value=result.value, query=result.sql)


def present_row(corpus: Corpus, table: StoredTable, stated: StatedRow) -> Answer | None:
    """Return the answer that quotes a row under its caption and header, or None if it is not one line."""
    row = stated.row
    [passage] = table.passages(corpus, [row.passage]).values()
    for excerpt in excerpts(passage.chunk.text):
        if excerpt.header and excerpt.start == row.start:
            [quotation] = quotations([Piece(passage, excerpt)])
            hit = quoting_hit(hit_of(passage, corpus.key.scope), passage, row.start, row.end)
            return Answer("answered", quotation.paragraph, [hit], value=stated.value, query=stated.query)
    return None


def summary(result: Result) -> str:
    """Return a result as one line, or as a Markdown table if it has several rows."""
    rows = [
        [_formatted(value, result.unit if at == len(row) - 1 else None) for at, value in enumerate(row)]
        for row in result.rows[:MAX_SHOWN_ROWS]
    ]
    more = f" and {len(result.rows) - len(rows):,} more" if len(result.rows) > len(rows) else ""
    verdict = f"{result.value.title()}. " if result.is_verdict and isinstance(result.value, str) else ""
    if len(rows) == 1:
        return verdict + ", ".join(
            f"{name}: {cell}" for name, cell in zip(result.columns, rows[0], strict=True)
        )
    if len(result.columns) == 1:
        return f"{verdict}{result.columns[0]}: {'; '.join(cell for [cell] in rows)}{more}"
    lines = "\n".join([markdown_header(result.columns), *map(markdown_row, rows)])
    return "\n\n".join(filter(None, (verdict.strip(), lines, more and f"…{more}.")))


def not_computed(name: str, table: StoredTable, reason: str, closest: list[Hit]) -> Answer:
    """Return the answer to a question that calls for a computation which could not be planned."""
    data = table.data
    columns = ", ".join(f"{column.name} ({column.type})" for column in data.columns)
    doubts = [column.doubt for column in data.columns if column.doubt and column.doubt != reason]
    paragraphs = [
        f"I could not compute this from the table in {table.doc_id}. {reason}".strip(),
        " ".join([f"It has {len(data.rows):,} rows, with the columns {columns}.", *doubts[:3]]),
        f"Ask again in its words, or query the table `{name}` with SQL.",
    ]
    return Answer("uncertain", "\n\n".join(paragraphs), closest=closest)


def _formatted(value: CellValue, unit: str | None) -> str:
    """`unit` is None for a key such as a year, which is shown without separators."""
    if value is None or isinstance(value, str):
        return "(blank)" if value is None else value
    if unit is None or (not unit and isinstance(value, int) and abs(value) < 10_000):
        return str(value)
    digits = f"{abs(value):,.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{abs(value):.4g}"
    sign = "-" * (value < 0)
    if is_currency(unit) and not unit.isalpha():
        return (
            f"{sign}{unit}{abs(value):,.2f}"
            if isinstance(value, float) and abs(value) >= 1
            else f"{sign}{unit}{digits}"
        )
    return f"{sign}{digits}{' ' * (unit != '%')}{unit}".strip()


def _runs(table: StoredTable, rows: Sequence[int], limit: int) -> Iterator[list[Excerpt]]:
    """Yield up to `limit` runs of rows that stand next to each other in one passage."""
    run: list[Excerpt] = []
    for row in map(table.data.rows.__getitem__, rows):
        if run and (row.passage, row.start) != (run[-1].passage, run[-1].end + 1):
            yield run
            run, limit = [], limit - 1
            if not limit:
                return
        run.append(row)
    yield from [run] if run else []


def _hits(corpus: Corpus, table: StoredTable, runs: list[list[Excerpt]]) -> list[Hit]:
    """A count of zero has no rows to quote, so it cites where the table begins."""
    passages = table.passages(corpus, [run[0].passage for run in runs] or [table.ordinals.start])
    hits = {ordinal: hit_of(passage, corpus.key.scope) for ordinal, passage in passages.items()}
    quoting = [
        quoting_hit(hits[at], passages[at], run[0].start, run[-1].end)
        for run in runs
        for at in [run[0].passage]
    ]
    return quoting or list(hits.values())


def _quoted_rows(table: StoredTable, rows: Sequence[int]) -> str:
    if not 0 < len(rows) <= MAX_QUOTED_ROWS:
        return ""
    header = markdown_header([column.name for column in table.data.columns])
    return "\n".join([header, *(table.data.rows[at].text for at in rows)])
