"""Coordinates a grep: brings the selected files up to date, runs it, and completes the gaps."""

from sourcebook.backends.store import sources
from sourcebook.backends.store.stored_text import selected_documents
from sourcebook.core.gaps import RequestGaps
from sourcebook.core.services import Services
from sourcebook.readers import ReadOptions
from sourcebook.records import GrepResult
from sourcebook.search.grep import GrepRequest, find_matches
from sourcebook.search.request import Within
from sourcebook.search.selection import selection_of


def grep(services: Services, request: GrepRequest, within: Within) -> GrepResult:
    """Every selected file is checked, and not only those that match, since an edit can add a match."""
    gaps, freshness = RequestGaps(services, within), services.freshness()
    with services.corpus.read() as view:
        seq, selection = view.seq, selection_of(view, within)
        listed = selected_documents(view, selection)
        files = sources.named(view, {one.source for one in listed if one.source})
    freshness.check(files.values())
    with services.corpus.read() as view:
        if view.seq != seq or freshness.withheld:
            selection = selection_of(view, within, freshness.withheld)
            listed = selected_documents(view, selection)
        result = find_matches(view, request, listed, selection, ReadOptions.of(services.settings))
    return gaps.add_to_grep(result, freshness.gaps)
