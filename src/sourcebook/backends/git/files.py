"""Reads the files of a repository that may not be trusted."""

import errno
import stat
from pathlib import Path

MAX_TEXT_BYTES = 2**20


def read_file(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Return a regular file's content, or nothing if there is none. A pipe or a device is never opened."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    if not stat.S_ISREG(status.st_mode):
        return b""
    if status.st_size > limit:
        raise OSError(errno.EFBIG, f"it is larger than {limit // 2**20} MB", str(path))
    return path.read_bytes()
