"""The job queue. It is in the catalog, so any process can take a job, and any can report on it."""

import os
import secrets
import socket
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, and_, delete, exists, func, insert, select, update

from sourcebook.backends.store import vectors
from sourcebook.backends.store.database import Database, batches, now
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.rows import UPLOAD_PREFIX, CorpusKey
from sourcebook.backends.store.schema import UNFINISHED, corpora, documents, job_inputs, jobs, overtaken
from sourcebook.backends.store.view import AnyRow
from sourcebook.backends.store.writer import Writer
from sourcebook.errors import NotFoundError, RateLimitError, SourcebookError
from sourcebook.records import IngestReport, Job, Problem
from sourcebook.text.limits import check_text

READ, EMBED, INDEX = "read", "embed", "index"
"""The kinds of job. A read whose input is sealed has the name of its key after the kind."""
REREAD_PREFIX = "reindex:"
"""Starts the source of a read that is of no upload or URL, but of the kept originals."""
SET_ASIDE = "set_aside"
"""The status of a job that used up its attempts. Callers are told `failed`."""
KEEP_SECONDS = 7 * 24 * 3600
MAX_UNFINISHED = 100
"""Reads, for each namespace."""
ORPHAN_SECONDS = 600
"""A sealed job that no holder of its key takes for this long is offered to all, who will fail it."""

_JOB = TypeAdapter(Job)
_IS_READ = jobs.c.kind.startswith(READ)
_older = jobs.alias()
_WAITS_ITS_TURN = (jobs.c.kind != EMBED) & exists().where(
    *(_older.c[name] == jobs.c[name] for name in ("corpus_id", "source")),
    _older.c.kind != EMBED,
    _older.c.id < jobs.c.id,
    _older.c.status.in_(("queued", "running")),
)


class LeaseLostError(SourcebookError):
    """The job is no longer this process's, so its transaction must not commit."""


@dataclass(slots=True)
class Lease:
    """One attempt at a job. Each of its writes checks that the job has not passed to another holder."""

    database: Database
    key: CorpusKey
    row: AnyRow
    """The job as it was when taken."""
    chunks: vectors.IdRange | None
    """Those that it is to embed."""
    embeds: bool = False
    """Whether a read claims the chunks that it writes."""

    def input(self) -> bytes:
        query = select(job_inputs.c.data).where(job_inputs.c.job == self.row.id)
        with self.database.read() as connection:
            data: bytes | None = connection.scalar(query)
        if data is None:
            raise LeaseLostError
        return data

    def overtaken(self, writer: Writer, sources: Iterable[str]) -> set[str]:
        """Return those of the sources that were written or deleted after this job was queued."""
        query = select(overtaken.c.source).where(
            overtaken.c.corpus_id == writer.id, overtaken.c.before > self.row.id
        )
        named = (query.where(overtaken.c.source.in_(batch)) for batch in batches(sources))
        return {source for part in named for source in writer.connection.scalars(part)}

    def record(self, writer: Writer, report: IngestReport) -> None:
        """Save what a read has written so far, in its own transaction, for a later attempt to report."""
        writer.overtaking.clear()  # Jobs that were sent later must still apply.
        written = {
            name: sorted({*getattr(report, name), *(self.row.report or {}).get(name, ())})
            for name in ("added", "updated", "removed")
        }
        if self.embeds:
            self.chunks = vectors.pending_span(writer, report.added + report.updated + report.unchanged)
        first, last = self.chunks or (None, None)
        self.save(writer.connection, report=written, first_chunk=first, last_chunk=last)

    def save(self, connection: Connection, **state: Any) -> None:
        if not connection.execute(update(jobs).where(self._is_held()), state).rowcount:
            raise LeaseLostError

    def note(self, **state: Any) -> None:
        with self.database.write() as connection:
            self.save(connection, **state)

    def renew(self, seconds: float) -> None:
        with self.database.write() as connection:
            connection.execute(update(jobs).where(self._is_held()), {"due": now(connection) + seconds})

    def problem(self, reason: str, code: str) -> dict[str, str]:
        return asdict(Problem(shown(self.row.source), reason, code))

    def put_back(self, seconds: float, failure: dict[str, str] | None = None) -> None:
        """Queue it again for later. Without a failure, the attempt does not count."""
        state = {"error": failure} if failure else {"attempts": self.row.attempts - 1}
        with self.database.write() as connection:
            self.save(connection, status="queued", due=now(connection) + seconds, **state)

    def end(self, connection: Connection, status: str, **state: Any) -> None:
        """Finish the job and delete its input. A successful embed or index job is deleted altogether."""
        self.save(connection, status=status, due=now(connection), **state)
        connection.execute(delete(job_inputs).where(job_inputs.c.job == self.row.id))
        if status == "done":
            connection.execute(delete(jobs).where(jobs.c.id == self.row.id, ~_IS_READ))
        connection.execute(delete(jobs).where(~UNFINISHED, jobs.c.due < now(connection) - KEEP_SECONDS))
        waiting = exists().where(UNFINISHED, jobs.c.id < overtaken.c.before)
        connection.execute(delete(overtaken).where(overtaken.c.corpus_id == self.row.corpus_id, ~waiting))

    def _is_held(self) -> ColumnElement[bool]:
        return and_(jobs.c.id == self.row.id, jobs.c.holder == self.row.holder, jobs.c.status == "running")


