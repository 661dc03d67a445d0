"""Sends files and URLs to a server, which reads them in background jobs."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from sourcebook.client.handle import Handle
from sourcebook.client.transport import error_of
from sourcebook.errors import InvalidArgumentError, NotFoundError, os_errors_as
from sourcebook.records import IngestReport, Job, Metadata, Progress, UrlPreview
from sourcebook.settings import with_home
from sourcebook.text.limits import check_metadata, check_name

_FIRST_POLL_SECONDS = 0.05
_LAST_POLL_SECONDS = 1.0


class JobHandle(Handle):
    """The calls of `Knowledge` that start and follow ingest jobs."""

    async def upload(
        self,
        file: str | os.PathLike[str] | bytes,
        name: str | None = None,
        *,
        metadata: Metadata | None = None,
        **options: Any,
    ) -> Job:
        """Send a file to the server, and return the job that reads it.

        Args:
            file: A path on this machine, or the file's bytes.
            name: The document's id, whose extension gives its format. The default is the path's file name.
            metadata: Values to store with the document, for filters.
            options: `title`, `doc_type` and `version` label the document. `redact` removes secrets from it,
                `passwords` are tried on an encrypted file, and `embed` set to false skips embedding.
        """
        if not isinstance(file, str | os.PathLike | bytes):
            raise InvalidArgumentError(f"Upload a path or bytes, not a {type(file).__name__}.")
        if not isinstance(file, bytes):
            name, file = name or Path(file).name, await asyncio.to_thread(_read, Path(file))
        if not name:
            raise InvalidArgumentError("Bytes need a `name`, whose ending gives their format.")
        form = {key: value for key, value in options.items() if value is not None} | self._scope.fields()
        if metadata:
            form["metadata"] = json.dumps(check_metadata("metadata", metadata))
        return await self._client().transport.send(
            "knowledge/upload", Job, data=form, files={"file": (name, file)}
        )

    async def preview_url(self, url: str) -> UrlPreview:
        """Return the same-site links of the page at `url`, and the token that lets `add_url` crawl them."""
        return await self.request("knowledge/preview-url", {"url": url}, UrlPreview)

    async def add_url(
        self, url: str, *, scope_token: str | None = None, metadata: Metadata | None = None, **options: Any
    ) -> Job:
        """Have the server fetch a page, and return the job that reads it.

        Args:
            url: The page's address.
            scope_token: The token from `preview_url`, to also fetch the links that it listed.
            metadata: Values to store with each document, for filters.
            options: The same as for `upload`.
        """
        body = {"url": url, "scope_token": scope_token, "metadata": metadata, **options}
        return await self.request("knowledge/add-url", body, Job)

    async def remove(self, target: str) -> IngestReport:
        """Erase a document, or forget a failed upload or URL.

        Args:
            target: The document's id, or the `source` of the failure's gap.
        """
        return await self.request("knowledge/remove", {"target": check_name("target", target)}, IngestReport)

    async def job(self, job_id: str) -> Job:
        """Return the current state of the job with the id `job_id`."""
        return await self.request("knowledge/job", {"job_id": job_id}, Job)

    async def wait(self, job: Job, progress: Progress | None = None) -> IngestReport:
        """Wait for a job and return its report. If the job failed, raise its error.

        Args:
            job: The job that `upload` or `add_url` returned.
            progress: Called with the job's stage, its finished steps and its total steps.
        """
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
    with os_errors_as(NotFoundError, f"read {path}", "Give the path of one file."):
        return with_home(path).read_bytes()
