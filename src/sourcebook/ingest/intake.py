"""Stores one file, upload or crawl without following it, and without storing the same bytes twice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sourcebook.backends.store import sources
from sourcebook.backends.store.originals import content_hash
from sourcebook.errors import ReadError
from sourcebook.ingest import uploads
from sourcebook.ingest.file_bytes import format_of_file, read_file
from sourcebook.ingest.items import IngestItem, Labels
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.records import Intake, Problem, Upload


def take_in(
    pipeline: Pipeline, given: Path | str | Upload, labels: Labels, token: str | None
) -> list[Intake]:
    """Return one outcome for each file or page, in order. A string is a URL, and is never read as a path."""
    if isinstance(given, str):
        from sourcebook.ingest.remote_sources import read_once

        return _take(pipeline, read_once(pipeline, given, labels, token))
    if isinstance(given, Upload):
        return _take(pipeline, [uploads.upload(pipeline, given.name, given.data, labels)])
    data, kind = read_file(given, pipeline.settings), format_of_file(str(given))
    return _take(
        pipeline, [uploads.item_of(pipeline, str(given), given.name, given.stem, kind, data, labels)]
    )


def _take(pipeline: Pipeline, arrivals: Iterable[IngestItem | Problem]) -> list[Intake]:
    outcomes: list[Intake] = []
    holders: list[str] = []  # For each outcome, the source whose document holds its bytes.
    first_with: dict[str, str] = {}

    def new_items() -> Iterator[IngestItem]:
        for item in arrivals:
            if isinstance(item, Problem):
                outcomes.append(Intake(item.source, "failed", problem=item))
                holders.append(item.source)
                continue
            digest = content_hash(item.load())
            holder = _holder(pipeline, item, digest, first_with)
            replaces = item.known is not None and item.known.content_hash not in (None, digest)
            outcomes.append(
                Intake(item.source, "duplicate" if holder else "replaced" if replaces else "added")
            )
            holders.append(holder or item.source)
            if holder is None:
                first_with.setdefault(digest, item.source)
                yield item

    pipeline.ingest(new_items())
    with pipeline.corpus.read() as view:
        states = sources.named(view, holders)
    failures = {problem.source: problem for problem in pipeline.report.failed}
    return [
        outcome if outcome.problem else _with_document(outcome, states.get(holder), failures.get(holder))
        for outcome, holder in zip(outcomes, holders, strict=True)
    ]


def _holder(pipeline: Pipeline, item: IngestItem, digest: str, first_with: dict[str, str]) -> str | None:
    """Return the source that already has these bytes, if any.

    A source with a document is compared only with itself, or its old text would survive a change.
    """
    if item.known and item.known.doc_id:
        if item.known.content_hash != digest or item.known.error:
            return None
        pipeline.admit([item.source])
        return item.source
    with pipeline.focused.read() as view:
        return sources.holding(view, digest) or first_with.get(digest)


def _with_document(outcome: Intake, state: sources.Source | None, failure: Problem | None) -> Intake:
    if state and state.doc_id and not failure:
        return replace(outcome, doc_id=state.doc_id)
    problem = failure or Problem(outcome.source, "It holds no text.", ReadError.code)
    return Intake(outcome.source, "failed", problem=replace(problem, source=outcome.source))
