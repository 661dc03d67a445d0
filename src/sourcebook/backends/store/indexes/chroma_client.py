"""A Chroma server or folder, opened on first use, whose failures name it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import chromadb
import httpx
from chromadb.config import Settings
from chromadb.errors import NotFoundError
from filelock import FileLock

from sourcebook.backends.store.indexes.protocols import OutOfStepError
from sourcebook.backends.store.indexes.remote import (
    ANSWER_SECONDS,
    CONNECT_SECONDS,
    WRITE_SECONDS,
    server_url,
    without_password,
)
from sourcebook.backends.store.sources import stamp_of
from sourcebook.errors import IndexUnavailableError, SourcebookError


class ChromaServer:
    def __init__(self, url: str) -> None:
        self._url = server_url("SOURCEBOOK_CHROMA_URL", url)
        self._clients: dict[bool, Any] = {}

    @contextmanager
    def client(self, *, writes: bool) -> Iterator[Any]:
        with _explained(without_password(self._url), "SOURCEBOOK_CHROMA_URL"):
            if writes not in self._clients:
                self._clients[writes] = self._connect(WRITE_SECONDS if writes else ANSWER_SECONDS)
            yield self._clients[writes]

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _connect(self, seconds: float) -> Any:
        address, timeout = without_password(self._url), httpx.Timeout(seconds, connect=CONNECT_SECONDS)
        user, password = (unquote(part or "") for part in (self._url.username, self._url.password))
        auth = (user, password) if user or password else None
        # Chroma's client waits for ever, even while it is being made, and has no setting to stop that.
        beat = httpx.get(f"{address}/api/v2/heartbeat", auth=auth, timeout=timeout).raise_for_status()
        headers = {"Authorization": beat.request.headers["Authorization"]} if auth else {}
        client: Any = chromadb.HttpClient(address, headers=headers, settings=_settings())
        client._server._session.timeout = timeout
        return client


class ChromaFolder:
    """A local Chroma database.

    Chroma caches it in memory, so processes take turns and reopen it after a write.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._threads = threading.RLock()
        self._client: Any = None
        self._left_at: str | None = None

    @contextmanager
    def client(self, *, writes: bool) -> Iterator[Any]:
        turn = FileLock(self._path / "sourcebook.lock", timeout=WRITE_SECONDS if writes else ANSWER_SECONDS)
        with _explained(str(self._path), "SOURCEBOOK_CHROMA_PATH"), self._threads, turn:
            if self._client is None or self._stamp() != self._left_at:
                self.close()
                self._client = chromadb.PersistentClient(self._path, _settings())
            try:
                yield self._client
            finally:
                self._left_at = self._stamp()

    def close(self) -> None:
        """Close the client. Any other user of the folder reopens it."""
        with self._threads:
            if self._client is not None:
                self._client.close()
                self._client = None

    def _stamp(self) -> str | None:
        file = self._path / "chroma.sqlite3"
        return stamp_of(file.stat()) if file.exists() else None


@cache
def folder_at(path: Path) -> ChromaFolder:
    """Return the process's one client for a folder, since Chroma reloads nothing while another is open."""
    return ChromaFolder(path)


def _settings() -> Settings:
    """Return Chroma's settings, without the `.env` file that it would read from the working directory."""
    return Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]


@contextmanager
def _explained(place: str, variable: str) -> Iterator[None]:
    try:
        yield
    except (SourcebookError, OutOfStepError):
        raise
    except NotFoundError as error:
        raise OutOfStepError("The Chroma collection has been deleted.") from error
    except Exception as error:  # Chroma raises even the bare Exception.
        reason = str(error).partition("\n")[0][:300].rstrip(".") or type(error).__name__
        raise IndexUnavailableError(
            f"Chroma at {place} failed: {reason}. Check that it is healthy, and that {variable} is right."
        ) from error
