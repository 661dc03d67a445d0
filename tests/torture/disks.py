"""Ways to make a process's writes fail in the kernel or in SQLite. None needs a mount or a privilege."""

import ctypes
import io
import os
import resource
from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from sourcebook import Sourcebook
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.errors import StoreError

_CAPABILITIES_VERSION_3 = 0x20080522


def no_file_past(size):
    """Every write past this offset of any file fails, as it does once a disk has no block left."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def no_page_left():
    """SQLite then reports a growing catalog with the very code that it has for a full disk."""
    event.listen(Engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count=1"))


def no_room_for_output():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


def obey_permissions():
    """Root ignores them, until it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION_3, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


@contextmanager
def read_only(folder):
    """For a process that is made to `obey_permissions`."""
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def write_during_a_read(store):
    """A reader that may not write is overtaken by the owner. Prints what its next read finds."""
    obey_permissions()
    with read_only(store):
        book = Sourcebook(store)

    def write(*_):
        store.chmod(0o700)
        (store / CATALOG_FILE).chmod(0o600)
        with Sourcebook(store) as owner:
            owner.delete("timers")

    with read_only(store), pytest.raises(StoreError, match="Retry"):
        book.handle(write).export_archive(io.BytesIO())
    with read_only(store):
        print(book.get("timers").found)
