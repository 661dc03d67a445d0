"""Waits for changes under the followed paths."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from watchfiles import Change, watch
from watchfiles._rust_notify import WatchfilesRustInternalError

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.errors import SourcebookError
from sourcebook.ingest.walk import is_store_part

_QUIET_MS = 150
_RECHECK_MS = 500

Identities = dict[str, tuple[int, int]]


def wake_ups(corpus: Corpus, stop: threading.Event, is_due: Callable[[], bool]) -> Iterator[None]:
    """Yield whenever a followed path has changed or `is_due` says so, until `stop` is set.

    The first comes once the watcher is running, so no change can fall between a sync and the watch. The
    watcher starts again when a followed path is added, vanishes or is replaced.
    """
    while not stop.is_set():
        if watched := _watched(corpus):
            yield from _while_in_place(corpus, watched, stop, is_due)
            continue
        yield
        while not stop.wait(_RECHECK_MS / 1000) and not (_watched(corpus) or is_due()):
            continue


def _while_in_place(
    corpus: Corpus, watched: Identities, stop: threading.Event, is_due: Callable[[], bool]
) -> Iterator[None]:
    store = corpus.database.folder.resolve()

    def is_relevant(_change: Change, path: str) -> bool:
        changed = Path(path)
        inside = changed.relative_to(store).parts if changed.is_relative_to(store) else ()
        return not (".git" in changed.parts or (inside and is_store_part(inside[0])))

    batches = watch(
        *watched,
        watch_filter=is_relevant,
        step=_QUIET_MS,
        stop_event=stop,
        rust_timeout=_RECHECK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    try:
        for number, changes in enumerate(batches):
            # A path that is deleted and made again may get its old inode, but it has lost its watch.
            if any((Change.deleted, path) in changes for path in watched):
                return
            if changes or number == 0 or is_due():
                yield
            if _watched(corpus) != watched:
                return
    except (FileNotFoundError, WatchfilesRustInternalError):
        stop.wait(_RECHECK_MS / 1000)  # A path vanished as the watch began, or a name was not UTF-8.
    except OSError as error:
        raise SourcebookError(
            f"Cannot watch for changes: {error}. Raise the system's limit on watches, "
            "or set WATCHFILES_FORCE_POLLING=true."
        ) from error
    finally:
        batches.close()


def _watched(corpus: Corpus) -> Identities:
    """Return the device and inode of each followed path that exists. Saving a file by rename changes them."""
    with corpus.read() as view:
        roots = sources.all_roots(view)
    found = {}
    for root in roots:
        try:
            status = Path(root.path).stat()
        except OSError:
            continue  # The sync reports it.
        found[root.path] = status.st_dev, status.st_ino
    return found
