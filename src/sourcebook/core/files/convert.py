"""Converts a document of any readable format to Markdown."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname, urlopen

import httpx

from sourcebook.errors import InvalidArgumentError, ReadError
from sourcebook.ingest.fetch import Fetcher
from sourcebook.ingest.file_bytes import check_size, format_of_file, read_file
from sourcebook.ingest.media import format_of_response
from sourcebook.ingest.worker import Content, ParseTask, TaskFailure
from sourcebook.ingest.workers import Workers
from sourcebook.readers import ReadOptions
from sourcebook.readers.encoding import apply_charset
from sourcebook.settings import Settings

# The chunker writes Markdown. At this size it cuts only between sections and pages, and repeats nothing.
_UNCUT = 2**30


def to_markdown(uri: str, settings: Settings, confine: Callable[[str], Path]) -> str:
    """Convert a path or a `file:`, `http:`, `https:` or `data:` URI. `confine` checks every path."""
    scheme = uri.partition(":")[0].lower()
    if scheme == "data":
        data, kind = _inline(uri, settings)
    elif scheme != "file" and "://" in uri:
        with Fetcher(settings) as fetcher:
            page = fetcher.get(uri)
        data, kind = page.data, page.kind
    else:
        path = confine(_path_of(uri) if scheme == "file" else uri)
        data, kind = read_file(path, settings), format_of_file(str(path))
    return _convert(data, kind, settings)


@lru_cache(1)  # A long document is asked for one part after another.
def _convert(data: bytes, kind: str, settings: Settings) -> str:
    with Workers(settings) as workers:
        content = workers.submit(ParseTask(data, kind, ReadOptions.of(settings), _UNCUT)).result()
    if isinstance(content, TaskFailure):
        raise ReadError(content.reason)
    return "\n\n".join(_parts(content)) or "(The document holds no text.)"


def _parts(content: Content) -> Iterator[str]:
    for part in content.unread:
        yield f"> {f'Page {part.page}' if part.page else 'A part'} was not read: {part.reason}"
    page = None
    for chunk in content.chunks:
        if chunk.page not in (None, page):
            page = chunk.page
            yield f"<!-- page {page} -->"
        yield chunk.text


def _path_of(uri: str) -> str:
    try:
        parts = urlsplit(uri)
    except ValueError:
        parts = None
    if parts is None or parts.netloc not in ("", "localhost"):
        raise InvalidArgumentError(f"{uri} is not a file on this machine. Write file:///absolute/path.")
    return url2pathname(parts.path)


def _inline(uri: str, settings: Settings) -> tuple[bytes, str]:
    try:
        with urlopen(uri) as response:
            data, headers = response.read(), response.headers
    except ValueError as error:
        raise InvalidArgumentError(f"The data: URI is malformed ({error}). Encode it again.") from error
    check_size(len(data), settings)
    stated = httpx.Headers({"content-type": headers.get_content_type()})
    kind = format_of_response(httpx.URL("data:"), stated, lambda: data)
    return apply_charset(data, kind, headers.get_content_charset()), kind
