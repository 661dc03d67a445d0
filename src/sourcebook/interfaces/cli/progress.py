"""Shows progress on stderr: as bars on a terminal, and as an occasional line in a log."""

import threading
import time

from rich import progress

from sourcebook.interfaces.cli.output import plain, stderr, warn

_LOG_SECONDS = 10


class Bars:
    """A `Progress` callback. The bars leave the screen as soon as every stage is done."""

    def __init__(self) -> None:
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,  # Its stand-in for stderr would act on the escape sequences in a log line.
        )
        self._tasks: dict[str, progress.TaskID] = {}
        self._logged = time.monotonic()
        self._lock = threading.Lock()

    def __call__(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            if stderr.is_terminal:
                self._draw(stage, done, total)
            elif time.monotonic() - self._logged > _LOG_SECONDS:
                self._logged = time.monotonic()
                warn(f"{stage}: {done:,} of {total:,}", "")

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def _draw(self, stage: str, done: int, total: int) -> None:
        if done < total:
            if stage not in self._tasks:
                self._tasks[stage] = self._bars.add_task(plain(stage).plain)
                self._bars.start()
            self._bars.update(self._tasks[stage], completed=done, total=total)
        elif stage in self._tasks:
            self._bars.remove_task(self._tasks.pop(stage))
            if not self._tasks:
                self.close()
