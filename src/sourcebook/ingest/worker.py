"""The process that reads files. It answers pickled jobs on its standard streams until they close."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import BinaryIO, Generic, NamedTuple, TypeVar

from sourcebook import errors
from sourcebook.backends.store.rows import LARGE_CHUNKS, Names
from sourcebook.ingest.paths import printable
from sourcebook.ingest.raw_text import secrets_in_file
from sourcebook.readers import ReadOptions, identify, plug_ins, read
from sourcebook.readers.properties import properties_of
from sourcebook.records import Metadata
from sourcebook.text.allowance import Allowance
from sourcebook.text.blocks import Unread
from sourcebook.text.chunking import CHUNK_CHARS, NewChunk, each_chunk
from sourcebook.text.limits import LIMITS
from sourcebook.text.properties import clean_properties
from sourcebook.text.redaction import Redactor, without_credentials

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class WorkerTask(ABC, Generic[T]):
    """Work on the bytes of an untrusted file, to be done in a worker process."""

    data: bytes
    kind: str
    options: ReadOptions

    @abstractmethod
    def perform(self) -> T: ...

    def safe_message(self, message: str) -> str:
        """Return what may be reported of a library's error message, which can quote the file."""
        return without_credentials(message)


@dataclass(frozen=True, slots=True)
class Content:
    """The passages, title and unread parts of a parsed file."""

    chunks: Sequence[NewChunk]
    title: str
    page_count: int | None
    unread: list[Unread]
    redactions: dict[str, int] | None = None
    """How many secrets of each type were found. Unless it is None, the file's bytes must not be kept."""
    format: str | None = None
    """The format that the content shows, which need not be the one that the name gave."""
    properties: Metadata | None = None


class Destination(NamedTuple):
    """How a file is going to be stored."""

    file_name: str
    labelled_title: str
    fallback_title: str
    compress: bool

    def names(self, content_title: str) -> Names:
        stated = self.labelled_title or content_title[: LIMITS["title_chars"]]
        return Names(stated or self.fallback_title, stated, self.file_name)

    def prepare(self, content: Content) -> Content:
        from sourcebook.backends.store.prepared_chunks import prepare_chunks

        names = self.names(content.title)
        return replace(content, chunks=prepare_chunks(content.chunks, names, compress=self.compress))


@dataclass(frozen=True, slots=True)
class ParseTask(WorkerTask[Content]):
    chunk_chars: int = CHUNK_CHARS
    redactor: Redactor | None = None
    """None is for text that is shown and not stored."""
    plug_ins: Mapping[str, str] = field(default_factory=plug_ins)
    """Looked up once by the parent, since that would be much of each worker's start."""
    destination: Destination | None = None

    def perform(self) -> Content:
        content = self._read()
        # Here, it holds up no thread of a server. For a small file, the parent's warm caches are worth more.
        if self.destination and len(content.chunks) >= LARGE_CHUNKS:
            self.options.on_slow_page()  # The file has been read, so its time limit starts anew.
            return self.destination.prepare(content)
        return content

    def _read(self) -> Content:
        kind = identify(self.data, self.kind, self.plug_ins)
        parsed, counts = read(self.data, kind, self.options, self.plug_ins), None
        properties = None
        if redactor := self.redactor:
            stated = properties_of(self.data, kind, self.options) | parsed.properties
            properties, in_properties = clean_properties(stated, redactor)
            parsed, counts = redactor.parsed(parsed)
            counts = counts or in_properties or secrets_in_file(self.data, redactor, self.options) or None
        made = each_chunk(parsed.blocks, self.chunk_chars)
        allowance = Allowance.of_file(len(self.data), self.options.max_file_growth)
        title = parsed.title[: LIMITS["title_chars"]]
        chunks = list(allowance.admit(made, title, properties or {}) if redactor else made)
        # A lone surrogate would otherwise fail the whole batch, at the catalog.
        "".join([parsed.title, *(text for c in chunks for text in (c.text, *c.headings))]).encode()
        return Content(chunks, parsed.title, parsed.page_count, parsed.unread, counts, kind, properties)

    def safe_message(self, message: str) -> str:
        """Drop the message if secrets are recognised by their context, which a short quotation lacks."""
        return without_credentials(message) if self.redactor in (None, Redactor()) else ""


@dataclass(frozen=True, slots=True)
class TaskFailure:
    """An error as plain data, since a plug-in's own class may not load in the parent."""

    code: str
    reason: str


STILL_WORKING = "still working"
_GRACE_SECONDS = 30
_MAX_DETAIL_CHARS = 300


def run(job: WorkerTask[T]) -> T | TaskFailure:
    try:
        return job.perform()
    except errors.SourcebookError as error:
        return TaskFailure(error.code, printable(without_credentials(str(error))))
    except BaseException as error:  # noqa: BLE001 (a reader's exit or Rust panic, too, fails that file alone)
        detail = type(error).__name__ + job.safe_message(f": {error}")[:_MAX_DETAIL_CHARS]
        reason = f"The {job.kind} reader failed ({detail}). The file may be damaged: save it again."
        return TaskFailure(errors.ReadError.code, printable(reason))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C, and then stops this process.
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a native library prints or reads must not touch the protocol.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    threading.Thread(target=_exit_with_parent, args=(int(sys.argv[1]),), daemon=True).start()
    _send(replies, os.getpid())
    with suppress(EOFError):
        while True:
            _send(replies, _answer(pickle.load(jobs), replies))


def _answer(job: WorkerTask[T], replies: BinaryIO) -> T | TaskFailure:
    def restart_clock() -> None:
        # Ends an orphan whose reader hangs holding the interpreter's lock, which no Python thread could.
        seconds = min(job.options.parse_timeout + _GRACE_SECONDS, threading.TIMEOUT_MAX / 2)
        faulthandler.dump_traceback_later(seconds, exit=True)

    def on_slow_page() -> None:
        restart_clock()
        _send(replies, STILL_WORKING)

    restart_clock()
    result = run(replace(job, options=replace(job.options, on_slow_page=on_slow_page)))
    faulthandler.cancel_dump_traceback_later()
    return result


def _send(replies: BinaryIO, message: object) -> None:
    pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
    replies.flush()


def _exit_with_parent(pid: int) -> None:
    """End this process when its parent ends, since a killed parent cannot stop a reader that hangs."""
    time.sleep(1)  # Most workers are done by then, and never pay for the import.
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)
