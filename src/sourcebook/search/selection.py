"""Turns the conditions of a request into the chunks that it may see."""

from collections.abc import Collection

from sourcebook.backends.store.filtering import selection_by, tally
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View
from sourcebook.records import Gap
from sourcebook.search.request import Within
from sourcebook.text.filters import Condition, conditions_in


def selection_of(view: View, within: Within, withheld: Collection[str] = ()) -> Selection:
    """Select what meets every condition, apart from the documents of the `withheld` files."""
    documents = view.document_ids(within.doc_id, within.source_prefix, within.where)
    if withheld:
        others = frozenset(row.id for row in view.documents() if row.source not in withheld)
        documents = others if documents is None else documents & others
    return selection_by(view, conditions_in(within.filters), documents)


def doubtful_filters(within: Within, *, found: bool) -> list[Condition]:
    """Return the filters that may have gaps. If something was `found`, an exact match is known to work."""
    return [condition for condition in conditions_in(within.filters) if not (found and condition.is_exact)]


def filter_gaps(view: View, within: Within, *, found: bool) -> list[Gap]:
    """Report each filter on a key that no document has, or on values that it cannot compare."""
    gaps = []
    for condition in doubtful_filters(within, found=found):
        name, (with_key, unordered, example) = condition.name, tally(view, condition)
        if not with_key:
            effect = "the filter leaves nothing out" if condition.is_negated else "nothing was searched"
            message = f"No document has the metadata {name!r}, so {effect}. See `sourcebook list --json`."
        elif unordered:
            message = (
                f"Left out: {unordered:,} of {with_key:,} documents with {name!r}, since a value such as "
                f"{str(example)[:80]!r} cannot be compared with {condition.wanted[0]!r}."
            )
        else:
            continue
        gaps.append(Gap("not_searched", "filters", message))
    return gaps
