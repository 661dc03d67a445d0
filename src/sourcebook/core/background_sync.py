"""Keeps a folder and the remote sources in sync, and computes pending vectors while an MCP server runs."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook.core.poller import Poller
from sourcebook.records import Gap

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook

HEAD_START_SECONDS = 1.0
"""The handshake has the processor to itself for this long, unless a call needs the documents sooner."""
FIRST_SYNC_WAIT_SECONDS = 4.0
"""Calls wait for the first sync until it is this old, so that a small folder is never seen half read."""
EMBED_EVERY_SECONDS = 3.0
RETRY_SECONDS = 30.0

log = logging.getLogger(__name__)


class _Embedder(Poller):
    def __init__(self, book: Sourcebook) -> None:
        self._book = book
        super().__init__("Embedding", EMBED_EVERY_SECONDS)

    def poll(self) -> None:
        self._book.embed()


class BackgroundSync:
    """Opens the book on first use. Its threads are daemons, which is safe as each write is a transaction."""

    def __init__(self, open_book: Callable[[], Sourcebook], folder: Path | None, *, embed: bool) -> None:
        self._open_book, self._folder, self._embeds = open_book, folder, embed
        self._store_owner: Sourcebook | None = None
        self._book: Sourcebook | None = None
        self._opened_at = 0.0
        self._opening = threading.Lock()
        self._opened, self._first_sync_ended, self._stop = (
            threading.Event(),
            threading.Event(),
            threading.Event(),
        )
        self._progress = "Listing its files"
        self._failure: str | None = None

    def start(self) -> None:
        if self._folder:
            threading.Thread(target=self._follow, args=(self._folder,), daemon=True).start()
        if self._embeds:
            threading.Thread(target=self._embed, daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        if self._store_owner:
            self._store_owner.close()

    def book(self) -> Sourcebook:
        """Return the book, whose results say so while the folder's sync is unfinished or has failed."""
        with self._opening:
            if self._book is None:
                book = self._store_owner = self._open_book()
                services = replace(book.services, wait_for_sync=self._wait_for_first_sync)
                self._book = book.with_services(services)
                self._opened_at = time.monotonic()
                self._opened.set()
            return self._book

    def _wait_for_first_sync(self) -> list[Gap]:
        """Wait briefly for the folder's first sync. Return a gap if it is unfinished or has failed."""
        if self._folder is None:
            return []
        if not self._first_sync_ended.wait(self._opened_at + FIRST_SYNC_WAIT_SECONDS - time.monotonic()):
            message = f"The folder is still being indexed ({self._progress}), so this result is incomplete."
            return [Gap("incomplete", str(self._folder), f"{message} Try again shortly.")]
        if self._failure:
            return [Gap("incomplete", str(self._folder), f"The folder's sync stopped: {self._failure}")]
        return []

    def _follow(self, folder: Path) -> None:
        self._opened.wait(HEAD_START_SECONDS)
        while not self._stop.is_set():
            try:
                book = self.book().handle(self._note_progress)
                report = book.add(folder, embed=False)
                self._failure = None
                self._first_sync_ended.set()
                stored = len(report.added) + len(report.updated) + len(report.unchanged)
                log.info("%s is in sync: %d documents, %d failed.", folder, stored, len(report.failed))
                for _ in book.watch(embed=False, stop=self._stop):
                    continue
            except Exception as error:  # noqa: BLE001 (a thread that died would leave the folder stale unseen)
                self._failure = str(error)
                self._first_sync_ended.set()
                if not self._stop.is_set():
                    log.warning("Syncing %s failed, and will be tried again: %s", folder, error)
                    self._stop.wait(RETRY_SECONDS)

    def _embed(self) -> None:
        self._opened.wait()
        from sourcebook.core.rescoring_filler import RescoringFiller
        from sourcebook.core.source_refresher import SourceRefresher

        if self._folder:  # Until all its text is stored, reading needs the cores more.
            self._first_sync_ended.wait()
        services = self.book().services
        with (
            closing(_Embedder(self.book())),
            closing(RescoringFiller(services)),
            closing(SourceRefresher(services, services.key.namespace)),
        ):
            self._stop.wait()

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        self._progress = f"{stage}: {done:,} of {total:,}"
