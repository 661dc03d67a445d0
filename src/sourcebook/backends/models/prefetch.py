"""Downloads that a server's callers do not wait for."""

import threading
from collections.abc import Callable
from contextlib import suppress

from sourcebook.backends.models.hub import needs_download
from sourcebook.errors import ModelError
from sourcebook.settings import Settings

QUICK_FAILURE_SECONDS = 1.0

_threads: dict[str, threading.Thread] = {}
_starting = threading.Lock()


def require_downloaded(name: str, settings: Settings, load: Callable[[], object]) -> None:
    """Raises while `load` is fetching the model in a thread. Otherwise loading it needs no network."""

    def fetch() -> None:
        with suppress(ModelError):  # The hub module remembers it, and the caller's own load raises it.
            load()

    if settings.offline or not needs_download(name, settings):
        return
    with _starting:
        thread = _threads.get(name)
        if thread is None or not thread.is_alive():
            thread = _threads[name] = threading.Thread(target=fetch, daemon=True)
            thread.start()
    thread.join(QUICK_FAILURE_SECONDS)
    if thread.is_alive():
        raise ModelError(f"The model {name} is being downloaded in the background. Try again shortly.")
