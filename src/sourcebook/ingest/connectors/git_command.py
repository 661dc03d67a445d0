"""Runs the user's `git` on a scratch repository, so that it can neither prompt nor run a hook.

What git writes to stderr can hold credentials. It only chooses one of our own messages.
"""

import base64
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import psutil
from filelock import FileLock

from sourcebook.errors import MissingExtraError
from sourcebook.ingest.addresses import UnavailableError

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.recurseSubmodules": "false",
    "log.showSignature": "false",
    "safe.bareRepository": "all",
}
_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "LC_ALL": "C",
}
# Set while a hook runs, and they would point git at the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+)"
)
_CAUSES = {
    r"host key": "The host's SSH key is unknown or has changed. Connect once with `ssh` to check it.",
    r"error: 30\d": "It redirects to another address. Add the repository by that address.",
    r"authentication|could not read (username|password)|permission denied|error: 40[13]": (
        "It refused the credentials, or there were none. Set up a git credential helper or an SSH agent."
    ),
    r"not found|not appear to be a git|not a git repo": "There is no such repository, or you may not see it.",
    r"remote ref|not our ref": "It has no such branch, tag or commit.",
    r"certificate": "Its certificate is not trusted. Set git's `http.sslCAInfo`.",
    r"resolve|connect|timed out|error: (5\d\d|429)": "Its server is down or cannot be reached.",
}
_OTHERWISE = "Git failed. Run `git clone` on it to see why."
_SCRATCH, _IN_USE = "sourcebook-git-", "in-use.lock"


class RedirectedError(UnavailableError):
    """The server sent git to another address, which nobody has checked."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder. Those that killed runs left are deleted, since they hold unredacted files."""
    # Only the holder of a folder's lock makes it a repository, so a new one is never taken for a leftover.
    for head in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*/HEAD"):
        with suppress(OSError):  # It is in use, or another user's.
            if not head.parent.is_symlink():
                with FileLock(head.with_name(_IN_USE), timeout=0):
                    shutil.rmtree(head.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, _IN_USE)),
    ):
        yield Path(folder)


class Git:
    def __init__(self, folder: Path, shown: str) -> None:
        self._program = shutil.which("git") or ""
        if not self._program:
            raise MissingExtraError(f"Reading {shown} needs git. Install it, and put it on your PATH.")
        self._folder, self._shown = folder, shown
        self.settings = dict(_SETTINGS)
        """Passed in the environment, where other users cannot read them as they can a command line."""

    def sign_in(self, user: str, password: str) -> None:
        secret = base64.b64encode(f"{user}:{password}".encode()).decode()
        # After a redirect, git would send the header to the other host.
        self.settings |= {
            "http.extraHeader": f"Authorization: Basic {secret}",
            "http.followRedirects": "false",
        }

    def run(self, *arguments: str, seconds: float, stdin: bytes = b"") -> bytes:
        with self._started(arguments, subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(stdin, seconds)
            except subprocess.TimeoutExpired:
                raise UnavailableError(
                    f"{self._shown} did not answer within {seconds:g} s. "
                    "Try again, or raise SOURCEBOOK_FETCH_TIMEOUT."
                ) from None
        if process.returncode:
            said = errors.decode(errors="replace").lower()
            cause = next((text for sign, text in _CAUSES.items() if re.search(sign, said)), _OTHERWISE)
            failure = RedirectedError if "redirects" in cause else UnavailableError
            raise failure(f"{self._shown} could not be read. {cause}")
        return output

    @contextmanager
    def conversation(self, *arguments: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Start a command that answers line by line, and yield its input and its output."""
        with self._started(arguments, subprocess.DEVNULL) as process:
            assert process.stdin and process.stdout
            yield process.stdin, process.stdout

    @contextmanager
    def _started(self, arguments: tuple[str, ...], stderr: int) -> Iterator["subprocess.Popen[bytes]"]:
        with subprocess.Popen(
            [self._program, *arguments],
            cwd=self._folder,
            env=self._environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,  # Without a terminal, ssh fails where it would ask.
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    _kill_with_children(process.pid)

    def _environment(self) -> Mapping[str, str]:
        variables = self._inherited | _VARIABLES | {"GIT_DIR": str(self._folder)}
        first = int(variables.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(self.settings.items(), first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables | {"GIT_CONFIG_COUNT": str(first + len(self.settings))}

    @cached_property
    def _inherited(self) -> dict[str, str]:
        return {
            name: value for name, value in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(name)
        }


def _kill_with_children(pid: int) -> None:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.Error):
                process.kill()
