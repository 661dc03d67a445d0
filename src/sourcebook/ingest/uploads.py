"""Uploaded bytes, which are read once, and replaced when their name is sent again."""

from pathlib import PureWindowsPath

from sourcebook.backends.store import sources
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.errors import InvalidArgumentError, UnsupportedFormatError
from sourcebook.ingest.items import IngestItem, Labels
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.readers import format_of
from sourcebook.records import Problem
from sourcebook.text.limits import check_name


def add_upload(pipeline: Pipeline, name: str, data: bytes, labels: Labels) -> None:
    item = upload(pipeline, name, data, labels, keep_folders=True)
    if isinstance(item, Problem):
        pipeline.report.failed.append(item)
    else:
        pipeline.ingest([item])


def upload(
    pipeline: Pipeline, name: str, data: bytes, labels: Labels, *, keep_folders: bool = False
) -> IngestItem | Problem:
    """Name an upload by the last part of `name`, or with `keep_folders` by all of a plain relative path."""
    file = PureWindowsPath(check_name("The file name", name))
    doc_id = file.as_posix() if keep_folders and not file.anchor and ".." not in file.parts else file.name
    if limit := pipeline.corpus.limit:
        doc_id = limit.upload_id(doc_id)
    if not isinstance(data, bytes):
        raise InvalidArgumentError(f"A file's content must be bytes, not {type(data).__name__}.")
    try:
        kind = format_of(file.name, lambda: data)
    except UnsupportedFormatError as error:
        return Problem(UPLOAD_PREFIX + doc_id, str(error), error.code)
    return item_of(pipeline, pipeline.upload_source(doc_id), doc_id, file.stem, kind, data, labels)


def item_of(
    pipeline: Pipeline, source: str, doc_id: str, name: str, kind: str, data: bytes, labels: Labels
) -> IngestItem:
    with pipeline.corpus.read() as view:
        known = sources.named(view, [source]).get(source)
    return IngestItem(source, doc_id, name, kind, lambda: data, labels, known)
