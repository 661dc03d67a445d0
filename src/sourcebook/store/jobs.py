"""The state of ingest jobs, kept in the catalog so that any process can report it."""

import secrets
import time
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import delete, func, insert, select, update

from sourcebook.errors import NotFoundError, RateLimitError
from sourcebook.limits import check_text
from sourcebook.records import Job, Problem
from sourcebook.store.database import Database
from sourcebook.store.schema import jobs

LEASE_SECONDS = 90
"""An unfinished job that its process has not touched for this long died with that process."""
KEEP_SECONDS = 7 * 24 * 3600
MAX_UNFINISHED = 100
"""For each namespace."""
UNFINISHED = ("queued", "running")

_JOB = TypeAdapter(Job)


def interrupted(source: str) -> Problem:
    return Problem(source, "The server stopped before this job was finished. Send it again.", "interrupted")


def create(database: Database, namespace: str, source: str) -> Job:
    job, now = Job(secrets.token_hex(16), source, "queued"), time.time()
    waiting = select(func.count()).where(
        jobs.c.namespace == namespace, jobs.c.status.in_(UNFINISHED), jobs.c.due > now - LEASE_SECONDS
    )
    with database.write() as connection:
        connection.execute(delete(jobs).where(jobs.c.due < now - KEEP_SECONDS))
        if connection.execute(waiting).scalar_one() >= MAX_UNFINISHED:
            raise RateLimitError(f"{MAX_UNFINISHED} jobs are unfinished. Wait for some before adding more.")
        connection.execute(
            insert(jobs), asdict(job) | {"kind": "read", "corpus_id": 0, "namespace": namespace, "due": now}
        )
    return job


def save(database: Database, job_ids: Collection[str], **state: Any) -> None:
    """Change the given fields, and renew the lease."""
    with database.write() as connection:
        connection.execute(update(jobs).where(jobs.c.job_id.in_(job_ids)), state | {"due": time.time()})


def get(database: Database, namespace: str, job_id: str) -> Job:
    """Another namespace's job is reported exactly as one that never was."""
    query = select(jobs).filter_by(namespace=namespace, job_id=check_text("job_id", job_id))
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"There is no such job. Jobs are kept for {KEEP_SECONDS // 86400} days.")
    state = row._asdict()
    if row.status in UNFINISHED and row.due < time.time() - LEASE_SECONDS:
        state |= {"status": "failed", "error": interrupted(row.source)}
    return _JOB.validate_python(state)
