"""Answers "which row has the most, the least, the earliest" by comparing every row of a table.

No passage states such an answer, and a model is shown only some of the rows. Here it is computed, and the
answer says which column was compared.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import regex

from sourcebook.answers.gate.ranks import EXTREMES, MONEY_TERMS, Kind, Order, cell_value, is_total, kinds_of
from sourcebook.answers.gate.reading import Reading
from sourcebook.answers.planted import without_instructions
from sourcebook.answers.quoting.answer import MAX_QUOTES, quoting_hit
from sourcebook.answers.quoting.inquiry import Inquiry
from sourcebook.answers.quoting.question import understand
from sourcebook.records import Answer
from sourcebook.search.engine import Engine
from sourcebook.search.hits import hit_of
from sourcebook.store.rows import Passage
from sourcebook.text.terms import Word, content_terms
from sourcebook.text.units import Unit, cells, units

TABLES_TRIED = 4
ALIKE_FROM = 0.5
"""The cosine from which a word of the question may stand for the name of the first column."""

# These change which row is meant, in ways that are not computed here.
_QUALIFIED = regex.compile(
    r"(?i)\b(?:not|no|except|besides|without|other than"
    r"|after|before|since|over|under|above|below|second|third)\b"
)
# Words that ask for a kind of column, whatever it is called.
_ASKS_FOR: dict[Kind, set[str]] = {
    "date": content_terms("end expire expiry due renew renewal finish lapse date come runs"),
    "money": MONEY_TERMS,
    "time": content_terms("take last duration"),
    "number": set(),
}
_IDLE = content_terms("one row entry item table list file csv sheet according read look check please")


@dataclass(frozen=True, slots=True)
class _Row:
    passage: Passage
    header: Unit
    unit: Unit

    @property
    def cells(self) -> list[str]:
        return cells(self.unit.text)


def compared(engine: Engine, inquiry: Inquiry) -> Answer | None:
    """None unless the question asks for an extreme, and one column of a retrieved table accounts for it."""
    question = inquiry.ranking.text
    asked = [one for one in EXTREMES if regex.search(rf"(?i)\b(?:{one.pattern})(?<=\w\b|\s)", question)]
    if not asked or _QUALIFIED.search(question):
        return None
    extreme = asked[0]
    topic = understand(regex.sub(rf"(?i)\b(?:{extreme.pattern})", " ", question)).topic
    wanted = [word for word in topic if not _IDLE & set(word.terms)]
    for rows in _tables(engine, inquiry):
        if wanted and (answer := _extreme_of(engine, rows, extreme, wanted)):
            return answer
    return None


def _tables(engine: Engine, inquiry: Inquiry) -> Iterator[list[_Row]]:
    """Whole: a long table is stored in several passages, each under the same header."""
    found = (row for one in inquiry.found for row in _rows(one.passage))
    for key in list(dict.fromkeys(map(_table_of, found)))[:TABLES_TRIED]:
        with engine.corpus.read() as view:
            passages = view.passages_of(key[0])
        yield [row for passage in passages for row in _rows(passage) if _table_of(row) == key]


def _table_of(row: _Row) -> tuple[str, tuple[str, ...], str]:
    return row.passage.doc_id, row.passage.chunk.headings, row.header.text


def _rows(passage: Passage) -> Iterator[_Row]:
    header = None
    for unit in units(passage.chunk.text):
        header = unit if unit.kind == "header" else header
        is_data = unit.kind == "row" and not is_total(unit.text)
        if header and is_data and unit.block == header.block and without_instructions(unit.text) == unit.text:
            yield _Row(passage, header, unit)


def _extreme_of(engine: Engine, rows: list[_Row], extreme: Order, wanted: list[Word]) -> Answer | None:
    if len(rows) < 2:
        return None
    first = rows[0].passage
    names = cells(rows[0].header.text.partition("\n")[0])
    kinds = {at: kind for at in range(len(names)) if (kind := _kind(rows, at)) in extreme.kinds and kind}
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
            if holding := [row for row in rows if set(word.sequence) <= content_terms(row.unit.text)]:
                rows = holding
                narrowed_by.append(f"“{word.text}”")
            elif _is_alike(engine, word, names[0]):
                read_as.append(f", taking “{word.text}” to mean {names[0]}")
            else:
                return None
    valued = [(value[1], row) for row in rows if (value := _value(row, column))]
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
        quoting_hit(hit_of(row.passage, scope), row.passage, row.unit.start, row.unit.end) for row in quoted
    ]
    markers = "".join(dict.fromkeys(f"[{hit.citation}]" for hit in hits))
    table = "\n".join([rows[0].header.text, *(row.unit.text for row in quoted)])
    return Answer("answered", f"{lead}\n\n{table}\n\n{markers}", hits)


def _is_alike(engine: Engine, word: Word, name: str) -> bool:
    model = engine.models.likeness()
    return float(model.embed_query(name) @ model.embed_query(word.text)) >= ALIKE_FROM


def _kind(rows: list[_Row], column: int) -> Kind | None:
    """None unless every cell with a digit holds the same kind of value, in the same currency."""
    filled = [row for row in rows if regex.search(r"\d", "".join(row.cells[column : column + 1]))]
    found = {value[0] if (value := _value(row, column)) else None for row in filled}
    if len(found) != 1 or len(filled) * 2 < len(rows) or None in found:
        return None
    name = cells(rows[0].header.text.partition("\n")[0])[column]
    return kinds_of(name, Reading(filled[0].cells[column]))[0]


def _value(row: _Row, column: int) -> tuple[str, Fraction] | None:
    return cell_value(Reading("".join(row.cells[column : column + 1])))
