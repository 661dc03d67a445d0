"""Turns conditions on metadata into a `Selection`, in terms that every index already holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Text, cast, select, true

from sourcebook.backends.store.rows import Selection, facet
from sourcebook.backends.store.schema import HAS_METADATA, chunks, documents
from sourcebook.backends.store.view import View
from sourcebook.text.filters import Condition

_MISSING = ""

_Values = dict[str, object]
"""The values that a document's chunks have under one key, by facet. `_MISSING` is for chunks with none."""


class Tally(NamedTuple):
    """How the documents stand to one condition."""

    with_key: int
    unordered: int
    """How many have a value that the condition cannot compare."""
    example: object
    """One of those values, or else any."""


def selection_by(view: View, conditions: Sequence[Condition], among: frozenset[int] | None) -> Selection:
    """Select the chunks that meet every condition, in the documents `among` or else in all."""
    selection = Selection(documents=among)
    for condition in conditions:
        selection &= _meeting(view, condition)
    return selection


def tally(view: View, condition: Condition) -> Tally:
    held, shown = _held(view, condition.name), view.document_ids(None, None)
    own = [values for document, values in held.items() if shown is None or document in shown]
    distinct = _distinct(own)
    unordered = {name: value for name, value in distinct.items() if condition.test(value) is None}
    count = sum(not unordered.keys().isdisjoint(values) for values in own)
    return Tally(len(own), count, next(iter((unordered or distinct).values()), None))


def _meeting(view: View, condition: Condition) -> Selection:
    """Select whole documents. Facets are added only if the chunks of one differ."""
    if condition.is_exact and not _held(view, condition.name, only_lists=True):
        return Selection((tuple(facet(condition.name, value) for value in condition.wanted),))

    def select_them() -> tuple[Selection, int]:
        held = _held(view, condition.name)
        distinct = _distinct(held.values())
        met = {name for name, value in distinct.items() if condition.test(value)}
        passing = met | {_MISSING} if condition.is_negated else met
        chosen = frozenset(at for at, values in held.items() if not passing.isdisjoint(values))
        is_split = any(not passing.issuperset(held[at]) for at in chosen)
        if not condition.is_negated:
            return Selection((tuple(sorted(met)),) if is_split else (), chosen), len(chosen)
        live = select(documents.c.id).where(documents.c.corpus_id == view.id, ~documents.c.deleted)
        chosen |= set(view.connection.scalars(live)) - held.keys()
        return Selection((), chosen, tuple(sorted(distinct.keys() - met)) if is_split else ()), len(chosen)

    return view.derived(("filter", repr(condition)), lambda _since, _old: select_them())


def _distinct(held: Iterable[_Values]) -> _Values:
    return {name: value for values in held for name, value in values.items() if name != _MISSING}


def _held(view: View, key: str, *, only_lists: bool = False) -> dict[int, _Values]:
    """Return the values of each document that has the key, whatever the view's focus.

    With `only_lists`, it tells no more than which documents have a list there, and reads far less.
    """

    def update(since: int, old: dict[int, _Values] | None) -> tuple[dict[int, _Values], int]:
        changed = view.changes(since) if old else {}
        held = {at: values for at, values in (old or {}).items() if at not in changed}
        held |= _written_since(view, key, since, only_lists)
        return held, len(held)

    return view.derived(("values", key, only_lists), update)


def _written_since(view: View, key: str, since: int, only_lists: bool) -> dict[int, _Values]:
    """A chunk's own value overrides its document's."""
    found: defaultdict[int, _Values] = defaultdict(dict)
    overriding: Counter[int] = Counter()
    written = (documents.c.corpus_id == view.id, documents.c.seq > since, ~documents.c.deleted)
    of_chunks = select(documents.c.id, documents.c.chunks, chunks.c.metadata).where(
        *written, chunks.c.document_id == documents.c.id, chunks.c.corpus_id == view.id, HAS_METADATA
    )
    of_documents = select(*documents.c["id", "chunks", "metadata"]).where(*written)
    for query in (of_chunks, of_documents):
        may_hold = cast(query.selected_columns.metadata, Text).contains("[") if only_lists else true()
        for at, count, metadata in view.connection.execute(query.where(may_hold)):
            if query is of_documents and count and overriding[at] == count:
                continue
            if key in metadata and (not only_lists or isinstance(metadata[key], list)):
                found[at][facet(key, metadata[key])] = metadata[key]
                overriding[at] += 1
            elif query is of_documents and at in found:
                found[at][_MISSING] = None
    return dict(found)
