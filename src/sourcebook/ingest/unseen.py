"""What the followed folders hold now and the catalog does not, any of which could explain a miss."""

import os
from collections.abc import Iterator

from sourcebook.errors import UnsupportedFormatError
from sourcebook.ingest.survey import Survey, survey_all
from sourcebook.records import Gap
from sourcebook.store import gaps, sources
from sourcebook.store.corpus import Corpus
from sourcebook.store.rows import prefix_of

MAX_DOCUMENTS = 20_000
"""In a larger corpus, listing the folders would take longer than the question did."""
_NAMED = 5
_NOT_DOCUMENTS = (
    *(".ttf", ".otf", ".woff", ".woff2", ".eot", ".ico", ".icns", ".map", ".inv"),
    *(".pyc", ".class", ".o", ".a", ".so", ".dll", ".dylib", ".exe", ".wasm", "thumbs.db"),
)


def unseen_gaps(corpus: Corpus, prefix: str | None = None) -> list[Gap]:
    """Of the files under a path prefix. It reads no file but those whose size or times have changed."""
    with corpus.read() as view:
        roots = sources.all_roots(view) if view.size()[0] <= MAX_DOCUMENTS else []
    within = prefix or ""
    near = [root for root in roots if root.complete and gaps.overlaps(prefix_of(root.path), within)]
    return [gap for found in survey_all(corpus, near) for gap in _gaps_of(found, within)]


def _gaps_of(found: Survey, prefix: str) -> Iterator[Gap]:
    files = {path: status for path, (_, status) in found.listing.files.items() if path.startswith(prefix)}
    known = ((found.known.get(path), sources.stamp_of(status)) for path, status in files.items())
    yield from gaps.changed_gaps(source for source, stamp in known if source and source.stamp != stamp)
    if new := [path for path in files if path not in found.known]:
        yield _gap("new_file", found, new, "Not read yet", "Run `sourcebook sync`.")
    if foreign := [
        problem.source
        for problem in found.listing.skipped
        if problem.code == UnsupportedFormatError.code
        and problem.source.startswith(prefix)
        and not problem.source.lower().endswith(_NOT_DOCUMENTS)
    ]:
        fix = "Unpack or convert such a file, or list it in .sourcebookignore."
        yield _gap(UnsupportedFormatError.code, found, foreign, "In a format that no reader takes", fix)


def _gap(kind: str, found: Survey, paths: list[str], state: str, fix: str) -> Gap:
    folder = prefix_of(found.root.path)
    named = ", ".join(path.removeprefix(folder).replace(os.sep, "/") for path in sorted(paths)[:_NAMED])
    rest = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
    return Gap(kind, found.root.path, f"{state}: {named}{rest}. {fix}")
