"""Answers "which row has the most, the least, the earliest" by comparing every row of a table.

No passage states such an answer, and a model is shown only some of the rows. Here it is computed, and the
answer says which column was compared.
"""

from collections.abc import Iterator
from dataclasses import replace

import regex

from sourcebook.answers.extractive.answer import MAX_QUOTES, quoting_hit
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.answers.extractive.question import understand
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.backends.store.rows import Passage
from sourcebook.records import Answer
from sourcebook.search.engine import Engine
from sourcebook.search.hits import hit_of
from sourcebook.text.cells import cell_value
from sourcebook.text.english import DATE_WORDS, DURATION_WORDS, MONEY_WORDS, TABLE_REQUEST_WORDS
from sourcebook.text.superlatives import Superlative, find_superlative
from sourcebook.text.tables import ColumnKind, MarkdownRow, Table, find_tables, tables_in
from sourcebook.text.terms import Word, content_terms, stems

TABLES_TRIED = 4
ALIKE_FROM = 0.5
"""The cosine from which a word of the question may stand for the name of the first column."""

# These change which row is meant, in ways that are not computed here.
_QUALIFIED = regex.compile(
    r"(?i)\b(?:not|no|except|besides|without|other than"
    r"|after|before|since|over|under|above|below|second|third)\b"
)
# Words that ask for a kind of column, whatever it is called.
_ASKS_FOR: dict[ColumnKind, frozenset[str]] = {
    "date": stems(DATE_WORDS),
    "money": stems(MONEY_WORDS),
    "time": stems(DURATION_WORDS),
    "number": frozenset(),
}
_REQUEST_TERMS = stems(TABLE_REQUEST_WORDS)


def compared(engine: Engine, inquiry: Inquiry) -> Answer | None:
    """None unless the question asks for an extreme, and one column of a retrieved table accounts for it."""
    question = inquiry.ranking.text
    extreme = find_superlative(question)
    if not extreme or _QUALIFIED.search(question):
        return None
    topic = understand(extreme.pattern.sub(" ", question)).topic
    wanted = [word for word in topic if not _REQUEST_TERMS & set(word.terms)]
    for table, section in _retrieved_tables(engine, inquiry):
        if wanted and (answer := _extreme_of(engine, table, section, extreme, wanted)):
            return answer
    return None


def _retrieved_tables(engine: Engine, inquiry: Inquiry) -> Iterator[tuple[Table[MarkdownRow], list[Passage]]]:
    """Yield the data rows of each table that search found a part of, with the passages of its section."""
    found = dict.fromkeys(
        (one.passage.doc_id, one.passage.chunk.headings, table.header)
        for one in inquiry.found
        for table in tables_in(one.passage.chunk.text)
    )
    for doc_id, headings, header in list(found)[:TABLES_TRIED]:
        with engine.corpus.read() as view:
            section = [passage for passage in view.passages_of(doc_id) if passage.chunk.headings == headings]
        for table in find_tables(passage.chunk.text for passage in section):
            if table.header == header:
                rows = [
                    row for row in table.without_totals().rows if without_instructions(row.text) == row.text
                ]
                yield replace(table, rows=tuple(rows)), section


def _extreme_of(
    engine: Engine,
    table: Table[MarkdownRow],
    section: list[Passage],
    extreme: Superlative,
    wanted: list[Word],
) -> Answer | None:
    names, rows, first = table.header, list(table.rows), section[0]
    if len(rows) < 2:
        return None
    kinds = {
        at: kind for at in range(len(names)) if (kind := table.column_kind(at)) in extreme.kinds and kind
    }
    asked = {term for word in wanted for term in word.terms}
    fits = {
        at: 2 * len(asked & content_terms(names[at])) + bool(asked & _ASKS_FOR[kinds[at]]) for at in kinds
    }
    best = [at for at in fits if fits[at] == max(fits.values())]
    if len(best) != 1 or not (fits[best[0]] or len(extreme.kinds) == 1):
        return None
    column = best[0]
    labels = [*names, first.doc_id, first.title, *first.chunk.headings]
    known = content_terms(" ".join(labels)) | _ASKS_FOR[kinds[column]]
    narrowed_by, read_as = [], []
    for word in wanted:
        if not known & set(word.terms):
            # Any other word must pick out rows, or be another name for what the table lists.
            if holding := [row for row in rows if set(word.sequence) <= content_terms(row.text)]:
                rows = holding
                narrowed_by.append(f"“{word.text}”")
            elif _is_alike(engine, word, names[0]):
                read_as.append(f", taking “{word.text}” to mean {names[0]}")
            else:
                return None
    valued = [(value.size, row) for row in rows if (value := cell_value(row.cell(column)))]
    if not valued:
        return None
    top = (max if extreme.is_greatest else min)(value for value, _ in valued)
    winners = [row for value, row in valued if value == top]
    order = ("earliest", "latest") if kinds[column] == "date" else ("lowest", "highest")
    among = f" that mention {' and '.join(narrowed_by)}" if narrowed_by else ""
    blank = f" ({len(rows) - len(valued)} more have none)" if len(valued) < len(rows) else ""
    subject = "this has" if len(winners) == 1 else f"{len(winners):,} share"
    lead = (
        f"Of the {len(valued):,} rows in {first.doc_id}{among}{blank}{''.join(read_as)}, "
        f"{subject} the {order[extreme.is_greatest]} {names[column]}:"
    )
    scope = engine.corpus.key.scope
    quoted = winners[:MAX_QUOTES]
    hits = [
        quoting_hit(hit_of(section[row.passage], scope), section[row.passage], row.start, row.end)
        for row in quoted
    ]
    markers = "".join(dict.fromkeys(f"[{hit.citation}]" for hit in hits))
    shown = "\n".join([table.header_text, *(row.text for row in quoted)])
    return Answer("answered", f"{lead}\n\n{shown}\n\n{markers}", hits)


def _is_alike(engine: Engine, word: Word, name: str) -> bool:
    model = engine.models.likeness()
    return float(model.embed_query(name) @ model.embed_query(word.text)) >= ALIKE_FROM
