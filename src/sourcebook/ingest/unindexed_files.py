"""Lists new, changed or unsupported files in followed folders, to explain an unanswered question."""

from collections.abc import Iterator

from sourcebook.backends.store import gaps, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.errors import UnsupportedFormatError
from sourcebook.ingest.change_detection import RootScan, scan_roots
from sourcebook.readers.file_names import is_no_document
from sourcebook.records import Gap

MAX_DOCUMENTS = 20_000
"""In a larger corpus, listing the folders would take longer than the question did."""
_NOT_CHECKED = (
    f"With more than {MAX_DOCUMENTS:,} documents, the folder was not checked for new or changed files. "
    "Run `sourcebook sync` and ask again, or keep `sourcebook watch` running."
)
_NAMED = 5
_MESSAGES = {
    "new_file": "Not in the store: {}. `sourcebook sync` reads such a file, unless it is ignored.",
    UnsupportedFormatError.code: "No reader takes {}. Unpack or convert such a file, or list it in "
    ".sourcebookignore. `sourcebook add` on the folder names them all.",
}


def unindexed_gaps(corpus: Corpus, prefix: str) -> Iterator[Gap]:
    """Yield gaps for the files under a path prefix. Only files whose size or times have changed are read."""
    with corpus.read() as view:
        roots, documents = sources.roots_touching(view, prefix), view.size()[0]
    if documents > MAX_DOCUMENTS:
        yield from (Gap("not_checked", root.path, _NOT_CHECKED) for root in roots)
        return
    names: dict[str, list[str]] = {kind: [] for kind in _MESSAGES}
    for found in scan_roots(corpus, [root for root in roots if root.complete]):
        if found.error:
            yield Gap("missing_source", found.root.path, found.error)
        yield from gaps.changed_gaps(file for file in _modified(found) if file.source.startswith(prefix))
        for kind, path in _never_read(found):
            if path.startswith(prefix):
                names[kind].append(found.doc_id_of(path))
    for kind, its in names.items():
        if its:
            rest = f" and {len(its) - _NAMED:,} more" if len(its) > _NAMED else ""
            listed = ", ".join(map(repr, sorted(its)[:_NAMED])) + rest
            yield Gap(kind, corpus.key.collection, _MESSAGES[kind].format(listed))


def _modified(found: RootScan) -> Iterator[sources.Source]:
    for path, (_, status) in found.listing.files.items():
        if (known := found.known.get(path)) and known.stamp != sources.stamp_of(status):
            yield known


def _never_read(found: RootScan) -> Iterator[tuple[str, str]]:
    """Yield the kind of gap and the path of each file that is new or has no reader."""
    yield from (("new_file", path) for path in found.listing.files if path not in found.known)
    for problem in found.listing.skipped:
        if problem.code == UnsupportedFormatError.code and not is_no_document(problem.source):
            yield problem.code, problem.source
