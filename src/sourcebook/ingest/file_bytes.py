"""Reads a file within the size limit that applies to every document."""

from contextlib import suppress
from pathlib import Path

from sourcebook.errors import NotFoundError, ReadError, TooLargeError, os_errors_as
from sourcebook.readers import format_of
from sourcebook.readers.signatures import HEAD_BYTES
from sourcebook.settings import Settings


def read_file(path: Path, settings: Settings) -> bytes:
    """Return a regular file's bytes. A pipe or a device is refused, since reading one may never end."""
    with os_errors_as(ReadError, f"read {path}", "Check its name and permissions."):
        if not path.is_file():
            fault = "is not a regular file" if path.exists() else "does not exist"
            raise NotFoundError(f"{path} {fault}. Check the path.")
        check_size(path.stat().st_size, settings)
        return path.read_bytes()


def format_of_file(path: str, *, is_chosen: bool = True) -> str:
    """Return the likely format of a regular file. Its start is read only if its name does not tell."""

    def head() -> bytes:
        with suppress(OSError), Path(path).open("rb") as file:
            return file.read(HEAD_BYTES)
        return b""

    return format_of(path, head, is_chosen=is_chosen)


def check_size(size: int, settings: Settings) -> None:
    if size > settings.max_doc_mb * 2**20:
        raise TooLargeError(
            f"It takes {size / 2**20:,.4g} MB, over the limit of {settings.max_doc_mb:g} MB. "
            "Raise SOURCEBOOK_MAX_DOC_MB to read it."
        )
