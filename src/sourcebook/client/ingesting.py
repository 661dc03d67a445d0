"""Files and URLs, which the server reads in jobs."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from sourcebook.client.handle import Handle
from sourcebook.client.transport import error_of
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.limits import check_metadata, check_name
from sourcebook.records import IngestReport, Job, Metadata, Progress, UrlPreview
from sourcebook.settings import with_home

_FIRST_POLL_SECONDS = 0.05
_LAST_POLL_SECONDS = 1.0


class Ingesting(Handle):
    """`options` are `title`, `doc_type`, `version`, `redact`, `passwords` and `embed`."""

    async def upload(
        self,
        file: str | os.PathLike[str] | bytes,
        name: str | None = None,
        *,
        metadata: Metadata | None = None,
        **options: Any,
    ) -> Job:
        """Send a file of this machine, or bytes with a `name`. The name becomes the `doc_id`."""
        if not isinstance(file, str | os.PathLike | bytes):
            raise InvalidArgumentError(f"Upload a path or bytes, not a {type(file).__name__}.")
        if not isinstance(file, bytes):
            name, file = name or Path(file).name, await asyncio.to_thread(_read, Path(file))
        if not name:
            raise InvalidArgumentError("Bytes need a `name`, whose ending gives their format.")
        form = {key: value for key, value in options.items() if value is not None} | self._scoping.fields()
        if metadata:
            form["metadata"] = json.dumps(check_metadata("metadata", metadata))
        return await self._client().transport.send(
            "knowledge/upload", Job, data=form, files={"file": (name, file)}
        )

    async def preview_url(self, url: str) -> UrlPreview:
        """A page's same-site links, with the token that lets `add_url` crawl exactly those."""
        return await self._call("knowledge/preview-url", {"url": url}, UrlPreview)

    async def add_url(
        self, url: str, *, scope_token: str | None = None, metadata: Metadata | None = None, **options: Any
    ) -> Job:
        body = {"url": url, "scope_token": scope_token, "metadata": metadata, **options}
        return await self._call("knowledge/add-url", body, Job)

    async def remove(self, target: str) -> IngestReport:
        """Forget a failed upload or URL by the `source` of its gap, or wipe a document by its id."""
        return await self._call("knowledge/remove", {"target": check_name("target", target)}, IngestReport)

    async def job(self, job_id: str) -> Job:
        return await self._call("knowledge/job", {"job_id": job_id}, Job)

    async def wait(self, job: Job, progress: Progress | None = None) -> IngestReport:
        """The job's report once it is done. A job that failed raises its error."""
        pause = _FIRST_POLL_SECONDS
        while job.error is None and job.report is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LAST_POLL_SECONDS)
            job = await self.job(job.job_id)
            if progress and job.stage:
                progress(job.stage, job.done, job.total)
        if job.error:
            raise error_of(job.error.code, f"{job.source}: {job.error.reason}")
        assert job.report
        return job.report


def _read(path: Path) -> bytes:
    try:
        return with_home(path).read_bytes()
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}. Give the path of one file.") from error
