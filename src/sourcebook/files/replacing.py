"""Writes a file so that a reader, or a crash, meets either the old content or the new."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from sourcebook.errors import StoreError


def replace_file(path: Path, data: bytes, *, durable: bool = True) -> None:
    """The file keeps its permissions. What can be regenerated need not be `durable` against power loss."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise StoreError(f"Cannot write {path}: {error.strerror}. Check space and permissions.") from error
