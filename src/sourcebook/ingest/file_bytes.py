"""Reads a file within the size limit that applies to every document."""

from pathlib import Path

from sourcebook.errors import NotFoundError, ReadError, TooLargeError, os_errors_as
from sourcebook.settings import Settings


def read_file(path: Path, settings: Settings) -> bytes:
    """Return a regular file's bytes. A pipe or a device is refused, since reading one may never end."""
    with os_errors_as(ReadError, f"read {path}", "Check its name and permissions."):
        if not path.is_file():
            fault = "is not a regular file" if path.exists() else "does not exist"
            raise NotFoundError(f"{path} {fault}. Check the path.")
        check_size(path.stat().st_size, settings)
        return path.read_bytes()


def check_size(size: int, settings: Settings) -> None:
    if size > settings.max_doc_mb * 2**20:
        raise TooLargeError(
            f"It takes {size / 2**20:,.4g} MB, over the limit of {settings.max_doc_mb:g} MB. "
            "Raise SOURCEBOOK_MAX_DOC_MB to read it."
        )
