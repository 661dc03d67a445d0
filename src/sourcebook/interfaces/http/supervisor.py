"""Starts a server's worker processes, replaces any that dies, and stops them.

Uvicorn's own supervisor takes over the process that runs it, which here has requests and jobs of its own.
"""

import mmap
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from prometheus_client.multiprocess import mark_process_dead

from sourcebook.errors import ServerError, os_errors_as
from sourcebook.interfaces.tenants.host import Host
from sourcebook.settings import Settings

READY = "ready"
"""The line that a worker writes once it takes requests."""
_RESTART_SECONDS = 1
_NICENESS = 10
"""Slow work then gets about a tenth of a core that a search wants too."""
_IN_MEMORY = "/dev/shm"
"""The first choice for the shared folder, since a full disk must not stop searches."""
# Ctrl-C reaches the whole process group, and must not end a worker that is still importing in a traceback.
_PROGRAM = (
    "import gc, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); gc.set_threshold(50_000); "
    "from sourcebook.interfaces.http.worker import main; main()"
)


@dataclass(frozen=True)
class SharedFolder:
    """A private folder with what a server's processes share: metrics, rates, and the main one's socket."""

    path: Path

    @property
    def main_socket(self) -> Path:
        return self.path / "main.sock"

    def request_count(self) -> memoryview:
        """Return one integer that all processes see. A rare lost update does its reader no harm."""
        with (self.path / "requests").open("a+b") as file:
            file.truncate(8)
            return memoryview(mmap.mmap(file.fileno(), 8)).cast("q")


@dataclass(frozen=True)
class WorkerPlan:
    """All that a worker is told."""

    store: Path
    settings: Settings
    shared: SharedFolder
    requires_token: bool


class Supervisor:
    """Keeps one worker on each listener. A listener outlives its worker, so callers wait for the next."""

    def __init__(
        self, store: Path, host: Host, listeners: Sequence[socket.socket], say: Callable[[str], None]
    ) -> None:
        self.settings = host.settings
        self._store, self._host, self._listeners, self._say = store, host, listeners, say
        self._threads: list[threading.Thread] = []
        self._workers: set[subprocess.Popen[bytes]] = set()
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._tried, self._has_failed = threading.Semaphore(0), False
        self._temporary = ExitStack()
        self._plan: WorkerPlan | None = None

    @property
    def has_started(self) -> bool:
        return bool(self._threads)

    @property
    def has_lost_folder(self) -> bool:
        """Whether the shared folder was deleted, as systemd can do when the server's user logs out."""
        return bool(self._plan and not self._stopping.is_set() and not self._plan.shared.main_socket.exists())

    def start(self) -> socket.socket:
        """Wait until the workers take requests, and return the socket to which they forward."""
        main_socket = self._make_plan()
        for listener in self._listeners:
            self._threads.append(threading.Thread(target=self._keep, args=[listener], daemon=True))
            self._threads[-1].start()
        for _ in self._threads:
            self._tried.acquire()
        if self._has_failed:
            raise ServerError("A worker process did not start. The lines above say why.")
        return main_socket

    def start_again(self) -> socket.socket:
        """Replace the workers with ones that share a new folder, and return the socket in it."""
        with self._starting:
            main_socket = self._make_plan()
            for worker in self._workers:
                worker.terminate()
        return main_socket

    def give_workers_priority(self) -> None:
        """Lower this process's. Linux sets it by thread, so those that start new workers are spared."""
        tasks = {0}
        if sys.platform == "linux":
            spared = {thread.native_id for thread in self._threads}
            tasks = {thread.id for thread in psutil.Process().threads() if thread.id not in spared}
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
        for task in tasks:
            with suppress(OSError):  # The thread has ended.
                os.setpriority(os.PRIO_PROCESS, task, niceness)

    def stop(self) -> None:
        """Hand out no more connections, and wait for the workers to finish their requests."""
        with self._starting:
            self._stopping.set()
            for listener in self._listeners:
                listener.close()
            for worker in self._workers:
                worker.terminate()
        for thread in self._threads:
            thread.join()

    def close(self) -> None:
        self.stop()
        self._temporary.close()

    def _make_plan(self) -> socket.socket:
        """Make the shared folder for the workers that start from now on, and return the socket in it."""
        in_memory = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
        with os_errors_as(ServerError, "make a temporary folder", "Set TMPDIR to a writable one."):
            folder = tempfile.TemporaryDirectory(prefix="sourcebook-", dir=in_memory)
            shared = SharedFolder(Path(self._temporary.enter_context(folder)))
            main_socket = socket.create_server(str(shared.main_socket), family=socket.AF_UNIX)
            self._temporary.enter_context(main_socket)
            self._host.throttle.requests = shared.request_count()
        threads = max(1, self.settings.cores // len(self._listeners))
        settings = self.settings.model_copy(update={"threads": threads})
        self._plan = WorkerPlan(self._store, settings, shared, self._host.requires_token())
        return main_socket

    def _keep(self, listener: socket.socket) -> None:
        while True:
            try:
                ending = f"ended with status {self._run(listener)}"
            except OSError as error:
                ending = f"could not be started ({error.strerror})"
            self._has_failed = True
            self._tried.release()
            if self._stopping.wait(_RESTART_SECONDS):
                return
            self._say(f"A worker process {ending}. Starting another.")

    def _run(self, listener: socket.socket) -> int:
        """Run one worker to its end, passing on what it logs."""
        with self._starting:
            if self._stopping.is_set() or not (plan := self._plan):
                return 0
            variables = {
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "PROMETHEUS_MULTIPROC_DIR": str(plan.shared.path),
            }
            worker = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | variables,
                pass_fds=[listener.fileno()],
            )
            self._workers.add(worker)
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError), worker:
            pickle.dump(plan, worker.stdin)
            worker.stdin.flush()
            for line in worker.stdout:
                if (text := line.decode(errors="replace").rstrip()) == READY:
                    self._tried.release()
                else:
                    self._say(text)
        with self._starting:
            self._workers.remove(worker)
        mark_process_dead(worker.pid, plan.shared.path)  # type: ignore[no-untyped-call]
        return worker.wait()
