"""The worker process, which only runs jobs, and the operator's list of jobs."""

import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from sourcebook.backends.store.jobs import EMBED, INDEX, READ, outstanding
from sourcebook.core.book import Sourcebook
from sourcebook.core.jobs.runner import POLL_SECONDS, JobRunner
from sourcebook.core.source_refresher import SourceRefresher


def work(book: Sourcebook, *, embed: bool, say: Callable[[str], None]) -> None:
    """Run jobs until Ctrl-C or SIGTERM (on Windows, Ctrl-Break)."""
    signal.signal(getattr(signal, "SIGBREAK", signal.SIGTERM), signal.default_int_handler)
    with (
        closing(JobRunner(book, [READ, EMBED, INDEX] if embed else [READ, INDEX])),
        closing(SourceRefresher(book.services)),
    ):
        with suppress(KeyboardInterrupt):
            say(f"Taking jobs from {book.location}.")
            while True:
                time.sleep(POLL_SECONDS)  # Ctrl-Break does not cut a sleep short.
        say("Stopping once the jobs under way are done.")


def outstanding_jobs(book: Sourcebook) -> list[dict[str, Any]]:
    """Return the jobs of every namespace that are unfinished or were set aside, oldest first."""
    return outstanding(book.services.store.database)
