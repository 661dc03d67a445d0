"""Turns the conditions of a request into the chunks that it may see."""

from collections.abc import Collection

from sourcebook.backends.store.rows import Selection, facet_groups
from sourcebook.backends.store.view import View
from sourcebook.search.request import Within


def selection_of(view: View, within: Within, withheld: Collection[str] = ()) -> Selection:
    """Select what meets every condition, apart from the documents of the `withheld` files."""
    documents = view.document_ids(within.doc_id, within.source_prefix, within.where)
    if withheld:
        others = frozenset(row.id for row in view.documents() if row.source not in withheld)
        documents = others if documents is None else documents & others
    return Selection(facet_groups(within.filters or {}), documents)
