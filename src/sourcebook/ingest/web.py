"""Web pages and uploaded bytes: sources that are read once, and replaced when they are added again."""

import hmac
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.errors import InvalidArgumentError, UnsupportedFormatError
from sourcebook.ingest.items import IngestItem, Labels
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.readers import format_of
from sourcebook.records import Problem
from sourcebook.settings import Settings
from sourcebook.text.limits import check_name


def add_url(pipeline: Pipeline, url: str, labels: Labels, scope_token: str | None) -> None:
    """Add one page, or with a preview's token that page and its linked pages."""

    def items() -> Iterator[IngestItem]:
        for page in pages(pipeline, url, labels, scope_token):
            if isinstance(page, Problem):
                (pipeline.report.skipped if page.code == "skipped" else pipeline.report.failed).append(page)
            else:
                yield page

    pipeline.ingest(items())


def pages(
    pipeline: Pipeline, url: str, labels: Labels, scope_token: str | None
) -> Iterator[IngestItem | Problem]:
    """Fetch the pages one by one, the start page first. Only that page gets the title."""
    from sourcebook.ingest.addresses import shown_as_given
    from sourcebook.ingest.crawl import crawl
    from sourcebook.ingest.fetch import Fetched, Fetcher

    settings = pipeline.settings
    key, limit = scope_key(pipeline.corpus, settings), settings.crawl_max_pages
    with Fetcher(settings) as fetcher:
        found: Iterable[Fetched | Problem] = (
            [fetcher.get(url)]
            if scope_token is None
            else crawl(fetcher, url, scope_token, key, limit, pipeline.progress)
        )
        for page in found:
            if isinstance(page, Problem):
                yield page
                continue
            source = shown_as_given(page.url)
            parts = urlsplit(source)
            name = PurePosixPath(unquote(parts.path)).stem or parts.netloc
            yield item_of(pipeline, source, source, name, page.kind, page.data, labels)
            labels = {label: value for label, value in labels.items() if label != "title"}


def scope_key(corpus: Corpus, settings: Settings) -> bytes:
    """Return the key that signs a namespace's previews, derived from the configured key or the store's."""
    key = settings.scope_key.get_secret_value().encode() if settings.scope_key else corpus.database.secret
    return hmac.digest(key, corpus.key.namespace.encode(), "sha256")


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
