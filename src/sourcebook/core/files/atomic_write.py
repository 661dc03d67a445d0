"""Writes a file so that it has either the old content or the new, even after a crash."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from sourcebook.errors import StoreError, os_errors_as

BUSY_WAITS = (0.01, 0.05, 0.2, 0.5, 1.0) if sys.platform == "win32" else ()
"""Windows refuses to replace a file for as long as a reader or a virus scanner has it open."""
DRAFT_NAMES = f".{'[0-9a-f]' * 16}.tmp"
"""The glob pattern for the temporary files that `replacing` writes."""


def replace_file(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace a file's content, keeping its permissions. `durable` also protects against power loss."""
    with os_errors_as(StoreError, f"write {path}", "Check space and permissions."):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=durable) as file:
            file.write(data)


@contextmanager
def replacing(path: Path, *, durable: bool = True, private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a temporary file that becomes `path` if the block succeeds. `private` hides it from others."""
    draft = path.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def _rename(draft: Path, path: Path) -> Path:
    for wait in BUSY_WAITS:
        with suppress(PermissionError):
            return draft.replace(path)
        time.sleep(wait)
    return draft.replace(path)