def shown(source: str) -> str:
    """Return a read job's source as its sender named it."""
    return source.partition(":")[2] if source.startswith((UPLOAD_PREFIX, REREAD_PREFIX)) else source


def add(connection: Connection, kind: str, namespace: str, corpus_id: int, **values: Any) -> AnyRow:
    row = {"job_id": secrets.token_hex(16), "kind": kind, "namespace": namespace, "corpus_id": corpus_id}
    row |= {"source": "", "status": "queued", "due": now(connection)}
    return connection.execute(insert(jobs).returning(jobs), row | values).one()


def add_read(writer: Writer, kind: str, source: str, data: bytes) -> Job:
    """Queue a read. The writer's lock gives it a definite place in the order of the corpus's writes."""
    connection, namespace = writer.connection, writer.key.namespace
    waiting = select(func.count()).where(jobs.c.namespace == namespace, UNFINISHED, _IS_READ)
    if connection.execute(waiting).scalar_one() >= MAX_UNFINISHED:
        raise RateLimitError(f"{MAX_UNFINISHED} jobs are unfinished. Wait for some before adding more.")
    if source.startswith(UPLOAD_PREFIX):
        _require_room(writer, source, len(data))
    row = add(connection, kind, namespace, writer.id, source=source, sender_limit=writer.limit)
    connection.execute(insert(job_inputs), {"job": row.id, "sealed": kind != READ, "data": data})
    return Job(row.job_id, shown(source), "queued")


def _require_room(writer: Writer, source: str, size: int) -> None:
    """Refuse an upload that cannot fit beside those that wait. Its job counts what it really takes."""
    replaced = select(documents.c.size).filter_by(corpus_id=writer.id, source=source)
    growth = size - (writer.connection.scalar(replaced) or 0)
    if growth > 0:
        waiting = select(func.sum(func.length(job_inputs.c.data))).join_from(job_inputs, jobs)
        mine = waiting.where(UNFINISHED, jobs.c.namespace == writer.key.namespace)
        writer.quota.require(growth + (writer.connection.scalar(mine) or 0))


def namespaces_due(database: Database, kinds: Collection[str]) -> Sequence[str]:
    """Return the namespaces with a job to take, longest waiting first, without taking a lock."""
    with database.read() as connection:
        query = select(jobs.c.namespace).where(_is_due(kinds, now(connection)))
        return connection.scalars(query.group_by(jobs.c.namespace).order_by(func.min(jobs.c.id))).all()


def take(database: Database, kinds: Collection[str], namespace: str, seconds: float) -> Lease | None:
    """Lease the oldest job that is queued or whose lease has expired. Reads of one source never overlap."""
    with database.write() as connection:
        moment = now(connection)
        oldest = select(jobs.c.id).where(_is_due(kinds, moment), jobs.c.namespace == namespace)
        found = connection.scalar(oldest.order_by(jobs.c.id).limit(1).with_for_update(skip_locked=True))
        if found is None:
            return None
        holder = f"{socket.gethostname()}:{os.getpid()}/{secrets.token_hex(4)}"
        state = {"status": "running", "holder": holder, "due": moment + seconds}
        taken = update(jobs).where(jobs.c.id == found).values(attempts=jobs.c.attempts + 1, **state)
        row = connection.execute(taken.returning(jobs)).one()
        key = connection.execute(select(*corpora.c[*CorpusKey._fields]).filter_by(id=row.corpus_id)).one()
    return Lease(database, CorpusKey(*key), row, row.first_chunk and (row.first_chunk, row.last_chunk))


def limit_of(job: AnyRow) -> Limit | None:
    """Return the limit of the token that sent the job."""
    return Limit(*map(tuple, job.sender_limit)) if job.sender_limit else None


def get(database: Database, namespace: str, job_id: str, limit: Limit | None = None) -> Job:
    """Return a job. One of another namespace, or not sent under the `limit`, is as unknown as any other."""
    query = select(jobs).filter_by(namespace=namespace, job_id=check_text("job_id", job_id))
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None or limit not in (None, limit_of(row)):
        raise NotFoundError(f"There is no such job. Jobs are kept for {KEEP_SECONDS // 86400} days.")
    state = row._asdict() | {"source": shown(row.source)}
    if row.status == SET_ASIDE:
        state |= {"status": "failed", "report": None}
    elif row.status in ("queued", "running"):  # What an earlier attempt left is no outcome.
        state |= {"report": None, "error": None}
    return _JOB.validate_python(state)


def outstanding(database: Database) -> list[dict[str, Any]]:
    """Return the jobs of every namespace that are unfinished or were set aside, oldest first."""
    shown = jobs.c["job_id", "kind", "namespace", "source", "status", "attempts", "holder"]
    query = select(*shown, jobs.c.error["reason"].as_string().label("reason")).order_by(jobs.c.id)
    with database.read() as connection:
        return [
            r._asdict() for r in connection.execute(query.where(UNFINISHED | (jobs.c.status == SET_ASIDE)))
        ]


def _is_due(kinds: Collection[str], moment: float) -> ColumnElement[bool]:
    mine: ColumnElement[bool] = jobs.c.kind.in_(kinds)
    if READ in kinds:
        mine |= _IS_READ & (jobs.c.due < moment - ORPHAN_SECONDS)
    return UNFINISHED & (jobs.c.due <= moment) & mine & ~_WAITS_ITS_TURN
