"""Keeps one index of one corpus up to date with the catalog, and rebuilds it if it is damaged or lost."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

from sourcebook.backends.store.indexes.protocols import CorpusIndex, OutOfStepError, S
from sourcebook.backends.store.indexes.remote import RemoteIndex
from sourcebook.backends.store.view import View
from sourcebook.errors import IndexUnavailableError, SourcebookError
from sourcebook.records import Gap

REST_SECONDS = 10
"""After its server has failed, searches leave the updating of an index alone for this long."""
PROBE_SECONDS = 1
"""A server that has just answered is taken to be up for this long."""

log = logging.getLogger(__name__)
T = TypeVar("T")


class Follower(Generic[S]):
    """Updates one index. `lag` counts the changes that a search would have to score from the catalog."""

    def __init__(
        self,
        name: str,
        index: CorpusIndex[S],
        read: Callable[[], AbstractContextManager[View]],
        lag: Callable[[View, S | None], int],
    ) -> None:
        self.name, self.is_shared = name, index.is_shared
        self._index, self._read, self._lag = index, read, lag
        self._failure: tuple[float, list[Gap]] = 0, []
        self._probed: tuple[float, list[Gap]] = 0, []

    def pin(self) -> S | None:
        return unless_damaged(self._index.pin)

    def begin_pin(self) -> Callable[[View], S | None]:
        """Call this before taking the snapshot, and its result with it.

        The position of an index on a server is a row of the snapshot, and needs no transaction of its own.
        """
        if isinstance(self._index, RemoteIndex):
            return self._index.pin_in
        pinned = self.pin()
        return lambda _view: pinned

    def update(self, *, wait: bool = False, verify: bool = False, rebuild: bool = False) -> list[Gap]:
        """Update the index, unless another process is doing so and `wait` is false.

        A server's failure is a gap.
        """
        if not self._index.exists():
            with self._read() as view:
                if not self._lag(view, None):
                    return self.outage()
        try:
            with self._index.lock(wait=wait) as held:
                if held and (rebuild or not self._try_to_resume(verify)):
                    self._rebuild()
        except (IndexUnavailableError, OutOfStepError) as error:
            gaps = [Gap(IndexUnavailableError.code, self.name, f"It was not updated. {error}")]
            self._failure = time.monotonic() + REST_SECONDS, gaps
            return gaps
        except (OSError, ValueError) as error:
            log.warning("Cannot write the %s (%s); searches will be slower.", self.name, error)
        return []

    def update_unless_backing_off(self) -> list[Gap]:
        until, gaps = self._failure
        return gaps if time.monotonic() < until else self.update()

    def outage(self) -> list[Gap]:
        """Probe the server of an index that is not needed yet, so that a wrong URL shows before the corpus
        grows.
        """
        until, gaps = self._probed
        if time.monotonic() >= until:
            try:
                self._index.probe()
                gaps = []
            except IndexUnavailableError as error:
                gaps = [Gap(error.code, self.name, f"Nothing was missed without it. {error}")]
            self._probed = time.monotonic() + (REST_SECONDS if gaps else PROBE_SECONDS), gaps
        return gaps

    def faults(self) -> list[Gap]:
        """Return what is wrong with the index on its server. One that is being updated is not checked."""
        try:
            if self.is_shared:
                with self._index.lock(wait=False) as held:
                    if held:
                        self._verify()
        except IndexUnavailableError as error:
            return [Gap(error.code, self.name, str(error))]
        except OutOfStepError as error:
            return [Gap("damaged_index", self.name, f"{error} Run `sourcebook doctor --repair`.")]
        return []

    def _try_to_resume(self, verify: bool) -> bool:
        """Update the index from where it is. Return false if it must be rebuilt."""
        if not self.is_shared:
            return bool(unless_damaged(self._catch_up))
        try:
            if verify:
                self._verify()
            return self._catch_up()
        except OutOfStepError as error:
            log.warning("The %s will be rebuilt from the catalog. %s", self.name, error)
            return False

    def _rebuild(self) -> None:
        self._index.clear()
        try:
            self._catch_up()
        except (OSError, ValueError):
            self._index.clear()  # Half an index would keep the last of a disk's space from the catalog.
            raise

    def _verify(self) -> None:
        pinned = self.pin()
        with self._read() as view:
            self._index.verify(view, fitting(pinned, view))

    def _catch_up(self) -> bool:
        while True:
            pinned = self.pin()
            with self._read() as view:
                usable = fitting(pinned, view)
                holds_deleted = pinned is not None and (usable is None or pinned.seq < view.seq)
                if not (holds_deleted or self._lag(view, usable)) or self._index.update(view, usable):
                    return True


def fitting(pinned: S | None, view: View) -> S | None:
    return pinned if pinned and pinned.fits(view) else None


def unless_damaged(use_index: Callable[[], T]) -> T | None:
    """Call `use_index`, and return None if it fails in a way that damaged index files cause."""
    try:
        return use_index()
    except SourcebookError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        log.info("An index is unusable and will be rebuilt from the catalog: %s", error)
        return None
