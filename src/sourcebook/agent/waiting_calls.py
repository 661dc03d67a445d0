"""Keeps the tool calls that await a person's decision. Each can be taken once, even across processes."""

import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sourcebook.agent.permissions import ServerTool
from sourcebook.agent.records import Pending
from sourcebook.backends.store.privacy import make_private_folder
from sourcebook.core.files.atomic_write import DRAFT_NAMES, replace_file
from sourcebook.errors import StoreError, os_errors_as
from sourcebook.text.redaction import redact

CONFIRM_WITHIN_SECONDS = 600
READING_SECONDS = 60
"""A call that is asked for again keeps its id, unless less time than this is left to decide on it."""


@dataclass(frozen=True)
class WaitingCall:
    pending: Pending
    agent: str
    owner: str
    address: str
    """The server's `address` when the call was shown."""
    expires: float


_RECORD = TypeAdapter(WaitingCall)


def asking_run(confirmation_id: str) -> str:
    """Return the id of the run that asked for a call."""
    return confirmation_id.rpartition("-")[0]


class WaitingCalls:
    """One file for each call in the store's `waiting` folder, so that it outlives the process.

    A call stays in memory instead if its arguments hold a secret or may quote a document, or if the store
    cannot be written.
    """

    def __init__(self, store: Path) -> None:
        self._folder = store / "waiting"
        self._unsaved: dict[str, WaitingCall] = {}
        self._lock = threading.RLock()
        self._current()

    def hold(
        self,
        tool: ServerTool,
        arguments: dict[str, Any],
        reason: str,
        agent: str,
        run_id: str,
        *,
        may_quote: bool,
    ) -> Pending:
        """Return the waiting call. Asking twice gives the same one, so that it cannot be made twice."""
        # A tool with a `confirmed` argument asks too, and one confirmation covers both.
        exact = arguments | {"confirmed": True} if "confirmed" in tool.properties else arguments
        server, now = tool.server, time.time()
        pending = Pending(f"{run_id}-{secrets.token_hex(12)}", server.id, tool.listing.name, exact, reason)
        with self._lock:
            for other in self.of(agent, server.owner):
                is_same = (other.address, str(other.pending)) == (server.address, str(pending))
                if is_same and other.expires > now + READING_SECONDS:
                    return other.pending
            call = WaitingCall(pending, agent, server.owner, server.address, now + CONFIRM_WITHIN_SECONDS)
            if may_quote or not self._save(call):
                self._unsaved[pending.confirmation_id] = call
        return pending

    def of(self, agent: str, owner: str) -> list[WaitingCall]:
        """Return the calls that wait for one caller of one agent, oldest first."""
        calls = [call for call in self._current() if (call.agent, call.owner) == (agent, owner)]
        return sorted(calls, key=lambda call: call.expires)

    def take(self, confirmation_id: str, agent: str, owner: str) -> WaitingCall | None:
        """Remove a call and return it, or return None if it does not wait for this caller."""
        with self._lock:
            waiting = {call.pending.confirmation_id: call for call in self.of(agent, owner)}
            if (call := waiting.get(confirmation_id)) and not self._unsaved.pop(confirmation_id, None):
                with os_errors_as(StoreError, f"change {self._folder}", "Check its permissions."):
                    try:
                        self._file(call).unlink()
                    except FileNotFoundError:  # Another process has just taken it.
                        return None
            return call

    def _file(self, call: WaitingCall) -> Path:
        return self._folder / f"{call.pending.confirmation_id}.json"

    def _save(self, call: WaitingCall) -> bool:
        if redact(shown := str(call.pending))[0] != shown:
            return False
        try:
            make_private_folder(self._folder)
            replace_file(self._file(call), _RECORD.dump_json(call), durable=False)
        except (OSError, StoreError):
            return False
        return True

    def _current(self) -> list[WaitingCall]:
        """Return every caller's calls, and delete those that have expired."""
        with self._lock:
            now = time.time()
            self._unsaved = {key: call for key, call in self._unsaved.items() if call.expires > now}
            calls = list(self._unsaved.values())
        for draft in self._folder.glob(DRAFT_NAMES):  # Of a process that was killed.
            with suppress(OSError):
                if draft.stat().st_mtime < now - CONFIRM_WITHIN_SECONDS:
                    draft.unlink()
        for file in self._folder.glob("*.json"):
            with suppress(OSError, ValidationError):  # It was just taken, or is damaged and so never made.
                if (call := _RECORD.validate_json(file.read_bytes())).expires <= now:
                    file.unlink()
                elif file == self._file(call):
                    calls.append(call)
        return calls
