"""How many chunks of a corpus hold each term.

A large document can have millions of terms. Its commit only stores their counts, in parts, and later writes
add one part each to the table `terms`. Until then readers add the waiting parts themselves, so the counts
are exact throughout. The parts are kept, to be subtracted in the same way when the document goes.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update

from sourcebook.backends.store.compression import text_of
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.prepared_chunks import TermPart, count_terms, in_parts
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import LARGE_CHUNKS
from sourcebook.backends.store.schema import chunks, documents, term_parts, terms

TO_ADD, ADDED, TO_SUBTRACT = 1, 0, -1
"""A part's `sign`: what its counts are multiplied by, and added to the table's, to give the true ones."""
_IS_WAITING = (term_parts.c.sign == TO_ADD) | (term_parts.c.sign == TO_SUBTRACT)
UNSETTLED_CORPORA = select(term_parts.c.corpus_id).where(_IS_WAITING).distinct()

_RANGES = select(*term_parts.c["id", "sign", "first_term", "last_term"])
_WAITING = PreparedQuery(_RANGES.where(term_parts.c.corpus_id == bindparam("corpus"), _IS_WAITING))
_OF_DOCUMENT = PreparedQuery(
    _RANGES.join_from(documents, term_parts, term_parts.c.document_id == documents.c.id).where(
        documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc")
    )
)
_PAIRS = {"sqlite": "json_each(:changes)", "postgresql": "json_each_text(CAST(:changes AS json))"}
# One statement for all of a write's terms: sent as rows, they cost more than the rest of the write.
_ADD = {
    dialect: text(
        "INSERT INTO terms (corpus_id, term, chunks) "
        f"SELECT :corpus, key, :sign * CAST(value AS bigint) FROM {pairs} WHERE true "
        "ON CONFLICT (corpus_id, term) DO UPDATE SET chunks = terms.chunks + excluded.chunks"
    )
    for dialect, pairs in _PAIRS.items()
}


def apply(connection: Connection, corpus_id: int, changes: Mapping[str, int]) -> None:
    if ordered := {term: changes[term] for term in sorted(changes) if changes[term]}:
        _add(connection, corpus_id, json.dumps(ordered, ensure_ascii=False), +1)
        _drop_unheld(connection, corpus_id, (term for term, change in ordered.items() if change < 0))


def add_later(
    connection: Connection, corpus_id: int, document_id: int, parts: Iterable[TermPart], sign: int = TO_ADD
) -> None:
    owner = {"corpus_id": corpus_id, "document_id": document_id, "sign": sign}
    if rows := [owner | part._asdict() for part in parts]:
        connection.execute(insert(term_parts), rows)


def subtract_later(connection: Connection, document_id: int) -> bool:
    """Withdraw a document's counts. Return false if it has no parts, as a large one of an older format."""
    its = term_parts.c.document_id == document_id
    unadded = connection.execute(delete(term_parts).where(its, term_parts.c.sign == TO_ADD)).rowcount
    added = connection.execute(update(term_parts).where(its), {"document_id": None, "sign": TO_SUBTRACT})
    return unadded + added.rowcount > 0


def settle_one(connection: Connection, corpus_id: int) -> bool:
    """Move one waiting part into the table, and return whether there was one."""
    waiting = _WAITING.all(connection, corpus=corpus_id)
    if not waiting:
        return False
    # By range, so that a replaced document's terms are not all deleted and then all inserted again.
    part = min(waiting, key=lambda one: (one.first_term, -one.sign))
    counts, this = _counts(connection, part.id), term_parts.c.id == part.id
    _add(connection, corpus_id, counts, part.sign)
    if part.sign == TO_ADD:
        connection.execute(update(term_parts).where(this), {"sign": ADDED})
    else:
        _drop_unheld(connection, corpus_id, json.loads(counts))
        connection.execute(delete(term_parts).where(this))
    return True


def corrected(
    connection: Connection, corpus_id: int, stored: dict[str, int], wanted: Collection[str]
) -> dict[str, int]:
    """Return the true counts of the `wanted` terms, given those that the table has."""
    waiting = _WAITING.all(connection, corpus=corpus_id)
    if not waiting:
        return stored
    counts = Counter(stored)
    for part, held in _look_up(connection, waiting, wanted):
        counts.update({term: part.sign * count for term, count in held.items()})
    return dict(+counts)


def held_by(
    connection: Connection, corpus_id: int, doc_id: str, wanted: Collection[str]
) -> frozenset[str] | None:
    """Return those of the terms that a document holds, or None if it has no parts."""
    parts = _OF_DOCUMENT.all(connection, corpus=corpus_id, doc=doc_id)
    found = _look_up(connection, parts, wanted)
    return frozenset(term for _, held in found for term in held) if parts else None


def is_settled(connection: Connection, corpus_id: int) -> bool:
    return not _WAITING.all(connection, corpus=corpus_id)


def of_corpus(connection: Connection, corpus_id: int) -> dict[str, int]:
    """Return the true count of every term."""
    stored = select(terms.c.term, terms.c.chunks).where(terms.c.corpus_id == corpus_id)
    counts = Counter(dict(connection.execute(stored).all()))
    for part in _WAITING.all(connection, corpus=corpus_id):
        (counts.update if part.sign == TO_ADD else counts.subtract)(json.loads(_counts(connection, part.id)))
    return dict(+counts)


def unsettled_rows(connection: Connection) -> list[tuple[int, str, int]]:
    """Return the rows that the table will have for the `UNSETTLED_CORPORA`."""
    ids = connection.scalars(UNSETTLED_CORPORA).all()
    return [(corpus_id, *pair) for corpus_id in ids for pair in of_corpus(connection, corpus_id).items()]


def rebuild_parts(connection: Connection, corpus_id: int) -> None:
    """Count each large document's terms again. The table must be given the true counts by other means."""
    connection.execute(delete(term_parts).where(term_parts.c.corpus_id == corpus_id))
    large = select(documents.c.id).where(
        documents.c.corpus_id == corpus_id, documents.c.chunks >= LARGE_CHUNKS
    )
    for document_id in connection.scalars(large).all():
        counts = count_terms(connection.scalars(select(chunks.c.terms).filter_by(document_id=document_id)))
        add_later(connection, corpus_id, document_id, in_parts(counts), ADDED)


def _add(connection: Connection, corpus_id: int, changes: str, sign: int) -> None:
    values = {"corpus": corpus_id, "changes": changes, "sign": sign}
    connection.execute(_ADD[connection.dialect.name], values)


def _drop_unheld(connection: Connection, corpus_id: int, lowered: Iterable[str]) -> None:
    for some in batches(lowered):
        unheld = (terms.c.corpus_id == corpus_id, terms.c.term.in_(some), terms.c.chunks <= 0)
        connection.execute(delete(terms).where(*unheld))


def _counts(connection: Connection, part_id: int) -> str:
    return text_of(connection.execute(select(term_parts.c.counts).filter_by(id=part_id)).scalar_one())


def _look_up(
    connection: Connection, parts: Sequence[Any], wanted: Collection[str]
) -> Iterable[tuple[Any, dict[str, int]]]:
    for part in parts:
        if within := [term for term in wanted if part.first_term <= term <= part.last_term]:
            counts = json.loads(_counts(connection, part.id))
            yield part, {term: counts[term] for term in within if term in counts}
