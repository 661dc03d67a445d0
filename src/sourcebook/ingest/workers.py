"""Worker processes with time and memory caps, so that a hang or a crash fails one file and no more."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self, TypeVar, cast

import psutil

from sourcebook.errors import ReadError, SourcebookError
from sourcebook.ingest.worker import STILL_WORKING, TaskFailure, WorkerTask
from sourcebook.settings import Settings

T = TypeVar("T")

OVER_CAP = "parse_limit"
MAX_WORKERS = 8
_POLL_SECONDS = 0.05
# Imports and readers make many small objects and few cycles, so garbage is collected less often.
_PROGRAM = "import gc; gc.set_threshold(100_000); from sourcebook.ingest.worker import main; main()"


class _Worker:
    """One process. `multiprocessing` would import the caller's main script again, or fork its threads."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._replies = self._process.stdin, self._process.stdout
        self.busy_since: float | None = None
        self.failure: TaskFailure | None = None
        try:
            # It says its own id: on Windows a virtual environment's Python only launches the real one.
            self._monitor = psutil.Process(pickle.load(self._replies))
        except (EOFError, pickle.UnpicklingError, psutil.Error) as error:
            self.stop()
            raise SourcebookError(
                f"Cannot start a reader process with {sys.executable}. Check that it can import sourcebook."
            ) from error

    @property
    def alive(self) -> bool:
        return self.failure is None and self._process.poll() is None

    def run(self, job: WorkerTask[T]) -> T | TaskFailure:
        self.busy_since = time.monotonic()
        try:
            pickle.dump(job, self._jobs, pickle.HIGHEST_PROTOCOL)
            self._jobs.flush()
            while (reply := pickle.load(self._replies)) == STILL_WORKING:
                self.busy_since = time.monotonic()
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            status = self._process.returncode
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            reason = f"The {job.kind} reader crashed ({cause}). The file may be damaged: save it again."
            return self.failure or TaskFailure(ReadError.code, reason)
        finally:
            self.busy_since = None
        return cast("T | TaskFailure", reply)

    def megabytes(self) -> float:
        try:
            return self._monitor.memory_info().rss / 2**20
        except psutil.Error:
            return 0

    def kill(self) -> None:
        if self.busy_since and self._process.poll() is None:
            with suppress(psutil.Error):
                for converter in self._monitor.children(recursive=True):
                    converter.kill()
        self._process.kill()

    def stop(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._jobs, self._replies):
            with suppress(OSError):
                pipe.close()


class Workers:
    """A pool whose processes start when there is work for them, and all end with the `with` block."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.count = min(settings.cores, MAX_WORKERS)
        self._threads = ThreadPoolExecutor(self.count, "sourcebook-read")
        self._by_thread: dict[int, _Worker] = {}
        self._closing = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._watchdog.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._by_thread.values()):
            worker.kill()
        self._threads.shutdown()
        self._watchdog.join()
        for worker in self._by_thread.values():
            worker.stop()

    def submit(self, job: WorkerTask[T]) -> Future[T | TaskFailure]:
        return self._threads.submit(self._run, job)

    def _run(self, job: WorkerTask[T]) -> T | TaskFailure:
        worker = self._by_thread.get(threading.get_ident())
        if worker is None or not worker.alive:
            if worker:
                worker.stop()
            worker = self._by_thread[threading.get_ident()] = _Worker()
        if self._closing.is_set():
            return TaskFailure(ReadError.code, "The ingest was stopped.")
        result = worker.run(job)
        # What one file left behind must not count against the next.
        if worker.alive and worker.megabytes() > self._settings.parse_memory_mb / 2:
            worker.stop()
        return result

    def _watch(self) -> None:
        while not self._closing.wait(_POLL_SECONDS):
            for worker in list(self._by_thread.values()):
                if (since := worker.busy_since) and (reason := self._exceeded_limit(worker, since)):
                    worker.failure = TaskFailure(OVER_CAP, reason)
                    worker.kill()

    def _exceeded_limit(self, worker: _Worker, since: float) -> str | None:
        seconds, megabytes = self._settings.parse_timeout, self._settings.parse_memory_mb
        if time.monotonic() - since > seconds:
            return f"Reading it took over {seconds:g} s. Raise SOURCEBOOK_PARSE_TIMEOUT to allow more."
        if worker.megabytes() > megabytes:
            return f"Reading it took over {megabytes:,} MB of memory. Raise SOURCEBOOK_PARSE_MEMORY_MB."
        return None
