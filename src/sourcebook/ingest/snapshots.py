"""Saved output of live systems: redacted before anything is stored, and kept apart from the documents."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from sourcebook.backends.store.corpus import Corpus, Store
from sourcebook.backends.store.rows import SNAPSHOT_ID_PREFIX, SNAPSHOT_PREFIX, CorpusKey, NewDocument
from sourcebook.backends.store.view import AnyRow
from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.readers.control_codes import without_controls
from sourcebook.records import Location, Snapshot
from sourcebook.settings import Settings
from sourcebook.text.ages import age_text, is_future, is_stale
from sourcebook.text.blocks import Block
from sourcebook.text.chunking import chunk_blocks
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import check_metadata, check_text

MAX_LABEL_CHARS = 200


class Capture(NamedTuple):
    label: str
    content: str
    source: str
    devices: Sequence[str]
    commands: Sequence[str]
    captured_at: str | datetime | None


def take(store: Store, key: CorpusKey, settings: Settings, capture: Capture) -> Snapshot:
    from sourcebook.ingest.secret_scan import SecretScanner
    from sourcebook.text.redaction import Redactor

    label, content, source, devices, commands, captured_at = capture
    check_text("The label", label, MAX_LABEL_CHARS)
    if not check_text("The content", content).strip() or not label.strip():
        raise InvalidArgumentError("A snapshot needs a label and some content.")
    if len(content.encode()) > settings.max_doc_mb * 2**20:
        raise TooLargeError(f"The snapshot is over {settings.max_doc_mb:g} MB. Raise SOURCEBOOK_MAX_DOC_MB.")
    redactor = Redactor(SecretScanner(store.corpus(key), settings).patterns, thorough=True)
    counts: Counter[str] = Counter()

    def clean(text: str) -> str:
        # A colour code inside a line would hide its secret from the rules.
        cleaned, found = redactor.text(without_controls(check_text("A snapshot's description", text)))
        counts.update(found)
        return cleaned

    text, when = clean(re.sub(r"\r+\n?", "\n", content)), _timestamp(captured_at or datetime.now(UTC))
    title = re.sub(r"[^A-Za-z0-9_-]+", "-", clean(label))
    metadata = {
        "source_description": clean(source),
        "devices": [clean(device) for device in _as_list(devices)],
        "commands": [clean(command) for command in _as_list(commands)],
        "capture_ts": when,
        "redaction_counts": dict(counts),
    }
    snapshot_id = SNAPSHOT_ID_PREFIX + hash_of(f"{title}\n{when}\n{text}")[:12]
    chunks = chunk_blocks([Block("code", text, location=Location(line=1))])
    document = NewDocument(
        snapshot_id, chunks, title, title, check_metadata("metadata", metadata), captured_at=when
    )
    document = store.corpus(key).prepare(document)
    collection = name = f"{SNAPSHOT_PREFIX}{title}_{when.replace(':', '')}"
    for number in count(2):
        with store.corpus(key._replace(collection=collection)).write() as writer:
            # Another snapshot may have the same label and second.
            if not writer.document_count or writer.document(snapshot_id):
                writer.put(document)
                row = writer.existing_document(snapshot_id)
                break
        collection = f"{name}_{number}"
    return _record(row, collection, settings)


def corpora(store: Store, key: CorpusKey) -> list[Corpus]:
    """Return the corpora of the snapshots in the same namespace and scope as `key`."""
    names = (name for name in store.collections(key) if name.startswith(SNAPSHOT_PREFIX))
    return [store.corpus(key._replace(collection=name)) for name in names]


def holder(store: Store, key: CorpusKey, doc_id: str) -> Corpus | None:
    """Return the corpus of the snapshot with that id."""
    for corpus in corpora(store, key) if doc_id.startswith(SNAPSHOT_ID_PREFIX) else ():
        with corpus.read() as view:
            if view.document(doc_id):
                return corpus
    return None


def listed(store: Store, key: CorpusKey, settings: Settings) -> list[Snapshot]:
    """Return the snapshots, newest first."""
    found = []
    for corpus in corpora(store, key):
        with corpus.read() as view:
            found += [
                _record(row, view.key.collection, settings) for row in view.documents() if row.captured_at
            ]
    return sorted(found, key=lambda snapshot: snapshot.capture_ts, reverse=True)


def _record(row: AnyRow, collection: str, settings: Settings) -> Snapshot:
    now = datetime.now(UTC)
    return Snapshot(
        snapshot_id=row.doc_id,
        title=row.title,
        collection=collection,
        source=row.metadata.get("source_description", ""),
        capture_ts=row.captured_at,
        devices=row.metadata.get("devices", []),
        commands=row.metadata.get("commands", []),
        chunks=row.chunks,
        redaction_counts=row.metadata.get("redaction_counts", {}),
        age=age_text(row.captured_at, now),
        stale=is_stale(row.captured_at, now, settings.snapshot_warn_days),
    )


def _as_list(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _timestamp(given: str | datetime) -> str:
    """Return a time in UTC, which one without a zone is taken to be in. A time in the future is refused."""
    try:
        moment = given if isinstance(given, datetime) else datetime.fromisoformat(given)
        when = (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:19] + "Z"
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidArgumentError(f"{given!r} is not a time. Write it like 2026-03-01T09:30:00Z.") from error
    if is_future(when, now := datetime.now(UTC)):
        raise InvalidArgumentError(
            f"The capture time {when} is in the future: it is now {now:%Y-%m-%d %H:%M} UTC. "
            "Check the clock, and give a local time with its zone, like 2026-03-01T09:30:00+09:00."
        )
    return when
