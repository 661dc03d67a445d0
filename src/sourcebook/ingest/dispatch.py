"""Sends each source of an `add` to the code that reads its kind."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sourcebook.errors import (
    FetchError,
    InvalidArgumentError,
    NotFoundError,
    ReadError,
    TooLargeError,
    UnsupportedFormatError,
    os_errors_as,
)
from sourcebook.ingest.file_bytes import format_of_file
from sourcebook.ingest.folders import sync
from sourcebook.ingest.items import Labels
from sourcebook.ingest.paths import PathLike, resolve, spellings
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.roots import follow
from sourcebook.records import Problem

is_url = re.compile(r"[A-Za-z][A-Za-z0-9+]+://|(?i:git\+ext::)").match
_SHORT_SSH_ADDRESS = re.compile(r"(\w+@[\w.-]+):/?(.+\.git)")


def add_sources(
    pipeline: Pipeline,
    given: PathLike | Iterable[PathLike],
    labels: Labels,
    scope_token: str | None,
    *,
    site: bool = False,
) -> None:
    """Add paths and URLs. A single source that cannot be reached raises; one of a list is only reported."""

    @contextmanager
    def reported(source: str) -> Iterator[None]:
        try:
            yield
        except (NotFoundError, FetchError, ReadError, TooLargeError) as error:
            if isinstance(given, str | os.PathLike):
                raise
            pipeline.report.failed.append(Problem(source, str(error), error.code))

    names = spellings(given)
    for name in names:
        if (short := _SHORT_SSH_ADDRESS.fullmatch(name)) and not os.path.lexists(name):
            raise InvalidArgumentError(f"To add that repository, write git+ssh://{short[1]}/{short[2]}")
    paths = []
    for path in dict.fromkeys(resolve(name) for name in names if not is_url(name)):
        if scope_token is not None or site:
            raise InvalidArgumentError(f"A site or a scope token belongs to a URL, and {path} is not one.")
        with reported(str(path)):
            if _can_follow(pipeline, path, labels):
                paths.append(path)
    if paths:
        pipeline.admit(map(str, paths))
        sync(pipeline, follow(pipeline.corpus, paths, labels), labels)
    for url in filter(is_url, names):
        from sourcebook.ingest.addresses import shown_as_given
        from sourcebook.ingest.remote_sources import add_remote

        with reported(shown_as_given(url)):
            add_remote(pipeline, url, labels, scope_token, site=site)


def _can_follow(pipeline: Pipeline, path: Path, labels: Labels) -> bool:
    with os_errors_as(NotFoundError, f"find {path}", "Check the path, and that its drive is mounted."):
        mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        if "title" in labels:
            raise InvalidArgumentError(f"A title names one document, but {path} is a folder. Add a file.")
        return True
    if not stat.S_ISREG(mode):
        raise NotFoundError(f"{path} is not a regular file or folder. Save its content to a file.")
    try:
        format_of_file(str(path))
    except UnsupportedFormatError as error:
        pipeline.report.failed.append(Problem(str(path), str(error), error.code))
        return False
    return True
