"""The run log: one file for each run in the store's `runs` folder, with a subfolder for each token."""

import json
import re
import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sourcebook.agent.records import Event, LoggedRun, Run
from sourcebook.backends.store.privacy import make_private_folder
from sourcebook.core.files.atomic_write import replace_file
from sourcebook.errors import NotFoundError, StoreError
from sourcebook.text.limits import check_count
from sourcebook.text.redaction import redact

KEPT_RUNS = 1000
_RUN_ID = re.compile(r"[0-9T]+-[0-9a-f]+")
_WORD = re.compile(r"\w+")
_RECORD = TypeAdapter(LoggedRun)
_adding = threading.Lock()


def new_run_id(started: datetime) -> str:
    """Return a unique id that sorts by start time."""
    return f"{started:%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}"


class RunLog:
    """Reads and writes runs. `owner` is a token's id, "" for the local operator, or None to read all runs."""

    def __init__(self, store: Path, owner: str | None = None) -> None:
        self._folder = store / "runs"
        self._owner = "*" if owner is None else owner or "local"

    def append(self, run: Run, typed_earlier: Sequence[str] = ()) -> None:
        pins = list(dict.fromkeys(hit.pin for hit in run.citations))
        facts = (run.status, run.started_at, run.duration_ms, run.model_calls)
        trace = [_without_passages(event, " ".join([run.question, *typed_earlier])) for event in run.trace]
        self._write(LoggedRun(run.run_id, run.agent, run.question, *facts, pins, trace))
        for old in self._files()[KEPT_RUNS:]:
            with suppress(FileNotFoundError, PermissionError):  # Windows cannot delete an open file.
                old.unlink()

    def add_decision(self, run_id: str, decision: Event) -> str:
        """Add a person's decision to the run that asked for it, and return that run's question."""
        with _adding:
            record = self.get(run_id)
            waited = datetime.now(UTC) - datetime.fromisoformat(record.started_at)
            event = replace(decision, at_ms=round(waited.total_seconds() * 1000))
            self._write(replace(record, trace=[*record.trace, event]))
        return record.question

    def last(self, count: int, agent: str | None = None) -> list[LoggedRun]:
        """Return the latest runs, newest first."""
        check_count("last", count, 1, KEPT_RUNS)
        records: list[LoggedRun] = []
        for file in self._files():
            with suppress(FileNotFoundError):  # Another run has just pruned it.
                if agent in (None, (record := _read(file)).agent):
                    records.append(record)
            if len(records) == count:
                break
        return records

    def get(self, run_id: str) -> LoggedRun:
        if _RUN_ID.fullmatch(run_id) and (files := self._files(run_id)):
            return _read(files[0])
        raise NotFoundError(f"There is no run {run_id[:80]!r}. The last {KEPT_RUNS:,} are kept.")

    def _write(self, record: LoggedRun) -> None:
        with suppress(OSError):  # The write then fails too, and says why.
            make_private_folder(self._folder)
        content = json.dumps(_redacted(_RECORD.dump_python(record))).encode()
        replace_file(self._folder / self._owner / f"{record.run_id}.json", content, durable=False)

    def _files(self, name: str = "*") -> list[Path]:
        return sorted(self._folder.glob(f"{self._owner}/{name}.json"), key=lambda file: file.name)[::-1]


def masked(value: object, typed: str) -> str:
    """Mask every word of a query or tool argument that is not in `typed`.

    A model may have copied those words from a passage, and no purge would erase them from an agent's files.
    """
    known = set(_WORD.findall(typed.casefold()))
    return _WORD.sub(lambda word: word[0] if word[0].casefold() in known else "…", str(value))


def _without_passages(event: Event, question: str) -> Event:
    summary, detail = event.summary, dict(event.detail)
    if query := detail.get("query"):
        detail["query"] = masked(query, question)
        summary = summary.replace(f"“{query}”", f"“{detail['query']}”")
    if arguments := detail.get("arguments"):
        detail["arguments"] = {name: masked(value, question) for name, value in arguments.items()}
    return replace(event, summary=summary, detail=detail)


def _redacted(value: Any) -> Any:
    """Redact secrets in every string, since a secret in the question is repeated in its queries."""
    if isinstance(value, dict):
        return {
            key: item if key in ("pins", "confirmation_id") else _redacted(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(_redacted, value))
    return redact(value)[0] if isinstance(value, str) else value


def _read(file: Path) -> LoggedRun:
    try:
        return _RECORD.validate_json(file.read_bytes())
    except ValidationError as error:
        raise StoreError(f"The run log {file} is damaged. Delete that file.") from error
