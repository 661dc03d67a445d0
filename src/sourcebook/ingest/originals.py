"""Reads documents again from the originals in the catalog, wherever their files have gone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.remotes import Remote
from sourcebook.backends.store.view import AnyRow
from sourcebook.errors import NotFoundError
from sourcebook.ingest.folders import sync_all
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.recipes import CURRENT_READERS
from sourcebook.records import Problem


def original_of(corpus: Corpus, doc_id: str) -> bytes:
    with corpus.read() as view:
        data = view.original(view.existing_document(doc_id))
    if data is None:
        raise NotFoundError(f"{doc_id!r} has no original: it was put as text, or redacted when it was added.")
    return data


def reread(pipeline: Pipeline, doc_id: str | None) -> None:
    """Read one document again, or all of them. Those without an original keep their passages."""
    with pipeline.corpus.read() as view:
        rows = view.documents() if doc_id is None else [view.existing_document(doc_id)]
    _read_originals(pipeline, rows)


def sync_and_reread(pipeline: Pipeline, remote: Sequence[Remote] = ()) -> None:
    """Sync the followed paths and these remotes. Then read from its original what an older reader read."""
    sync_all(pipeline)
    if remote:
        from sourcebook.ingest.remote_sources import refresh

        refresh(pipeline, remote)
    with pipeline.corpus.read() as view:
        rows = map(view.existing_document, sources.read_otherwise(view, CURRENT_READERS))
        waiting = [row for row in rows if row.original_id is not None]
    _read_originals(pipeline, waiting)


def _read_originals(pipeline: Pipeline, rows: Sequence[AnyRow]) -> None:
    corpus, report = pipeline.corpus, pipeline.report
    with corpus.read() as view:
        known = sources.named(view, (row.source for row in rows if row.source))
    items = []
    # Copies come together, so that they share one parse.
    for row in sorted(rows, key=lambda row: row.original_id or 0):
        if row.source is None:
            report.unchanged.append(row.doc_id)
        elif row.source not in known:
            continue  # It was removed a moment ago.
        elif row.original_id is None:
            reason = (
                "It was redacted, so it has no original. To read it anew, remove it and `add --redact` it."
            )
            report.skipped.append(Problem(row.source, reason))
        else:
            name = Path(row.source).stem if row.stated_title else row.title
            load = partial(original_of, corpus, row.doc_id)
            state = known[row.source]
            items.append(IngestItem(row.source, row.doc_id, name, row.format, load, {}, state, link=row.link))
    pipeline.ingest(items, rereading=True)
