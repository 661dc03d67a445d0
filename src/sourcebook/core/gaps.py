"""Assembles the gaps of a result, so that every interface reports the same ones."""

from dataclasses import replace
from pathlib import Path

from sourcebook.backends.store.gaps import bounded, standing_gaps
from sourcebook.backends.store.rows import Selection
from sourcebook.core.services import Services
from sourcebook.errors import UnsupportedFormatError
from sourcebook.records import Answer, Gap, GrepResult, Hit, SearchResult, Verdict
from sourcebook.search.request import Within
from sourcebook.search.selection import doubtful_filters, filter_gaps, selection_of

_EMPTY_COLLECTION = (
    "This collection holds no text, so nothing was searched. "
    "Check the names of the collection and namespace, or run `sourcebook add PATH`."
)
_EMPTY_FOLDER = (
    "No text was read from this folder, so nothing was searched. "
    "Check the path, and run `sourcebook add` on it to see which files are skipped or fail."
)


class RequestGaps:
    """Adds to the gaps that a search or a model met those that concern the request as a whole.

    Create it before the request reads anything, because it first waits briefly for a background sync.
    """

    def __init__(self, services: Services, within: Within | None = None) -> None:
        self._corpus, self._within = services.corpus, within or Within()
        self._id_prefix = self._within.where.prefix if self._within.where else None
        self._unfinished_sync = services.wait_for_sync()

    def with_sync(self, gaps: list[Gap]) -> list[Gap]:
        """Put the background sync's gaps first. They replace the catalog's, which say less."""
        return self._unfinished_sync + _not_among(self._unfinished_sync, gaps)

    def add_to_search(self, result: SearchResult) -> SearchResult:
        """Explain a search that selected no document, or in which no hit bears on the query."""
        gaps, within = result.gaps, self._within
        is_narrowed = (within.doc_id, within.source_prefix, self._id_prefix) != (None, None, None)
        if is_narrowed or within.filters:
            gaps = self._of_selection(found=bool(result.total)) + gaps
        is_past_the_end = result.total and not result.items
        if not is_past_the_end and not any(map(_is_match, result.items)):
            gaps = gaps + self._unindexed_files(gaps)
        return replace(result, gaps=self.with_sync(gaps))

    def add_to_grep(self, result: GrepResult, changed_files: list[Gap]) -> GrepResult:
        """Name what was not searched even if something matches, since the matches are taken to be all."""
        with self._corpus.read() as view:
            unread = standing_gaps(view, self._within.doc_id, self._within.source_prefix)
        gaps = bounded([*result.gaps, *changed_files, *unread])
        unindexed = self._unindexed_files(gaps)
        if result.total:
            unindexed = [gap for gap in unindexed if gap.kind != UnsupportedFormatError.code]
        gaps = self._of_selection(found=bool(result.total)) + gaps + unindexed
        return replace(result, gaps=self.with_sync(gaps))

    def add_to_answer(self, answer: Answer, *, found_passages: bool = True) -> Answer:
        """Explain a question that selected no document, or that was not answered in full."""
        gaps = self._of_selection(found=found_passages) + answer.gaps
        if {answer.status, *(part.status for part in answer.parts)} != {"answered"}:
            gaps = gaps + self._unindexed_files(gaps)
        return replace(answer, gaps=self.with_sync(gaps))

    def add_to_verdict(self, verdict: Verdict, changed_files: list[Gap]) -> Verdict:
        """Name the changed files, and after a failure the unread parts, which a claim may rest on."""
        with self._corpus.read() as view:
            unread = [] if verdict.passed else standing_gaps(view)
        gaps = dict.fromkeys([*verdict.gaps, *bounded([*changed_files, *unread])])
        return replace(verdict, gaps=self.with_sync(list(gaps)))

    def of_documents(self, doc_ids: list[str], changed_files: list[Gap]) -> list[Gap]:
        """Name the changed files, and the parts of these documents that could not be read."""
        with self._corpus.read() as view:
            unread = [gap for doc_id in dict.fromkeys(doc_ids) for gap in standing_gaps(view, doc_id)]
        return self.with_sync(bounded([*changed_files, *unread]))

    def _unindexed_files(self, known: list[Gap]) -> list[Gap]:
        """List the new, changed and unsupported files in followed folders, which could explain a miss."""
        from sourcebook.ingest.unindexed_files import unindexed_gaps

        if self._within.doc_id is not None:
            return []
        return bounded(
            _not_among(known, list(unindexed_gaps(self._corpus, self._within.source_prefix or "")))
        )

    def _of_selection(self, *, found: bool) -> list[Gap]:
        """Report the filters that could not work, or else why nothing was selected."""
        if doubtful_filters(self._within, found=found):
            with self._corpus.read() as view:
                if view.size()[1] and (gaps := filter_gaps(view, self._within, found=found)):
                    return gaps
        return [] if found else self._nothing_selected()

    def _nothing_selected(self) -> list[Gap]:
        """Report a mistyped collection, folder, id or filter, which would otherwise look like a miss."""
        within = self._within
        doc_id, prefix, filters = within.doc_id, within.source_prefix, within.filters
        with self._corpus.read() as view:
            if prefix is not None:
                if not view.selected_ids(Selection((), view.document_ids(None, prefix)), limit=1):
                    return [Gap("not_searched", str(Path(prefix)), _EMPTY_FOLDER)]
            elif not view.size()[1]:
                return [Gap("not_searched", view.key.collection, _EMPTY_COLLECTION)]
            conditions = {
                "that id": doc_id is not None,
                "that prefix": self._id_prefix,
                "that metadata": filters,
            }
            what = " and ".join(name for name, given in conditions.items() if given)
            if not what or view.selected_ids(selection_of(view, within), limit=1):
                return []
            first = view.documents(limit=1) if self._id_prefix else ()
        hint = f"Ids look like {first[0].doc_id!r}." if first else "See `sourcebook list --json`."
        message = f"No document has {what}, so nothing was searched. {hint}"
        return [Gap("not_searched", doc_id or self._id_prefix or "filters", message)]


def _not_among(known: list[Gap], gaps: list[Gap]) -> list[Gap]:
    """Leave out each gap whose kind and source a known gap already has."""
    reported = {(gap.kind, gap.source) for gap in known}
    return [gap for gap in gaps if (gap.kind, gap.source) not in reported]


def _is_match(hit: Hit) -> bool:
    """Return the judgement of a hit. A plain search makes none, and can tell only what matched by keyword."""
    return bool(hit.matched_terms) if hit.low_confidence is None else not hit.low_confidence
