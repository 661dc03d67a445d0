"""A lock on a folder that excludes other threads and processes, and that a killed holder gives up."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sourcebook.backends.store.database import CATALOG_FILE

_POLL_SECONDS = 0.002


@contextmanager
def folder_lock(folder: Path, seconds: float) -> Iterator[None]:
    """Hold the lock, or raise `TimeoutError` if it is not free within `seconds`.

    The folder itself is locked where that is possible. A lock file would outlast a run as root, or a copy
    from a read-only disk, with permissions that shut the store's owner out.
    """
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(folder / f"{CATALOG_FILE}-lock").acquire(seconds, _POLL_SECONDS):
            yield
    else:
        import fcntl

        deadline, descriptor = time.monotonic() + seconds, os.open(folder, os.O_RDONLY)
        try:
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        raise TimeoutError from None
                    time.sleep(_POLL_SECONDS)
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough if a forked child has a copy.
            os.close(descriptor)
